//! Turns breaks out of blocks into plain branches.
//!
//! A `match`, an early `return` and a `continue` are all lowered as breaks. Drivers rebuild those
//! from flags, after which a variable seems to keep its old value on some path: that value then
//! holds a register around every enclosing loop, and loads into the variable wait for each other.
//!
//! Where a statement goes on to the rest of its list from only one place, the rest moves to that
//! place. The same threads run it there, and the breaks that skipped it now skip nothing.

use granum_core::ir::{Label, Statement};

/// Nothing moves deeper than this. Lavapipe miscompiles branches that nest 80 deep.
const MAX_DEPTH: usize = 40;

pub(super) fn untangle(body: &mut Vec<Statement>) {
    list(body, &[], 0);
}

/// Untangles a list whose end leads where the breaks `ends` do.
fn list(statements: &mut Vec<Statement>, ends: &[Label], depth: usize) {
    let mut rest = std::mem::take(statements);
    rest.reverse();
    while let Some(mut statement) = rest.pop() {
        if !rest.is_empty() && depth < MAX_DEPTH && ends.iter().any(|&end| breaks(&statement, end))
        {
            absorb(&mut statement, &mut rest);
        }
        let next = match rest.last() {
            None => ends,
            Some(Statement::Break(label)) if ends.contains(label) => ends,
            Some(Statement::Break(label)) => &[*label][..],
            Some(_) => &[],
        };
        match &mut statement {
            Statement::Break(label) if ends.contains(label) => return,
            Statement::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| list(arm, next, depth + 1));
            }
            Statement::Loop(_, body) => list(body, &[], depth + 1),
            Statement::Block(label, body) => {
                let label = *label;
                list(body, &[next, &[label]].concat(), depth);
                if !body.iter().any(|inner| breaks(inner, label)) {
                    statements.append(body);
                    if matches!(statements.last(), Some(Statement::Break(_))) {
                        return;
                    }
                    continue;
                }
            }
            _ => {}
        }
        statements.push(statement);
    }
}

/// Whether `statement` is or contains a break to `label`.
fn breaks(statement: &Statement, label: Label) -> bool {
    *statement == Statement::Break(label)
        || statement.lists().flatten().any(|inner| breaks(inner, label))
}

/// Moves `rest`, which is reversed, to the only place from which `statement` goes on to it.
fn absorb(statement: &mut Statement, rest: &mut Vec<Statement>) {
    let place = match statement {
        Statement::If(_, then, otherwise) => match (goes_on(then), goes_on(otherwise)) {
            (true, false) => Some(then),
            (false, true) => Some(otherwise),
            _ => None,
        },
        Statement::Block(label, body) if !goes_on(body) => {
            let mut count = 0;
            Statement::walk(body, &mut |inner| {
                count += u32::from(*inner == Statement::Break(*label))
            });
            ending_in(body, *label).filter(|_| count == 1)
        }
        _ => None,
    };
    let Some(place) = place else { return };
    let leave = place.pop_if(|last| matches!(last, Statement::Break(_)));
    place.extend(rest.drain(..).rev());
    if !matches!(place.last(), Some(Statement::Break(_))) {
        place.extend(leave);
    }
}

/// Whether control may reach the end of `list`.
fn goes_on(list: &[Statement]) -> bool {
    match list.last() {
        Some(Statement::Break(_)) => false,
        Some(Statement::If(_, then, otherwise)) => goes_on(then) || goes_on(otherwise),
        _ => true,
    }
}

/// The list in `list` that ends in a break to `label`. One inside a loop will not do, as threads
/// come to it in different iterations.
fn ending_in(list: &mut Vec<Statement>, label: Label) -> Option<&mut Vec<Statement>> {
    if list.last() == Some(&Statement::Break(label)) {
        return Some(list);
    }
    list.iter_mut().find_map(|statement| match statement {
        Statement::If(_, then, otherwise) => ending_in(then, label).or(ending_in(otherwise, label)),
        Statement::Block(_, body) => ending_in(body, label),
        _ => None,
    })
}
