//! How one feature is timed, and the inputs that features share.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use granum::Result;
use granum::prelude::*;
use granum::space::Backend;

pub type Vector<T, E> = View<T, 1, <E as Backend>::Memory>;

/// The longest of [`Bench::offsets`]' segments.
const LONGEST_SEGMENT: usize = 100;

/// The benchmarks of one space at one length.
pub struct Bench<'a, E: ExecutionSpace> {
    pub exec: &'a E,
    pub len: usize,
    criterion: &'a mut Criterion,
}

impl<'a, E: ExecutionSpace> Bench<'a, E> {
    pub fn new(exec: &'a E, criterion: &'a mut Criterion, len: usize) -> Self {
        Self { exec, len, criterion }
    }

    pub fn zeros<T: Plain>(&self) -> Result<Vector<T, E>> {
        View::zeros(self.exec, "output", [self.len])
    }

    /// Keys that are uniform over their type.
    pub fn keys(&self, seed: u64) -> Result<Vector<u32, E>> {
        let mut keys = self.zeros()?;
        fill_random(self.exec, &mut keys, seed)?;
        Ok(keys)
    }

    /// The offsets of segments of varied lengths that cover the items.
    pub fn offsets(&self) -> Result<Vector<u32, E>> {
        let lengths = (1..).map(|segment| segment * 37 % (LONGEST_SEGMENT + 1));
        let ends = lengths.scan(0, |end, length| {
            (*end < self.len).then(|| {
                *end = self.len.min(*end + length);
                *end as u32
            })
        });
        View::from_slice(self.exec, "offsets", &[0].into_iter().chain(ends).collect::<Vec<_>>())
    }

    /// Times `work` and a fence by the host's clock, which is what a caller waits for.
    pub fn time<T>(&mut self, name: &str, mut work: impl FnMut() -> Result<T>) {
        let exec = self.exec;
        self.sample(name, &mut || wall_time(exec, &mut work));
    }

    /// Times work that changes its input, on a copy that is restored off the clock.
    pub fn time_on_copy<T>(
        &mut self,
        name: &str,
        input: &Vector<u32, E>,
        mut work: impl FnMut(&mut Vector<u32, E>) -> Result<T>,
    ) -> Result<()> {
        let (exec, mut copy) = (self.exec, self.zeros()?);
        self.sample(name, &mut || {
            deep_copy(exec, &mut copy, input)?;
            exec.fence()?;
            wall_time(exec, || work(&mut copy))
        });
        Ok(())
    }

    fn sample(&mut self, name: &str, once: &mut dyn FnMut() -> Result<Duration>) {
        let mut group = self.criterion.benchmark_group(self.exec.properties().backend);
        group.throughput(Throughput::Elements(self.len as u64)).sampling_mode(SamplingMode::Flat);
        let mut once = || once().unwrap_or_else(|error| panic!("{name}: {error}"));
        group.bench_function(BenchmarkId::new(name, self.len), |bencher| {
            // The first call compiles kernels.
            once();
            bencher.iter_custom(|calls| (0..calls).map(|_| once()).sum());
        });
    }
}

fn wall_time<T>(exec: &impl ExecutionSpace, work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    black_box(work()?);
    exec.fence()?;
    Ok(start.elapsed())
}
