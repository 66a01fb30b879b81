//! A program's declarations and statements as C++.

use std::collections::HashSet;
use std::fmt::{Display, Write};

use granum_core::ir::{
    AddressSpace, AtomicOp, Constant, Group, Label, Operand, Ordering, Program, Shape, ShuffleMode,
    Statement, Value,
};

use super::ENTRY;
use super::expression::{element, literal, operand, operation, table_type, type_name, value};

/// The fields of the prelude's vector types.
const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

fn memory(space: AddressSpace) -> &'static str {
    if space == AddressSpace::Scratch { "scratch" } else { "global" }
}

/// The lvalue for an ordinary access.
fn cell(ty: &str, space: AddressSpace, address: Operand) -> String {
    format!("{}<Cell<{ty}>>({})->value", memory(space), operand(address))
}

/// The arguments by which the atomic macros know what they access.
fn place(ty: &str, ordering: Ordering, space: AddressSpace, address: Operand) -> String {
    let order = match ordering {
        Ordering::Relaxed => "relaxed",
        Ordering::AcquireRelease => "ordered",
        Ordering::Host => "host",
    };
    format!("{ty}, {order}, {}, {}", memory(space), operand(address))
}

pub(super) struct Writer<'a> {
    program: &'a Program,
    source: String,
    depth: usize,
    /// The labels that a `goto` written so far names.
    targets: HashSet<Label>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        Self { program, source: String::new(), depth: 0, targets: HashSet::new() }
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
        let bounds = match (self.program.threads, self.program.teams_per_unit) {
            (threads, 0) => format!("__launch_bounds__({threads})"),
            (threads, teams) => format!("LAUNCH_BOUNDS({threads}, {teams})"),
        };
        self.line(format_args!("extern \"C\" __global__ void {bounds}"));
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
            Statement::Load { ref results, space, address, ordering: None } => {
                self.load(results, space, address);
            }
            Statement::Store { ref values, space, address, ordering: None } => {
                self.store(values, space, address);
            }
            Statement::Load { ref results, space, address, ordering: Some(ordering) } => {
                let (ty, old) = (self.type_of(Operand::Value(results[0])), value(results[0]));
                let place = place(ty, ordering, space, address);
                self.line(format_args!("{ty} {old}; ATOMIC_LOAD({old}, {place});"));
            }
            Statement::Store { ref values, space, address, ordering: Some(ordering) } => {
                let place = place(self.type_of(values[0]), ordering, space, address);
                self.line(format_args!("ATOMIC_STORE({place}, {});", operand(values[0])));
            }
            Statement::Atomic { result, op, space, address, value, ordering } => {
                let place = place(self.type_of(value), ordering, space, address);
                self.modify(result, op, &place, value, ordering);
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
            // NVIDIA's optimiser splits the store of a vector if it sees that its words were floats.
            let hidden = |&value| format!("opaque({})", operand(value));
            let components: Vec<_> = values.iter().map(hidden).collect();
            let ty = format!("u32x{}", values.len());
            let vector = format!("{ty}{{{}}}", components.join(", "));
            (ty, vector)
        };
        self.line(format_args!("{} = {new};", cell(&ty, space, address)));
    }

    fn modify(
        &mut self,
        result: Option<Value>,
        op: AtomicOp,
        place: &str,
        new: Operand,
        ordering: Ordering,
    ) {
        let (ty, new) = (self.type_of(new), operand(new));
        let old = result.map_or("unused".into(), value);
        let name = format!("{op:?}").to_uppercase();
        let call = match op {
            AtomicOp::CompareExchange(expected) => {
                format!("ATOMIC_CAS({old}, {place}, {}, {new})", operand(expected))
            }
            _ if result.is_none() && ordering == Ordering::Relaxed && op != AtomicOp::Exchange => {
                return self.line(format_args!("ATOMIC_REDUCE({name}, {place}, {new});"));
            }
            _ => format!("ATOMIC_MODIFY({old}, {name}, {place}, {new})"),
        };
        match result {
            Some(_) => self.line(format_args!("{ty} {old}; {call};")),
            None => self.line(format_args!("{{ {ty} {old}; {call}; }}")),
        }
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
