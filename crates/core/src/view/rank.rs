//! The limit of ranks, and the arithmetic that lets rustc infer one from another.

/// A rank, as a type.
pub struct Rank<const R: usize>;

/// A rank that is `Q + 1`.
#[diagnostic::on_unimplemented(
    message = "this needs views of rank 1 to 8 that differ in rank by one"
)]
pub trait Above<const Q: usize> {}

/// A rank that is `R - 1`.
#[diagnostic::on_unimplemented(message = "a view has at most 8 dimensions")]
pub trait Below<const R: usize> {}

macro_rules! ranks {
    ($($lower:literal)*) => {$(
        impl Above<$lower> for Rank<{ $lower + 1 }> {}
        impl Below<{ $lower + 1 }> for Rank<$lower> {}
    )*};
}

ranks!(0 1 2 3 4 5 6 7);

/// Refuses, at compile time, a rank whose indices native code does not all check. Whatever makes a
/// view of a rank that its caller chooses calls this.
#[inline(always)]
pub(crate) fn check_rank<const R: usize>() {
    const { assert!(R <= 8, "a view has at most 8 dimensions") };
}
