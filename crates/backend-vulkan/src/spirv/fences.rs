//! Finds the memory that each team barrier must order.
//!
//! A barrier that orders device memory waits for all of a thread's loads and stores in flight, so it
//! does that only between accesses that may conflict. One that has nothing to order is left out.
//! Whatever a barrier does not order stays pending for the next.

use std::collections::HashMap;

use granum_core::ir::{AddressSpace, Group, Label, Ordering, Statement};
use rspirv::spirv::MemorySemantics as Memories;

/// The memories that a run of statements may access.
#[derive(Clone, Copy, PartialEq)]
struct Accesses {
    any: Memories,
    writes: Memories,
}

impl Accesses {
    const NONE: Self = Self { any: Memories::empty(), writes: Memories::empty() };

    /// Those of the statement itself. Atomic loads count as writes, since their order matters too.
    fn of(statement: &Statement) -> Self {
        let (space, ordering, writes) = match *statement {
            Statement::Load { space, ordering, .. } => (space, ordering, ordering.is_some()),
            Statement::Store { space, ordering, .. } => (space, ordering, true),
            Statement::Atomic { space, ordering, .. } => (space, Some(ordering), true),
            _ => return Self::NONE,
        };
        let any = match space {
            _ if ordering == Some(Ordering::AcquireRelease) => super::atomic::BOTH_MEMORIES,
            AddressSpace::Global => Memories::UNIFORM_MEMORY,
            AddressSpace::Scratch => Memories::WORKGROUP_MEMORY,
            AddressSpace::ReadOnly => Memories::empty(),
        };
        Self { any, writes: if writes { any } else { Memories::empty() } }
    }

    fn and(self, other: Self) -> Self {
        Self { any: self.any | other.any, writes: self.writes | other.writes }
    }

    fn without(self, ordered: Memories) -> Self {
        Self { any: self.any - ordered, writes: self.writes - ordered }
    }

    fn conflicts(self, other: Self) -> Memories {
        (self.writes & other.any) | (self.any & other.writes)
    }
}

/// The barriers and votes of a program's team, which are known by their addresses.
#[derive(Default)]
pub(super) struct Fences {
    ordered: HashMap<*const Statement, Memories>,
    /// What follows each barrier, up to the next; and what follows the start of each loop.
    after: HashMap<*const Statement, Accesses>,
    /// What is pending at the start of each loop.
    pending: HashMap<*const Statement, Accesses>,
    /// What follows each label, or is pending there.
    labels: HashMap<Label, Accesses>,
    /// Whether a loop has carried something new to its start, so that another sweep is needed.
    changed: bool,
}

impl Fences {
    pub fn of(body: &[Statement]) -> Self {
        let mut fences = Self::default();
        for sweep in [Self::backward, Self::forward] {
            fences.changed = true;
            while std::mem::take(&mut fences.changed) {
                sweep(&mut fences, body, Accesses::NONE);
            }
        }
        fences
    }

    /// The memories that this barrier or vote of the team must order.
    pub fn memories(&self, statement: &Statement) -> Memories {
        self.ordered[&std::ptr::from_ref(statement)]
    }

    /// What is accessed from the start of `list` up to a barrier, given that for its end.
    fn backward(&mut self, list: &[Statement], end: Accesses) -> Accesses {
        list.iter().rev().fold(end, |after, statement| match statement {
            Statement::Barrier(Group::Team) | Statement::Any(_, Group::Team, _) => {
                self.after.insert(statement, after);
                Accesses::NONE
            }
            Statement::If(_, then, otherwise) => {
                self.backward(then, after).and(self.backward(otherwise, after))
            }
            Statement::Block(label, body) => {
                self.labels.insert(*label, after);
                self.backward(body, after)
            }
            Statement::Loop(label, body) => {
                self.labels.insert(*label, after);
                let known = *self.after.entry(statement).or_insert(Accesses::NONE);
                let start = self.backward(body, known).and(known);
                self.changed |= self.after.insert(statement, start) != Some(start);
                start
            }
            Statement::Break(label) => self.labels[label],
            _ => after.and(Accesses::of(statement)),
        })
    }

    /// What is pending at the end of `list`, given that for its start.
    fn forward(&mut self, list: &[Statement], start: Accesses) -> Accesses {
        list.iter().fold(start, |pending, statement| match statement {
            Statement::Barrier(Group::Team) | Statement::Any(_, Group::Team, _) => {
                // A vote passes through scratch memory.
                let mut ordered = Memories::empty();
                ordered.set(Memories::WORKGROUP_MEMORY, matches!(statement, Statement::Any(..)));
                ordered |= pending.conflicts(self.after[&std::ptr::from_ref(statement)]);
                self.ordered.insert(statement, ordered);
                pending.without(ordered)
            }
            Statement::If(_, then, otherwise) => {
                self.forward(then, pending).and(self.forward(otherwise, pending))
            }
            Statement::Block(label, body) => {
                self.labels.insert(*label, Accesses::NONE);
                self.forward(body, pending).and(self.labels[label])
            }
            Statement::Loop(label, body) => {
                self.labels.insert(*label, Accesses::NONE);
                let known = self.pending.entry(statement).or_insert(pending).and(pending);
                let start = self.forward(body, known).and(known);
                self.pending.insert(statement, start);
                self.changed |= start != known;
                self.labels[label]
            }
            Statement::Break(label) => {
                self.labels.insert(*label, self.labels[label].and(pending));
                Accesses::NONE
            }
            _ => pending.and(Accesses::of(statement)),
        })
    }
}

#[cfg(test)]
mod tests {
    use granum_core::ir::AddressSpace::{Global, ReadOnly, Scratch};
    use granum_core::ir::{Operand, Value};

    use super::*;

    const BARRIER: Statement = Statement::Barrier(Group::Team);
    const ANY: Operand = Operand::Value(Value(0));
    const DEVICE: Memories = Memories::UNIFORM_MEMORY;
    const TEAM: Memories = Memories::WORKGROUP_MEMORY;
    const NONE: Memories = Memories::empty();

    fn read(space: AddressSpace) -> Statement {
        Statement::Load { results: vec![Value(0)], space, address: ANY, ordering: None }
    }

    fn write(space: AddressSpace) -> Statement {
        Statement::Store { values: vec![ANY], space, address: ANY, ordering: None }
    }

    fn ordered(body: &[Statement]) -> Vec<Memories> {
        let (fences, mut found) = (Fences::of(body), Vec::new());
        Statement::walk(body, &mut |it| {
            found.extend((*it == BARRIER).then(|| fences.memories(it)))
        });
        found
    }

    #[test]
    fn a_barrier_orders_only_what_conflicts_and_leaves_the_rest_to_the_next() {
        assert_eq!(ordered(&[read(Global), BARRIER, read(Global), read(ReadOnly)]), [NONE]);
        let body = [write(Global), write(Scratch), BARRIER, read(Scratch), BARRIER, read(Global)];
        assert_eq!(ordered(&body), [TEAM, DEVICE]);
    }

    #[test]
    fn accesses_meet_around_loops_and_through_breaks() {
        let leave = |label| Statement::If(ANY, vec![Statement::Break(Label(label))], Vec::new());
        let round = vec![read(Scratch), BARRIER, leave(0), write(Scratch), BARRIER];
        let body = [write(Global), Statement::Loop(Label(0), round), read(Global)];
        assert_eq!(ordered(&body), [TEAM | DEVICE, TEAM]);

        let skipped = vec![write(Global), leave(1), BARRIER, read(Global)];
        let body = [Statement::Block(Label(1), skipped), BARRIER, read(Global)];
        assert_eq!(ordered(&body), [DEVICE, DEVICE]);
    }

    #[test]
    fn a_release_passes_on_what_the_team_wrote() {
        let ordering = Some(Ordering::AcquireRelease);
        let release =
            Statement::Store { values: vec![ANY], space: Scratch, address: ANY, ordering };
        assert_eq!(ordered(&[write(Global), BARRIER, release]), [DEVICE]);
    }
}
