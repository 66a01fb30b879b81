//! Messages that say what they are part of, so that ranks which disagree find out before any data
//! is taken for what it is not.
//!
//! An envelope is a call's description, a zero byte, and the items if they are few.

use std::fmt::{self, Arguments, Display, Write};
use std::mem::MaybeUninit;
use std::slice;

use granum::{Error, Plain, Result};
use mpi::Tag;

use crate::link::{Link, Message};
use crate::tuning::INLINE_BYTES;

/// One operation, as this rank sees it.
pub(crate) struct Call<'a> {
    pub link: &'a Link,
    pub tag: Tag,
    /// The view or reducer that errors name.
    pub label: &'a str,
    /// All that the ranks must agree on, and a zero byte.
    description: String,
}

impl<'a> Call<'a> {
    pub fn new(link: &'a Link, tag: Tag, label: &'a str, what: Arguments<'_>) -> Self {
        let mut description = String::with_capacity(128);
        write!(description, "{what}\0").expect("numbers and names can be formatted");
        Self { link, tag, label, description }
    }

    /// Sends `items` to `peer`, and runs `meanwhile` before it waits.
    pub fn send<V: Plain>(
        &self,
        peer: usize,
        items: &[V],
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (inline, rest) = items.split_at(inline_len(items));
        // SAFETY: any bytes are valid as uninitialised ones.
        let inline = unsafe { slice::from_raw_parts(inline.as_ptr().cast(), size_of_val(inline)) };
        let mut envelope = Vec::with_capacity(self.description.len() + inline.len());
        envelope.extend(self.description.bytes().map(MaybeUninit::new));
        envelope.extend_from_slice(inline);
        let mut sends = vec![Message::of(peer, &envelope[..])];
        sends.extend(Message::of(peer, rest).pieces(self.link.piece));
        // SAFETY: the envelope and the items are borrowed for the whole call.
        unsafe { self.link.transfer(self.tag, &sends, &[], meanwhile) }
    }

    /// Receives as many `items` as `peer` sends in a call of the same description.
    pub fn receive<V: Plain>(&self, peer: usize, items: &mut [V]) -> Result<()> {
        let (inline, rest) = items.split_at_mut(inline_len(items));
        let envelope = self.link.receive_any(self.tag, peer)?;
        let content = self.open(peer, &envelope, size_of_val(inline))?;
        let receives: Vec<_> = Message::of(peer, &raw mut *rest).pieces(self.link.piece).collect();
        // SAFETY: the descriptions agree, so the bytes are those of as many items of this type.
        unsafe {
            content.as_ptr().copy_to_nonoverlapping(inline.as_mut_ptr().cast(), content.len());
            match receives[..] {
                [] => Ok(()),
                _ => self.link.transfer(self.tag, &[], &receives, || Ok(())),
            }
        }
    }

    /// The content of an envelope, if it has this call's description.
    fn open<'e>(
        &self,
        peer: usize,
        envelope: &'e [MaybeUninit<u8>],
        bytes: usize,
    ) -> Result<&'e [MaybeUninit<u8>]> {
        // SAFETY: an envelope is text up to its first zero, beyond which nothing is read.
        let text =
            envelope.iter().map(|byte| unsafe { byte.assume_init() }).take_while(|&b| b != 0);
        let own = self.description.trim_end_matches('\0');
        if envelope.len() == self.description.len() + bytes && text.clone().eq(own.bytes()) {
            return Ok(&envelope[self.description.len()..]);
        }
        let (rank, theirs) = (self.link.rank, Vec::from_iter(text));
        let theirs = String::from_utf8_lossy(&theirs);
        let reason = format_args!("ranks disagree: {rank} is in {own}, but {peer} is in {theirs}");
        Err(Error::invalid(self.label, reason))
    }
}

fn inline_len<V>(items: &[V]) -> usize {
    if size_of_val(items) <= INLINE_BYTES { items.len() } else { 0 }
}

/// A type, in a description. Its size tells apart most types that share a name.
pub(crate) fn type_of<T>() -> impl Display {
    fmt::from_fn(|f| write!(f, "{} ({} B)", std::any::type_name::<T>(), size_of::<T>()))
}
