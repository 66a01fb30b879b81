//! A sort's keys or values: where they come from, and where they go.

use granum::memory::Arena;
use granum::{DeviceType, ExecutionSpace, MemorySpace, Plain, RawView, Result, kernel};

use super::DoubleBuffer;
use super::span::Span;
use crate::access::{IntoSink, IntoSource, Sequence, Sink, Source};

/// The keys or the values of a sort. See [`IntoColumn`].
pub struct Column<'a, S, D> {
    source: S,
    sink: D,
    placement: Placement<'a>,
}

enum Placement<'a> {
    Apart,
    /// Apart, and the source's items are their own indices, of four bytes each.
    Counting,
    InPlace,
    /// The source is a double buffer's current view, and the sink its other one.
    Double(&'a mut bool),
}

/// The values of a sort that has none.
pub type NoValues = Span<'static, ()>;

/// What a sort takes as its keys or values. `Form` is inferred.
///
/// | argument | the sort |
/// |---|---|
/// | `&mut view` | works in place |
/// | `(source, sink)`, such as `(&view, &mut sorted)` | leaves the source as it is |
/// | `&mut double_buffer` | works in the two views of a [`DoubleBuffer`] |
#[diagnostic::on_unimplemented(
    message = "a sort cannot use `{Self}` on this space",
    note = "pass `&mut view`, `(&view, &mut sorted)` or `&mut double_buffer`, of rank 1"
)]
pub trait IntoColumn<'a, M, Form> {
    /// What it holds.
    type Item: Plain;
    /// Where the items come from.
    type Source: Source<Item = Self::Item>;
    /// Where they go.
    type Sink: Sink<Item = Self::Item>;

    /// Gives it the form that sorts hold.
    fn into_column(self) -> Column<'a, Self::Source, Self::Sink>;
}

/// The forms of [`IntoColumn`].
pub mod form {
    /// `&mut view`.
    pub enum InPlace {}
    /// `(source, sink)`.
    pub enum Apart {}
    /// `&mut double_buffer`.
    pub enum Double {}
}

impl<'a, M, V: IntoSink<M, Sink: Source>> IntoColumn<'a, M, form::InPlace> for V {
    type Item = V::Item;
    type Source = V::Sink;
    type Sink = V::Sink;

    fn into_column(self) -> Column<'a, V::Sink, V::Sink> {
        let items = self.into_sink();
        Column { source: items, sink: items, placement: Placement::InPlace }
    }
}

impl<'a, M, S: IntoSource<M>, D: IntoSink<M, Item = S::Item>> IntoColumn<'a, M, form::Apart>
    for (S, D)
{
    type Item = S::Item;
    type Source = S::Source;
    type Sink = D::Sink;

    fn into_column(self) -> Column<'a, S::Source, D::Sink> {
        let (source, sink) = (self.0.into_source(), self.1.into_sink());
        Column { source, sink, placement: Placement::Apart }
    }
}

impl<'a, T: Plain, M: MemorySpace> IntoColumn<'a, M, form::Double> for &'a mut DoubleBuffer<T, M> {
    type Item = T;
    type Source = RawView<'a, T, 1, M>;
    type Sink = RawView<'a, T, 1, M>;

    fn into_column(self) -> Column<'a, Self::Source, Self::Sink> {
        let [first, second] = self.views.each_mut().map(|view| view.raw());
        let (source, sink) = if self.is_swapped { (second, first) } else { (first, second) };
        Column { source, sink, placement: Placement::Double(&mut self.is_swapped) }
    }
}

impl Column<'_, NoValues, NoValues> {
    /// The values of `len` keys that have none.
    pub(crate) fn none(len: usize) -> Self {
        let nothing = Span::nothing(len);
        Self { source: nothing, sink: nothing, placement: Placement::InPlace }
    }
}

/// A column in contiguous memory. The source is the destination, or the spare, or apart from both.
#[derive(Clone, Copy, DeviceType)]
pub(crate) struct Buffers<'a, T> {
    pub source: Span<'a, T>,
    pub destination: Span<'a, T>,
    /// As many items that may be overwritten; the destination if nobody asked for them.
    pub spare: Span<'a, T>,
    /// Whether the source is yet to be written, and stands for each item's index as a `u32`.
    pub is_counting: bool,
}

impl<T: Plain> Buffers<'_, T> {
    /// The column with a source that can be read.
    pub fn written(self, exec: &impl ExecutionSpace) -> Result<Self> {
        if const { size_of::<T>() == size_of::<u32>() } && self.is_counting {
            let source = self.source;
            // SAFETY: such a source is the spare or the destination, and each index comes once.
            let write = kernel!("sort: indices", |index: usize| unsafe {
                source.at(index).cast::<u32>().write(index as u32);
            });
            exec.parallel_for(0..source.len(), write)?;
        }
        Ok(Self { is_counting: false, ..self })
    }
}

impl<T: Plain, S: Source<Item = T>, D: Sink<Item = T>> Column<'_, S, D> {
    /// Notes that the source gives each index as an integer, which a sort then need not store.
    pub(crate) fn counting(self) -> Self {
        let is_word = size_of::<T>() == size_of::<u32>();
        if is_word { Self { placement: Placement::Counting, ..self } } else { self }
    }

    /// The number of items.
    pub(crate) fn len(&self) -> usize {
        self.source.len()
    }

    /// Checks that both ends have `len` items.
    pub(crate) fn expect_len(&self, len: usize) -> Result<()> {
        self.source.expect_len(len)?;
        self.sink.expect_len(len)
    }

    /// The workspace that [`stage`](Self::stage) takes.
    pub(crate) fn workspace_bytes<M: MemorySpace>(&self, needs_spare: bool) -> usize {
        let takes_spare = needs_spare && !matches!(self.placement, Placement::Double(_));
        let copies = usize::from(takes_spare) + usize::from(Span::of(&self.sink).is_none());
        copies * Arena::<M>::footprint::<T>(self.len())
    }

    /// Calls `sort` with the column in contiguous memory, to be sorted on `bits` bits, and with what
    /// is left of the arena. What is not contiguous goes through the arena.
    pub(crate) fn stage<E: ExecutionSpace>(
        self,
        exec: &E,
        mut arena: Arena<'_, E::Memory>,
        (bits, needs_spare): (u32, bool),
        sort: impl FnOnce(Buffers<'_, T>, Arena<'_, E::Memory>) -> Result<()>,
    ) -> Result<()> {
        let Self { source: input, sink: output, placement } = self;
        let (source, sink, len) = (Span::of(&input), Span::of(&output), input.len());
        let swaps = bits.div_ceil(u8::BITS) % 2 == 1;
        let is_counting = matches!(placement, Placement::Counting);
        if let (Placement::Double(is_swapped), Some(source), Some(other)) =
            (placement, source, sink)
        {
            let (destination, spare) = if swaps { (other, source) } else { (source, other) };
            sort(Buffers { source, destination, spare, is_counting }, arena)?;
            *is_swapped ^= swaps;
            return Ok(());
        }
        let mut arena = arena.reborrow();
        let destination = sink.map_or_else(|| Span::take(&mut arena, len), Ok)?;
        let spare = if needs_spare { Span::take(&mut arena, len)? } else { destination };
        // From here the passes end in the destination, with no further copy.
        let start = if swaps { spare } else { destination };
        if source.is_none() && !is_counting {
            // SAFETY: both are as long, and a sequence that is no span is apart from this one.
            unsafe { copy(exec, input, start) }?;
        }
        sort(Buffers { source: source.unwrap_or(start), destination, spare, is_counting }, arena)?;
        if sink.is_none() {
            // SAFETY: as above, and the sort has written the destination.
            unsafe { copy(exec, destination, output) }?;
        }
        Ok(())
    }
}

/// The items that a lane of a [`copy`] reads before it writes any, so that their waits overlap.
const COPIED_ITEMS: usize = 4;

/// Copies a sequence.
///
/// # Safety
///
/// Both have one length and do not overlap, and `from` is initialised.
pub(crate) unsafe fn copy<T: Plain>(
    exec: &impl ExecutionSpace,
    from: impl Source<Item = T>,
    to: impl Sink<Item = T>,
) -> Result<()> {
    let (len, lanes) = (from.len(), from.len().div_ceil(COPIED_ITEMS));
    // SAFETY: the caller vouches for both, and each index comes once.
    let each = kernel!("sort: copy", |first: usize| unsafe {
        if first + (COPIED_ITEMS - 1) * lanes >= len {
            return (first..len)
                .step_by(lanes)
                .fold((), |(), index| to.set(index, from.get(index)));
        }
        let items: [T; COPIED_ITEMS] = std::array::from_fn(|item| from.get(first + item * lanes));
        #[unroll]
        for item in 0..COPIED_ITEMS {
            to.set(first + item * lanes, items[item]);
        }
    });
    exec.parallel_for(0..lanes, each)
}
