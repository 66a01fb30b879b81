//! Scratch memory. What a team's code allocates forms a stack, whose depth lowering knows. What its
//! launch reserves lies above that.

use super::cell::CellId;
use super::value::u32_constant;
use super::{Flow, Lowerer, Value};
use crate::ir::{AddressSpace, Binary, Scalar, Shape, Statement};

/// Scratch allocations start where the widest access can.
pub(crate) const SCRATCH_ALIGN: u32 = 16;

impl Lowerer {
    pub(super) fn use_scratch(&mut self, end: u32) {
        self.program.scratch_bytes = self.program.scratch_bytes.max(end);
    }

    /// Lowers a scope, and frees the scratch memory that it allocates unless some may outlive it.
    pub(super) fn scratch_scope(
        &mut self,
        body: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let (top, first_cell) = (self.team.scratch_top, CellId(self.cells.len()));
        let outer_holder = std::mem::replace(&mut self.team.oldest_holder, CellId(usize::MAX));
        let result = body(self);
        if self.team.scratch_top != top
            && self.team.oldest_holder >= first_cell
            && !result.as_ref().is_ok_and(may_hold_scratch)
        {
            self.team.scratch_top = top;
        }
        self.team.note_scratch_holder(outer_holder);
        result
    }

    /// Puts the launch's reserve above the finished program's stack.
    pub(super) fn place_reserve(&mut self) {
        let (Some(base), Some(shape)) = (self.team.reserve_base, self.team.shape) else { return };
        let start = self.program.scratch_bytes.next_multiple_of(SCRATCH_ALIGN).max(SCRATCH_ALIGN);
        self.program.body.insert(0, Statement::Assign(base, None, u32_constant(start)));
        self.program.reserved_scratch = shape.reserved_scratch;
        self.program.scratch_bytes = start + shape.reserved_scratch;
    }
}

pub(super) fn may_hold_scratch(value: &Value) -> bool {
    match value {
        Value::Pointer(space, _) => *space == AddressSpace::Scratch,
        Value::Reference(_) | Value::Closure(_) | Value::Sequence(_) => true,
        _ => value.parts().iter().any(may_hold_scratch),
    }
}

/// Takes the team and the extents. Gives the address of that many elements of this size.
pub(crate) fn allocate(lowerer: &mut Lowerer, arguments: &[Value], bytes: usize) -> Flow<Value> {
    lowerer.expect_uniform(false)?;
    let mut bytes = bytes as u64;
    for extent in arguments[1].parts() {
        let what = "the size of scratch memory, unless `Teams::scratch` provides it,";
        bytes = bytes.saturating_mul(lowerer.compile_time(&extent, what)?);
    }
    let start = lowerer.team.scratch_top.next_multiple_of(SCRATCH_ALIGN);
    let Ok(end) = i32::try_from(bytes.saturating_add(start.into())) else {
        return lowerer.refuse("a team asks for gigabytes of scratch memory");
    };
    lowerer.team.scratch_top = end as u32;
    lowerer.use_scratch(end as u32);
    lowerer.tuple(vec![Value::Pointer(AddressSpace::Scratch, u32_constant(start)), Value::unit()])
}

/// Takes the team, the extents and a `u32` offset. Gives the address that far into the reserve.
pub(crate) fn reserved(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let base = lowerer.team.reserve_base;
    let base = base.unwrap_or_else(|| lowerer.new_variable(Scalar::U32, Shape::Single));
    lowerer.team.reserve_base = Some(base);
    let base = lowerer.read(base, None);
    let address = lowerer.binary(Binary::Add, base, lowerer.scalar(&arguments[2])?);
    lowerer.tuple(vec![Value::Pointer(AddressSpace::Scratch, address), Value::unit()])
}
