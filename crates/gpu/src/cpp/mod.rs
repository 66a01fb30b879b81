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

use granum_core::Result;
use granum_core::ir::Program;

use crate::rtc::Compiled;

/// The name of the `extern "C"` kernel in every translated program.
pub const ENTRY: &CStr = c"granum_kernel";

/// What differs between vendors' C++. The kernel's own text is the same for all.
pub trait Dialect {
    /// Definitions that follow the shared prelude and may use it. They are:
    ///
    /// | function or macro | meaning |
    /// |---|---|
    /// | `LAUNCH_BOUNDS(threads, teams)` | the attribute for that many teams a compute unit |
    /// | `T* global<T>(u64)` | the pointer for a device address |
    /// | `T* scratch<T>(u32)` | the pointer that far into `scratch_base` |
    /// | `T load_read_only<T>(u64)` | a load from memory that the launch does not write |
    /// | `u32 opaque(u32)` | its argument, hidden from the optimiser where that helps |
    /// | `T truncate<T>(f32 or f64)` | Rust's `as`, to a 32- or 64-bit integer |
    /// | `f32 half_to_float(u16)`, `u16 float_to_half(f32)` | binary16 conversions |
    /// | `void lanes_barrier<WIDTH>()` | a barrier among `WIDTH` lanes |
    /// | `ballot<WIDTH>(bool)` | their votes, from bit 0 |
    /// | `u32 shuffle_index<WIDTH>(u32 value, u32 lane)`, `_xor`, `_up`, `_down` | their shuffles |
    /// | `ATOMIC_LOAD(old, PLACE)`, `ATOMIC_STORE(PLACE, x)` | atomic accesses |
    /// | `ATOMIC_MODIFY(old, op, PLACE, x)`, `ATOMIC_CAS(old, PLACE, expected, x)` | read-modify-writes |
    /// | `ATOMIC_REDUCE(op, PLACE, x)` | a relaxed one, not an exchange, whose old value is unused |
    ///
    /// `PLACE` stands for four arguments: the type; `relaxed`, `ordered` or `host`; `global` or
    /// `scratch`; the address. `op` is `ADD`, `MIN`, `MAX`, `AND`, `OR`, `XOR` or `EXCHANGE`, and
    /// `old` is a declared variable.
    fn prelude(&self) -> &'static str;
}

/// A vendor's compiler, set up for one architecture.
pub trait Toolchain: Send + Sync {
    /// The C++ that it takes.
    fn dialect(&self) -> &dyn Dialect;

    /// Everything besides the source that its output depends on.
    fn identity(&self) -> String;

    /// Compiles the kernel `label`.
    ///
    /// # Errors
    ///
    /// The compiler cannot be loaded, does not know the architecture, or refuses the source.
    fn compile(&self, label: &str, source: &[u8]) -> Result<Compiled>;
}

/// The whole source of `program`, which is [valid](granum_core::ir::validate).
pub fn emit(dialect: &dyn Dialect, program: &Program) -> String {
    [
        &format!("#define SUBGROUP_SIZE {}u\n", program.subgroup_size),
        include_str!("prelude.h"),
        dialect.prelude(),
        &emit_kernel(program),
    ]
    .join("\n")
}

/// The part of [`emit`]'s output that follows the preludes.
pub fn emit_kernel(program: &Program) -> String {
    kernel::Writer::new(program).finish()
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
