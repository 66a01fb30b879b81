//! Turns the runtime's commands into Vulkan's.

use std::any::Any;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use granum_core::Result;
use granum_gpu::driver::{Buffer, Command, Placement, Span};

use crate::buffer::{VulkanBuffer, locate};
use crate::context::{Context, Owned};
use crate::error::Check;
use crate::function::Pipeline;

/// The most bytes of arguments in a launch, which is all that `vkCmdUpdateBuffer` takes.
pub(crate) const MAX_ARGUMENT_BYTES: usize = 1 << 16;
/// `vkCmdFillBuffer` writes whole, aligned words.
const WORD: u64 = 4;
/// Longer transfers are cut up, which keeps them clear of drivers' 32-bit counts.
const TRANSFER_BYTES: u64 = 1 << 30;

/// Records commands so that each sees the writes of all that were submitted before it.
pub(crate) struct Recorder {
    pub context: Arc<Context>,
    /// The arguments of the current launch that overflow the push constants. One buffer serves all
    /// launches, since no two overlap.
    overflow: VulkanBuffer,
    /// The source of fills of less than a word.
    zeros: VulkanBuffer,
}

fn start(buffer: &VulkanBuffer) -> (vk::Buffer, u64) {
    locate(Span { buffer, offset: 0 })
}

/// Offsets and lengths of the pieces of a transfer.
fn pieces(bytes: u64) -> impl Iterator<Item = (u64, u64)> {
    (0..bytes).step_by(TRANSFER_BYTES as usize).map(move |at| (at, TRANSFER_BYTES.min(bytes - at)))
}

/// A grid within `limits` of at least `teams` groups, and fewer than a row or a plane more.
fn grid(teams: u64, limits: [u32; 3]) -> [u32; 3] {
    let rows = teams.div_ceil(limits[0].into());
    let planes = rows.div_ceil(limits[1].into());
    let rows = rows.div_ceil(planes);
    [teams.div_ceil(rows * planes), rows, planes].map(|extent| extent as u32)
}

impl Recorder {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let overflow =
            VulkanBuffer::internal(context, MAX_ARGUMENT_BYTES as u64, Placement::Device)?;
        let zeros = VulkanBuffer::internal(context, WORD, Placement::Mapped)?;
        // SAFETY: the mapping is a word long and nothing else uses it yet.
        unsafe { zeros.mapped().expect("a mapped buffer").write_bytes(0, WORD as usize) };
        Ok(Self { context: context.clone(), overflow, zeros })
    }

    /// A pool, for which the caller waits until its buffers are done before dropping it.
    pub fn pool(&self, flags: vk::CommandPoolCreateFlags) -> Result<Owned<vk::CommandPool>> {
        let (context, info) = (&self.context, vk::CommandPoolCreateInfo::default().flags(flags));
        let info = info.queue_family_index(context.adapter.queue_family);
        // SAFETY: the family is that of the device's queue.
        Ok(unsafe {
            context.own(context.raw.create_command_pool(&info, None).check("vkCreateCommandPool")?)
        })
    }

    /// A new command buffer, which is freed with its pool.
    pub fn allocate(
        &self,
        pool: &mut Owned<vk::CommandPool>,
        level: vk::CommandBufferLevel,
    ) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(**pool).level(level);
        // SAFETY: the pool is borrowed exclusively.
        let buffers =
            unsafe { self.context.raw.allocate_command_buffers(&info.command_buffer_count(1)) };
        Ok(buffers.check("vkAllocateCommandBuffers")?[0])
    }

    /// # Safety
    ///
    /// `into` is recording and this thread alone uses its pool. `command` is valid on this device.
    pub unsafe fn record(&self, into: vk::CommandBuffer, command: Command<'_>) {
        let device = &self.context.raw;
        // SAFETY: the caller's promises cover each call.
        unsafe {
            self.order(into);
            match command {
                Command::Launch { function, teams, arguments } => {
                    let pipeline: &Pipeline =
                        (function as &dyn Any).downcast_ref().expect("a Vulkan function");
                    device.cmd_bind_pipeline(into, vk::PipelineBindPoint::COMPUTE, *pipeline.raw);
                    self.pass(into, arguments);
                    let limits = self.context.adapter.limits.max_compute_work_group_count;
                    let [x, y, z] = grid(teams, limits);
                    device.cmd_dispatch(into, x, y, z);
                }
                Command::Copy { destination, source, bytes } => {
                    self.copy(into, locate(destination), locate(source), bytes as u64);
                }
                Command::Zero { destination, bytes } => {
                    let (buffer, first) = locate(destination);
                    let end = first + bytes as u64;
                    let words_start = first.next_multiple_of(WORD).min(end);
                    let words_end = (end - end % WORD).max(words_start);
                    for (from, to) in [(first, words_start), (words_end, end)] {
                        self.copy(into, (buffer, from), start(&self.zeros), to - from);
                    }
                    for (at, length) in pieces(words_end - words_start) {
                        device.cmd_fill_buffer(into, buffer, words_start + at, length, 0);
                    }
                }
            }
        }
    }

    /// Safety: as for [`record`](Self::record).
    unsafe fn pass(&self, into: vk::CommandBuffer, arguments: &[u8]) {
        let Context { raw: device, adapter, layout, .. } = &*self.context;
        let cut = adapter.profile.argument_cut(arguments.len() as u32);
        let (pushed, rest) = arguments.split_at(cut.map_or(arguments.len(), |cut| cut as usize));
        let stage = vk::ShaderStageFlags::COMPUTE;
        // SAFETY: blocks are a multiple of 8 bytes, and each part fits where it goes.
        unsafe {
            device.cmd_push_constants(into, *layout, stage, 0, pushed);
            if let Some(cut) = cut {
                let (address, (buffer, offset)) = (self.overflow.address(), start(&self.overflow));
                device.cmd_push_constants(into, *layout, stage, cut, &address.to_ne_bytes());
                device.cmd_update_buffer(into, buffer, offset, rest);
                self.order(into);
            }
        }
    }

    /// Safety: as for [`record`](Self::record).
    unsafe fn copy(
        &self,
        into: vk::CommandBuffer,
        (destination, to): (vk::Buffer, u64),
        (source, from): (vk::Buffer, u64),
        bytes: u64,
    ) {
        for (at, size) in pieces(bytes) {
            let region = vk::BufferCopy { src_offset: from + at, dst_offset: to + at, size };
            // SAFETY: the caller's ranges are in bounds and apart.
            unsafe { self.context.raw.cmd_copy_buffer(into, source, destination, &[region]) };
        }
    }

    /// Makes later commands wait for all earlier ones, and see their writes.
    ///
    /// # Safety
    ///
    /// As for [`record`](Self::record).
    pub unsafe fn order(&self, into: vk::CommandBuffer) {
        let reads = Access::SHADER_READ | Access::TRANSFER_READ;
        // SAFETY: passed on from the caller.
        unsafe { self.barrier(into, WORK, WRITES | reads) }
    }

    /// Makes all earlier writes visible to the host.
    ///
    /// # Safety
    ///
    /// As for [`record`](Self::record).
    pub unsafe fn publish(&self, into: vk::CommandBuffer) {
        // SAFETY: passed on from the caller.
        unsafe { self.barrier(into, Stage::HOST, Access::HOST_READ | Access::HOST_WRITE) }
    }

    unsafe fn barrier(&self, into: vk::CommandBuffer, before: Stage, access: Access) {
        let memory = [vk::MemoryBarrier::default().src_access_mask(WRITES).dst_access_mask(access)];
        let none = vk::DependencyFlags::empty();
        // SAFETY: passed on from the caller.
        unsafe {
            self.context.raw.cmd_pipeline_barrier(into, WORK, before, none, &memory, &[], &[])
        }
    }
}

const WORK: Stage = Stage::from_raw(Stage::COMPUTE_SHADER.as_raw() | Stage::TRANSFER.as_raw());
const WRITES: Access =
    Access::from_raw(Access::SHADER_WRITE.as_raw() | Access::TRANSFER_WRITE.as_raw());

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_cover_their_teams_within_the_limits() {
        for limits in [[65535; 3], [i32::MAX as u32, 65535, 65535]] {
            for teams in [1, 65535, 65536, 204_800, 65535 * 65535 + 1, Command::MAX_TEAMS] {
                let extents = grid(teams, limits);
                let groups: u64 = extents.iter().map(|&extent| u64::from(extent)).product();
                assert!(extents.iter().zip(limits).all(|(&extent, limit)| extent <= limit));
                assert!(groups >= teams && groups - teams <= teams / 1000, "{teams}: {extents:?}");
            }
        }
    }
}
