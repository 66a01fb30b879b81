//! Other shapes for the same elements, and other extents for the same view.

use super::create::count;
use super::rank::{Above, Below, Rank};
use super::storage::{Borrowed, Kind};
use super::{Contiguous, Fixed, Layout, Order, RowMajor, View, ViewBase, deep_copy, layout};
use crate::space::Backend;
use crate::{Error, MemorySpace, Plain, Result};

type WithFixed<'a, K, T, const R: usize, M, const N: usize, L> =
    ViewBase<Borrowed<'a, K>, T, R, M, Fixed<N, L>>;

impl<T: Plain, const R: usize, M: MemorySpace, L: Contiguous> View<T, R, M, L> {
    /// Changes the extents. Each element whose index is still in range keeps its value, and new ones
    /// are zero. This waits for `exec`, and a graph that captured the view can no longer be replayed.
    ///
    /// # Errors
    ///
    /// Memory runs out, `exec` is capturing, an earlier launch has faulted, or the layout fixes
    /// another last extent. The view is then as it was.
    pub fn resize(&mut self, exec: &impl Backend<Memory = M>, extents: [usize; R]) -> Result<()> {
        let label = self.label();
        if exec.is_capturing() {
            return Err(Error::NotCapturable {
                label: label.into(),
                reason: "a graph cannot resize",
            });
        }
        if extents == self.extents {
            return Ok(());
        }
        let mut new = Self::allocate(label, extents, |layout| exec.allocate(label, layout, true))?;
        let kept = std::array::from_fn(|axis| extents[axis].min(self.extents[axis]));
        deep_copy(exec, &mut new.window_mut([0; R], kept), &self.window([0; R], kept))?;
        // An earlier fault cancels the copy, so the old memory stays until that is ruled out.
        exec.fence()?;
        std::mem::replace(self, new).storage.0.retire();
        Ok(())
    }
}

impl<'a, K: Kind, T: Plain, const R: usize, M: MemorySpace, L: Contiguous>
    ViewBase<Borrowed<'a, K>, T, R, M, L>
{
    /// The same elements, in the order of their memory, with other extents.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless there are as many.
    pub fn into_shape<const Q: usize>(
        self,
        extents: [usize; Q],
    ) -> Result<ViewBase<Borrowed<'a, K>, T, Q, M, L::Unfixed>> {
        if count(&extents) != Some(self.len()) {
            let (label, found) = (self.label().into(), self.extents.into());
            return Err(Error::ShapeMismatch { label, expected: extents.into(), found });
        }
        let strides = layout::strides::<L::Unfixed, Q>(self.label(), extents)?;
        // SAFETY: the strides cover this borrow's elements, which have no gaps, and it is given up.
        Ok(unsafe { self.with_parts(self.pointer, extents, strides) })
    }

    /// The same elements, with a last extent that kernels know to be `N`.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless it is.
    pub fn into_fixed<const N: usize>(self) -> Result<WithFixed<'a, K, T, R, M, N, L::Unfixed>> {
        let strides = layout::strides::<Fixed<N, L>, R>(self.label(), self.extents)?;
        // SAFETY: the parts are this borrow's, which is given up, and agree with the layout.
        Ok(unsafe { self.with_parts(self.pointer, self.extents, strides) })
    }

    /// The rows along the last axis of a row-major view, as arrays.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless the last extent is `N`.
    pub fn into_arrays<const N: usize, const Q: usize>(
        self,
    ) -> Result<ViewBase<Borrowed<'a, K>, [T; N], Q, M, RowMajor>>
    where
        L: Contiguous<Unfixed = RowMajor>,
        Rank<R>: Above<Q>,
    {
        self.expect_extents(std::array::from_fn(
            |axis| if axis < Q { self.extents[axis] } else { N },
        ))?;
        let extents = std::array::from_fn(|axis| self.extents[axis]);
        // SAFETY: each array is a row of this borrow, which is given up, and is aligned as a `T` is.
        Ok(unsafe { self.with_parts(self.pointer.cast(), extents, Order::Rows.strides(extents)) })
    }
}

impl<'a, K: Kind, T: Plain, const N: usize, const Q: usize, M: MemorySpace, L: Layout>
    ViewBase<Borrowed<'a, K>, [T; N], Q, M, L>
{
    /// The arrays' elements, along a new last axis.
    pub fn into_components<const R: usize>(self) -> ViewBase<Borrowed<'a, K>, T, R, M, L::Row>
    where
        Rank<Q>: Below<R>,
    {
        let extents =
            std::array::from_fn(|axis| self.extents.get(axis).map_or(N, |&extent| extent));
        let strides = std::array::from_fn(|axis| {
            self.strides.get(axis).map_or(1, |stride| stride.wrapping_mul(N))
        });
        // SAFETY: they are this borrow's, which is given up; row-major if it is, and else strided.
        unsafe { self.with_parts(self.pointer.cast(), extents, strides) }
    }
}
