//! The emitter and the driver on a real or emulated device, below the shared runtime.

mod control;
mod driver;
mod groups;
mod values;

use granum_core::ir::Scalar::U32;
use granum_core::ir::{self, Operand, Operation};

use crate::assembler::{Assembler, constant};
use crate::device::VulkanDevice;

/// Each test opens and closes its own device, so that validation sees every teardown.
pub(crate) fn open() -> VulkanDevice {
    VulkanDevice::open(0).unwrap()
}

fn word(value: u32) -> Operand {
    constant(U32, value.into())
}

fn run(device: &VulkanDevice, kernel: Assembler, teams: u64, words: usize) -> Vec<u32> {
    ir::validate(&kernel.program).unwrap();
    // SAFETY: each test's kernel stays inside the output that it asks for.
    unsafe { kernel.run(device, teams, words) }.unwrap()
}

impl Assembler {
    fn thread(&mut self) -> Operand {
        self.value(U32, Operation::ThreadIndex)
    }

    fn as_word(&mut self, flag: Operand) -> Operand {
        self.value(U32, Operation::Select(flag, word(1), word(0)))
    }

    /// Stores `words` in a run of the output that belongs to `row`.
    fn output_row(&mut self, row: Operand, words: &[Operand]) {
        let first = self.binary(ir::Binary::Mul, row, word(words.len() as u32));
        for (&value, column) in words.iter().zip(0..) {
            let index = self.binary(ir::Binary::Add, first, word(column));
            self.output(index, value);
        }
    }
}
