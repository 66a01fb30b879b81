//! Values that each lane has for itself.

use super::{Lane, Warp};
use crate::language::{Packer, Type};
use crate::lower;
use crate::{DeviceType, Plain, device};

/// A `T` for each lane of a team or a warp, which lives across phases: registers, on a GPU.
///
/// A phase reads its lane's as `values[lane]`, and modifies it through [`update`](super::Group::update).
#[derive(Debug)]
pub struct Private<T>(pub(super) Box<[T]>);

// SAFETY: only a team makes one, and host code has no team, so it is never packed.
unsafe impl<T> DeviceType for Private<T> {
    fn device_type() -> Type {
        <()>::device_type()
    }

    fn pack<'p>(&'p self, _: &mut impl Packer<'p>) {}

    fn pack_absent<'p>(_: &mut impl Packer<'p>) {}
}

impl<T> Private<T> {
    /// Where the value of the team's lane `rank` is. A warp's lanes are aligned to their number.
    #[inline(always)]
    pub(super) fn position(&self, rank: usize) -> usize {
        if rank < self.0.len() { rank } else { rank & (self.0.len() - 1) }
    }
}

#[device(mirror)]
impl<T> Index<Lane> for Private<T> {
    type Output = T;

    #[intrinsic(lower::team::own)]
    fn index(&self, lane: Lane) -> &T {
        &self.0[self.position(lane.team_rank)]
    }
}

#[device]
impl<T: Plain> Private<T> {
    #[intrinsic(lower::team::own)]
    unsafe fn own<'a>(&mut self, lane: Lane) -> &'a mut T {
        let own = &raw mut self.0[self.position(lane.team_rank)];
        // SAFETY: the caller ends the borrow in time.
        unsafe { &mut *own }
    }

    #[intrinsic(lower::warp::take_part)]
    fn take_part(&self, warp: Warp) -> Self {
        Self(self.0[warp.first_lane..][..warp.size].into())
    }

    #[intrinsic(lower::warp::put_part)]
    fn put_part(&mut self, warp: Warp, part: Self) {
        self.0[warp.first_lane..][..warp.size].copy_from_slice(&part.0);
    }
}

/// What a phase can hand to each lane or warp: a `&mut Private`, or a tuple of them.
#[device]
pub trait Lanewise {
    /// A lane's share: `&mut T`, or a tuple of those.
    type Item;
    /// A warp's share: a `Private<T>`, or a tuple of those.
    type Part;

    /// The share of `lane`.
    ///
    /// # Safety
    ///
    /// It is given up before `self` is used again.
    unsafe fn item(&mut self, lane: Lane) -> Self::Item;

    /// A copy of the share of `warp`.
    fn part(&self, warp: Warp) -> Self::Part;

    /// Sets the share of `warp`.
    fn set_part(&mut self, warp: Warp, part: Self::Part);
}

#[device]
impl<'a, T: Plain> Lanewise for &'a mut Private<T> {
    type Item = &'a mut T;
    type Part = Private<T>;

    unsafe fn item(&mut self, lane: Lane) -> &'a mut T {
        // SAFETY: the caller ends the borrow in time.
        unsafe { self.own(lane) }
    }

    fn part(&self, warp: Warp) -> Private<T> {
        self.take_part(warp)
    }

    fn set_part(&mut self, warp: Warp, part: Private<T>) {
        self.put_part(warp, part);
    }
}

macro_rules! tuples {
    ($(($($state:ident $index:tt),*))*) => {$(
        #[device]
        impl<$($state: Lanewise),*> Lanewise for ($($state,)*) {
            type Item = ($($state::Item,)*);
            type Part = ($($state::Part,)*);

            unsafe fn item(&mut self, lane: Lane) -> Self::Item {
                // SAFETY: the caller ends the borrows in time.
                unsafe { ($(self.$index.item(lane),)*) }
            }

            fn part(&self, warp: Warp) -> Self::Part {
                ($(self.$index.part(warp),)*)
            }

            fn set_part(&mut self, warp: Warp, part: Self::Part) {
                $(self.$index.set_part(warp, part.$index);)*
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
