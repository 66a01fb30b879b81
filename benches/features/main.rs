//! Times every public algorithm and policy with criterion, small and large, on the backend that
//! `with_backend!` chooses.

mod bench;
mod containers;
mod policies;
mod sequences;
mod sorts;
mod views;

use std::time::Duration;

use criterion::Criterion;
use granum::prelude::*;

use crate::bench::Bench;

/// Squares, so that matrices have as many elements as vectors.
const LENS: [usize; 2] = [1 << 10, 1 << 24];

fn run<E: ExecutionSpace>(exec: &E, criterion: &mut Criterion) -> granum::Result<()> {
    for len in LENS {
        let bench = &mut Bench::new(exec, criterion, len);
        policies::flat(bench)?;
        policies::teams(bench)?;
        policies::writes(bench)?;
        views::all(bench)?;
        sorts::all(bench)?;
        sequences::folds(bench)?;
        sequences::standard(bench)?;
        containers::all(bench)?;
    }
    Ok(())
}

fn main() -> granum::Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400))
        .nresamples(5000)
        .configure_from_args();
    with_backend!(|exec| run(exec, &mut criterion))?;
    criterion.final_summary();
    Ok(())
}
