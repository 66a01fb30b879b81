//! Captures a merge sort and a search of its output in a graph, and replays it on new data.
//!
//! ```sh
//! cargo run --release --example graph_sort_search
//! ```

use std::process::ExitCode;

use granum::Workspace;
use granum::prelude::*;

const KEYS: usize = 4096;
const NEEDLES: usize = 100;
const REPLAYS: u64 = 5;
/// Keys lie within this distance of 0.
const LIMIT: i32 = 10_000;

/// Says whether every replay agrees with the standard library.
fn run<E: ExecutionSpace>(exec: &E) -> granum::Result<bool> {
    let device = exec.properties();
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);
    let mut keys = View::<i32, 1, _>::zeros(exec, "keys", [KEYS])?;
    let mut sorted = View::zeros(exec, "sorted", [KEYS])?;
    let mut needles = View::zeros(exec, "needles", [NEEDLES])?;
    let mut found = View::<bool, 1, _>::zeros(exec, "found", [NEEDLES])?;
    let less = kernel!(|a: i32, b: i32| a < b);

    // The two run one after the other, so they can share a workspace.
    let sort_bytes = MergeSort::new((&keys, &mut sorted), less).workspace_bytes(exec);
    let search_bytes = Search::new(&sorted, &needles).by(less).workspace_bytes(exec);
    let mut workspace = Workspace::new(exec, sort_bytes.max(search_bytes))?;
    let graph = exec.capture(|exec| {
        MergeSort::new((&keys, &mut sorted), less).workspace(&mut workspace).run(exec)?;
        let search = Search::new(&sorted, &needles).by(less).workspace(&mut workspace);
        search.binary_search(exec, &mut found)
    })?;

    let mut all_agree = true;
    for replay in 1..=REPLAYS {
        let pool = RandomPool::new(replay);
        FillRandom::new(&mut keys, pool.fork(0)).range(-LIMIT..LIMIT).run(exec)?;
        exec.parallel_for(
            &mut needles,
            kernel!(|i, needle| {
                let mut random = pool.stream(i);
                let is_key = i.is_multiple_of(2);
                *needle = if is_key {
                    keys[random.range(0..KEYS)]
                } else {
                    random.range(LIMIT..2 * LIMIT)
                };
            }),
        )?;
        let time = exec.time(|| graph.replay())?;

        let (mut expected, found) = (keys.to_vec()?, found.to_vec()?);
        expected.sort();
        let present = needles.to_vec()?.into_iter().map(|needle| expected.contains(&needle));
        let agrees = sorted.to_vec()? == expected && present.eq(found.iter().copied());
        let (hits, verdict) =
            (found.iter().filter(|&&hit| hit).count(), if agrees { "right" } else { "WRONG" });
        println!("replay {replay}: {time:.1?}, {hits} of {NEEDLES} needles found, {verdict}");
        all_agree &= agrees;
    }
    Ok(all_agree)
}

fn main() -> granum::Result<ExitCode> {
    let is_verified = with_backend!(|exec| run(exec))?;
    println!("{}", if is_verified { "verified" } else { "FAILED" });
    Ok(if is_verified { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[test]
fn every_replay_agrees_with_the_standard_library() {
    assert!(with_backend!(|exec| run(exec)).unwrap());
}
