//! The loader, the instance and the validation switch.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};

use ash::ext::{debug_utils, validation_features};
use ash::vk;
use granum_core::Result;

use crate::error::{Check, unavailable};

const VALIDATE: &str = "GRANUM_VULKAN_VALIDATE";
const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
pub(crate) const INSTALL_DRIVER: &str =
    "install your GPU's Vulkan 1.3 driver, or Mesa's lavapipe to emulate one";

/// The process's Vulkan instance. It is never destroyed: some drivers crash if they are unloaded
/// while any of their threads or exit handlers remain.
pub(crate) struct Instance {
    pub raw: ash::Instance,
    /// The version of Vulkan that the validation layer knows, if it is on.
    pub validator: Option<u32>,
    _loader: ash::Entry,
}

impl Instance {
    pub fn shared() -> Result<Arc<Self>> {
        static INSTANCE: OnceLock<Result<Arc<Instance>>> = OnceLock::new();
        INSTANCE.get_or_init(|| Self::new().map(Arc::new)).clone()
    }

    fn new() -> Result<Self> {
        // SAFETY: the system's Vulkan loader is sound to initialise, and stays loaded.
        let loader = unsafe { ash::Entry::load() }.map_err(|cause| {
            unavailable(format!(
                "no Vulkan loader ({cause}); install one (libvulkan1 on Debian), and {INSTALL_DRIVER}"
            ))
        })?;
        let validate = std::env::var_os(VALIDATE).is_some_and(|on| !on.is_empty() && on != "0");
        let validator = validate.then(|| validator_version(&loader)).transpose()?;

        let application =
            vk::ApplicationInfo::default().engine_name(c"Granum").api_version(vk::API_VERSION_1_3);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let extensions = [debug_utils::NAME.as_ptr(), validation_features::NAME.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
            info = info.push_next(&mut checks);
        }
        // SAFETY: everything that `info` points to outlives the call.
        let raw = unsafe { loader.create_instance(&info, None) }.map_err(|code| {
            unavailable(format!("no Vulkan driver starts ({code:?}); {INSTALL_DRIVER}"))
        })?;
        if validate {
            listen(&loader, &raw)?;
        }
        Ok(Self { raw, validator, _loader: loader })
    }
}

fn validator_version(loader: &ash::Entry) -> Result<u32> {
    // SAFETY: the call has no preconditions.
    let layers = unsafe { loader.enumerate_instance_layer_properties() };
    let layers = layers.check("vkEnumerateInstanceLayerProperties")?;
    let layer = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
    layer.map(|layer| layer.spec_version).ok_or_else(|| {
        unavailable(format!(
            "{VALIDATE} is set, but {VALIDATION_LAYER:?} is not installed \
             (vulkan-validationlayers on Debian)"
        ))
    })
}

fn listen(loader: &ash::Entry, instance: &ash::Instance) -> Result<()> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(report));
    let utilities = debug_utils::Instance::new(loader, instance);
    // SAFETY: the instance has the extension, and `report` may be called from any thread.
    let messenger = unsafe { utilities.create_debug_utils_messenger(&info, None) };
    messenger.check("vkCreateDebugUtilsMessengerEXT").map(drop)
}

/// Aborts, because a message can come from a call that returns nothing, or from a destructor, and
/// must fail the run all the same.
unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    use std::io::Write;
    // SAFETY: the layer passes valid data, whose message is null or a C string.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    // `eprintln!` would be captured by a test harness, and lost in the abort.
    let _ = writeln!(std::io::stderr(), "{VALIDATE}: {message}");
    std::process::abort()
}
