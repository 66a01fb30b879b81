//! The syntax tree that the macros keep of each body.
//!
//! Names are already resolved to numbers. Whatever needs rustc's type inference is a *note*: an
//! index into the list that the function's [`Definition`](super::witness::Definition) supplies for
//! each instantiation.

#![allow(missing_docs, reason = "only the macros' output names these types")]

pub type NoteIndex = u32;
pub type VariableIndex = u32;
pub type LabelIndex = u32;
pub type Line = u32;

pub struct Function {
    pub name: &'static str,
    pub file: &'static str,
    pub line: Line,
    /// Whether its faults are reported at its caller's line.
    pub tracks_caller: bool,
    pub variables: u32,
    /// For a kernel, the variables that its captured values are bound to.
    pub captures: Option<&'static [VariableIndex]>,
    pub parameters: &'static [Pattern],
    pub body: Expr,
}

/// What a call calls.
pub struct Target {
    pub callee: NoteIndex,
    pub line: Line,
}

pub enum Expr {
    Constant(NoteIndex),
    Variable(VariableIndex),
    Field(&'static Expr, &'static str),
    Index(Target, &'static Expr, &'static Expr),
    Deref(&'static Expr),
    /// `&a`, or `&mut a` if the flag is set.
    Borrow(&'static Expr, bool),
    Assign(&'static Expr, &'static Expr),
    /// The operand and its new type.
    Cast(&'static Expr, NoteIndex),
    Tuple(&'static [Expr]),
    Array(&'static [Expr]),
    /// The element and the length.
    Repeat(&'static Expr, NoteIndex),
    /// `a..b`, or `a..=b` if the flag is set.
    Range(&'static Expr, &'static Expr, bool),
    /// The type, the struct's or variant's name, the fields, and the value after `..`.
    Construct(NoteIndex, &'static str, &'static [(&'static str, Expr)], Option<&'static Expr>),
    /// A function, or an operator that takes values.
    Call(Target, &'static [Expr]),
    Method(Target, &'static Expr, &'static [Expr]),
    /// An operator that borrows both operands.
    Compare(Target, &'static Expr, &'static Expr),
    /// `a += b` and its kin.
    Update(Target, &'static Expr, &'static Expr),
    And(&'static Expr, &'static Expr),
    Or(&'static Expr, &'static Expr),
    /// The parameters, the body, and the variables that `move` copies.
    Closure(&'static [Pattern], &'static Expr, &'static [VariableIndex]),
    /// A call of a closure.
    Apply(&'static Expr, &'static [Expr], Line),
    /// The statements, and whether the last gives the block's value.
    Block(&'static [Expr], bool),
    Labelled(LabelIndex, &'static Expr),
    /// The statement, with its value and its `else`.
    Let(&'static Pattern, Option<&'static Expr>, Option<&'static Expr>),
    /// `let` in a condition.
    Matches(&'static Pattern, &'static Expr),
    If(&'static Expr, &'static Expr, &'static Expr),
    Match(&'static Expr, &'static [Arm]),
    Loop(LabelIndex, &'static Expr, Line),
    For(&'static For),
    Break(LabelIndex, &'static Expr),
    Continue(LabelIndex),
    Return(&'static Expr),
    Panic(&'static str, Line),
}

pub struct Arm {
    /// With a guard, it has alternatives only at its top.
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub struct For {
    pub label: LabelIndex,
    pub pattern: Pattern,
    pub items: Expr,
    pub body: Expr,
    pub unroll: bool,
    pub line: Line,
}

pub enum Pattern {
    Wildcard,
    /// `..` among positional parts.
    Rest,
    Bind(VariableIndex, Binding, &'static Pattern),
    Equal(Literal),
    /// The limits, and whether the upper one is included.
    Range(Option<Literal>, Option<Literal>, bool),
    Deref(&'static Pattern),
    /// A tuple, an array, or the tuple struct or variant of that name.
    Positional(&'static str, &'static [Pattern]),
    /// The struct or variant of that name, with these fields matching these patterns.
    Named(&'static str, &'static [&'static str], &'static [Pattern]),
    /// The alternatives, and the variables that each binds.
    Or(&'static [Pattern], &'static [VariableIndex]),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Immutable,
    Mutable,
    Reference,
}

pub enum Literal {
    Integer(i128),
    /// Its bits as an `f32` and as an `f64`.
    Float(u32, u64),
    Constant(NoteIndex),
}
