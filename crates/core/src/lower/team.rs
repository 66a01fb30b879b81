//! Teams: phases and uniform code.
//!
//! Every thread runs a group's uniform code redundantly, so its side effects are given to one
//! thread and their results broadcast. In a phase a thread runs one lane, or several in turn when
//! a logical warp is wider than the hardware's: with `k` lanes a thread and subgroups of `s`,
//! *slot* `j` of thread `t` is lane `(t / s * k + j) * s + t % s`. So a warp never spans subgroups.

use super::builder::reached;
use super::cell::CellId;
use super::place::Place;
use super::scratch::SCRATCH_ALIGN;
use super::value::{constant, u32_constant, usize_constant};
use super::{Flow, Grid, Lowerer, Value};
use crate::TeamShape;
use crate::ir::{
    AddressSpace, Binary, Group, Operand, Operation, Scalar, ShuffleMode, Statement, Variable,
};

/// Where in a team's code lowering is.
pub(super) struct State {
    /// `None` in a range kernel.
    pub shape: Option<TeamShape>,
    pub lanes_per_thread: u32,
    pub warp: Option<Warp>,
    /// The slot whose lane is running; `None` in uniform code.
    slot: Option<u32>,
    /// How many accesses to writable memory have been lowered.
    accesses: usize,
    /// The barrier that ends a run of uniform reads: its list's number and its position there.
    read_barrier: Option<(usize, usize)>,
    pub scratch_top: u32,
    /// The oldest cell that has been given a scratch address in the current scope.
    pub oldest_holder: CellId,
    /// The variable that holds the address of the scratch memory which the launch reserves.
    pub reserve_base: Option<Variable>,
}

/// The logical warp whose phase is being lowered.
#[derive(Clone, Copy)]
pub(super) struct Warp {
    pub width: u32,
    pub first_slot: u32,
}

impl State {
    pub(super) fn new(grid: Grid, lanes_per_thread: u32) -> Self {
        Self {
            shape: if let Grid::Teams(shape) = grid { Some(shape) } else { None },
            lanes_per_thread,
            warp: None,
            slot: None,
            accesses: 0,
            read_barrier: None,
            scratch_top: 0,
            oldest_holder: CellId(usize::MAX),
            reserve_base: None,
        }
    }

    fn size(&self) -> Option<u32> {
        self.shape.map(|shape| shape.size)
    }

    pub(super) fn note_scratch_holder(&mut self, cell: CellId) {
        self.oldest_holder = CellId(self.oldest_holder.0.min(cell.0));
    }
}

/// The value of a `team::Group`.
pub(super) fn group(rank: Operand, count: Operand, first_lane: Operand, size: u32) -> Value {
    let fields = [
        ("rank", rank),
        ("count", count),
        ("first_lane", first_lane),
        ("size", usize_constant(size as usize)),
        // Only `vector_width` knows it.
        ("vector_width", usize_constant(0)),
    ];
    let fields = fields.map(|(name, operand)| (name, Value::Scalar(operand)));
    Value::structure("Group", fields.into_iter().chain([("level", Value::unit())]))
}

impl Lowerer {
    /// The threads that run the current code redundantly, if it is uniform.
    fn uniform_group(&self) -> Option<Group> {
        let lanes =
            self.team.warp.map(|warp| Group::Lanes(warp.width.min(self.target.subgroup_size)));
        (self.team.size().is_some() && self.team.slot.is_none())
            .then(|| lanes.unwrap_or(Group::Team))
    }

    /// Checks that the uniform code of a warp, or else of a team, is running. Gives its size.
    pub(super) fn expect_uniform(&self, of_warp: bool) -> Flow<u32> {
        match (self.team.size(), self.team.warp) {
            (None, _) => self.refuse("a team is used outside a team launch"),
            _ if self.team.slot.is_some() => {
                self.refuse("a phase or collective is used inside a lane's phase")
            }
            (_, Some(_)) if !of_warp => {
                self.refuse("a team's phase or scratch is used inside a warp's phase")
            }
            (Some(size), warp) => Ok(warp.map_or(size, |warp| warp.width)),
        }
    }

    /// The slots of the current group's lanes.
    pub(super) fn slots(&self) -> std::ops::Range<u32> {
        match self.team.warp {
            Some(Warp { width, first_slot }) => {
                first_slot..first_slot + width.div_ceil(self.target.subgroup_size)
            }
            None => 0..self.team.lanes_per_thread,
        }
    }

    /// The rank in the team, a `U32`, of the lane in `slot`.
    pub(super) fn lane_in_team(&mut self, slot: u32) -> Operand {
        let thread = self.compute(Scalar::U32, Operation::ThreadIndex);
        let (subgroup, lanes) = (self.target.subgroup_size, self.team.lanes_per_thread);
        if lanes == 1 {
            return thread;
        }
        let within = self.with_constant(Binary::And, thread, subgroup - 1);
        let first = self.binary(Binary::Sub, thread, within);
        let first = self.with_constant(Binary::Mul, first, lanes);
        let lane = self.binary(Binary::Add, first, within);
        self.with_constant(Binary::Add, lane, slot * subgroup)
    }

    /// The rank in the current group, a `U32`, of the lane in `slot`.
    pub(super) fn lane_in_group(&mut self, slot: u32) -> Operand {
        let lane = self.lane_in_team(slot);
        self.team.warp.map_or(lane, |warp| self.with_constant(Binary::And, lane, warp.width - 1))
    }

    /// Makes a condition that threads may see differently safe for uniform code to branch on.
    pub(super) fn in_any_thread(&mut self, condition: Operand) -> Operand {
        let Some(group) = self.uniform_group() else { return condition };
        let result = self.new_value(Scalar::Bool);
        self.emit(Statement::Any(result, group, condition));
        Operand::Value(result)
    }

    /// Lowers a phase of the current group, with the barrier that it needs.
    pub(super) fn phase(&mut self, body: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let group = self.uniform_group().expect("phases start in uniform code");
        let (exit, faults, accesses) = (self.faults.exit, self.faults.count, self.team.accesses);
        let (warp, mut finishes) = (self.team.warp, false);
        let value = reached(self.block(|this, end| {
            this.faults.exit = Some(end);
            body(this).inspect(|_| finishes = true)
        }))?;
        (self.faults.exit, self.team.warp, self.team.slot) = (exit, warp, None);
        if !finishes {
            return self.propagate_fault();
        }
        if self.faults.count != faults {
            let faulted = self.has_faulted();
            let faulted = self.in_any_thread(faulted);
            self.when(faulted, true, Self::propagate_fault)?;
            self.clear_fault();
        } else if self.team.accesses != accesses {
            self.emit(Statement::Barrier(group));
        }
        Ok(value.unwrap_or(Value::Undefined))
    }

    /// Lowers a write or an atomic access, which uniform code does once.
    pub(super) fn effect(&mut self, action: impl FnMut(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let mut action = action;
        let mut counted = |this: &mut Self| {
            this.team.accesses += 1;
            action(this)
        };
        if self.uniform_group().is_some() { self.once(counted) } else { counted(self) }
    }

    /// Runs `action` in the group's first lane, and gives its plain result to all.
    fn once(&mut self, mut action: impl FnMut(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let (group, slot) = (self.uniform_group(), self.slots().start);
        let rank = self.lane_in_group(slot);
        let is_first = self.with_constant(Binary::Eq, rank, 0_u32);
        let mailbox = self.team.scratch_top.next_multiple_of(SCRATCH_ALIGN);
        let (space, ordering) = (AddressSpace::Scratch, None);
        let mut finishes = false;
        let value = self.phase(|this| {
            this.team.slot = Some(slot);
            this.branch(is_first, |this, is_first| {
                if !is_first {
                    return Ok(Value::Undefined);
                }
                let value = action(this)?;
                finishes = true;
                if group == Some(Group::Team) {
                    let words = this.words_of(&value);
                    for (address, &word) in (mailbox..).step_by(4).zip(&words) {
                        this.use_scratch(address + 4);
                        this.team.accesses += 1;
                        this.emit(Statement::Store {
                            values: vec![word],
                            space,
                            address: u32_constant(address),
                            ordering,
                        });
                    }
                }
                Ok(value)
            })
        })?;
        if !finishes {
            return self.propagate_fault();
        }
        let mut words = self.words_of(&value);
        for (address, word) in (mailbox..).step_by(4).zip(&mut words) {
            *word = match group {
                Some(Group::Lanes(width)) => {
                    self.shuffle_word(width, ShuffleMode::Index, *word, u32_constant(0))
                }
                _ => self.emit_load(&[Scalar::U32], space, u32_constant(address), ordering)[0],
            };
        }
        if group == Some(Group::Team) && !words.is_empty() {
            self.after_read();
        }
        Ok(self.with_words(&value, &words))
    }

    /// Follows a read of writable memory. In uniform code, no thread may go on to write there until
    /// all have read. A run of reads shares one barrier.
    pub(super) fn after_read(&mut self) {
        self.team.accesses += 1;
        let Some(group) = self.uniform_group() else { return };
        let (number, list) = self.lists.last_mut().expect("an open list");
        let is_quiet = |s: &Statement| {
            matches!(s, Statement::Let(..) | Statement::Assign(..) | Statement::Load { .. })
        };
        if let Some((_, position)) = self.team.read_barrier.filter(|(own, _)| own == number)
            && list[position + 1..].iter().all(is_quiet)
        {
            list.remove(position);
        }
        self.team.read_barrier = Some((*number, list.len()));
        list.push(Statement::Barrier(group));
    }
}

/// `group.size()`.
pub(crate) fn size(lowerer: &mut Lowerer, _: &[Value], of_warp: bool) -> Flow<Value> {
    let warp = lowerer.team.warp.filter(|_| of_warp).map(|warp| warp.width);
    match warp.or(lowerer.team.size()) {
        Some(size) => Ok(Value::Scalar(usize_constant(size as usize))),
        None => lowerer.refuse("a team is used outside a team launch"),
    }
}

/// `team.vector_width()`.
pub(crate) fn vector_width(lowerer: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    match lowerer.team.shape {
        Some(shape) => Ok(Value::Scalar(usize_constant(shape.vector_width as usize))),
        None => lowerer.refuse("a team is used outside a team launch"),
    }
}

/// The hardware's warp width.
pub(crate) fn subgroup_size(lowerer: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    Ok(Value::Scalar(usize_constant(lowerer.target.subgroup_size as usize)))
}

pub(crate) fn forward_progress(lowerer: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    Ok(Value::Scalar(constant(Scalar::Bool, lowerer.target.forward_progress.into())))
}

/// `group.map(f)`: a `Private` is an array with an element for each of the group's slots.
pub(crate) fn map(lowerer: &mut Lowerer, arguments: &[Value], of_warp: bool) -> Flow<Value> {
    lowerer.expect_uniform(of_warp)?;
    lowerer.phase(|this| {
        let values = this.slots().map(|slot| {
            this.team.slot = Some(slot);
            let ranks =
                [("rank", this.lane_in_group(slot)), ("team_rank", this.lane_in_team(slot))];
            let ranks =
                ranks.map(|(name, rank)| (name, Value::Scalar(this.convert(rank, Scalar::U64))));
            this.apply(&arguments[1], vec![Value::structure("Lane", ranks)])
        });
        values.collect::<Flow<_>>().map(Value::Array)
    })
}

/// `group.single(f)`.
pub(crate) fn single(lowerer: &mut Lowerer, arguments: &[Value], of_warp: bool) -> Flow<Value> {
    lowerer.expect_uniform(of_warp)?;
    lowerer.once(|this| this.apply(&arguments[1], Vec::new()))
}

impl Lowerer {
    /// The element of a `Private` that belongs to the lane in `slot`.
    pub(super) fn own_element(&mut self, private: &Value, slot: u32) -> Flow<Place> {
        let private = self.referent(private)?;
        let position = slot as usize % self.length(&private)?;
        self.element(&private, usize_constant(position))
    }
}

/// `&private[lane]`.
pub(crate) fn own(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let Some(slot) = lowerer.team.slot else {
        return lowerer.refuse("a lane is used outside its phase");
    };
    lowerer.own_element(&arguments[0], slot).map(Value::reference)
}
