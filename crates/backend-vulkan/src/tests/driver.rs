//! Buffers, queues, events and graphs.

use std::sync::Arc;

use granum_gpu::driver::{Buffer, Command, Device, Placement, Queue, Span};

use super::open;
use crate::adapter;
use crate::buffer::VulkanBuffer;
use crate::context::Context;
use crate::device::VulkanDevice;
use crate::instance::Instance;

fn filled(device: &VulkanDevice, content: &[u8]) -> Arc<dyn Buffer> {
    let buffer = device.allocate(content.len(), Placement::Mapped).unwrap().unwrap();
    // SAFETY: the mapping is new and as long as `content`.
    unsafe { buffer.mapped().unwrap().as_ptr().copy_from(content.as_ptr(), content.len()) };
    buffer
}

/// The first bytes of a mapped buffer, once the queue is idle.
fn content(queue: &mut dyn Queue, buffer: &dyn Buffer, bytes: usize) -> Vec<u8> {
    queue.signal(false).unwrap().wait().unwrap();
    // SAFETY: the tests ask for no more than they allocate.
    unsafe { std::slice::from_raw_parts(buffer.mapped().unwrap().as_ptr(), bytes) }.to_vec()
}

fn copy<'a>(
    to: (&'a dyn Buffer, usize),
    from: (&'a dyn Buffer, usize),
    bytes: usize,
) -> Command<'a> {
    let [destination, source] = [to, from].map(|(buffer, offset)| Span { buffer, offset });
    Command::Copy { destination, source, bytes }
}

fn submit(queue: &mut dyn Queue, command: Command<'_>) {
    // SAFETY: each test waits for its commands before it drops their buffers.
    unsafe { queue.submit(command) }.unwrap();
}

fn pattern(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|index| (index % 251) as u8 + 1).collect()
}

#[test]
fn zeros_fill_exactly_their_bytes() {
    let device = open();
    let mut queue = device.queue().unwrap();
    for (offset, bytes) in (0..5).flat_map(|offset| (1..14).map(move |bytes| (offset, bytes))) {
        let mut expected = pattern(256);
        let buffer = filled(&device, &expected);
        assert_eq!(buffer.address() % 256, 0);
        submit(
            &mut *queue,
            Command::Zero { destination: Span { buffer: &*buffer, offset }, bytes },
        );
        expected[offset..][..bytes].fill(0);
        assert_eq!(content(&mut *queue, &*buffer, 256), expected, "{bytes} bytes at {offset}");
    }
}

#[test]
fn commands_keep_their_order_across_batches_and_queues() {
    let (device, bytes) = (open(), 1024);
    let mut queues = [(); 2].map(|()| device.queue().unwrap());
    let buffer = filled(&device, &pattern(bytes));
    for offset in 1..bytes {
        let turn = offset / 300 % 2;
        if offset % 300 == 0 {
            let event = queues[1 - turn].signal(false).unwrap();
            queues[turn].wait_for(&*event).unwrap();
        }
        submit(&mut *queues[turn], copy((&*buffer, offset), (&*buffer, offset - 1), 1));
    }
    assert_eq!(content(&mut *queues[1], &*buffer, bytes), vec![1; bytes]);
}

#[test]
fn held_commands_start_without_a_further_call() {
    let device = open();
    let mut queue = device.queue().unwrap();
    let buffer = filled(&device, &pattern(1 << 20));
    let start = queue.signal(true).unwrap();
    submit(&mut *queue, copy((&*buffer, 0), (&*buffer, 1 << 19), 1 << 19));
    let end = queue.signal(true).unwrap();
    // Polling sends nothing, so only the feeder can end this loop.
    while !end.is_done().unwrap() {
        std::thread::yield_now();
    }
    assert!(!queue.elapsed(&*start, &*end).unwrap().is_zero());
}

#[test]
fn a_graph_runs_only_when_replayed_and_while_it_is_pending() {
    let device = open();
    let mut queue = device.queue().unwrap();
    let mut expected = pattern(256);
    let (ring, spare) = (filled(&device, &expected), filled(&device, &expected));
    let (ring, spare) = (&*ring, &*spare);
    let rotate = [
        copy((spare, 0), (ring, 0), 256),
        copy((ring, 0), (spare, 1), 255),
        copy((ring, 255), (spare, 0), 1),
    ];
    let graph = queue.instantiate(&rotate).unwrap();
    assert_eq!(content(&mut *queue, ring, 256), expected);
    for _ in 0..100 {
        // SAFETY: the graph and its buffers outlive the wait below.
        unsafe { queue.replay(&*graph) }.unwrap();
    }
    expected.rotate_left(100);
    assert_eq!(content(&mut *queue, ring, 256), expected);
}

#[test]
fn a_buffer_in_pieces_is_contiguous() {
    let (device, piece, bytes) = (open(), 2 << 20, 5 << 20);
    assert!(device.context.adapter.max_sparse_bytes > 0, "the device has no sparse binding");
    let mut queue = device.queue().unwrap();
    let pieces =
        VulkanBuffer::create(&device.context, bytes as u64, Placement::Device, Some(piece));
    let (pieces, expected) = (pieces.unwrap(), pattern(bytes));
    let (source, back) = (filled(&device, &expected), filled(&device, &vec![0; bytes]));
    submit(&mut *queue, copy((&pieces, 0), (&*source, 0), bytes));
    submit(&mut *queue, copy((&*back, 0), (&pieces, 0), bytes));
    assert!(content(&mut *queue, &*back, bytes) == expected);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let device = open();
    assert!(device.allocate(1 << 50, Placement::Device).unwrap().is_none());
    let adapter = &device.context.adapter;
    let bytes = adapter.max_allocation_bytes.saturating_add(256) & !255;
    match device.allocate(bytes as usize, Placement::Mapped) {
        Ok(buffer) => assert!(buffer.is_none()),
        Err(error) => assert!(error.to_string().contains("do not fit in one buffer"), "{error}"),
    }
    assert!(VulkanDevice::open(99).is_err_and(|error| error.to_string().contains("no device 99")));
}

#[test]
fn allocations_stop_at_the_device_limit_and_go_on_after_a_release() {
    let instance = Instance::shared().unwrap();
    let mut adapter = adapter::list(&instance).unwrap().swap_remove(0);
    adapter.limits.max_memory_allocation_count = 2;
    let context = Context::new(&instance, adapter).unwrap();
    let allocate = || VulkanBuffer::new(&context, 256, Placement::Device).unwrap();
    let (first, second) = (allocate(), allocate());
    assert!(first.is_some() && second.is_some() && allocate().is_none());
    drop(first);
    assert!(allocate().is_some());
}
