//! A device that runs C++.

use std::sync::Arc;

use granum_core::ir::Program;
use granum_core::{Properties, Result};

use super::queue::Stream;
use super::{Handle, StreamApi};
use crate::cpp::{self, Toolchain};
use crate::driver::{Buffer, Device, Function, Placement, Queue};

/// The [`Device`] made of a vendor's functions and compiler.
pub struct StreamDevice<A, T> {
    /// The device's functions.
    pub api: A,
    /// The compiler for its architecture.
    pub compiler: T,
    /// Its identity and limits.
    pub properties: Properties,
}

impl<A: StreamApi, T: Toolchain> Device for StreamDevice<A, T> {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn max_argument_bytes(&self) -> usize {
        A::MAX_ARGUMENT_BYTES
    }

    fn compiler_identity(&self) -> String {
        self.compiler.identity()
    }

    fn translate(&self, _label: &str, program: &Program) -> Result<Vec<u8>> {
        Ok(cpp::emit(self.compiler.dialect(), program).into_bytes())
    }

    fn compile(&self, label: &str, _program: &Program, source: &[u8]) -> Result<Vec<u8>> {
        Ok(self.compiler.compile(label, source)?.binary)
    }

    unsafe fn load(&self, program: &Program, _: &[u8], binary: &[u8]) -> Result<Arc<dyn Function>> {
        // SAFETY: the caller vouches for the binary.
        Ok(Arc::new(unsafe { self.api.load(program, binary) }?))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Arc<dyn Buffer>>> {
        Ok(self.api.allocate(bytes, placement)?.map(|buffer| Arc::new(buffer) as _))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Stream::new(self.api)?))
    }

    unsafe fn adopt_stream(&self, stream: Handle) -> Option<Box<dyn Queue>> {
        Some(Box::new(Stream::borrowed(self.api, stream)))
    }
}
