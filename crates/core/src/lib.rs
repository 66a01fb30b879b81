//! Views, execution spaces and the kernel language of Granum.
//!
//! Programs use this crate through `granum`. A backend or a library of algorithms depends on it
//! directly, and declares `extern crate granum_core as granum;` for the macros' sake.

extern crate self as granum;

mod error;
pub mod ir;
pub mod language;
pub mod lower;
pub mod memory;
mod node;
mod number;
pub mod ops;
pub mod profile;
mod properties;
pub mod reducer;
pub mod space;
pub mod team;
pub mod view;
mod workers;

pub use error::{Error, Fault, FaultCause, Location, Result};
pub use granum_macros::{DeviceType, device, kernel};
pub use half::{bf16, f16};
pub use language::{DeviceType, Kernel, Plain, spin_wait};
pub use memory::{Host, MemorySpace, Workspace};
pub use node::NodeShare;
pub use num_complex::Complex;
pub use number::{Atomic, ComplexPart, Integer, Number, Real, bit_cast, zeroed};
pub use properties::{DeviceKind, Properties};
pub use reducer::{ArgMax, ArgMin, ArgMinMax, Fold, Max, Min, MinMax, Operator, Reducer, Sum};
pub use space::{Auto, ExecutionSpace, Graph, MdRange, Prefix, TeamShape, Teams};
pub use team::{Lane, Private, Scratch, Team, Thread, Warp};
pub use view::{
    AtomicView, ColumnMajor, DynamicView, Fixed, OffsetRef, OffsetView, Param, RawView, RowMajor,
    Step, Strided, View, ViewMut, ViewRef, deep_copy,
};
pub use workers::{Workers, share};

/// What most programs and libraries need.
pub mod prelude {
    pub use crate::space::Backend as _;
    pub use crate::{
        ArgMax, ArgMin, ArgMinMax, AtomicView, Auto, ColumnMajor, DeviceType, DynamicView,
        ExecutionSpace, Fixed, Fold, Host, Integer, Kernel, Lane, Max, MdRange, MemorySpace, Min,
        MinMax, Number, OffsetView, Operator, Param, Plain, Private, Real, RowMajor, Step, Strided,
        Sum, Team, Teams, View, ViewMut, ViewRef, Warp, deep_copy, device, kernel,
    };
}

/// What the macros' output refers to.
#[doc(hidden)]
pub mod __private {
    pub use crate::language::capture::Grab;
    pub use crate::language::closure::*;
    pub use crate::language::fault::fail;
    pub use crate::language::syntax::*;
    pub use crate::language::witness::*;
    pub use crate::language::{Compound, DeviceTypesCannotImplementDrop, Environment};
    pub use crate::ops::functions::{array, cmp, compare_variants, mem};
    pub use crate::ops::print::print;

    /// The traits whose companions are in scope in all device code.
    pub mod methods {
        pub use crate::language::capture::GrabValue as _;
        pub use crate::number::complex::methods::ComplexMethods as _;
        pub use crate::ops::iterator::{
            ArrayMethods as _, IteratorMethods as _, SliceMethods as _,
        };
        pub use crate::ops::option::{
            BoolMethods as _, CopyMethods as _, OptionMethods as _, OrderingMethods as _,
            RangeMethods as _,
        };
        pub use crate::ops::print::PrintMethods as _;
        pub use crate::ops::{
            Default as _, From as _, Index as _, IndexMut as _, Into as _, Ord as _,
            PartialEq as _, PartialOrd as _,
        };
        pub use crate::{Integer as _, Kernel as _, Number as _, Real as _};
    }
}
