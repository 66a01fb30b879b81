//! Programs that must not compile.
//!
//! In each file of `refusals/`, a comment `//~ text` expects an error on its line that contains the
//! text, and `//~? text` expects one anywhere. Any other error fails the test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The latest build of the library, which Cargo keeps beside this program.
fn library(folder: &Path) -> PathBuf {
    let is_granum = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libgranum-") && name.ends_with(".rlib")
    };
    let builds = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(is_granum);
    builds
        .max_by_key(|path| path.metadata().unwrap().modified().unwrap())
        .expect("a build of granum")
}

/// The errors that rustc reports for `case`, each on one line.
fn errors(case: &Path) -> Vec<String> {
    let program = env::current_exe().unwrap();
    let folder = program.parent().unwrap();
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=obj",
            "--error-format=short",
            "-Awarnings",
        ])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("-Ldependency={}", folder.display()))
        .arg(format!("--extern=granum={}", library(folder).display()))
        .arg(case)
        .output()
        .expect("rustc runs");
    let report = String::from_utf8_lossy(&output.stderr);
    let is_error = |line: &&str| {
        line.contains("error") && !line.contains("aborting") && !line.contains("--explain")
    };
    report
        .lines()
        .filter(is_error)
        .filter(|line| !line.starts_with("Some errors"))
        .map(Into::into)
        .collect()
}

#[test]
fn each_mistake_is_refused_at_its_line() {
    let mut problems = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/refusals")).unwrap() {
        let case = entry.unwrap().path();
        let (source, errors) = (fs::read_to_string(&case).unwrap(), errors(&case));
        let expected = (1..).zip(source.lines()).filter_map(|(number, line)| {
            let text = line.split_once("//~")?.1;
            let place = if text.starts_with('?') {
                String::new()
            } else {
                format!("{}:{number}:", case.display())
            };
            Some((place, text.trim_start_matches('?').trim()))
        });
        let expected: Vec<_> = expected.collect();
        assert!(!expected.is_empty(), "{} expects nothing", case.display());
        for (place, text) in &expected {
            if !errors.iter().any(|error| error.starts_with(place) && error.contains(text)) {
                problems.push(format!("missing: {place} {text}"));
            }
        }
        for error in &errors {
            if !expected.iter().any(|(place, _)| error.starts_with(place)) {
                problems.push(format!("unexpected: {error}"));
            }
        }
        println!("{}", errors.join("\n"));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
