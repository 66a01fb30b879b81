//! CUDA C++, and NVRTC to compile it. Neither needs a driver or a GPU.

use granum_core::{Error, Result};
use granum_gpu::cpp::{Dialect, Toolchain};
use granum_gpu::rtc::{self, Compiled, Vendor};

/// The oldest architecture with PTX's scoped atomics.
const OLDEST_ARCHITECTURE: u32 = 70;
/// The oldest architecture that NVRTC 13 compiles for.
const OLDEST_IN_NVRTC_13: u32 = 75;

static NVRTC: Vendor = Vendor {
    backend: "cuda",
    prefix: "nvrtc",
    root_variables: &["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDA_LIBRARY_PATH", "CONDA_PREFIX"],
    default_root: "/usr/local/cuda",
    companions: Some("libnvrtc-builtins.so."),
    advice: "install NVRTC (it is in the CUDA toolkit, and in the PyPI package \
             nvidia-cuda-nvrtc), and set CUDA_PATH or LD_LIBRARY_PATH; NVRTC 13 needs a driver \
             for CUDA 13 and sm_75 or later",
};

/// NVRTC, set up for one architecture.
#[derive(Debug)]
pub struct Compiler {
    nvrtc: rtc::Compiler,
    architecture: u32,
}

impl Compiler {
    /// Finds an NVRTC for `architecture` (90 for `sm_90`) whose output a driver can load that
    /// supports CUDA `driver_major`.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if there is none, or the GPU or the driver is too old.
    pub fn find(architecture: u32, driver_major: u32) -> Result<Self> {
        if architecture < OLDEST_ARCHITECTURE || driver_major < 12 {
            let reason = format!(
                "it needs sm_{OLDEST_ARCHITECTURE} and a driver for CUDA 12, or newer ones, but \
                 found sm_{architecture} and CUDA {driver_major}"
            );
            return Err(Error::Unavailable { backend: NVRTC.backend, reason });
        }
        let names = ["libnvrtc.so.13", "libnvrtc.so.12"];
        let only_12 = driver_major == 12 || architecture < OLDEST_IN_NVRTC_13;
        let nvrtc = rtc::Compiler::find(&NVRTC, &names[usize::from(only_12)..])?;
        Ok(Self { nvrtc, architecture })
    }
}

impl Toolchain for Compiler {
    fn dialect(&self) -> &dyn Dialect {
        &CudaDialect
    }

    fn identity(&self) -> String {
        format!("{} {}", self.nvrtc.identity(), options("sm", self.architecture).join(" "))
    }

    /// Gives a cubin or, if the GPU is newer than NVRTC, PTX that the driver finishes.
    fn compile(&self, label: &str, source: &[u8]) -> Result<Compiled> {
        let compile = |kind, architecture, output| {
            let mut options = options(kind, architecture);
            self.nvrtc.compile(label, source, &options, output).or_else(|error| {
                // The assembler can run out of predicates where it tests `opaque` bits together.
                if !error.to_string().contains("Register allocation failed") {
                    return Err(error);
                }
                options.push("-DTRANSPARENT".into());
                self.nvrtc.compile(label, source, &options, output)
            })
        };
        compile("sm", self.architecture, "CUBIN").or_else(|error| {
            if error.to_string().contains("NVRTC_ERROR_INVALID_OPTION") {
                compile("compute", self.architecture.min(OLDEST_IN_NVRTC_13), "PTX")
            } else {
                Err(error)
            }
        })
    }
}

fn options(kind: &str, architecture: u32) -> Vec<String> {
    let fixed = ["--std=c++17", "--fmad=false", "--disable-warnings"].map(String::from);
    [format!("--gpu-architecture={kind}_{architecture}")].into_iter().chain(fixed).collect()
}

/// The C++ of NVIDIA GPUs.
#[derive(Clone, Copy, Debug)]
pub struct CudaDialect;

impl Dialect for CudaDialect {
    fn prelude(&self) -> &'static str {
        include_str!("dialect.h")
    }
}
