//! Allocations, and the choice of their type.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Flags};
use granum_gpu::driver::Placement;

use crate::context::{Context, Owned};

/// Types with any other flag need a feature that Granum does not enable.
const KNOWN: Flags = Flags::from_raw(
    Flags::DEVICE_LOCAL.as_raw()
        | Flags::HOST_VISIBLE.as_raw()
        | Flags::HOST_COHERENT.as_raw()
        | Flags::HOST_CACHED.as_raw(),
);

pub(crate) struct Memory {
    pub raw: Owned<vk::DeviceMemory>,
    _slot: Slot,
}

/// One of the allocations that the device allows at a time. Drivers need not refuse one too many.
struct Slot(Arc<Context>);

impl Slot {
    fn take(context: &Arc<Context>) -> VkResult<Self> {
        let most = context.adapter.limits.max_memory_allocation_count;
        let counted =
            context.allocations.fetch_update(Relaxed, Relaxed, |n| (n < most).then(|| n + 1));
        counted.map(|_| Self(context.clone())).or(Err(vk::Result::ERROR_TOO_MANY_OBJECTS))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.allocations.fetch_sub(1, Relaxed);
    }
}

impl Memory {
    /// Memory of type `kind` with a device address. Telling that it is all for one buffer, `owner`,
    /// makes scattered reads of it far faster on NVIDIA's driver.
    ///
    /// # Safety
    ///
    /// `kind` is [`memory_type`]'s for at least `bytes`, and `owner` is null or an unbound buffer that
    /// needs just that many and is not sparse. No command uses the memory when it is dropped.
    pub unsafe fn new(
        context: &Arc<Context>,
        bytes: u64,
        kind: u32,
        owner: vk::Buffer,
    ) -> VkResult<Self> {
        let slot = Slot::take(context)?;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(owner);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(bytes)
            .memory_type_index(kind)
            .push_next(&mut flags)
            .push_next(&mut dedicated);
        // SAFETY: the caller's promise, and the device has room for another allocation.
        let raw = unsafe { context.own(context.raw.allocate_memory(&info, None)?) };
        Ok(Self { raw, _slot: slot })
    }
}

/// The first suitable memory type, which is the driver's own recommendation.
pub(crate) fn memory_type(
    context: &Context,
    needs: &vk::MemoryRequirements,
    placement: Placement,
) -> VkResult<u32> {
    let host = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let wishes = match placement {
        Placement::Device => [Flags::DEVICE_LOCAL, Flags::empty()],
        Placement::Mapped => [host | Flags::HOST_CACHED, host],
    };
    let memory = &context.adapter.memory;
    let first = |wish| {
        (0..).zip(memory.memory_types_as_slice()).find(|&(index, kind)| {
            let flags = kind.property_flags;
            needs.memory_type_bits >> index & 1 == 1
                && flags.contains(wish)
                && KNOWN.contains(flags)
        })
    };
    let (index, kind) = wishes.into_iter().find_map(first).ok_or(vk::Result::ERROR_UNKNOWN)?;
    if needs.size > memory.memory_heaps[kind.heap_index as usize].size {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    Ok(index)
}
