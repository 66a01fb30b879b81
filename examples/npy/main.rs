//! Sorts, sums and searches one-dimensional NumPy files of any integer or float type, with NumPy's
//! results.
//!
//! ```sh
//! cargo run --release --example npy -- sort IN.npy OUT.npy
//! ```

mod file;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use granum::algorithms::sort::RadixKey;
use granum::prelude::*;
use granum::reducer::Summand;
use npyz::{AutoSerialize, TypeChar};

use crate::file::{Array, Element, with_element};

const USAGE: &str = "\
usage: npy sort IN.npy OUT.npy                      numpy.sort
       npy sum IN.npy                               numpy.sum
       npy search SORTED.npy NEEDLES.npy OUT.npy    numpy.searchsorted";

enum Command<'a> {
    Sort { input: Array, output: &'a Path },
    Sum { input: Array },
    Search { sorted: Array, needles: Array, output: &'a Path },
}

impl<'a> Command<'a> {
    fn read(arguments: &'a [PathBuf]) -> Result<Self> {
        let Some((name, paths)) = arguments.split_first() else { bail!("no command\n{USAGE}") };
        Ok(match (name.to_str(), paths) {
            (Some("sort"), [input, output]) => Self::Sort { input: Array::read(input)?, output },
            (Some("sum"), [input]) => Self::Sum { input: Array::read(input)? },
            (Some("search"), [sorted, needles, output]) => Self::Search {
                sorted: Array::read(sorted)?,
                needles: Array::read(needles)?,
                output,
            },
            (Some("sort" | "sum" | "search"), _) => bail!("wrong number of files\n{USAGE}"),
            _ => bail!("there is no command {}\n{USAGE}", name.display()),
        })
    }

    /// Runs it, and returns the line to print.
    fn run<E: ExecutionSpace>(&self, exec: &E) -> Result<String> {
        eprintln!("device: {}", exec.properties().name);
        match self {
            Self::Sort { input, output } => {
                with_element!(input, |T| sort_file::<T>(exec, input, output))
            }
            Self::Sum { input } => with_element!(input, |T| sum_file::<T>(exec, input)),
            Self::Search { sorted, needles, output } => {
                // NumPy compares different types in their common type. That either holds both
                // exactly, and so gives the results of the widest of its kind, or is `f64`.
                let both = |test: fn(&Array) -> bool| test(sorted) && test(needles);
                if sorted.element() == needles.element() {
                    with_element!(sorted, |T| search_files::<T>(exec, sorted, needles, output))
                } else if both(|array| array.element().0 == TypeChar::Uint) {
                    search_files::<u64>(exec, sorted, needles, output)
                } else if both(|array| {
                    matches!(array.element(), (TypeChar::Int, _) | (TypeChar::Uint, ..8))
                }) {
                    search_files::<i64>(exec, sorted, needles, output)
                } else {
                    search_files::<f64>(exec, sorted, needles, output)
                }
            }
        }
    }
}

fn sort_file<T: Element>(
    exec: &impl ExecutionSpace,
    input: &Array,
    output: &Path,
) -> Result<String> {
    let mut keys = View::from_slice(exec, "keys", &input.items::<T>()?)?;
    sort(exec, &mut keys)?;
    file::write(output, input.dtype(), &keys.to_vec()?)?;
    Ok(format!("sorted {} items into {}", keys.len(), output.display()))
}

fn sum_file<T: Element<Total: Summand>>(
    exec: &impl ExecutionSpace,
    input: &Array,
) -> Result<String> {
    let items = View::from_slice(exec, "items", &input.items::<T>()?)?;
    let sum =
        exec.parallel_reduce(0..items.len(), Sum, kernel!(|i| items[i].cast::<T::Total>()))?;
    Ok(format!("{sum:?}"))
}

fn search_files<T: Element>(
    exec: &impl ExecutionSpace,
    sorted: &Array,
    needles: &Array,
    output: &Path,
) -> Result<String> {
    let keys = View::from_slice(exec, "sorted", &sorted.items::<T>()?)?;
    let descends = kernel!(|i: usize| {
        let descends = i > 0 && RadixKey::to_ordered(keys[i - 1]) > RadixKey::to_ordered(keys[i]);
        if descends { i } else { usize::MAX }
    });
    if let descent @ ..usize::MAX = exec.parallel_reduce(0..keys.len(), Min, descends)? {
        let path = sorted.path().display();
        bail!("{path}: it is not sorted: item {descent} belongs before item {}", descent - 1);
    }
    let needles = View::from_slice(exec, "needles", &needles.items::<T>()?)?;
    let mut positions = View::<i64, 1, _>::zeros(exec, "positions", [needles.len()])?;
    lower_bound(exec, &keys, &needles, &mut positions)?;
    file::write(output, i64::default_dtype(), &positions.to_vec()?)?;
    Ok(format!("wrote {} positions to {}", positions.len(), output.display()))
}

fn run(arguments: &[PathBuf]) -> Result<String> {
    if matches!(arguments, [flag] if flag == "-h" || flag == "--help") {
        return Ok(USAGE.into());
    }
    let command = Command::read(arguments)?;
    with_backend!(|exec| command.run(exec))
}

fn main() -> ExitCode {
    match run(&std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()) {
        Ok(line) => {
            println!("{line}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
