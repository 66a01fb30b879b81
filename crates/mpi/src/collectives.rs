//! Views among all ranks. Those that are joined or divided are so along their first dimension,
//! whose indices are called rows here.

use std::slice;

use granum::view::storage::{Readable, Writable};
use granum::view::{Layout, ViewBase};
use granum::{Error, ExecutionSpace, Plain, RawView, Result, View, ViewRef};

use crate::Comm;
use crate::envelope::type_of;
use crate::link::{COLLECTIVE, Message};
use crate::packing::{creating, reading, writing};
use crate::route::Part;

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl Comm {
    /// Copies the `view` of rank `root` into that of every other rank.
    pub fn broadcast<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        view: &mut ViewBase<impl Writable, T, R, E::Memory, impl Layout>,
        root: usize,
    ) -> Result<()> {
        let (label, extents) = (view.label().to_owned(), view.extents());
        let what = format_args!("a broadcast of {extents:?} {} from {root}", type_of::<T>());
        self.collective(&label, what, |call| {
            self.expect_rank(&label, root)?;
            call.agree()?;
            // In a binomial tree a rank's parent lacks its lowest set bit, counting from the root.
            let (size, via) = (self.size(), (COLLECTIVE, self.link.piece));
            let place = (self.rank() + size - root) % size;
            let part = |place: usize| ((place + root) % size, 0..view_bytes::<T>(&extents));
            let below = (0..place.trailing_zeros().min(size.ilog2() + 1)).rev();
            let below = below.map(|bit| place + (1 << bit)).filter(|&child| child < size);
            let children: Vec<_> = below.map(part).collect();
            // SAFETY: each part is the whole view, and nothing is received.
            let pass_on = |bytes: ViewRef<'_, u8, 1, E::Memory>| unsafe {
                self.route(exec, via, Some((bytes, &children)), None)
            };
            if place == 0 {
                return reading(exec, view, pass_on);
            }
            // SAFETY: the ranks agree on the elements, which are read only once they have come.
            unsafe {
                writing(exec, view, |bytes| {
                    self.route(exec, via, None, Some((bytes, &[part(place & (place - 1))])))?;
                    pass_on(bytes.alias())
                })
            }
        })
    }

    /// The `value` of rank `root`, on every rank.
    pub fn broadcast_value<T: Plain>(&self, value: T, root: usize) -> Result<T> {
        let what = format_args!("a broadcast of one {} from {root}", type_of::<T>());
        self.collective("broadcast_value", what, |call| {
            self.expect_rank(call.label, root)?;
            let mut item = [(self.rank() == root, value)];
            call.all_reduce(&mut item, |a, b| if a.0 { a } else { b }).map(|()| item[0].1)
        })
    }

    /// On rank `root`, all ranks' views joined along the first dimension, whose extent may differ
    /// from rank to rank. `None` on the others.
    pub fn gather<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        view: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        root: usize,
    ) -> Result<Option<View<T, R, E::Memory>>> {
        let row = row_of(view.extents());
        let what = format_args!("a gather of rows of {:?} {} to {root}", &row[1..], type_of::<T>());
        self.collective(view.label(), what, |call| {
            self.expect_rank(call.label, root)?;
            let mut counts = call.all_gather(view.extent(0))?;
            counts.retain(|_| self.rank() == root);
            let sends = [(root, 0..view_bytes::<T>(&view.extents()))];
            // SAFETY: the ranks agree on the rows, and on how many each sends.
            let joined = unsafe { self.collect(exec, view, &sends, &counts) }?;
            Ok((self.rank() == root).then_some(joined))
        })
    }

    /// What [`gather`](Self::gather) gives its root, on every rank.
    pub fn all_gather<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        view: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
    ) -> Result<View<T, R, E::Memory>> {
        let row = row_of(view.extents());
        let what = format_args!("an all-gather of rows of {:?} {}", &row[1..], type_of::<T>());
        self.collective(view.label(), what, |call| {
            let counts = call.all_gather(view.extent(0))?;
            let whole = 0..view_bytes::<T>(&view.extents());
            let sends: Vec<_> = (0..self.size()).map(|peer| (peer, whole.clone())).collect();
            // SAFETY: the ranks agree on the rows, and on how many each sends.
            unsafe { self.collect(exec, view, &sends, &counts) }
        })
    }

    /// Cuts both views, which have the same extents, into as many equal parts of the first dimension
    /// as there are ranks. Part `j` of rank `i`'s `outgoing` becomes part `i` of rank `j`'s `incoming`.
    pub fn all_to_all<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        outgoing: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        incoming: &mut ViewBase<impl Writable, T, R, E::Memory, impl Layout>,
    ) -> Result<()> {
        let (extents, size) = (outgoing.extents(), self.size());
        let what = format_args!("an all-to-all of {extents:?} {}", type_of::<T>());
        self.collective(outgoing.label(), what, |call| {
            incoming.expect_extents(extents)?;
            if extents[0] % size != 0 {
                let reason = format_args!("{} rows do not divide among {size} ranks", extents[0]);
                return Err(Error::invalid(call.label, reason));
            }
            call.agree()?;
            let parts = parts(&vec![extents[0] / size; size], view_bytes::<T>(&row_of(extents)));
            // SAFETY: the ranks agree on the elements, which the parts cover.
            reading(exec, outgoing, |from| unsafe {
                writing(exec, incoming, |to| self.shuffle(exec, (from, &parts), (to, &parts)))
            })
        })
    }

    /// Sends the first `counts[0]` rows of `outgoing` to rank 0, the next `counts[1]` to rank 1, and
    /// so on. Returns the rows that come here, in the order of their senders, and how many each sent.
    #[allow(clippy::type_complexity, reason = "a view and its counts")]
    pub fn all_to_all_varying<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        outgoing: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        counts: &[usize],
    ) -> Result<(View<T, R, E::Memory>, Vec<usize>)> {
        let (row, rows) = (row_of(outgoing.extents()), outgoing.extent(0));
        let what = format_args!("an all-to-all of rows of {:?} {}", &row[1..], type_of::<T>());
        self.collective(outgoing.label(), what, |call| {
            Error::expect_shape("counts", &[counts.len()], &[self.size()])?;
            let total: u128 = counts.iter().map(|&count| count as u128).sum();
            if total != rows as u128 {
                let reason = format_args!("it has {rows} rows, but the counts add up to {total}");
                return Err(Error::invalid(call.label, reason));
            }
            call.agree()?;
            let arriving = self.transpose(counts)?;
            let sends = parts(counts, view_bytes::<T>(&row));
            // SAFETY: the ranks agree on the rows, and on how many each sends.
            Ok((unsafe { self.collect(exec, outgoing, &sends, &arriving) }?, arriving))
        })
    }

    /// Gives each rank its one of `counts`, and returns what each gives this one. The ranks have
    /// agreed on the call.
    pub(crate) fn transpose(&self, counts: &[usize]) -> Result<Vec<usize>> {
        let mut arriving = counts.to_vec();
        let (mut sends, mut receives) = (Vec::new(), Vec::new());
        for (peer, slot) in arriving.iter_mut().enumerate().filter(|pair| pair.0 != self.rank()) {
            sends.push(Message::of(peer, &counts[peer..=peer]));
            receives.push(Message::of(peer, &raw mut *slice::from_mut(slot)));
        }
        // SAFETY: both lists outlive the call, and each peer sends one count.
        unsafe { self.link.transfer(COLLECTIVE, &sends, &receives, || Ok(())) }.map(|()| arriving)
    }

    /// [`route`](Self::route) among all ranks, with the same conditions.
    pub(crate) unsafe fn shuffle<E: ExecutionSpace>(
        &self,
        exec: &E,
        source: (ViewRef<'_, u8, 1, E::Memory>, &[Part]),
        destination: (RawView<'_, u8, 1, E::Memory>, &[Part]),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.route(exec, (COLLECTIVE, self.shared_piece()), Some(source), Some(destination))
        }
    }

    /// Sends parts of `view`, and joins what comes. Each rank must send `counts[rank]` such rows.
    unsafe fn collect<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        view: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        sends: &[Part],
        counts: &[usize],
    ) -> Result<View<T, R, E::Memory>> {
        let mut extents = row_of(view.extents());
        let receives = parts(counts, view_bytes::<T>(&extents));
        extents[0] = (counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count)))
            .ok_or_else(|| Error::invalid(view.label(), "the ranks have too many rows"))?;
        // SAFETY: the caller's promise, and the parts cover the new view.
        reading(exec, view, |from| unsafe {
            creating(exec, view.label(), extents, |to| {
                self.shuffle(exec, (from, sends), (to, &receives))
            })
        })
    }
}

/// One part for each rank, side by side.
pub(crate) fn parts(counts: &[usize], row_bytes: usize) -> Vec<Part> {
    let mut end = 0;
    let part = |(peer, count): (usize, &usize)| {
        let start = end;
        end += count * row_bytes;
        (peer, start..end)
    };
    counts.iter().enumerate().map(part).collect()
}

/// The extents of one row.
fn row_of<const R: usize>(mut extents: [usize; R]) -> [usize; R] {
    const { assert!(R > 0, "a view of rank 0 has no rows") };
    extents[0] = 1;
    extents
}

/// It saturates only for a row so large that no rank has any.
fn view_bytes<T>(extents: &[usize]) -> usize {
    extents.iter().product::<usize>().saturating_mul(size_of::<T>())
}
