//! What a team is like, and how that is chosen where a launch leaves it open.

use crate::{DeviceKind, Error, Properties, Result};

/// The widest warp or thread.
pub(crate) const MAX_WIDTH: usize = 64;
/// The automatic size where lanes are not hardware: the least that any width divides.
const SMALL_TEAM: usize = MAX_WIDTH;
/// The limits of the automatic size on a GPU. Larger teams would cap a lane's registers.
const GPU_TEAMS: [usize; 2] = [128, 512];
/// The lanes that keep a compute unit busy.
const LANES_PER_UNIT: usize = 2048;
/// The indices that a vector lane should have, to repay the exchanges that end a reduction.
const ITEMS_PER_LANE: usize = 4;
/// So little scratch memory limits no GPU's occupancy.
const LEAST_SCRATCH_CLASS: u32 = 2 << 10;
/// Offsets in scratch memory have 32 bits.
pub(crate) const MAX_SCRATCH_BYTES: usize = 1 << 30;

/// Leaves a team's size or vector width to Granum: `Kokkos::AUTO`.
#[derive(Clone, Copy, Debug)]
pub struct Auto;

/// A team's size or vector width: a `usize`, or [`Auto`].
#[derive(Clone, Copy, Debug)]
pub enum Lanes {
    /// This many.
    Exactly(usize),
    /// As many as suit the device and the launch.
    Auto,
}

impl From<usize> for Lanes {
    fn from(lanes: usize) -> Self {
        Self::Exactly(lanes)
    }
}

impl From<Auto> for Lanes {
    fn from(_: Auto) -> Self {
        Self::Auto
    }
}

/// What a team is like. A GPU compiles a kernel once for each [`class`](Self::class) of shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TeamShape {
    /// Its lanes.
    pub size: u32,
    /// The lanes of each of its threads: a power of two up to 64 that divides the size.
    pub vector_width: u32,
    /// How many teams should fit on a compute unit at once; 0 leaves that to the compiler.
    pub teams_per_unit: u32,
    /// The scratch bytes that its launch hands it, beside those that its code allocates.
    pub reserved_scratch: u32,
    /// Whether it may use up to [`large_scratch_bytes`](crate::Properties::large_scratch_bytes).
    pub large_scratch: bool,
}

impl TeamShape {
    /// A team of `size` lanes that asks for nothing else.
    pub const fn new(size: u32) -> Self {
        Self { size, vector_width: 1, teams_per_unit: 0, reserved_scratch: 0, large_scratch: false }
    }

    /// The shape whose program serves this one too: it reserves up to half as much again.
    #[inline]
    pub fn class(self) -> Self {
        let reserved_scratch = match self.reserved_scratch {
            0 => 0,
            1..=LEAST_SCRATCH_CLASS => LEAST_SCRATCH_CLASS,
            bytes => bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 1)).unwrap_or(bytes),
        };
        Self { reserved_scratch, ..self }
    }
}

/// What a launch says about its teams.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wishes {
    size: Lanes,
    pub vector_width: Lanes,
    /// The typical length of a thread's loops, by which an automatic width is chosen.
    pub vector_items: usize,
    pub teams_per_unit: u32,
    pub scratch_bytes: usize,
    pub large_scratch: bool,
}

impl Wishes {
    pub fn new(size: Lanes) -> Self {
        Self {
            size,
            vector_width: Lanes::Exactly(1),
            vector_items: usize::MAX,
            teams_per_unit: 0,
            scratch_bytes: 0,
            large_scratch: false,
        }
    }

    /// The shape of each of `count` teams on `device`.
    pub fn shape(&self, label: &str, device: &Properties, count: usize) -> Result<TeamShape> {
        let size = match self.size {
            Lanes::Exactly(0) => {
                return Err(Error::invalid(label, "a team needs at least one lane"));
            }
            Lanes::Exactly(size) => size,
            Lanes::Auto => automatic_size(device, count),
        };
        let width = match self.vector_width {
            Lanes::Exactly(width) => width,
            Lanes::Auto => {
                let widest = device.warp_width.min(1 << size.trailing_zeros());
                // Long loops gain more from many reads in a lane than from many lanes.
                let lanes = (self.vector_items / ITEMS_PER_LANE).min(self.vector_items.isqrt());
                1 << lanes.clamp(1, widest).ilog2()
            }
        };
        if !width.is_power_of_two() || width > MAX_WIDTH || !size.is_multiple_of(width) {
            let reason = format_args!(
                "a vector width must be a power of two up to {MAX_WIDTH} that divides the team's \
                 lanes, but it is {width} in a team of {size}"
            );
            return Err(Error::invalid(label, reason));
        }
        if self.scratch_bytes > MAX_SCRATCH_BYTES {
            let need = "more than a gigabyte of scratch memory for a team".into();
            return Err(Error::Unsupported {
                kernel: label.into(),
                need,
                device: device.name.clone(),
            });
        }
        Ok(TeamShape {
            size: size.try_into().unwrap_or(u32::MAX),
            vector_width: width as u32,
            teams_per_unit: self.teams_per_unit,
            reserved_scratch: self.scratch_bytes as u32,
            large_scratch: self.large_scratch,
        })
    }
}

/// Small teams wait least at barriers, so they grow only if there are too few to fill the device.
fn automatic_size(device: &Properties, count: usize) -> usize {
    if device.kind != DeviceKind::Gpu {
        return SMALL_TEAM;
    }
    let filling = device.compute_units * LANES_PER_UNIT / count.max(1);
    1 << filling.clamp(GPU_TEAMS[0], GPU_TEAMS[1]).min(device.max_team_size).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scratch_has_two_classes_an_octave() {
        let class = |reserved_scratch| TeamShape { reserved_scratch, ..TeamShape::new(1) }.class();
        assert_eq!(
            [0, 1, 2048, 2049, 3073, 32768, 32769, 49153].map(|n| class(n).reserved_scratch),
            [0, 2048, 2048, 3072, 4096, 32768, 49152, 65536]
        );
    }
}
