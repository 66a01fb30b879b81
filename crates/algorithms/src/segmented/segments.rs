//! Where segments begin and end.

use granum::view::storage::Readable;
use granum::view::{Layout, ViewBase};
use granum::{DeviceType, Integer, MemorySpace, Result, Strided, ViewRef};

/// Ranges of a sequence, given by offsets of any integer type in device memory.
///
/// Segments may be empty, leave gaps and come in any order. One that is reversed, out of range or
/// overlaps another is an [`Error::Fault`](granum::Error::Fault), which the call reports or, at the
/// latest, the next one that waits. Nothing is written then.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[1, 2, 3, 4, 5])?;
/// let begins = View::from_slice(&exec, "begins", &[3_u32, 0])?;
/// let ends = View::from_slice(&exec, "ends", &[5_u32, 2])?;
/// let mut sums = View::zeros(&exec, "sums", [2])?;
/// segmented_reduce(&exec, &x, Segments::new(&begins, &ends)?, &mut sums, Sum)?;
/// assert_eq!(sums.to_vec()?, [9, 3]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Segments<'a, O: Integer, M: MemorySpace> {
    /// As long as `ends`.
    pub(super) begins: ViewRef<'a, O, 1, M, Strided>,
    pub(super) ends: ViewRef<'a, O, 1, M, Strided>,
}

impl<'a, O: Integer, M: MemorySpace> Segments<'a, O, M> {
    /// The segments `begins[i]..ends[i]`.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`](granum::Error::ShapeMismatch) if the lengths differ.
    pub fn new(
        begins: &'a ViewBase<impl Readable, O, 1, M, impl Layout>,
        ends: &'a ViewBase<impl Readable, O, 1, M, impl Layout>,
    ) -> Result<Self> {
        ends.expect_extents(begins.extents())?;
        Ok(Self { begins: begins.view().into_strided(), ends: ends.view().into_strided() })
    }

    /// The segments `offsets[i]..offsets[i + 1]`: the rows of a CSR matrix.
    pub fn between(offsets: &'a ViewBase<impl Readable, O, 1, M, impl Layout>) -> Self {
        let (all, count) = (offsets.view().into_strided(), offsets.len().saturating_sub(1));
        let from = |first| all.into_slice(first..first + count).expect("both are inside the view");
        Self { begins: from(0), ends: from(all.len() - count) }
    }

    /// How many segments there are.
    pub fn count(&self) -> usize {
        self.begins.len()
    }

    /// Whether each one's end is the very offset that the next begins at, so that none can overlap.
    pub(super) fn are_chained(&self) -> bool {
        let Self { begins, ends } = self;
        let second = begins.pointer().offset(begins.strides()[0]);
        begins.strides() == ends.strides() && second.address() == ends.pointer().address()
    }
}

/// An algorithm's segments: [`Segments`], or `&offsets` for [`Segments::between`] them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe segments on this space",
    note = "pass `&offsets`, n + 1 integers in the space's memory, or `Segments::new(..)?`"
)]
pub trait IntoSegments<'a, M: MemorySpace> {
    /// The type of an offset.
    type Offset: Integer;

    /// The segments.
    fn into_segments(self) -> Segments<'a, Self::Offset, M>;
}

impl<'a, O: Integer, M: MemorySpace> IntoSegments<'a, M> for Segments<'a, O, M> {
    type Offset = O;

    fn into_segments(self) -> Self {
        self
    }
}

impl<'a, S: Readable, O: Integer, M: MemorySpace, L: Layout> IntoSegments<'a, M>
    for &'a ViewBase<S, O, 1, M, L>
{
    type Offset = O;

    fn into_segments(self) -> Segments<'a, O, M> {
        Segments::between(self)
    }
}
