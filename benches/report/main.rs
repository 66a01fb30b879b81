//! Draws the chart and fills the tables of `docs/performance.md` from the committed results.

mod chart;

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use regex_lite::{Captures, Regex};

/// A line of `compare`'s output.
struct Row {
    backend: String,
    workload: String,
    granum: f64,
    peer: f64,
    peer_name: String,
}

impl Row {
    fn speed_up(&self) -> f64 {
        self.peer / self.granum
    }
}

fn read(path: &Path) -> Result<Vec<Row>> {
    let row = |fields: csv::Result<HashMap<String, String>>| {
        let mut fields = fields?;
        let mut take = |name| fields.remove(name).with_context(|| format!("no column {name}"));
        Ok(Row {
            backend: take("backend")?,
            workload: take("workload")?,
            granum: take("granum_us")?.parse()?,
            peer: take("peer_us")?.parse()?,
            peer_name: take("peer")?,
        })
    };
    let rows: Result<_> = csv::Reader::from_path(path)?.deserialize().map(row).collect();
    rows.with_context(|| format!("in {}", path.display()))
}

fn microseconds(time: f64) -> String {
    format!("{time:.*}", usize::from(time < 100.0))
}

fn table(rows: impl Iterator<Item = Row>) -> Result<String> {
    let mut text = String::from("| workload | Granum, µs | peer, µs | speed-up | peer |\n");
    text += "|---|--:|--:|--:|---|\n";
    for row in rows {
        let (ours, theirs) = (microseconds(row.granum), microseconds(row.peer));
        let (ratio, loss) = (row.speed_up(), if row.speed_up() < 0.995 { "**" } else { "" });
        let Row { workload, peer_name, .. } = row;
        writeln!(
            text,
            "| `{workload}` | {ours} | {theirs} | {loss}{ratio:.2}{loss} | {peer_name} |"
        )?;
    }
    Ok(text)
}

fn main() -> Result<()> {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (results, docs) = (benches.join("results"), benches.join("../docs"));
    chart::draw(&read(&results.join("compare.csv"))?, &docs.join("performance.svg"))?;

    // A table follows a comment that names its file and its backend.
    let place = Regex::new(r"(<!-- (\S+\.csv) (\w+) -->\n)(?:\|.*\n)*")?;
    let (page, mut failure) = (docs.join("performance.md"), Ok(()));
    let text = fs::read_to_string(&page)?;
    let text = place.replace_all(&text, |found: &Captures<'_>| {
        let rows = read(&results.join(&found[2]));
        let table =
            rows.and_then(|all| table(all.into_iter().filter(|row| row.backend == found[3])));
        found[1].to_owned() + &table.map_err(|error| failure = Err(error)).unwrap_or_default()
    });
    failure?;
    Ok(fs::write(page, &*text)?)
}
