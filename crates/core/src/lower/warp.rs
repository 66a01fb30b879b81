//! Logical warps of any width, and their collectives, on subgroups of any size.

use super::team::{self, Warp};
use super::value::{constant, known, u32_constant, usize_constant};
use super::{Flow, Lowerer, Stop, Value};
use crate::ir::{Binary, Operand, Scalar, ShuffleMode, Statement};
use crate::space::shape::MAX_WIDTH;

impl Lowerer {
    /// The bits of a plain value, in `U32` words.
    pub(super) fn words_of(&mut self, value: &Value) -> Vec<Operand> {
        value.scalars().into_iter().flat_map(|scalar| self.split_words(scalar)).collect()
    }

    /// The value of the type of `like` that these words stand for.
    pub(super) fn with_words(&mut self, like: &Value, mut words: &[Operand]) -> Value {
        let mut scalars = like.scalars().into_iter().map(|scalar| {
            let ty = self.type_of(scalar);
            let own = words.split_off(..ty.bytes().div_ceil(4) as usize).expect("enough words");
            self.join_words(own, ty)
        });
        like.with_scalars(&mut scalars)
    }

    pub(super) fn shuffle_word(
        &mut self,
        width: u32,
        mode: ShuffleMode,
        value: Operand,
        lane: Operand,
    ) -> Operand {
        if width == 1
            || known(value).is_some()
            || (mode != ShuffleMode::Index && known(lane) == Some(0))
        {
            return value;
        }
        let result = self.new_value(Scalar::U32);
        self.emit(Statement::Shuffle { result, width, mode, value, lane });
        Operand::Value(result)
    }

    /// The current warp's width, and the part of it that one slot holds.
    fn widths(&self) -> Flow<(u32, u32)> {
        let width = self.expect_uniform(true)?;
        Ok((width, width.min(self.target.subgroup_size)))
    }

    /// This thread's values of a `Private`, for each of the current warp's slots.
    fn warp_values(&mut self, private: &Value) -> Flow<Vec<Value>> {
        self.slots()
            .map(|slot| self.own_element(private, slot).and_then(|own| self.load(&own)))
            .collect()
    }

    /// A `usize` lane or distance as a `U32` below `width`.
    fn wrapped(&mut self, lane: &Value, width: u32) -> Flow<Operand> {
        let lane = self.convert(self.scalar(lane)?, Scalar::U32);
        Ok(self.with_constant(Binary::And, lane, width - 1))
    }

    /// The value of lane `source` of the warp, which is in one of the slots `candidates`.
    fn gather_lane(
        &mut self,
        values: &[Value],
        candidates: &[u32],
        source: Operand,
    ) -> Flow<Value> {
        let (_, lanes) = self.widths()?;
        let lane = if values.len() == 1 {
            source
        } else {
            self.with_constant(Binary::And, source, lanes - 1)
        };
        let slot = self.with_constant(Binary::Shr, source, lanes.ilog2());
        let mut result: Vec<Operand> = Vec::new();
        for &candidate in candidates {
            let is_it = self.with_constant(Binary::Eq, slot, candidate);
            let words = self.words_of(&values[candidate as usize]);
            let chosen = words.into_iter().enumerate().map(|(position, word)| {
                let word = self.shuffle_word(lanes, ShuffleMode::Index, word, lane);
                result.get(position).map_or(word, |&other| self.select(is_it, word, other))
            });
            result = chosen.collect();
        }
        Ok(self.with_words(&values[0], &result))
    }

    /// A shuffle by a distance, for the lane in `slot` of a warp that has several slots.
    fn wide_shuffle(
        &mut self,
        values: &[Value],
        slot: u32,
        mode: ShuffleMode,
        distance: Operand,
    ) -> Flow<Value> {
        let (width, lanes) = self.widths()?;
        let own = self.lane_in_group(self.slots().start + slot);
        let op = match mode {
            ShuffleMode::Up => Binary::Sub,
            ShuffleMode::Down => Binary::Add,
            _ => Binary::Xor,
        };
        let moved = self.binary(op, own, distance);
        let exists = self.with_constant(Binary::Lt, moved, width);
        let source = self.select(exists, moved, own);
        let reaches = |candidate: &u32| {
            known(distance).map(|distance| distance as u32).is_none_or(|distance| {
                let steps = [distance / lanes, distance.div_ceil(lanes), 0];
                match mode {
                    ShuffleMode::Up => steps.iter().any(|step| candidate + step == slot),
                    ShuffleMode::Down => steps.iter().any(|step| slot + step == *candidate),
                    _ => *candidate == slot ^ steps[0],
                }
            })
        };
        let candidates: Vec<_> = (0..values.len() as u32).filter(reaches).collect();
        self.gather_lane(values, &candidates, source)
    }
}

/// Takes the team, the width and the closure.
pub(crate) fn for_each_warp(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let size = lowerer.expect_uniform(false)?;
    let width = lowerer.compile_time(&arguments[1], "a warp's width")?;
    if !width.is_power_of_two()
        || width > MAX_WIDTH as u64
        || !u64::from(size).is_multiple_of(width)
    {
        return lowerer.refuse(format!(
            "a warp's width must be a power of two up to {MAX_WIDTH} that divides the team's size, \
             but it is {width} in a team of {size}"
        ));
    }
    let width = width as u32;
    let slots = width.div_ceil(lowerer.target.subgroup_size);
    if slots > lowerer.team.lanes_per_thread {
        return Err(Stop::Widen(slots));
    }
    lowerer.phase(|this| {
        for first_slot in (0..this.team.lanes_per_thread).step_by(slots as usize) {
            this.team.warp = Some(Warp { width, first_slot });
            let lane = this.lane_in_team(first_slot);
            let rank = this.with_constant(Binary::Shr, lane, width.ilog2());
            let first_lane = this.with_constant(Binary::Shl, rank, width.ilog2());
            let [rank, first_lane] = [rank, first_lane].map(|n| this.convert(n, Scalar::U64));
            let warp =
                team::group(rank, usize_constant((size / width) as usize), first_lane, width);
            this.apply(&arguments[2], vec![warp])?;
        }
        Ok(Value::unit())
    })
}

/// Takes a team's `Private` and the warp. Gives a copy of the warp's part.
pub(crate) fn take_part(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    lowerer.expect_uniform(true)?;
    Ok(Value::Array(lowerer.warp_values(&arguments[0])?.into()))
}

/// Takes a team's `Private`, the warp, and the part to copy back.
pub(crate) fn put_part(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    for (slot, value) in lowerer.slots().zip(lowerer.warp_values(&arguments[2])?) {
        let own = lowerer.own_element(&arguments[0], slot)?;
        lowerer.store(&own, &value)?;
    }
    Ok(Value::unit())
}

/// Takes the warp, the values, and the `Private` source lanes or the uniform distance.
pub(crate) fn shuffle(
    lowerer: &mut Lowerer,
    arguments: &[Value],
    mode: ShuffleMode,
) -> Flow<Value> {
    let (width, _) = lowerer.widths()?;
    let values = lowerer.warp_values(&arguments[1])?;
    let every_slot: Vec<_> = (0..values.len() as u32).collect();
    let results: Flow<_> = if mode == ShuffleMode::Index {
        let sources = lowerer.warp_values(&arguments[2])?;
        let gather = |source| {
            let source = lowerer.wrapped(source, width)?;
            lowerer.gather_lane(&values, &every_slot, source)
        };
        sources.iter().map(gather).collect()
    } else {
        // No lane is that far away, so each keeps its own value.
        let far = lowerer.scalar(&arguments[2])?;
        let is_near = lowerer.with_constant(Binary::Lt, far, width);
        let distance = lowerer.wrapped(&arguments[2], width)?;
        let distance = lowerer.select(is_near, distance, u32_constant(0));
        if let [value] = &values[..] {
            let words = lowerer.words_of(value).into_iter();
            let words: Vec<_> =
                words.map(|word| lowerer.shuffle_word(width, mode, word, distance)).collect();
            return Ok(Value::Array([lowerer.with_words(value, &words)].into()));
        }
        every_slot.iter().map(|&slot| lowerer.wide_shuffle(&values, slot, mode, distance)).collect()
    };
    results.map(Value::Array)
}

/// Takes the warp, the values and the uniform lane.
pub(crate) fn broadcast(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (width, lanes) = lowerer.widths()?;
    let (values, source) =
        (lowerer.warp_values(&arguments[1])?, lowerer.wrapped(&arguments[2], width)?);
    let holds = |slot: &u32| known(source).is_none_or(|source| source as u32 / lanes == *slot);
    let candidates: Vec<_> = (0..values.len() as u32).filter(holds).collect();
    lowerer.gather_lane(&values, &candidates, source)
}

/// Takes the warp and the `Private` votes.
pub(crate) fn ballot(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (_, width) = lowerer.widths()?;
    let mut mask = constant(Scalar::U64, 0);
    for (slot, vote) in (0..).zip(lowerer.warp_values(&arguments[1])?) {
        let result = lowerer.new_value(if width == 64 { Scalar::U64 } else { Scalar::U32 });
        lowerer.emit(Statement::Ballot { result, width, predicate: lowerer.scalar(&vote)? });
        let votes = lowerer.convert(Operand::Value(result), Scalar::U64);
        let votes = lowerer.with_constant(Binary::Shl, votes, slot * width);
        mask = lowerer.binary(Binary::Or, mask, votes);
    }
    Ok(Value::Scalar(mask))
}
