//! Whether the MPI takes device addresses.

use std::ffi::c_int;

use granum::{Error, Result};
use libloading::os::unix::Library;

const VARIABLE: &str = "GRANUM_MPI_GPU_AWARE";

/// Each backend whose addresses an MPI can take, with the functions by which Open MPI and MPICH say
/// that they do.
const QUERIES: [(&str, &str); 3] = [
    ("cuda", "MPIX_Query_cuda_support"),
    ("hip", "MPIX_Query_rocm_support"),
    ("hip", "MPIX_Query_hip_support"),
];

/// Open MPI 4's function tells only how it was built. This says whether the support is turned on,
/// which in conda-forge's build it is not by default.
const CUDA_SWITCH: &str = "opal_cuda_support";

/// The backends whose device memory goes to MPI without staging.
pub(crate) fn backends() -> Result<Vec<&'static str>> {
    let forced = match std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        None => None,
        Some(value) if value == "0" || value == "1" => Some(value == "1"),
        Some(value) => {
            return Err(Error::invalid(VARIABLE, format_args!("{value:?} is not 0 or 1")));
        }
    };
    let program = Library::this();
    let is_aware = |backend: &str, query: &str| {
        // SAFETY: each function has this signature, the switch is a C `bool` that only MPI's start
        // writes, and MPI has started.
        unsafe {
            let switch = program.get::<*const bool>(CUDA_SWITCH.as_bytes());
            let is_off = backend == "cuda" && switch.is_ok_and(|is_on| !**is_on);
            let query = program.get::<extern "C" fn() -> c_int>(query.as_bytes());
            !is_off && query.is_ok_and(|query| query() != 0)
        }
    };
    let aware =
        QUERIES.into_iter().filter(|(name, query)| forced.unwrap_or_else(|| is_aware(name, query)));
    Ok(aware.map(|(backend, _)| backend).collect())
}
