//! What can go wrong.

use std::fmt;

/// The result of a Granum call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A call that is refused before it writes leaves its inputs intact.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Extents that must agree do not.
    #[error("`{label}` has extents {found:?}, but {expected:?} are needed")]
    ShapeMismatch {
        /// The view's label.
        label: String,
        /// The extents that the call needs.
        expected: Vec<usize>,
        /// The extents that the view has.
        found: Vec<usize>,
    },
    /// An argument makes no sense, such as a subview outside its view.
    #[error("`{label}`: {reason}")]
    InvalidArgument {
        /// The label of the view or kernel concerned.
        label: String,
        /// What is wrong.
        reason: String,
    },
    /// An allocation failed.
    #[error("out of {space} memory {} `{label}`", request(*.bytes))]
    OutOfMemory {
        /// The view's label, or the driver's function that needed memory of its own.
        label: String,
        /// The size asked for; zero if only the driver knows it.
        bytes: u128,
        /// The memory space's name.
        space: &'static str,
    },
    /// A view was given to a space that cannot reach its memory.
    #[error("`{label}` lives in {found}, but was used on {expected}")]
    WrongDevice {
        /// The view's label.
        label: String,
        /// The device that it was used on.
        expected: String,
        /// Where it lives.
        found: String,
    },
    /// A graph cannot be replayed while a view that it uses is borrowed.
    #[error("the graph cannot be replayed while `{label}` is in use elsewhere")]
    InUse {
        /// The view's label.
        label: String,
    },
    /// A graph cannot be replayed after a view that it uses has been resized.
    #[error("`{label}` has been resized since the graph was captured")]
    Resized {
        /// The view's label.
        label: String,
    },
    /// A call cannot be part of a graph.
    #[error("`{label}` cannot be captured in a graph: {reason}")]
    NotCapturable {
        /// The label of the view or kernel concerned.
        label: String,
        /// Why not.
        reason: &'static str,
    },
    /// A kernel does something that no GPU can.
    #[error("kernel `{kernel}` is not portable: {reason} at {location}")]
    InvalidKernel {
        /// The kernel's label.
        kernel: String,
        /// The offending line.
        location: Location,
        /// What it does.
        reason: String,
    },
    /// A kernel needs a feature that this device lacks, or exceeds one of its limits.
    #[error("kernel `{kernel}` needs {need}, which {device} does not have")]
    Unsupported {
        /// The kernel's label.
        kernel: String,
        /// The feature or amount.
        need: String,
        /// The device's name.
        device: String,
    },
    /// A kernel faulted. Views that it was writing hold unspecified valid values.
    #[error("kernel `{kernel}` faulted: {fault}")]
    Fault {
        /// The kernel's label.
        kernel: String,
        /// What happened, and where.
        fault: Fault,
    },
    /// A backend cannot start: it has no driver, no device or no run-time compiler.
    #[error("{backend} is unavailable: {reason}")]
    Unavailable {
        /// The backend's name.
        backend: &'static str,
        /// The cause, and what to install.
        reason: String,
    },
    /// A driver or its compiler reported a failure.
    #[error("{backend}: {message}")]
    Driver {
        /// The backend's name.
        backend: &'static str,
        /// The call that failed and the driver's words.
        message: String,
    },
    /// A device has stopped for good, and its views' contents are gone.
    #[error("{backend} has lost its device until the program restarts: {message}")]
    DeviceLost {
        /// The backend's name.
        backend: &'static str,
        /// The call that found out and the driver's words.
        message: String,
    },
    /// A rank of a job on MPI failed, which ends the job on every rank.
    #[error("rank {rank} failed: {message}")]
    RankFailed {
        /// The lowest rank that had an error of its own.
        rank: usize,
        /// That error.
        message: String,
    },
}

fn request(bytes: u128) -> String {
    if bytes == 0 { "in".into() } else { format!("allocating {bytes} bytes for") }
}

impl Error {
    /// Checks the extents of the view with this label.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless they are `expected`.
    #[inline]
    pub fn expect_shape(label: &str, found: &[usize], expected: &[usize]) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        Err(Self::ShapeMismatch {
            label: label.into(),
            expected: expected.into(),
            found: found.into(),
        })
    }

    /// An [`Error::InvalidArgument`].
    pub fn invalid(label: &str, reason: impl fmt::Display) -> Self {
        Self::InvalidArgument { label: label.into(), reason: reason.to_string() }
    }
}

// `main` and `unwrap` print errors with `Debug`, so it gives the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A failure inside a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} at {location}")]
pub struct Fault {
    /// What happened.
    pub cause: FaultCause,
    /// The line at which it happened.
    pub location: Location,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultCause {
    /// A view or array was indexed out of range.
    #[error("index {index} is out of range for extent {extent}")]
    IndexOutOfRange {
        /// The index.
        index: usize,
        /// The extent of the dimension that it indexes.
        extent: usize,
    },
    /// An output is too short for what a kernel has found.
    #[error("an output needs room for {needed} items, but has {room}")]
    NoRoom {
        /// The length that would do.
        needed: usize,
        /// The output's length.
        room: usize,
    },
    /// An integer was divided by zero.
    #[error("division by zero")]
    DivisionByZero,
    /// An `assert!` failed, or a `panic!` was reached, with this message.
    #[error("{0}")]
    Assertion(&'static str),
}

/// A line of source code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
