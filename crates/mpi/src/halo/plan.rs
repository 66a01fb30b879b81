//! Which cells each rank sends to which.
//!
//! In one dimension, a rank's cells and ghosts are a few spans, each of one owner's cells. Products
//! of spans are the patches. So ghosts may reach across several ranks, or all the way round.

use std::ops::Range;

use granum::DeviceType;

use crate::Decomposition;
use crate::route::Part;
use crate::tuning::JOINED_HALO_BYTES;

/// A box of cells that is copied as one. The first dimension varies slowest, and a grid of rank
/// below 3 has leading dimensions of extent 1.
#[derive(Clone, Copy, Debug, DeviceType)]
pub(super) struct Patch {
    pub extents: [usize; 3],
    /// Its first cell in this rank's view.
    pub cell: [usize; 3],
    /// Its first cell in the view at the other end.
    pub partner: [usize; 3],
    /// How many cells the patches before it have, which is its place in the buffer.
    pub first: usize,
}

impl Patch {
    pub fn len(&self) -> usize {
        self.extents.iter().product()
    }
}

/// The patches that a rank sends, or those that it receives.
#[derive(Default)]
pub(super) struct Plan {
    /// Those of other ranks in the order of the buffer, then those that it receives from itself.
    pub patches: Vec<Patch>,
    /// The peer and the part of the buffer of each patch that travels.
    parts: Vec<(usize, Range<usize>)>,
}

/// A run of one block's cells that a view holds, in one dimension.
#[derive(Clone, Copy)]
struct Span {
    /// The coordinate of the block at the other end.
    block: usize,
    /// Where it starts in its owner's view, and in the view that holds it.
    source: usize,
    destination: usize,
    len: usize,
    is_ghost: bool,
}

impl Plan {
    /// What this rank sends, and what it receives. `order` lists the dimensions, slowest first.
    pub fn pair<const R: usize>(
        grid: &Decomposition<'_, R>,
        ghosts: [usize; R],
        has_corners: bool,
        order: [usize; R],
    ) -> [Self; 2] {
        let (own, ranks) = (grid.coordinates(), grid.ranks());
        let held = |d: usize, block| spans(&grid.cuts[d], grid.periodic[d], ghosts[d], block);
        let lent = |d: usize| -> Vec<_> {
            let to = |block| {
                held(d, block)
                    .into_iter()
                    .filter(|span| span.block == own[d])
                    .map(move |span| Span { block, ..span })
            };
            (0..ranks[d]).flat_map(to).collect()
        };
        [true, false].map(|is_sent| {
            let spans: [_; R] =
                std::array::from_fn(|d| if is_sent { lent(d) } else { held(d, own[d]) });
            let mut patches = Vec::new();
            for choice in product(&spans) {
                let ghostly = choice.iter().filter(|span| span.is_ghost).count();
                let peer = (0..R).fold(0, |rank, d| rank * ranks[d] + choice[d].block);
                let is_own = peer == grid.comm.rank();
                if (ghostly == 1 || ghostly > 1 && has_corners) && !(is_own && is_sent) {
                    let each = |fill, field: fn(Span) -> usize| {
                        padded(order.map(|d| field(choice[d])), fill)
                    };
                    let (from, to) =
                        (each(0, |span| span.source), each(0, |span| span.destination));
                    let (cell, partner) = if is_sent { (from, to) } else { (to, from) };
                    let patch =
                        Patch { extents: each(1, |span| span.len), cell, partner, first: 0 };
                    // Both ends sort a pair's patches by their destinations, and so agree.
                    patches.push(((is_own, peer, to), patch));
                }
            }
            patches.sort_by_key(|&(key, _)| key);
            let mut plan = Self::default();
            patches
                .into_iter()
                .for_each(|((is_own, peer, _), patch)| plan.push(patch, (!is_own).then_some(peer)));
            plan
        })
    }

    /// The cells of all patches.
    pub fn cells(&self) -> usize {
        self.patches.last().map_or(0, |patch| patch.first + patch.len())
    }

    /// The cells that pass through the buffer.
    pub fn buffered(&self) -> usize {
        self.parts.last().map_or(0, |(_, part)| part.end)
    }

    /// The peer and the bytes of the buffer of each message.
    pub fn messages(&self, cell_bytes: usize) -> Vec<Part> {
        let mut messages = Vec::<Part>::new();
        for (peer, cells) in &self.parts {
            let bytes = cells.start * cell_bytes..cells.end * cell_bytes;
            match messages.last_mut() {
                Some((last, joined))
                    if last == peer && bytes.end - joined.start <= JOINED_HALO_BYTES =>
                {
                    joined.end = bytes.end;
                }
                _ => messages.push((*peer, bytes)),
            }
        }
        messages
    }

    fn push(&mut self, patch: Patch, peer: Option<usize>) {
        let first = self.cells();
        self.patches.push(Patch { first, ..patch });
        self.parts.extend(peer.map(|peer| (peer, first..first + patch.len())));
    }
}

/// `numbers` as the last of three.
pub(super) fn padded<const R: usize>(numbers: [usize; R], fill: usize) -> [usize; 3] {
    std::array::from_fn(|d| (d + R).checked_sub(3).map_or(fill, |d| numbers[d]))
}

/// The spans in the view of `block`, each with its owner.
fn spans(cuts: &[usize], is_periodic: bool, ghosts: usize, block: usize) -> Vec<Span> {
    let (extent, own) = (cuts[cuts.len() - 1], cuts[block]..cuts[block + 1]);
    let (mut index, mut end) = (0, own.len() + 2 * ghosts);
    if !is_periodic || extent == 0 {
        index = ghosts.saturating_sub(own.start);
        end -= ghosts.saturating_sub(extent - own.end);
    }
    let mut spans = Vec::new();
    while index < end {
        let cell = (own.start as i128 + index as i128 - ghosts as i128).rem_euclid(extent as i128)
            as usize;
        let owner = cuts.partition_point(|&cut| cut <= cell) - 1;
        let len = (cuts[owner + 1] - cell).min(end - index);
        let is_ghost = !(ghosts..ghosts + own.len()).contains(&index);
        let source = ghosts + cell - cuts[owner];
        spans.push(Span { block: owner, source, destination: index, len, is_ghost });
        index += len;
    }
    spans
}

/// Every choice of one span in each dimension.
fn product<const R: usize>(spans: &[Vec<Span>; R]) -> impl Iterator<Item = [Span; R]> {
    let counts = spans.each_ref().map(Vec::len);
    (0..counts.iter().product()).map(move |position| {
        let choice = crate::decomposition::coordinates_of(position, counts);
        std::array::from_fn(|d| spans[d][choice[d]])
    })
}

#[test]
fn only_small_patches_for_one_peer_share_a_message() {
    let limit = JOINED_HALO_BYTES;
    let mut plan = Plan::default();
    for (peer, len) in [(1, 1), (1, limit - 1), (1, 1), (2, 1), (2, limit), (2, limit)] {
        let patch = Patch { extents: [1, 1, len], cell: [0; 3], partner: [0; 3], first: 0 };
        plan.push(patch, Some(peer));
    }
    let sizes = plan.messages(1).into_iter().map(|(peer, bytes)| (peer, bytes.len()));
    assert_eq!(Vec::from_iter(sizes), [(1, limit), (1, 1), (2, 1), (2, limit), (2, limit)]);
}
