//! Launches in teams.

use std::ops::Range;

use super::policy::Destination;
use super::shape::{Lanes, Wishes};
use super::{Backend, Plan, Policy, Reduction, Split, TeamShape, Upcoming, Work};
use crate::language::Entry;
use crate::lower::Grid;
use crate::reducer::Partial;
use crate::team::scratch::{Request, Requests};
use crate::{Kernel, Plain, Properties, Reducer, Result, Team, View, device, kernel};

/// A launch in [`Team`]s: Kokkos's `TeamPolicy`. See the [`team`](crate::team) module.
#[derive(Clone, Debug)]
#[must_use]
pub struct Teams<W, S = ()> {
    work: W,
    wishes: Wishes,
    requests: S,
}

impl Teams<Range<usize>> {
    /// `count` teams of `size` lanes, which can be [`Auto`](super::Auto). The kernel takes the team.
    pub fn new(count: usize, size: impl Into<Lanes>) -> Self {
        Self { work: 0..count, wishes: Wishes::new(size.into()), requests: () }
    }
}

impl<W: Split> Teams<W> {
    /// A team of `size` lanes for each element, row or chunk. The kernel takes the team and its part.
    pub fn over(views: W, size: impl Into<Lanes>) -> Self {
        Self { work: views, wishes: Wishes::new(size.into()), requests: () }
    }
}

impl<W, S> Teams<W, S> {
    /// Divides each team into [`threads`](Team::threads) of `width` lanes instead of 1: a power of
    /// two up to 64 that divides the team's size. [`Auto`](super::Auto) is the hardware's width.
    pub fn vector_width(mut self, width: impl Into<Lanes>) -> Self {
        self.wishes.vector_width = width.into();
        self.wishes.vector_items = usize::MAX;
        self
    }

    /// Chooses the [`vector_width`](Self::vector_width) for threads whose loops typically have
    /// `items` indices, such as a sparse matrix's mean row length.
    pub fn vector_width_for(mut self, items: usize) -> Self {
        (self.wishes.vector_width, self.wishes.vector_items) = (Lanes::Auto, items);
        self
    }

    /// Hands each team a zeroed [`Scratch`](crate::Scratch) of these extents, as the kernel's next
    /// argument. A kernel takes up to six arguments.
    ///
    /// The extents are not compiled in. A GPU compiles the kernel again only when the bytes in all
    /// pass a power of two, or one and a half times one.
    pub fn scratch<T: Plain, const R: usize>(
        self,
        extents: [usize; R],
    ) -> Teams<W, (S, Request<T, R>)> {
        let Self { work, mut wishes, requests } = self;
        let request = Request::after(&mut wishes.scratch_bytes, extents);
        Teams { work, wishes, requests: (requests, request) }
    }

    /// Asks that this many teams fit on a compute unit at once, which caps a lane's registers:
    /// CUDA's launch bounds.
    pub fn per_unit(mut self, teams: u32) -> Self {
        self.wishes.teams_per_unit = teams;
        self
    }

    /// Allows more scratch memory than every device has, up to this device's
    /// [`large_scratch_bytes`](crate::Properties::large_scratch_bytes).
    pub fn large_scratch(mut self) -> Self {
        self.wishes.large_scratch = true;
        self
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

impl<W, S> Teams<W, S>
where
    W: Work<Args: WithTeam>,
    S: Requests<<W::Args as WithTeam>::Output>,
{
    /// Describes `exec.parallel_for(self, kernel)` to [`prepare`](Backend::prepare).
    ///
    /// # Errors
    ///
    /// Those that the launch would give for its views' extents and its teams' shape.
    #[inline]
    pub fn upcoming(
        self,
        exec: &impl Backend,
        kernel: impl Kernel<S::Output, Output = ()>,
    ) -> Result<Upcoming> {
        fn entry_of<K: Kernel<(Team,)>>(_: K) -> Entry {
            Entry::of::<(Team,), K>()
        }
        let label = kernel.label();
        let (_, shape, each) = self.resolve(exec.properties(), label, kernel)?;
        Ok(Upcoming { label, entry: entry_of(each), grid: Grid::Teams(shape) })
    }

    /// The number of teams, their shape, and what each runs.
    #[inline]
    fn resolve<K: Kernel<S::Output, Output = ()>>(
        self,
        device: &Properties,
        label: &'static str,
        kernel: K,
    ) -> Result<(usize, TeamShape, impl Kernel<(Team,), Output = ()> + use<W, S, K>)> {
        let (plan, requests) = (self.work.plan()?, self.requests);
        let shape = self.wishes.shape(label, device, plan.count())?;
        // SAFETY: each team's rank comes once, and the shape has room for the requests.
        let each = kernel!(|team: Team| unsafe {
            kernel.run(requests.allot(team, plan.arguments(team.rank()).with_team(team)));
        });
        Ok((plan.count(), shape, each))
    }
}

impl<W, S> Policy for Teams<W, S>
where
    W: Work<Args: WithTeam>,
    S: Requests<<W::Args as WithTeam>::Output>,
{
    type Args = S::Output;

    #[inline]
    fn launch<E: Backend>(
        self,
        exec: &E,
        label: &'static str,
        kernel: impl Kernel<Self::Args, Output = ()>,
    ) -> Result<()> {
        let (count, shape, each) = self.resolve(exec.properties(), label, kernel)?;
        exec.launch_teams(label, count, shape, each)
    }

    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<Self::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        let (label, plan, requests) = (kernel.label(), self.work.plan()?, self.requests);
        let len = plan.count();
        let shape = self.wishes.shape(label, exec.properties(), len)?;
        // SAFETY: the first launch writes every element; if it faults, the second does not run.
        let mut partials: View<Partial<R, T>, 1, _> =
            unsafe { View::uninitialized(exec, label, [len]) }?;
        let slots = partials.raw();
        // SAFETY: each team's rank comes once and is in range, and the shape has room for the
        // requests.
        let each = kernel!(|team: Team| unsafe {
            let arguments = requests.allot(team, plan.arguments(team.rank()).with_team(team));
            slots.write_unchecked(team.rank(), reducer.lift(team.rank(), kernel.run(arguments)));
        });
        exec.launch_teams(label, len, shape, each)?;
        let item = kernel!(|rank: usize| partials[rank]);
        destination.receive(
            exec,
            Reduction { label, len, operator: reducer.operator(), item, workspace: None },
        )
    }
}
