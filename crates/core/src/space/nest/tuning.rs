//! How boxes are cut into tiles.

pub(super) mod cpu {
    /// The most neighbouring indices in a default tile: enough to hide the cost of finding it.
    pub const RUN: usize = 2048;
    /// The most runs that a tile stacks, so that a stencil finds the planes beside one in cache.
    pub const DEPTH: usize = 8;
    /// The tiles that a smaller box is cut into, since each index may be a lot of work.
    pub const FEWEST_TILES: usize = 256;
    /// The most items of a reduction that are computed in vectors and then combined pairwise.
    pub const STAGED: usize = 512;
    /// The size of the largest value that is staged.
    pub const STAGED_VALUE_BYTES: usize = 8;
    /// The most items that are otherwise combined one after another, which counts as pairwise.
    pub const CHAINED: usize = 16;
}

pub(super) mod gpu {
    /// The most lanes in a team.
    pub const TEAM: usize = 256;
    /// Indices in a pencil.
    pub const PENCIL: usize = 4;
    /// A default tile's extent along the fastest axis, if the box's is over twice that.
    pub const WIDTH: usize = 64;
    /// Indices for each compute unit below which a device needs a lane for each to be busy.
    pub const SHORT_LAUNCH: usize = 8192;
    /// Neighbouring indices below which a warp's pencils would scatter its accesses.
    pub const NARROW: usize = 32;
    /// The most tiles that a team reduces.
    pub const ROUNDS: usize = 8;
    /// Teams for each compute unit that a reduction keeps as it gives each more tiles.
    pub const TEAMS_PER_UNIT: usize = 16;
    /// A team keeps a value for each warp in scratch memory, which larger ones could overflow.
    pub const LARGEST_VALUE_BYTES: usize = 128;
}
