//! A round in one launch that reads the items once for each pass.
//!
//! Each pass is a [`Stage`](crate::stage::Stage), whose tiles teams take in order, so whatever one waits for has been
//! started. A tile learns where its digits go from the ledger, in which each earlier tile posts first
//! its own counts and then those of all tiles up to it (Adinets and Merrill's Onesweep). A lane that
//! waits too long, for a team that the device may have set aside, counts that team's tile itself.

use granum::memory::Pointer;
use granum::{DeviceType, Lane, Plain, Team, device};

use super::geometry::digit_bits;
use super::job::Job;
use super::pass::Round;
use super::tuning::{LEDGER_DIVISOR, LOOK_BACK};
use crate::access::Source;
use crate::sort::RadixKey;

/// The bits of a ledger's word that hold a count. The other two say what it counts.
const COUNT_BITS: u32 = 30;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;

/// Whether counts fit the ledger.
pub fn can_count(len: usize) -> bool {
    len <= COUNT_MASK as usize
}

/// Whether a row of the ledger is small beside its tile.
pub fn is_frugal(tile_bytes: usize, digit_bits: u32) -> bool {
    size_of::<u32>() << digit_bits <= tile_bytes / LEDGER_DIVISOR
}

/// The ledger in one pass. Its tags differ from the one that the pass before left in every word, so
/// it is cleared only once.
#[derive(Clone, Copy, DeviceType)]
struct Ledger {
    words: Pointer<u32>,
    radix: u32,
    own_tag: u32,
    prefix_tag: u32,
    /// Whether teams may be set aside. A constant.
    may_stall: bool,
    patience: u32,
}

#[device]
impl Ledger {
    fn word(self, tile: u32, lane: Lane) -> Pointer<u32> {
        self.words.offset(tile as usize * self.radix as usize + lane.rank())
    }

    /// Posts the count of a lane's digit in `tile`.
    unsafe fn post(self, tile: u32, lane: Lane, count: u32) {
        let tag = if tile == 0 { self.prefix_tag } else { self.own_tag };
        // SAFETY: the caller vouches for the tile and the digit.
        unsafe { self.word(tile, lane).store(tag | count) };
    }

    /// The count of a lane's digit in all tiles before `tile`, which has posted its own. `recount`
    /// gives that of an earlier tile.
    unsafe fn look_back(
        self,
        (tile, lane): (u32, Lane),
        count: u32,
        recount: impl Fn(u32) -> u32,
    ) -> u32 {
        let (mut before, mut unread, mut polls) = (0, tile, 0);
        'search: while unread > 0 {
            if self.may_stall && polls > self.patience {
                unread -= 1;
                (before, polls) = (before + recount(unread), 0);
                continue;
            }
            // SAFETY: earlier tiles have rows too.
            let words: [u32; LOOK_BACK] = std::array::from_fn(|back| unsafe {
                self.word(unread - unread.min(back as u32 + 1), lane).load()
            });
            #[unroll]
            for back in 0..LOOK_BACK {
                let tag = words[back] & !COUNT_MASK;
                if tag == self.prefix_tag {
                    before += words[back] & COUNT_MASK;
                    break 'search;
                }
                if tag != self.own_tag {
                    polls += 1;
                    continue 'search;
                }
                before += words[back] & COUNT_MASK;
                unread -= 1;
            }
        }
        // SAFETY: the caller vouches for the tile and the digit.
        unsafe { self.word(tile, lane).store(self.prefix_tag | (before + count)) };
        before
    }
}

/// Takes part in a round, for as long as [`patience`](crate::stage::patience) lasts.
///
/// # Safety
///
/// As for [`Round::of`]. Only the teams of one launch call it, which have the geometry's shape.
#[device]
pub unsafe fn round<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    (is_retry, patience): (bool, u32),
) {
    let (bits, size, tiles) = (digit_bits(team, BITS), team.size() * N, job.tiles as u32);
    let may_stall = !team.has_forward_progress();
    // SAFETY: a ticket names one tile of a stage, and each stage follows the one before. The counts
    // of the place and of the earlier tiles give each tile and digit its own room. No tile's keys
    // change before all tiles of its pass are done.
    unsafe {
        let round = Round::of(job, is_retry);
        for index in 0..round.steps {
            let stage = job.stage(is_retry, index, tiles);
            // Only a team that never leaves may hold a ticket while it waits.
            let mut ticket = if may_stall { 0 } else { stage.taken.fetch_add(1) };
            if ticket >= tiles {
                continue;
            }
            let pass = round.step(job, index);
            let is_copy = index == round.passes;
            let totals = team.map(|lane| match lane.rank() < 1 << bits && !is_copy {
                true => *job.count(((pass.place as usize) << bits) + lane.rank()).0.as_ref(),
                false => 0,
            });
            let (starts, _) = team.scan_lanes(&totals, 0, |a, b| a + b);
            let tag = |offset: u32| (2 * (round.earlier + index) + offset) << COUNT_BITS;
            let ledger = Ledger {
                words: job.ledger(),
                radix: 1 << bits,
                own_tag: tag(1),
                prefix_tag: tag(2),
                may_stall,
                patience,
            };
            let before = job.stage(is_retry, index.max(1) - 1, tiles);
            if may_stall {
                if index > 0 && !before.ends(team, patience) {
                    return;
                }
                ticket = stage.taken.fetch_add(1);
                if ticket >= tiles {
                    continue;
                }
            } else if index > 0 {
                // Nothing here can fault, so this need not watch for that.
                team.single(|| while before.done.load_acquire() < tiles {});
            }
            let first = |ticket: u32| ticket as usize * size;
            if is_copy {
                while first(ticket) < job.len() {
                    pass.copy(team, first(ticket), job.len().min(first(ticket) + size));
                    ticket = stage.taken.fetch_add(1);
                }
                return;
            }
            let recount = |tile: u32, lane: Lane| {
                let digit = |at: usize| pass.digit.of(pass.keys.from.get(at)) as usize;
                let items = first(tile)..first(tile + 1);
                items.fold(0_u32, |count, at| count + (digit(at) == lane.rank()) as u32)
            };
            let mut done = 0;
            let mut items = pass.load::<N>(team, first(ticket), job.len());
            while items.valid > 0 {
                let tile = ticket;
                (ticket, items) = pass.scatter::<u32, _, BITS, N>(
                    team,
                    &items,
                    |lane, count| ledger.post(tile, lane, count),
                    |lane, count| {
                        starts[lane] + ledger.look_back((tile, lane), count, |at| recount(at, lane))
                    },
                    |_| {
                        let ticket = stage.taken.fetch_add(1);
                        (ticket, pass.load::<N>(team, first(ticket), job.len()))
                    },
                );
                done += 1;
            }
            stage.done.fetch_add_acq_rel(done);
        }
    }
}
