//! An open device, and what its instances share.

use std::any::TypeId;

use granum_core::lower::Target;
use granum_core::{Error, Properties, Result};
use parking_lot::Mutex;

use super::kernels::Kernels;
use super::pool::Pool;
use super::settings::Settings;
use super::stream::Stream;
use crate::driver::{Device, Driver, Placement};

/// An open device. It lasts as long as the process, like the driver's own state.
pub struct Context {
    pub(super) device: &'static dyn Device,
    pub(super) settings: Settings,
    pub(super) kernels: Kernels,
    pub(super) memory: Pool,
    pub(super) mapped: Pool,
    /// Idle streams that no instance owns. Drivers take far longer to make one.
    pub(super) spare_streams: Mutex<Vec<&'static Stream>>,
    /// Held while blocks pass from one stream to another.
    pub(super) crossing: Mutex<()>,
}

impl Context {
    /// Device `ordinal` of `D`, which the first call opens.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if there is no driver or no such device.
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
        let context = Self::new(D::open(ordinal)?, Settings::from_environment());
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

    /// The device in messages: "cuda:0".
    pub(crate) fn place(&self) -> String {
        let Properties { backend, ordinal, .. } = self.properties();
        format!("{backend}:{ordinal}")
    }
}
