//! What a thread is given: its arguments and its position.

use granum_core::ir::Scalar::{self, U32, U64};
use granum_core::ir::{AddressSpace, Argument, Binary, FaultState};
use rspirv::spirv::{BuiltIn, Capability, Op, StorageClass, Word};

use super::Emitter;
use super::module::{Id, Type};
use crate::profile::fills_subgroups;

/// The push constant block.
#[derive(Default)]
pub(super) struct PushConstants {
    variable: Word,
    /// Its members, by rising offset.
    members: Vec<Argument>,
    /// See [`Profile::argument_cut`](crate::profile::Profile::argument_cut).
    cut: Option<u32>,
}

/// The aligned integer that holds `argument`. Reading whole words needs no device feature.
fn container(argument: Argument) -> Argument {
    let ty = if argument.ty.bytes() == 8 { U64 } else { U32 };
    Argument { ty, offset: argument.offset - argument.offset % ty.bytes() }
}

impl Emitter<'_> {
    pub(super) fn declare_arguments(&mut self) {
        let module = &mut self.module;
        let cut = module.profile.argument_cut(self.program.argument_bytes);
        let mut members: Vec<_> = (self.program.arguments.iter().copied().map(container))
            .filter(|member| cut.is_none_or(|cut| member.offset < cut))
            .chain(cut.map(|offset| Argument { ty: U64, offset }))
            .collect();
        members.dedup();
        if members.is_empty() {
            return;
        }
        let layout: Vec<_> = members.iter().map(|m| (module.scalar(m.ty), m.offset)).collect();
        let (block, variable) = (module.block(&layout), module.builder.id());
        module.global(variable, StorageClass::PushConstant, block, None);
        self.push = PushConstants { variable, members, cut };
    }

    pub(super) fn argument(&mut self, argument: Argument) -> Id {
        let Argument { ty, offset } = container(argument);
        let mut bits = match self.push.cut {
            Some(cut) if offset >= cut => {
                let overflow = self.push_constant(U64, cut);
                let address = self.module.with(Binary::Add, overflow, (offset - cut).into());
                Id { word: self.plain_load(Type::Scalar(ty), AddressSpace::ReadOnly, address), ty }
            }
            _ => self.push_constant(ty, offset),
        };
        if argument.offset > offset {
            bits = self.module.with(Binary::Shr, bits, u64::from(argument.offset - offset) * 8);
        }
        let bits = self.module.convert(bits, argument.ty.unsigned());
        self.module.bitcast(bits, argument.ty)
    }

    fn push_constant(&mut self, ty: Scalar, offset: u32) -> Id {
        let member = self.push.members.partition_point(|member| member.offset < offset);
        let member = self.module.u32(member as u32).word;
        let pointer = self.module.pointer(StorageClass::PushConstant, Type::Scalar(ty));
        let place =
            self.module.instruction(Op::AccessChain, pointer, &[self.push.variable, member]);
        self.module.read(ty, place)
    }

    fn index(&mut self, name: BuiltIn) -> Id {
        Id { word: self.module.built_in(name, Type::Scalar(U32)), ty: U32 }
    }

    /// The thread's lane in its subgroup.
    pub(super) fn lane(&mut self) -> Id {
        self.module.capability(Capability::GroupNonUniform);
        self.index(BuiltIn::SubgroupLocalInvocationId)
    }

    /// Vulkan does not say which invocations share a subgroup, so where that matters threads are
    /// numbered by subgroup and lane. That needs full subgroups: a team with a partial one relies
    /// on drivers filling subgroups in order.
    pub(super) fn thread_index(&mut self) -> Id {
        if !(self.usage.lane_groups && fills_subgroups(self.program)) {
            return self.index(BuiltIn::LocalInvocationIndex);
        }
        let (lane, subgroup) = (self.lane(), self.index(BuiltIn::SubgroupId));
        let first = self.module.with(Binary::Mul, subgroup, self.program.subgroup_size.into());
        self.module.binary(Binary::Add, first, lane)
    }

    /// The same integer, which the driver cannot tell to be the same in all threads.
    pub(super) fn per_thread(&mut self, number: Id) -> Id {
        let Some(&aligned_address) = self.program.arguments.first() else { return number };
        let (address, thread) = (self.argument(aligned_address), self.thread_index());
        let module = &mut self.module;
        let address = module.convert(address, U32);
        let zero = module.with(Binary::And, address, align_of::<FaultState>() as u64 - 1);
        let zero = module.binary(Binary::And, zero, thread);
        let zero = module.convert(zero, number.ty);
        module.binary(Binary::Add, number, zero)
    }

    /// The position in a three-dimensional grid, `x` running fastest. Rows are few enough for 32
    /// bits.
    pub(super) fn team_index(&mut self) -> Id {
        let module = &mut self.module;
        let [position, grid] = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups]
            .map(|name| module.built_in(name, Type::Words(3)));
        let [x, y, z] = [0, 1, 2].map(|axis| module.component(position, axis));
        let [columns, rows] = [0, 1].map(|axis| module.component(grid, axis));
        let row = module.binary(Binary::Mul, z, rows);
        let row = module.binary(Binary::Add, row, y);
        let [row, columns, x] = [row, columns, x].map(|word| module.convert(word, U64));
        let first = module.binary(Binary::Mul, row, columns);
        module.binary(Binary::Add, first, x)
    }
}
