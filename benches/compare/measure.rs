//! The timing method and the check of results. `peers/common.h` has their twins.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use granum::algorithms::access::{IntoSource, Source};
use granum::prelude::*;

use crate::input::{GOLDEN, Key, hash};

const WARM_UP: Duration = Duration::from_millis(20);
const SAMPLING: Duration = Duration::from_millis(100);
const FEWEST_SAMPLES: usize = 3;
const MOST_SAMPLES: usize = 1001;

/// How long one side of a row took, and what it computed.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub microseconds: f64,
    /// `None` if that side checks its own result.
    pub digest: Option<u64>,
}

impl Outcome {
    pub fn new(time: Duration, digest: u64) -> Self {
        Self { digest: Some(digest), ..Self::checked(time) }
    }

    /// The outcome of a side that has checked its own result.
    pub fn checked(time: Duration) -> Self {
        Self { microseconds: time.as_secs_f64() * 1e6, digest: None }
    }

    pub fn check(self, peer: Self) -> Result<()> {
        ensure!(
            self.digest.is_none() || self.digest == peer.digest,
            "WRONG RESULT: it differs from the peer's ({:.1} us against {:.1} us)",
            self.microseconds,
            peer.microseconds
        );
        Ok(())
    }
}

/// The median of what `sample` returns after warm-up, or its first result if that is over `cutoff`.
pub fn median_within(
    cutoff: Duration,
    sample: &mut dyn FnMut() -> Result<Duration>,
) -> Result<Duration> {
    let first = sample()?;
    if first > cutoff {
        return Ok(first);
    }
    // The first call compiles kernels, during which the device cools down.
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        sample()?;
    }
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < FEWEST_SAMPLES || (start.elapsed() < SAMPLING && times.len() < MOST_SAMPLES)
    {
        times.push(sample()?);
    }
    times.sort();
    Ok(times[times.len() / 2])
}

/// The median of what `sample` returns after warm-up.
pub fn median(mut sample: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    median_within(Duration::MAX, &mut sample)
}

/// The time of one call of `work`, by the host's clock.
pub fn wall_time(work: impl FnOnce() -> granum::Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

/// The time of one call of `work`, by the device's clock, starting from an idle device.
pub fn time_once(
    exec: &impl ExecutionSpace,
    work: impl FnOnce() -> granum::Result<()>,
) -> Result<Duration> {
    exec.fence()?;
    Ok(exec.time(work)?)
}

/// The median time of `work`, by the device's clock.
pub fn time(
    exec: &impl ExecutionSpace,
    mut work: impl FnMut() -> granum::Result<()>,
) -> Result<Duration> {
    median(|| time_once(exec, &mut work))
}

/// What the item at `index` adds to a digest.
#[device]
pub fn digest_term<T: Key>(index: usize, item: T) -> u64 {
    hash(item.bits().wrapping_add((index as u64).wrapping_mul(GOLDEN)))
}

/// A hash of every item and its position.
pub fn digest<E: ExecutionSpace, T: Key>(
    exec: &E,
    items: impl IntoSource<E::Memory, Item = T>,
) -> Result<u64> {
    use granum::algorithms::access::Sequence;
    let items = items.into_source();
    // SAFETY: the index is in range, and the items are borrowed.
    let term = kernel!(|i: usize| digest_term(i, unsafe { items.get(i) }));
    Ok(exec.parallel_reduce(0..items.len(), Sum, term)?)
}

/// The digest of a result in two parts.
pub fn digest_pair(first: u64, second: u64) -> u64 {
    first.wrapping_add(second.wrapping_mul(3))
}
