//! Finding and opening GPUs.

use std::ffi::{CStr, c_int};

use granum_core::{DeviceKind, Error, Properties, Result};
use granum_gpu::driver::{Device, Driver};
use granum_gpu::streams::{StreamDevice, StreamDriver};
use hip_sys::hiprt::hipDeviceAttribute_t as Attribute;

use crate::api::{Api, Context, DeviceProperties, call};
use crate::dialect::{Compiler, ROCM};

/// `hipRuntimeGetVersion` multiplies the major version by this.
const MAJOR_VERSION_UNIT: c_int = 10_000_000;
/// The local data share that `__syncthreads_or` takes for itself.
const RESERVED_SCRATCH_BYTES: usize = 256;
/// What the name of a device ends with if software implements it.
const EMULATED_SUFFIX: &str = "(emulated)";

/// The HIP runtime.
#[derive(Clone, Copy, Debug)]
pub struct HipDriver;

impl StreamDriver for HipDriver {}

// SAFETY: a `StreamDevice` keeps the contracts, given that each `Call` is the function of that name.
unsafe impl Driver for HipDriver {
    const NAME: &'static str = ROCM.backend;

    fn devices() -> Result<Vec<Properties>> {
        contexts()?.into_iter().map(|context| Ok(describe(context)?.0)).collect()
    }

    unsafe fn open(ordinal: usize) -> Result<Box<dyn Device>> {
        let contexts = contexts()?;
        let &context = contexts.get(ordinal).ok_or_else(|| {
            unavailable(format!("there is no device {ordinal}; {} are visible", contexts.len()))
        })?;
        let (properties, architecture) = describe(context)?;
        let mut version = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(context.api, hipRuntimeGetVersion(&mut version)) }?;
        let compiler = Compiler::find(&architecture, (version / MAJOR_VERSION_UNIT) as u32)?;
        Ok(Box::new(StreamDevice { api: context, compiler, properties }))
    }
}

fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: HipDriver::NAME, reason }
}

/// One for each visible device; at least one.
fn contexts() -> Result<Vec<Context>> {
    let (api, mut count) = (Api::get()?, 0);
    // SAFETY: the pointer is to a live integer.
    let cause = match unsafe { call!(api, hipGetDeviceCount(&mut count)) } {
        Ok(()) if count > 0 => {
            return Ok((0..count).map(|ordinal| Context { api, ordinal }).collect());
        }
        Ok(()) => "the runtime lists none".into(),
        Err(failure) => failure.to_string(),
    };
    Err(unavailable(format!(
        "no device was found: {cause}; check that this machine has an AMD GPU and the amdgpu \
         driver, that you may open /dev/kfd, and that HIP_VISIBLE_DEVICES and \
         ROCR_VISIBLE_DEVICES do not hide it"
    )))
}

/// A device's properties and architecture.
fn describe(Context { api, ordinal }: Context) -> Result<(Properties, String)> {
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(api, hipDeviceGetAttribute(&mut value, attribute, ordinal)) }
            .map(|()| value as usize)
    };
    let (mut raw, mut memory_bytes) = (DeviceProperties::EMPTY, 0);
    // SAFETY: the pointers are to live values of the types that the functions fill in.
    unsafe {
        call!(api, hipGetDevicePropertiesR0600(&mut raw, ordinal))?;
        call!(api, hipDeviceTotalMem(&mut memory_bytes, ordinal))?;
    }
    let [name, architecture] = [&raw.name, &raw.architecture]
        .map(|text| CStr::from_bytes_until_nul(text).unwrap_or_default().to_string_lossy());
    let scratch_bytes = attribute(Attribute::hipDeviceAttributeMaxSharedMemoryPerBlock)?
        .saturating_sub(RESERVED_SCRATCH_BYTES);
    let properties = Properties {
        backend: HipDriver::NAME,
        ordinal: ordinal as usize,
        kind: if name.ends_with(EMULATED_SUFFIX) { DeviceKind::Emulated } else { DeviceKind::Gpu },
        // The runtime has no name for a card that is newer than its list.
        name: if name.is_empty() { &architecture } else { &name }.to_string(),
        compute_units: attribute(Attribute::hipDeviceAttributeMultiprocessorCount)?,
        warp_width: attribute(Attribute::hipDeviceAttributeWarpSize)?,
        max_team_size: attribute(Attribute::hipDeviceAttributeMaxThreadsPerBlock)?,
        scratch_bytes,
        large_scratch_bytes: scratch_bytes,
        memory_bytes: Some(memory_bytes as u64),
        forward_progress: true,
    };
    Ok((properties, architecture.into()))
}
