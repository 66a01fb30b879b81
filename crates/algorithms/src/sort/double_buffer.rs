//! Two views that a sort moves its items between.

use granum::{Host, MemorySpace, Plain, Result, View};

/// Two views of one length. A sort reads the current one, may overwrite both, and makes the one
/// with its result current. On a GPU that saves the workspace for a copy of the items.
///
/// Which one that is depends only on the number of bits that are compared: the views change roles if
/// those span an odd number of bytes. So it is known when a graph is captured.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let keys = View::from_slice(&exec, "keys", &[3_u8, 1, 2])?;
/// let mut keys = DoubleBuffer::new(keys, View::zeros(&exec, "spare", [3])?)?;
/// RadixSort::new(&mut keys).run(&exec)?;
/// assert_eq!(keys.current().to_vec()?, [1, 2, 3]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct DoubleBuffer<T: Plain, M: MemorySpace = Host> {
    pub(super) views: [View<T, 1, M>; 2],
    pub(super) is_swapped: bool,
}

impl<T: Plain, M: MemorySpace> DoubleBuffer<T, M> {
    /// Joins the view that holds the items and one whose contents do not matter.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`](granum::Error::ShapeMismatch) if their lengths differ.
    pub fn new(current: View<T, 1, M>, alternate: View<T, 1, M>) -> Result<Self> {
        alternate.expect_extents(current.extents())?;
        Ok(Self { views: [current, alternate], is_swapped: false })
    }

    /// The view that holds the items.
    pub fn current(&self) -> &View<T, 1, M> {
        &self.views[usize::from(self.is_swapped)]
    }

    /// The view that holds the items, to be written.
    pub fn current_mut(&mut self) -> granum::ViewMut<'_, T, 1, M> {
        self.views[usize::from(self.is_swapped)].view_mut()
    }

    /// The other view.
    pub fn alternate(&self) -> &View<T, 1, M> {
        &self.views[usize::from(!self.is_swapped)]
    }

    /// Makes the other view the current one.
    pub fn swap(&mut self) {
        self.is_swapped = !self.is_swapped;
    }

    /// The current view and the other one.
    pub fn into_views(self) -> (View<T, 1, M>, View<T, 1, M>) {
        let [first, second] = self.views;
        if self.is_swapped { (second, first) } else { (first, second) }
    }
}
