//! How a kernel's `print!` reaches the host.
//!
//! The kernel appends a record of the values to a buffer, and the host formats them. So no format
//! string is a part of the program.

use std::fmt;

/// One `print!` of a program.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(unpredictable_function_pointer_comparisons, reason = "equal messages may seem to differ")]
pub struct Message {
    /// Whether it goes to standard error.
    pub is_error: bool,
    /// The size of its record: a [`PrintHeader`], the values, and padding to a multiple of 16.
    pub bytes: usize,
    /// Formats the values that follow the header of a record which the program has written. It is
    /// sound to call on nothing else.
    pub format: unsafe fn(&[u8], &mut fmt::Formatter<'_>) -> fmt::Result,
}

/// The last arguments of a program that has [`messages`](super::Program::messages).
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PrintArguments {
    /// Device address of the [`PrintCounters`].
    pub counters: u64,
    /// Device address of the buffer, which is host-visible, aligned to 16 and zero where unused.
    pub buffer: u64,
    /// Its size.
    pub bytes: u64,
}

/// Device memory through which lanes share the buffer.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PrintCounters {
    /// The size of all records, lost ones too.
    pub bytes: u64,
    /// How many records did not fit.
    pub lost: u64,
}

/// The start of a record.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PrintHeader {
    /// One more than the index into [`messages`](super::Program::messages).
    pub message: u32,
    /// Unused.
    pub padding: u32,
    /// The launch's [`Header::program`](super::Header::program).
    pub program: u64,
}
