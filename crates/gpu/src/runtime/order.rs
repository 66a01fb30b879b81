//! Locking a stream for a command, after whatever conflicts with the command's blocks.

use granum_core::memory::Access;
use granum_core::{Result, profile};

use super::stream::Locked;
use super::{Block, Instance, Use};

impl Instance {
    #[inline]
    pub(super) fn blocks<'a>(
        &self,
        uses: &'a [Use<'a>],
    ) -> impl Iterator<Item = Result<(&'a Block, Access)>> + Clone + use<'a> {
        let context = self.context();
        uses.iter().map(move |&(allocation, access)| Ok((Block::on(context, allocation)?, access)))
    }

    /// Calls `submit` with the stream locked, and ordered after whatever conflicts with `blocks`.
    /// If it runs out of memory, it is called once more.
    #[inline]
    pub(super) fn ordered<'a, R>(
        &self,
        blocks: impl Iterator<Item = Result<(&'a Block, Access)>> + Clone,
        mut submit: impl FnMut(&mut Locked) -> Result<R>,
    ) -> Result<R> {
        let once = || self.ordered_once(blocks.clone(), &mut submit);
        // Timing a command can fail after the command has been queued.
        if profile::is_on() {
            self.context().unless_lost(once)
        } else {
            self.context().with_room(once)
        }
    }

    #[inline]
    fn ordered_once<'a, R>(
        &self,
        blocks: impl Iterator<Item = Result<(&'a Block, Access)>> + Clone,
        submit: impl FnOnce(&mut Locked) -> Result<R>,
    ) -> Result<R> {
        let mut locked = self.stream().lock();
        let mut admitted = true;
        for used in blocks.clone() {
            let (block, access) = used?;
            admitted &= block.admits(&locked, access);
        }
        if admitted {
            return submit(&mut locked);
        }
        drop(locked);
        // Declared first, so that it is dropped after both locks.
        let mut retired = Vec::new();
        let _crossing = self.context().crossing.lock();
        let mut locked = self.stream().lock();
        for used in blocks {
            let (block, access) = used?;
            block.admit(self, &mut locked, access, &mut retired)?;
        }
        submit(&mut locked)
    }
}
