//! The compiler's middle: from a kernel's syntax trees to an [`ir::Program`](crate::ir::Program).
//!
//! Lowering is a partial evaluator. It walks the trees with symbolic values, inlines every call and
//! closure, takes structs apart, resolves references to the places that they name and folds
//! integer constants. Only what depends on run-time scalars is left in the program.

mod address;
pub(crate) mod arithmetic;
pub(crate) mod batch;
mod builder;
mod call;
mod cell;
mod control;
mod demands;
pub(crate) mod entry;
mod expr;
pub(crate) mod fault;
mod fold;
mod guards;
pub(crate) mod memory;
mod neighbours;
mod pattern;
pub(crate) mod place;
pub(crate) mod print;
pub(crate) mod scratch;
pub(crate) mod sequence;
pub(crate) mod team;
mod tidy;
mod value;
pub(crate) mod warp;
pub(crate) mod weight;

use std::collections::HashMap;
use std::rc::Rc;

use crate::ir::{Math, Program, Scalar, Statement};
use crate::language::Entry;
pub use crate::language::witness::Callee;
use crate::language::witness::Definition;
use crate::{Error, Location, Result, TeamShape};
pub(crate) use value::{BRAIN_HALF, HALF, RANGE, VIEW, Value};

/// What lowering needs to know of a device.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Lanes in a hardware warp: a power of two up to 64.
    pub subgroup_size: u32,
    /// [`Properties::forward_progress`](crate::Properties::forward_progress).
    pub forward_progress: bool,
    /// The device function, made with [`callee!`](crate::callee), to inline in place of a maths
    /// operation on this type, if the device has no good one of its own.
    pub math: fn(Math, Scalar) -> Option<Callee>,
    /// Likewise in place of `mul_add`, if the device does not round its own just once.
    pub mul_add: fn(Scalar) -> Option<Callee>,
}

impl Target {
    /// A device with this subgroup size that has every maths function, and whose teams never stall.
    pub fn new(subgroup_size: u32) -> Self {
        Self { subgroup_size, forward_progress: true, math: |_, _| None, mul_add: |_| None }
    }
}

/// How a kernel is launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grid {
    /// A `Kernel<(usize,)>`, called once for each index, by teams of this many threads.
    Range(u32),
    /// A `Kernel<(Team,)>`, called once for each team.
    Teams(TeamShape),
    /// [`Range`](Self::Range) in which each team takes several runs of indices in turn, so that a
    /// long launch of a light kernel is not bound by the rate at which teams start.
    Rounds {
        /// Threads in a team.
        threads: u32,
        /// Indices for each thread.
        rounds: u32,
    },
}

impl Grid {
    /// The grid whose program serves this one too: see [`TeamShape::class`].
    #[inline]
    pub fn class(self) -> Self {
        if let Self::Teams(shape) = self { Self::Teams(shape.class()) } else { self }
    }

    /// The teams that a launch of `count` indices or teams needs.
    #[inline]
    pub fn teams(self, count: u64) -> u64 {
        match self {
            Self::Range(threads) => count.div_ceil(threads.into()),
            Self::Rounds { threads, rounds } => {
                count.div_ceil(u64::from(threads) * u64::from(rounds))
            }
            Self::Teams(_) => count,
        }
    }
}

/// Compiles the kernel `entry` to a valid program.
///
/// # Errors
///
/// [`Error::InvalidKernel`], naming `label` and the line, if the kernel cannot run on a GPU.
pub fn lower(label: &str, entry: Entry, grid: Grid, target: &Target) -> Result<Program> {
    /// Inlining recurses deeper than a caller's stack may allow.
    const STACK_BYTES: usize = 128 << 20;

    let attempts = || {
        let mut lanes_per_thread = 1;
        loop {
            let mut lowerer = Lowerer::new(*target, grid, lanes_per_thread);
            match lowerer.kernel(entry, grid) {
                Ok(()) | Err(Stop::Diverged) => return lowerer.finish(),
                Err(Stop::Widen(lanes)) => lanes_per_thread = lanes,
                Err(Stop::Refused(refusal)) => return Err(refusal),
            }
        }
    };
    let lowered = std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, attempts);
        thread.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    lowered
        .map_err(|cause| Error::Driver {
            backend: "the kernel compiler",
            message: cause.to_string(),
        })?
        .map_err(|refusal| {
            let (location, reason) = *refusal;
            Error::InvalidKernel { kernel: label.into(), location, reason }
        })
}

/// Lowers a call of one of Granum's building blocks, given its arguments.
pub(crate) type Intrinsic = fn(&mut Lowerer, &[Value]) -> Flow<Value>;

/// The result of lowering something that control flows through.
pub(crate) type Flow<T> = std::result::Result<T, Stop>;

type Refusal = Box<(Location, String)>;

/// Why lowering does not go on with the next statement.
pub(crate) enum Stop {
    /// Control never gets there.
    Diverged,
    /// The kernel is not portable.
    Refused(Refusal),
    /// A logical warp is wider than the hardware's: start again with this many lanes a thread.
    Widen(u32),
}

/// The state of lowering one kernel.
pub(crate) struct Lowerer {
    target: Target,
    program: Program,
    /// The statement lists under construction, innermost last, each with a number of its own.
    lists: Vec<(usize, Vec<Statement>)>,
    list_count: usize,
    exits: Vec<builder::Exit>,
    loop_depth: usize,
    cells: Vec<cell::Cell>,
    definitions: HashMap<usize, Rc<Definition>>,
    /// The terms of each integer sum that has a constant somewhere among its terms' terms.
    offset_sums: HashMap<crate::ir::Value, [crate::ir::Operand; 2]>,
    /// The current line of each function being inlined, innermost last.
    lines: Vec<Location>,
    faults: fault::Faults,
    team: team::State,
}

impl Lowerer {
    fn new(target: Target, grid: Grid, lanes_per_thread: u32) -> Self {
        Self {
            target,
            program: Program { subgroup_size: target.subgroup_size, ..Program::default() },
            lists: vec![(0, Vec::new())],
            list_count: 0,
            exits: Vec::new(),
            loop_depth: 0,
            cells: Vec::new(),
            definitions: HashMap::new(),
            offset_sums: HashMap::new(),
            lines: Vec::new(),
            faults: fault::Faults::default(),
            team: team::State::new(grid, lanes_per_thread),
        }
    }

    fn finish(mut self) -> std::result::Result<Program, Refusal> {
        self.program.body = self.lists.pop().expect("the outermost list").1;
        self.place_reserve();
        let site = self.fault_state().1;
        guards::gather(&mut self.program, site);
        tidy::tidy(&mut self.program);
        // Well-typed Rust breaks the IR's rules only by carrying a closure out of a branch.
        match crate::ir::validate(&self.program) {
            Ok(()) => Ok(self.program),
            Err(detail) => Err(self.refusal(format!(
                "a closure or iterator outlives the branch that made it ({detail})"
            ))),
        }
    }

    /// Blames the innermost line that is not Granum's own.
    fn refusal(&self, reason: String) -> Refusal {
        let line = self.lines.iter().rev().find(|line| !is_own(line.file));
        let location = line.or(self.lines.first()).copied();
        Box::new((location.unwrap_or(Location { file: "its launch", line: 0 }), reason))
    }

    fn refuse<T>(&self, reason: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(self.refusal(reason.into())))
    }
}

/// Whether `file` is one of this crate's.
fn is_own(file: &str) -> bool {
    file.starts_with(&file!()[..file!().len() - "lower/mod.rs".len()])
}
