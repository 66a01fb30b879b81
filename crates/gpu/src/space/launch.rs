//! From a kernel to a queued launch.

use granum_core::ir::Program;
use granum_core::language::Entry;
use granum_core::lower::{Grid, lower};
use granum_core::space::Upcoming;
use granum_core::{Error, Kernel, Result, TeamShape};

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
        let key = Key::new(entry.key(), grid.class(), label);
        let kernel = self.context().kernel(key, label, &|| self.lower(label, entry, grid))?;
        if let Grid::Teams(shape @ TeamShape { reserved_scratch: reserved @ 1.., .. }) = grid {
            self.require_scratch(label, shape, kernel.own_scratch + reserved)?;
        }
        if kernel.prints() {
            arguments.words.extend(bytemuck::cast::<_, [u64; 3]>(self.print_arguments()?));
        }
        let teams = grid.teams(count);
        let Arguments { words, uses, .. } = arguments;
        // SAFETY: the block and the uses are what the kernel of that entry packs.
        unsafe { self.launch(kernel, count, teams, bytemuck::cast_slice_mut(words), uses) }
    }

    /// [`Backend::prepare`](granum_core::space::Backend::prepare).
    pub(super) fn prepare(&self, launches: &mut dyn Iterator<Item = Upcoming>) {
        let key =
            |launch: &Upcoming| Key::new(launch.entry.key(), launch.grid.class(), launch.label);
        let new: Vec<_> = launches.filter(|at| self.context().find(key(at)).is_none()).collect();
        if new.len() < 2 {
            return;
        }
        std::thread::scope(|scope| {
            for launch @ &Upcoming { label, entry, grid } in &new {
                let lower = move || self.lower(label, entry, grid);
                let compile = move || _ = self.context().kernel(key(launch), label, &lower);
                // Without a thread, the launch compiles it.
                _ = std::thread::Builder::new().spawn_scoped(scope, compile);
            }
        });
    }

    fn lower(&self, label: &str, entry: Entry, grid: Grid) -> Result<Program> {
        let context = self.context();
        let limits = context.properties();
        let Grid::Teams(shape) = grid else { return lower(label, entry, grid, &context.target()) };
        context.require(label, shape.size, limits.max_team_size, "lanes in a team")?;
        let mut program = lower(label, entry, grid.class(), &context.target())?;
        let own = program.scratch_bytes - program.reserved_scratch;
        let limit = self.require_scratch(label, shape, own + shape.reserved_scratch)?;
        // A class may end past the limit, where no launch gets.
        program.scratch_bytes = limit.min(program.scratch_bytes as usize) as u32;
        program.reserved_scratch = program.scratch_bytes - own;
        Ok(program)
    }

    /// Refuses `bytes` of scratch memory if a team of `shape` cannot have them. Gives the limit.
    fn require_scratch(&self, label: &str, shape: TeamShape, bytes: u32) -> Result<usize> {
        let limits = self.context().properties();
        let (limit, what) = match limits.large_scratch_bytes {
            large if !shape.large_scratch && large > limits.scratch_bytes => {
                (limits.scratch_bytes, "bytes of scratch memory without `large_scratch`")
            }
            large => (large, "bytes of scratch memory"),
        };
        self.context().require(label, bytes, limit, what).map(|()| limit)
    }

    /// The error for a view of a host slice where device memory is needed.
    pub(super) fn borrowed_slice(&self) -> Error {
        let (label, found) = ("borrowed slice".into(), "host memory".into());
        Error::WrongDevice { label, expected: self.context().place(), found }
    }
}
