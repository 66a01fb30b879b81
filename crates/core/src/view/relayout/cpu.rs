//! Copies between layouts in native code.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::tuning::{LARGEST_STAGED_BYTES, PADDING, SHORT_ROW, TASKS_PER_THREAD, TILE_BYTES};
use super::{Axes, Stage, permuted};
use crate::memory::Pointer;
use crate::space::HostLauncher;
use crate::space::nest::{Tiling, fill_tile, for_each_row};
use crate::{MemorySpace, Plain, RawView, Result, Strided, ViewRef, share};

/// An array in host memory: its first element and its strides.
type Array<T, const R: usize> = (Pointer<T>, [usize; R]);

/// Room for a stage. No element is aligned beyond its size.
#[repr(align(32))]
struct Room([MaybeUninit<u8>; TILE_BYTES + TILE_BYTES / PADDING]);

const _: () = assert!(align_of::<Room>() >= LARGEST_STAGED_BYTES);

pub(super) fn copy<T: Plain, const R: usize, M: MemorySpace>(
    host: &impl HostLauncher,
    to: RawView<'_, T, R, M, Strided>,
    from: ViewRef<'_, T, R, M, Strided>,
) -> Result<()> {
    // SAFETY: the job reaches only these views, and each tile is in one task.
    unsafe {
        host.launch_job("deep_copy", (to, from), |(to, from), workers| {
            let copy =
                Tiles::new(to.extents, (to.pointer, to.strides), (from.pointer, from.strides));
            let tiles = copy.tiling.count();
            let tasks = tiles.min(workers.count() * TASKS_PER_THREAD);
            workers.run(tasks, &|task| copy.run(share(tiles, tasks, task)));
        })
    }
}

/// Copies every element between two host arrays, on this thread.
///
/// # Safety
///
/// Both hold an element at each index, and the caller has the destination's alone.
pub(in crate::view) unsafe fn copy_on_host<T: Plain, const R: usize>(
    extents: [usize; R],
    to: Array<T, R>,
    from: Array<T, R>,
) {
    let copy = Tiles::new(extents, to, from);
    // SAFETY: the caller vouches for it.
    unsafe { copy.run(0..copy.tiling.count()) }
}

/// A copy of rank 1 or more, cut into tiles.
struct Tiles<T, const R: usize> {
    to: Array<T, R>,
    from: Array<T, R>,
    tiling: Tiling<usize, R>,
    stage: Option<Stage<R>>,
}

impl<T: Plain, const R: usize> Tiles<T, R> {
    fn new(extents: [usize; R], to: Array<T, R>, from: Array<T, R>) -> Self {
        let (axes, volume) = (Axes::new(extents, to.1, from.1), TILE_BYTES / size_of::<T>().max(1));
        let stage =
            if const { R > 1 } { axes.stage(size_of::<T>(), volume, |_| true) } else { None };
        let tile =
            stage.as_ref().map_or_else(|| fill_tile(axes.extents, volume), |stage| stage.tile);
        let tiling = Tiling::new(axes.extents, tile);
        Self { to: (to.0, axes.to), from: (from.0, axes.from), tiling, stage }
    }

    unsafe fn run(&self, tiles: Range<usize>) {
        let mut room = Room([MaybeUninit::uninit(); _]);
        let room = Pointer::from_host(room.0.as_mut_ptr().cast::<T>());
        for number in tiles {
            let (corner, extents) = self.tiling.bounds(number);
            let [to, from] = [self.to, self.from].map(|array| (element(array, corner), array.1));
            // SAFETY: the tile is in range of both arrays, and fits in the room.
            unsafe {
                let Some(Stage { strides, order, .. }) = self.stage else {
                    copy_box(extents, to, from);
                    continue;
                };
                let [staged, source] = [strides, from.1].map(|strides| permuted(strides, order));
                copy_box(permuted(extents, order), (room, staged), (from.0, source));
                copy_box(extents, to, (room, strides));
            }
        }
    }
}

#[inline(always)]
fn element<T: Plain, const R: usize>(
    (first, strides): Array<T, R>,
    index: [usize; R],
) -> Pointer<T> {
    first.offset(index.iter().zip(strides).map(|(index, stride)| index * stride).sum())
}

/// Copies a box that fits in cache, in row-major order unless its rows are short.
unsafe fn copy_box<T: Plain, const R: usize>(
    mut extents: [usize; R],
    mut to: Array<T, R>,
    mut from: Array<T, R>,
) {
    if extents.last().is_some_and(|&len| len < SHORT_ROW)
        && let Some(longest) = (0..R).max_by_key(|&axis| extents[axis])
    {
        for numbers in [&mut extents, &mut to.1, &mut from.1] {
            numbers.swap(longest, R - 1);
        }
    }
    let [len, to_step, from_step] =
        [extents, to.1, from.1].map(|numbers| numbers[numbers.len() - 1]);
    for_each_row(extents, |row| {
        let (to, from) = (element(to, row).as_ptr(), element(from, row).as_ptr());
        // SAFETY: the caller vouches for the element at each index.
        unsafe {
            if (to_step, from_step) == (1, 1) {
                return to.copy_from_nonoverlapping(from, len);
            }
            (0..len).for_each(|i| to.add(i * to_step).write(from.add(i * from_step).read()));
        }
    });
}
