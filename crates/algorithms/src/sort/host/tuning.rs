//! The sizes at which the sort changes method. None affects the result.

/// The most items that are sorted by insertion alone.
pub const INSERTION_MAX: usize = 16;
/// The most items that are ranked by comparing all pairs.
pub const ALL_PAIRS_MAX: usize = 64;
/// The most items that are ranked in cache, without a partition.
pub const LEAF_MAX: usize = 1 << 17;
/// The widest digit of a ranking pass.
pub const DIGIT_BITS: u32 = 11;
/// Ranking looks at this many bits more than it takes to number the items, which makes ties rare.
pub const SLACK_BITS: u32 = 5;
/// Ranking takes up to this many further bits if they are the last, and so saves a pass.
pub const STRETCH_BITS: u32 = 2;
/// Ranking takes a third digit if two leave an item more ties than this.
pub const CROWDING: f32 = 0.25;
/// The items whose digits are worked out at a time.
pub const RANK_STEP: usize = 256;

/// The fewest items that several threads share.
pub const PARALLEL_MIN: usize = 1 << 13;
/// The same for a bucket whose keys seem equal, and so need only a copy.
pub const EQUAL_PARALLEL_MIN: usize = 1 << 16;
/// The keys that are looked at to tell.
pub const PROBED_ITEMS: usize = 32;
/// The fewest items that are worth a task.
pub const TASK_MIN: usize = 1 << 10;
/// Threads get several chunks each, to even out their speeds, once chunks are this long.
pub const CHUNK_ITEMS: usize = 1 << 16;
/// The most chunks for a thread.
pub const CHUNKS_PER_THREAD: usize = 8;
/// The items that a partition aims to put in a bucket.
pub const BUCKET_ITEMS: usize = 1 << 12;
/// The items in a bucket when there are many buckets, and each further one slows the partition.
pub const LARGE_BUCKET_ITEMS: usize = 1 << 15;
/// The fewest buckets for a thread. A bucket with more than a thread's share gets all threads.
pub const BUCKETS_PER_THREAD: usize = 2;
/// Beyond 2 to this power buckets, a partition aims for [`LARGE_BUCKET_ITEMS`] instead.
pub const CHEAP_BUCKET_BITS: u32 = 9;
/// A partition aims for at most 2 to this power buckets.
pub const BUCKET_BITS: u32 = 11;
/// Keys sampled for each bucket.
pub const OVERSAMPLING: usize = 8;
/// Equal key ranges make the buckets unless one gets this many times its share of the sample.
pub const SKEW: usize = 5;
/// Otherwise the key range is cut into 2 to this power cells, which resolves an `f64`'s exponent.
pub const CELL_BITS: u32 = 12;
/// Every bucket's key range is at least this many bits shorter, which bounds the recursion.
pub const PROGRESS_BITS: u32 = 4;

/// The places that are taken before any is written.
pub const BATCH: usize = 4;
/// The keys that are classified at a time.
pub const BLOCK: usize = 256;
/// How many blocks ahead a pass asks for its input.
pub const PREFETCH_BLOCKS: usize = 2;
/// The bytes from which a partition on several threads writes around the cache.
pub const STREAM_MIN_BYTES: usize = 1 << 20;
/// The same for a partition on one thread.
pub const SERIAL_STREAM_MIN_BYTES: usize = 8 << 20;
/// The bytes that a bucket collects before they are written.
pub const BURST_BYTES: usize = 256;
/// The keys that must be in order before the whole input is checked for it.
pub const ORDER_PROBES: usize = 16;
/// The keys that are then checked at a time.
pub const ORDER_BLOCK: usize = 1024;

/// The most distinct keys that are counted instead of sorted.
pub const FEW_MAX: usize = 32;
/// The fewest items that are sampled for that, and the size of the sample.
pub const FEW_MIN_LEN: usize = 1 << 11;
pub const FEW_SAMPLES: usize = 256;
/// The keys that stay in the nearest cache while each distinct one is counted in them.
pub const FEW_BLOCK: usize = 2048;
/// The fewest items that several threads count.
pub const FEW_PARALLEL_MIN: usize = 1 << 15;
