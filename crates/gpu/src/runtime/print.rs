//! How what a kernel prints reaches the terminal.
//!
//! Lanes append records to a buffer in mapped memory. Whoever waits for the stream tests the first
//! record's header, for the cost of a load, and if it is there formats them all.

use std::fmt::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use granum_core::Result;
use granum_core::ir::{PrintArguments, PrintCounters, PrintHeader};
use parking_lot::Mutex;

use super::fault::Tag;
use super::pool::Lease;
use super::step::Step;
use super::stream::Stream;
use super::{Context, Instance};
use crate::driver::Placement;

/// The mapped memory of a stream that prints: the records, and then a copy of the counters.
const BYTES: usize = 4 << 20;
const CAPACITY: usize = BYTES - size_of::<PrintCounters>();

/// A stream's [`Channel`], which the first kernel that can print opens.
#[derive(Default)]
pub(super) struct Printer {
    channel: OnceLock<Channel>,
    opening: Mutex<()>,
}

struct Channel {
    counters: Lease,
    buffer: Lease,
}

impl Channel {
    fn open(stream: &'static Stream) -> Result<Self> {
        let counters = stream.context.take(
            Placement::Device,
            "print counters",
            size_of::<PrintCounters>(),
            None,
        )?;
        let buffer = stream.context.take(Placement::Mapped, "print buffer", BYTES, None)?;
        let channel = Self { counters, buffer };
        // SAFETY: both pieces are idle and that large. They last for ever, and only this stream
        // uses them.
        unsafe {
            channel.buffer.host().write_bytes(0, BYTES);
            stream.lock().submit(&channel.reset())?;
        }
        Ok(channel)
    }

    fn reset(&self) -> Step<'static> {
        Step::Zero { destination: self.counters.at(0), bytes: size_of::<PrintCounters>() }
    }

    fn has_records(&self) -> bool {
        // SAFETY: the buffer starts with `PrintHeader::message`, which kernels store atomically.
        unsafe { self.buffer.host().cast::<AtomicU32>().as_ref() }.load(Ordering::Acquire) != 0
    }

    /// Waits for `stream`, and takes its records and the number of those that did not fit.
    #[cold]
    fn take(&self, stream: &'static Stream) -> Result<(Vec<u8>, u64)> {
        let mut locked = stream.lock();
        let (destination, source) = (self.buffer.at(CAPACITY), self.counters.at(0));
        // SAFETY: both pieces last for ever, and only this stream uses them.
        let last = unsafe {
            locked.submit(&Step::Copy {
                destination,
                source,
                bytes: size_of::<PrintCounters>(),
            })?;
            locked.submit(&self.reset())?.command
        };
        locked.event_after(last)?.1.wait()?;
        stream.advance(last);
        // SAFETY: the stream is idle and locked. Other threads read only the first word, atomically.
        unsafe {
            let start = self.buffer.host();
            let counters: PrintCounters = start.add(CAPACITY).cast().read();
            let used = counters.bytes.clamp(size_of::<u32>() as u64, CAPACITY as u64) as usize;
            let records = std::slice::from_raw_parts(start.as_ptr(), used).to_vec();
            start.cast::<AtomicU32>().as_ref().store(0, Ordering::Relaxed);
            start.add(size_of::<u32>()).write_bytes(0, used - size_of::<u32>());
            Ok((records, counters.lost))
        }
    }
}

impl Instance {
    /// What a kernel that prints takes after its other arguments.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum_core::Error::OutOfMemory), or the driver fails.
    #[cold]
    pub fn print_arguments(&self) -> Result<PrintArguments> {
        let Printer { channel, opening } = &self.stream().printer;
        let _opening = opening.lock();
        let Channel { counters, buffer } = match channel.get() {
            Some(open) => open,
            None => Channel::open(self.stream()).map(|open| channel.get_or_init(|| open))?,
        };
        let (counters, buffer) = (counters.address(), buffer.address());
        Ok(PrintArguments { counters, buffer, bytes: CAPACITY as u64 })
    }
}

impl Stream {
    /// Prints what its kernels have printed since the last time, if anything.
    #[inline]
    pub(super) fn print(&'static self) -> Result<()> {
        if let Some(channel) = self.printer.channel.get().filter(|channel| channel.has_records()) {
            let (records, lost) = channel.take(self)?;
            show(self.context, &records, lost);
        }
        Ok(())
    }
}

/// Formats whole records, which zeros may follow. A run for one output is written at once.
#[cold]
fn show(context: &Context, mut records: &[u8], lost: u64) {
    let flush = |text: &mut String, is_error| {
        if is_error {
            eprint!("{text}")
        } else {
            print!("{text}")
        }
        text.clear();
    };
    let (mut text, mut is_error) = (String::new(), false);
    while let Some((header, values)) = records.split_at_checked(size_of::<PrintHeader>()) {
        let header: PrintHeader = bytemuck::pod_read_unaligned(header);
        let Some(index) = header.message.checked_sub(1) else { break };
        let message = context.kernels.get(Tag::kernel(header.program)).messages[index as usize];
        if message.is_error != is_error {
            flush(&mut text, is_error);
            is_error = message.is_error;
        }
        // SAFETY: the kernel that has this message wrote the record, and has ended.
        let shown = fmt::from_fn(|formatter| unsafe { (message.format)(values, formatter) });
        write!(text, "{shown}").expect("a formatting trait returned an error");
        records = &records[message.bytes..];
    }
    flush(&mut text, is_error);
    if lost > 0 {
        eprintln!(
            "granum: warning: {lost} lines that kernels printed on {} were lost, as only {} MiB of \
             values fit between two waits",
            context.place(),
            BYTES >> 20
        );
    }
}
