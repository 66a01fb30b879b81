//! Structured control flow.
//!
//! SPIR-V can leave only the innermost loop. A block that is left early becomes a loop that runs
//! once, and a break across several loops sets a flag that each of them tests on the way out. Most
//! blocks need neither, since they end where a loop continues or the kernel returns.

use granum_core::ir::{Label, Scalar, Statement};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{LoopControl, Op, SelectionControl, Word};

use super::Emitter;
use super::module::{Id, Type};

/// Where control goes. Depths index [`Emitter::constructs`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Return,
    Leave(usize),
    Continue(usize),
    /// The end of a block that every break reaches by doing nothing.
    Fall(Label),
}

/// A SPIR-V loop being emitted.
pub(super) struct Construct {
    merge: Word,
    continuing: Word,
    /// Whether anything branches to `merge`.
    left: bool,
    /// The exits beyond this loop that are taken inside it, each with its flag variable.
    escapes: Vec<(Exit, Word)>,
}

impl Emitter<'_> {
    pub(super) fn body(&mut self) {
        self.list(&self.program.body, Some(Exit::Return));
        self.jump(Exit::Return);
    }

    /// Emits `list`. Falling off its end is known to lead straight to `tail`.
    fn list(&mut self, list: &[Statement], tail: Option<Exit>) {
        for (position, statement) in list.iter().enumerate() {
            if !self.module.is_open() {
                return;
            }
            let next = match list.get(position + 1) {
                None => tail,
                Some(Statement::Break(label)) => Some(self.exits[label]),
                Some(_) => None,
            };
            match statement {
                Statement::If(condition, then, otherwise) => {
                    let condition = self.operand(*condition);
                    self.branch(condition, |this, holds| {
                        this.list(if holds { then } else { otherwise }, next);
                    });
                }
                Statement::Block(label, body) => self.block(*label, body, next),
                Statement::Loop(label, body) => self.repeat(|this, depth| {
                    this.exits.insert(*label, Exit::Leave(depth));
                    this.list(body, Some(Exit::Continue(depth)));
                }),
                Statement::Break(label) if Some(self.exits[label]) == tail => {}
                Statement::Break(label) => self.jump(self.exits[label]),
                _ => self.simple_statement(statement),
            }
        }
    }

    fn block(&mut self, label: Label, body: &[Statement], next: Option<Exit>) {
        let inline = match next {
            None | Some(Exit::Fall(_)) => (!breaks_early(label, body)).then_some(Exit::Fall(label)),
            exit => exit,
        };
        if let Some(exit) = inline {
            self.exits.insert(label, exit);
            return self.list(body, Some(exit));
        }
        self.repeat(|this, depth| {
            this.exits.insert(label, Exit::Leave(depth));
            this.list(body, Some(Exit::Leave(depth)));
            this.jump(Exit::Leave(depth));
        });
    }

    /// Emits a selection. `arm` is called with `true`, then with `false`.
    fn branch(&mut self, condition: Id, mut arm: impl FnMut(&mut Self, bool)) {
        let [then, otherwise, merge] = [(); 3].map(|()| self.module.builder.id());
        self.module.append(Op::SelectionMerge, None, &[merge], &[SelectionControl::NONE.into()]);
        self.module.close(Op::BranchConditional, &[condition.word, then, otherwise]);
        let mut merges = false;
        for (label, holds) in [(then, true), (otherwise, false)] {
            self.module.open(label);
            arm(self, holds);
            if self.module.is_open() {
                self.module.close(Op::Branch, &[merge]);
                merges = true;
            }
        }
        self.open_merge(merge, merges);
    }

    /// Runs what `then` emits if `condition` holds.
    pub(super) fn when(&mut self, condition: Id, mut then: impl FnMut(&mut Self)) {
        self.branch(condition, |this, holds| {
            if holds {
                then(this);
            }
        });
    }

    /// Emits a loop. `body` is given its depth, and leaves it by a [`jump`](Self::jump).
    pub(super) fn repeat(&mut self, body: impl FnOnce(&mut Self, usize)) {
        let [header, first, continuing, merge] = [(); 4].map(|()| self.module.builder.id());
        let entry = self.module.builder.selected_block().expect("loops are reachable");
        self.module.close(Op::Branch, &[header]);
        self.module.open(header);
        self.module.append(Op::LoopMerge, None, &[merge, continuing], &[LoopControl::NONE.into()]);
        self.module.close(Op::Branch, &[first]);
        self.module.open(first);

        let depth = self.constructs.len();
        self.constructs.push(Construct { merge, continuing, left: false, escapes: Vec::new() });
        body(self, depth);
        self.jump(Exit::Continue(depth));
        let construct = self.constructs.pop().expect("pushed above");

        self.module.open(continuing);
        self.module.close(Op::Branch, &[header]);
        self.open_merge(merge, construct.left);
        for (exit, flag) in construct.escapes {
            self.clear_at_end_of(entry, flag);
            let taken = self.module.read(Scalar::Bool, flag);
            self.when(taken, |this| this.jump(exit));
        }
    }

    /// Clearing a flag just before its loop keeps it from being live around any outer one.
    fn clear_at_end_of(&mut self, block: usize, flag: Word) {
        let operands = [flag, self.module.constant(Scalar::Bool, 0).word].map(Operand::IdRef);
        let code = &mut self.module.builder.module_mut().functions[0].blocks[block].instructions;
        code.insert(code.len() - 1, Instruction::new(Op::Store, None, None, operands.into()));
    }

    fn open_merge(&mut self, merge: Word, reachable: bool) {
        self.module.open(merge);
        if !reachable {
            self.module.close(Op::Unreachable, &[]);
        }
    }

    /// Ends the open block, if there is one, by going to `exit`.
    pub(super) fn jump(&mut self, exit: Exit) {
        if !self.module.is_open() {
            return;
        }
        let depth = match exit {
            Exit::Return => return self.module.close(Op::Return, &[]),
            Exit::Leave(depth) | Exit::Continue(depth) => depth,
            Exit::Fall(_) => unreachable!("such breaks are all in tail position"),
        };
        let crosses = depth + 1 < self.constructs.len();
        let innermost = self.constructs.last_mut().expect("depths name open loops");
        if crosses {
            let known = innermost.escapes.iter().find(|(known, _)| *known == exit);
            let flag = known.map(|&(_, flag)| flag).unwrap_or_else(|| {
                let flag = self.module.local(Type::Scalar(Scalar::Bool));
                innermost.escapes.push((exit, flag));
                flag
            });
            let raised = self.module.constant(Scalar::Bool, 1);
            self.module.write(flag, raised);
        } else if exit == Exit::Continue(depth) {
            return self.module.close(Op::Branch, &[innermost.continuing]);
        }
        innermost.left = true;
        self.module.close(Op::Branch, &[innermost.merge]);
    }
}

/// Whether some break to `label` skips a statement of `list`, or comes from a nested block or loop.
fn breaks_early(label: Label, list: &[Statement]) -> bool {
    let (before, tails) = match list {
        [before @ .., Statement::Break(_)] => (before, None),
        [before @ .., Statement::If(_, then, otherwise)] => (before, Some([then, otherwise])),
        _ => (list, None),
    };
    let mut found = tails.into_iter().flatten().any(|tail| breaks_early(label, tail));
    Statement::walk(before, &mut |statement| found |= *statement == Statement::Break(label));
    found
}
