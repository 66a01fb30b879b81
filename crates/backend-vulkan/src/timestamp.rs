//! Device timestamps, in recycled queries.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use granum_core::Result;
use parking_lot::Mutex;

use crate::context::{Context, Owned};
use crate::error::{Check, failure};

/// Queries are made this many at a time, since making them is slow enough to show in a timing.
const POOL_QUERIES: u32 = 256;

/// A device's supply of timestamp queries. It is dropped after the stream that writes them.
pub(crate) struct Timestamps {
    context: Arc<Context>,
    supply: Mutex<Supply>,
}

#[derive(Default)]
struct Supply {
    pools: Vec<Owned<vk::QueryPool>>,
    free: Vec<Query>,
}

#[derive(Clone, Copy)]
pub(crate) struct Query {
    pool: vk::QueryPool,
    index: u32,
}

impl Timestamps {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), supply: Mutex::default() }
    }

    pub fn take(&self) -> Result<Query> {
        let (context, mut supply) = (&self.context, self.supply.lock());
        if context.adapter.queue.timestamp_valid_bits == 0 {
            return Err(failure(format!("{} has no timestamps", context.adapter.properties.name)));
        }
        if supply.free.is_empty() {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(POOL_QUERIES);
            // SAFETY: the pool outlives the stream.
            let pool = unsafe {
                context.own(context.raw.create_query_pool(&info, None).check("vkCreateQueryPool")?)
            };
            supply.free.extend((0..POOL_QUERIES).map(|index| Query { pool: *pool, index }));
            supply.pools.push(pool);
        }
        Ok(supply.free.pop().expect("refilled above"))
    }

    /// A write may still be pending, since the next user's reset comes after it in the stream.
    pub fn give_back(&self, query: Query) {
        self.supply.lock().free.push(query);
    }

    /// Records the time at which all earlier commands are done.
    ///
    /// # Safety
    ///
    /// `into` is recording, and this thread alone uses its pool.
    pub unsafe fn write(&self, into: vk::CommandBuffer, Query { pool, index }: Query) {
        let device = &self.context.raw;
        // SAFETY: the query is this device's, and is reset before it is written.
        unsafe {
            device.cmd_reset_query_pool(into, pool, index, 1);
            device.cmd_write_timestamp(into, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, index);
        }
    }

    /// The time between two queries whose batches are done.
    pub fn between(&self, start: Query, end: Query) -> Result<Duration> {
        let read = |Query { pool, index }| {
            let (mut ticks, flags) = ([0u64], vk::QueryResultFlags::TYPE_64);
            // SAFETY: there is room for the one 64-bit result.
            unsafe { self.context.raw.get_query_pool_results(pool, index, &mut ticks, flags) }
                .check("vkGetQueryPoolResults")
                .map(|()| ticks[0])
        };
        let adapter = &self.context.adapter;
        let valid = u64::MAX >> (u64::BITS - adapter.queue.timestamp_valid_bits);
        let ticks = read(end)?.wrapping_sub(read(start)?) & valid;
        Ok(Duration::from_nanos((ticks as f64 * f64::from(adapter.limits.timestamp_period)) as u64))
    }
}
