//! The safe entry points.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use granum_core::{Error, Result, Workers};

use super::column::Column;
use super::driver::{Buffers, Sorter};
use super::format::Typed;
use super::order::{Coder, Order};
use super::rows::Rows;
use super::tuning::INSERTION_MAX;
use crate::sort::RadixKey;

/// The scratch that sorting `len` items needs: room for a copy of them, at any alignment.
///
/// `V` is `()` for keys alone. The need never shrinks as `len` grows.
pub const fn scratch_bytes<K: RadixKey, V>(len: usize) -> usize {
    if len <= INSERTION_MAX {
        return 0;
    }
    len.saturating_add(1).saturating_mul(size_of::<K>() + size_of::<V>())
}

/// Keys to sort, the values that follow them, and where the result goes.
#[must_use = "nothing is sorted until `sort` or `sort_serial` is called"]
pub struct Items<'a, K, V = ()> {
    source: Rows,
    destination: Rows,
    slices: PhantomData<(&'a mut [K], &'a mut [V])>,
}

impl<'a, K: RadixKey> Items<'a, K> {
    /// Keys to sort in place.
    pub fn keys(keys: &'a mut [K]) -> Self {
        let rows = Rows::new(Column::of(keys.as_mut_ptr()), Column::NONE, keys.len());
        Self { source: rows, destination: rows, slices: PhantomData }
    }

    /// Keys to sort into `sorted`.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] if the lengths differ.
    pub fn keys_into(keys: &'a [K], sorted: &'a mut [K]) -> Result<Self> {
        Self::keys(sorted).read_from(keys, Column::NONE)
    }
}

impl<'a, K: RadixKey, V: Copy + Send + Sync> Items<'a, K, V> {
    /// Keys and values to sort in place.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] if the lengths differ.
    pub fn pairs(keys: &'a mut [K], values: &'a mut [V]) -> Result<Self> {
        check_len("values", values.len(), keys.len())?;
        let values = Column::of(values.as_mut_ptr());
        let rows = Rows::new(Column::of(keys.as_mut_ptr()), values, keys.len());
        Ok(Self { source: rows, destination: rows, slices: PhantomData })
    }

    /// Keys and values to sort into `sorted_keys` and `sorted_values`.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] if the lengths differ.
    pub fn pairs_into(
        keys: &'a [K],
        values: &'a [V],
        sorted_keys: &'a mut [K],
        sorted_values: &'a mut [V],
    ) -> Result<Self> {
        check_len("values", values.len(), keys.len())?;
        check_len("sorted values", sorted_values.len(), sorted_keys.len())?;
        Self::pairs(sorted_keys, sorted_values)?.read_from(keys, Column::of(values.as_ptr()))
    }

    /// Sorts on all of `workers`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the order's bits lie outside the key, or `scratch` is shorter
    /// than [`scratch_bytes`]. Nothing is written then.
    pub fn sort(
        self,
        order: Order,
        workers: &dyn Workers,
        scratch: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        self.run(order, Some(workers), scratch)
    }

    /// Sorts on the calling thread. Its overhead suits segments of any length.
    ///
    /// # Errors
    ///
    /// As for [`sort`](Self::sort).
    #[inline]
    pub fn sort_serial(self, order: Order, scratch: &mut [MaybeUninit<u8>]) -> Result<()> {
        self.run(order, None, scratch)
    }

    fn read_from(self, keys: &'a [K], values: Column) -> Result<Self> {
        check_len("sorted keys", self.destination.len, keys.len())?;
        Ok(Self { source: Rows::new(Column::of(keys.as_ptr()), values, keys.len()), ..self })
    }

    #[inline]
    fn run(
        self,
        order: Order,
        workers: Option<&dyn Workers>,
        scratch: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let Self { source, destination, .. } = self;
        let format = Typed::<K, V>::new(Coder::new(order)?);
        if source.len <= INSERTION_MAX {
            // SAFETY: both are the caller's slices, and the destination is borrowed mutably.
            unsafe { format.insert_all(source, destination) };
            return Ok(());
        }
        let needed = scratch_bytes::<K, V>(source.len);
        if scratch.len() < needed {
            return Err(short_scratch(scratch.len(), needed));
        }
        let buffers = Buffers { source, destination, spare: source.like_in(scratch) };
        // SAFETY: the borrows keep the three apart, unless the source is the destination.
        unsafe { Sorter { format: &format, workers }.sort_input(buffers) };
        Ok(())
    }
}

#[inline]
fn check_len(label: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::ShapeMismatch { label: label.into(), expected: vec![expected], found: vec![found] })
}

#[cold]
fn short_scratch(found: usize, needed: usize) -> Error {
    Error::invalid("sort", format_args!("its scratch has {found} bytes, but {needed} are needed"))
}
