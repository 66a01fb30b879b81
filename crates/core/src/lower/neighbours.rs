//! Finds the 64-bit integers of straight-line code that lie a known distance apart.
//!
//! The indices of a stencil differ by constants, and its addresses by multiples of strides. Device
//! compilers see little of that, and spend more on checks and addresses than on the loads.

use std::collections::HashMap;

use super::value::known;
use crate::ir::{Binary, Operand, Operation, Scalar, Statement, Value, Variable};

/// The most terms in an offset, and factors in a term: enough for an address at any rank.
const MOST_TERMS: usize = 8;

/// Names an expression. Those that are spelled alike have the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Base {
    Zero,
    Leaf(Operand),
    Node(usize),
}

/// A number as a base plus an offset, in wrapping arithmetic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub base: Base,
    pub constant: u64,
    /// The rest of the offset: multiples of products of `U64` operands.
    pub terms: Vec<(Vec<Operand>, u64)>,
}

impl Form {
    fn of(base: Base, constant: u64) -> Self {
        Self { base, constant, terms: Vec::new() }
    }

    /// Adds `times` the offset of `other`.
    pub(super) fn shift(&mut self, other: &Self, times: u64) {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(times));
        for (factors, multiple) in &other.terms {
            let multiple = multiple.wrapping_mul(times);
            match self.terms.iter_mut().find(|(own, _)| own == factors) {
                Some((_, own)) => *own = own.wrapping_add(multiple),
                None => self.terms.push((factors.clone(), multiple)),
            }
        }
        self.terms.retain(|&(_, multiple)| multiple != 0);
    }
}

/// What is known of the statements of one list so far. Every operand that it gives is in scope.
#[derive(Default)]
pub(super) struct Neighbours {
    /// What variables, or their elements at constant indices, hold.
    contents: HashMap<Variable, HashMap<Option<Operand>, Operand>>,
    /// The values that were read from those.
    copies: HashMap<Value, Operand>,
    conditions: HashMap<Value, Operation>,
    forms: HashMap<Value, Form>,
    nodes: HashMap<(Binary, Base, Base), usize>,
}

impl Neighbours {
    /// Takes in the next statement. `types` are those of the program's values.
    pub(super) fn note(&mut self, statement: &Statement, types: &[Scalar]) {
        let is_fixed = |index: Option<Operand>| index.is_none_or(|index| known(index).is_some());
        match *statement {
            Statement::Assign(variable, index, value) if is_fixed(index) => {
                let value = self.original(value);
                self.contents.entry(variable).or_default().insert(index, value);
            }
            Statement::Assign(variable, ..) => _ = self.contents.remove(&variable),
            Statement::Let(value, Operation::Read(variable, index)) if is_fixed(index) => {
                let content = self.contents.entry(variable).or_default().entry(index);
                self.copies.insert(value, *content.or_insert(Operand::Value(value)));
            }
            Statement::Let(value, operation) => match types[value.0 as usize] {
                Scalar::Bool => _ = self.conditions.insert(value, operation),
                ty @ (Scalar::U64 | Scalar::I64) => {
                    let form = self.derive(ty, operation, types);
                    self.forms.extend(form.map(|form| (value, form)));
                }
                _ => {}
            },
            _ if statement.lists().next().is_some() => self.contents.clear(),
            _ => {}
        }
    }

    /// What a variable holds now.
    pub(super) fn content(&self, variable: Variable, index: Option<Operand>) -> Option<Operand> {
        self.contents.get(&variable)?.get(&index).copied()
    }

    /// `operand`, or what it is a copy of.
    pub(super) fn original(&self, operand: Operand) -> Operand {
        let Operand::Value(value) = operand else { return operand };
        self.copies.get(&value).copied().unwrap_or(operand)
    }

    /// How a `Bool` is computed.
    pub(super) fn condition(&self, operand: Operand) -> Option<Operation> {
        let Operand::Value(value) = self.original(operand) else { return None };
        self.conditions.get(&value).copied()
    }

    /// The form of a 64-bit integer.
    pub(super) fn form(&self, operand: Operand) -> Form {
        match self.original(operand) {
            Operand::Constant(constant) => Form::of(Base::Zero, constant.bits()),
            leaf @ Operand::Value(value) => {
                self.forms.get(&value).cloned().unwrap_or(Form::of(Base::Leaf(leaf), 0))
            }
        }
    }

    fn derive(&mut self, ty: Scalar, operation: Operation, types: &[Scalar]) -> Option<Form> {
        let form = match operation {
            Operation::Convert(a @ Operand::Value(value))
                if matches!(types[value.0 as usize], Scalar::U64 | Scalar::I64) =>
            {
                self.form(a)
            }
            Operation::Binary(op @ (Binary::Add | Binary::Sub), a, b) => {
                let (mut a, b) = (self.form(a), self.form(b));
                a.shift(&b, if op == Binary::Add { 1 } else { u64::MAX });
                Form { base: self.node(op, a.base, b.base), ..a }
            }
            Operation::Binary(Binary::Mul, a, b) if ty == Scalar::U64 => {
                let (a, b) = (self.original(a), self.original(b));
                if known(a).is_some() { self.product(b, a) } else { self.product(a, b) }
            }
            _ => return None,
        };
        let is_short = |len: usize| len <= MOST_TERMS;
        let mut lengths = form.terms.iter().map(|(factors, _)| factors.len());
        (is_short(form.terms.len()) && lengths.all(is_short)).then_some(form)
    }

    fn product(&mut self, index: Operand, stride: Operand) -> Form {
        let index = self.form(index);
        let mut product = Form::of(self.node(Binary::Mul, index.base, Base::Leaf(stride)), 0);
        if let Some(times) = known(stride) {
            product.shift(&index, times);
        } else {
            let constant = (index.constant != 0).then_some((Vec::new(), index.constant));
            product.terms.extend(index.terms.into_iter().chain(constant));
            product.terms.iter_mut().for_each(|(factors, _)| factors.push(stride));
        }
        product
    }

    fn node(&mut self, op: Binary, a: Base, b: Base) -> Base {
        match (op, a, b) {
            (Binary::Mul, Base::Zero, _) => Base::Zero,
            (Binary::Add | Binary::Sub, base, Base::Zero) | (Binary::Add, Base::Zero, base) => base,
            _ => {
                let next = self.nodes.len();
                Base::Node(*self.nodes.entry((op, a, b)).or_insert(next))
            }
        }
    }
}
