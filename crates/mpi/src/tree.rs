//! Reductions and scans of host items across ranks, in a logarithmic number of steps.
//!
//! Operands stay in the order of their ranks, and the number of ranks alone decides how they are
//! grouped. So operators need be associative only, and results repeat bit for bit.

use std::sync::atomic::AtomicBool;

use granum::language::catch_fault;
use granum::{Error, Plain, Result};

use crate::envelope::Call;
use crate::tuning::INLINE_BYTES;

impl Call<'_> {
    /// Returns once every rank has been found to make this call.
    pub fn agree(&self) -> Result<()> {
        self.sum(&mut [])
    }

    /// Adds up all ranks' `counts`.
    pub fn sum(&self, counts: &mut [usize]) -> Result<()> {
        self.all_reduce(counts, |a, b| a + b)
    }

    /// Every rank's `own`.
    pub fn all_gather(&self, own: usize) -> Result<Vec<usize>> {
        let mut all = vec![0; self.link.size];
        all[self.link.rank] = own;
        self.sum(&mut all).map(|()| all)
    }

    /// Replaces each item by the combination of all ranks' items there.
    ///
    /// Partners at doubling distances swap their items. While those are many, each keeps half, and
    /// the halves are put together at the end: a rank then sends them about twice in all.
    pub fn all_reduce<V: Plain>(&self, items: &mut [V], combine: impl Fn(V, V) -> V) -> Result<()> {
        let (rank, levels) = (self.link.rank, self.link.size.ilog2());
        // The first ranks form pairs, of which the even one goes on. That leaves a power of two.
        let pairs = self.link.size - (1 << levels);
        let is_paired = rank < 2 * pairs;
        if is_paired && rank % 2 == 1 {
            self.send(rank - 1, items, || Ok(()))?;
            return self.receive(rank - 1, items);
        }
        let mut theirs = items.to_vec();
        if is_paired {
            self.receive(rank + 1, &mut theirs)?;
            self.fold(items, &theirs, true, &combine)?;
        }
        let place = if is_paired { rank / 2 } else { rank - pairs };
        let (mut kept, mut halvings) = (0..items.len(), Vec::new());
        for partner in (0..levels).map(|level| place ^ (1 << level)) {
            let (peer, mut given) = (partner + partner.min(pairs), kept.clone());
            if kept.len() * size_of::<V>() > INLINE_BYTES {
                let middle = kept.start + kept.len() / 2;
                let (low, high) = (kept.start..middle, middle..kept.end);
                (kept, given) = if rank < peer { (low, high) } else { (high, low) };
                halvings.push((peer, kept.clone(), given.clone()));
            }
            let theirs = &mut theirs[kept.clone()];
            self.send(peer, &items[given], || self.receive(peer, theirs))?;
            self.fold(&mut items[kept.clone()], theirs, rank < peer, &combine)?;
        }
        for (peer, kept, given) in halvings.into_iter().rev() {
            let [kept, given] = items.get_disjoint_mut([kept, given]).expect("halves are apart");
            self.send(peer, kept, || self.receive(peer, given))?;
        }
        if is_paired { self.send(rank + 1, items, || Ok(())) } else { Ok(()) }
    }

    /// Replaces each item by its combination with those of the ranks before, and returns what the
    /// rank before then has; nothing on rank 0. The ranks must [agree](Self::agree) first, since
    /// none hears from a higher one.
    pub fn scan<V: Plain>(
        &self,
        items: &mut [V],
        combine: impl Fn(V, V) -> V,
    ) -> Result<Option<Vec<V>>> {
        let (rank, size) = (self.link.rank, self.link.size);
        let mut theirs = items.to_vec();
        let shift = |distance: usize, items: &[V], theirs: &mut [V]| {
            let mut receive =
                || rank.checked_sub(distance).map_or(Ok(()), |peer| self.receive(peer, theirs));
            if rank + distance < size {
                self.send(rank + distance, items, receive)
            } else {
                receive()
            }
        };
        for distance in (0..).map(|level| 1 << level).take_while(|&distance| distance < size) {
            shift(distance, items, &mut theirs)?;
            if rank >= distance {
                self.fold(items, &theirs, false, &combine)?;
            }
        }
        shift(1, items, &mut theirs)?;
        Ok((rank > 0).then_some(theirs))
    }

    /// Runs a reducer's code on the host, with a fault as an error.
    pub fn compute<R>(&self, work: impl FnOnce() -> R) -> Result<R> {
        let mut result = None;
        // SAFETY: only a reducer or an item has views, `Comm::reducing` holds them, and what it
        // computes from them is plain.
        match unsafe { catch_fault(&AtomicBool::new(false), || result = Some(work())) } {
            Some(fault) => Err(Error::Fault { kernel: self.label.into(), fault }),
            None => Ok(result.expect("only a fault stops it")),
        }
    }

    fn fold<V: Plain>(
        &self,
        own: &mut [V],
        theirs: &[V],
        is_first: bool,
        combine: &impl Fn(V, V) -> V,
    ) -> Result<()> {
        self.compute(|| {
            for (own, &theirs) in own.iter_mut().zip(theirs) {
                let (a, b) = if is_first { (*own, theirs) } else { (theirs, *own) };
                *own = combine(a, b);
            }
        })
    }
}
