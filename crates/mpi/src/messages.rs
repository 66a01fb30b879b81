//! Views from one rank to another.

use granum::view::storage::{Readable, Writable};
use granum::view::{Layout, ViewBase};
use granum::{Error, ExecutionSpace, Plain, Result, deep_copy};
use mpi::Tag;

use crate::Comm;
use crate::envelope::{Call, type_of};
use crate::link::DIRECT;
use crate::packing::{reading, writing};
use crate::route::Port;

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl Comm {
    /// Sends `view` to rank `to`. It may wait until that rank [receives](Self::receive) it, so ranks
    /// that both send and receive use [`send_receive`](Self::send_receive).
    pub fn send<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        view: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        to: usize,
    ) -> Result<()> {
        self.link.guard(|| self.send_tagged(DIRECT, exec, view, to))
    }

    /// Fills `view` with the next one that rank `from` sends here. Their extents are the same, and
    /// their layouts and spaces may differ.
    pub fn receive<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        view: &mut ViewBase<impl Writable, T, R, E::Memory, impl Layout>,
        from: usize,
    ) -> Result<()> {
        self.link.guard(|| self.receive_tagged(DIRECT, exec, view, from))
    }

    /// [`send`](Self::send) and [`receive`](Self::receive) at once, so that ranks in a ring cannot
    /// block each other. A rank may name itself as both peers.
    pub fn send_receive<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        exec: &E,
        outgoing: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        to: usize,
        incoming: &mut ViewBase<impl Writable, T, R, E::Memory, impl Layout>,
        from: usize,
    ) -> Result<()> {
        self.link.guard(|| {
            if [to, from] == [self.rank(); 2] {
                // Like any other route, this one refuses a capture and reports a fault.
                exec.fence()?;
                return deep_copy(exec, incoming, outgoing);
            }
            let call = self.message::<T>(DIRECT, outgoing.label(), &outgoing.extents(), to)?;
            reading(exec, outgoing, |bytes| {
                // All of it is posted at once, since the peer may take it all before it answers.
                let source = (bytes, &[(to, 0..bytes.len())][..]);
                let mut port = Port::open(self, exec, &source)?;
                let whole = port.load(0..bytes.len())?.into_iter();
                let sends: Vec<_> = whole.flat_map(|all| all.pieces(self.link.piece)).collect();
                exec.fence()?;
                // SAFETY: the port holds the memory, and the fence has ended all writes to it.
                call.send::<u8>(to, &[], || unsafe {
                    self.link.transfer(DIRECT, &sends, &[], || self.receive(exec, incoming, from))
                })
            })
        })
    }

    pub(crate) fn send_tagged<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        tag: Tag,
        exec: &E,
        view: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        to: usize,
    ) -> Result<()> {
        let call = self.message::<T>(tag, view.label(), &view.extents(), to)?;
        call.send::<u8>(to, &[], || {
            reading(exec, view, |bytes| {
                let source = (bytes, &[(to, 0..bytes.len())][..]);
                // SAFETY: the part is the whole view, and nothing is received.
                unsafe { self.route(exec, (tag, self.link.piece), Some(source), None) }
            })
        })
    }

    pub(crate) fn receive_tagged<E: ExecutionSpace, T: Plain, const R: usize>(
        &self,
        tag: Tag,
        exec: &E,
        view: &mut ViewBase<impl Writable, T, R, E::Memory, impl Layout>,
        from: usize,
    ) -> Result<()> {
        self.message::<T>(tag, view.label(), &view.extents(), from)?
            .receive::<u8>(from, &mut [])?;
        // SAFETY: the envelope shows that the peer sends as many elements of this type.
        unsafe {
            writing(exec, view, |bytes| {
                let destination = (bytes, &[(from, 0..bytes.len())][..]);
                self.route(exec, (tag, self.link.piece), None, Some(destination))
            })
        }
    }

    fn message<'a, T>(
        &'a self,
        tag: Tag,
        label: &'a str,
        extents: &[usize],
        peer: usize,
    ) -> Result<Call<'a>> {
        self.expect_rank(label, peer)?;
        if peer == self.rank() {
            return Err(Error::invalid(
                label,
                "a rank sends to itself only as both peers of `send_receive`",
            ));
        }
        let what = format_args!("a message of {extents:?} {}", type_of::<T>());
        Ok(Call::new(&self.link, tag, label, what))
    }
}
