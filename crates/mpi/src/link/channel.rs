//! The calls of MPI that the `mpi` crate's safe interface lacks: requests that outlive a scope, on
//! bytes that may be padding or lie on a device.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

use mpi::ffi::{self, MPI_Request};
use mpi::topology::SimpleCommunicator;
use mpi::traits::AsRaw;
use mpi::{Rank, Tag};

use super::Message;

/// A communicator that one thread uses. A failure of MPI itself ends the job, so no call's code
/// needs a check.
pub(super) struct Channel(pub SimpleCommunicator);

/// A message that a probe has found.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub peer: usize,
    pub tag: Tag,
    bytes: c_int,
}

impl Channel {
    pub fn new(communicator: SimpleCommunicator) -> Self {
        // SAFETY: both handles are valid.
        unsafe { ffi::MPI_Comm_set_errhandler(communicator.as_raw(), ffi::RSMPI_ERRORS_ARE_FATAL) };
        Self(communicator)
    }

    /// # Safety
    ///
    /// The length fits a C `int`. The memory is valid, and stays as it is, until the request is complete.
    pub unsafe fn start_send(&self, tag: Tag, message: Message) -> MPI_Request {
        let buffer = ptr::with_exposed_provenance(message.address);
        let (count, peer) = (message.bytes as c_int, message.peer as Rank);
        // SAFETY: the caller's promise.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Isend(buffer, count, ffi::RSMPI_UINT8_T, peer, tag, self.raw(), &mut request);
            request
        }
    }

    /// # Safety
    ///
    /// The length fits a C `int`. The memory is valid, and left alone, until the request is complete.
    pub unsafe fn start_receive(&self, tag: Tag, message: Message) -> MPI_Request {
        let buffer = ptr::with_exposed_provenance_mut(message.address);
        let (count, peer) = (message.bytes as c_int, message.peer as Rank);
        // SAFETY: the caller's promise.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Irecv(buffer, count, ffi::RSMPI_UINT8_T, peer, tag, self.raw(), &mut request);
            request
        }
    }

    /// Enters a barrier, which is complete once all ranks have entered it.
    pub fn start_barrier(&self) -> MPI_Request {
        // SAFETY: a barrier has no memory.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Ibarrier(self.raw(), &mut request);
            request
        }
    }

    /// A message that has arrived, if one has. `None` matches any peer or tag.
    pub fn probe(&self, peer: Option<usize>, tag: Option<Tag>) -> Option<Arrival> {
        let (mut is_found, mut bytes) = (0, 0);
        // SAFETY: a status is all integers, and a probe that finds a message sets it.
        unsafe {
            let mut status = MaybeUninit::zeroed().assume_init();
            let peer = peer.map_or(ffi::RSMPI_ANY_SOURCE, |peer| peer as Rank);
            let tag = tag.unwrap_or(ffi::RSMPI_ANY_TAG);
            ffi::MPI_Iprobe(peer, tag, self.raw(), &mut is_found, &mut status);
            (is_found != 0).then(|| {
                ffi::MPI_Get_count(&status, ffi::RSMPI_UINT8_T, &mut bytes);
                Arrival { peer: status.MPI_SOURCE as usize, tag: status.MPI_TAG, bytes }
            })
        }
    }

    /// Receives the message that a probe has just found.
    pub fn take(&self, Arrival { peer, tag, bytes }: Arrival) -> Box<[MaybeUninit<u8>]> {
        let mut content = Box::new_uninit_slice(bytes as usize);
        // SAFETY: the buffer holds that many bytes.
        unsafe {
            let (buffer, kind) = (content.as_mut_ptr().cast(), ffi::RSMPI_UINT8_T);
            ffi::MPI_Recv(
                buffer,
                bytes,
                kind,
                peer as Rank,
                tag,
                self.raw(),
                ffi::RSMPI_STATUS_IGNORE,
            )
        };
        content
    }

    fn raw(&self) -> ffi::MPI_Comm {
        self.0.as_raw()
    }
}

/// Whether all of `requests` are complete, which also frees them.
pub(super) fn are_complete(requests: &mut [MPI_Request]) -> bool {
    let (count, first, mut is_done) = (requests.len() as c_int, requests.as_mut_ptr(), 0);
    // SAFETY: each request is live or null.
    unsafe { ffi::MPI_Testall(count, first, &mut is_done, ffi::RSMPI_STATUSES_IGNORE) };
    is_done != 0
}

/// Completes a live receive, and says whether that was before any message had matched it.
pub(super) fn withdraw(receive: &mut MPI_Request) -> bool {
    let (mut status, mut is_cancelled) = (MaybeUninit::uninit(), 0);
    // SAFETY: the request is live, and the wait sets the status.
    unsafe {
        ffi::MPI_Cancel(receive);
        ffi::MPI_Wait(receive, status.as_mut_ptr());
        ffi::MPI_Test_cancelled(status.as_ptr(), &mut is_cancelled);
    }
    is_cancelled != 0
}
