//! Numbers that a kernel has checked, and the verdict that says so.
//!
//! The verdict lives on the device. It is cleared before the numbers change and set by a launch
//! after their check, which a fault keeps from running. So it is right after any fault or replay,
//! with no read-back. The numbers are never lent for writing, since a graph could keep the loan.

use granum::memory::Access;
use granum::{DeviceType, ExecutionSpace, Integer, MemorySpace, Result, View, ViewRef, device};

#[derive(Debug)]
pub(super) struct Checked<I: Integer, M: MemorySpace> {
    verdict: View<u32, 0, M>,
    numbers: View<I, 1, M>,
}

impl<I: Integer, M: MemorySpace> Checked<I, M> {
    /// `len` numbers that have yet to pass.
    pub fn new(exec: &impl ExecutionSpace<Memory = M>, label: &str, len: usize) -> Result<Self> {
        // A graph that captures this clears the verdict first.
        let verdict = View::zeros(exec, label, [])?;
        Ok(Self { verdict, numbers: View::zeros(exec, label, [len])? })
    }

    /// Has `write` launch kernels on `exec` that set the numbers, and fault unless they are valid.
    pub fn replace(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        write: impl FnOnce(&mut View<I, 1, M>) -> Result<()>,
    ) -> Result<()> {
        // Another thread's replay must not change the numbers between their check and the verdict.
        let allocation = self.verdict.allocation().map(|allocation| allocation.share());
        let _hold = allocation.as_ref().map(|allocation| allocation.hold(Access::Write));
        // SAFETY: the region is the verdict, which is borrowed exclusively. Unlike a launch, this
        // is not cancelled by an earlier fault.
        unsafe { exec.zero(self.verdict.region(), size_of::<u32>()) }?;
        write(&mut self.numbers)?;
        self.verdict.fill(exec, 1)
    }

    pub fn numbers(&self) -> &View<I, 1, M> {
        &self.numbers
    }

    pub fn view(&self) -> CheckedRef<'_, I, M> {
        CheckedRef { verdict: self.verdict.view(), numbers: self.numbers.view() }
    }
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct CheckedRef<'a, I, M> {
    verdict: ViewRef<'a, u32, 0, M>,
    pub numbers: ViewRef<'a, I, 1, M>,
}

#[device]
impl<I: Integer, M: MemorySpace> CheckedRef<'_, I, M> {
    /// The number at `index`. It is a fault unless the numbers have passed.
    ///
    /// # Safety
    ///
    /// `index` is in range.
    pub unsafe fn get(&self, index: usize) -> usize {
        // SAFETY: the caller vouches for it. Reading first lets a GPU overlap the two loads.
        let number = unsafe { self.numbers.read_unchecked(index) };
        assert!(self.verdict[[]] != 0, "these offsets or indices have not passed their check");
        number.cast()
    }
}

/// Lets a type with a field `checked` be read as the view of its numbers.
macro_rules! readable {
    ($name:ident) => {
        impl<I: Integer, M: MemorySpace> std::ops::Deref for $name<I, M> {
            type Target = granum::View<I, 1, M>;

            fn deref(&self) -> &Self::Target {
                self.checked.numbers()
            }
        }

        impl<I: Integer, M: MemorySpace> granum::language::Capture for $name<I, M> {
            type Handle<'a> = granum::ViewRef<'a, I, 1, M>;

            fn capture(&self) -> Self::Handle<'_> {
                self.view()
            }
        }

        // SAFETY: the source comes from a shared borrow.
        unsafe impl<'a, I: Integer, M: MemorySpace> IntoSource<M> for &'a $name<I, M> {
            type Item = I;
            type Source = granum::ViewRef<'a, I, 1, M>;

            fn into_source(self) -> Self::Source {
                self.view()
            }
        }
    };
}

pub(super) use readable;
