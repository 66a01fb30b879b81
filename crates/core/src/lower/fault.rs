//! Faults. A faulting thread notes the site in variables and leaves its phase; at the phase's end
//! its whole group learns of it and leaves too. One piece of code at the kernel's end tells the host.

use std::mem::offset_of;

use super::value::{constant, u32_constant, usize_constant};
use super::{Flow, Lowerer, Value};
use crate::FaultCause;
use crate::ir::{
    AddressSpace, AtomicOp, Binary, FaultRecord, FaultState, Label, Operand, Ordering, Scalar,
    Shape, Site, Statement, Variable,
};

#[derive(Default)]
pub(super) struct Faults {
    /// The address of the `FaultState`; the variables for one more than the site, and the details.
    state: Option<(Operand, Variable, [Variable; 2])>,
    /// Where a fault goes now.
    pub exit: Option<Label>,
    /// How many faults have been lowered.
    pub count: usize,
}

impl Lowerer {
    pub(super) fn start_faults(&mut self, state: Operand) {
        let types = [Scalar::U32, Scalar::U64, Scalar::U64];
        let [site, a, b] = types.map(|ty| self.new_variable(ty, Shape::Single));
        self.faults.state = Some((state, site, [a, b]));
        self.clear_fault();
    }

    /// Says that this thread has no fault, so that the device's compiler keeps no registers for one.
    pub(super) fn clear_fault(&mut self) {
        let (_, site, [a, b]) = self.fault_state();
        for (variable, ty) in [(site, Scalar::U32), (a, Scalar::U64), (b, Scalar::U64)] {
            self.emit(Statement::Assign(variable, None, constant(ty, 0)));
        }
    }

    pub(super) fn fault_state(&self) -> (Operand, Variable, [Variable; 2]) {
        self.faults.state.expect("faults are set up first")
    }

    pub(super) fn fault<T>(&mut self, cause: FaultCause, details: Option<[Operand; 2]>) -> Flow<T> {
        let site =
            Site { location: *self.lines.last().expect("a function is being inlined"), cause };
        let sites = &mut self.program.sites;
        let position = sites.iter().position(|known| *known == site).unwrap_or_else(|| {
            sites.push(site);
            sites.len() - 1
        });
        let (_, site, variables) = self.fault_state();
        self.emit(Statement::Assign(site, None, u32_constant(position as u32 + 1)));
        for (variable, detail) in variables.into_iter().zip(details.into_iter().flatten()) {
            self.emit(Statement::Assign(variable, None, detail));
        }
        self.propagate_fault()
    }

    /// Leaves the innermost phase, or the kernel.
    pub(super) fn propagate_fault<T>(&mut self) -> Flow<T> {
        self.faults.count += 1;
        self.leave(self.faults.exit.expect("faults are set up first"), Value::Undefined)
    }

    /// Whether this thread has faulted.
    pub(super) fn has_faulted(&mut self) -> Operand {
        let site = self.read(self.fault_state().1, None);
        self.with_constant(Binary::Ne, site, 0_u32)
    }

    /// Whether any launch of the space instance has faulted, as far as this thread can see.
    pub(super) fn is_raised(&mut self, space: AddressSpace, ordering: Option<Ordering>) -> Operand {
        let raised = self.emit_load(&[Scalar::U32], space, self.fault_state().0, ordering)[0];
        self.with_constant(Binary::Ne, raised, 0_u32)
    }

    /// Tells the host of this thread's fault, if it is the first.
    pub(super) fn report_fault(&mut self, program: Operand) -> Flow<()> {
        if self.faults.count == 0 {
            return Ok(());
        }
        let ((state, site, details), space) = (self.fault_state(), AddressSpace::Global);
        let faulted = self.has_faulted();
        self.when(faulted, true, |this| {
            let (result, value) = (this.new_value(Scalar::U32), u32_constant(1));
            let (op, ordering) = (AtomicOp::Exchange, Ordering::Relaxed);
            this.emit(Statement::Atomic {
                result: Some(result),
                op,
                space,
                address: state,
                value,
                ordering,
            });
            let is_first = this.with_constant(Binary::Eq, Operand::Value(result), 0_u32);
            this.when(is_first, true, |this| {
                let pointer =
                    this.advance(state, usize_constant(offset_of!(FaultState, record)), 1);
                let record =
                    this.emit_load(&[Scalar::U64], AddressSpace::ReadOnly, pointer, None)[0];
                let site = this.read(site, None);
                let fields = [
                    (
                        offset_of!(FaultRecord, site),
                        this.with_constant(Binary::Sub, site, 1_u32),
                        None,
                    ),
                    (offset_of!(FaultRecord, program), program, None),
                    (offset_of!(FaultRecord, details), this.read(details[0], None), None),
                    (
                        offset_of!(FaultRecord, details) + size_of::<u64>(),
                        this.read(details[1], None),
                        None,
                    ),
                    (offset_of!(FaultRecord, written), value, Some(Ordering::Host)),
                ];
                for (offset, value, ordering) in fields {
                    let address = this.advance(record, usize_constant(offset), 1);
                    this.emit(Statement::Store { values: vec![value], space, address, ordering });
                }
                Ok(())
            })
        })
    }
}

/// Takes the index and the extent.
pub(crate) fn check_index(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (index, extent) = (lowerer.scalar(&arguments[0])?, lowerer.scalar(&arguments[1])?);
    let in_range = lowerer.binary(Binary::Lt, index, extent);
    let cause = FaultCause::IndexOutOfRange { index: 0, extent: 0 };
    lowerer.when(in_range, false, |this| this.fault(cause, Some([index, extent])))?;
    Ok(Value::unit())
}

/// Takes the need and the room.
pub(crate) fn check_room(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (needed, room) = (lowerer.scalar(&arguments[0])?, lowerer.scalar(&arguments[1])?);
    let is_short = lowerer.binary(Binary::Lt, room, needed);
    let cause = FaultCause::NoRoom { needed: 0, room: 0 };
    lowerer.when(is_short, true, |this| this.fault(cause, Some([needed, room])))?;
    Ok(Value::unit())
}

/// Faults if the flag is up. The host never hears of this fault, as it is not the first.
pub(crate) fn spin_wait(lowerer: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    let raised = lowerer.is_raised(AddressSpace::Global, Some(Ordering::Relaxed));
    let raised = lowerer.in_any_thread(raised);
    let cause = FaultCause::Assertion("gave up waiting after another fault");
    lowerer.when(raised, true, |this| this.fault(cause, None))?;
    Ok(Value::unit())
}
