//! The memory that a piece of work uses.

use std::sync::Arc;

use granum::ir::Constant;
use granum::language::Packer;
use granum::memory::{Access, Allocation, Hold};
use granum::{DeviceType, Error, Host, Result};
use smallvec::SmallVec;

/// The views that a launch can have without a heap allocation.
const INLINE_VIEWS: usize = 24;

/// Allocations with their access, and whether anything else is borrowed.
#[derive(Default)]
pub(crate) struct Uses<'a> {
    allocations: SmallVec<[(&'a Allocation, Access); INLINE_VIEWS]>,
    /// Why the work cannot outlive its call, if it cannot.
    borrow: Option<&'static str>,
}

impl<'a> Uses<'a> {
    #[inline]
    pub fn of(kernels: &'a impl DeviceType) -> Self {
        let mut uses = Self::default();
        kernels.pack(&mut uses);
        uses
    }

    /// Runs `work` while replays are kept away from the allocations.
    pub fn while_held(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.check_place()?;
        self.allocations.iter().for_each(|(allocation, _)| allocation.launched());
        let mut holds = SmallVec::<[Hold<'_>; INLINE_VIEWS]>::new();
        holds.extend(self.allocations.iter().map(|&(allocation, access)| allocation.hold(access)));
        work()
    }

    /// Counted references to the allocations, for a graph to keep.
    pub fn share(&self, label: &str) -> Result<impl Iterator<Item = (Arc<Allocation>, Access)>> {
        self.check_place()?;
        match self.borrow {
            Some(reason) => Err(Error::NotCapturable { label: label.into(), reason }),
            None => Ok(self.allocations.iter().map(|&(allocation, how)| (allocation.share(), how))),
        }
    }

    fn check_place(&self) -> Result<()> {
        self.allocations.iter().try_for_each(|(allocation, _)| check_place(allocation))
    }
}

/// Refuses memory that native code cannot reach.
pub(crate) fn check_place(allocation: &Allocation) -> Result<()> {
    if Host::owns(allocation) {
        return Ok(());
    }
    Err(Error::WrongDevice {
        label: allocation.label().into(),
        expected: "rayon".into(),
        found: allocation.memory().place(),
    })
}

impl<'a> Packer<'a> for Uses<'a> {
    #[inline(always)]
    fn scalar(&mut self, _: Constant) {}

    fn view(&mut self, allocation: Option<&'a Allocation>, access: Access) {
        match allocation {
            Some(allocation) => self.allocations.push((allocation, access)),
            None => self.borrow = Some("it uses borrowed host memory"),
        }
    }

    #[inline]
    fn reference(&mut self) {
        self.borrow = Some("it holds a reference");
    }
}
