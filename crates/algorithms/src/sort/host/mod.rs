//! A stable, parallel radix sort of host slices.
//!
//! ```
//! use granum_algorithms::sort::host::{Items, Order, scratch_bytes};
//! # let workers = granum_backend_rayon::Pool::new(2);
//!
//! let mut keys = [2.5_f32, -1.0, 2.5, 0.0];
//! let mut values = ['a', 'b', 'c', 'd'];
//! let mut scratch = Box::new_uninit_slice(scratch_bytes::<f32, char>(keys.len()));
//! let order = Order::descending();
//! Items::pairs(&mut keys, &mut values)?.sort(order, &workers, &mut scratch)?;
//! assert_eq!(values, ['a', 'c', 'd', 'b']);
//! # Ok::<(), granum_core::Error>(())
//! ```
//!
//! # Method
//!
//! One pass through memory deals the items into buckets that fit a core's cache, with boundaries
//! taken from a sample. Each bucket is then ranked on just enough leading bits of its own key range
//! to tell nearly all its keys apart, and gathered into place; the few ties are mended afterwards.
//! So the cost hardly depends on the keys' width, and constant bits cost nothing. Input that is
//! sorted or reversed already is recognised, and so are keys alone of which few are distinct.
//!
//! Only the loops that read keys are compiled for each key type. The rest moves bytes.
//!
//! # Memory
//!
//! The caller's scratch holds one copy of the items. Bucket tables, a small fraction of that, come
//! from the heap, and each thread keeps up to 4 MiB of buffers that stay in its cache.

mod all_pairs;
mod buffers;
mod column;
mod combine;
mod counting;
mod digit;
mod driver;
mod few;
mod format;
mod items;
mod keys;
mod leaf;
mod order;
mod partition;
mod presorted;
mod rank;
mod rows;
mod splitter;
mod tuning;

pub use items::{Items, scratch_bytes};
pub use order::Order;
