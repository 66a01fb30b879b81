//! `print!`: a record for the host, as [`ir::Message`](crate::ir::Message) describes.

use std::mem::offset_of;

use super::place::Location;
use super::value::{u32_constant, usize_constant};
use super::{Flow, Lowerer, Value};
use crate::ir::{
    AddressSpace, AtomicOp, Binary, Message, Operand, Operation, Ordering, PrintCounters,
    PrintHeader, Scalar, Statement,
};
use crate::language::Type;

/// The position of `Header::program` among the arguments.
const PROGRAM: u32 = 2;
/// The fields of `PrintArguments`.
const ARGUMENTS: u32 = 3;

impl Lowerer {
    fn print_arguments(&mut self) -> [Operand; ARGUMENTS as usize] {
        if self.program.messages.is_empty() {
            return std::array::from_fn(|_| self.argument(Scalar::U64));
        }
        let first = self.program.arguments.len() as u32 - ARGUMENTS;
        std::array::from_fn(|i| self.compute(Scalar::U64, Operation::Argument(first + i as u32)))
    }

    /// Adds to the counter at `offset`, and gives its old value.
    fn count_up(&mut self, counters: Operand, offset: usize, amount: usize) -> Operand {
        let result = self.new_value(Scalar::U64);
        let address = self.advance(counters, usize_constant(offset), 1);
        self.emit(Statement::Atomic {
            result: Some(result),
            op: AtomicOp::Add,
            space: AddressSpace::Global,
            address,
            value: usize_constant(amount),
            ordering: Ordering::Relaxed,
        });
        Operand::Value(result)
    }

    /// Writes a record of the last message.
    fn write_record(&mut self, record: Operand, ty: &Type, values: &Value) -> Flow<()> {
        let (space, align) = (AddressSpace::Global, size_of::<PrintHeader>());
        let address = self.advance(record, usize_constant(size_of::<PrintHeader>()), 1);
        self.store_memory(&Location { space, address, ty: ty.clone(), align }, values)?;
        let program = self.compute(Scalar::U64, Operation::Argument(PROGRAM));
        let message = u32_constant(self.program.messages.len() as u32);
        for (offset, value, ordering) in [
            (offset_of!(PrintHeader, program), program, None),
            (offset_of!(PrintHeader, message), message, Some(Ordering::Host)),
        ] {
            let address = self.advance(record, usize_constant(offset), 1);
            self.emit(Statement::Store { values: vec![value], space, address, ordering });
        }
        Ok(())
    }
}

/// Takes the values, of type `ty`.
pub(crate) fn print(
    lowerer: &mut Lowerer,
    arguments: &[Value],
    ty: &Type,
    message: Message,
) -> Flow<Value> {
    lowerer.effect(|this| {
        let [counters, buffer, capacity] = this.print_arguments();
        this.program.messages.push(message);
        let start = this.count_up(counters, offset_of!(PrintCounters, bytes), message.bytes);
        let end = this.with_constant(Binary::Add, start, message.bytes as u64);
        let fits = this.binary(Binary::Le, end, capacity);
        this.branch(fits, |this, fits| {
            if fits {
                let record = this.advance(buffer, start, 1);
                this.write_record(record, ty, &arguments[0])?;
            } else {
                this.count_up(counters, offset_of!(PrintCounters, lost), 1);
            }
            Ok(Value::unit())
        })
    })
}
