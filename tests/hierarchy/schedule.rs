//! Idle CPU threads take over from a busy one.

use std::time::{Duration, Instant};

use granum::language::spin_wait;
use granum::prelude::*;

use crate::common::*;

const LEN: usize = 1 << 15;

/// Holds item 0 back until `others` items have ended, which only other threads can bring about.
#[device]
fn item(index: usize, others: usize, ended: AtomicView<'_, usize>) {
    while index == 0 && ended.load(0) < others {
        spin_wait();
    }
    ended.fetch_add(0, 1);
}

fn runs_around_a_stuck_item(exec: Rayon, others: usize) {
    let launches = std::thread::spawn(move || -> Result<_> {
        let [mut flat, mut teams, mut graph] =
            [0, 1, 2].map(|_| View::zeros(&exec, "ended", [1]).unwrap());
        let (a, b, c) = (flat.atomic(), teams.atomic(), graph.atomic());
        exec.parallel_for(0..LEN, kernel!(|i| item(i, others, a)))?;
        exec.parallel_for(Teams::new(LEN, 1), kernel!(|team| item(team.rank(), others, b)))?;
        exec.capture(|exec| exec.parallel_for(0..LEN, kernel!(|i| item(i, others, c))))?
            .replay()?;
        Ok([flat.to_vec()?, teams.to_vec()?, graph.to_vec()?].concat())
    });
    let start = Instant::now();
    while !launches.is_finished() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "the items behind a stuck one never ran"
        );
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(launches.join().unwrap(), Ok(vec![LEN; 3]));
}

#[test]
fn a_stuck_item_holds_back_only_its_chunk() {
    let exec = Rayon::with_threads(2);
    runs_around_a_stuck_item(exec.clone(), LEN - LEN / 64);
    runs_around_a_stuck_item(exec.with_chunk(1), LEN - 1);
    runs_around_a_stuck_item(exec.with_chunk(100), LEN - 100);
}

#[test]
fn a_chunk_changes_no_sum() -> Result<()> {
    let exec = Rayon::with_threads(3);
    let sum =
        |chunk| exec.with_chunk(chunk).parallel_reduce(1..LEN, Sum, kernel!(|i| 1.0 / i as f32));
    assert_eq!([sum(1)?, sum(5000)?, sum(usize::MAX)?], [sum(0)?; 3]);
    Ok(())
}
