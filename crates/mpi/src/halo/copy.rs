//! Packing and unpacking all of a halo's patches in one launch.

use granum::memory::Access;
use granum::space::{HostLauncher, Strategy};
use granum::{
    DeviceType, ExecutionSpace, MemorySpace, Plain, RawView, Result, Strided, ViewRef, Workers,
    device, share,
};

use super::plan::Patch;
use crate::tuning::TASK_CELLS;

/// Copies patches from the field to the buffer, or back. A patch that lies beyond the buffer is one
/// that the rank has from itself: it is unpacked from the field's own cells.
///
/// Whoever makes it ensures that the patches lie in the field, and that nothing else accesses the
/// field or the buffer. Ghosts are then written once each, and never read.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Copier<'a, T: Plain, M: MemorySpace> {
    pub field: RawView<'a, T, 3, M, Strided>,
    pub buffer: RawView<'a, T, 1, M>,
    pub patches: ViewRef<'a, Patch, 1, M>,
    pub cells: usize,
    pub is_packing: bool,
}

#[device]
impl<T: Plain, M: MemorySpace> Copier<'_, T, M> {
    fn call(&self, position: usize) {
        if position >= self.cells {
            return;
        }
        let (mut low, mut high) = (0, self.patches.len());
        while high - low > 1 {
            let middle = (low + high) / 2;
            if self.patches[middle].first <= position { low = middle } else { high = middle }
        }
        let Patch { extents, cell, partner, first } = self.patches[low];
        let (row, k) = ((position - first) / extents[2], (position - first) % extents[2]);
        let (i, j) = (row / extents[1], row % extents[1]);
        let index = [cell[0] + i, cell[1] + j, cell[2] + k];
        // SAFETY: as the type states, and each position comes once.
        unsafe {
            if self.is_packing {
                self.buffer.write_unchecked(position, self.field.read_unchecked(index));
            } else if position < self.buffer.len() {
                self.field.write_unchecked(index, self.buffer.read_unchecked(position));
            } else {
                let own =
                    self.field.read_unchecked([partner[0] + i, partner[1] + j, partner[2] + k]);
                self.field.write_unchecked(index, own);
            }
        }
    }
}

impl<E: ExecutionSpace, T: Plain> Strategy<E> for Copier<'_, T, E::Memory> {
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        // Even with no cells, the launch must follow earlier work on the buffer.
        exec.launch_range("halo", self.cells.max(1), self)
    }

    #[inline]
    fn on_host(self, exec: &E, host: &impl HostLauncher) -> Result<()> {
        if self.cells < 2 * TASK_CELLS {
            // Between ranks on one node, a launch would be a tenth of such an exchange. No graph
            // can have the buffer or the patches.
            exec.fence()?;
            let access = if self.is_packing { Access::Read } else { Access::Write };
            let _hold = self.field.allocation().map(|allocation| allocation.hold(access));
            self.copy_share(1, 0);
            return Ok(());
        }
        // SAFETY: the job reaches only the copier's views.
        unsafe {
            host.launch_job("halo", self, |copier, workers: &dyn Workers| {
                // Even on one thread, tasks keep together the ends of rows, which share cache lines.
                let tasks = copier.cells / TASK_CELLS;
                workers.run(tasks, &|task| copier.copy_share(tasks, task));
            })
        }
    }
}

/// The first cell of a box in host memory, and its strides.
type Corner<T> = (*mut T, [usize; 3]);

impl<T: Plain, M: MemorySpace> Copier<'_, T, M> {
    /// Copies one task's part of each patch, in host memory.
    fn copy_share(&self, tasks: usize, task: usize) {
        let (field, strides) = (self.field.pointer().as_ptr(), self.field.strides());
        let in_field = |cell: [usize; 3]| (field.wrapping_add(self.field.offset_of(cell)), strides);
        // SAFETY: the patches are in host memory, and nothing writes them.
        let patches = unsafe {
            std::slice::from_raw_parts(self.patches.pointer().as_ptr(), self.patches.len())
        };
        for &Patch { mut extents, cell, partner, first } in patches {
            let other = match first < self.buffer.len() {
                true => (
                    self.buffer.pointer().as_ptr().wrapping_add(first),
                    [extents[1] * extents[2], extents[2], 1],
                ),
                false => in_field(partner),
            };
            let mut ends =
                if self.is_packing { [other, in_field(cell)] } else { [in_field(cell), other] };
            if tasks > 1 {
                let enough = tasks.min(extents.into_iter().fold(0, usize::max));
                let d = (0..2).find(|&d| extents[d] >= enough).unwrap_or(2);
                let own = share(extents[d], tasks, task);
                extents[d] = own.len();
                ends.iter_mut().for_each(|end| end.0 = end.0.wrapping_add(own.start * end.1[d]));
            }
            // SAFETY: as the type states, and the tasks' parts are apart.
            unsafe { copy_box(extents, ends[0], ends[1]) };
        }
    }
}

/// Both boxes must be valid and apart.
#[inline]
unsafe fn copy_box<T: Copy>(extents: [usize; 3], to: Corner<T>, from: Corner<T>) {
    // SAFETY: the caller vouches for each row. A face across the rows has short ones, whose length
    // is a constant here so that no call copies them.
    unsafe {
        match (extents[2], to.1[2], from.1[2]) {
            (1, ..) => {
                for_each_row(extents, to, from, |to, from| to.copy_from_nonoverlapping(from, 1))
            }
            (2, 1, 1) => {
                for_each_row(extents, to, from, |to, from| to.copy_from_nonoverlapping(from, 2))
            }
            (3, 1, 1) => {
                for_each_row(extents, to, from, |to, from| to.copy_from_nonoverlapping(from, 3))
            }
            (len, 1, 1) => {
                for_each_row(extents, to, from, |to, from| to.copy_from_nonoverlapping(from, len))
            }
            (len, to_stride, from_stride) => for_each_row(extents, to, from, |to, from| {
                (0..len).for_each(|k| {
                    to.add(k * to_stride).copy_from_nonoverlapping(from.add(k * from_stride), 1)
                });
            }),
        }
    }
}

#[inline(always)]
fn for_each_row<T>(
    extents: [usize; 3],
    to: Corner<T>,
    from: Corner<T>,
    copy: impl Fn(*mut T, *mut T),
) {
    for i in 0..extents[0] {
        for j in 0..extents[1] {
            let row =
                |(first, strides): Corner<T>| first.wrapping_add(i * strides[0] + j * strides[1]);
            copy(row(to), row(from));
        }
    }
}
