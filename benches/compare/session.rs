//! Runs the selected rows, checks them, and reports them.

use std::collections::HashMap;
use std::io::{Stdout, stdout};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use granum::prelude::*;

use crate::Options;
use crate::measure::Outcome;
use crate::programs::Programs;
use crate::table::{Row, Table};

const COLUMNS: [&str; 7] =
    ["backend", "workload", "granum_us", "peer_us", "speed_up", "peer", "device"];

pub struct Session<'a> {
    options: &'a Options,
    programs: Programs,
    csv: csv::Writer<Stdout>,
    /// Granum's checked outcomes, by backend and workload.
    outcomes: HashMap<(&'static str, String), Outcome>,
    selected: usize,
    failed: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let mut csv = csv::Writer::from_writer(stdout());
        if !options.list {
            csv.write_record(COLUMNS)?;
        }
        let (programs, outcomes, failed) = Default::default();
        Ok(Self { options, programs, csv, outcomes, selected: 0, failed })
    }

    /// Runs a backend's rows against their own peers.
    pub fn run<E: ExecutionSpace>(
        &mut self,
        backend: &'static str,
        open: fn() -> granum::Result<E>,
        rows: fn(&mut Table<E>),
    ) -> Result<()> {
        self.run_against(backend, open, rows, |session, row| (row.peer)(&mut session.programs))
    }

    /// Runs a backend's rows against Granum on CUDA, which is itself checked against their peers.
    #[cfg(all(feature = "vulkan", feature = "cuda"))]
    pub fn run_against_cuda<E: ExecutionSpace>(
        &mut self,
        backend: &'static str,
        open: fn() -> granum::Result<E>,
        rows: fn(&mut Table<E>),
    ) -> Result<()> {
        let twins = self.rows(crate::rows::gpu);
        let cuda = std::cell::LazyCell::new(|| Cuda::new(0).map(granum::AnyGpu::from));
        self.run_against(backend, open, rows, |session, row| {
            let outcome = match session.outcomes.get(&("cuda", row.name.clone())) {
                Some(outcome) => *outcome,
                None => {
                    let twin = twins.iter().find(|twin| twin.name == row.name);
                    let twin = twin.context("CUDA has no such row")?;
                    let outcome = (twin.granum)(&cuda.clone()?)?;
                    outcome.check((twin.peer)(&mut session.programs)?.1).context("on CUDA")?;
                    outcome
                }
            };
            Ok(("Granum on CUDA", outcome))
        })
    }

    /// Runs the rows of a backend that has no peer in this build.
    #[cfg(any(feature = "hip", all(feature = "vulkan", not(feature = "cuda"))))]
    pub fn run_without_peer<E: ExecutionSpace>(
        &mut self,
        backend: &'static str,
        open: fn() -> granum::Result<E>,
        rows: fn(&mut Table<E>),
    ) -> Result<()> {
        self.run_against(backend, open, rows, |_, _| {
            bail!(
                "{backend} has no peer in this build; pass --alone (Vulkan's needs --features cuda)"
            )
        })
    }

    fn rows<E>(&self, fill: fn(&mut Table<E>)) -> Vec<Row<E>> {
        let mut table = Table { rows: Vec::new(), beyond: self.options.beyond };
        fill(&mut table);
        table.rows
    }

    fn run_against<E: ExecutionSpace>(
        &mut self,
        backend: &'static str,
        open: fn() -> granum::Result<E>,
        rows: fn(&mut Table<E>),
        peer: impl Fn(&mut Self, &Row<E>) -> Result<(&'static str, Outcome)>,
    ) -> Result<()> {
        let id = |row: &Row<E>| format!("{backend}/{}", row.name);
        let mut rows = self.rows(rows);
        rows.retain(|row| self.options.selects(&id(row)));
        self.selected += rows.len();
        if self.options.list || rows.is_empty() {
            rows.iter().for_each(|row| println!("{}", id(row)));
            return Ok(());
        }
        if cfg!(debug_assertions) && backend == "rayon" && !self.options.alone {
            eprintln!("warning: this is not an optimised build, so CPU times mean little");
        }
        let exec = open()?;
        for row in &rows {
            // One row's failure does not cost the others' results.
            if let Err(error) = self.run_row(&exec, row, &peer) {
                eprintln!("{} FAILED: {error:#}", id(row));
                self.failed.push(id(row));
            }
        }
        Ok(())
    }

    fn run_row<E: ExecutionSpace>(
        &mut self,
        exec: &E,
        row: &Row<E>,
        peer: impl Fn(&mut Self, &Row<E>) -> Result<(&'static str, Outcome)>,
    ) -> Result<()> {
        let (start, properties) = (Instant::now(), exec.properties());
        let (backend, name) = (properties.backend, &row.name);
        let peer = (!self.options.alone).then(|| peer(self, row)).transpose();
        let granum = (row.granum)(exec)?;
        let peer = peer.with_context(|| format!("{:.3} us, unchecked", granum.microseconds))?;
        let [time, mut peer_time, mut ratio, mut peer_name] =
            [&format!("{:.3}", granum.microseconds), "", "", ""].map(String::from);
        if let Some((name, peer)) = peer {
            granum.check(peer)?;
            peer_time = format!("{:.3}", peer.microseconds);
            ratio = format!("{:.3}", peer.microseconds / granum.microseconds);
            peer_name = name.into();
        }
        let (device, seconds) = (&properties.name, start.elapsed().as_secs_f64());
        eprintln!(
            "{backend}/{name:32} {time:>11} us {peer_time:>11} us {ratio:>7}x {peer_name} ({seconds:.1} s)"
        );
        let device = format!("{device} ({} units)", properties.compute_units);
        self.csv.write_record([backend, name, &time, &peer_time, &ratio, &peer_name, &device])?;
        self.csv.flush()?;
        self.outcomes.insert((backend, name.clone()), granum);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.selected > 0, "no row matches; --list names them");
        if !self.failed.is_empty() {
            bail!("these rows failed: {}", self.failed.join(", "));
        }
        Ok(())
    }
}
