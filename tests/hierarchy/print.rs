//! `println!` and its kin. The kernels run in a child process, whose output is the result.

use std::collections::HashSet;
use std::env;
use std::process::Command;

use granum::prelude::*;

use crate::common::*;

const NAME: &str = "\"*/ %s\\";
/// More than a GPU's buffer holds.
const FLOOD: usize = 20_000;

#[device]
fn show(pair: &Pair<i8>) {
    println!("> {pair:?} {} {NAME}", "%n");
}

fn kernels(exec: &impl ExecutionSpace) -> Result<()> {
    let (width, mut x) = (7_usize, View::from_slice(exec, "x", &[1.5_f64])?);
    let graph = exec.capture(|exec| {
        exec.parallel_for(
            &mut x,
            kernel!(|i, x| {
                *x *= 2.0;
                print!("> {{{i}}} {x:>width$.2} {0:#x} ", u64::MAX - i as u64);
                println!(
                    "{:?} {half} {:.*e}",
                    ([i == 0, false], -0.0_f32 * *x as f32),
                    1,
                    x,
                    half = f16::from_f64(*x)
                );
            }),
        )
    })?;
    graph.replay()?;
    graph.replay()?;

    exec.parallel_for(
        Teams::new(1, 64).vector_width(32),
        kernel!(|team| {
            show(&Pair(-1, team.size() as i8));
            team.threads().for_each(0..2, |thread, _| eprintln!("> a thread of {}", thread.size()));
            team.for_each(0..3, |_| println!("> a lane"));
            println!();
        }),
    )?;

    let faulty = exec.parallel_for(
        9..10,
        kernel!(|i| {
            println!("> before index {i}");
            println!("> after {}", x[i]);
        }),
    );
    assert!(matches!(faulty.and(exec.fence()), Err(Error::Fault { .. })));

    let flood = kernel!(|i: usize| println!("flood {:?}", [i; 30]));
    exec.parallel_for(0..FLOOD, flood)?;
    exec.fence()?;
    // Nothing waits for this one before its instance is dropped.
    exec.instance()?.parallel_for(FLOOD..FLOOD + 1, flood)
}

#[test]
fn kernels_print_what_the_host_would() -> Result<()> {
    if env::var_os("GRANUM_TEST_CHILD").is_some() {
        println!();
        return with_backend!(|exec| kernels(exec));
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let child =
        child.args(["kernels_print", "--nocapture"]).env("GRANUM_TEST_CHILD", "").output().unwrap();
    let [out, errors] = [child.stdout, child.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(child.status.success(), "{errors}");
    let marked = |text: &str| -> Vec<String> {
        text.lines().filter_map(|line| line.strip_prefix("> ")).map(String::from).collect()
    };
    assert_eq!(
        marked(&out),
        [
            "{0}    3.00 0xffffffffffffffff ([true, false], -0.0) 3 3.0e0",
            "{0}    6.00 0xffffffffffffffff ([true, false], -0.0) 6 6.0e0",
            r#"Pair(-1, 64) %n "*/ %s\"#,
            "a lane",
            "a lane",
            "a lane",
            "before index 9",
        ]
    );
    assert_eq!(marked(&errors), ["a thread of 32"; 2]);

    let mut missing: HashSet<_> = (0..=FLOOD).map(|i| format!("flood {:?}", [i; 30])).collect();
    for line in out.lines().filter(|line| line.starts_with("flood")) {
        assert!(missing.remove(line), "{line}");
    }
    assert!(!missing.contains(&format!("flood {:?}", [FLOOD; 30])));
    let warning = format!("warning: {} lines that kernels printed", missing.len());
    assert_eq!(errors.contains(&warning), !missing.is_empty(), "{errors}");
    Ok(())
}
