//! The kernels that have been launched: each is checked for portability once, and has a cost.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::LazyLock;

use granum::language::Entry;
use granum::lower::{Grid, Target, lower};
use granum::{Error, Kernel, Properties, Result};
use parking_lot::Mutex;

use crate::schedule::Cost;

/// The warp width of the GPU that kernels are checked for.
pub(crate) const WARP_WIDTH: u32 = 32;
/// How a flat kernel is launched on that GPU.
pub(crate) const FLAT: Grid = Grid::Range(256);
/// Beyond this, a team's private values would exhaust memory.
const MAX_TEAM_SIZE: u32 = 1 << 20;
/// The slots of each thread's cache. A prime, since keys are aligned addresses.
const RECENT: usize = 127;

type Key = (usize, Grid);

static KNOWN: LazyLock<Mutex<HashMap<Key, &'static Cost>>> = LazyLock::new(Mutex::default);

thread_local! {
    static CACHE: [Cell<Option<(Key, &'static Cost)>>; RECENT] =
        const { [const { Cell::new(None) }; RECENT] };
}

/// The cost record of a kernel, if it could run on a GPU. This instantiates no native code.
#[inline]
pub(crate) fn admit<A, K: Kernel<A>>(label: &str, _: &K, grid: Grid) -> Result<&'static Cost> {
    look_up(label, Entry::of::<A, K>(), grid)
}

fn look_up(label: &str, entry: Entry, grid: Grid) -> Result<&'static Cost> {
    let key = (entry.key(), grid.class());
    CACHE.with(|cache| {
        let slot = &cache[entry.key() % RECENT];
        if let Some((_, cost)) = slot.get().filter(|&(cached, _)| cached == key) {
            return Ok(cost);
        }
        let known = KNOWN.lock().get(&key).copied();
        let cost = known.map_or_else(|| register(label, entry, grid), Ok)?;
        slot.set(Some((key, cost)));
        Ok(cost)
    })
}

#[cold]
fn register(label: &str, entry: Entry, grid: Grid) -> Result<&'static Cost> {
    if let Grid::Teams(shape) = grid
        && shape.size > MAX_TEAM_SIZE
    {
        let need = format!("teams of more than {MAX_TEAM_SIZE} lanes");
        return Err(Error::Unsupported { kernel: label.into(), need, device: "rayon".into() });
    }
    let program = lower(label, entry, grid, &Target::new(WARP_WIDTH))?;
    Ok(*KNOWN.lock().entry((entry.key(), grid.class())).or_insert_with(|| {
        if let Some(excess) = excess(grid, program.scratch_bytes as usize) {
            // A closed standard error is no reason to fail the launch.
            _ = writeln!(io::stderr(), "granum: warning: kernel `{label}` has {excess}");
        }
        Box::leak(Box::default())
    }))
}

/// How a launch goes beyond what every GPU offers, if it does.
fn excess(grid: Grid, scratch_bytes: usize) -> Option<String> {
    let Grid::Teams(shape) = grid else { return None };
    let scratch_limit =
        if shape.large_scratch { usize::MAX } else { Properties::PORTABLE_SCRATCH_BYTES };
    let amounts = [
        (shape.size as usize, Properties::PORTABLE_TEAM_SIZE, "lanes"),
        (scratch_bytes, scratch_limit, "bytes of scratch"),
    ];
    let over = amounts.into_iter().filter(|(amount, limit, _)| amount > limit);
    over.map(|(amount, limit, unit)| format!("{amount} {unit} a team, and some GPUs allow {limit}"))
        .reduce(|first, second| format!("{first}; and {second}"))
}

#[cfg(test)]
mod tests {
    use granum::TeamShape;

    use super::*;

    #[test]
    fn only_what_passes_a_portable_limit_is_excess() {
        let teams =
            |size, large_scratch| Grid::Teams(TeamShape { large_scratch, ..TeamShape::new(size) });
        assert_eq!(excess(teams(1024, false), 32 << 10), None);
        assert_eq!(excess(teams(1024, true), 64 << 10), None);
        assert!(excess(teams(1025, false), 0).unwrap().starts_with("1025 lanes"));
        assert!(excess(teams(1, false), 32769).unwrap().starts_with("32769 bytes of scratch"));
    }
}
