//! Stages of tasks that follow each other within one launch, on any device.
//!
//! A team waits only for tasks that others have begun, and holds none while it does. So one that
//! waits too long, for a team that the device may have set aside, can simply leave. The team that
//! ends a stage's last task never waits, so at least that one goes on to the next stage.

use granum::memory::Pointer;
use granum::{DeviceKind, DeviceType, Properties, Team, device, spin_wait};

/// Polls that take a GPU far longer than any task.
const PATIENCE: u32 = 1 << 16;

/// The polls after which a team leaves. Emulators get few, so that their teams both stay and leave.
pub(crate) fn patience(device: &Properties) -> u32 {
    match (device.forward_progress, device.kind) {
        (true, _) => u32::MAX,
        (false, DeviceKind::Emulated) => PATIENCE.isqrt(),
        (false, _) => PATIENCE,
    }
}

/// One stage. Its counters start as zeros, and nothing else writes them.
#[derive(Clone, Copy, DeviceType)]
pub(crate) struct Stage {
    pub taken: Pointer<u32>,
    pub done: Pointer<u32>,
    pub tasks: u32,
}

#[device]
impl Stage {
    /// Calls `work` with each task that this team takes, until none is left.
    ///
    /// # Safety
    ///
    /// The counters are as described.
    pub unsafe fn share(self, team: Team, work: impl Fn(usize)) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut task = self.taken.fetch_add(1);
            while task < self.tasks {
                work(task as usize);
                task = team.single(|| {
                    let next = self.taken.fetch_add(1);
                    self.done.fetch_add_acq_rel(1);
                    next
                });
            }
        }
    }

    /// Waits for all tasks, whose writes the team then sees. If it returns false, the team leaves.
    ///
    /// # Safety
    ///
    /// As for [`share`](Self::share).
    pub unsafe fn ends(self, team: Team, patience: u32) -> bool {
        // SAFETY: the caller's promise.
        team.single(|| unsafe {
            let mut polls = 0;
            while self.done.load() < self.tasks && polls < patience {
                spin_wait();
                polls += 1;
            }
            self.done.load_acquire() == self.tasks
        })
    }
}
