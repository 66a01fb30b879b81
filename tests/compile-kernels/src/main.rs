//! Compiles kernels with the vendors' real compilers, which need no GPU.
//!
//! The files are what the HIP backend writes under `GRANUM_DUMP`, on the stand-in runtime at the
//! architecture's wave size. A kernel's text is the same in every dialect, so they serve NVRTC too.

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use granum_backend_cuda::dialect as cuda;
use granum_backend_hip::dialect as hip;
use granum_gpu::cpp::{Dialect, Toolchain};

const USAGE: &str = "usage: compile-kernels [--deny-spills] sm_NN|gfxNNN FILE...";
/// The newest CUDA and ROCm that the backends know.
const CUDA_MAJOR: u32 = 13;
const ROCM_MAJOR: u32 = 7;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn toolchain(architecture: &str) -> Result<Box<dyn Toolchain>> {
    if let Some(number) = architecture.strip_prefix("sm_") {
        return Ok(Box::new(cuda::Compiler::find(number.parse()?, CUDA_MAJOR)?));
    }
    let find = |major| hip::Compiler::find(architecture, major);
    Ok(Box::new(find(ROCM_MAJOR).or_else(|_| find(ROCM_MAJOR - 1))?.with_resource_usage()))
}

/// The vector registers that hipRTC's log says went to memory. Scalar ones spill only to lanes of
/// vector registers.
fn spills(log: &str) -> Option<u32> {
    log.split_once("VGPRs Spill: ")?.1.split_whitespace().next()?.parse().ok()
}

fn check(toolchain: &dyn Toolchain, path: &str, deny_spills: bool) -> Result<()> {
    let source = fs::read_to_string(path)?;
    let (before, after) = source.split_once(hip::HipDialect.prelude()).ok_or("not a HIP kernel")?;
    let source = [before, toolchain.dialect().prelude(), after].concat();
    let log = toolchain.compile(path, source.as_bytes())?.log;
    match spills(&log) {
        Some(count @ 1..) if deny_spills => Err(format!("{count} registers spill").into()),
        None if deny_spills => Err("the compiler does not say what spills".into()),
        _ => Ok(()),
    }
}

fn run() -> Result<()> {
    let mut arguments = env::args().skip(1).peekable();
    let deny_spills = arguments.next_if_eq("--deny-spills").is_some();
    let architecture = arguments.next().ok_or(USAGE)?;
    let paths: Vec<_> = arguments.collect();
    if paths.is_empty() {
        return Err(USAGE.into());
    }
    let toolchain = toolchain(&architecture)?;
    let mut failures = 0;
    for path in &paths {
        if let Err(error) = check(&*toolchain, path, deny_spills) {
            eprintln!("{path}: {error}");
            failures += 1;
        }
    }
    if failures > 0 {
        return Err(format!("{failures} of {} kernels fail on {architecture}", paths.len()).into());
    }
    println!("{} kernels compile for {architecture}", paths.len());
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn spills_are_read_from_the_log() {
    let log = "remark: SGPRs Spill: 3 [-Rpass]\nremark: VGPRs Spill: 12 [-Rpass]";
    assert_eq!((spills(log), spills("")), (Some(12), None));
}
