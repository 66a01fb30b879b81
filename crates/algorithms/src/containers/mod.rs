//! Containers built on views.

mod bitset;
mod dual;
mod map;
mod scatter;

pub use bitset::{AtomicBitset, Bitset, BitsetRef};
pub use dual::DualView;
pub use map::{
    AtomicMap, Eraser, Inserter, Insertion, KeyBits, MapKey, MapRef, UnorderedMap, UnorderedSet,
};
pub use scatter::{ScatterReducer, ScatterView};
