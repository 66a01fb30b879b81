//! Barriers, votes and shuffles.

use granum_core::ir::AddressSpace::Scratch;
use granum_core::ir::Binary::{Add, And, Eq, Le, Lt, Ne, Or, Shr, Sub};
use granum_core::ir::Ordering::Relaxed;
use granum_core::ir::Scalar::U32;
use granum_core::ir::{Operand, ShuffleMode};
use rspirv::spirv::{Capability, MemorySemantics, Op, Scope, Word};

use super::Emitter;
use super::atomic::{BOTH_MEMORIES, acquire_release};
use super::module::{Id, Type};
use crate::profile::Feature;

/// Team votes take turns among three scratch words, so that one barrier is enough: while a word
/// collects votes, the previous one may still be read and the next one is cleared.
const VOTE_BYTES: u32 = 3 * U32.bytes();
const VOTE_MEMORY: MemorySemantics = MemorySemantics::WORKGROUP_MEMORY;

impl Emitter<'_> {
    pub(super) fn team_barrier(&mut self, memories: MemorySemantics) {
        if !memories.is_empty() {
            self.barrier(Scope::Workgroup, memories);
        }
    }

    pub(super) fn lanes_barrier(&mut self) {
        self.barrier(Scope::Subgroup, BOTH_MEMORIES);
    }

    fn barrier(&mut self, execution: Scope, memories: MemorySemantics) {
        // Without chains, one thread's release does not pass on what a barrier showed to it.
        let widen = self.usage.acquires && !self.module.profile.has(Feature::VisibilityChains);
        let memory = match (widen, self.usage.publishes) {
            (true, true) => Scope::QueueFamily,
            (true, false) => Scope::Workgroup,
            (false, _) => execution,
        };
        let operands = [execution as u32, memory as u32, acquire_release(memories).bits()]
            .map(|operand| self.module.u32(operand).word);
        if execution == Scope::Subgroup && self.module.profile.conflates_barriers {
            self.module.append(Op::MemoryBarrier, None, &operands[1..], &[]);
        } else {
            self.module.append(Op::ControlBarrier, None, &operands, &[]);
        }
    }

    /// Where the words for team votes start, behind the program's own scratch memory.
    fn vote_offset(&self) -> u32 {
        self.program.scratch_bytes.next_multiple_of(U32.bytes())
    }

    /// The scratch memory of the module.
    pub(super) fn scratch_bytes(&self) -> u32 {
        self.vote_round.map_or(self.program.scratch_bytes, |_| self.vote_offset() + VOTE_BYTES)
    }

    /// Sets scratch words aside for team votes, if there are any votes and there is room.
    pub(super) fn prepare_team_votes(&mut self) {
        if self.usage.team_votes
            && self.vote_offset() + VOTE_BYTES <= self.module.profile.scratch_bytes
        {
            let round = self.module.local(Type::Scalar(U32));
            let first = self.module.u32(self.vote_offset());
            self.module.write(round, first);
            self.vote_round = Some(round);
            self.clear_word(first);
            self.team_barrier(VOTE_MEMORY);
        }
    }

    pub(super) fn any_in_lanes(&mut self, predicate: Id, width: u32) -> Id {
        self.lanes_barrier();
        let votes = self.ballot(width, predicate);
        self.module.with(Ne, votes, 0)
    }

    /// A vote that is also a barrier for `memories`, of which scratch memory is one.
    pub(super) fn any_in_team(&mut self, predicate: Id, memories: MemorySemantics) -> Id {
        let Some(round) = self.vote_round else {
            return self.vote_in_borrowed_word(predicate, memories);
        };
        let word = self.module.read(U32, round);
        let first = self.module.u32(self.vote_offset());
        let next = self.module.with(Add, word, U32.bytes().into());
        let wraps = self.module.with(Eq, next, (self.vote_offset() + VOTE_BYTES).into());
        let next = self.module.select(wraps, first, next);
        self.module.write(round, next);
        self.clear_word(next);
        self.vote_in(word, predicate, memories)
    }

    /// A team vote when the program fills the scratch memory: its first word is saved and restored.
    fn vote_in_borrowed_word(&mut self, predicate: Id, memories: MemorySemantics) -> Id {
        let word = self.module.u32(0);
        self.team_barrier(VOTE_MEMORY);
        let saved = self.atomic_load(U32, Scratch, word, Relaxed);
        self.team_barrier(VOTE_MEMORY);
        self.clear_word(word);
        self.team_barrier(VOTE_MEMORY);
        let any = self.vote_in(word, predicate, memories);
        self.team_barrier(VOTE_MEMORY);
        self.atomic_store(saved, Scratch, word, Relaxed);
        self.team_barrier(VOTE_MEMORY);
        any
    }

    fn clear_word(&mut self, word: Id) {
        let zero = self.module.u32(0);
        self.atomic_store(zero, Scratch, word, Relaxed);
    }

    /// Collects a team's votes in a scratch word that holds zero.
    fn vote_in(&mut self, word: Id, predicate: Id, memories: MemorySemantics) -> Id {
        let yes = self.module.u32(1);
        self.when(predicate, |this| this.atomic_store(yes, Scratch, word, Relaxed));
        self.team_barrier(memories);
        let votes = self.atomic_load(U32, Scratch, word, Relaxed);
        self.module.with(Ne, votes, 0)
    }

    /// The subgroup lane at which the thread's group of `width` starts.
    fn first_lane(&mut self, width: u32) -> Id {
        if width == self.program.subgroup_size {
            return self.module.u32(0);
        }
        let lane = self.lane();
        self.module.with(And, lane, (!(width - 1)).into())
    }

    fn subgroup(&mut self) -> Word {
        self.module.u32(Scope::Subgroup as u32).word
    }

    pub(super) fn ballot(&mut self, width: u32, predicate: Id) -> Id {
        let (scope, first) = (self.subgroup(), self.first_lane(width));
        let module = &mut self.module;
        module.require(Feature::Ballot, Capability::GroupNonUniformBallot);
        let vector = module.ty(Type::Words(4));
        let all = module.instruction(Op::GroupNonUniformBallot, vector, &[scope, predicate.word]);
        let (votes, shift) = if self.program.subgroup_size <= u32::BITS {
            (module.component(all, 0), first)
        } else {
            let index = module.with(Shr, first, u32::BITS.ilog2().into());
            let votes = module.value(Op::VectorExtractDynamic, U32, &[all, index.word]);
            if width > u32::BITS {
                let index = module.with(Add, index, 1);
                let high = module.value(Op::VectorExtractDynamic, U32, &[all, index.word]);
                return module.join(votes, high);
            }
            (votes, module.with(And, first, (u32::BITS - 1).into()))
        };
        let votes = module.binary(Shr, votes, shift);
        module.with(And, votes, (1 << width) - 1)
    }

    pub(super) fn shuffle(&mut self, width: u32, mode: ShuffleMode, value: Id, by: Operand) -> Id {
        self.module.require(Feature::Shuffle, Capability::GroupNonUniformShuffle);
        let (scope, by) = (self.subgroup(), self.operand(by));
        let (op, source) = match mode {
            ShuffleMode::Xor => (Op::GroupNonUniformShuffleXor, by),
            ShuffleMode::Index => {
                let first = self.first_lane(width);
                (Op::GroupNonUniformShuffle, self.module.binary(Or, first, by))
            }
            ShuffleMode::Up | ShuffleMode::Down => {
                let lane = self.lane();
                let module = &mut self.module;
                let rank = module.with(And, lane, (width - 1).into());
                let (exists, relative, step) = if mode == ShuffleMode::Up {
                    (module.binary(Le, by, rank), Op::GroupNonUniformShuffleUp, Sub)
                } else {
                    let target = module.binary(Add, rank, by);
                    (module.with(Lt, target, width.into()), Op::GroupNonUniformShuffleDown, Add)
                };
                // A computed source would hold a register for each distance, all through a loop.
                if module.profile.has(Feature::ShuffleRelative) {
                    module.capability(Capability::GroupNonUniformShuffleRelative);
                    let read = module.value(relative, U32, &[scope, value.word, by.word]);
                    return module.select(exists, read, value);
                }
                let source = module.binary(step, lane, by);
                (Op::GroupNonUniformShuffle, module.select(exists, source, lane))
            }
        };
        self.module.value(op, U32, &[scope, value.word, source.word])
    }
}
