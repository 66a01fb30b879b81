//! Translates the IR to SPIR-V 1.5, with physical addresses and the Vulkan memory model.

mod arithmetic;
mod atomic;
mod control;
mod convert;
mod fences;
mod group;
mod idioms;
mod input;
mod memory;
mod module;
mod narrow;
mod phases;
mod rewrite;
mod singles;
mod untangle;

use std::collections::HashMap;

use granum_core::ir::{
    AddressSpace, AtomicOp, Group, Label, Operand, Operation, Ordering, Program, Scalar, Shape,
    Statement, Value, Variable,
};
use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass, Word};

use crate::profile::{Feature, Profile};
use control::{Construct, Exit};
use fences::Fences;
use module::{Id, Module, Type};

/// The module for `program`, or what the device lacks to run it.
pub(crate) fn emit(program: &Program, profile: &Profile) -> Result<Vec<u32>, String> {
    let program = idioms::hide(narrow::in_words(&singles::as_bits(program)));
    let mut program = phases::keep_apart(program);
    untangle::untangle(&mut program.body);
    let program = &program;
    let mut emitter = Emitter {
        program,
        module: Module::new(profile),
        usage: Usage::of(program),
        fences: Fences::of(&program.body),
        values: vec![0; program.values.len()],
        variables: HashMap::new(),
        exits: HashMap::new(),
        constructs: Vec::new(),
        push: input::PushConstants::default(),
        scratch: Vec::new(),
        vote_round: None,
    };
    emitter.declare_arguments();
    emitter.prepare_team_votes();
    emitter.body();
    emitter.declare_scratch();
    emitter.execution_modes();
    emitter.module.finish()
}

struct Emitter<'a> {
    program: &'a Program,
    module: Module<'a>,
    usage: Usage,
    fences: Fences,
    /// The id of each IR value defined so far.
    values: Vec<Word>,
    variables: HashMap<Variable, Word>,
    /// Where a break to each label leads.
    exits: HashMap<Label, Exit>,
    /// The SPIR-V loops around the current block, outermost first.
    constructs: Vec<Construct>,
    push: input::PushConstants,
    /// The variable through which scratch memory is seen at each element type.
    scratch: Vec<(Type, Word)>,
    /// The variable that says which spare scratch word the next team vote takes.
    vote_round: Option<Word>,
}

/// How a program's threads communicate, which decides what its other statements must pay for.
#[derive(Default)]
struct Usage {
    barriers: bool,
    /// Acquire or release in device memory.
    publishes: bool,
    /// Acquire or release in any memory.
    acquires: bool,
    team_votes: bool,
    lane_groups: bool,
}

impl Usage {
    fn of(program: &Program) -> Self {
        use Group::{Lanes, Team};
        let mut usage = Self::default();
        Statement::walk(&program.body, &mut |statement| match *statement {
            Statement::Barrier(group) | Statement::Any(_, group, _) => {
                usage.barriers = true;
                usage.lane_groups |= matches!(group, Lanes(_));
                usage.team_votes |= matches!(statement, Statement::Any(_, Team, _));
            }
            Statement::Ballot { .. } | Statement::Shuffle { .. } => usage.lane_groups = true,
            Statement::Load { space, ordering: Some(Ordering::AcquireRelease), .. }
            | Statement::Store { space, ordering: Some(Ordering::AcquireRelease), .. }
            | Statement::Atomic { space, ordering: Ordering::AcquireRelease, .. } => {
                usage.acquires = true;
                usage.publishes |= space == AddressSpace::Global;
            }
            _ => {}
        });
        usage
    }
}

impl Emitter<'_> {
    fn operand(&mut self, operand: Operand) -> Id {
        match operand {
            Operand::Value(value) => {
                Id { word: self.values[value.0 as usize], ty: self.type_of(value) }
            }
            Operand::Constant(constant) => self.module.constant(constant.ty(), constant.bits()),
        }
    }

    fn type_of(&self, value: Value) -> Scalar {
        self.program.type_of(Operand::Value(value))
    }

    fn define(&mut self, value: Value, id: Id) {
        self.values[value.0 as usize] = id.word;
    }

    /// Emits any statement but control flow.
    fn simple_statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Let(value, operation) => {
                let id = self.operation(self.type_of(value), operation);
                self.define(value, id);
            }
            Statement::Assign(variable, index, value) => {
                let (pointer, value) = (self.place(variable, index), self.operand(value));
                self.module.write(pointer, value);
            }
            Statement::Load { ref results, space, address, ordering } => {
                self.load(results, space, address, ordering);
            }
            Statement::Store { ref values, space, address, ordering } => {
                self.store(values, space, address, ordering);
            }
            Statement::Atomic { result, op, space, address, value, ordering } => {
                let takes_ranks = (op, space) == (AtomicOp::Add, AddressSpace::Scratch)
                    && result.is_some()
                    && matches!((address, value), (Operand::Value(_), Operand::Constant(_)));
                let (address, mut value) = (self.operand(address), self.operand(value));
                if takes_ranks && value.ty.is_integer() && self.module.profile.merges_atomics {
                    value = self.per_thread(value);
                }
                let old = self.atomic(op, space, address, value, ordering);
                result.into_iter().for_each(|result| self.define(result, old));
            }
            Statement::Barrier(Group::Team) => self.team_barrier(self.fences.memories(statement)),
            Statement::Barrier(Group::Lanes(_)) => self.lanes_barrier(),
            Statement::Any(result, group, predicate) => {
                let predicate = self.operand(predicate);
                let any = match group {
                    Group::Team => self.any_in_team(predicate, self.fences.memories(statement)),
                    Group::Lanes(width) => self.any_in_lanes(predicate, width),
                };
                self.define(result, any);
            }
            Statement::Ballot { result, width, predicate } => {
                let predicate = self.operand(predicate);
                let votes = self.ballot(width, predicate);
                self.define(result, votes);
            }
            Statement::Shuffle { result, width, mode, value, lane } => {
                let value = self.operand(value);
                let read = self.shuffle(width, mode, value, lane);
                self.define(result, read);
            }
            Statement::If(..)
            | Statement::Block(..)
            | Statement::Loop(..)
            | Statement::Break(_) => unreachable!("control flow is emitted by `list`"),
        }
    }

    fn operation(&mut self, ty: Scalar, operation: Operation) -> Id {
        let mut ids = Vec::new();
        operation.for_each_operand(|operand| ids.push(self.operand(operand)));
        let module = &mut self.module;
        match operation {
            Operation::Argument(index) => self.argument(self.program.arguments[index as usize]),
            Operation::ThreadIndex => self.thread_index(),
            Operation::TeamIndex => self.team_index(),
            Operation::Read(variable, index) => {
                let pointer = self.place(variable, index);
                self.module.read(ty, pointer)
            }
            Operation::Unary(op, _) => module.unary(op, ids[0]),
            Operation::Binary(op, ..) => module.binary(op, ids[0], ids[1]),
            Operation::MulAdd(..) => module.mul_add(ids[0], ids[1], ids[2]),
            Operation::Select(..) => module.select(ids[0], ids[1], ids[2]),
            Operation::Convert(_) => module.convert(ids[0], ty),
            Operation::Bitcast(_) => module.bitcast(ids[0], ty),
            Operation::Math(function, ..) => {
                // Lowering inlines `crate::math`, so only a program built by other means gets here.
                module.lack(format!("a built-in {function:?} on {ty:?}"));
                ids[0]
            }
        }
    }

    /// A pointer to a variable or to one of its elements. Variables are declared at first use.
    fn place(&mut self, variable: Variable, index: Option<Operand>) -> Word {
        let declaration = &self.program.variables[variable.0 as usize];
        let (ty, module) = (declaration.ty, &mut self.module);
        let base = *self.variables.entry(variable).or_insert_with(|| match &declaration.shape {
            Shape::Single => module.local(Type::Scalar(ty)),
            Shape::Array(length) => module.local(Type::Array(ty, *length)),
            Shape::Table(constants) => module.table(ty, constants),
        });
        let Some(index) = index else { return base };
        let class = match declaration.shape {
            Shape::Table(_) => StorageClass::Private,
            _ => StorageClass::Function,
        };
        let index = self.operand(index);
        let pointer = self.module.pointer(class, Type::Scalar(ty));
        self.module.instruction(Op::AccessChain, pointer, &[base, index.word])
    }

    fn execution_modes(&mut self) {
        let (profile, module) = (self.module.profile, &mut self.module);
        module.mode(ExecutionMode::LocalSize, &[self.program.threads, 1, 1]);
        if self.usage.lane_groups && profile.has(Feature::MaximalReconvergence) {
            module.extension("SPV_KHR_maximal_reconvergence");
            module.mode(ExecutionMode::MaximallyReconvergesKHR, &[]);
        } else if self.usage.lane_groups && profile.has(Feature::UniformControlFlow) {
            module.extension("SPV_KHR_subgroup_uniform_control_flow");
            module.mode(ExecutionMode::SubgroupUniformControlFlowKHR, &[]);
        }
        if !module.uses_floats() {
            return;
        }
        for (widths, capability, mode) in [
            (&profile.denormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
            (&profile.nearest_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            (
                &profile.special_values,
                Capability::SignedZeroInfNanPreserve,
                ExecutionMode::SignedZeroInfNanPreserve,
            ),
        ] {
            for &width in widths {
                module.capability(capability);
                module.mode(mode, &[width]);
            }
        }
    }
}
