//! A GPU's own driver, with its allocations under the [`meter`].

use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};

use granum::ir::Program;
use granum::lower::Target;
use granum::space::Backend;
use granum::{AnyGpu, AnySpace, Properties, Result};
use granum_gpu::Gpu;
use granum_gpu::driver::{Buffer, Device, Driver, Function, Placement, Queue};

use crate::meter;

static BUFFERS: Mutex<Vec<(Weak<dyn Buffer>, usize)>> = Mutex::new(Vec::new());
/// The programs that have been loaded.
pub static LOADS: AtomicUsize = AtomicUsize::new(0);

/// The chosen GPU. The CPU has its turn in the build without GPUs.
pub fn open() -> Result<Option<AnyGpu>> {
    fn metered<D: Driver>(plain: Gpu<D>) -> Result<Option<AnyGpu>> {
        Ok(Some(Gpu::<Metered<D>>::new(plain.properties().ordinal)?.into()))
    }
    match AnySpace::from_env()? {
        #[cfg(feature = "cuda")]
        AnySpace::Cuda(plain) => metered(plain),
        #[cfg(feature = "hip")]
        AnySpace::Hip(plain) => metered(plain),
        #[cfg(feature = "vulkan")]
        AnySpace::Vulkan(plain) => metered(plain),
        _ => Ok(None),
    }
}

pub fn count_freed() {
    for (_, bytes) in BUFFERS.lock().unwrap().extract_if(.., |entry| entry.0.strong_count() == 0) {
        meter::LIVE.fetch_sub(bytes, SeqCst);
    }
}

#[derive(Clone, Copy)]
struct Metered<D>(PhantomData<D>);

// SAFETY: it passes calls on to `D`, or fails them.
unsafe impl<D: Driver> Driver for Metered<D> {
    const NAME: &'static str = D::NAME;

    fn devices() -> Result<Vec<Properties>> {
        D::devices()
    }

    unsafe fn open(ordinal: usize) -> Result<Box<dyn Device>> {
        // SAFETY: the caller's promise.
        Ok(Box::new(MeteredDevice(unsafe { D::open(ordinal) }?)))
    }
}

struct MeteredDevice(Box<dyn Device>);

impl Device for MeteredDevice {
    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Arc<dyn Buffer>>> {
        let buffer = if meter::grants() { self.0.allocate(bytes, placement)? } else { None };
        Ok(buffer.inspect(|buffer| {
            meter::LIVE.fetch_add(bytes, SeqCst);
            BUFFERS.lock().unwrap().push((Arc::downgrade(buffer), bytes));
        }))
    }

    fn properties(&self) -> &Properties {
        self.0.properties()
    }

    fn target(&self) -> Target {
        self.0.target()
    }

    fn max_argument_bytes(&self) -> usize {
        self.0.max_argument_bytes()
    }

    fn compiler_identity(&self) -> String {
        self.0.compiler_identity()
    }

    fn translate(&self, label: &str, program: &Program) -> Result<Vec<u8>> {
        self.0.translate(label, program)
    }

    fn compile(&self, label: &str, program: &Program, source: &[u8]) -> Result<Vec<u8>> {
        self.0.compile(label, program, source)
    }

    unsafe fn load(
        &self,
        program: &Program,
        source: &[u8],
        binary: &[u8],
    ) -> Result<Arc<dyn Function>> {
        LOADS.fetch_add(1, SeqCst);
        // SAFETY: the caller's promise.
        unsafe { self.0.load(program, source, binary) }
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        self.0.queue()
    }
}
