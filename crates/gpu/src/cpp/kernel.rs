//! A program's declarations and statements as C++.

use std::collections::HashSet;
use std::fmt::{Display, Write};

use granum_core::ir::{
    AddressSpace, AtomicOp, Constant, Group, Label, Operand, Ordering, Program, Shape, ShuffleMode,
    Statement, Value,
};

use super::expression::{element, literal, operand, operation, table_type, type_name, value};
use super::{Access, Atomic, Dialect, ENTRY};

/// The fields of the prelude's vector types.
const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The pointer to a `ty` at `address`.
pub(super) fn pointer(ty: &str, space: AddressSpace, address: &str) -> String {
    let memory = if space == AddressSpace::Scratch { "scratch" } else { "global" };
    format!("{memory}<{ty}>({address})")
}

/// The lvalue for an ordinary access.
fn cell(ty: &str, space: AddressSpace, address: Operand) -> String {
    pointer(&format!("Cell<{ty}>"), space, &operand(address)) + "->value"
}

pub(super) struct Writer<'a> {
    dialect: &'a dyn Dialect,
    program: &'a Program,
    source: String,
    depth: usize,
    /// The labels that a `goto` written so far names.
    targets: HashSet<Label>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(dialect: &'a dyn Dialect, program: &'a Program) -> Self {
        Self { dialect, program, source: String::new(), depth: 0, targets: HashSet::new() }
    }

    pub(super) fn finish(mut self) -> String {
        self.arguments();
        self.tables();
        self.signature();
        self.depth += 1;
        self.variables();
        self.depth -= 1;
        self.nested(&self.program.body);
        self.line("}\n\n} // namespace granum");
        self.source
    }

    fn line(&mut self, text: impl Display) {
        writeln!(self.source, "{:indent$}{text}", "", indent = 2 * self.depth)
            .expect("writing to a string cannot fail");
    }

    fn arguments(&mut self) {
        self.line("struct __attribute__((aligned(8))) Arguments {");
        let mut end = 0;
        for (index, argument) in self.program.arguments.iter().enumerate() {
            self.padding(end, argument.offset);
            self.line(format_args!("  {} a{index};", type_name(argument.ty)));
            end = argument.offset + argument.ty.bytes();
        }
        self.padding(end, self.program.argument_bytes);
        self.line("};\n");
    }

    fn padding(&mut self, start: u32, end: u32) {
        if start < end {
            self.line(format_args!("  u8 unused{start}[{}];", end - start));
        }
    }

    fn tables(&mut self) {
        for (index, declaration) in self.program.variables.iter().enumerate() {
            let Shape::Table(constants) = &declaration.shape else { continue };
            let ty = table_type(declaration.ty);
            let items: Vec<_> =
                constants.iter().map(|item| literal(Constant::new(ty, item.bits()))).collect();
            let (ty, items) = (type_name(ty), items.join(", "));
            self.line(format_args!("static __device__ const {ty} m{index}[] = {{{items}}};\n"));
        }
    }

    fn signature(&mut self) {
        let mut bounds = self.program.threads.to_string();
        if self.program.teams_per_unit > 0 {
            bounds += &format!(", {}", self.dialect.occupancy_bound(self.program));
        }
        self.line(format_args!("extern \"C\" __global__ void __launch_bounds__({bounds})"));
        self.line(format_args!("{}(const Arguments arguments) {{", ENTRY.to_string_lossy()));
    }

    /// C++ may not read an indeterminate value, so variables start at zero.
    fn variables(&mut self) {
        for (index, declaration) in self.program.variables.iter().enumerate() {
            let ty = type_name(declaration.ty);
            match declaration.shape {
                Shape::Single => self.line(format_args!("{ty} m{index} = {{}};")),
                Shape::Array(length) => self.line(format_args!("{ty} m{index}[{length}] = {{}};")),
                Shape::Table(_) => {}
            }
        }
    }

    fn nested(&mut self, list: &[Statement]) {
        self.depth += 1;
        list.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Let(result, it) => {
                let ty = self.program.type_of(Operand::Value(result));
                self.define(result, operation(self.program, ty, it));
            }
            Statement::Assign(variable, index, new) => {
                self.line(format_args!("{} = {};", element(variable, index), operand(new)));
            }
            Statement::If(condition, ref then, ref otherwise) => {
                self.line(format_args!("if ({}) {{", operand(condition)));
                self.nested(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.nested(otherwise);
                }
                self.line("}");
            }
            Statement::Block(label, ref body) => self.labelled("{", label, body),
            Statement::Loop(label, ref body) => self.labelled("for (;;) {", label, body),
            Statement::Break(label) => {
                self.targets.insert(label);
                self.line(format_args!("goto end{};", label.0));
            }
            Statement::Load { ref results, space, address, ordering } => match ordering {
                None => self.load(results, space, address),
                Some(ordering) => {
                    self.atomic(Access::Load, Some(results[0]), (space, address), &[], ordering);
                }
            },
            Statement::Store { ref values, space, address, ordering } => match ordering {
                None => self.store(values, space, address),
                Some(ordering) => {
                    self.atomic(Access::Store, None, (space, address), values, ordering);
                }
            },
            Statement::Atomic { result, op, space, address, value, ordering } => {
                let operands = match op {
                    AtomicOp::CompareExchange(expected) => &[expected, value][..],
                    _ => &[value],
                };
                self.atomic(Access::Modify(op), result, (space, address), operands, ordering);
            }
            Statement::Barrier(group) => self.barrier(group),
            Statement::Any(result, Group::Team, predicate) => {
                self.define(result, format_args!("__syncthreads_or({}) != 0", operand(predicate)));
            }
            Statement::Any(result, group @ Group::Lanes(width), predicate) => {
                self.barrier(group);
                self.define(result, ballot(width, predicate) + " != 0");
            }
            Statement::Ballot { result, width, predicate } => {
                self.define(result, ballot(width, predicate));
            }
            Statement::Shuffle { result, width, mode, value, lane } => {
                self.define(result, shuffle(width, mode, value, lane));
            }
        }
    }

    fn type_of(&self, operand: Operand) -> &'static str {
        type_name(self.program.type_of(operand))
    }

    fn define(&mut self, result: Value, expression: impl Display) {
        let ty = self.type_of(Operand::Value(result));
        self.line(format_args!("const {ty} {} = {expression};", value(result)));
    }

    /// The label follows the closing brace, so a `goto` only ever leaves scopes.
    fn labelled(&mut self, opening: &str, label: Label, body: &[Statement]) {
        self.line(opening);
        self.nested(body);
        if self.targets.contains(&label) {
            self.line(format_args!("}} end{}:;", label.0));
        } else {
            self.line("}");
        }
    }

    fn load(&mut self, results: &[Value], space: AddressSpace, address: Operand) {
        let read = |ty: &str| match space {
            AddressSpace::ReadOnly => format!("load_read_only<{ty}>({})", operand(address)),
            _ => cell(ty, space, address),
        };
        if let [result] = *results {
            return self.define(result, read(self.type_of(Operand::Value(result))));
        }
        let (ty, vector) = (format!("u32x{}", results.len()), format!("w{}", results[0].0));
        self.line(format_args!("const {ty} {vector} = {};", read(&ty)));
        for (&result, component) in results.iter().zip(COMPONENTS) {
            self.define(result, format_args!("{vector}.{component}"));
        }
    }

    fn store(&mut self, values: &[Operand], space: AddressSpace, address: Operand) {
        let (ty, new) = if let [single] = *values {
            (self.type_of(single).into(), operand(single))
        } else {
            let components: Vec<_> = values.iter().copied().map(operand).collect();
            let ty = format!("u32x{}", values.len());
            let vector = format!("{ty}{{{}}}", components.join(", "));
            (ty, vector)
        };
        self.line(format_args!("{} = {new};", cell(&ty, space, address)));
    }

    fn atomic(
        &mut self,
        access: Access,
        result: Option<Value>,
        (space, address): (AddressSpace, Operand),
        operands: &[Operand],
        ordering: Ordering,
    ) {
        let number = result.map_or_else(|| operands[0], Operand::Value);
        if let Some(result) = result {
            self.line(format_args!("{} {};", self.type_of(number), value(result)));
        }
        self.line(self.dialect.atomic(&Atomic {
            access,
            ty: self.program.type_of(number),
            space,
            address: operand(address),
            ordering,
            result: result.map(value),
            operands: operands.iter().copied().map(operand).collect(),
        }));
    }

    fn barrier(&mut self, group: Group) {
        match group {
            Group::Team => self.line("__syncthreads();"),
            Group::Lanes(1) => {}
            Group::Lanes(width) => self.line(format_args!("lanes_barrier<{width}>();")),
        }
    }
}

fn ballot(width: u32, predicate: Operand) -> String {
    match width {
        1 => format!("u32({})", operand(predicate)),
        _ => format!("ballot<{width}>({})", operand(predicate)),
    }
}

fn shuffle(width: u32, mode: ShuffleMode, offered: Operand, lane: Operand) -> String {
    let mode = match mode {
        ShuffleMode::Index => "index",
        ShuffleMode::Xor => "xor",
        ShuffleMode::Up => "up",
        ShuffleMode::Down => "down",
    };
    match width {
        1 => operand(offered),
        _ => format!("shuffle_{mode}<{width}>({}, {})", operand(offered), operand(lane)),
    }
}
