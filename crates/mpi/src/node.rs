//! Dividing a node among its ranks.

use std::io::{self, Write};
use std::num::NonZero;
use std::thread;

use granum::NodeShare;
use mpi::traits::{Communicator, CommunicatorCollectives};

/// The cores that an affinity mask can name.
const CORES: usize = 1024;

/// Claims this rank's part of its node. All ranks of `communicator` call it.
pub(crate) fn claim_share(communicator: &impl Communicator) {
    let node = communicator.split_shared(0);
    let (rank, ranks) = (node.rank() as usize, node.size() as usize);
    let available = thread::available_parallelism().map_or(1, NonZero::get);
    let own = affinity().unwrap_or_else(|| std::array::from_fn(|core| core < available));
    let mut masks = vec![[false; CORES]; ranks];
    node.all_gather_into(&own[..], masks.as_flattened_mut());
    let mut cores = deal(&masks)[rank];
    if available < own.iter().filter(|&&is_allowed| is_allowed).count() {
        // A quota of processor time is tighter than the mask, and the ranks have it in common.
        cores = cores.min(granum::share(available, ranks, rank).len());
    }
    let share = NodeShare { rank, cores: NonZero::new(cores).unwrap_or(NonZero::<usize>::MIN) };
    if !share.claim() && rank == 1 {
        // A closed standard error is no reason to fail the run.
        _ = writeln!(
            io::stderr(),
            "granum: warning: a space started before `mpi::run`, so it has the same GPU or cores \
             on all of this node's {ranks} ranks; choose it inside the run"
        );
    }
}

/// How many cores each rank gets. A core goes to the poorest rank that may use it, and the least
/// contested cores go first.
fn deal<const N: usize>(masks: &[[bool; N]]) -> Vec<usize> {
    let users = |core: usize| (0..masks.len()).filter(move |&rank| masks[rank][core]);
    let mut cores = Vec::from_iter(0..N);
    cores.sort_by_cached_key(|&core| users(core).count());
    let mut counts = vec![0; masks.len()];
    for core in cores {
        if let Some(rank) = users(core).min_by_key(|&rank| counts[rank]) {
            counts[rank] += 1;
        }
    }
    counts
}

/// The cores that the launcher lets this process use.
fn affinity() -> Option<[bool; CORES]> {
    cfg_select! {
        target_os = "linux" => {
            let mask = rustix::thread::sched_getaffinity(None).ok()?;
            Some(std::array::from_fn(|core| mask.is_set(core)))
        }
        _ => None,
    }
}

#[test]
fn each_core_goes_to_one_rank_that_may_use_it() {
    let deal = |ranges: &[std::ops::Range<usize>]| {
        let mask =
            |range: &std::ops::Range<usize>| std::array::from_fn(|core| range.contains(&core));
        deal::<16>(&Vec::from_iter(ranges.iter().map(mask)))
    };
    assert_eq!(deal(&[0..16, 0..16, 0..16]), [6, 5, 5], "unbound");
    assert_eq!(deal(&[0..4, 4..8]), [4, 4], "bound to cores of their own");
    assert_eq!(deal(&[0..8, 8..16, 0..8]), [4, 8, 4], "bound to sockets");
    assert_eq!(deal(&[0..8, 0..4]), [4, 4], "one mask inside another");
    assert_eq!(deal(&[0..2, 0..2, 0..2]), [1, 1, 0], "more ranks than cores");
}
