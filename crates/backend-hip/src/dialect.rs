//! HIP C++, and hipRTC to compile it. Neither needs the HIP runtime or a GPU.

use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;

use granum_core::{Error, Result};
use granum_gpu::cpp::{Dialect, Toolchain};
use granum_gpu::rtc::{self, Compiled, Vendor};

pub(crate) static ROCM: Vendor = Vendor {
    backend: "hip",
    prefix: "hiprtc",
    root_variables: &["HIP_PATH", "ROCM_PATH"],
    default_root: "/opt/rocm",
    companions: None,
    advice: "install ROCm 6 or 7 (or load its module), and set ROCM_PATH or LD_LIBRARY_PATH",
};

const OPTIONS: [&str; 5] = [
    "-std=c++17",
    "-O3",
    "-ffp-contract=off",
    // Hardware float atomics are right on coarse-grained memory, which is where views live.
    "-munsafe-fp-atomics",
    // Inlined calls nest deeper than the default 256.
    "-fbracket-depth=4096",
];

/// The C++ of AMD GPUs.
#[derive(Clone, Copy, Debug)]
pub struct HipDialect;

impl Dialect for HipDialect {
    fn prelude(&self) -> &'static str {
        include_str!("dialect.h")
    }
}

/// hipRTC, set up for one architecture.
#[derive(Debug)]
pub struct Compiler {
    hiprtc: rtc::Compiler,
    architecture: String,
    options: Vec<String>,
    knows_architecture: OnceLock<bool>,
}

impl Compiler {
    /// Finds the hipRTC of ROCm `major`, for an `architecture` such as `gfx90a:xnack-`.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if there is none.
    pub fn find(architecture: &str, major: u32) -> Result<Self> {
        let target = format!("--offload-arch={architecture}");
        Ok(Self {
            hiprtc: rtc::Compiler::find(&ROCM, &[&format!("libhiprtc.so.{major}")])?,
            architecture: architecture.into(),
            options: [target].into_iter().chain(OPTIONS.map(String::from)).collect(),
            knows_architecture: OnceLock::new(),
        })
    }

    /// Makes [`Compiled::log`] state each kernel's registers, spills and occupancy.
    #[must_use]
    pub fn with_resource_usage(mut self) -> Self {
        self.options.push("-Rpass-analysis=kernel-resource-usage".into());
        self
    }

    /// Asks the code object manager that hipRTC compiles with, if there is one beside it.
    fn lists_architecture(&self) -> Option<bool> {
        let comgr = ["libamd_comgr.so.3", "libamd_comgr.so.2"]
            .into_iter()
            .find_map(|name| ROCM.load(&self.hiprtc.path().with_file_name(name)).ok())?;
        let wanted = format!("amdgcn-amd-amdhsa--{}", self.architecture.split(':').next()?);
        // SAFETY: these are the documented signatures, and a name is a static C string.
        unsafe {
            let get_count: unsafe extern "C" fn(&mut usize) -> c_int =
                ROCM.function(comgr, "amd_comgr_get_isa_count").ok()?;
            let get_name: unsafe extern "C" fn(usize, &mut *const c_char) -> c_int =
                ROCM.function(comgr, "amd_comgr_get_isa_name").ok()?;
            let (mut count, mut name) = (0, c"".as_ptr());
            (get_count(&mut count) == 0).then(|| {
                (0..count).any(|index| {
                    get_name(index, &mut name) == 0
                        && CStr::from_ptr(name).to_bytes() == wanted.as_bytes()
                })
            })
        }
    }
}

impl Toolchain for Compiler {
    fn dialect(&self) -> &dyn Dialect {
        &HipDialect
    }

    fn identity(&self) -> String {
        format!("{} {}", self.hiprtc.identity(), self.options.join(" "))
    }

    fn compile(&self, label: &str, source: &[u8]) -> Result<Compiled> {
        // hipRTC crashes on an architecture that it does not know.
        if !self.knows_architecture.get_or_init(|| self.lists_architecture().unwrap_or(true)) {
            let (path, architecture) = (self.hiprtc.path().display(), &self.architecture);
            let reason = format!("{path} cannot compile for {architecture}; install a newer ROCm");
            return Err(Error::Unavailable { backend: ROCM.backend, reason });
        }
        self.hiprtc.compile(label, source, &self.options, "Code")
    }
}
