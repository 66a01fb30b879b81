//! Runs the generated kernels as plain Rust, as native code, and on each backend that is named, and
//! prints the seed and the source of any whose results or faults differ.
//!
//! ```sh
//! GRANUM_SEEDS=0..300 cargo test --package random-kernels --features cuda,vulkan -- cuda vulkan
//! ```

#![allow(missing_docs, reason = "nothing here is public")]
#![allow(mixed_script_confusables, reason = "generated names are meant to be awkward")]

mod compare;
mod launch;
mod library;
mod plain;

#[allow(warnings, clippy::all, reason = "generated")]
#[allow(unconditional_panic, arithmetic_overflow, overflowing_literals, reason = "on purpose")]
mod device {
    use granum::prelude::*;
    use granum::{bf16, f16};

    use crate::launch::*;
    use crate::library::*;
    use crate::plain;

    include!(concat!(env!("OUT_DIR"), "/device.rs"));
}

use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, thread};

use compare::Tally;
use granum::prelude::*;
use granum::{AnySpace, Result};

fn main() -> Result<ExitCode> {
    // Cargo passes on options that are meant for the usual test harness.
    let names = env::args().skip(1).filter(|name| !name.starts_with('-'));
    let mut spaces = names.map(|name| AnySpace::named(&name)).collect::<Result<Vec<_>>>()?;
    if spaces.is_empty() {
        spaces.push(AnySpace::from_env()?);
    }
    plain::silence_panics();

    let batches = Mutex::new(device::BATCHES.iter());
    let next = || batches.lock().expect("no holder panics").next();
    let work = || -> Result<Tally> {
        // An instance has its own faults.
        let gpus = spaces.iter().filter_map(AnySpace::to_gpu).map(|gpu| gpu.instance());
        let (gpus, mut tally) = (gpus.collect::<Result<Vec<_>>>()?, Tally::default());
        std::iter::from_fn(next).for_each(|batch| tally.compare(batch, &gpus));
        Ok(tally)
    };
    let tally = thread::scope(|scope| {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let mut tallies = workers.into_iter().map(|worker| worker.join().expect("no panic"));
        tallies.try_fold(Tally::default(), |all, tally| tally.map(|tally| all.merge(tally)))
    })?;
    println!("{tally}");
    Ok(if tally.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
