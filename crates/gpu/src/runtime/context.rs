//! An open device, and what its instances share.

use std::any::TypeId;
use std::sync::OnceLock;

use granum_core::lower::Target;
use granum_core::{Error, Properties, Result};
use parking_lot::Mutex;

use super::kernels::Kernels;
use super::pool::{Lease, Pool};
use super::settings::Settings;
use super::stream::Stream;
use crate::driver::{Device, Driver, Placement};

/// An open device. It lasts as long as the process, like the driver's own state.
pub struct Context {
    pub(super) device: &'static dyn Device,
    pub(super) settings: Settings,
    pub(super) kernels: Kernels,
    pub(super) memory: Pool,
    mapped: Pool,
    /// Idle streams that no instance owns. Drivers take far longer to make one.
    pub(super) spare_streams: Mutex<Vec<&'static Stream>>,
    /// Held while blocks pass from one stream to another.
    pub(super) crossing: Mutex<()>,
    /// Why the device is lost, if it is. Later calls of a driver may seem to succeed.
    loss: OnceLock<Error>,
}

impl Context {
    /// Device `ordinal` of `D`, which the first call opens.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if there is no driver or no such device, or it cannot be opened.
    pub fn open<D: Driver>(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<((TypeId, usize), &Context)>> = Mutex::new(Vec::new());
        let key = (TypeId::of::<D>(), ordinal);
        let mut open = OPEN.lock();
        if let Some(&(_, context)) = open.iter().find(|entry| entry.0 == key) {
            return Ok(context);
        }
        let count = D::devices()?.len();
        if ordinal >= count {
            let reason = format!("there is no device {ordinal}; the last is {}", count - 1);
            return Err(Error::Unavailable { backend: D::NAME, reason });
        }
        // SAFETY: only the runtime gets the device.
        let device = unsafe { D::open(ordinal) }.map_err(|cause| match cause {
            Error::Unavailable { .. } => cause,
            _ => Error::Unavailable {
                backend: D::NAME,
                reason: format!(
                    "device {ordinal} cannot be opened ({cause}); check that no other process has \
                     it in exclusive mode, or fills its memory"
                ),
            },
        })?;
        let context = Self::new(device, Settings::from_environment());
        open.push((key, context));
        Ok(context)
    }

    pub(super) fn new(device: Box<dyn Device>, settings: Settings) -> &'static Self {
        let device = &*Box::leak(device);
        Box::leak(Box::new(Self {
            device,
            kernels: Kernels::new(&settings),
            settings,
            memory: Pool::new(device, Placement::Device),
            mapped: Pool::new(device, Placement::Mapped),
            spare_streams: Mutex::default(),
            crossing: Mutex::default(),
            loss: OnceLock::new(),
        }))
    }

    /// The device's identity and limits.
    pub fn properties(&self) -> &Properties {
        self.device.properties()
    }

    /// What programs are lowered for.
    pub fn target(&self) -> Target {
        self.device.target()
    }

    /// Gives the memory that the pools keep for reuse back to the driver.
    pub fn trim(&self) {
        self.memory.trim();
        self.mapped.trim();
    }

    /// At least `bytes` bytes that later commands of `stream` may use, or with `None`, anyone now.
    pub(super) fn take(
        &'static self,
        placement: Placement,
        label: &str,
        bytes: usize,
        stream: Option<&Stream>,
    ) -> Result<Lease> {
        let pool = if placement == Placement::Device { &self.memory } else { &self.mapped };
        self.with_room(|| pool.take(label, bytes, stream))
    }

    /// Calls the driver, and again with the pools trimmed if it lacks memory. It needs some of its
    /// own for code, queues and lanes' stacks. No lock of the runtime may be held.
    #[inline]
    pub(super) fn with_room<R>(&self, mut call: impl FnMut() -> Result<R>) -> Result<R> {
        let mut is_trimmed = false;
        loop {
            match self.unless_lost(&mut call) {
                Err(Error::OutOfMemory { .. }) if !is_trimmed => self.trim(),
                outcome => return outcome,
            }
            is_trimmed = true;
        }
    }

    /// Calls the driver unless the device is lost, and remembers if the call finds that it is.
    #[inline]
    pub(super) fn unless_lost<R>(&self, call: impl FnOnce() -> Result<R>) -> Result<R> {
        if let Some(loss) = self.loss.get() {
            return Err(loss.clone());
        }
        call().inspect_err(|error| {
            if let Error::DeviceLost { .. } = error {
                self.loss.get_or_init(|| error.clone());
            }
        })
    }

    /// The device in messages: "cuda:0".
    pub(crate) fn place(&self) -> String {
        let Properties { backend, ordinal, .. } = self.properties();
        format!("{backend}:{ordinal}")
    }
}
