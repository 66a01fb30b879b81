//! Logical queues, events and graphs.
//!
//! All of a device's queues feed one stream, in which each command waits for those before it. One
//! queue therefore never has to wait for another explicitly.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use granum_core::Result;
use granum_gpu::driver::{Command, Event, Graph, Queue};

use crate::context::{Context, Owned};
use crate::error::{Check, failure};
use crate::stream::Stream;
use crate::timestamp::{Query, Timestamps};

#[derive(Clone)]
pub(crate) struct VulkanQueue(Arc<Shared>);

struct Shared {
    // Dropped first, which waits for the commands that write timestamps.
    stream: Stream,
    timestamps: Timestamps,
}

struct VulkanEvent {
    queue: Arc<Shared>,
    batch: u64,
    time: Option<Query>,
}

/// A secondary command buffer.
///
/// On NVIDIA's driver, the barrier that starts one does not keep it behind the primary buffer's last
/// launch. So each buffer ends its own work with a barrier before the other's follows.
struct VulkanGraph {
    buffer: vk::CommandBuffer,
    _pool: Owned<vk::CommandPool>,
}

impl Graph for VulkanGraph {}

impl Event for VulkanEvent {
    fn is_done(&self) -> Result<bool> {
        self.queue.stream.is_done(self.batch)
    }

    fn wait(&self) -> Result<()> {
        self.queue.stream.wait(self.batch)
    }
}

impl Drop for VulkanEvent {
    fn drop(&mut self) {
        self.time.into_iter().for_each(|query| self.queue.timestamps.give_back(query));
    }
}

impl VulkanQueue {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let stream = Stream::new(context)?;
        Ok(Self(Arc::new(Shared { stream, timestamps: Timestamps::new(context) })))
    }
}

impl Queue for VulkanQueue {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        let stream = &self.0.stream;
        // SAFETY: the stream lends a recording buffer, and the caller vouches for the command.
        stream.add(|into| unsafe { stream.recorder().record(into, command) }).map(drop)
    }

    fn flush(&mut self) -> Result<()> {
        self.0.stream.flush().map(drop)
    }

    fn signal(&mut self, timed: bool) -> Result<Arc<dyn Event>> {
        let Shared { stream, timestamps } = &*self.0;
        let time = timed.then(|| timestamps.take()).transpose()?;
        let mut event = VulkanEvent { queue: self.0.clone(), batch: 0, time };
        event.batch = match time {
            // The feeder flushes this one, so that a submission does not land inside the interval.
            // SAFETY: the stream lends a recording buffer.
            Some(query) => stream.add(|into| unsafe { timestamps.write(into, query) })?,
            None => stream.flush()?,
        };
        Ok(Arc::new(event))
    }

    fn wait_for(&mut self, _: &dyn Event) -> Result<()> {
        Ok(())
    }

    fn elapsed(&mut self, start: &dyn Event, end: &dyn Event) -> Result<Duration> {
        let time = |event: &dyn Event| {
            let query = (event as &dyn Any).downcast_ref().and_then(|it: &VulkanEvent| it.time);
            query.ok_or_else(|| failure("an interval needs two timed events".into()))
        };
        self.0.timestamps.between(time(start)?, time(end)?)
    }

    fn instantiate(&mut self, commands: &[Command<'_>]) -> Result<Box<dyn Graph>> {
        let recorder = self.0.stream.recorder();
        let device = &recorder.context.raw;
        let mut pool = recorder.pool(vk::CommandPoolCreateFlags::empty())?;
        let buffer = recorder.allocate(&mut pool, vk::CommandBufferLevel::SECONDARY)?;
        let inherited = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inherited);
        // SAFETY: the buffer is new and its pool is ours. Nothing runs until `replay`, whose caller
        // vouches for the commands.
        unsafe {
            device.begin_command_buffer(buffer, &info).check("vkBeginCommandBuffer")?;
            commands.iter().for_each(|&command| recorder.record(buffer, command));
            recorder.order(buffer);
            device.end_command_buffer(buffer).check("vkEndCommandBuffer")?;
        }
        Ok(Box::new(VulkanGraph { buffer, _pool: pool }))
    }

    unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<()> {
        let graph: &VulkanGraph = (graph as &dyn Any).downcast_ref().expect("a Vulkan graph");
        let (stream, device) = (&self.0.stream, &self.0.stream.recorder().context.raw);
        // SAFETY: the stream lends a recording buffer, and the graph's may be pending already.
        let execute = |into| unsafe {
            stream.recorder().order(into);
            device.cmd_execute_commands(into, &[graph.buffer]);
        };
        stream.add(execute).map(drop)
    }
}
