//! What generated code may name, change and jump to. Keeping to it satisfies the borrow checker.

use fastrand::Rng;

use crate::team::Group;
use crate::types::Type;

/// Few, so that they shadow each other, and each a trap: C++ keywords, the emitter's own names, the
/// macros' own, raw identifiers, other scripts, and names of types, modules and macros.
#[rustfmt::skip]
const NAMES: [&str; 24] = [
    "class", "int", "template", "goto", "v1", "m0", "arguments", "left", "right", "position",
    "value", "slot0", "shape", "captures", "argument0", "r#type", "r#fn", "größe", "π", "变量",
    "usize", "core", "assert", "line",
];
const LABELS: [&str; 8] =
    ["'kernel", "'end1", "'goto", "'r#loop", "'größe", "'r#while", "'end0", "'外"];

#[derive(Clone, PartialEq)]
pub enum Kind {
    Value,
    /// A reference, whose variable has the type of its target.
    Reference,
    /// A `Private`, whose variable has the type of a lane's value.
    Private,
    Scratch,
    /// Takes this, and its variable has the type of the result.
    Closure(Type),
    /// Takes a value of the second type, and a `&mut` of the first.
    Function(Type, Type),
}

#[derive(Clone)]
pub struct Variable {
    pub name: &'static str,
    pub ty: Type,
    pub kind: Kind,
    pub is_mutable: bool,
    /// Whether something else has borrowed it mutably.
    pub is_lent: bool,
}

#[derive(Clone)]
pub struct Jump {
    pub label: &'static str,
    pub is_loop: bool,
    pub value: Option<Type>,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub jumps: Vec<Jump>,
    /// The labels around it, also those that it cannot jump to. rustc warns if one is shadowed.
    pub labels: Vec<&'static str>,
    /// What `return` takes, where it may stand.
    pub result: Option<Type>,
    /// Whose uniform code or lane this is.
    pub group: Option<Group>,
}

pub struct Generator {
    pub rng: Rng,
    /// The few types of one kernel, so that its variables get used.
    pub palette: Vec<Type>,
    /// How many more operations may be written.
    pub fuel: i32,
    pub scope: Scope,
}

impl Generator {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub fn type_where(&mut self, test: impl Fn(&Type) -> bool) -> Option<Type> {
        let fitting: Vec<_> = self.palette.iter().filter(|ty| test(ty)).cloned().collect();
        self.rng.choice(fitting)
    }

    pub fn any_type(&mut self) -> Type {
        self.type_where(|_| true).expect("the palette has types")
    }

    pub fn integer_type(&mut self) -> Type {
        self.type_where(|ty| matches!(ty, Type::Integer(_))).expect("the palette has an integer")
    }

    /// A name that may shadow any but those `taken`.
    pub fn name(&mut self, taken: &[&str]) -> &'static str {
        let known = self.rng.choice(&self.scope.variables).map(|variable| variable.name);
        match known.filter(|name| NAMES.contains(name) && self.one_in(4)) {
            Some(name) if !taken.contains(&name) => name,
            _ => self.pick(&Vec::from_iter(NAMES.into_iter().filter(|name| !taken.contains(name)))),
        }
    }

    pub fn declare_as(&mut self, name: &'static str, ty: &Type, kind: Kind, is_mutable: bool) {
        let variable = Variable { name, ty: ty.clone(), kind, is_mutable, is_lent: false };
        self.scope.variables.push(variable);
    }

    pub fn declare(&mut self, ty: &Type, kind: Kind, is_mutable: bool) -> &'static str {
        let name = self.name(&[]);
        self.declare_as(name, ty, kind, is_mutable);
        name
    }

    /// The variables that can be named, with their positions.
    pub fn visible(&self) -> Vec<(usize, Variable)> {
        let all = &self.scope.variables;
        let is_shadowed = |at: usize| all[at + 1..].iter().any(|later| later.name == all[at].name);
        all.iter().cloned().enumerate().filter(|(at, v)| !v.is_lent && !is_shadowed(*at)).collect()
    }

    /// Runs `write`, and then forgets what it declared and borrowed.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let text = write(self);
        self.scope = outer;
        text
    }

    /// Keeps the rest of the scope from changing the variables that exist now.
    pub fn freeze(&mut self) {
        self.scope.variables.iter_mut().for_each(|variable| variable.is_mutable = false);
    }

    pub fn frozen<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.freeze();
            write(this)
        })
    }

    pub fn lend(&mut self, variable: usize) {
        self.scope.variables[variable].is_lent = true;
    }

    /// Opens a loop or a labelled block, and gives its label.
    pub fn enter(&mut self, is_loop: bool, value: Option<&Type>) -> &'static str {
        let free = LABELS.into_iter().filter(|label| !self.scope.labels.contains(label));
        let label = self.rng.choice(Vec::from_iter(free)).expect("fuel runs out before labels do");
        self.scope.labels.push(label);
        self.scope.jumps.push(Jump { label, is_loop, value: value.cloned() });
        label
    }

    /// Starts the body of a closure, which runs no phases.
    pub fn enter_closure(&mut self, result: Option<&Type>) {
        self.scope.jumps.clear();
        self.scope.result = result.cloned();
        self.scope.group = self.scope.group.filter(|group| *group == Group::Lane);
    }
}
