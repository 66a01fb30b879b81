//! Batches the commands of all logical queues into command buffers for the hardware queue.
//!
//! A submission costs far more than recording a launch, so commands gather in an open batch. It is
//! sent when it is full, when someone waits for it, or by the feeder thread after a short hold, so
//! the GPU gets its work even if the program makes no further call. Batches are numbered from 1,
//! and a timeline semaphore counts the finished ones.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use ash::vk;
use granum_core::{Error, Result};
use parking_lot::{Condvar, Mutex};

use crate::context::{Context, Owned};
use crate::error::{Check, failure, for_good, insist};
use crate::record::Recorder;

/// The longest that a command waits for others to join its batch.
const HOLD: Duration = Duration::from_micros(50);
/// How long the feeder keeps looking for batches by itself. Waking it costs as much as a submission.
const VIGIL: Duration = Duration::from_millis(2);
/// The most commands in a batch.
const BATCH_COMMANDS: usize = 64;
/// The most batches in flight, which bounds the memory of a program that never waits.
const BATCHES_IN_FLIGHT: usize = 64;

pub(crate) struct Stream {
    shared: Arc<Shared>,
    feeder: Option<JoinHandle<()>>,
}

struct Shared {
    recorder: Recorder,
    finished: Owned<vk::Semaphore>,
    state: Mutex<State>,
    /// Tells the feeder of a new batch, or of the end.
    changed: Condvar,
    /// Why a batch or the device was lost. It is set only when nothing runs any more. Later commands
    /// would miss writes, and a lost device may report success, so all later calls fail too.
    broken: OnceLock<Error>,
}

struct State {
    pool: Owned<vk::CommandPool>,
    open: Option<Batch>,
    /// The number of the last batch sent.
    sent: u64,
    /// The buffers of the last batches sent, oldest first, to be reused once they finish.
    used: VecDeque<vk::CommandBuffer>,
    /// Until when the feeder needs no telling of a new batch. `None` if it is asleep.
    vigil: Option<Instant>,
    stopping: bool,
}

struct Batch {
    buffer: vk::CommandBuffer,
    commands: usize,
    due: Instant,
}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let recorder = Recorder::new(context)?;
        let pool = recorder.pool(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)?;
        let mut timeline =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        // SAFETY: dropping the stream waits for every batch that signals the semaphore.
        let finished = unsafe {
            context.own(context.raw.create_semaphore(&info, None).check("vkCreateSemaphore")?)
        };
        let used = VecDeque::with_capacity(BATCHES_IN_FLIGHT);
        let state = State { pool, open: None, sent: 0, used, vigil: None, stopping: false };
        let shared = Arc::new(Shared {
            recorder,
            finished,
            state: state.into(),
            changed: Condvar::new(),
            broken: OnceLock::new(),
        });
        let fed = shared.clone();
        let feeder = std::thread::Builder::new().name("granum-vulkan".into());
        let feeder = feeder.spawn(move || fed.feed());
        let feeder = feeder.map_err(|cause| failure(format!("cannot start a thread: {cause}")))?;
        Ok(Self { shared, feeder: Some(feeder) })
    }

    pub fn recorder(&self) -> &Recorder {
        &self.shared.recorder
    }

    /// Lets `record` add a command to the open batch, with sole use of its buffer and pool.
    /// Returns the batch's number.
    pub fn add(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<u64> {
        let (shared, mut state) = (&*self.shared, self.shared.state.lock());
        let number = state.sent + 1;
        let mut batch = match state.open.take() {
            Some(batch) => batch,
            None => shared.begin(&mut state)?,
        };
        record(batch.buffer);
        batch.commands += 1;
        if state.open.insert(batch).commands == BATCH_COMMANDS {
            shared.send(&mut state)?;
        }
        Ok(number)
    }

    /// Sends the open batch, if there is one. Returns the number of the last batch.
    pub fn flush(&self) -> Result<u64> {
        let mut state = self.shared.state.lock();
        self.shared.send(&mut state)?;
        Ok(state.sent)
    }

    pub fn is_done(&self, batch: u64) -> Result<bool> {
        Ok(self.shared.finished()? >= batch)
    }

    pub fn wait(&self, batch: u64) -> Result<()> {
        let mut state = self.shared.state.lock();
        if batch > state.sent {
            self.shared.send(&mut state)?;
        }
        drop(state);
        self.shared.wait(batch)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // These fail only when nothing is running.
        let _ = self.flush();
        let mut state = self.shared.state.lock();
        let _ = self.shared.wait(state.sent);
        state.stopping = true;
        drop(state);
        self.shared.changed.notify_one();
        let _ = self.feeder.take().map(JoinHandle::join);
    }
}

impl Shared {
    fn device(&self) -> &ash::Device {
        &self.recorder.context.raw
    }

    fn health(&self) -> Result<()> {
        self.broken.get().cloned().map_or(Ok(()), Err)
    }

    fn break_with(&self, error: Error) -> Error {
        self.broken.get_or_init(|| error).clone()
    }

    /// How many batches have finished.
    fn finished(&self) -> Result<u64> {
        self.health()?;
        // SAFETY: the semaphore is a timeline of this device.
        let count = insist(|| unsafe { self.device().get_semaphore_counter_value(*self.finished) });
        // Some drivers show a lost device only by ending all waits with the greatest count.
        let count = if count == Ok(u64::MAX) { Err(vk::Result::ERROR_DEVICE_LOST) } else { count };
        count.check("vkGetSemaphoreCounterValue").map_err(|error| self.break_with(error))
    }

    /// Waits for a batch that has been sent.
    fn wait(&self, batch: u64) -> Result<()> {
        self.health()?;
        let (semaphores, values) = ([*self.finished], [batch]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        let waited = insist(|| unsafe { self.device().wait_semaphores(&info, u64::MAX) });
        waited.check("vkWaitSemaphores").map_err(|error| self.break_with(error))?;
        self.finished().map(drop)
    }

    fn begin(&self, state: &mut State) -> Result<Batch> {
        let oldest = state.sent + 1 - state.used.len() as u64;
        if state.used.len() == BATCHES_IN_FLIGHT {
            self.wait(oldest)?;
        }
        let finished = self.finished()?;
        let buffer = match state.used.pop_front_if(|_| finished >= oldest) {
            Some(buffer) => buffer,
            None => self.recorder.allocate(&mut state.pool, vk::CommandBufferLevel::PRIMARY)?,
        };
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        let info = vk::CommandBufferBeginInfo::default().flags(once);
        // SAFETY: the buffer is new or finished, and the lock guards its pool.
        unsafe { self.device().begin_command_buffer(buffer, &info) }
            .check("vkBeginCommandBuffer")?;
        let now = Instant::now();
        if state.vigil.replace(now + VIGIL).is_none() {
            self.changed.notify_one();
        }
        Ok(Batch { buffer, commands: 0, due: now + HOLD })
    }

    fn send(&self, state: &mut State) -> Result<()> {
        let open = state.open.take();
        self.health()?;
        if let Some(Batch { buffer, .. }) = open {
            let (buffers, semaphores, number) = ([buffer], [*self.finished], [state.sent + 1]);
            let mut timeline =
                vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&number);
            let info = [vk::SubmitInfo::default()
                .command_buffers(&buffers)
                .signal_semaphores(&semaphores)
                .push_next(&mut timeline)];
            let (device, queue) = (self.device(), &self.recorder.context.queue);
            // SAFETY: the buffer is recording, its pool and the queue are locked, and those who
            // added its commands keep what they use alive.
            let sent = unsafe {
                self.recorder.publish(buffer);
                (device.end_command_buffer(buffer))
                    .and_then(|()| device.queue_submit(*queue.lock(), &info, vk::Fence::null()))
            };
            if let Err(code) = sent {
                // Whoever hears of it may free what earlier batches use.
                self.wait(state.sent)?;
                return Err(self.break_with(for_good("vkQueueSubmit", code)));
            }
            state.sent += 1;
            state.used.push_back(buffer);
        }
        Ok(())
    }

    /// The feeder thread.
    fn feed(&self) {
        let mut state = self.state.lock();
        while !state.stopping {
            match state.open.as_ref().map(|batch| batch.due) {
                None if state.vigil.is_some_and(|end| Instant::now() < end) => {
                    self.changed.wait_for(&mut state, HOLD);
                }
                None => {
                    state.vigil = None;
                    self.changed.wait(&mut state);
                }
                Some(due) if Instant::now() < due => drop(self.changed.wait_until(&mut state, due)),
                // A failure stays in `broken` for the next caller.
                Some(_) => drop(self.send(&mut state)),
            }
        }
    }
}

#[cfg(all(test, feature = "device-tests"))]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_ends_all_waits_counts_as_lost_from_then_on() {
        let stream = Stream::new(&crate::tests::open().context).unwrap();
        let batch = stream.add(|_| ()).unwrap();
        stream.wait(batch).unwrap();
        let end = vk::SemaphoreSignalInfo::default().semaphore(*stream.shared.finished);
        // SAFETY: no signal is pending, and none follows.
        unsafe { stream.shared.device().signal_semaphore(&end.value(u64::MAX)) }.unwrap();
        let calls = [stream.wait(batch), stream.add(|_| ()).map(drop), stream.flush().map(drop)];
        for outcome in calls {
            assert!(matches!(outcome, Err(Error::DeviceLost { .. })), "{outcome:?}");
        }
        assert!(stream.is_done(batch).is_err());
    }
}
