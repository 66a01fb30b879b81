//! Times Granum and its peers on the same inputs, checks that their results agree, and writes CSV.
//!
//! To add a row, give [`table::Table::add`] a name, a peer and a function in its family's file
//! under `rows/`.

#![cfg_attr(
    not(all(feature = "cpu", any(feature = "cuda", feature = "vulkan", feature = "hip"))),
    allow(dead_code, reason = "each backend uses its own rows and peers")
)]

mod cpu_sorts;
mod input;
mod measure;
mod programs;
mod rows;
mod session;
mod table;

use std::process::ExitCode;

use anyhow::{Result, bail};
#[cfg(any(feature = "cuda", feature = "vulkan", feature = "hip"))]
use granum::AnyGpu;
use granum::prelude::*;
use regex_lite::Regex;

use crate::session::Session;

const USAGE: &str = "\
Usage: cargo bench --bench compare [--features cuda,vulkan] -- [OPTIONS] [REGEX]...

Runs the rows whose \"backend/workload\" contains a REGEX (all, if none is given), in which a `^`
after a digit stands for itself. Writes CSV to standard output and progress to standard error.

  --beyond       add odd and tenfold sizes, other keys and layouts, and first calls
  --alone        run no peer, and so check no result
  --list         name the rows, and run nothing
  --build-peers  compile the C++ peers whose file name contains a REGEX, and run nothing

  GRANUM_PEERS   the folder of compiled peers, which can be filled on another machine
  CUDACXX, CUDAARCHS, CXX, PYTHON
                 nvcc, its architecture (such as 90), g++, and a Python with NumPy";

/// The command line.
struct Options {
    patterns: Vec<Regex>,
    beyond: bool,
    alone: bool,
    list: bool,
}

impl Options {
    fn parse(mut arguments: pico_args::Arguments) -> Result<Self> {
        let [beyond, alone, list, _from_cargo] =
            ["--beyond", "--alone", "--list", "--bench"].map(|flag| arguments.contains(flag));
        let power = Regex::new(r"(\d)\^")?;
        let mut patterns = Vec::new();
        while let Some(pattern) = arguments.opt_free_from_str::<String>()? {
            if pattern.starts_with('-') {
                bail!("there is no option {pattern}\n\n{USAGE}");
            }
            patterns.push(Regex::new(&power.replace_all(&pattern, r"${1}\^"))?);
        }
        Ok(Self { patterns, beyond, alone, list })
    }

    fn selects(&self, name: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.is_match(name))
    }
}

fn run() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let build_peers = arguments.contains("--build-peers");
    let options = Options::parse(arguments)?;
    if build_peers {
        let mut selected = programs::COMPILED.iter().filter(|peer| options.selects(peer.file));
        return selected.try_for_each(|peer| peer.build().map(drop));
    }
    let mut session = Session::new(&options)?;
    // All GPU rows share one type of space, so that they are compiled once.
    #[cfg(feature = "cuda")]
    session.run("cuda", || Cuda::new(0).map(AnyGpu::from), rows::gpu)?;
    #[cfg(all(feature = "vulkan", feature = "cuda"))]
    session.run_against_cuda("vulkan", || Vulkan::new(0).map(AnyGpu::from), rows::gpu)?;
    #[cfg(all(feature = "vulkan", not(feature = "cuda")))]
    session.run_without_peer("vulkan", || Vulkan::new(0).map(AnyGpu::from), rows::gpu)?;
    #[cfg(feature = "hip")]
    session.run_without_peer("hip", || Hip::new(0).map(AnyGpu::from), rows::gpu)?;
    #[cfg(feature = "cpu")]
    session.run("rayon", || Ok(Rayon::new()), rows::cpu)?;
    session.finish()
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
