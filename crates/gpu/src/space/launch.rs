//! From a kernel to a queued launch.

use granum_core::ir::Program;
use granum_core::language::Entry;
use granum_core::lower::{Grid, lower};
use granum_core::{Error, Kernel, Result};

use super::arguments::Arguments;
use crate::runtime::{Instance, Key};

impl Instance {
    /// Launches `kernel` for `count` indices or teams. Only the packing is generic.
    #[inline]
    pub(super) fn launch_kernel<A, K: Kernel<A>>(
        &self,
        label: &'static str,
        grid: Grid,
        count: usize,
        kernel: &K,
    ) -> Result<()> {
        let mut arguments = Arguments::default();
        arguments.start();
        kernel.pack(&mut arguments);
        self.launch_packed(label, Entry::of::<A, K>(), grid, count as u64, &mut arguments)
    }

    fn launch_packed(
        &self,
        label: &'static str,
        entry: Entry,
        grid: Grid,
        count: u64,
        arguments: &mut Arguments<'_>,
    ) -> Result<()> {
        if arguments.has_borrowed_slice {
            return Err(self.borrowed_slice());
        }
        if arguments.has_reference {
            self.refuse_capture(label, "its kernel holds a reference")?;
        }
        let key = Key::new(entry.key(), grid, label);
        let kernel = self.context().kernel(key, label, &|| self.lower(label, entry, grid))?;
        let teams = grid.teams(count);
        let Arguments { words, uses, .. } = arguments;
        // SAFETY: the block and the uses are what the kernel of that entry packs.
        unsafe { self.launch(kernel, count, teams, bytemuck::cast_slice_mut(words), uses) }
    }

    fn lower(&self, label: &str, entry: Entry, grid: Grid) -> Result<Program> {
        let context = self.context();
        let limits = context.properties();
        let Grid::Teams(shape) = grid else { return lower(label, entry, grid, &context.target()) };
        context.require(label, shape.size, limits.max_team_size, "lanes in a team")?;
        let program = lower(label, entry, grid, &context.target())?;
        if !shape.large_scratch && limits.large_scratch_bytes > limits.scratch_bytes {
            let what = "bytes of scratch memory without `large_scratch`";
            context.require(label, program.scratch_bytes, limits.scratch_bytes, what)?;
        }
        Ok(program)
    }

    /// The error for a view of a host slice where device memory is needed.
    pub(super) fn borrowed_slice(&self) -> Error {
        let (label, found) = ("borrowed slice".into(), "host memory".into());
        Error::WrongDevice { label, expected: self.context().place(), found }
    }
}
