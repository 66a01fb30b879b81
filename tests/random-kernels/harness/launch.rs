//! Runs a batch of generated kernels, each on its own inputs, in one launch.

use granum::language::run_on_host;
use granum::prelude::*;
use granum::{AnyGpu, Fault, Result, Scratch, TeamShape};

use crate::library::{Digest, mix};

const TEAM_SIZE: u32 = 64;
/// That of `generator/team.rs`.
const TILE_LEN: usize = 5;

#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Input {
    pub a: u64,
    pub b: u64,
    pub x: f64,
}

pub type Output = [u64; 4];
pub type Outcome = std::result::Result<Output, Fault>;
pub type Own = Private<i64>;
pub type Tile = Scratch<u32>;

#[derive(Clone, Copy, DeviceType)]
pub struct Job {
    pub seed: u64,
    pub input: Input,
}

pub struct Case {
    pub seed: u64,
    pub source: &'static str,
    pub code: Code,
}

/// A case as the host runs it.
#[derive(Clone, Copy)]
pub enum Code {
    /// Its native code, and the same text as plain Rust.
    Flat(fn(Input) -> Output, fn(Input) -> Output),
    /// Its native code. Phases have no plain form.
    Team(fn(Input, Team, &mut Own, &mut Tile) -> Output),
}

impl Code {
    /// Calls the native code as the CPU backend does, but compiles no loops around it.
    pub fn run_natively(self, input: Input) -> Outcome {
        // SAFETY: it goes only to device code, whose batch is lowered for this shape too.
        let team = unsafe { Team::native(0, 1, TeamShape::new(TEAM_SIZE)) };
        let outcome = run_on_host("case", || match self {
            Self::Flat(case, _) => case(input),
            Self::Team(case) => in_team(team, input, |own, tile| case(input, team, own, tile)),
        });
        outcome.map_err(|error| match error {
            granum::Error::Fault { fault, .. } => fault,
            _ => unreachable!("{error}"),
        })
    }
}

pub struct Batch {
    pub cases: &'static [Case],
    pub launch: fn(&AnyGpu, &[Job]) -> Result<Vec<Output>>,
}

pub fn launch(
    gpu: &AnyGpu,
    jobs: &[Job],
    case: impl Kernel<(Job,), Output = Output>,
) -> Result<Vec<Output>> {
    let jobs = View::from_slice(gpu, "jobs", jobs)?;
    let mut outputs = View::zeros(gpu, "outputs", [jobs.len()])?;
    gpu.parallel_for(&mut outputs, kernel!("random", |i, output| *output = case.call(jobs[i])))?;
    outputs.to_vec()
}

pub fn launch_teams(
    gpu: &AnyGpu,
    jobs: &[Job],
    case: impl Kernel<(Job, Team), Output = Output>,
) -> Result<Vec<Output>> {
    let jobs = View::from_slice(gpu, "jobs", jobs)?;
    let mut outputs = View::zeros(gpu, "outputs", [jobs.len()])?;
    gpu.parallel_for(
        Teams::over(&mut outputs, TEAM_SIZE as usize),
        kernel!("random teams", |team, output| *output = case.call(jobs[team.rank()], team)),
    )?;
    outputs.to_vec()
}

/// Gives `case` private values and scratch memory, and adds what it leaves there to its output.
#[device]
pub fn in_team(team: Team, input: Input, case: impl Fn(&mut Own, &mut Tile) -> Output) -> Output {
    let mut own = team.map(|lane| (mix(lane.rank() as u64, input.a) >> 9) as i64);
    let mut tile = team.scratch::<u32>(TILE_LEN);
    let [a, b, c, d] = case(&mut own, &mut tile);
    let weighted = team.map(|lane| own[lane].digest() * (2 * lane.rank() as u64 + 1));
    let shared = (0..TILE_LEN).fold(0, |digest, at| mix(digest, tile[at].digest()));
    [mix(a, team.reduce_lanes(&weighted, |a, b| a + b)), mix(b, shared), c, d]
}
