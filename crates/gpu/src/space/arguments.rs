//! A kernel's captures as an argument block and a list of allocations.

use granum_core::DeviceType;
use granum_core::ir::{Constant, Header};
use granum_core::language::Packer;
use granum_core::memory::{Access, Allocation};
use smallvec::SmallVec;

use crate::runtime::Use;

/// A launch within these sizes allocates nothing.
const INLINE_WORDS: usize = 128;
const INLINE_VIEWS: usize = 32;

const WORD_BYTES: usize = size_of::<u64>();

/// What a kernel packs.
#[derive(Default)]
pub(super) struct Arguments<'p> {
    /// The block, from its header on. Devices are little-endian.
    pub(super) words: SmallVec<[u64; INLINE_WORDS]>,
    /// Where the last scalar ends.
    end: usize,
    pub(super) uses: SmallVec<[Use<'p>; INLINE_VIEWS]>,
    pub(super) has_borrowed_slice: bool,
    pub(super) has_reference: bool,
}

impl Arguments<'_> {
    /// Whether `kernel` holds a view that can be written.
    pub(super) fn may_write(kernel: &impl DeviceType) -> bool {
        let mut arguments = Arguments::default();
        kernel.pack(&mut arguments);
        arguments.uses.iter().any(|&(_, access)| access == Access::Write)
    }

    /// Leaves room for the header.
    #[inline]
    pub(super) fn start(&mut self) {
        self.end = size_of::<Header>();
        self.words.extend_from_slice(&[0; size_of::<Header>() / WORD_BYTES]);
    }
}

impl<'p> Packer<'p> for Arguments<'p> {
    #[inline]
    fn scalar(&mut self, scalar: Constant) {
        let bytes = scalar.ty().bytes() as usize;
        let offset = self.end.next_multiple_of(bytes);
        self.end = offset + bytes;
        match offset % WORD_BYTES {
            0 => self.words.push(scalar.bits()),
            within => self.words[offset / WORD_BYTES] |= scalar.bits() << (8 * within),
        }
    }

    #[inline]
    fn view(&mut self, allocation: Option<&'p Allocation>, access: Access) {
        match allocation {
            Some(allocation) => self.uses.push((allocation, access)),
            None => self.has_borrowed_slice = true,
        }
    }

    fn reference(&mut self) {
        self.has_reference = true;
    }
}
