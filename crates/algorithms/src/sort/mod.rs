//! Sorting.

pub(crate) mod column;
pub(crate) mod device;
mod double_buffer;
pub mod host;
mod key;
pub(crate) mod native;
mod order;
pub(crate) mod radix;
mod sample;
pub(crate) mod span;
mod tuning;

pub use column::{Column, IntoColumn, NoValues, form};
pub use double_buffer::DoubleBuffer;
pub use key::{RadixBits, RadixKey};
pub use order::Order;
pub(crate) use order::{Coder, Digit};
pub use radix::{RadixSort, sort, sort_by_key};
pub use tuning::{Automatic, Tunable, Tune, Tuning};
