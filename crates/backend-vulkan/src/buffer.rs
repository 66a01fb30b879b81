//! Buffers with device addresses.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use granum_core::Result;
use granum_gpu::driver::{Buffer, Placement, Span};

use crate::context::{Context, Owned};
use crate::error::{Check, failure, insist, is_shortage};
use crate::memory::{Memory, memory_type};

/// The alignment that the runtime expects of addresses.
const ALIGNMENT: u64 = 256;
/// The size of the allocations that make up a buffer too large for one.
const PIECE_BYTES: u64 = 1 << 30;

pub(crate) struct VulkanBuffer {
    pub raw: Owned<vk::Buffer>,
    _memory: Vec<Memory>,
    /// The offset in `raw` of the first aligned byte, which both addresses point to.
    start: u64,
    address: u64,
    mapped: Option<NonNull<u8>>,
}

// SAFETY: the mapping is only handed out, and is valid on every thread.
unsafe impl Send for VulkanBuffer {}
// SAFETY: as above.
unsafe impl Sync for VulkanBuffer {}

impl Buffer for VulkanBuffer {
    fn address(&self) -> u64 {
        self.address
    }

    fn mapped(&self) -> Option<NonNull<u8>> {
        self.mapped
    }
}

/// The buffer and offset that commands name `span` by.
pub(crate) fn locate(span: Span<'_>) -> (vk::Buffer, u64) {
    let buffer: &VulkanBuffer = (span.buffer as &dyn Any).downcast_ref().expect("a Vulkan buffer");
    (*buffer.raw, buffer.start + span.offset as u64)
}

impl VulkanBuffer {
    /// Uninitialised memory, or `None` if there is no room.
    pub fn new(context: &Arc<Context>, bytes: u64, placement: Placement) -> Result<Option<Self>> {
        let adapter = &context.adapter;
        if adapter.memory.memory_heaps_as_slice().iter().all(|heap| bytes > heap.size) {
            return Ok(None);
        }
        let whole = adapter.max_allocation_bytes;
        let limit = whole.max(u64::from(placement == Placement::Device) * adapter.max_sparse_bytes);
        // Most drivers align enough by themselves, and a round size wastes no page.
        for padded in [bytes, bytes + ALIGNMENT] {
            if padded > limit {
                return Err(failure(format!(
                    "{bytes} bytes do not fit in one buffer: {} on {} allows {limit}; \
                     split the data among several views",
                    adapter.driver, adapter.properties.name
                )));
            }
            let pieces = (padded > whole).then_some(PIECE_BYTES);
            match Self::create(context, padded, placement, pieces) {
                Ok(buffer) if buffer.start + bytes > padded => {}
                Err(code) if is_shortage(code) => return Ok(None),
                buffer => return buffer.check("allocating a buffer").map(Some),
            }
        }
        unreachable!("a padded buffer has an aligned start")
    }

    /// A small buffer for the backend's own use.
    pub fn internal(context: &Arc<Context>, bytes: u64, placement: Placement) -> Result<Self> {
        Self::new(context, bytes, placement)?
            .ok_or_else(|| failure(format!("no memory left for {bytes} bytes of bookkeeping")))
    }

    /// A buffer in one allocation, or a sparse one bound to allocations of `pieces` bytes.
    pub fn create(
        context: &Arc<Context>,
        bytes: u64,
        placement: Placement,
        pieces: Option<u64>,
    ) -> VkResult<Self> {
        use vk::BufferUsageFlags as Usage;
        let device = &context.raw;
        let sparse = pieces.map(|_| vk::BufferCreateFlags::SPARSE_BINDING);
        let usage = Usage::STORAGE_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default()
            .flags(sparse.unwrap_or_default())
            .size(bytes)
            .usage(usage);
        // SAFETY: the size is within the device's limit, and the runtime drops only idle buffers.
        let raw = unsafe { context.own(device.create_buffer(&info, None)?) };
        // SAFETY: the buffer is this device's.
        let needs = unsafe { device.get_buffer_memory_requirements(*raw) };
        let kind = memory_type(context, &needs, placement)?;

        let piece = pieces.unwrap_or(needs.size);
        let sizes = (0..needs.size.div_ceil(piece)).map(|i| piece.min(needs.size - i * piece));
        let owner = if pieces.is_some() { vk::Buffer::null() } else { *raw };
        // SAFETY: an owner gets one allocation of its size, and the runtime drops only idle buffers.
        let allocate = |size| unsafe { Memory::new(context, size, kind, owner) };
        let memory: Vec<_> = sizes.clone().map(allocate).collect::<VkResult<_>>()?;
        if pieces.is_some() {
            let binds = memory.iter().zip(sizes).zip(0..).map(|((memory, size), i)| {
                vk::SparseMemoryBind::default()
                    .resource_offset(i * piece)
                    .size(size)
                    .memory(*memory.raw)
            });
            bind_sparse(context, *raw, &binds.collect::<Vec<_>>())?;
        } else {
            // SAFETY: the memory meets the buffer's requirements.
            unsafe { device.bind_buffer_memory(*raw, *memory[0].raw, 0) }?;
        }

        let info = vk::BufferDeviceAddressInfo::default().buffer(*raw);
        // SAFETY: the buffer is bound, and was created for device addresses.
        let base = unsafe { device.get_buffer_device_address(&info) };
        let start = base.next_multiple_of(ALIGNMENT) - base;
        let mut mapped = None;
        if placement == Placement::Mapped {
            let flags = vk::MemoryMapFlags::empty();
            // SAFETY: the memory is host-visible and not yet mapped. Freeing it unmaps it.
            let host = unsafe { device.map_memory(*memory[0].raw, 0, vk::WHOLE_SIZE, flags) }?;
            mapped = NonNull::new(host.cast::<u8>().wrapping_add(start as usize));
        }
        Ok(Self { raw, _memory: memory, start, address: base + start, mapped })
    }
}

/// Binding is not ordered with later commands, so this waits for it.
fn bind_sparse(
    context: &Arc<Context>,
    buffer: vk::Buffer,
    binds: &[vk::SparseMemoryBind],
) -> VkResult<()> {
    let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(binds)];
    let info = [vk::BindSparseInfo::default().buffer_binds(&buffers)];
    // SAFETY: the queue supports sparse binding and is locked, the pieces are multiples of the
    // buffer's alignment, and the fence outlives the operation.
    unsafe {
        let fence = context.own(context.raw.create_fence(&vk::FenceCreateInfo::default(), None)?);
        context.raw.queue_bind_sparse(*context.queue.lock(), &info, *fence)?;
        insist(|| context.raw.wait_for_fences(&[*fence], true, u64::MAX))
    }
}
