//! The typed, structured intermediate representation that GPU backends translate.
//!
//! A [`Program`] is one kernel with every call inlined and every struct split into scalars. It is
//! lowered for one subgroup size and one team size, and describes what a *hardware thread* does:
//! teams, logical warps, bounds checks and faults are already spelled out in plain statements.
//!
//! # Invariants
//!
//! [`validate`] checks all but the last two.
//!
//! - Each [`Value`] is defined once, before its uses, and is used only inside the statement list
//!   that defines it and the lists nested in that one. What leaves a list goes through a
//!   [`Variable`].
//! - Operand types are exactly those that each operation documents. Nothing converts implicitly.
//! - Control flow is [`Statement::If`], [`Statement::Block`] and [`Statement::Loop`]. A
//!   [`Statement::Break`] names any enclosing block or loop, and is the last of its list.
//! - All threads of a [`Group`] reach each barrier, vote and shuffle of that group together.
//! - No operation is undefined: divisors are not zero, shifts are in range, addresses are valid and
//!   aligned, and variable indices are in bounds.

mod operation;
mod print;
mod scalar;
mod statement;
mod validate;

pub use operation::{Binary, Math, Operation, ShuffleMode, Unary};
pub use print::{Message, PrintArguments, PrintCounters, PrintHeader};
pub use scalar::{Constant, Scalar};
pub use statement::{AddressSpace, AtomicOp, Group, Ordering, Statement};
pub use validate::validate;

use crate::{FaultCause, Location};

/// One kernel, ready to be translated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Hardware threads in a team (a block, a workgroup). Any number from 1 up.
    pub threads: u32,
    /// The subgroup size (warp, wavefront) that the program was lowered for. Thread `t` must be
    /// lane `t % subgroup_size` of subgroup `t / subgroup_size`.
    pub subgroup_size: u32,
    /// How many teams should fit on one compute unit at once, which caps registers. 0 if unstated.
    pub teams_per_unit: u32,
    /// Bytes of [`AddressSpace::Scratch`] that a team uses, from a 16-byte aligned base. The
    /// program initialises what it reads, and may access the same bytes at different types.
    pub scratch_bytes: u32,
    /// How many of those, at the end, are the launch's
    /// [`reserved_scratch`](crate::TeamShape::reserved_scratch). Each launch uses only its own.
    pub reserved_scratch: u32,
    /// The scalars in the argument block, by rising offset. The block starts with a [`Header`].
    pub arguments: Vec<Argument>,
    /// Size of the argument block, a multiple of 8.
    pub argument_bytes: u32,
    /// The type of each [`Value`].
    pub values: Vec<Scalar>,
    /// The declaration of each [`Variable`].
    pub variables: Vec<Declaration>,
    /// What each thread runs. It ends by falling off the end.
    pub body: Vec<Statement>,
    /// The places that can fault, indexed by [`FaultRecord::site`].
    pub sites: Vec<Site>,
    /// What it can print. If there is anything, the argument block ends with [`PrintArguments`].
    pub messages: Vec<Message>,
}

impl Program {
    /// The type of `operand`.
    pub fn type_of(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Value(value) => self.values[value.0 as usize],
            Operand::Constant(constant) => constant.ty(),
        }
    }
}

/// A scalar in the argument block. It is naturally aligned and never [`Scalar::Bool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its type.
    pub ty: Scalar,
    /// Its byte offset in the block.
    pub offset: u32,
}

/// The start of every argument block.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Header {
    /// Device address of the space instance's [`FaultState`].
    pub fault_state: u64,
    /// Items of a range launch, or teams of a team launch. Surplus threads and teams do nothing, so
    /// a driver may round its grid up.
    pub count: u64,
    /// Any number by which the host can find the program again. A fault reports it.
    pub program: u64,
}

/// Device memory through which the launches of one space instance learn of a fault.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct FaultState {
    /// Set by the first thread to fault. Launches do nothing until the host clears it.
    pub raised: u32,
    /// Unused.
    pub padding: u32,
    /// Device address of a host-visible [`FaultRecord`], which that first thread fills in.
    pub record: u64,
}

/// What a faulting thread tells the host.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct FaultRecord {
    /// Not zero once the other fields are written.
    pub written: u32,
    /// Index into [`Program::sites`].
    pub site: u32,
    /// The launch's [`Header::program`].
    pub program: u64,
    /// The numbers that [`Site::cause_with`] takes.
    pub details: [u64; 2],
}

/// A place in the user's source that can fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// Where it is.
    pub location: Location,
    /// What goes wrong there, with its numbers left at zero.
    pub cause: FaultCause,
}

impl Site {
    /// The cause, completed with a fault's [`FaultRecord::details`].
    pub fn cause_with(&self, details: [u64; 2]) -> FaultCause {
        let [found, limit] = details.map(|detail| detail as usize);
        match self.cause {
            FaultCause::IndexOutOfRange { .. } => {
                FaultCause::IndexOutOfRange { index: found, extent: limit }
            }
            FaultCause::NoRoom { .. } => FaultCause::NoRoom { needed: found, room: limit },
            cause => cause,
        }
    }
}

/// An immutable scalar computed by a thread: an index into [`Program::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

/// A thread's mutable scalar or array: an index into [`Program::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

/// The name of a block or loop, unique in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// An input of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A computed value.
    Value(Value),
    /// A literal.
    Constant(Constant),
}

/// The type and shape of a [`Variable`], which is in scope in the whole program.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// The type of the variable, or of its elements.
    pub ty: Scalar,
    /// Its shape.
    pub shape: Shape,
}

/// How many scalars a [`Variable`] holds. Reading one that is not yet assigned gives any value.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// One, accessed without an index.
    Single,
    /// This many (at least one), accessed with a `U32` index.
    Array(u32),
    /// These constants (at least one), read with a `U32` index and never assigned.
    Table(Vec<Constant>),
}
