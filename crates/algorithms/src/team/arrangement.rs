//! Moving tiles between memory and lanes.

use granum::memory::Pointer;
use granum::team::{Group, Level};
use granum::view::storage::{Readable, Writable};
use granum::view::{Layout, ViewBase};
use granum::{DeviceType, Lane, MemorySpace, Plain, Private, device, zeroed};

use crate::access::{Sink, Source};

/// Which of a tile's items each lane holds.
///
/// Loads and stores take the tile's first index and an optional count of valid items. Memory past
/// that count is not touched, and loads give zeros for it.
///
/// ```
/// # use granum::prelude::*;
/// use granum::algorithms::team::Arrangement;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[0, 1, 2, 3, 4, 5])?;
/// let mut y = View::zeros(&exec, "y", [6])?;
/// exec.parallel_for(Teams::over(y.chunks_mut(6), 2), kernel!(|team, mut y| {
///     let tile: Private<[i32; 3]> = Arrangement::Blocked.load(team, &x, 0, None);
///     Arrangement::Striped.store(team, &mut y, 0, Some(5), &tile);
/// }))?;
/// assert_eq!(y.to_vec()?, [0, 3, 1, 4, 2, 0]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
pub enum Arrangement {
    /// Each lane holds a run of items.
    Blocked,
    /// Neighbouring lanes hold neighbouring items, which suits memory best.
    Striped,
    /// Each warp of this width holds a run of items, striped across its lanes.
    WarpStriped(usize),
}

#[device]
impl Arrangement {
    /// The position in the tile of a lane's first item, and the distance between its items.
    pub fn stripe<const N: usize>(self, group: Group<impl Level>, lane: Lane) -> (usize, usize) {
        let width = match self {
            Self::Blocked => 1,
            Self::Striped => return (lane.rank(), group.size()),
            Self::WarpStriped(width) => width,
        };
        let (rank, lanes) = (lane.rank() as u32, width as u32);
        ((rank / lanes * lanes * N as u32 + rank % lanes) as usize, width)
    }

    /// Whether a lane's `item` is among the tile's first `valid`, which is at most its size.
    pub fn is_valid<const N: usize>(
        self,
        group: Group<impl Level>,
        (lane, item): (Lane, usize),
        valid: Option<usize>,
    ) -> bool {
        let Some(valid) = valid else { return true };
        let (first, step) = self.stripe::<N>(group, lane);
        // One side is a constant and the other the same for all of a lane's items.
        ((item * step) as i32) < valid as i32 - first as i32
    }

    /// Reads a tile. One that reaches past the view is a fault.
    #[track_caller]
    pub fn load<T: Plain, const N: usize>(
        self,
        group: Group<impl Level>,
        view: &ViewBase<impl Readable, T, 1, impl MemorySpace, impl Layout>,
        first: usize,
        valid: Option<usize>,
    ) -> Private<[T; N]> {
        let valid = self.check(group.size(), N, (first, valid), view.len());
        // SAFETY: the tile is in range, and nothing writes a readable view.
        unsafe { self.load_unchecked(group, &view.view(), first, valid) }
    }

    /// Writes a tile. One that reaches past the view is a fault.
    #[track_caller]
    pub fn store<T: Plain, const N: usize>(
        self,
        group: Group<impl Level>,
        view: &mut ViewBase<impl Writable, T, 1, impl MemorySpace, impl Layout>,
        first: usize,
        valid: Option<usize>,
        tile: &Private<[T; N]>,
    ) {
        let valid = self.check(group.size(), N, (first, valid), view.len());
        // SAFETY: the tile is in range, and the view is borrowed exclusively.
        unsafe { self.store_unchecked(group, &view.raw(), first, valid, tile) }
    }

    /// [`load`](Self::load) from any source, unchecked.
    ///
    /// # Safety
    ///
    /// `valid` is at most the tile's size, and [`Source::get`] may read those items. A warp's width
    /// divides the group's size.
    pub unsafe fn load_unchecked<T: Plain, const N: usize>(
        self,
        group: Group<impl Level>,
        source: &impl Source<Item = T>,
        first: usize,
        valid: Option<usize>,
    ) -> Private<[T; N]> {
        // SAFETY: the caller vouches for the items, and `vector` for the alignment.
        group.map(|lane| unsafe {
            let (own, step) = self.stripe::<N>(group, lane);
            if let Some(run) = self.vector::<T, N>(source.contiguous(), first, own, valid) {
                return run.read_vector::<N>();
            }
            // An address that is computed outside the tests is computed once.
            let start = source.contiguous().map(|items| items.offset(first + own));
            std::array::from_fn(|item| {
                match (self.is_valid::<N>(group, (lane, item), valid), start) {
                    (true, Some(start)) => *start.offset(item * step).as_ref(),
                    (true, None) => source.get(first + own + item * step),
                    (false, _) => zeroed(),
                }
            })
        })
    }

    /// [`store`](Self::store) to any sink, unchecked.
    ///
    /// # Safety
    ///
    /// As for [`load_unchecked`](Self::load_unchecked), with [`Sink::set`].
    pub unsafe fn store_unchecked<T: Plain, const N: usize>(
        self,
        group: Group<impl Level>,
        sink: &impl Sink<Item = T>,
        first: usize,
        valid: Option<usize>,
        tile: &Private<[T; N]>,
    ) {
        // SAFETY: the caller vouches for the items, and `vector` for the alignment.
        group.for_each_lane(|lane| unsafe {
            let (own, step) = self.stripe::<N>(group, lane);
            if let Some(run) = self.vector::<T, N>(sink.contiguous(), first, own, valid) {
                return run.write_vector(tile[lane]);
            }
            #[unroll]
            for item in 0..N {
                if self.is_valid::<N>(group, (lane, item), valid) {
                    sink.set(first + own + item * step, tile[lane][item]);
                }
            }
        });
    }

    /// The address of the items of a lane that starts at `own`, if they make an aligned vector.
    fn vector<T: Plain, const N: usize>(
        self,
        items: Option<Pointer<T>>,
        first: usize,
        own: usize,
        valid: Option<usize>,
    ) -> Option<Pointer<T>> {
        let alignment = const { Pointer::<T>::vector_alignment::<N>() };
        if !matches!(self, Self::Blocked) || alignment <= align_of::<T>() {
            return None;
        }
        let run = items?.offset(first + own);
        let is_whole = own + N <= valid.unwrap_or(usize::MAX);
        (is_whole && run.address().is_multiple_of(alignment as u64)).then_some(run)
    }

    /// Faults unless the tile fits `len` items. Gives its valid count, cut to its size.
    #[track_caller]
    fn check(
        self,
        lanes: usize,
        items: usize,
        (first, valid): (usize, Option<usize>),
        len: usize,
    ) -> Option<usize> {
        if let Self::WarpStriped(width) = self {
            assert!(lanes.is_multiple_of(width), "a warp does not divide its team");
        }
        let count = valid.unwrap_or(usize::MAX).min(lanes * items);
        assert!(first <= len && count <= len - first, "a tile reaches past its view");
        valid.is_some().then_some(count)
    }
}
