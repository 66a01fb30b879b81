//! Choosing a backend.

use granum_core::space::Backend;
use granum_core::{DeviceKind, Error, NodeShare, Properties, Result};

use crate::Rayon;

/// The space that the features select: the first of `cuda`, `hip` and `vulkan`, or else [`Rayon`].
pub type DefaultSpace = cfg_select! {
    feature = "cuda" => crate::Cuda,
    feature = "hip" => crate::Hip,
    feature = "vulkan" => crate::Vulkan,
    _ => Rayon,
};

const VARIABLE: &str = "GRANUM_BACKEND";
const GPU_FEATURES: [&str; 3] = ["cuda", "hip", "vulkan"];

/// A space of any backend that is compiled in. [`with_backend!`](crate::with_backend) runs generic
/// code on it.
#[derive(Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is the space of that name")]
pub enum AnySpace {
    Rayon(Rayon),
    #[cfg(feature = "cuda")]
    Cuda(crate::Cuda),
    #[cfg(feature = "hip")]
    Hip(crate::Hip),
    #[cfg(feature = "vulkan")]
    Vulkan(crate::Vulkan),
}

struct Choice {
    name: &'static str,
    devices: fn() -> Result<Vec<Properties>>,
    open: fn(usize) -> Result<AnySpace>,
}

impl Choice {
    /// The ordinal when none is named: 0, unless the process shares its node with others.
    fn default_ordinal(&self) -> Result<usize> {
        let Some(share) = NodeShare::get() else { return Ok(0) };
        let devices = (self.devices)()?;
        Ok(own_gpu(&devices).unwrap_or(share.rank % devices.len()))
    }
}

/// The ordinal of a real GPU. The processes that share a node take them in turn.
fn own_gpu(devices: &[Properties]) -> Option<usize> {
    let real = devices.iter().filter(|device| device.kind == DeviceKind::Gpu);
    let turn = NodeShare::get().map_or(0, |share| share.rank);
    real.cycle().nth(turn).map(|device| device.ordinal)
}

/// The backends that are compiled in, the CPU last.
const CHOICES: &[Choice] = &[
    #[cfg(feature = "cuda")]
    Choice {
        name: "cuda",
        devices: crate::Cuda::devices,
        open: |n| crate::Cuda::new(n).map(AnySpace::Cuda),
    },
    #[cfg(feature = "hip")]
    Choice {
        name: "hip",
        devices: crate::Hip::devices,
        open: |n| crate::Hip::new(n).map(AnySpace::Hip),
    },
    #[cfg(feature = "vulkan")]
    Choice {
        name: "vulkan",
        devices: crate::Vulkan::devices,
        open: |n| crate::Vulkan::new(n).map(AnySpace::Vulkan),
    },
    Choice {
        name: "rayon",
        devices: || Ok(vec![Rayon::new().properties().clone()]),
        open: |ordinal| match ordinal {
            0 => Ok(AnySpace::Rayon(Rayon::new())),
            _ => Err(Error::Unavailable {
                backend: "rayon",
                reason: format!("it has no device {ordinal}, only 0"),
            }),
        },
    },
];

/// Each compiled-in backend's name, with its devices or the reason why it has none.
pub fn devices() -> impl Iterator<Item = (&'static str, Result<Vec<Properties>>)> {
    CHOICES.iter().map(|choice| (choice.name, (choice.devices)()))
}

impl AnySpace {
    /// The space that the environment variable `GRANUM_BACKEND` [`names`](Self::named). Without it,
    /// the first real GPU of the compiled-in backends, or [`Rayon`] if no GPU backend is compiled in.
    ///
    /// # Errors
    ///
    /// That space cannot start. A GPU build that finds no GPU does not fall back on the CPU.
    pub fn from_env() -> Result<Self> {
        match std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => Self::named(&name.to_string_lossy()),
            None => Self::first_gpu(),
        }
    }

    /// The space named `rayon`, `cuda`, `hip` or `vulkan`, optionally followed by `:ordinal`.
    /// Without an ordinal it is device 0, or under MPI the one that the rank's [`NodeShare`] gives.
    ///
    /// # Errors
    ///
    /// The name is none of those, its backend is not compiled in, or that cannot start.
    pub fn named(text: &str) -> Result<Self> {
        let mut parts = text.trim().splitn(2, ':');
        let (name, ordinal) = (parts.next().unwrap_or_default(), parts.next().map(str::parse));
        let choice = CHOICES.iter().find(|choice| choice.name.eq_ignore_ascii_case(name));
        let feature = GPU_FEATURES.into_iter().find(|feature| feature.eq_ignore_ascii_case(name));
        match (choice, feature, ordinal) {
            (Some(choice), _, Some(Ok(ordinal))) => (choice.open)(ordinal),
            (Some(choice), _, None) => (choice.open)(choice.default_ordinal()?),
            (None, Some(backend), _) => Err(Error::Unavailable {
                backend,
                reason: format!("this program was built without `--features {backend}`"),
            }),
            _ => Err(Error::invalid(
                VARIABLE,
                format_args!(
                    "{text:?} is not rayon, cuda, hip or vulkan, optionally followed by `:ordinal`"
                ),
            )),
        }
    }

    /// It as a type that all GPU backends share, unless it is the CPU. Where
    /// [`with_backend!`](crate::with_backend) compiles generic code for each, this needs it once.
    #[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
    pub fn to_gpu(&self) -> Option<crate::AnyGpu> {
        match self.clone() {
            Self::Rayon(_) => None,
            #[cfg(feature = "cuda")]
            Self::Cuda(space) => Some(space.into()),
            #[cfg(feature = "hip")]
            Self::Hip(space) => Some(space.into()),
            #[cfg(feature = "vulkan")]
            Self::Vulkan(space) => Some(space.into()),
        }
    }

    fn first_gpu() -> Result<Self> {
        let (cpu, gpus) = CHOICES.split_last().expect("the CPU is always a choice");
        let mut reasons = String::new();
        for choice in gpus {
            let opened = (choice.devices)().and_then(|devices| {
                let reason =
                    || format!("its devices are emulated; {VARIABLE}={} selects one", choice.name);
                let ordinal = own_gpu(&devices)
                    .ok_or_else(|| Error::Unavailable { backend: choice.name, reason: reason() })?;
                (choice.open)(ordinal)
            });
            match opened {
                Ok(space) => return Ok(space),
                Err(error) => reasons += &format!("\n  {error}"),
            }
        }
        if gpus.is_empty() {
            return (cpu.open)(0);
        }
        let reason = format!("no GPU was found; set {VARIABLE}=rayon to run on the CPU{reasons}");
        Err(Error::Unavailable { backend: "the default backend", reason })
    }
}

/// Runs generic code on the space that [`AnySpace::from_env`] chooses, or on a given [`AnySpace`].
///
/// The body sees a reference to the space, is compiled for each backend, and yields a `Result`.
///
/// ```
/// # use granum::prelude::*;
/// let sum = with_backend!(|exec| exec.parallel_reduce(0..5, Sum, kernel!(|i| i)))?;
/// let cpu = granum::AnySpace::named("rayon")?;
/// assert_eq!(with_backend!(cpu, |exec| reduce(exec, constant(5, 2), Sum))?, sum);
/// # Ok::<(), granum::Error>(())
/// ```
#[macro_export]
macro_rules! with_backend {
    (|$exec:pat_param| $body:expr) => {
        match $crate::AnySpace::from_env() {
            ::core::result::Result::Ok(space) => $crate::with_backend!(space, |$exec| $body),
            ::core::result::Result::Err(error) => ::core::result::Result::Err(error.into()),
        }
    };
    ($space:expr, |$exec:pat_param| $body:expr) => {
        'chosen: {
            let space: &$crate::AnySpace = &$space;
            $crate::__if_cuda!(if let $crate::AnySpace::Cuda($exec) = space {
                break 'chosen ($body);
            });
            $crate::__if_hip!(if let $crate::AnySpace::Hip($exec) = space {
                break 'chosen ($body);
            });
            $crate::__if_vulkan!(if let $crate::AnySpace::Vulkan($exec) = space {
                break 'chosen ($body);
            });
            let $crate::AnySpace::Rayon($exec) = space else { ::core::unreachable!() };
            break 'chosen ($body);
        }
    };
}

// In an exported macro, `cfg` would test the features of the crate that uses it. So each backend
// has an alias, chosen here, of the macro that keeps its tokens or of the one that drops them.
#[doc(hidden)]
#[macro_export]
macro_rules! __keep {
    ($($token:tt)*) => { $($token)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __drop {
    ($($token:tt)*) => {};
}
