//! Containers, and the safe writes whose places depend on data.

mod append;
mod bitset;
#[path = "../common/mod.rs"]
mod common;
mod dual;
mod indices;
mod map;
mod scatter;

use common::*;
use granum::prelude::*;

/// The size of a test: `full` except on emulated devices.
fn size(exec: &impl ExecutionSpace, full: usize) -> usize {
    if is_reduced(exec) { 1000 } else { full }
}

/// Checks that `launched`, or the next fence, reports an error that has this text.
#[track_caller]
fn expect_error<T>(exec: &impl ExecutionSpace, launched: Result<T>, text: &str) {
    let error = launched.and_then(|_| exec.fence()).expect_err(text).to_string();
    assert!(error.contains(text), "`{error}` lacks `{text}`");
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}
