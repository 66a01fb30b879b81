//! Whatever goes wrong on one rank, every rank gets an error that says what.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use granum::mpi::rsmpi::topology::SimpleCommunicator;
use granum::mpi::rsmpi::traits::Communicator;
use granum::mpi::{Comm, Decomposition, Halo, run_on};
use granum::prelude::*;

use crate::common::*;

/// Far more than MPI sends without waiting for the receiver.
const LARGE: usize = 1 << 16;

pub fn all<E: ExecutionSpace>(exec: &E, world: &SimpleCommunicator) {
    let (rank, size) = (world.rank() as usize, world.size() as usize);
    let (last, next, previous) = (size - 1, (rank + 1) % size, (rank + size - 1) % size);
    let (is_odd_one, odd) = (rank == last, usize::from(rank == last));
    let zeros = |len| View::<u32, 1, _>::zeros(exec, "numbers", [len]);
    let fails = |words: &str, work: &dyn Fn(&Comm) -> Result<()>| {
        let error = run_on(world, work).expect_err(words).to_string();
        assert!(error.contains(words), "rank {rank} got {error:?}, without {words:?}");
    };
    let own_error = || if is_odd_one { Err(Error::invalid("input", "it is bad")) } else { Ok(()) };

    // The program's own error, wherever the others are.
    fails("it is bad", &|_| own_error());
    fails("it is bad", &|comm| own_error().and_then(|()| comm.barrier()));
    fails("it is bad", &|comm| {
        own_error()?;
        comm.send_receive(exec, &zeros(LARGE)?, next, &mut zeros(LARGE)?, previous)
    });
    fails("it is bad", &|comm| {
        ring(exec, comm)?.exchange_while(exec, &mut zeros(3 * LARGE)?, |_| own_error())
    });
    fails("it is bad", &|comm| {
        let mut halo = ring(exec, comm)?;
        own_error()?;
        halo.exchange_while(exec, &mut zeros(3 * LARGE)?, |_| comm.barrier())
    });
    let outcome = run_on(world, |comm| {
        anyhow::ensure!(!is_odd_one, "no such file");
        Ok(comm.barrier()?)
    });
    let blame = if is_odd_one { String::new() } else { format!("rank {last} failed: ") };
    assert_eq!(outcome.unwrap_err().to_string(), blame + "no such file");

    // A panic while messages travel. `resume_unwind` prints nothing.
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        run_on(world, |comm| {
            ring(exec, comm)?.exchange_while(exec, &mut zeros(3 * LARGE)?, |_| match is_odd_one {
                true => panic::resume_unwind(Box::new("oh no")),
                false => Ok(()),
            })
        })
    }));
    let told = Error::RankFailed { rank: last, message: "it panicked: oh no".into() };
    assert_eq!(outcome.ok(), (!is_odd_one).then_some(Err(told)));

    // A panic while the program's error is formatted.
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        run_on(world, |_| if is_odd_one { Err(Unprintable(None)) } else { Ok(()) })
    }));
    let told = Error::RankFailed { rank: last, message: "it panicked: no words".into() };
    assert_eq!(outcome.ok(), (!is_odd_one).then_some(Err(Unprintable(Some(told)))));

    // A fault, which on a GPU only the collective finds.
    fails("out of range", &|comm| {
        let (table, mut numbers) = (zeros(4)?, zeros(4)?);
        exec.parallel_for(&mut numbers, kernel!(|i, number| *number = table[i + odd]))?;
        comm.all_gather(exec, &numbers).map(drop)
    });

    // The fault cancels the packing of a strided view, so nothing may be taken from the packed copy.
    fails("out of range", &|comm| {
        let (spaced, mut numbers) = (zeros(2 * size)?, zeros(1)?);
        let mut incoming = View::from_slice(exec, "incoming", &vec![7_u32; size])?;
        exec.parallel_for(&mut numbers, kernel!(|_, number| *number = spaced[2 * size]))?;
        let outcome = comm.all_to_all(exec, &spaced.subview(Step(.., 2))?, &mut incoming);
        assert_eq!(incoming.to_vec()?, vec![7; size]);
        outcome
    });

    // Bad arguments on one rank. Ignoring the error changes nothing.
    fails("there is no rank", &|comm| {
        _ = comm.broadcast(exec, &mut zeros(1)?, odd * size);
        assert!(comm.barrier().is_err());
        Ok(())
    });
    fails("add up to", &|comm| {
        comm.all_to_all_varying(exec, &zeros(size + odd)?, &vec![1; size]).map(drop)
    });
    fails("are needed", &|comm| ring(exec, comm)?.exchange(exec, &mut zeros(3 * LARGE + odd)?));
    fails("multiply", &|comm| Decomposition::with_ranks(comm, [9], [size + odd]).map(drop));
    fails("too wide", &|comm| {
        Halo::<u32, 1, _>::faces(exec, &Decomposition::new(comm, [9])?, [usize::MAX]).map(drop)
    });
    fails("captured", &|comm| {
        let mut numbers = zeros(1)?;
        exec.capture(|exec| comm.broadcast(exec, &mut numbers, 0)).map(drop)
    });
    fails("captured", &|comm| {
        let (mut halo, mut field) = (ring(exec, comm)?, zeros(3 * LARGE)?);
        exec.capture(|exec| halo.exchange(exec, &mut field)).map(drop)
    });
    fails("captured", &|comm| {
        let (outgoing, mut incoming) = (zeros(1)?, zeros(1)?);
        exec.capture(|exec| comm.send_receive(exec, &outgoing, rank, &mut incoming, rank)).map(drop)
    });
    fails("captured", &|comm| {
        let keys = zeros(1)?;
        exec.capture(|exec| comm.sort(exec, &keys).map(drop)).map(drop)
    });
    fails("captured", &|comm| {
        let (grid, block) = (Decomposition::new(comm, [size])?, zeros(1)?);
        exec.capture(|exec| grid.gather(exec, &block, 0).map(drop)).map(drop)
    });
    fails("to itself", &|comm| comm.send(exec, &zeros(1)?, rank));
    if size == 1 {
        return;
    }

    fails("too many rows", &|comm| {
        let empty = View::<u8, 2, _>::zeros(exec, "empty", [usize::MAX, 0])?;
        comm.all_gather(exec, &empty).map(drop)
    });

    // Ranks that disagree. What would have been received stays as it was.
    fails("[65537] u32", &|comm| {
        let mut numbers = View::from_slice(exec, "numbers", &vec![rank as u32; LARGE + odd])?;
        let outcome = comm.broadcast(exec, &mut numbers, 0);
        assert!(numbers.to_vec()?.iter().all(|&number| number == rank as u32));
        outcome
    });
    fails("[65537] u32", &|comm| {
        comm.send_receive(exec, &zeros(LARGE + odd)?, next, &mut zeros(LARGE)?, previous)
    });
    fails("from 1", &|comm| comm.broadcast(exec, &mut zeros(1)?, odd));
    fails("bool", &|comm| match is_odd_one {
        true => comm.all_reduce(true, Max).map(drop),
        false => comm.all_reduce(2_u8, Max).map(drop),
    });
    fails("[65537] u32", &|comm| comm.all_reduce_each(exec, &mut zeros(LARGE + odd)?, Sum));
    fails("a scan", &|comm| if is_odd_one { comm.barrier() } else { comm.scan(1, Sum).map(drop) });
    fails("[10]", &|comm| Decomposition::new(comm, [9 + odd]).map(drop));
    fails("are needed", &|comm| Decomposition::of_blocks(comm, [1, 2 + odd], [size, 1]).map(drop));
    fails("faces of [2]", &|comm| {
        Halo::<u32, 1, _>::faces(exec, &Decomposition::new(comm, [9])?, [1 + odd]).map(drop)
    });
    fails("division by zero", &|comm| {
        comm.all_reduce(1 - odd, Fold::new(1, kernel!(|a: usize, b: usize| a / b))).map(drop)
    });

    // Ranks that would wait for ever, or whose data would be lost.
    fails("has finished", &|comm| if is_odd_one { Ok(()) } else { comm.barrier() });
    fails("different halos", &|comm| {
        [ring(exec, comm)?, ring(exec, comm)?][odd].exchange(exec, &mut zeros(3 * LARGE)?)
    });
    // If MPI holds even this message back, its sender is found waiting instead.
    fails("rank 0 failed", &|comm| {
        if is_odd_one { comm.send(exec, &zeros(1)?, 0) } else { Ok(()) }
    });

    // A rank that is merely slow is no failure.
    let slow = run_on(world, |comm| {
        std::thread::sleep(Duration::from_millis(300) * odd as u32);
        ring(exec, comm)?.exchange(exec, &mut zeros(3 * LARGE)?)
    });
    assert_eq!(slow, Ok(()));
}

/// A program's error type, whose own errors cannot be shown.
#[derive(Debug, PartialEq)]
struct Unprintable(Option<Error>);

impl From<Error> for Unprintable {
    fn from(error: Error) -> Self {
        Self(Some(error))
    }
}

impl fmt::Display for Unprintable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().unwrap_or_else(|| panic::resume_unwind(Box::new("no words"))).fmt(f)
    }
}

fn ring<'c, E: ExecutionSpace>(exec: &E, comm: &'c Comm) -> Result<Halo<'c, u32, 1, E::Memory>> {
    Halo::faces(exec, &Decomposition::new(comm, [comm.size() * LARGE])?.periodic([true]), [LARGE])
}
