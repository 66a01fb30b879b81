//! A kernel's outermost code: its arguments, its index and the check for an earlier fault.

use super::place::Place;
use super::value::{Kind, VIEW, usize_constant};
use super::{Flow, Grid, Lowerer, Value, builder::reached, team};
use crate::Location;
use crate::ir::{
    AddressSpace, Argument, Binary, Operand, Operation, Scalar, Shape, Statement, Unary,
};
use crate::language::Entry;
use crate::space::shape::MAX_SCRATCH_BYTES;

impl Lowerer {
    /// Appends a scalar to the argument block, and reads it.
    pub(super) fn argument(&mut self, ty: Scalar) -> Operand {
        let stored = if ty == Scalar::Bool { Scalar::U8 } else { ty };
        let offset = self.program.argument_bytes.next_multiple_of(stored.bytes());
        self.program.argument_bytes = offset + stored.bytes();
        self.program.arguments.push(Argument { ty: stored, offset });
        let value =
            self.compute(stored, Operation::Argument(self.program.arguments.len() as u32 - 1));
        self.convert(value, ty)
    }

    /// `value`, with the address `valid` for each view in a variant that is not there. Its own is
    /// null, and lavapipe makes a read that all lanes share even in a branch that none takes.
    fn redirect_absent_views(&mut self, value: &Value, in_enum: bool, valid: Operand) -> Value {
        match value {
            Value::Record(kind, fields) => {
                let in_enum = in_enum || matches!(kind, Kind::Enum(_));
                let may_be_absent = in_enum && matches!(kind, Kind::Struct(VIEW));
                let fields = fields.iter().map(|(name, field)| match *field {
                    Value::Pointer(space, address) if may_be_absent => {
                        let is_null = self.with_constant(Binary::Eq, address, 0_u64);
                        (*name, Value::Pointer(space, self.select(is_null, valid, address)))
                    }
                    _ => (*name, self.redirect_absent_views(field, in_enum, valid)),
                });
                Value::Record(kind.clone(), fields.collect())
            }
            Value::Array(items) => Value::Array(
                items.iter().map(|item| self.redirect_absent_views(item, in_enum, valid)).collect(),
            ),
            Value::Reference(target) if let Place::Value(target) = &**target => {
                Value::reference(Place::Value(self.redirect_absent_views(target, in_enum, valid)))
            }
            other => other.clone(),
        }
    }

    pub(super) fn kernel(&mut self, entry: Entry, grid: Grid) -> Flow<()> {
        let (ty, callee) = entry.describe();
        // The fields of `Header`.
        let [fault_state, count, program] = [Scalar::U64; 3].map(|ty| self.argument(ty));
        let environment = Value::unpack(&ty, &mut |ty| self.argument(ty));
        let environment = self.redirect_absent_views(&environment, false, fault_state);
        self.program.argument_bytes = self.program.argument_bytes.next_multiple_of(8);
        self.start_faults(fault_state);
        self.lines.push(Location { file: file!(), line: line!() });

        let team = self.compute(Scalar::U64, Operation::TeamIndex);
        let rounds = if let Grid::Rounds { rounds, .. } = grid { rounds } else { 1 };
        let (index, argument) = match grid {
            Grid::Range(threads) | Grid::Rounds { threads, .. } => {
                self.program.threads = threads;
                let thread = self.compute(Scalar::U32, Operation::ThreadIndex);
                let thread = self.convert(thread, Scalar::U64);
                let first = self.with_constant(Binary::Mul, team, threads * rounds);
                let index = self.binary(Binary::Add, first, thread);
                (index, Value::Scalar(index))
            }
            Grid::Teams(shape) if shape.size == 0 => return self.refuse("its teams have no lanes"),
            Grid::Teams(shape) if shape.reserved_scratch as usize > MAX_SCRATCH_BYTES => {
                return self.refuse("its teams reserve gigabytes of scratch memory");
            }
            Grid::Teams(shape) => {
                self.program.threads = shape.size / self.team.lanes_per_thread;
                self.program.teams_per_unit = shape.teams_per_unit;
                (team, team::group(team, count, usize_constant(0), shape.size))
            }
        };
        reached(self.block(|this, end| {
            this.faults.exit = Some(end);
            let is_wanted = this.binary(Binary::Lt, index, count);
            this.require(is_wanted, end)?;
            // Only the faults of earlier launches matter here, so a cached flag will do.
            let raised = this.is_raised(AddressSpace::ReadOnly, None);
            let raised = this.in_any_thread(raised);
            let is_clear = this.unary(Unary::Not, raised);
            this.require(is_clear, end)?;
            let callee = this.definition(callee);
            let call = |this: &mut Self, argument| {
                let arguments =
                    vec![Value::reference(Place::Value(environment)), this.tuple(vec![argument])?];
                this.call(&callee, arguments).map(|_| Value::Undefined)
            };
            if rounds == 1 {
                return call(this, argument);
            }
            let threads = this.program.threads;
            let past = this.with_constant(Binary::Add, index, threads * rounds);
            let past = this.binary(Binary::Min, past, count);
            let counter = this.new_variable(Scalar::U64, Shape::Single);
            this.emit(Statement::Assign(counter, None, index));
            this.repeat(|this, done| {
                let index = this.read(counter, None);
                call(this, Value::Scalar(index))?;
                let next = this.with_constant(Binary::Add, index, threads);
                this.emit(Statement::Assign(counter, None, next));
                let remains = this.binary(Binary::Lt, next, past);
                this.require(remains, done)
            })
            .map(|_| Value::Undefined)
        }))?;
        self.report_fault(program)
    }
}

/// The number of the hardware's team, in a launch of any kind.
pub(crate) fn team_index(lowerer: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    Ok(Value::Scalar(lowerer.compute(Scalar::U64, Operation::TeamIndex)))
}
