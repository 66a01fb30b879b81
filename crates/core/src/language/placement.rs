//! Where device code runs.

use crate::{device, lower};

/// A number that a GPU's neighbouring threads share and that distant ones mostly do not, for
/// spreading atomic updates over copies. It is 0 in native code, and no result may depend on it.
#[device]
#[intrinsic(lower::entry::team_index)]
pub fn placement_hint() -> usize {
    0
}
