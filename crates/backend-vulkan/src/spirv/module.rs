//! A module of one function, whose types, constants and capabilities are declared at first use.

use std::collections::HashMap;

use granum_core::ir::{Constant, Scalar};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, GlslStd450Op, MemoryModel, Op, StorageClass, Word,
};

use crate::profile::{Feature, Profile};

const IN_ORDER: &str = "blocks are opened and closed in turn";

/// A SPIR-V value with its IR type. Integers are declared unsigned: opcodes carry the sign.
#[derive(Clone, Copy)]
pub(super) struct Id {
    pub word: Word,
    pub ty: Scalar,
}

/// A type that carries no decoration, and so is declared once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Scalar(Scalar),
    /// A vector of this many `U32`.
    Words(u32),
    Array(Scalar, u32),
}

impl Type {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Scalar(ty) => ty.bytes(),
            Self::Words(count) => count * Scalar::U32.bytes(),
            Self::Array(ty, length) => length * ty.bytes(),
        }
    }
}

pub(super) struct Module<'a> {
    pub builder: Builder,
    pub profile: &'a Profile,
    /// The `NonWritable` block around each type that is loaded from read-only memory.
    pub read_only_blocks: HashMap<Type, Word>,
    function: Word,
    glsl: Word,
    types: HashMap<Type, Word>,
    pointers: HashMap<(StorageClass, Word), Word>,
    constants: HashMap<Constant, Word>,
    built_ins: HashMap<BuiltIn, Word>,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    globals: Vec<Word>,
    locals: Vec<Instruction>,
    /// The first thing asked for that the device does not have.
    lacking: Option<String>,
}

impl<'a> Module<'a> {
    /// A module with the entry point's first block open.
    pub fn new(profile: &'a Profile) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::Vulkan);
        let glsl = builder.ext_inst_import("GLSL.std.450");
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        let function =
            builder.begin_function(void, None, FunctionControl::NONE, signature).expect(IN_ORDER);
        builder.begin_block(None).expect(IN_ORDER);
        Self {
            builder,
            profile,
            read_only_blocks: HashMap::new(),
            function,
            glsl,
            types: HashMap::new(),
            pointers: HashMap::new(),
            constants: HashMap::new(),
            built_ins: HashMap::new(),
            capabilities: vec![
                Capability::Shader,
                Capability::Int64,
                Capability::PhysicalStorageBufferAddresses,
                Capability::VulkanMemoryModel,
            ],
            extensions: Vec::new(),
            globals: Vec::new(),
            locals: Vec::new(),
            lacking: None,
        }
    }

    pub fn finish(mut self) -> Result<Vec<u32>, String> {
        if let Some(need) = self.lacking {
            return Err(need);
        }
        self.builder.end_function().expect(IN_ORDER);
        self.builder.entry_point(ExecutionModel::GLCompute, self.function, "main", self.globals);
        self.capabilities.into_iter().for_each(|capability| self.builder.capability(capability));
        self.extensions.into_iter().for_each(|name| self.builder.extension(name));
        let mut module = self.builder.module();
        module.functions[0].blocks[0].instructions.splice(0..0, self.locals);
        Ok(module.assemble())
    }

    pub fn lack(&mut self, need: String) {
        self.lacking.get_or_insert(need);
    }

    /// Declares a capability that the device offers only with `feature`.
    pub fn require(&mut self, feature: Feature, capability: Capability) {
        if !self.profile.has(feature) {
            self.lack(format!("the Vulkan feature {}", feature.name()));
        }
        self.capability(capability);
    }

    pub fn capability(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn mode(&mut self, mode: ExecutionMode, parameters: &[u32]) {
        self.builder.execution_mode(self.function, mode, parameters);
    }

    pub fn uses_floats(&self) -> bool {
        [Scalar::F32, Scalar::F64].iter().any(|&ty| self.types.contains_key(&Type::Scalar(ty)))
    }

    pub fn scalar(&mut self, ty: Scalar) -> Word {
        self.ty(Type::Scalar(ty))
    }

    pub fn ty(&mut self, ty: Type) -> Word {
        if let Some(&word) = self.types.get(&ty) {
            return word;
        }
        match ty {
            Type::Scalar(Scalar::U8) => self.require(Feature::Int8, Capability::Int8),
            Type::Scalar(Scalar::U16) => self.require(Feature::Int16, Capability::Int16),
            Type::Scalar(Scalar::F64) => self.require(Feature::Float64, Capability::Float64),
            _ => {}
        }
        let word = match ty {
            Type::Scalar(Scalar::Bool) => self.builder.type_bool(),
            Type::Scalar(ty) if ty.is_float() => self.builder.type_float(ty.bits(), None),
            Type::Scalar(ty) if ty.is_signed() => self.scalar(ty.unsigned()),
            Type::Scalar(ty) => self.builder.type_int(ty.bits(), 0),
            Type::Words(count) => {
                let word = self.scalar(Scalar::U32);
                self.builder.type_vector(word, count)
            }
            Type::Array(ty, length) => self.array(Type::Scalar(ty), length),
        };
        self.types.insert(ty, word);
        word
    }

    /// A new array type, which the caller may decorate.
    pub fn array(&mut self, element: Type, length: u32) -> Word {
        let (element, length, id) = (self.ty(element), self.u32(length), self.builder.id());
        self.builder.type_array_id(Some(id), element, length.word)
    }

    /// A new `Block` struct of these types at these offsets.
    pub fn block(&mut self, members: &[(Word, u32)]) -> Word {
        let id = self.builder.id();
        self.builder.type_struct_id(Some(id), members.iter().map(|&(ty, _)| ty));
        self.builder.decorate(id, Decoration::Block, []);
        for (member, &(_, offset)) in (0..).zip(members) {
            self.builder.member_decorate(id, member, Decoration::Offset, [offset.into()]);
        }
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Type) -> Word {
        let pointee = self.ty(pointee);
        self.pointer_to(class, pointee)
    }

    pub fn pointer_to(&mut self, class: StorageClass, pointee: Word) -> Word {
        let declare = || self.builder.type_pointer(None, class, pointee);
        *self.pointers.entry((class, pointee)).or_insert_with(declare)
    }

    pub fn constant(&mut self, ty: Scalar, bits: u64) -> Id {
        let constant = Constant::new(ty, bits);
        let (declared, bits) = (self.scalar(ty), constant.bits());
        let word = *self.constants.entry(constant).or_insert_with(|| match ty {
            Scalar::Bool if bits == 0 => self.builder.constant_false(declared),
            Scalar::Bool => self.builder.constant_true(declared),
            _ if ty.bytes() == 8 => self.builder.constant_bit64(declared, bits),
            _ => self.builder.constant_bit32(declared, bits as u32),
        });
        Id { word, ty }
    }

    pub fn u32(&mut self, value: u32) -> Id {
        self.constant(Scalar::U32, value.into())
    }

    /// Declares `id` as a variable outside the function.
    pub fn global(&mut self, id: Word, class: StorageClass, ty: Word, initial: Option<Word>) {
        let pointer = self.pointer_to(class, ty);
        let operands = [class.into()].into_iter().chain(initial.map(Operand::IdRef)).collect();
        let variable = Instruction::new(Op::Variable, Some(pointer), Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, variable);
        self.globals.push(id);
    }

    pub fn local(&mut self, ty: Type) -> Word {
        let (pointer, id) = (self.pointer(StorageClass::Function, ty), self.builder.id());
        let class = vec![StorageClass::Function.into()];
        self.locals.push(Instruction::new(Op::Variable, Some(pointer), Some(id), class));
        id
    }

    /// An array that is never written, which drivers keep in constant memory.
    pub fn table(&mut self, ty: Scalar, constants: &[Constant]) -> Word {
        let array = self.ty(Type::Array(ty, constants.len() as u32));
        let items: Vec<_> = constants.iter().map(|c| self.constant(ty, c.bits()).word).collect();
        let (content, id) = (self.builder.constant_composite(array, items), self.builder.id());
        self.global(id, StorageClass::Private, array, Some(content));
        self.builder.decorate(id, Decoration::NonWritable, []);
        id
    }

    /// The value of a built-in input.
    pub fn built_in(&mut self, name: BuiltIn, ty: Type) -> Word {
        let ty = self.ty(ty);
        if !self.built_ins.contains_key(&name) {
            let id = self.builder.id();
            self.global(id, StorageClass::Input, ty, None);
            self.builder.decorate(id, Decoration::BuiltIn, [name.into()]);
            self.built_ins.insert(name, id);
        }
        self.instruction(Op::Load, ty, &[self.built_ins[&name]])
    }

    /// Appends an instruction to the open block: `ids`, then `literals`. It has a result if it has
    /// a type.
    pub fn append(&mut self, op: Op, ty: Option<Word>, ids: &[Word], literals: &[Operand]) -> Word {
        let result = ty.map(|_| self.builder.id());
        let operands = ids.iter().map(|&id| Operand::IdRef(id)).chain(literals.iter().cloned());
        let instruction = Instruction::new(op, ty, result, operands.collect());
        self.builder.insert_into_block(InsertPoint::End, instruction).expect(IN_ORDER);
        result.unwrap_or_default()
    }

    pub fn instruction(&mut self, op: Op, ty: Word, ids: &[Word]) -> Word {
        self.append(op, Some(ty), ids, &[])
    }

    pub fn value(&mut self, op: Op, ty: Scalar, ids: &[Word]) -> Id {
        let declared = self.scalar(ty);
        Id { word: self.instruction(op, declared, ids), ty }
    }

    /// A GLSL.std.450 instruction whose result has the type of its operands.
    pub fn extended(&mut self, op: GlslStd450Op, operands: &[Id]) -> Id {
        let (ty, declared) = (operands[0].ty, self.scalar(operands[0].ty));
        let operands = operands.iter().map(|id| Operand::IdRef(id.word));
        let word = self.builder.ext_inst(declared, None, self.glsl, op as Word, operands);
        Id { word: word.expect(IN_ORDER), ty }
    }

    /// One `U32` of a vector or struct.
    pub fn component(&mut self, composite: Word, index: u32) -> Id {
        let (ty, declared) = (Scalar::U32, self.scalar(Scalar::U32));
        let word = self.append(Op::CompositeExtract, Some(declared), &[composite], &[index.into()]);
        Id { word, ty }
    }

    /// Loads from memory that no other thread writes.
    pub fn read(&mut self, ty: Scalar, pointer: Word) -> Id {
        self.value(Op::Load, ty, &[pointer])
    }

    /// Stores to memory that no other thread sees.
    pub fn write(&mut self, pointer: Word, value: Id) {
        self.append(Op::Store, None, &[pointer, value.word], &[]);
    }

    pub fn open(&mut self, label: Word) {
        self.builder.begin_block(Some(label)).expect(IN_ORDER);
    }

    /// Whether a block is open, which it is wherever control can reach.
    pub fn is_open(&self) -> bool {
        self.builder.selected_block().is_some()
    }

    /// Ends the open block with a terminator.
    pub fn close(&mut self, terminator: Op, ids: &[Word]) {
        self.append(terminator, None, ids, &[]);
        self.builder.select_block(None).expect(IN_ORDER);
    }
}
