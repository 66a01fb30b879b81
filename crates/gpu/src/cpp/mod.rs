//! Translates the IR into the C++ that NVRTC and hipRTC compile.
//!
//! The source includes no header and has no undefined behaviour, provided that it is compiled
//! without contraction of multiply-adds. It holds none of the user's text. A driver launches
//! [`ENTRY`] with:
//!
//! - the argument block as its only parameter, by value;
//! - [`Program::threads`] threads along x, and [`Program::scratch_bytes`] of dynamic shared memory;
//! - a [`grid`] of teams.

mod expression;
mod kernel;

use std::ffi::CStr;

use granum_core::ir::{AddressSpace, AtomicOp, Ordering, Program, Scalar};

pub use expression::type_name;

/// The name of the `extern "C"` kernel in every translated program.
pub const ENTRY: &CStr = c"granum_kernel";

/// What differs between vendors' C++.
pub trait Dialect {
    /// Definitions that follow the shared prelude and may use it. They are:
    ///
    /// | function | meaning |
    /// |---|---|
    /// | `T* global<T>(u64)` | the pointer for a device address |
    /// | `T load_read_only<T>(u64)` | a load from [`AddressSpace::ReadOnly`] |
    /// | `T truncate<T>(f32 or f64)` | Rust's `as`, to a 32- or 64-bit integer |
    /// | `f32 half_to_float(u16)`, `u16 float_to_half(f32)` | binary16 conversions |
    /// | `void lanes_barrier<WIDTH>()` | a barrier among `WIDTH` lanes |
    /// | `ballot<WIDTH>(bool)` | their votes, from bit 0 |
    /// | `u32 shuffle_index<WIDTH>(u32 value, u32 lane)`, `_xor`, `_up`, `_down` | their shuffles |
    fn prelude(&self) -> &'static str;

    /// The second argument of `__launch_bounds__`, for a [`Program::teams_per_unit`] above zero.
    fn occupancy_bound(&self, program: &Program) -> u32;

    /// The statement that does an atomic access.
    fn atomic(&self, atomic: &Atomic) -> String;
}

/// An atomic access, with its operands as C++ expressions.
#[derive(Clone, Debug)]
pub struct Atomic {
    /// What it does.
    pub access: Access,
    /// The type of the number in memory.
    pub ty: Scalar,
    /// The memory.
    pub space: AddressSpace,
    /// The byte address in that memory.
    pub address: String,
    /// Its guarantee.
    pub ordering: Ordering,
    /// The variable, already declared, that receives the number read.
    pub result: Option<String>,
    /// None for a load. Otherwise the operand, after the expected value of a compare-exchange.
    pub operands: Vec<String>,
}

/// The kinds of [`Atomic`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// A load.
    Load,
    /// A store.
    Store,
    /// A read-modify-write.
    Modify(AtomicOp),
}

impl Atomic {
    /// The typed pointer to the number.
    pub fn pointer(&self) -> String {
        kernel::pointer(type_name(self.ty), self.space, &self.address)
    }
}

/// The whole source of `program`, which is [valid](granum_core::ir::validate).
pub fn emit(dialect: &dyn Dialect, program: &Program) -> String {
    [
        &format!("#define SUBGROUP_SIZE {}u\n", program.subgroup_size),
        include_str!("prelude.h"),
        dialect.prelude(),
        &emit_kernel(dialect, program),
    ]
    .join("\n")
}

/// The part of [`emit`]'s output that follows the preludes.
pub fn emit_kernel(dialect: &dyn Dialect, program: &Program) -> String {
    kernel::Writer::new(dialect, program).finish()
}

/// The x and y extents of a grid of at least `teams` teams, with at most `max_x` along x.
///
/// It has fewer surplus teams than rows.
///
/// ```
/// assert_eq!(granum_gpu::cpp::grid(1000, 1000), [1000, 1]);
/// assert_eq!(granum_gpu::cpp::grid(1001, 1000), [501, 2]);
/// ```
#[inline]
pub fn grid(teams: u64, max_x: u32) -> [u32; 2] {
    if teams <= u64::from(max_x) {
        return [teams as u32, 1];
    }
    let rows = teams.div_ceil(max_x.into());
    [teams.div_ceil(rows) as u32, rows as u32]
}
