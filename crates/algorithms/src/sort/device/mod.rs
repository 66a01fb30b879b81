//! The radix sort of a GPU space.

use granum::memory::Arena;
use granum::{Error, ExecutionSpace, Plain, Result};

use super::column::Buffers;
use super::radix::Need;
use super::{Coder, RadixKey, Tune};

fn unsupported(exec: &impl ExecutionSpace) -> Error {
    let device = exec.properties().name.clone();
    Error::Unsupported { kernel: "sort".into(), need: "a native strategy".into(), device }
}

pub(super) fn need<E: ExecutionSpace, K: RadixKey, V: Plain>(
    exec: &E,
    _: usize,
    _: Coder<K::Bits>,
    _: impl Tune,
) -> Result<Need> {
    Err(unsupported(exec))
}

pub(super) fn sort<E: ExecutionSpace, K: RadixKey, V: Plain>(
    exec: &E,
    _: (Buffers<'_, K>, Buffers<'_, V>),
    _: Coder<K::Bits>,
    _: impl Tune,
    _: Arena<'_, E::Memory>,
) -> Result<()> {
    Err(unsupported(exec))
}
