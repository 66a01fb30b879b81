//! Commands in a form that a graph can keep.

use std::borrow::Cow;
use std::sync::Arc;

use super::Compiled;
use crate::driver::{Buffer, Command, Span};

/// A byte of a buffer.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) buffer: Arc<dyn Buffer>,
    pub(super) offset: usize,
}

impl Place {
    fn span(&self) -> Span<'_> {
        Span { buffer: &*self.buffer, offset: self.offset }
    }
}

/// A [`Command`] that owns what it names, or can come to.
pub(super) enum Step<'a> {
    Launch { kernel: &'static Compiled, teams: u64, arguments: Cow<'a, [u8]> },
    Copy { destination: Place, source: Place, bytes: usize },
    Zero { destination: Place, bytes: usize },
}

impl Step<'_> {
    #[inline]
    pub(super) fn label(&self) -> &str {
        match self {
            Self::Launch { kernel, .. } => kernel.label(),
            Self::Copy { .. } => "deep_copy",
            Self::Zero { .. } => "zero",
        }
    }

    #[inline]
    pub(super) fn command(&self) -> Command<'_> {
        match *self {
            Self::Launch { kernel, teams, ref arguments } => {
                Command::Launch { function: &*kernel.function, teams, arguments }
            }
            Self::Copy { ref destination, ref source, bytes } => {
                Command::Copy { destination: destination.span(), source: source.span(), bytes }
            }
            Self::Zero { ref destination, bytes } => {
                Command::Zero { destination: destination.span(), bytes }
            }
        }
    }
}
