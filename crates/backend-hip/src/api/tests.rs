//! `hip-sys` was generated from HIP 5.4, so the installed headers must confirm what it says.

use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use hip_sys::hiprt::hipDeviceAttribute_t::*;
use hip_sys::hiprt::hipError_t::*;
use hip_sys::hiprt::hipMemcpyKind::*;
use hip_sys::hiprt::hipStreamCaptureMode::*;
use hip_sys::hiprt::*;

use super::{DeviceProperties, Error, Failure, ROCM, Status};

macro_rules! namesakes {
    ($($name:ident),* $(,)?) => { [$((stringify!($name), $name as usize)),*] };
}

#[test]
fn a_lack_of_memory_and_a_lost_device_are_told_apart() {
    let error = |status| Error::from(Failure { call: "hipGraphLaunch", status: status as Status });
    assert_eq!(error(hipErrorOutOfMemory).to_string(), "out of hip memory in `hipGraphLaunch`");
    assert!(matches!(error(hipErrorIllegalAddress), Error::DeviceLost { .. }));
    assert!(matches!(error(hipErrorInvalidValue), Error::Driver { .. }));
}

#[test]
fn constants_and_layouts_match_the_installed_headers() {
    let constants = namesakes![
        hipSuccess,
        hipErrorOutOfMemory,
        hipErrorNotReady,
        hipErrorAssert,
        hipErrorContextIsDestroyed,
        hipErrorECCNotCorrectable,
        hipErrorIllegalAddress,
        hipErrorLaunchFailure,
        hipErrorLaunchTimeOut,
        hipDeviceAttributeMaxSharedMemoryPerBlock,
        hipDeviceAttributeMaxThreadsPerBlock,
        hipDeviceAttributeMultiprocessorCount,
        hipDeviceAttributeWarpSize,
        hipEventDefault,
        hipEventDisableTiming,
        hipHostMallocCoherent,
        hipHostMallocMapped,
        hipHostMallocPortable,
        hipMemcpyDefault,
        hipStreamCaptureModeRelaxed,
        hipStreamNonBlocking,
    ];
    let layouts = [
        ("sizeof(hipError_t)", size_of::<Status>()),
        ("sizeof(hipDeviceProp_tR0600)", size_of::<DeviceProperties>()),
        ("alignof(hipDeviceProp_tR0600)", align_of::<DeviceProperties>()),
        ("offsetof(hipDeviceProp_tR0600, name)", offset_of!(DeviceProperties, name)),
        ("offsetof(hipDeviceProp_tR0600, gcnArchName)", offset_of!(DeviceProperties, architecture)),
    ];
    let mut source = String::from("#include <cstddef>\n#include <hip/hip_runtime_api.h>\n");
    for (expression, value) in constants.into_iter().chain(layouts) {
        source += &format!("static_assert({expression} == {value});\n");
    }

    let roots = ROCM.root_variables.iter().filter_map(|name| std::env::var(name).ok());
    let mut compiler = Command::new("c++")
        .args(["-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-xc++", "-"])
        .args(
            roots.chain([ROCM.default_root.into()]).map(|root| format!("-idirafter{root}/include")),
        )
        .stdin(Stdio::piped())
        .spawn()
        .expect("this test needs a C++ compiler");
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success(), "the headers disagree, as printed above");
}
