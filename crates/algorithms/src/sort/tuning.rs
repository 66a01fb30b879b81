//! A caller's choice of how a GPU divides a radix sort.

use granum::{Error, Properties, Result};

/// Digits of at most `DIGIT_BITS` bits (1 to 8), and tiles of `ITEMS` items for each of a team's
/// lanes. It never changes the result, and CPUs only check it.
///
/// ```
/// # use granum::prelude::*;
/// use granum::algorithms::sort::Tuning;
/// # let exec = Rayon::new();
/// let mut keys = View::from_slice(&exec, "keys", &[3, 1, 2])?;
/// RadixSort::new(&mut keys).tuning(Tuning::<7, 5>::teams_of(192)).run(&exec)?;
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning<const DIGIT_BITS: u32, const ITEMS: usize> {
    /// The lanes in a team: a multiple of 64 is best.
    pub team_size: usize,
    /// As for [`Teams::per_unit`](granum::Teams::per_unit).
    pub teams_per_unit: u32,
}

impl<const DIGIT_BITS: u32, const ITEMS: usize> Tuning<DIGIT_BITS, ITEMS> {
    /// The tuning with teams of `team_size` lanes.
    pub const fn teams_of(team_size: usize) -> Self {
        Self { team_size, teams_per_unit: 0 }
    }

    /// Asks that this many teams fit on a compute unit at once.
    #[must_use]
    pub const fn per_unit(self, teams_per_unit: u32) -> Self {
        Self { teams_per_unit, ..self }
    }
}

/// The library's own tuning, chosen by the device and the items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Automatic;

mod sealed {
    /// A sort relies on a tuning's check, and on its making the same choice each time.
    pub trait Sealed {}

    impl Sealed for super::Automatic {}
    impl<const DIGIT_BITS: u32, const ITEMS: usize> Sealed for super::Tuning<DIGIT_BITS, ITEMS> {}
}

/// A [`Tuning`], or [`Automatic`].
pub trait Tune: sealed::Sealed + Copy {
    /// Calls the method of `algorithm` that stands for this choice. The other is not compiled.
    fn apply<A: Tunable>(self, algorithm: A) -> A::Output;

    /// Checks what every device asks of it.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if its teams have under 2 or over 1024 lanes.
    fn check(self) -> Result<()> {
        Ok(())
    }
}

/// What depends on a [`Tune`].
pub trait Tunable {
    /// What it gives.
    type Output;

    /// The form for [`Automatic`].
    fn automatic(self) -> Self::Output;

    /// The form for a caller's tuning.
    fn tuned<const DIGIT_BITS: u32, const ITEMS: usize>(
        self,
        tuning: Tuning<DIGIT_BITS, ITEMS>,
    ) -> Self::Output;
}

impl Tune for Automatic {
    fn apply<A: Tunable>(self, algorithm: A) -> A::Output {
        algorithm.automatic()
    }
}

impl<const DIGIT_BITS: u32, const ITEMS: usize> Tune for Tuning<DIGIT_BITS, ITEMS> {
    fn apply<A: Tunable>(self, algorithm: A) -> A::Output {
        algorithm.tuned(self)
    }

    fn check(self) -> Result<()> {
        const { assert!(matches!(DIGIT_BITS, 1..=8), "a digit has 1 to 8 bits") };
        const { assert!(matches!(ITEMS, 1..=32), "a lane holds 1 to 32 items") };
        let (size, most) = (self.team_size, Properties::PORTABLE_TEAM_SIZE);
        if (2..=most).contains(&size) {
            return Ok(());
        }
        Err(Error::invalid("tuning", format_args!("a team has 2 to {most} lanes, not {size}")))
    }
}
