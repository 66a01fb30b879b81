//! Random nests of blocks, loops and breaks, against a direct interpretation.

use granum_core::ir::Scalar::U32;
use granum_core::ir::{Binary, Label, Operand, Operation, Statement, Variable};
use granum_gpu::driver::Device;
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::{open, run, word};
use crate::assembler::Assembler;

const THREADS: u32 = 64;
const MIXER: u32 = 0x9e37_79b1;
const ROUNDS: u32 = 3;

/// A statement on a thread's one word of state, which records the path taken.
enum Step {
    Mix(u32),
    Report,
    /// Branches on this bit of the state.
    If(u32, Vec<Step>, Vec<Step>),
    Block(Label, Vec<Step>),
    Loop(Label, Vec<Step>),
    Break(Label),
}

struct Generator {
    rng: StdRng,
    open: Vec<Label>,
    labels: u32,
}

impl Generator {
    fn list(&mut self, depth: u32) -> Vec<Step> {
        let mut list: Vec<_> = (0..self.rng.random_range(0..4)).map(|_| self.step(depth)).collect();
        if !self.open.is_empty() && self.rng.random_ratio(1, 3) {
            list.push(Step::Break(self.open[self.rng.random_range(0..self.open.len())]));
        }
        list
    }

    fn step(&mut self, depth: u32) -> Step {
        match self.rng.random_range(0..if depth == 0 { 2 } else { 8 }) {
            0 => Step::Mix(self.rng.random()),
            1 => Step::Report,
            2..5 => {
                Step::If(self.rng.random_range(16..32), self.list(depth - 1), self.list(depth - 1))
            }
            kind => {
                self.labels += 1;
                self.open.push(Label(self.labels));
                let (body, label) = (self.list(depth - 1), self.open.pop().unwrap());
                if kind == 5 { Step::Loop(label, body) } else { Step::Block(label, body) }
            }
        }
    }
}

fn interpret(list: &[Step], state: &mut u32, reported: &mut u32) -> Result<(), Label> {
    let caught =
        |own, exit: Result<(), Label>| exit.or_else(|to| if to == own { Ok(()) } else { exit });
    for step in list {
        match step {
            Step::Mix(salt) => *state = (*state ^ salt).wrapping_mul(MIXER),
            Step::Report => *reported = *state,
            Step::If(bit, then, otherwise) => {
                interpret(if *state >> bit & 1 == 1 { then } else { otherwise }, state, reported)?;
            }
            Step::Block(label, body) => caught(*label, interpret(body, state, reported))?,
            Step::Loop(label, body) => {
                caught(*label, (0..ROUNDS).try_for_each(|_| interpret(body, state, reported)))?;
            }
            Step::Break(label) => return Err(*label),
        }
    }
    Ok(())
}

fn assemble(kernel: &mut Assembler, list: &[Step], state: Variable, thread: Operand) {
    let nested = |kernel: &mut Assembler, list| kernel.nested(|k| assemble(k, list, state, thread));
    for step in list {
        match step {
            Step::Mix(salt) => {
                kernel.update(state, Binary::Xor, word(*salt));
                kernel.update(state, Binary::Mul, word(MIXER));
            }
            Step::Report => {
                let current = kernel.value(U32, Operation::Read(state, None));
                kernel.output(thread, current);
            }
            Step::If(bit, then, otherwise) => {
                let current = kernel.value(U32, Operation::Read(state, None));
                let masked = kernel.binary(Binary::And, current, word(1 << bit));
                let set = kernel.binary(Binary::Ne, masked, word(0));
                let branch = Statement::If(set, nested(kernel, then), nested(kernel, otherwise));
                kernel.push(branch);
            }
            Step::Block(label, body) => {
                let block = Statement::Block(*label, nested(kernel, body));
                kernel.push(block);
            }
            Step::Loop(label, body) => {
                let round = kernel.variable(word(0));
                let body = kernel.nested(|kernel| {
                    let round = kernel.update(round, Binary::Add, word(1));
                    let done = kernel.binary(Binary::Lt, word(ROUNDS), round);
                    kernel.push(Statement::If(done, vec![Statement::Break(*label)], Vec::new()));
                    assemble(kernel, body, state, thread);
                });
                kernel.push(Statement::Loop(*label, body));
            }
            Step::Break(label) => kernel.push(Statement::Break(*label)),
        }
    }
}

#[test]
fn every_thread_takes_its_own_path_and_lanes_meet_again() {
    let device = open();
    let width = device.properties().warp_width.min(32) as u32;
    for seed in 0..120 {
        let rng = StdRng::seed_from_u64(seed);
        let mut steps = Generator { rng, open: Vec::new(), labels: 0 }.list(5);
        // Without a vote at the end, blocks can end by returning.
        let votes = seed % 2 == 0;
        steps.extend(votes.then_some(Step::Report));

        let mut kernel = Assembler::new(&device, THREADS);
        let thread = kernel.thread();
        let initial = kernel.binary(Binary::Mul, thread, word(MIXER));
        let state = kernel.variable(initial);
        assemble(&mut kernel, &steps, state, thread);
        if votes {
            let predicate = kernel.binary(Binary::Lt, thread, word(THREADS));
            let present =
                kernel.define(U32, |result| Statement::Ballot { result, width, predicate });
            let index = kernel.binary(Binary::Add, thread, word(THREADS));
            kernel.output(index, present);
        }

        let paths = (0..THREADS).map(|thread| {
            let mut reported = 0;
            interpret(&steps, &mut thread.wrapping_mul(MIXER), &mut reported).unwrap();
            reported
        });
        let present = if votes { u32::MAX >> (32 - width) } else { 0 };
        let expected: Vec<_> = paths.chain([present; THREADS as usize]).collect();
        assert_eq!(run(&device, kernel, 1, expected.len()), expected, "seed {seed}");
    }
}
