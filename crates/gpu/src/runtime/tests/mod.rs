//! The runtime's promises, on a driver that punishes every missing wait.

mod failures;
mod faults;
mod lazy;
mod memory;
mod order;

use std::sync::Arc;

use granum_core::ir::{Program, Site};
use granum_core::lower::Grid;
use granum_core::memory::{Access, Allocation, Region};
use granum_core::{FaultCause, Location, Result};

use super::settings::Settings;
use super::{Compiled, Context, Instance, Key};
use lazy::{Arguments, Counters, Lazy};

type Cell = Arc<Allocation>;

fn open_with(settings: Settings) -> (&'static Context, &'static Counters) {
    let counters = &*Box::leak(Box::default());
    (Context::new(Box::new(Lazy::new(counters)), settings), counters)
}

/// `N` instances of a fresh device.
fn instances<const N: usize>() -> ([Instance; N], &'static Counters) {
    let (context, counters) = open_with(Settings::default());
    (std::array::from_fn(|_| Instance::new(context).unwrap()), counters)
}

fn kernel(context: &Context, label: &'static str) -> Result<&'static Compiled> {
    let site =
        Site { location: Location { file: "add.rs", line: 7 }, cause: FaultCause::DivisionByZero };
    let argument_bytes = size_of::<Arguments>() as u32;
    context.kernel(Key::new(0, Grid::Range(1), label), label, &|| {
        Ok(Program {
            threads: 1,
            subgroup_size: 1,
            argument_bytes,
            sites: vec![site],
            ..Program::default()
        })
    })
}

fn region(allocation: &Allocation) -> Region<'_> {
    Region { allocation: Some(allocation), address: allocation.memory().address() }
}

fn write(on: &Instance, cell: &Allocation, bytes: &[u8]) -> Result<()> {
    let source = Region { allocation: None, address: bytes.as_ptr().expose_provenance() as u64 };
    // SAFETY: the tests write no more than they allocate.
    unsafe { on.copy(region(cell), source, bytes.len()) }
}

fn cell(on: &Instance, value: u64) -> Cell {
    let cell = on.allocate("cell", 8, false).unwrap();
    write(on, &cell, &value.to_ne_bytes()).unwrap();
    cell
}

fn read(cell: &Allocation) -> Result<u64> {
    let (mut value, memory) = ([0; 8], cell.memory());
    // SAFETY: every allocation of the tests has eight bytes.
    unsafe { memory.read(memory.address(), value.as_mut_ptr(), 8) }?;
    Ok(u64::from_ne_bytes(value))
}

fn launch(on: &Instance, mut arguments: Arguments, uses: &[super::Use<'_>]) -> Result<()> {
    let kernel = kernel(on.context(), "add")?;
    // SAFETY: the callers list what the arguments address.
    unsafe { on.launch(kernel, 1, 1, bytemuck::bytes_of_mut(&mut arguments), uses) }
}

/// Queues `to = from + addend`.
fn add(on: &Instance, to: &Allocation, from: &Allocation, addend: u64) -> Result<()> {
    let [destination, source] = [to, from].map(|cell| cell.memory().address());
    let arguments = Arguments { destination, source, addend, ..Arguments::default() };
    launch(on, arguments, &[(to, Access::Write), (from, Access::Read)])
}

/// Queues a writer of `to` that faults.
fn fault(on: &Instance, to: &Allocation) -> Result<()> {
    launch(on, Arguments::default(), &[(to, Access::Write)])
}
