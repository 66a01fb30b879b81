//! Type witnesses: how the macros learn what rustc infers.
//!
//! A macro repeats each body behind [`never`], where it is type-checked but neither borrow-checked
//! nor compiled, with each literal, cast and call tied to a zero-sized [`Slot`]. Live code then
//! asks the slots for their types.

#![allow(missing_docs, reason = "only the macros' output names these items")]

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use super::syntax::Function;
use super::{DeviceType, Packer, Type};
use crate::ir::Constant;
use crate::lower::Intrinsic;
use crate::memory::{Access, Allocation};

/// Stands for a type that rustc infers. Invariance keeps it the very same inference variable.
pub struct Slot<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Slot<T> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

pub fn never() -> ! {
    unreachable!("a type witness ran")
}

#[inline(always)]
pub fn slot_of<T>(_: &T) -> Slot<T> {
    Slot::NEW
}

#[inline(always)]
pub fn tie<T>(_: Slot<T>, value: T) -> T {
    value
}

pub fn value_of<T>(_: Slot<T>) -> T {
    never()
}

/// The type of the closure that builds a function's [`Definition`]. It captures only slots.
pub trait Defined: Fn() -> Definition + Copy {}

impl<F: Fn() -> Definition + Copy> Defined for F {}

/// A function, known by the address of its builder. Functions whose builders the linker merges
/// have the same definition.
pub type Callee = fn() -> Definition;

fn define<D: Defined>() -> Definition {
    const { assert!(size_of::<D>() == 0, "variables of device code need lower-case names") };
    // SAFETY: `D` is a closure of size zero that is `Copy`, so it holds nothing but slots.
    let builder: D = unsafe { std::mem::zeroed() };
    builder()
}

/// The result of a companion: the native value, in a type that carries the definition.
pub struct Call<R, D>(R, PhantomData<fn() -> D>);

impl<R, D: Defined> Call<R, D> {
    #[inline(always)]
    pub fn new(_: D, value: R) -> Self {
        Self(value, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn defined_by(_: Slot<D>, value: R) -> Self {
        Self(value, PhantomData)
    }
}

impl<R, D> Call<R, D> {
    #[inline(always)]
    pub fn into_value(self) -> R {
        self.0
    }

    pub fn witness(self, _: Slot<D>) -> R {
        self.0
    }
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    Value,
    Shared,
    Mutable,
}

/// One instantiation of a device function.
pub struct Definition {
    pub(crate) body: Body,
    /// How many references stand between the first argument and the value behind them all.
    pub(crate) receiver_depth: usize,
    pub(crate) receiver_is_mutable: bool,
    /// The methods of its trait that have `#[track_caller]` there, and so in every impl.
    pub(crate) tracked_by_trait: &'static [&'static str],
}

pub(crate) enum Body {
    Function(&'static Function, Vec<Note>),
    Intrinsic(Intrinsic),
}

impl Definition {
    fn new(body: Body) -> Self {
        Self { body, receiver_depth: 0, receiver_is_mutable: false, tracked_by_trait: &[] }
    }

    #[inline(never)]
    pub fn function<const N: usize>(syntax: &'static Function, notes: [Noted; N]) -> Self {
        Self::new(Body::Function(syntax, notes.into_iter().map(Noted::into_inner).collect()))
    }

    pub(crate) fn intrinsic(lower: Intrinsic) -> Self {
        Self::new(Body::Intrinsic(lower))
    }

    #[inline(never)]
    pub fn tracking(self, tracked_by_trait: &'static [&'static str]) -> Self {
        Self { tracked_by_trait, ..self }
    }

    pub fn with_receiver<This: ?Sized>(self, receiver: Receiver) -> Self {
        self.with_named_receiver(std::any::type_name::<This>(), receiver)
    }

    // `Self` can be a reference in a blanket impl, which no bound tells the macro.
    #[inline(never)]
    fn with_named_receiver(mut self, mut name: &str, receiver: Receiver) -> Self {
        self.receiver_depth = usize::from(receiver != Receiver::Value);
        self.receiver_is_mutable = receiver == Receiver::Mutable || name.starts_with("&mut ");
        while let Some(inner) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
            name = inner;
            self.receiver_depth += 1;
        }
        self
    }
}

/// Something that rustc inferred about a body.
pub enum Note {
    Type(Type),
    /// A value's type and its packed scalars.
    Constant(Type, Vec<Constant>),
    Callee(Callee),
}

/// A [`Note`] on its way into a [`Definition`]. A program has thousands of builders, and they stay
/// small if they have no destructors to run and inline nothing.
type Noted = ManuallyDrop<Note>;

#[inline(never)]
pub fn type_note<T: DeviceType>(_: Slot<T>) -> Noted {
    Noted::new(Note::Type(T::device_type()))
}

#[inline(never)]
pub fn constant_note<T: DeviceType>(_: Slot<T>, value: T) -> Noted {
    struct Scalars(Vec<Constant>);
    impl Packer<'_> for Scalars {
        fn scalar(&mut self, scalar: Constant) {
            self.0.push(scalar);
        }

        fn view(&mut self, _: Option<&Allocation>, _: Access) {}
    }
    let mut scalars = Scalars(Vec::new());
    value.pack(&mut scalars);
    Noted::new(Note::Constant(T::device_type(), scalars.0))
}

pub fn callee_note<D: Defined>(slot: Slot<D>) -> Noted {
    Noted::new(Note::Callee(callee(slot)))
}

pub fn callee<D: Defined>(_: Slot<D>) -> Callee {
    define::<D>
}

/// The index that the macros give to native `[]`, so that device code can index what host code
/// cannot, and faults instead of panicking.
#[derive(Clone, Copy)]
pub struct At<I>(pub I);

/// The [`Callee`] of the function that a call of a companion names, for a backend's `Target`.
///
/// The call is type-checked but not made: `callee!(exp::in_device_code(0.0_f64))`.
#[macro_export]
macro_rules! callee {
    ($call:expr) => {{
        let slot = $crate::__private::Slot::NEW;
        #[allow(unreachable_code)]
        if false {
            $crate::__private::never();
            $call.witness(slot);
        }
        $crate::__private::callee(slot)
    }};
}
