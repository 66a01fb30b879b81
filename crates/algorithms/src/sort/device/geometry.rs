//! The sizes of one sort on one device.

use granum::{Error, Properties, Result, Team, Teams, device};

use super::tuning::{
    COUNTED_ITEMS, DIGIT_BITS, FINISH_WAVES, LEVEL_PLACES, MERGED_TILES, NARROW_COUNTERS,
    RESERVED_BYTES_PER_WARP, SAVED_PASSES, STRIDE_DIVISOR, Shape, Shapes, WIDE_WARP,
};
use super::{bins, count, onesweep, plan, tile_sort, tuning};

/// The bits of a digit for teams of `size` lanes in warps of `width`: `most`, unless the team has
/// too few lanes or too many warps.
#[device]
fn fitting_bits(most: u32, size: usize, width: usize) -> u32 {
    let counters = if width < WIDE_WARP { NARROW_COUNTERS / (size / width) } else { size };
    most.min(counters.min(size).ilog2())
}

/// The bits of a digit in this team. It counts as a constant.
#[device]
pub fn digit_bits(team: Team, most: u32) -> u32 {
    fitting_bits(most, team.size(), team.warp_width())
}

/// What is sorted, and the constants that its kernels are compiled for.
#[derive(Clone, Copy)]
pub struct Problem {
    pub len: usize,
    pub code_bits: u32,
    /// Whether the keys have [levels](super::levels).
    pub is_real: bool,
    pub key_bytes: usize,
    pub value_bytes: usize,
    pub most_digit_bits: u32,
    pub items: usize,
}

/// The library's own `shapes` for long tiles of `items` a lane. The finish gets twice the lanes if only
/// those hold the runs that two passes leave of uniform keys. They are a little slower, but save a pass
/// or two.
pub fn with_room_for_runs(device: &Properties, shapes: Shapes, len: usize, items: usize) -> Shapes {
    let Shape { size, per_unit } = shapes.finish;
    let room = size * items - (size * items).div_ceil(STRIDE_DIVISOR);
    let reach = plan::reach((len >> (2 * DIGIT_BITS)) as f32, 1.0) as usize;
    match tuning::has_long_tiles(device, len) && (room..2 * room).contains(&reach) {
        true => Shapes { finish: Shape { size: 2 * size, per_unit: per_unit / 2 }, ..shapes },
        false => shapes,
    }
}

/// A launch of teams.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub teams: usize,
    pub shape: Shape,
}

impl Grid {
    pub fn policy(self) -> Teams<std::ops::Range<usize>> {
        Teams::new(self.teams, self.shape.size).per_unit(self.shape.per_unit).large_scratch()
    }
}

/// How a sort is divided.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub digit_bits: u32,
    /// The digits of a code.
    pub places: u32,
    /// Those, and any digits of a level that may be sorted on.
    pub all_places: u32,
    /// The tiles of a pass.
    pub tiles: usize,
    /// Whether the passes are a [`onesweep`].
    pub is_onesweep: bool,
    /// The teams of the count have chunks of a multiple of this many items. If passes are chunked,
    /// those are the chunks of a pass, which saves the first pass a count of its own.
    pub chunk_step: usize,
    /// The most items that one team sorts by itself.
    pub capacity: usize,
    /// Whether the items are so few that they are sorted in tiles of that size, and merged.
    pub has_few_tiles: bool,
    /// The greatest distance between cuts that still occupies the whole device.
    pub max_stride: usize,
    /// The most cuts of a finish; 0 if codes are too short for one.
    pub cuts: usize,
    /// Whether the finish is streamed first.
    pub is_streamed: bool,
    pub count: Grid,
    pub pass: Grid,
    pub finish: Grid,
}

impl Geometry {
    /// The launch of the finish that holds its tiles. After a streamed one it mostly finds nothing to
    /// do, which few teams find out sooner.
    pub fn held_finish(&self) -> Grid {
        let waves = if self.is_streamed { FINISH_WAVES } else { 1 };
        Grid {
            teams: self.finish.teams.div_ceil(waves).max(self.pass.teams.min(self.finish.teams)),
            ..self.finish
        }
    }

    /// The tiles that a streamed finish may mark.
    pub fn marks(&self) -> usize {
        if self.is_streamed { self.cuts } else { 0 }
    }

    /// Divides `problem`, with teams no larger than `shapes`.
    pub fn new(device: &Properties, problem: Problem, shapes: Shapes) -> Result<Self> {
        let Problem { len, code_bits, is_real, key_bytes, value_bytes, most_digit_bits, items } =
            problem;
        let width = |size: usize| device.warp_width.min(1 << size.trailing_zeros());
        let bits = |size| fitting_bits(most_digit_bits, size, width(size));
        let rank_bytes = |size| (size / width(size) * size_of::<u32>()) << bits(size);
        let fit = |shape: Shape, bytes: &dyn Fn(usize) -> usize| {
            let reserved = |size| (size / width(size) + 8) * RESERVED_BYTES_PER_WARP;
            let mut sizes = (2..=shape.size).rev().step_by(width(shape.size));
            let size = sizes.find(|&size| {
                size <= device.max_team_size
                    && bytes(size) + reserved(size) <= device.large_scratch_bytes
            });
            size.map(|size| Shape { size, ..shape }).ok_or_else(|| Error::Unsupported {
                kernel: "sort".into(),
                need: format!("scratch memory for {items} items in each lane of a team"),
                device: device.name.clone(),
            })
        };

        let pass = fit(shapes.pass, &|size| {
            let offsets = size_of::<usize>() << bits(size);
            size * items * (key_bytes + value_bytes) + rank_bytes(size) + offsets
        })?;
        let finish = fit(shapes.finish, &|size| {
            let origin_bytes = if value_bytes == 0 { 0 } else { size_of::<tile_sort::Origin>() };
            let bins = size * bins::bin_words(items) * size_of::<u32>();
            size * items * (key_bytes + value_bytes + origin_bytes) + bins.max(rank_bytes(size))
        })?;
        let digit_bits = bits(pass.size);
        let (key_bits, counted_levels) =
            (key_bytes as u32 * u8::BITS, if is_real { LEVEL_PLACES } else { 0 });
        let counted_places = key_bits.div_ceil(digit_bits) + counted_levels;
        // A set of places is a 64-bit mask.
        let has_levels = code_bits == key_bits && counted_places <= u64::BITS;
        let count = fit(shapes.count, &|size| {
            let counters = (counted_places as usize) << digit_bits;
            counters * count::copies(counters, size, width(size)) * size_of::<u32>()
        })?;
        let count = if bits(count.size) == digit_bits { count } else { pass };

        let resident = |shape: Shape| device.compute_units * shape.per_unit.max(1) as usize;
        // A team counts in 32 bits.
        let grid = |shape, tiles: usize, most: usize| Grid {
            teams: tiles.min(most.max(len >> (u32::BITS - 1))),
            shape,
        };
        let (places, tiles) = (code_bits.div_ceil(digit_bits), len.div_ceil(pass.size * items));
        let capacity = finish.size * items;
        let min_stride = capacity.div_ceil(STRIDE_DIVISOR);
        let max_stride = len.div_ceil(resident(finish)).clamp(min_stride, capacity);
        let runs = len.div_ceil(min_stride);
        let is_onesweep = onesweep::can_count(len)
            && onesweep::is_frugal(pass.size * items * (key_bytes + value_bytes), digit_bits);
        let pass =
            if is_real || !is_onesweep { tuning::with_more_registers(device, pass) } else { pass };
        let (chunk_step, chunks) = match is_onesweep {
            true => (count.size * COUNTED_ITEMS, resident(count)),
            false => (pass.size * items, resident(pass)),
        };
        Ok(Self {
            digit_bits,
            places,
            all_places: if has_levels { counted_places } else { places },
            tiles,
            is_onesweep,
            chunk_step,
            capacity,
            has_few_tiles: len <= capacity * MERGED_TILES,
            max_stride,
            cuts: if places > SAVED_PASSES { runs + 1 } else { 0 },
            is_streamed: tuning::streams_finish(device),
            count: grid(count, len.div_ceil(chunk_step), chunks),
            pass: grid(pass, tiles, resident(pass)),
            finish: grid(finish, runs, resident(finish) * FINISH_WAVES),
        })
    }
}
