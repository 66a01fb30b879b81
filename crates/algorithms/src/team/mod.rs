//! Building blocks that a team's kernel calls. The device-wide sorts are made of them.
//!
//! A *tile* is `N` items for each lane of a team or a warp, held as a `Private<[T; N]>`.

mod arrangement;
mod rank;

pub use arrangement::Arrangement;
pub use rank::{RadixRank, radix_rank};
