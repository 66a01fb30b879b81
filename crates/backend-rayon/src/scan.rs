//! Prefix scans in one pass through memory.
//!
//! Threads take tiles in order. Each evaluates its tile into the cache, publishes the total, and
//! finds the total of all earlier tiles in a Fenwick tree that the tiles build together. The tree
//! and the tiles depend only on the number and size of the items, so threads do not change the
//! result, and rounding errors grow with the logarithm of the length.

use std::hint;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use granum::{Fault, Operator, spin_wait};

use crate::schedule::Schedule;
use crate::stage::{Evaluate, Stage};
use crate::tuning::{SCAN_RUN, SCAN_SPINS, SCAN_TILE_BYTES, SCAN_TILES};

type Tile<T> = Stage<T, SCAN_TILE_BYTES>;
/// The totals of a tile's runs, of the runs of those, and so on, which number under half the items.
type Runs<T> = Stage<T, { SCAN_TILE_BYTES / 2 }>;
const _: () = assert!(SCAN_RUN >= 4);

/// Takes results: `emit(first, exclusive, inclusive)` has the prefixes of items `first..`.
pub(crate) type Emit<'a, T> = &'a (dyn Fn(usize, &[T], &[T]) + Sync);

/// Scans the schedule's items. Each is evaluated once, before its prefixes are emitted.
pub(crate) fn scan<T: Copy + Send + Sync, O: Operator<Value = T>>(
    schedule: &Schedule<'_>,
    operator: O,
    initial: Option<T>,
    evaluate: Evaluate<'_, T>,
    emit: Emit<'_, T>,
) -> Result<(), Fault> {
    let len = schedule.items;
    let tile_len = len.div_ceil(SCAN_TILES).next_power_of_two().min(Tile::<T>::LEN);
    let tiles = len.div_ceil(tile_len);
    let (short, mut long) = ([const { OnceLock::new() }; SCAN_TILES], Vec::new());
    let nodes = short.get(..tiles).unwrap_or_else(|| {
        long.resize_with(tiles, OnceLock::new);
        &long
    });
    let tree = Fenwick { operator, nodes };
    let tickets = AtomicUsize::new(0);

    schedule.run(tiles, &|part| {
        let (mut tile, mut runs) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        for _ in part.take_while(|_| !schedule.is_stopped()) {
            // Earlier tickets belong to threads that are running, so waiting for them is safe.
            let ticket = tickets.fetch_add(1, Ordering::Relaxed);
            let first = ticket * tile_len;
            let items = &mut Tile::slots(&mut tile)[..tile_len.min(len - first)];
            evaluate(first, items);
            // SAFETY: `evaluate` has initialised them.
            let items = unsafe { items.assume_init_mut() };
            let before = scan_tile(operator, items, Runs::slots(&mut runs), &|total| {
                tree.publish(ticket, total);
                let earlier = initial.into_iter().chain(tree.before(ticket));
                earlier.reduce(|a, b| operator.combine(a, b)).unwrap_or_else(|| operator.identity())
            });
            emit(first, &[before], &items[..1]);
            emit(first + 1, &items[..items.len() - 1], &items[1..]);
        }
    })
}

/// Node `t` totals the 2^k tiles that end with tile `t`, where k counts the trailing ones of `t`.
struct Fenwick<'a, T, O> {
    operator: O,
    nodes: &'a [OnceLock<T>],
}

impl<T: Copy, O: Operator<Value = T>> Fenwick<'_, T, O> {
    fn publish(&self, tile: usize, total: T) {
        let children = (0..tile.trailing_ones()).map(|level| self.node(tile - (1 << level)));
        let node = children.fold(total, |right, left| self.operator.combine(left, right));
        self.nodes[tile].get_or_init(|| node);
    }

    /// The total of the tiles before `tile`, if there are any.
    fn before(&self, tile: usize) -> Option<T> {
        let ends = std::iter::successors(Some(tile), |end| Some(end & end.wrapping_sub(1)));
        let nodes = ends.take_while(|&end| end > 0).map(|end| self.node(end - 1));
        nodes.reduce(|right, left| self.operator.combine(left, right))
    }

    /// Waits for a node, or unwinds if the launch stops.
    fn node(&self, index: usize) -> T {
        loop {
            for _ in 0..SCAN_SPINS {
                match self.nodes[index].get() {
                    Some(&node) => return node,
                    None => hint::spin_loop(),
                }
            }
            spin_wait();
        }
    }
}

/// Replaces `items` with their inclusive prefixes. `look_back` turns their total into what precedes
/// them, which is also returned.
///
/// Short runs are independent of each other, so the processor overlaps their joins.
fn scan_tile<T: Copy, O: Operator<Value = T>>(
    operator: O,
    items: &mut [T],
    spare: &mut [MaybeUninit<T>],
    look_back: &dyn Fn(T) -> T,
) -> T {
    let (runs, rest) = items.as_chunks_mut::<SCAN_RUN>();
    if runs.is_empty() {
        let before = look_back(total(operator, rest));
        accumulate(operator, before, rest);
        return before;
    }
    let (totals, spare) = spare.split_at_mut(runs.len() + usize::from(!rest.is_empty()));
    for (slot, run) in totals.iter_mut().zip(&*runs) {
        slot.write(total(operator, run));
    }
    if !rest.is_empty() {
        totals[runs.len()].write(total(operator, rest));
    }
    // SAFETY: each run, and the rest if there is one, has written its total.
    let prefixes = unsafe { totals.assume_init_mut() };
    let before = scan_tile(operator, prefixes, spare, look_back);
    let mut carry = before;
    for (run, &next) in runs.iter_mut().zip(&*prefixes) {
        accumulate(operator, carry, run);
        carry = next;
    }
    accumulate(operator, carry, rest);
    before
}

#[inline(always)]
fn total<T: Copy>(operator: impl Operator<Value = T>, run: &[T]) -> T {
    let mut total = run[0];
    for &item in &run[1..] {
        total = operator.combine(total, item);
    }
    total
}

#[inline(always)]
fn accumulate<T: Copy>(operator: impl Operator<Value = T>, mut prefix: T, run: &mut [T]) {
    for item in run {
        prefix = operator.combine(prefix, *item);
        *item = prefix;
    }
}
