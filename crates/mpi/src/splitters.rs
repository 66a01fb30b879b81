//! Where to cut each rank's sorted keys, so that every rank gets exactly its share.

use granum::{ExecutionSpace, Result, View, ViewRef, kernel, share};
use granum_algorithms::sort::RadixKey;

use crate::envelope::Call;
use crate::tuning::WAYS;

/// A key's ordered bits, and how many keys go before it on this rank and on all.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// One past the greatest key needs a 65th bit.
    code: u128,
    own: usize,
    all: usize,
}

/// The keys among which one rank's share begins: `low.all <= target <= high.all`.
struct Interval {
    target: usize,
    low: Mark,
    high: Mark,
}

impl Interval {
    /// Whether the target falls among different keys, rather than at an end or among equal ones.
    fn is_open(&self) -> bool {
        self.high.code - self.low.code > 1 && ![self.low.all, self.high.all].contains(&self.target)
    }

    fn probes(&self) -> impl Iterator<Item = u64> + use<> {
        let (low, width) = (self.low.code, self.high.code - self.low.code);
        (1..WAYS as u128).map(move |way| (low + width * way / WAYS as u128) as u64)
    }

    fn narrow(&mut self, mark: Mark) {
        if mark.all <= self.target {
            self.low = mark;
        } else if mark.code < self.high.code {
            self.high = mark;
        }
    }
}

/// How many of this rank's `sorted` keys go to each rank. All ranks together have `total`.
pub(crate) fn cut<E: ExecutionSpace, K: RadixKey>(
    call: &Call<'_>,
    exec: &E,
    sorted: ViewRef<'_, K, 1, E::Memory>,
    total: usize,
) -> Result<Vec<usize>> {
    let size = call.link.size;
    let high = Mark { code: 1 << (8 * size_of::<K::Bits>()), own: sorted.len(), all: total };
    let interval =
        |rank| Interval { target: share(total, size, rank).start, low: Mark::default(), high };
    let mut intervals: Vec<_> = (1..size).map(interval).collect();
    loop {
        let open: Vec<_> = intervals.iter_mut().filter(|interval| interval.is_open()).collect();
        if open.is_empty() {
            break;
        }
        let probes: Vec<_> = open.iter().flat_map(|interval| interval.probes()).collect();
        let own = count_below(exec, sorted, &probes)?;
        let mut all = own.clone();
        call.sum(&mut all)?;
        let mut marks = (0..).map(|i| Mark { code: probes[i].into(), own: own[i], all: all[i] });
        for interval in open {
            marks.by_ref().take(WAYS - 1).for_each(|mark| interval.narrow(mark));
        }
    }
    // Of the keys inside an interval, those of lower ranks go before the cut first.
    let mut inside: Vec<_> = intervals.iter().map(|part| part.high.own - part.low.own).collect();
    let earlier = call.scan(&mut inside, |a, b| a + b)?.unwrap_or_else(|| vec![0; size - 1]);
    let cuts = intervals.iter().zip(earlier).map(|(Interval { target, low, high }, earlier)| {
        high.own.min(low.own + (target - low.all).saturating_sub(earlier))
    });
    let cuts: Vec<_> = [0].into_iter().chain(cuts).chain([sorted.len()]).collect();
    Ok(cuts.windows(2).map(|pair| pair[1] - pair[0]).collect())
}

/// How many of the keys have ordered bits below each of `codes`.
fn count_below<E: ExecutionSpace, K: RadixKey>(
    exec: &E,
    sorted: ViewRef<'_, K, 1, E::Memory>,
    codes: &[u64],
) -> Result<Vec<usize>> {
    let mut slots = View::from_slice(exec, "splitters", codes)?;
    exec.parallel_for(
        &mut slots,
        kernel!("sort across ranks", |_, slot| {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = low + (high - low) / 2;
                if sorted[middle].to_ordered().cast::<u64>() < *slot {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            *slot = low as u64;
        }),
    )?;
    Ok(slots.to_vec()?.into_iter().map(|count| count as usize).collect())
}
