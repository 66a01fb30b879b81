//! Writes a random, well-typed kernel for each seed of `GRANUM_SEEDS`, such as `0..300`: once as
//! device code, and once as plain Rust. A kernel depends on its seed alone.

mod case;
mod expression;
mod number;
mod pattern;
mod repetition;
mod scope;
mod statement;
mod team;
mod template;
mod types;

use std::path::Path;
use std::{env, fs};

use case::{Case, Form};

/// Device compilers take long to start, and more than linear time in the size of a program.
const CASES_PER_LAUNCH: usize = 20;
const TEAM_CASES_PER_LAUNCH: usize = 5;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=GRANUM_SEEDS");
    let seeds = env::var("GRANUM_SEEDS").unwrap_or("0..20".into());
    let ends = seeds.split_once("..").and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let (first, end) = ends.expect("GRANUM_SEEDS must be a range, such as 0..300");
    let (teams, others): (Vec<_>, Vec<_>) =
        (first..end).map(Case::new).partition(|case| case.form == Form::Team);

    let batches = others.chunks(CASES_PER_LAUNCH).chain(teams.chunks(TEAM_CASES_PER_LAUNCH));
    let batches: String = batches.map(batch).collect();
    let device: String = others.iter().chain(&teams).map(Case::device_code).collect();
    let plain: String = others.iter().map(Case::plain_rust).collect();
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("plain.rs"), plain)?;
    fs::write(
        Path::new(&folder).join("device.rs"),
        format!("{device}pub const BATCHES: &[Batch] = &[\n{batches}];\n"),
    )
}

/// One kernel that runs whichever of `cases` a job names.
fn batch(cases: &[Case]) -> String {
    let (mut table, mut kernels, mut arms) = (String::new(), String::new(), String::new());
    for case @ Case { seed, form, .. } in cases {
        let name = format!("case_{seed}");
        let (code, call) = match form {
            Form::Function => {
                (format!("Flat({name}, plain::{name})"), format!("{name}(job.input)"))
            }
            Form::Closure => {
                kernels += &format!("let kernel_{seed} = {name}();\n");
                let code = format!("Flat(|input| {name}().run((input,)), plain::{name})");
                (code, format!("kernel_{seed}.call(job.input)"))
            }
            Form::Team => (format!("Team({name})"), format!("{name}(job.input, team, own, tile)")),
        };
        let source = case.device_code();
        table += &format!("Case {{ seed: {seed}, source: {source:?}, code: Code::{code} }},\n");
        arms += &format!("{seed} => {call},\n");
    }
    let choice = format!("match job.seed {{\n{arms}_ => unreachable!() }}");
    let launch = match cases[0].form {
        Form::Team => format!(
            "launch_teams(gpu, jobs, kernel!(|job: Job, team: Team| \
             in_team(team, job.input, |own, tile| {choice})))"
        ),
        _ => format!("launch(gpu, jobs, kernel!(|job: Job| {choice}))"),
    };
    format!("Batch {{ cases: &[\n{table}], launch: |gpu, jobs| {{\n{kernels}{launch} }} }},\n")
}
