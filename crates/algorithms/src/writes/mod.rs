//! Safe writes whose places depend on data: to segments, through indices, and to the end of lists.

mod append;
mod checked;
mod list;
mod lists;
mod offsets;
mod unique;

pub use append::{Appender, Runs, SegmentAppender};
use granum::space::{Parts, Split};
use granum::{DeviceType, Error, Result, device};
pub use list::{BoundedList, ListRef};
pub use lists::{BoundedLists, ListMut, ListParts, ListsRef};
pub use offsets::{Offsets, SegmentParts};
pub use unique::{Selected, UniqueIndices};

/// Parts that cannot be copied until a launch takes them.
#[derive(DeviceType)]
pub struct Exclusive<P>(P);

// SAFETY: it is made from an exclusive borrow, and cannot be copied.
#[device]
unsafe impl<P: Parts> Split for Exclusive<P> {
    type Parts = P;

    fn split(self) -> P {
        self.0
    }
}

/// Checks that what has this label gives a launch as many `parts` as its other members do.
fn expect_count(label: &str, parts: &str, count: usize, expected: usize) -> Result<()> {
    if count == expected {
        return Ok(());
    }
    Err(Error::invalid(label, format_args!("it has {count} {parts}, but {expected} are needed")))
}
