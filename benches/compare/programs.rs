//! The peers that are programs of their own. Their sources are embedded, compiled on first use,
//! and run as child processes that answer a line with a line.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};

use crate::measure::Outcome;

/// Longer than OpenMP's threads keep their cores after a loop, when they would slow the next side.
const OPENMP_SPIN: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Hash, PartialEq)]
enum Language {
    Cuda,
    /// C++ with OpenMP, for the processor that compiles it.
    Native,
    /// C++ with OpenMP, for any processor of its family with AVX2, so that it can be built where
    /// its headers are.
    Portable,
    Python,
}

#[derive(Hash)]
pub struct Program {
    pub file: &'static str,
    source: &'static str,
    language: Language,
}

macro_rules! program {
    ($file:literal, $language:ident) => {
        Program {
            file: $file,
            source: include_str!(concat!("../peers/", $file)),
            language: Language::$language,
        }
    };
}

pub const STREAM: &Program = &program!("stream.cu", Cuda);
pub const RADIX: &Program = &program!("radix.cu", Cuda);
pub const LAYOUTS: &Program = &program!("layouts.cu", Cuda);
pub const SEGMENTED: &Program = &program!("segmented.cu", Cuda);
pub const COMPARISON: &Program = &program!("comparison.cu", Cuda);
pub const HEAT: &Program = &program!("heat.cu", Cuda);
pub const ORDERING: &Program = &program!("ordering.cu", Cuda);
pub const TILES: &Program = &program!("tiles.cu", Cuda);
pub const RANDOM: &Program = &program!("random.cu", Cuda);
pub const REDUCTIONS: &Program = &program!("reductions.cu", Cuda);
pub const REDUCTIONS_OPENMP: &Program = &program!("reductions.cpp", Native);
pub const OPENMP: &Program = &program!("openmp.cpp", Native);
pub const IPS4O: &Program = &program!("ips4o.cpp", Portable);
pub const NUMPY: &Program = &program!("numpy_sort.py", Python);
pub const WRITES: &Program = &program!("writes.cu", Cuda);
pub const WRITES_OPENMP: &Program = &program!("writes.cpp", Native);
pub const SPMV: &Program = &program!("spmv.cu", Cuda);
pub const SPMV_OPENMP: &Program = &program!("spmv.cpp", Native);
pub const COMPILED: &[&Program] = &[
    STREAM,
    RADIX,
    LAYOUTS,
    SEGMENTED,
    COMPARISON,
    HEAT,
    ORDERING,
    TILES,
    RANDOM,
    REDUCTIONS,
    REDUCTIONS_OPENMP,
    OPENMP,
    IPS4O,
    WRITES,
    WRITES_OPENMP,
    SPMV,
    SPMV_OPENMP,
];

const HEADERS: [Program; 3] =
    [program!("common.h", Portable), program!("host.h", Portable), program!("device.cuh", Cuda)];
/// Headers that only the programs which name them depend on.
const OPTIONAL_HEADERS: &[Program] =
    &[program!("openmp.h", Native), program!("melt.h", Portable), program!("spmv.h", Portable)];

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or(default.into()))
}

fn cache_folder() -> Result<PathBuf> {
    let beside_program = || Ok(env::current_exe()?.with_file_name("peers"));
    env::var_os("GRANUM_PEERS").map_or_else(beside_program, |folder| Ok(folder.into()))
}

impl Program {
    fn compiler(&self) -> Command {
        if self.language == Language::Cuda {
            let architecture = env::var("CUDAARCHS").map_or("native".into(), |n| format!("sm_{n}"));
            let mut nvcc = tool("CUDACXX", "nvcc");
            nvcc.args([self.file, "--extended-lambda", "-Xlinker=-s", "-arch", &architecture]);
            return nvcc;
        }
        let mut compiler = tool("CXX", "g++");
        let portable = self.language == Language::Portable && cfg!(target_arch = "x86_64");
        compiler.arg(if portable { "-march=x86-64-v3" } else { "-march=native" });
        compiler.args([self.file, "-fopenmp", "-s", "-latomic"]);
        compiler
    }

    fn optional_headers(&self) -> impl Iterator<Item = &Self> {
        OPTIONAL_HEADERS.iter().filter(|header| self.source.contains(header.file))
    }

    /// A name that changes with whatever the compiled program depends on.
    fn cached_name(&self) -> OsString {
        let mut hasher = DefaultHasher::new();
        (self, HEADERS).hash(&mut hasher);
        self.optional_headers().for_each(|header| header.hash(&mut hasher));
        if self.language == Language::Native {
            let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
            processors.lines().find(|line| line.starts_with("flags")).hash(&mut hasher);
        }
        format!("{}-{:016x}", self.file.replace('.', "-"), hasher.finish()).into()
    }

    /// Compiles it unless it is in the cache.
    pub fn build(&self) -> Result<PathBuf> {
        let folder = cache_folder()?;
        let path = folder.join(self.cached_name());
        if !path.exists() {
            eprintln!("compiling {} into {}", self.file, folder.display());
            self.compile(&folder, &path).with_context(|| format!("cannot build {}", self.file))?;
        }
        Ok(path)
    }

    fn compile(&self, folder: &Path, path: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let scratch = tempfile::tempdir_in(folder)?;
        for file in HEADERS.iter().chain(self.optional_headers()).chain([self]) {
            fs::write(scratch.path().join(file.file), file.source)?;
        }
        let mut compiler = self.compiler();
        compiler.args(["-std=c++17", "-O3", "-DNDEBUG", "-o", "peer"]).current_dir(&scratch);
        let name = compiler.get_program().display().to_string();
        let status =
            compiler.status().with_context(|| format!("cannot run {name} (see --help)"))?;
        ensure!(status.success(), "{name} failed");
        Ok(fs::rename(scratch.path().join("peer"), path)?)
    }

    fn start(&self) -> Result<Pipes> {
        let mut command = if self.language == Language::Python {
            let mut python = tool("PYTHON", "python3");
            python.args(["-c", self.source]);
            python
        } else {
            Command::new(self.build()?)
        };
        command.env("OMP_NUM_THREADS", rayon::current_num_threads().to_string());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let child = child.with_context(|| format!("cannot start {}", self.file))?;
        child.stdin.zip(child.stdout.map(BufReader::new)).context("a peer has no pipes")
    }
}

/// A running peer, which ends when they close.
type Pipes = (ChildStdin, BufReader<ChildStdout>);

/// The peers that are running. They stay, because starting CUDA takes longer than most rows.
#[derive(Default)]
pub struct Programs(HashMap<&'static str, Pipes>);

impl Programs {
    pub fn ask(&mut self, program: &Program, request: &str) -> Result<Outcome> {
        let (input, output) = match self.0.entry(program.file) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(slot) => slot.insert(program.start()?),
        };
        let mut reply = String::new();
        let exchanged = writeln!(input, "{request}").and_then(|()| output.read_line(&mut reply));
        let Some((time, digest)) = exchanged.ok().and(reply.trim().split_once(' ')) else {
            self.0.remove(program.file);
            anyhow::bail!("the peer {} ended without answering `{request}`", program.file);
        };
        if matches!(program.language, Language::Native | Language::Portable) {
            thread::sleep(OPENMP_SPIN);
        }
        Ok(Outcome { microseconds: time.parse()?, digest: digest.parse().ok() })
    }
}
