//! The radix sort of a GPU space.
//!
//! What fits one team's scratch memory is sorted there in one launch, and a [`few_tiles`] of that
//! size take two. Otherwise:
//!
//! 1. One read of the keys counts every digit, and the last team makes a [`plan`].
//! 2. The first *round* makes a stable [`pass`] for each of the *leading* digits, least significant
//!    first: just enough of them that keys with equal prefixes are few. Constant digits get none.
//! 3. The [`finish`] sorts those runs on chip, in place of the passes for all other digits.
//! 4. If a run was longer than expected, a second round sorts on all digits. Mostly it is empty.
//!
//! A round is one launch: a [`onesweep`], or [`chunked`] where its ledger would be too narrow or too
//! large. The launches never depend on the keys, so a graph can capture them.

pub(crate) mod bins;
mod chunked;
mod count;
mod few_tiles;
mod finish;
pub(crate) mod geometry;
mod job;
pub(crate) mod levels;
mod onesweep;
pub(crate) mod pass;
mod plan;
pub(crate) mod tile_sort;
pub(crate) mod tuning;
pub(crate) mod wide;

use std::marker::PhantomData;

use granum::memory::Arena;
use granum::{ExecutionSpace, Plain, Result, Team, kernel};

use self::finish::Turn;
use self::geometry::{Geometry, Problem, with_room_for_runs};
use self::job::Job;
use self::levels::Levels;
use self::plan::Limits;
use self::tuning::{DIGIT_BITS, MOVED_VALUE_BYTES, STRIDE_DIVISOR, Shape, Shapes, with_items};
use super::column::Buffers;
use super::radix::Need;
use super::{Coder, RadixKey, Tunable, Tune, Tuning};
use crate::access::Sequence;
use crate::stage;

/// What [`sort`] asks for.
pub(super) fn need<E: ExecutionSpace, K: RadixKey, V: Plain>(
    exec: &E,
    len: usize,
    coder: Coder<K::Bits>,
    tuning: impl Tune,
) -> Result<Need> {
    if const { size_of::<V>() > MOVED_VALUE_BYTES } {
        return wide::need::<E, K>(exec, len, coder, tuning);
    }
    let (geometry, _) =
        tuning.apply(Choice::<E, K, V> { exec, len, coder, values: PhantomData })?;
    Ok(match geometry.has_few_tiles {
        true => Need { bytes: 0, spare: len > geometry.capacity },
        false => Need { bytes: Job::<K, V, K::Bits>::bytes::<E::Memory>(&geometry), spare: true },
    })
}

/// Launches the sort.
///
/// # Safety
///
/// The columns have one length, nothing else uses them, and they are as [`need`] asks.
pub(super) unsafe fn sort<E: ExecutionSpace, K: RadixKey, V: Plain>(
    exec: &E,
    columns: (Buffers<'_, K>, Buffers<'_, V>),
    coder: Coder<K::Bits>,
    tuning: impl Tune,
    arena: Arena<'_, E::Memory>,
) -> Result<()> {
    if const { size_of::<V>() > MOVED_VALUE_BYTES } {
        // SAFETY: the contract is the same.
        unsafe { wide::sort(exec, columns, coder, tuning, arena) }
    } else {
        let len = columns.0.source.len();
        let (geometry, launch) = tuning.apply(Choice { exec, len, coder, values: PhantomData })?;
        // SAFETY: the geometry is that of these columns and this instance.
        unsafe { launch(exec, columns, coder, &geometry, arena) }
    }
}

/// An instance of [`launch`].
type Launch<E, K, V> = for<'a> unsafe fn(
    &E,
    (Buffers<'a, K>, Buffers<'a, V>),
    Coder<<K as RadixKey>::Bits>,
    &Geometry,
    Arena<'a, <E as granum::space::Backend>::Memory>,
) -> Result<()>;

/// Picks the geometry, and the kernels that are compiled for it.
struct Choice<'a, E, K: RadixKey, V> {
    exec: &'a E,
    len: usize,
    coder: Coder<K::Bits>,
    values: PhantomData<V>,
}

impl<E: ExecutionSpace, K: RadixKey, V: Plain> Choice<'_, E, K, V> {
    fn with<const BITS: u32, const N: usize>(self, shapes: Shapes) -> <Self as Tunable>::Output {
        let problem = Problem {
            len: self.len,
            code_bits: self.coder.bits(),
            is_real: K::IS_REAL,
            key_bytes: size_of::<K>(),
            value_bytes: size_of::<V>(),
            most_digit_bits: BITS,
            items: N,
        };
        Ok((Geometry::new(self.exec.properties(), problem, shapes)?, launch::<E, K, V, BITS, N>))
    }
}

impl<E: ExecutionSpace, K: RadixKey, V: Plain> Tunable for Choice<'_, E, K, V> {
    type Output = Result<(Geometry, Launch<E, K, V>)>;

    fn automatic(self) -> Self::Output {
        let (device, len) = (self.exec.properties(), self.len);
        let roomy = tuning::roomy_shapes(device, len, size_of::<K>() + size_of::<V>());
        let shapes = roomy.unwrap_or_else(|| tuning::shapes(device, len, size_of::<V>() > 0));
        macro_rules! by_device {
            ($long:literal, $short:literal) => {
                if roomy.is_some() || tuning::has_long_tiles(device, len) {
                    self.with::<DIGIT_BITS, $long>(with_room_for_runs(device, shapes, len, $long))
                } else {
                    self.with::<DIGIT_BITS, $short>(shapes)
                }
            };
        }
        with_items!(size_of::<K>() + size_of::<V>(), by_device)
    }

    fn tuned<const BITS: u32, const N: usize>(self, tuning: Tuning<BITS, N>) -> Self::Output {
        let shape = Shape { size: tuning.team_size, per_unit: tuning.teams_per_unit };
        let shapes = Shapes {
            pass: shape,
            finish: shape,
            ..tuning::shapes(self.exec.properties(), self.len, false)
        };
        self.with::<BITS, N>(shapes)
    }
}

/// Launches the kernels for digits of at most `BITS` bits and `N` items a lane.
///
/// # Safety
///
/// As for [`sort`], and the geometry is made for these arguments.
unsafe fn launch<'a, E: ExecutionSpace, K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    exec: &E,
    (keys, values): (Buffers<'a, K>, Buffers<'a, V>),
    coder: Coder<K::Bits>,
    geometry: &Geometry,
    arena: Arena<'a, E::Memory>,
) -> Result<()> {
    if geometry.has_few_tiles {
        let columns = (keys, values.written(exec)?);
        // SAFETY: the contract is the same.
        return unsafe { few_tiles::launch::<K, V, BITS, N>(exec, columns, coder, geometry) };
    }
    let job = Job::new(exec, (keys, values), coder, geometry, arena)?;
    let &Geometry { capacity, max_stride, cuts, .. } = geometry;
    let min_stride = if cuts > 0 { capacity.div_ceil(STRIDE_DIVISOR) } else { capacity };
    let [capacity, min_stride, max_stride] = [capacity, min_stride, max_stride].map(|n| n as u32);
    let limits = Limits { capacity, min_stride, max_stride };
    // SAFETY: it is the job's first kernel, and one team is the last. Each has the geometry's teams.
    let count = kernel!("sort: count", |team: Team| unsafe {
        let bits = geometry::digit_bits(team, BITS);
        let levels = Levels::sample(team, job.keys.source.at(0), job.len(), bits);
        if count::count_places::<K, V, BITS>(team, &job, levels) {
            plan::make(team, &job, (levels, limits));
        }
    });
    let patience = stage::patience(exec.properties());
    let onesweep = |is_retry: bool| {
        // SAFETY: the count or, if it is the retry, the finish comes before.
        kernel!("sort: passes", |team: Team| unsafe {
            onesweep::round::<K, V, BITS, N>(team, &job, (is_retry, patience));
        })
    };
    let chunked = |is_retry: bool| {
        // SAFETY: as above.
        kernel!("sort: chunked passes", |team: Team| unsafe {
            chunked::round::<K, V, BITS, N>(team, &job, (is_retry, patience));
        })
    };
    // SAFETY: the first round comes before, and each number comes once.
    let cut = kernel!("sort: cut", |number: usize| unsafe { finish::cut(&job, number) });
    // SAFETY: the cuts come before.
    let streamed = kernel!("sort: streamed finish", |team: Team| unsafe {
        finish::finish::<K, V, BITS, N>(team, &job, Turn::Streamed);
    });
    // SAFETY: as above.
    let held = kernel!("sort: finish", |team: Team| unsafe {
        finish::finish::<K, V, BITS, N>(team, &job, Turn::Held);
    });

    let (pass, has_finish) = (geometry.pass, cuts > 0);
    let upcoming = [
        Some(geometry.count.policy().upcoming(exec, count)),
        geometry.is_onesweep.then(|| pass.policy().upcoming(exec, onesweep(false))),
        (!geometry.is_onesweep).then(|| pass.policy().upcoming(exec, chunked(false))),
        (has_finish && geometry.is_streamed)
            .then(|| geometry.finish.policy().upcoming(exec, streamed)),
        has_finish.then(|| geometry.held_finish().policy().upcoming(exec, held)),
    ];
    exec.prepare(upcoming.into_iter().flatten().flatten());

    let round = |is_retry: bool| match geometry.is_onesweep {
        true => exec.parallel_for(pass.policy(), onesweep(is_retry)),
        false => exec.parallel_for(pass.policy(), chunked(is_retry)),
    };
    exec.parallel_for(geometry.count.policy(), count)?;
    round(false)?;
    if !has_finish {
        return Ok(());
    }
    exec.parallel_for(0..cuts, cut)?;
    if geometry.is_streamed {
        exec.parallel_for(geometry.finish.policy(), streamed)?;
    }
    exec.parallel_for(geometry.held_finish().policy(), held)?;
    round(true)
}
