//! How each kind of GPU divides the sort. Nothing here affects the result.

use granum::Properties;

/// The widest digit of the library's own tunings.
pub const DIGIT_BITS: u32 = 8;
/// The most digit counters for a team whose warps are narrower than [`WIDE_WARP`].
pub const NARROW_COUNTERS: usize = 4096;
/// The narrowest warp of a discrete GPU.
pub const WIDE_WARP: usize = 32;
/// Scratch memory that is left for a team's scans and broadcasts, in bytes for each warp.
pub const RESERVED_BYTES_PER_WARP: usize = 32;
/// Values that are larger stay where they are until their indices are sorted.
pub const MOVED_VALUE_BYTES: usize = 16;

/// The keys that a lane reads at a time while it counts digits.
pub const COUNTED_ITEMS: usize = 16;
/// Scratch counters for each lane that counts digits. Copies of a counter avoid bank conflicts.
pub const COUNTERS_PER_LANE: usize = 32;
/// The earlier tiles whose counts a lane reads at a time.
pub const LOOK_BACK: usize = 8;
/// The same for earlier chunks.
pub const SUMMED_ROWS: usize = 16;
/// A chunked pass in teams of at most this many lanes has registers to spare.
pub const ROOMY_LANES: usize = 256;
/// A onesweep's ledger takes at most the items' bytes over this. Smaller items are sorted in chunks.
pub const LEDGER_DIVISOR: usize = 11;

/// The fewest passes that are worth replacing by a finish.
pub const SAVED_PASSES: u32 = 2;
/// The same, if keys are expected to come more than [`FEW_REPEATS`] times and so crowd its bins.
pub const SAVED_CROWDED_PASSES: u32 = 5;
/// See [`SAVED_CROWDED_PASSES`].
pub const FEW_REPEATS: f32 = 5.0;
/// A digit whose commonest value has more than this share of the keys is expected to split no run:
/// such digits, as of a sign's extension, tend to repeat each other.
pub const WEAK_DIGIT_SHARE: f32 = 0.25;
/// The digits of a [level](super::levels), whose bits an `f32` holds exactly.
pub const LEVEL_PLACES: u32 = 3;
/// Levels reach at least this share of a sample's range beyond each of its ends.
pub const LEVEL_MARGIN: f32 = 1.0 / 64.0;
/// Keys that are this many of their ranges from zero have too few values as `f32`s.
pub const LEVEL_OFFSET_MAX: f32 = 4.0;
/// A count that is this many deviations over the mean shows a crowded level.
pub const SPIKE_DEVIATIONS: f32 = 4.0;
/// Keys are looked at for being few if no place has more than one in this many of the digits.
pub const FEW_DIGITS_DIVISOR: u32 = 3;
/// The keys that are looked at then.
pub const FEW_SAMPLES: usize = 256;
/// The greatest of a uniform digit's counts exceeds their mean by about this many deviations.
pub const PEAK_DEVIATIONS: f32 = 3.0;
/// The room for a run, over its expected length.
pub const RUN_MARGIN: f32 = 1.125;
/// Further room for a run, in standard deviations of its length.
pub const RUN_DEVIATIONS: f32 = 6.0;
/// Cuts are at least a tile's capacity over this apart. The rest is room for a run.
pub const STRIDE_DIVISOR: usize = 4;
/// The keys that the search for a cut reads at a time.
pub const PROBES: usize = 7;
/// A finish has at most this many teams for each that the device holds at once.
pub const FINISH_WAVES: usize = 16;
/// A lane of a streamed finish holds this many more than half its items: a tile of one run is half full.
pub const HELD_PAST_HALF: usize = 2;
/// The others that it reads at a time.
pub const STREAMED_ITEMS: usize = 5;
/// The neighbours that an item is compared with even if its bin has fewer.
pub const WINDOW: usize = 4;
/// A tile with a bin of this many items, a power of two, is sorted digit by digit.
pub const CROWD: u32 = 32;
/// The leading digits that such a tile is sorted on first, if it has at least twice as many.
pub const TRIAL_DIGITS: u32 = 3;

/// The most tiles that are sorted each by itself and then merged: a power of two.
pub const MERGED_TILES: usize = 8;
/// The lanes in a team of that merge, which every device has.
pub const MERGE_TEAM_SIZE: usize = 128;
/// Fewer items than this for each compute unit are sorted in short tiles, which fill it better.
const LONG_TILE_ITEMS: usize = 1 << 16;

/// The teams of one kernel.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub size: usize,
    /// How many a compute unit should hold at once.
    pub per_unit: u32,
}

/// The teams of a sort's kernels. Each shrinks until its scratch memory fits.
#[derive(Clone, Copy, Debug)]
pub struct Shapes {
    pub count: Shape,
    pub pass: Shape,
    pub finish: Shape,
}

/// Whether a team can have so much scratch memory that a unit holds only two: NVIDIA through CUDA.
fn has_large_scratch(device: &Properties) -> bool {
    device.large_scratch_bytes >= 96 << 10
}

/// Whether a sort gets the longer of the two tiles of [`with_items`].
pub fn has_long_tiles(device: &Properties, len: usize) -> bool {
    has_large_scratch(device) && is_long(device, len)
}

fn is_long(device: &Properties, len: usize) -> bool {
    len / device.compute_units >= LONG_TILE_ITEMS
}

/// Whether [`Shape::per_unit`] bounds registers. Vulkan, where teams may stall, has no such bound.
pub fn bounds_registers(device: &Properties) -> bool {
    device.forward_progress
}

/// Whether the finish is streamed first, which takes fewer registers.
pub fn streams_finish(device: &Properties) -> bool {
    !bounds_registers(device)
}

/// The teams for long tiles of items of `bytes` bytes, if only the narrowest fit: NVIDIA through Vulkan.
pub fn roomy_shapes(device: &Properties, len: usize, bytes: usize) -> Option<Shapes> {
    let fits = device.warp_width == WIDE_WARP && device.scratch_bytes >= 48 << 10 && bytes <= 8;
    let [count, pass, finish] =
        [(512, 1), (256, 2), (256, 2)].map(|(size, per_unit)| Shape { size, per_unit });
    (streams_finish(device) && fits && is_long(device, len)).then_some(Shapes {
        count,
        pass,
        finish,
    })
}

/// The library's own teams, for `len` items.
pub fn shapes(device: &Properties, len: usize, has_values: bool) -> Shapes {
    let [count, pass, finish] = match device.warp_width {
        // Pairs are written in two streams, whose runs are long enough only in the largest tiles.
        _ if has_long_tiles(device, len) && has_values => [(1024, 1), (1024, 1), (512, 2)],
        _ if has_long_tiles(device, len) => [(1024, 1), (512, 2), (512, 2)],
        _ if has_large_scratch(device) => [(1024, 1), (384, 3), (512, 3)],
        // CDNA and GCN.
        64.. => [(256, 2), (256, 3), (512, 1)],
        // RDNA, and NVIDIA through Vulkan.
        WIDE_WARP.. => [(256, 4), (384, 3), (512, 3)],
        // Integrated and emulated devices.
        narrow => [(16 * narrow, 4); 3],
    }
    .map(|(size, per_unit)| Shape { size, per_unit });
    Shapes { count, pass, finish }
}

/// The teams of a kernel that needs more registers than three teams of the widest warps leave: a
/// chunked pass, one over [levels](super::levels), or a segmented sort's windows.
pub fn with_more_registers(device: &Properties, teams: Shape) -> Shape {
    if device.warp_width >= 64 { Shape { per_unit: teams.per_unit.min(2), ..teams } } else { teams }
}

/// Calls `$with!(long, short)` with the items for each lane, for keys and values of `$bytes` bytes.
/// They are odd, or keys that count up would all be staged in one bank.
macro_rules! with_items {
    ($bytes:expr, $with:ident) => {
        if const { $bytes <= 4 } {
            $with!(31, 17)
        } else if const { $bytes <= 8 } {
            $with!(17, 9)
        } else if const { $bytes <= 12 } {
            $with!(13, 7)
        } else {
            $with!(7, 5)
        }
    };
}
pub(crate) use with_items;
