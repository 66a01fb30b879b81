//! Atomic accesses and memory semantics.

use granum_core::ir::{AddressSpace, AtomicOp, Binary, Ordering, Scalar};
use rspirv::spirv::{Capability, MemorySemantics, Op, Scope, Word};

use super::Emitter;
use super::control::Exit;
use super::module::{Id, Type};
use crate::profile::Feature;

pub(super) const BOTH_MEMORIES: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::WORKGROUP_MEMORY);
const ACQUIRE: MemorySemantics =
    BOTH_MEMORIES.union(MemorySemantics::ACQUIRE).union(MemorySemantics::MAKE_VISIBLE);
const RELEASE: MemorySemantics =
    BOTH_MEMORIES.union(MemorySemantics::RELEASE).union(MemorySemantics::MAKE_AVAILABLE);
const ACQUIRE_RELEASE: MemorySemantics = acquire_release(BOTH_MEMORIES);

pub(super) const fn acquire_release(memories: MemorySemantics) -> MemorySemantics {
    memories
        .union(MemorySemantics::ACQUIRE_RELEASE)
        .union(MemorySemantics::MAKE_VISIBLE)
        .union(MemorySemantics::MAKE_AVAILABLE)
}

impl Emitter<'_> {
    /// The pointer and scope with which every atomic instruction starts.
    fn target(&mut self, ty: Scalar, space: AddressSpace, address: Id) -> [Word; 2] {
        // All work goes to one queue family, which is therefore the whole device.
        let (scope, wide) = match space {
            AddressSpace::Scratch => (Scope::Workgroup, Feature::ScratchAtomic64),
            _ => (Scope::QueueFamily, Feature::BufferAtomic64),
        };
        let ty = if ty.is_float() { ty } else { ty.unsigned() };
        if ty == Scalar::U64 {
            self.module.require(wide, Capability::Int64Atomics);
        }
        [self.pointer(Type::Scalar(ty), space, address), self.module.u32(scope as u32).word]
    }

    fn semantics(&mut self, ordering: Ordering, ordered: MemorySemantics) -> Word {
        self.module.u32(if ordering == Ordering::Relaxed { 0 } else { ordered.bits() }).word
    }

    pub(super) fn atomic_load(
        &mut self,
        ty: Scalar,
        space: AddressSpace,
        address: Id,
        ordering: Ordering,
    ) -> Id {
        let [pointer, scope] = self.target(ty, space, address);
        let semantics = self.semantics(ordering, ACQUIRE);
        self.module.value(Op::AtomicLoad, ty, &[pointer, scope, semantics])
    }

    /// Vulkan has no scope that includes the host: the barrier that ends each batch of commands
    /// completes an [`Ordering::Host`] store.
    pub(super) fn atomic_store(
        &mut self,
        value: Id,
        space: AddressSpace,
        address: Id,
        ordering: Ordering,
    ) {
        let [pointer, scope] = self.target(value.ty, space, address);
        let semantics = self.semantics(ordering, RELEASE);
        self.module.append(Op::AtomicStore, None, &[pointer, scope, semantics, value.word], &[]);
    }

    /// A read-modify-write, which yields the old value.
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        space: AddressSpace,
        address: Id,
        value: Id,
        ordering: Ordering,
    ) -> Id {
        let signed = |signed, unsigned| if value.ty.is_signed() { signed } else { unsigned };
        let opcode = match op {
            AtomicOp::Add if !value.ty.is_float() => Op::AtomicIAdd,
            AtomicOp::Add if self.enable_float_add(value.ty, space) => Op::AtomicFAddEXT,
            AtomicOp::Add => return self.add_by_exchange(space, address, value, ordering),
            AtomicOp::Min => signed(Op::AtomicSMin, Op::AtomicUMin),
            AtomicOp::Max => signed(Op::AtomicSMax, Op::AtomicUMax),
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::Exchange => Op::AtomicExchange,
            AtomicOp::CompareExchange(expected) => {
                let expected = self.operand(expected);
                return self.compare_exchange(space, address, [expected, value], ordering);
            }
        };
        let [pointer, scope] = self.target(value.ty, space, address);
        let semantics = self.semantics(ordering, ACQUIRE_RELEASE);
        self.module.value(opcode, value.ty, &[pointer, scope, semantics, value.word])
    }

    fn compare_exchange(
        &mut self,
        space: AddressSpace,
        address: Id,
        [expected, new]: [Id; 2],
        ordering: Ordering,
    ) -> Id {
        let [pointer, scope] = self.target(new.ty, space, address);
        let [success, failure] = [ACQUIRE_RELEASE, ACQUIRE].map(|s| self.semantics(ordering, s));
        let operands = [pointer, scope, success, failure, new.word, expected.word];
        self.module.value(Op::AtomicCompareExchange, new.ty, &operands)
    }

    /// Declares the device's own float addition, if it has one.
    fn enable_float_add(&mut self, ty: Scalar, space: AddressSpace) -> bool {
        let (buffer, scratch, capability) = match ty {
            Scalar::F32 => {
                (Feature::BufferAddF32, Feature::ScratchAddF32, Capability::AtomicFloat32AddEXT)
            }
            _ => (Feature::BufferAddF64, Feature::ScratchAddF64, Capability::AtomicFloat64AddEXT),
        };
        let native = match space {
            // The float view of scratch memory overlays the integer one.
            AddressSpace::Scratch => &[scratch, Feature::ScratchLayout][..],
            _ => &[buffer],
        };
        let native = native.iter().all(|&feature| self.module.profile.has(feature));
        if native {
            self.module.extension("SPV_EXT_shader_atomic_float_add");
            self.module.capability(capability);
        }
        native
    }

    /// Some thread succeeds in every round, so this needs no forward progress from the others.
    fn add_by_exchange(
        &mut self,
        space: AddressSpace,
        address: Id,
        value: Id,
        ordering: Ordering,
    ) -> Id {
        let bits = value.ty.unsigned();
        let seen = self.module.local(Type::Scalar(bits));
        let first = self.atomic_load(bits, space, address, Ordering::Relaxed);
        self.module.write(seen, first);
        self.repeat(|this, depth| {
            let expected = this.module.read(bits, seen);
            let old = this.module.bitcast(expected, value.ty);
            let sum = this.module.binary(Binary::Add, old, value);
            let sum = this.module.bitcast(sum, bits);
            let found = this.compare_exchange(space, address, [expected, sum], ordering);
            this.module.write(seen, found);
            let done = this.module.binary(Binary::Eq, found, expected);
            this.when(done, |this| this.jump(Exit::Leave(depth)));
        });
        let old = self.module.read(bits, seen);
        self.module.bitcast(old, value.ty)
    }
}
