//! What guards demand, and a short test that is enough for all of it.

use super::neighbours::{Form, Neighbours};
use super::value::constant;
use crate::ir::{Binary, Operand, Operation, Scalar, Unary};

/// The furthest apart that indices share a comparison.
const REACH: u64 = 1 << 16;
/// How many conjunctions deep a condition is taken apart: one for each dimension.
const DEPTH: u32 = 8;

enum Demand {
    /// That a `Bool` is this.
    Is(Operand, bool),
    /// That `lowest`, of this form, and the `span` numbers after it are below `extent`.
    Below { lowest: Operand, form: Form, span: u64, extent: Operand },
}

/// A conjunction.
#[derive(Default)]
pub(super) struct Demands(Vec<Demand>);

impl Demand {
    /// How far the index of `other` is from this one, if they are near and have the same extent.
    fn distance(&self, other: &Self) -> Option<i64> {
        let (Self::Below { form: a, extent, .. }, Self::Below { form: b, extent: same, .. }) =
            (self, other)
        else {
            return None;
        };
        let distance = b.constant.wrapping_sub(a.constant).cast_signed();
        let is_alike = (extent, a.base, &a.terms) == (same, b.base, &b.terms);
        (is_alike && distance.unsigned_abs() < REACH).then_some(distance)
    }
}

impl Demands {
    /// That `condition` is `wanted`. `types` are those of the program's values.
    pub(super) fn of(
        condition: Operand,
        wanted: bool,
        known: &Neighbours,
        types: &[Scalar],
    ) -> Self {
        let (mut demands, mut open) = (Vec::new(), vec![(condition, DEPTH)]);
        while let Some((condition, depth)) = open.pop() {
            match known.condition(condition).filter(|_| wanted) {
                Some(Operation::Binary(Binary::And, a, b)) if depth > 0 => {
                    open.extend([(b, depth - 1), (a, depth - 1)]);
                }
                Some(Operation::Binary(Binary::Lt, lowest @ Operand::Value(index), extent))
                    if types[index.0 as usize] == Scalar::U64 =>
                {
                    let (form, extent) = (known.form(lowest), known.original(extent));
                    demands.push(Demand::Below { lowest, form, span: 0, extent });
                }
                _ => demands.push(Demand::Is(known.original(condition), wanted)),
            }
        }
        Self(demands)
    }

    /// What [`test`](Self::test) may use.
    pub(super) fn operands(&self) -> impl Iterator<Item = Operand> {
        self.0.iter().flat_map(|demand| match *demand {
            Demand::Is(condition, _) => [condition; 2],
            Demand::Below { lowest, extent, .. } => [lowest, extent],
        })
    }

    /// Whether each of `others` is among these.
    pub(super) fn imply(&self, others: &Self) -> bool {
        others.0.iter().all(|other| {
            self.0.iter().any(|own| match (own, other) {
                (Demand::Is(a, x), Demand::Is(b, y)) => (a, x) == (b, y),
                _ => own.distance(other) == Some(0),
            })
        })
    }

    pub(super) fn extend(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    /// Computes a `Bool` that holds only if all are met. There is at least one.
    pub(super) fn test(self, compute: &mut impl FnMut(Scalar, Operation) -> Operand) -> Operand {
        let mut all = None;
        for demand in self.merged() {
            let is_met = match demand {
                Demand::Is(condition, true) => condition,
                Demand::Is(condition, false) => {
                    compute(Scalar::Bool, Operation::Unary(Unary::Not, condition))
                }
                Demand::Below { lowest, span, mut extent, .. } => {
                    for op in [Binary::Max, Binary::Sub].into_iter().filter(|_| span > 0) {
                        let span = constant(Scalar::U64, span);
                        extent = compute(Scalar::U64, Operation::Binary(op, extent, span));
                    }
                    compute(Scalar::Bool, Operation::Binary(Binary::Lt, lowest, extent))
                }
            };
            let both =
                all.map(|all| compute(Scalar::Bool, Operation::Binary(Binary::And, all, is_met)));
            all = both.or(Some(is_met));
        }
        all.expect("there is a demand")
    }

    /// The demands, with one span in place of indices that are near each other.
    fn merged(self) -> Vec<Demand> {
        let mut merged: Vec<Demand> = Vec::new();
        for demand in self.0 {
            let near = merged.iter_mut().find_map(|own| Some((own.distance(&demand)?, own)));
            match (near, demand) {
                (Some((above @ 0.., Demand::Below { span, .. })), _) => {
                    *span = above.unsigned_abs().max(*span);
                }
                (
                    Some((below, Demand::Below { lowest, form, span, .. })),
                    Demand::Below { lowest: lower, form: its_form, .. },
                ) => (*lowest, *form, *span) = (lower, its_form, *span + below.unsigned_abs()),
                (_, demand) => merged.push(demand),
            }
        }
        merged
    }
}
