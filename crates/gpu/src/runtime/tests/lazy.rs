//! A driver that runs each command as late as the rules allow, so that a missing wait gives a
//! wrong value on every run.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::{NonNull, with_exposed_provenance_mut as pointer};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use granum_core::ir::{FaultRecord, FaultState, Header, Program};
use granum_core::{DeviceKind, Error, Properties, Result};
use parking_lot::Mutex;

use crate::driver::*;

pub const CAPACITY: usize = 256 << 20;

/// The one kernel: `*destination = *source + addend`. It faults if `source` is zero.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Arguments {
    pub header: Header,
    pub destination: u64,
    pub source: u64,
    pub addend: u64,
}

#[derive(Default)]
pub struct Counters {
    pub device_bytes: AtomicUsize,
    pub allocations: AtomicUsize,
    pub compilations: AtomicUsize,
    pub events: AtomicUsize,
    pub queues: AtomicUsize,
    /// The calls so far that could have failed.
    pub calls: AtomicUsize,
    /// The numbers of the calls that do fail, and how.
    pub failures: Mutex<Option<(Range<usize>, Error)>>,
}

impl Counters {
    /// Has `count` calls fail, after `skipped` more.
    pub fn fail(&self, skipped: usize, count: usize, error: &Error) {
        let first = self.calls.load(SeqCst) + skipped;
        *self.failures.lock() = Some((first..first.saturating_add(count), error.clone()));
    }

    fn call(&self) -> Result<()> {
        let number = self.calls.fetch_add(1, SeqCst);
        match &*self.failures.lock() {
            Some((numbers, error)) if numbers.contains(&number) => Err(error.clone()),
            _ => Ok(()),
        }
    }
}

pub struct Lazy(Properties, &'static Counters);

impl Lazy {
    pub fn new(counters: &'static Counters) -> Self {
        let properties = Properties {
            backend: "lazy",
            ordinal: 0,
            name: "lazy".into(),
            kind: DeviceKind::Emulated,
            compute_units: 1,
            warp_width: 1,
            max_team_size: 1,
            scratch_bytes: 0,
            large_scratch_bytes: 0,
            memory_bytes: Some(CAPACITY as u64),
            forward_progress: false,
        };
        Self(properties, counters)
    }
}

impl Function for () {}

impl Device for Lazy {
    fn properties(&self) -> &Properties {
        &self.0
    }

    fn max_argument_bytes(&self) -> usize {
        size_of::<Arguments>()
    }

    fn compiler_identity(&self) -> String {
        "lazy".into()
    }

    fn translate(&self, _: &str, _: &Program) -> Result<Vec<u8>> {
        Ok(b"source".into())
    }

    fn compile(&self, _: &str, _: &Program, source: &[u8]) -> Result<Vec<u8>> {
        self.1.compilations.fetch_add(1, SeqCst);
        Ok(source.into())
    }

    unsafe fn load(&self, _: &Program, _: &[u8], _: &[u8]) -> Result<Arc<dyn Function>> {
        self.1.call()?;
        Ok(Arc::new(()))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Arc<dyn Buffer>>> {
        self.1.call()?;
        let charged = if placement == Placement::Device { bytes } else { 0 };
        let charge = |used: usize| used.checked_add(charged).filter(|&used| used <= CAPACITY);
        if self.1.device_bytes.fetch_update(SeqCst, SeqCst, charge).is_err() {
            return Ok(None);
        }
        self.1.allocations.fetch_add(1, SeqCst);
        let mut words = vec![0xdead_u64; bytes / 8];
        let address = words.as_mut_ptr().expose_provenance() as u64;
        Ok(Some(Arc::new(Words { _words: words, address, charged, counters: self.1 })))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        self.1.call()?;
        self.1.queues.fetch_add(1, SeqCst);
        Ok(Box::new(LazyQueue(Arc::default(), self.1)))
    }
}

struct Words {
    _words: Vec<u64>,
    address: u64,
    charged: usize,
    counters: &'static Counters,
}

impl Buffer for Words {
    fn address(&self) -> u64 {
        self.address
    }

    fn mapped(&self) -> Option<NonNull<u8>> {
        NonNull::new(pointer(self.address as usize)).filter(|_| self.charged == 0)
    }
}

impl Drop for Words {
    fn drop(&mut self) {
        self.counters.device_bytes.fetch_sub(self.charged, SeqCst);
    }
}

#[derive(Clone)]
enum Work {
    Launch(Arguments),
    Copy { destination: usize, source: usize, bytes: usize },
    Zero { destination: usize, bytes: usize },
    Wait(Point),
}

impl Work {
    fn of(command: Command<'_>) -> Self {
        let at = |span: Span<'_>| span.buffer.address() as usize + span.offset;
        match command {
            Command::Launch { arguments, .. } => Self::Launch(*bytemuck::from_bytes(arguments)),
            Command::Copy { destination, source, bytes } => {
                Self::Copy { destination: at(destination), source: at(source), bytes }
            }
            Command::Zero { destination, bytes } => {
                Self::Zero { destination: at(destination), bytes }
            }
        }
    }

    /// # Safety
    ///
    /// The promise made to `submit` still holds.
    unsafe fn run(self) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Launch(Arguments { header, destination, source, addend }) => {
                    let state = &mut *pointer::<FaultState>(header.fault_state as usize);
                    if state.raised == 0 && source == 0 {
                        state.raised = 1;
                        let record = FaultRecord {
                            written: 1,
                            program: header.program,
                            ..Zeroable::zeroed()
                        };
                        *pointer(state.record as usize) = record;
                    } else if state.raised == 0 {
                        *pointer(destination as usize) = *pointer::<u64>(source as usize) + addend;
                    }
                }
                Self::Copy { destination, source, bytes } => {
                    pointer::<u8>(destination).copy_from(pointer(source), bytes);
                }
                Self::Zero { destination, bytes } => {
                    pointer::<u8>(destination).write_bytes(0, bytes)
                }
                Self::Wait(point) => point.reach(),
            }
        }
    }
}

#[derive(Default)]
struct Backlog {
    pending: Mutex<VecDeque<Work>>,
    submitted: AtomicUsize,
    done: AtomicUsize,
}

#[derive(Clone)]
struct Point(Arc<Backlog>, usize, &'static Counters);

impl Point {
    fn is_reached(&self) -> bool {
        self.0.done.load(SeqCst) >= self.1
    }

    fn reach(&self) {
        /// One thread at a time plays the device.
        static DEVICE: parking_lot::ReentrantMutex<()> = parking_lot::ReentrantMutex::new(());
        let _device = DEVICE.lock();
        while !self.is_reached() {
            let work = self.0.pending.lock().pop_front().unwrap();
            // SAFETY: the runtime's promise, which is what is tested.
            unsafe { work.run() };
            self.0.done.fetch_add(1, SeqCst);
        }
    }
}

impl Event for Point {
    fn is_done(&self) -> Result<bool> {
        self.2.call().map(|()| self.is_reached())
    }

    fn wait(&self) -> Result<()> {
        self.2.call().map(|()| self.reach())
    }
}

impl Graph for Vec<Work> {}

struct LazyQueue(Arc<Backlog>, &'static Counters);

impl LazyQueue {
    fn push(&self, works: &[Work]) -> Result<()> {
        self.1.call()?;
        self.0.pending.lock().extend(works.iter().cloned());
        self.0.submitted.fetch_add(works.len(), SeqCst);
        Ok(())
    }
}

impl Queue for LazyQueue {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        self.push(&[Work::of(command)])
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn signal(&mut self, _: bool) -> Result<Arc<dyn Event>> {
        self.1.call()?;
        self.1.events.fetch_add(1, SeqCst);
        Ok(Arc::new(Point(Arc::clone(&self.0), self.0.submitted.load(SeqCst), self.1)))
    }

    fn wait_for(&mut self, event: &dyn Event) -> Result<()> {
        self.push(&[Work::Wait((event as &dyn Any).downcast_ref::<Point>().unwrap().clone())])
    }

    /// A second a command.
    fn elapsed(&mut self, start: &dyn Event, end: &dyn Event) -> Result<Duration> {
        let count = |event: &dyn Any| event.downcast_ref::<Point>().unwrap().1 as u64;
        Ok(Duration::from_secs(count(end) - count(start)))
    }

    fn instantiate(&mut self, commands: &[Command<'_>]) -> Result<Box<dyn Graph>> {
        self.1.call()?;
        Ok(Box::new(commands.iter().copied().map(Work::of).collect::<Vec<_>>()))
    }

    unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<()> {
        self.push((graph as &dyn Any).downcast_ref::<Vec<Work>>().unwrap())
    }
}
