//! Statements: control flow, memory and communication between threads.

use super::{Label, Operand, Operation, ShuffleMode, Value, Variable};

/// One step of a thread.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// Defines a value.
    Let(Value, Operation),
    /// Sets a variable, or the element that the `U32` index names, to the last operand.
    Assign(Variable, Option<Operand>, Operand),
    /// Runs the first list if the `Bool` holds, otherwise the second.
    If(Operand, Vec<Statement>, Vec<Statement>),
    /// Runs the list once.
    Block(Label, Vec<Statement>),
    /// Runs the list again and again.
    Loop(Label, Vec<Statement>),
    /// Goes on after the enclosing block or loop of that label.
    Break(Label),
    /// Reads memory: one number, or two or four consecutive `U32` aligned to their total size.
    Load {
        /// The values read.
        results: Vec<Value>,
        /// The memory.
        space: AddressSpace,
        /// The byte address.
        address: Operand,
        /// `None` for an ordinary access. An atomic one is of a single `U32` or `U64`.
        ordering: Option<Ordering>,
    },
    /// Writes memory, in the shapes that [`Statement::Load`] reads.
    Store {
        /// The values written.
        values: Vec<Operand>,
        /// The memory, never [`AddressSpace::ReadOnly`].
        space: AddressSpace,
        /// The byte address.
        address: Operand,
        /// `None` for an ordinary access. An atomic one is of a single `U32` or `U64`.
        ordering: Option<Ordering>,
    },
    /// An atomic read-modify-write of a 32- or 64-bit number.
    Atomic {
        /// The number that was there before, if it is needed.
        result: Option<Value>,
        /// The modification.
        op: AtomicOp,
        /// The memory, never [`AddressSpace::ReadOnly`].
        space: AddressSpace,
        /// The byte address.
        address: Operand,
        /// The operand, whose type is that of the number in memory.
        value: Operand,
        /// Never [`Ordering::Host`].
        ordering: Ordering,
    },
    /// Waits for the group's threads, and orders their accesses to scratch and global memory.
    Barrier(Group),
    /// A [`Statement::Barrier`] that also tells whether the `Bool` holds in any thread.
    Any(Value, Group, Operand),
    /// Gathers a `Bool` from each lane of a [`Group::Lanes`] of `width`. Orders no memory.
    Ballot {
        /// Bit `i` is the group's lane `i`; higher bits are zero. A `U64` if `width` is 64,
        /// otherwise a `U32`.
        result: Value,
        /// Lanes in the group.
        width: u32,
        /// This lane's vote.
        predicate: Operand,
    },
    /// Reads a `U32` from another lane of a [`Group::Lanes`] of `width`. Orders no memory.
    Shuffle {
        /// The source lane's `value`.
        result: Value,
        /// Lanes in the group.
        width: u32,
        /// How `lane` names the source.
        mode: ShuffleMode,
        /// What this lane offers.
        value: Operand,
        /// A `U32` below `width`.
        lane: Operand,
    },
}

/// Which memory an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// Device memory, at a `U64` device address.
    Global,
    /// Device memory for which a cached copy from any time during the launch will do.
    ReadOnly,
    /// The team's scratch memory, at a `U32` byte offset.
    Scratch,
}

/// The guarantee of an atomic access: among a team in scratch memory, otherwise on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    /// Atomic and coherent, and orders nothing else.
    Relaxed,
    /// A load acquires, a store releases, a read-modify-write does both. This is cumulative: it
    /// covers the ordinary accesses of other threads that a barrier orders with this one.
    AcquireRelease,
    /// A store to host-visible memory that releases to the host.
    Host,
}

/// The modification of a [`Statement::Atomic`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomicOp {
    /// Wrapping sum of integers, or sum of floats.
    Add,
    /// Lesser of integers.
    Min,
    /// Greater of integers.
    Max,
    /// Conjunction of integers.
    And,
    /// Disjunction of integers.
    Or,
    /// Exclusive disjunction of integers.
    Xor,
    /// Replaces an integer.
    Exchange,
    /// Replaces an integer if it equals this one. Never fails spuriously.
    CompareExchange(Operand),
}

/// Threads that act together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    /// The whole team.
    Team,
    /// The aligned run of this many lanes that holds the thread: a power of two that is at most the
    /// subgroup size and divides the team size. Other runs of the subgroup may be elsewhere.
    Lanes(u32),
}

impl Statement {
    /// Calls `visit` on each operand of this statement itself, not of those nested in it.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        match self {
            Self::Let(_, operation) => operation.for_each_operand(visit),
            Self::Assign(_, index, value) => index.iter().chain([value]).copied().for_each(visit),
            Self::If(operand, ..)
            | Self::Any(_, _, operand)
            | Self::Load { address: operand, .. }
            | Self::Ballot { predicate: operand, .. } => visit(*operand),
            Self::Store { values, address, .. } => {
                values.iter().chain([address]).copied().for_each(visit);
            }
            Self::Atomic { op, address, value, .. } => {
                if let AtomicOp::CompareExchange(expected) = op {
                    visit(*expected);
                }
                [*address, *value].into_iter().for_each(visit);
            }
            Self::Shuffle { value, lane, .. } => [*value, *lane].into_iter().for_each(visit),
            Self::Block(..) | Self::Loop(..) | Self::Break(_) | Self::Barrier(_) => {}
        }
    }

    /// The values that this statement itself defines.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(result, _)
            | Self::Any(result, ..)
            | Self::Ballot { result, .. }
            | Self::Shuffle { result, .. } => std::slice::from_ref(result),
            Self::Load { results, .. } => results,
            Self::Atomic { result, .. } => result.as_slice(),
            _ => &[],
        }
    }

    /// The statement lists nested directly in this one.
    pub fn lists(&self) -> impl Iterator<Item = &[Statement]> {
        let lists = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body) | Self::Loop(_, body) => [Some(body), None],
            _ => [None, None],
        };
        lists.into_iter().flatten().map(Vec::as_slice)
    }

    /// Calls `visit` on every statement of `list`, at any depth, each before those nested in it.
    pub fn walk<'a>(list: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
        for statement in list {
            visit(statement);
            statement.lists().for_each(|nested| Self::walk(nested, visit));
        }
    }
}
