//! Chooses inputs, and holds plain Rust and each device to what native code gives for them.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};

use fastrand::Rng;
use granum::prelude::*;
use granum::{AnyGpu, Error, Result};

use crate::launch::{Batch, Case, Code, Input, Job, Outcome};
use crate::plain::{self, Holds};

const INPUTS_PER_CASE: usize = 32;
const INPUTS_PER_TEAM_CASE: usize = 4;

fn input(rng: &mut Rng) -> Input {
    let mut integer = || match rng.u8(..6) {
        0 => rng.u64(..),
        1 => rng.u64(..) >> rng.u32(..64),
        2 => (1_u64 << [7, 8, 15, 16, 31, 32, 63][rng.usize(..7)]) - rng.u64(..2),
        _ => rng.i64(-4..10) as u64,
    };
    let (a, b) = (integer(), integer());
    let x = match rng.u8(..8) {
        0 => [0.0, -0.0, f64::NAN, f64::INFINITY, f64::MIN, 1e-40][rng.usize(..6)],
        1..4 => f64::from(rng.i8(-8..9)) / 2.0,
        _ => (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-10..70)),
    };
    Input { a, b, x }
}

/// A job, and what native code makes of it.
struct Expected {
    case: &'static Case,
    job: Job,
    outcome: Outcome,
    holds: Holds,
}

impl Expected {
    fn allows(&self, found: &Outcome) -> bool {
        match (self.case.code, &self.outcome, found) {
            // Which of a team's faulting lanes is reported is open.
            (Code::Team(_), Err(_), Err(_)) => true,
            (_, expected, found) => expected == found,
        }
    }
}

/// What has been compared with native code.
#[derive(Clone, Copy, Default)]
struct Count {
    results: usize,
    faults: usize,
    mismatches: usize,
}

#[derive(Default)]
pub struct Tally {
    kernels: usize,
    counts: BTreeMap<&'static str, Count>,
    /// The seed whose source was printed last.
    shown: Option<u64>,
}

impl Tally {
    pub fn compare(&mut self, batch: &Batch, gpus: &[AnyGpu]) {
        self.kernels += batch.cases.len();
        let all: Vec<_> =
            batch.cases.iter().flat_map(|case| self.beside_plain_rust(case)).collect();
        for gpu in gpus {
            if let Err(error) = self.on_device(batch, &all, gpu) {
                let backend = gpu.properties().backend;
                let seeds = Vec::from_iter(batch.cases.iter().map(|case| case.seed));
                println!("the launch of seeds {seeds:?} fails on {backend}: {error}");
                self.counts.entry(backend).or_default().mismatches += 1;
            }
        }
    }

    /// Of the inputs that fault, one for each fault is kept.
    fn beside_plain_rust(&mut self, case: &'static Case) -> Vec<Expected> {
        let (mut rng, mut kept) = (Rng::with_seed(case.seed), Vec::<Expected>::new());
        let is_team = matches!(case.code, Code::Team(_));
        for _ in 0..if is_team { INPUTS_PER_TEAM_CASE } else { INPUTS_PER_CASE } {
            let job = Job { seed: case.seed, input: input(&mut rng) };
            let outcome = case.code.run_natively(job.input);
            let mut expected = Expected { case, job, outcome, holds: Holds::Everywhere };
            if let Code::Flat(_, plain) = case.code {
                let (output, holds) = plain::run(plain, job.input);
                expected.holds = holds;
                if holds > Holds::Nowhere {
                    let difference = (output != outcome.ok()).then(|| output.ok_or("a panic"));
                    self.note("plain Rust", &expected, difference);
                }
            }
            if outcome.is_ok() || kept.iter().all(|other| other.outcome != outcome) {
                kept.push(expected);
            }
        }
        kept
    }

    fn on_device(&mut self, batch: &Batch, all: &[Expected], gpu: &AnyGpu) -> Result<()> {
        let run = |jobs: &[Job]| match (batch.launch)(gpu, jobs) {
            Err(Error::Fault { fault, .. }) => Ok(Err(fault)),
            other => other.map(Ok),
        };
        let backend = gpu.properties().backend;
        let needed = if backend == "vulkan" { Holds::Everywhere } else { Holds::OutsideVulkan };
        let (results, faults): (Vec<_>, Vec<_>) =
            all.iter().filter(|e| e.holds >= needed).partition(|e| e.outcome.is_ok());
        // A fault ends a launch, so each takes its own, as do all jobs after an unexpected one.
        let together = run(&Vec::from_iter(results.iter().map(|e| e.job)))?.unwrap_or_default();
        for (at, expected) in results.iter().chain(&faults).enumerate() {
            let found = match together.get(at) {
                Some(&output) => Ok(output),
                None => run(&[expected.job])?.map(|outputs| outputs[0]),
            };
            self.note(backend, expected, Some(found).filter(|found| !expected.allows(found)));
        }
        Ok(())
    }

    fn note(&mut self, name: &'static str, expected: &Expected, difference: Option<impl Debug>) {
        let Expected { case: Case { seed, source, .. }, job, outcome, .. } = expected;
        let count = self.counts.entry(name).or_default();
        *if outcome.is_ok() { &mut count.results } else { &mut count.faults } += 1;
        let Some(found) = difference else { return };
        count.mismatches += 1;
        if self.shown.replace(*seed) != Some(*seed) {
            println!(
                "seed {seed} differs for {:?}\n  native code: {outcome:x?}\n  {name}: {found:x?}\n\
                 {source}",
                job.input
            );
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.kernels += other.kernels;
        for (name, Count { results, faults, mismatches }) in other.counts {
            let count = self.counts.entry(name).or_default();
            count.results += results;
            count.faults += faults;
            count.mismatches += mismatches;
        }
        self
    }

    pub fn is_clean(&self) -> bool {
        self.kernels > 0 && self.counts.values().all(|count| count.mismatches == 0)
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} kernels, beside native code:", self.kernels)?;
        self.counts.iter().try_for_each(|(name, Count { results, faults, mismatches })| {
            write!(f, "\n  {name}: {results} results, {faults} faults, {mismatches} mismatches")
        })
    }
}
