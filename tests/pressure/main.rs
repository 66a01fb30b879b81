//! What a long job on a full machine meets, and a new user's accidents.
//!
//! These tests measure the process's memory, so they take turns.

mod accidents;
#[path = "../common/mod.rs"]
mod common;
#[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
mod driver;
mod memory;
mod meter;

use std::sync::{Mutex, PoisonError};

use granum::prelude::*;
use granum::{Error, Result};

/// The one type of space that the tests are compiled for.
type Space = cfg_select! {
    any(feature = "cuda", feature = "hip", feature = "vulkan") => granum::AnyGpu,
    _ => Rayon,
};

/// Runs `test` alone, on a space whose memory [`meter`] watches.
fn alone(test: impl FnOnce(&Space) -> Result<()>) -> Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    meter::refuse(0, 0);
    cfg_select! {
        any(feature = "cuda", feature = "hip", feature = "vulkan") => {
            driver::open()?.map_or(Ok(()), |exec| test(&exec))
        }
        _ => { test(&Rayon::new()) }
    }
}

/// `full`, or a five-hundredth of it on a slow device.
fn rounds(exec: &Space, full: usize) -> usize {
    if common::is_slow(exec) { full / 500 } else { full }
}

fn increment(exec: &Space, x: &mut View<u32, 1, Memory>) -> Result<()> {
    exec.parallel_for(x, kernel!(|_, x| *x += 1))
}

type Memory = <Space as granum::space::Backend>::Memory;

#[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
#[test]
fn prepared_kernels_are_loaded_once_and_wait_for_their_launches() -> Result<()> {
    alone(|exec| {
        let mut x = View::<u32, 1, _>::zeros(exec, "x", [1])?;
        let (total, teams) = (x.atomic(), || Teams::new(3, 32));
        let ones = kernel!(|team: Team| _ = team.single(|| total.fetch_add(0, 1)));
        let tens = kernel!(|team: Team| _ = team.single(|| total.fetch_add(0, 10)));
        let too_wide = || Teams::new(1, 1 << 20);
        let loads = || driver::LOADS.load(std::sync::atomic::Ordering::SeqCst);
        let before = loads();
        let launches = [teams().upcoming(exec, ones)?, teams().upcoming(exec, tens)?];
        exec.prepare(launches.into_iter().chain(too_wide().upcoming(exec, ones)));
        assert_eq!(loads() - before, 2);
        exec.parallel_for(teams(), ones)?;
        exec.parallel_for(teams(), tens)?;
        exec.prepare(launches);
        assert_eq!(loads() - before, 2);
        assert!(matches!(exec.parallel_for(too_wide(), ones), Err(Error::Unsupported { .. })));
        assert_eq!(x.to_vec()?, [33]);
        Ok(())
    })
}
