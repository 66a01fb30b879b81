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
    // SAFETY: each function has this signature, and MPI is initialised.
    let ask =
        |name| unsafe { program.get::<extern "C" fn() -> c_int>(name).is_ok_and(|f| f() != 0) };
    let aware = QUERIES.iter().filter(|(_, name)| forced.unwrap_or_else(|| ask(name.as_bytes())));
    Ok(aware.map(|(backend, _)| *backend).collect())
}
