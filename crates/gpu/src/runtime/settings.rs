//! The environment variables that the runtime reads.

use std::env;
use std::path::PathBuf;

/// Read once a device, when it is opened.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    /// `GRANUM_SYNC`: fence and report after every launch.
    pub(super) synchronous: bool,
    /// `GRANUM_DUMP`: where to write emitted sources.
    pub(super) dump: Option<PathBuf>,
    /// `GRANUM_CACHE_DIR`, or the user's cache directory. An empty value turns the cache off.
    pub(super) cache: Option<PathBuf>,
}

impl Settings {
    pub(super) fn from_environment() -> Self {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let cache = match env::var_os("GRANUM_CACHE_DIR") {
            Some(path) => (!path.is_empty()).then(|| path.into()),
            None => dirs::cache_dir().map(|path| path.join("granum")),
        };
        Self {
            synchronous: set("GRANUM_SYNC").is_some_and(|value| value != "0"),
            dump: set("GRANUM_DUMP").map(PathBuf::from),
            cache,
        }
    }
}
