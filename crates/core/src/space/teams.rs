//! Launches in teams.

use std::ops::Range;

use super::policy::Destination;
use super::{Backend, Plan, Policy, Reduction, Split, Work};
use crate::reducer::Partial;
use crate::{Error, Kernel, Reducer, Result, Team, View, device, kernel};

/// What a team is like. A GPU compiles a kernel once for each shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TeamShape {
    /// Its lanes.
    pub size: u32,
    /// How many teams should fit on a compute unit at once; 0 leaves that to the compiler.
    pub teams_per_unit: u32,
    /// Whether it may use up to [`large_scratch_bytes`](crate::Properties::large_scratch_bytes).
    pub large_scratch: bool,
}

/// A launch in [`Team`]s: Kokkos's `TeamPolicy`. See the [`team`](crate::team) module.
#[derive(Clone, Debug)]
#[must_use]
pub struct Teams<W> {
    work: W,
    shape: TeamShape,
}

impl Teams<Range<usize>> {
    /// `count` teams of `size` lanes. The kernel takes the team.
    pub fn new(count: usize, size: usize) -> Self {
        Self::with_work(0..count, size)
    }
}

impl<W: Split> Teams<W> {
    /// A team of `size` lanes for each element, row or chunk. The kernel takes the team and its part.
    pub fn over(views: W, size: usize) -> Self {
        Self::with_work(views, size)
    }
}

impl<W> Teams<W> {
    fn with_work(work: W, size: usize) -> Self {
        Self {
            work,
            shape: TeamShape {
                size: size.try_into().unwrap_or(u32::MAX),
                teams_per_unit: 0,
                large_scratch: false,
            },
        }
    }

    /// Asks that this many teams fit on a compute unit at once, which caps a lane's registers:
    /// CUDA's launch bounds.
    pub fn per_unit(mut self, teams: u32) -> Self {
        self.shape.teams_per_unit = teams;
        self
    }

    /// Allows more scratch memory than every device has, up to this device's
    /// [`large_scratch_bytes`](crate::Properties::large_scratch_bytes).
    pub fn large_scratch(mut self) -> Self {
        self.shape.large_scratch = true;
        self
    }

    fn checked_shape(&self, label: &str) -> Result<TeamShape> {
        if self.shape.size == 0 {
            Err(Error::invalid(label, "a team needs at least one lane"))
        } else {
            Ok(self.shape)
        }
    }
}

/// Flat arguments, whose index a team can replace.
#[device]
pub trait WithTeam {
    type Output;

    fn with_team(self, team: Team) -> Self::Output;
}

#[device]
impl WithTeam for (usize,) {
    type Output = (Team,);

    fn with_team(self, team: Team) -> (Team,) {
        (team,)
    }
}

#[device]
impl<I, P> WithTeam for (I, P) {
    type Output = (Team, P);

    fn with_team(self, team: Team) -> (Team, P) {
        (team, self.1)
    }
}

impl<W: Work<Args: WithTeam>> Policy for Teams<W> {
    type Args = <W::Args as WithTeam>::Output;

    #[inline]
    fn launch<E: Backend>(
        self,
        exec: &E,
        label: &'static str,
        kernel: impl Kernel<Self::Args, Output = ()>,
    ) -> Result<()> {
        let (shape, plan) = (self.checked_shape(label)?, self.work.plan()?);
        exec.launch_teams(
            label,
            plan.count(),
            shape,
            kernel!(|team| {
                // SAFETY: each team's rank comes once.
                kernel.run(unsafe { plan.arguments(team.rank()) }.with_team(team));
            }),
        )
    }

    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<Self::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        let label = kernel.label();
        let (shape, plan) = (self.checked_shape(label)?, self.work.plan()?);
        let len = plan.count();
        // SAFETY: the first launch writes every element; if it faults, the second does not run.
        let mut partials: View<Partial<R, T>, 1, _> =
            unsafe { View::uninitialized(exec, label, [len]) }?;
        let slots = partials.raw();
        // SAFETY: each team's rank comes once, and is in range.
        let each = kernel!(|team: Team| unsafe {
            let item = kernel.run(plan.arguments(team.rank()).with_team(team));
            slots.write_unchecked(team.rank(), reducer.lift(team.rank(), item));
        });
        exec.launch_teams(label, len, shape, each)?;
        let item = kernel!(|rank: usize| partials[rank]);
        destination.receive(
            exec,
            Reduction { label, len, operator: reducer.operator(), item, workspace: None },
        )
    }
}
