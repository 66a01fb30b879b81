//! Sorting.

mod column;
mod device;
mod double_buffer;
pub mod host;
mod key;
mod native;
mod order;
mod radix;
mod span;
mod tuning;

pub use column::{Column, IntoColumn, NoValues, form};
pub use double_buffer::DoubleBuffer;
pub use key::{RadixBits, RadixKey};
pub use order::{Coder, Digit, Order};
pub use radix::{RadixSort, sort, sort_by_key};
pub use tuning::{Automatic, Tunable, Tune, Tuning};
