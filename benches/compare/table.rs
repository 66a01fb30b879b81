//! What a row is.

use anyhow::Result;

use crate::measure::Outcome;
use crate::programs::{Program, Programs};

/// Runs what Granum is held against, and names it.
pub type Peer = Box<dyn Fn(&mut Programs) -> Result<(&'static str, Outcome)>>;

/// Runs Granum's side of a row.
pub type Workload<E> = Box<dyn Fn(&E) -> Result<Outcome>>;

/// The peer that answers `request` in `program`.
pub fn ask(name: &'static str, program: &'static Program, request: String) -> Peer {
    Box::new(move |programs| Ok((name, programs.ask(program, &request)?)))
}

pub struct Row<E> {
    pub name: String,
    pub peer: Peer,
    pub granum: Workload<E>,
}

/// A backend's rows.
pub struct Table<E> {
    pub rows: Vec<Row<E>>,
    /// Whether rows for odd sizes and other distributions are wanted.
    pub beyond: bool,
}

impl<E> Table<E> {
    /// `cases` if `--beyond` is given, and otherwise none.
    pub fn beyond<'a, T>(&self, cases: &'a [T]) -> &'a [T] {
        if self.beyond { cases } else { &[] }
    }

    pub fn add(
        &mut self,
        name: impl Into<String>,
        peer: Peer,
        granum: impl Fn(&E) -> Result<Outcome> + 'static,
    ) {
        self.rows.push(Row { name: name.into(), peer, granum: Box::new(granum) });
    }
}

/// Ten times the usual length, at which `--beyond` shows whether costs grow in proportion.
pub const TENFOLD: usize = 10 << 26;

/// A length as rows' names spell it.
pub fn spelled(len: usize) -> String {
    if len == TENFOLD {
        format!("10x{}", spelled(len / 10))
    } else if len.is_power_of_two() && len != 4096 {
        format!("2^{}", len.ilog2())
    } else {
        len.to_string()
    }
}
