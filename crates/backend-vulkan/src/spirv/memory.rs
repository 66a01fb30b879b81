//! Addresses, and ordinary loads and stores.
//!
//! Ordinary accesses are merely non-private. Barriers and ordered atomics carry all availability
//! and visibility, so no access bypasses a cache for their sake.

use granum_core::ir::{AddressSpace, Binary, Operand, Ordering, Scalar, Value};
use rspirv::dr;
use rspirv::spirv::{Capability, Decoration, MemoryAccess, Op, StorageClass, Word};

use super::Emitter;
use super::module::{Id, Type};
use crate::profile::Feature;

/// The type at which `count` values of type `ty` are accessed. Floats move as integers, which
/// keeps the views of scratch memory few.
fn element(ty: Scalar, count: usize) -> Type {
    if count == 1 { Type::Scalar(ty.unsigned()) } else { Type::Words(count as u32) }
}

fn access(element: Type, shared: bool) -> [dr::Operand; 2] {
    let sharing = if shared { MemoryAccess::NON_PRIVATE_POINTER } else { MemoryAccess::NONE };
    [(MemoryAccess::ALIGNED | sharing).into(), element.bytes().into()]
}

impl Emitter<'_> {
    pub(super) fn load(
        &mut self,
        results: &[Value],
        space: AddressSpace,
        address: Operand,
        ordering: Option<Ordering>,
    ) {
        let (address, ty) = (self.operand(address), self.type_of(results[0]));
        let word = match ordering {
            Some(ordering) => self.atomic_load(ty, space, address, ordering).word,
            None => self.plain_load(element(ty, results.len()), space, address),
        };
        for (index, &result) in (0..).zip(results) {
            let id = match results.len() {
                1 => self.module.bitcast(Id { word, ty: ty.unsigned() }, ty),
                _ => self.module.component(word, index),
            };
            self.define(result, id);
        }
    }

    pub(super) fn plain_load(&mut self, element: Type, space: AddressSpace, address: Id) -> Word {
        let (pointer, ty) = (self.pointer(element, space, address), self.module.ty(element));
        let shared =
            space != AddressSpace::ReadOnly && (self.usage.barriers || self.usage.acquires);
        self.module.append(Op::Load, Some(ty), &[pointer], &access(element, shared))
    }

    pub(super) fn store(
        &mut self,
        values: &[Operand],
        space: AddressSpace,
        address: Operand,
        ordering: Option<Ordering>,
    ) {
        let (address, first) = (self.operand(address), self.operand(values[0]));
        if let Some(ordering) = ordering {
            return self.atomic_store(first, space, address, ordering);
        }
        let element = element(first.ty, values.len());
        let word = match element {
            Type::Scalar(bits) => self.module.bitcast(first, bits).word,
            _ => {
                let words: Vec<_> = values.iter().map(|&value| self.operand(value).word).collect();
                let vector = self.module.ty(element);
                self.module.instruction(Op::CompositeConstruct, vector, &words)
            }
        };
        let pointer = self.pointer(element, space, address);
        self.module.append(Op::Store, None, &[pointer, word], &access(element, true));
    }

    /// A pointer to the `element` at a byte address.
    pub(super) fn pointer(&mut self, element: Type, space: AddressSpace, address: Id) -> Word {
        if space == AddressSpace::Scratch {
            return self.scratch_pointer(element, address);
        }
        let module = &mut self.module;
        match element.bytes() {
            1 => module.require(Feature::Buffer8, Capability::StorageBuffer8BitAccess),
            2 => module.require(Feature::Buffer16, Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let pointer = module.pointer(StorageClass::PhysicalStorageBuffer, element);
        if space == AddressSpace::Global {
            return module.instruction(Op::ConvertUToPtr, pointer, &[address.word]);
        }
        // Only a block's member can be marked read-only, which lets drivers use the constant path.
        let block = module.read_only_blocks.get(&element).copied().unwrap_or_else(|| {
            let member = module.ty(element);
            let block = module.block(&[(member, 0)]);
            module.builder.member_decorate(block, 0, Decoration::NonWritable, []);
            module.read_only_blocks.insert(element, block);
            block
        });
        let block = module.pointer_to(StorageClass::PhysicalStorageBuffer, block);
        let base = module.instruction(Op::ConvertUToPtr, block, &[address.word]);
        let member = module.u32(0).word;
        module.instruction(Op::AccessChain, pointer, &[base, member])
    }

    fn scratch_pointer(&mut self, element: Type, offset: Id) -> Word {
        let module = &mut self.module;
        let known = self.scratch.iter().find(|(known, _)| *known == element);
        let variable = known.map(|&(_, variable)| variable).unwrap_or_else(|| {
            let variable = module.builder.id();
            self.scratch.push((element, variable));
            variable
        });
        let index = module.with(Binary::Shr, offset, element.bytes().ilog2().into());
        let (pointer, member) = (module.pointer(StorageClass::Workgroup, element), module.u32(0));
        module.instruction(Op::AccessChain, pointer, &[variable, member.word, index.word])
    }

    /// Declares one array for each type at which scratch memory was accessed. Several must overlay
    /// each other, which takes an explicit layout.
    pub(super) fn declare_scratch(&mut self) {
        let bytes = self.scratch_bytes();
        let (module, overlaid) = (&mut self.module, self.scratch.len() > 1);
        if overlaid {
            module.extension("SPV_KHR_workgroup_memory_explicit_layout");
            module.require(Feature::ScratchLayout, Capability::WorkgroupMemoryExplicitLayoutKHR);
        }
        for &(element, variable) in &self.scratch {
            let array = module.array(element, bytes.div_ceil(element.bytes()).max(1));
            let wrapper = if overlaid {
                match element.bytes() {
                    1 => module.require(
                        Feature::Scratch8,
                        Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
                    ),
                    2 => module.require(
                        Feature::Scratch16,
                        Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
                    ),
                    _ => {}
                }
                module.builder.decorate(array, Decoration::ArrayStride, [element.bytes().into()]);
                module.builder.decorate(variable, Decoration::Aliased, []);
                module.block(&[(array, 0)])
            } else {
                module.builder.type_struct([array])
            };
            module.global(variable, StorageClass::Workgroup, wrapper, None);
        }
    }
}
