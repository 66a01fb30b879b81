//! A run on the ranks of a communicator.

use std::cell::Cell;
use std::fmt::{self, Arguments, Display};

use granum::space::Backend;
use granum::{Error, MemorySpace, Result};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use mpi::{Tag, Threading};

use crate::envelope::Call;
use crate::link::{COLLECTIVE, Link};
use crate::tuning::PIECE_BYTES;
use crate::{gpu_aware, node};

const PIECE_VARIABLE: &str = "GRANUM_MPI_PIECE_BYTES";

/// Starts MPI, runs `work` on all ranks of the job as [`run_on`] does, and finalises MPI.
///
/// # Errors
///
/// As for [`run_on`], or MPI has been started before.
pub fn run<R, E>(work: impl FnOnce(&Comm) -> Result<R, E>) -> Result<R, E>
where
    E: From<Error> + Display,
{
    let started = mpi::initialize_with_threading(Threading::Funneled);
    let (universe, _) = started.ok_or_else(|| Error::Unavailable {
        backend: "MPI",
        reason: "it starts only once in a process; give `run_on` a communicator".into(),
    })?;
    run_on(&universe.world(), work)
}

/// Runs `work` on every rank of `communicator`, with a duplicate of it, so that no message meets
/// one of the program's own.
///
/// The process's first run divides each node among the ranks on it: from then on `with_backend!`
/// gives them the node's GPUs in turn, and `Rayon::new()` a share of its cores.
///
/// # Errors
///
/// It succeeds on all ranks or on none. If `work` returns an error or panics on some rank, or any
/// call of its [`Comm`] fails, the others get [`Error::RankFailed`] with that message: from their
/// present or a later call, and from this one.
pub fn run_on<R, E>(
    communicator: &impl Communicator,
    work: impl FnOnce(&Comm) -> Result<R, E>,
) -> Result<R, E>
where
    E: From<Error> + Display,
{
    if communicator.test_inter() {
        return Err(Error::invalid("communicator", "it joins two groups; merge it first").into());
    }
    let comm = Comm::new(communicator.duplicate())?;
    let result = comm.link.guard(|| work(&comm))?;
    comm.link.end(None)?;
    Ok(result)
}

/// The ranks of a [`run`], and what they do together.
///
/// Except for sends and receives, all ranks make the same calls in the same order. A call is
/// ordered after the launches that write its views, and before later ones. It returns once this
/// rank's messages have come and gone.
///
/// # Errors
///
/// Any call fails if ranks disagree on it, on its element type, on its extents or on its root; if a
/// rank that it names does not exist; if its space is capturing, out of memory or has a fault to
/// report; or with [`Error::RankFailed`]. That ends the run, so every later call fails too.
pub struct Comm {
    pub(crate) link: Link,
    gpu_aware: Vec<&'static str>,
    last_halo_tag: Cell<Tag>,
}

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl Comm {
    fn new(communicator: SimpleCommunicator) -> Result<Self> {
        node::claim_share(&communicator);
        let (wanted, mut piece) = (piece_bytes(), 0);
        let own = wanted.clone().unwrap_or(PIECE_BYTES);
        communicator.all_reduce_into(&own, &mut piece, SystemOperation::min());
        let link = Link::new(communicator, piece);
        let gpu_aware = link.guard(|| wanted.and(gpu_aware::backends()))?;
        Ok(Self { link, gpu_aware, last_halo_tag: Cell::new(COLLECTIVE) })
    }

    /// This process's rank, from 0.
    pub fn rank(&self) -> usize {
        self.link.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.link.size
    }

    /// The bytes that this rank has sent to others so far.
    pub fn bytes_sent(&self) -> u64 {
        self.link.bytes_sent()
    }

    /// Whether MPI gets the memory of `exec` as it is, rather than copies in pinned host memory.
    pub fn is_direct<E: Backend>(&self, exec: &E) -> bool {
        E::Memory::HOST || self.gpu_aware.contains(&exec.properties().backend)
    }

    /// Waits until every rank has called it. It does not wait for launches.
    pub fn barrier(&self) -> Result<()> {
        self.collective("barrier", format_args!("a barrier"), |call| call.agree())
    }

    /// Runs a call that all ranks make, which `what` describes. `label` is for errors.
    pub(crate) fn collective<R>(
        &self,
        label: &str,
        what: Arguments<'_>,
        work: impl FnOnce(&Call<'_>) -> Result<R>,
    ) -> Result<R> {
        self.link.begin(COLLECTIVE);
        self.link.guard(|| work(&Call::new(&self.link, COLLECTIVE, label, what)))
    }

    pub(crate) fn expect_rank(&self, label: &str, rank: usize) -> Result<()> {
        match self.size() {
            size if rank < size => Ok(()),
            size => {
                Err(Error::invalid(label, format_args!("there is no rank {rank} among {size}")))
            }
        }
    }

    /// The tag of a new halo. Tags come round again only after all that MPI has.
    pub(crate) fn halo_tag(&self) -> Tag {
        let (mut greatest, mut is_set) = (std::ptr::null_mut::<Tag>(), 0);
        // SAFETY: the world always has this attribute, whose value points to a tag.
        let greatest = unsafe {
            let (world, key) = (mpi::ffi::RSMPI_COMM_WORLD, mpi::ffi::MPI_TAG_UB as _);
            mpi::ffi::MPI_Comm_get_attr(world, key, (&raw mut greatest).cast(), &mut is_set);
            *greatest
        };
        self.last_halo_tag.update(|last| if last < greatest { last } else { COLLECTIVE } + 1);
        self.last_halo_tag.get()
    }
}

impl fmt::Debug for Comm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.size())
    }
}

fn piece_bytes() -> Result<usize> {
    let Some(text) = std::env::var_os(PIECE_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(PIECE_BYTES);
    };
    let bytes = text.to_str().and_then(|text| text.parse::<usize>().ok());
    // A piece that is cut off by a failure then never ends inside a number.
    bytes.filter(|bytes| (64..=1 << 30).contains(bytes)).map(|bytes| bytes / 64 * 64).ok_or_else(
        || Error::invalid(PIECE_VARIABLE, format_args!("{text:?} is not a number from 64 to 2^30")),
    )
}
