//! Names and labels change nothing, whatever they hide and whatever they are made of.

use std::collections::HashSet;
use std::process::Command;
use std::{env, fs};

use granum::prelude::*;
use granum::{DeviceKind, Error, FaultCause, Result};

use crate::harness::{evaluate, properties};

programs! {
    tests: foreign_words, namesakes_in_std;

    types {
        #[derive(Clone, Copy, DeviceType)]
        pub struct Template<'p, 'any> {
            pub class: &'p i32,
            pub r#typeof: &'any i32,
        }

        #[derive(Clone, Copy, DeviceType)]
        pub enum Größe {
            Box(i32),
            Arc(i32),
        }

        pub mod cmp {
            #[granum::device]
            pub fn max(a: i32, b: i32) -> i32 {
                a * 100 + b
            }
        }

        pub mod array {
            #[granum::device]
            pub fn first<T: Copy>(items: [T; 2]) -> T {
                items[0]
            }
        }
    }

    code {
        pub fn foreign_words(int: i32, 变量: i32) -> i32 {
            let this = Template { class: &int, r#typeof: &变量 };
            let mut v1 = 0;
            'goto: for r#unsigned in 0..3 {
                'end1: for m0 in 0..3 {
                    match (*this.class, *this.r#typeof) {
                        (r#é, 0) | (0, é) if é > m0 => continue 'r#goto,
                        (_, double) if double == unsigned => break 'r#end1,
                        _ => v1 = v1 * 2 + m0,
                    }
                }
            }
            let is_odd = 'r#if: {
                if int < 0 {
                    break 'r#if matches!(v1 % 2, 1);
                }
                false
            };
            v1 * 2 + is_odd as i32
        }

        pub fn namesakes_in_std(a: i32, b: i32) -> i32 {
            use std::mem;
            let shape = if a < b { Größe::Box(cmp::max(a, b)) } else { Größe::Arc(b) };
            let (Größe::Box(mut size) | Größe::Arc(mut size)) = shape;
            mem::replace(&mut size, array::first([a, b])) * 32 + std::cmp::max(size, b)
        }
    }
}

#[test]
fn a_macros_names_are_not_its_callers() -> Result<()> {
    macro_rules! around {
        ($x:ident, $label:tt, $leave:expr) => {
            kernel!(|(x, $x): (u64, u64)| {
                let left = $label: {
                    'block: {
                        $leave;
                        break 'block;
                    }
                    0
                };
                [x, $x, left]
            })
        };
    }
    let kernel = around!(x, 'block, if x > 0 { break 'block x });
    assert_eq!(with_backend!(|exec| evaluate(exec, &[(1, 2)], kernel))?, [[1, 2, 2]]);
    Ok(())
}

#[test]
fn captures_keep_their_own_names() -> Result<()> {
    let (pair, r#class) = ((1_u64, 2_u64), 3_u64);
    let kernel = kernel!(|captured1: u64| [pair.1, captured1, r#class, class]);
    assert_eq!(with_backend!(|exec| evaluate(exec, &[7], kernel))?, [[2, 7, 3, 3]]);
    Ok(())
}

/// Passes a macro the text that no output may be confused by.
macro_rules! with_awkward_text {
    ($then:ident) => {
        $then!("../..\\é 变 \"*/ // /*\n#error %s %n {{}} ??/ R\"(\0\r'$(x)\\")
    };
}

macro_rules! text {
    ($text:literal) => {
        $text
    };
}

const AWKWARD: &str = with_awkward_text!(text);

fn launch_with_both_labels(exec: &impl ExecutionSpace) -> Result<()> {
    macro_rules! labelled {
        ($text:literal) => {
            kernel!($text, |_: usize, x: &mut u32| {
                assert!(*x < 2, $text);
                *x += 1;
            })
        };
    }
    let (mut x, awkward) = (View::zeros(exec, AWKWARD, [1])?, with_awkward_text!(labelled));
    exec.parallel_for(&mut x, labelled!("plain"))?;
    exec.parallel_for(&mut x, awkward)?;
    assert_eq!(x.to_vec()?, [2]);
    let result = exec.parallel_for(&mut x, awkward).and_then(|()| exec.fence());
    let Err(Error::Fault { kernel, fault }) = result else { panic!("no fault: {result:?}") };
    assert_eq!((&*kernel, fault.cause), (AWKWARD, FaultCause::Assertion(AWKWARD)));
    Ok(())
}

#[test]
fn errors_keep_labels_and_messages() -> Result<()> {
    with_backend!(|exec| launch_with_both_labels(exec))
}

#[test]
fn labels_stay_out_of_sources_and_paths() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (dumps, trace) = (folder.path().join("a/b/dumps"), folder.path().join("trace.json"));
    fs::create_dir_all(&dumps)?;
    let output = Command::new(env::current_exe()?)
        .args(["--exact", "names::errors_keep_labels_and_messages"])
        .envs([("GRANUM_DUMP", &dumps), ("GRANUM_TRACE", &trace)])
        .output()?;
    assert!(output.status.success(), "{output:?}");

    let events: Vec<serde_json::Value> = serde_json::from_str(&fs::read_to_string(trace)?)?;
    assert!(events.iter().any(|event| event["name"] == AWKWARD));

    let (mut files, mut sources) = (0, HashSet::new());
    for entry in fs::read_dir(&dumps)? {
        let path = entry?.path();
        let stem = path.file_stem().expect("a name").to_string_lossy();
        assert!(stem.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{stem}");
        files += 1;
        sources.insert(fs::read(&path)?);
    }
    let expected = if properties().kind == DeviceKind::Cpu { (0, 0) } else { (2, 1) };
    assert_eq!((files, sources.len()), expected, "both labels give one source");
    Ok(())
}
