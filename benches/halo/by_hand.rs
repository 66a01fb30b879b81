//! The exchange as a program would write it for itself: buffers that it allocates once, packing that
//! knows the shape of each face, and `MPI_Irecv`, `MPI_Isend` and `MPI_Waitall`.

use std::ffi::c_int;

use granum::Result;
use granum::mpi::Comm;
use granum::mpi::rsmpi::ffi;
use granum::prelude::*;
use granum::space::Backend;

pub type Field<E> = View<f64, 3, <E as Backend>::Memory>;
type Buffer<E> = View<f64, 1, <E as Backend>::Memory>;

/// How faces get to the memory that MPI sees.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// Plain loops on one thread.
    Loops,
    /// A kernel writes pinned host memory.
    Pinned,
    /// A kernel writes device memory, which is copied to pinned host memory.
    Copied,
    /// A kernel writes device memory, which a GPU-aware MPI reads.
    Direct,
}

impl Packing {
    /// Those that work in this space.
    pub fn all<E: ExecutionSpace>(exec: &E, comm: &Comm) -> &'static [Self] {
        match (E::Memory::HOST, comm.is_direct(exec)) {
            (true, _) => &[Self::Loops],
            (false, false) => &[Self::Pinned, Self::Copied],
            (false, true) => &[Self::Pinned, Self::Copied, Self::Direct],
        }
    }
}

/// The faces that a rank sends, or those that it receives: the low and the high one of each axis.
struct Faces<E: ExecutionSpace> {
    device: Buffer<E>,
    pinned: Buffer<E>,
    /// What MPI is given.
    address: *mut f64,
}

impl<E: ExecutionSpace> Faces<E> {
    fn new(exec: &E, len: usize, packing: Packing) -> Result<Self> {
        let device = View::zeros(exec, "faces", [len])?;
        // SAFETY: packing or MPI writes all of it, with a fence or a wait before it is read.
        let (pinned, host) = unsafe { View::pinned(exec, "faces", [len]) }?;
        let address = if packing == Packing::Direct { device.pointer().as_ptr() } else { host };
        Ok(Self { device, pinned, address })
    }
}

/// The exchange of a cube of `n³` cells with one layer of ghosts, along each axis that is cut.
pub struct ByHand<E: ExecutionSpace> {
    exec: E,
    n: usize,
    packing: Packing,
    axes: Vec<usize>,
    /// The rank beyond each face.
    neighbours: Vec<c_int>,
    outgoing: Faces<E>,
    incoming: Faces<E>,
}

impl<E: ExecutionSpace> ByHand<E> {
    pub fn new(
        exec: &E,
        ranks: [usize; 3],
        own: [usize; 3],
        n: usize,
        packing: Packing,
    ) -> Result<Self> {
        let axes = Vec::from_iter((0..3).filter(|&axis| ranks[axis] > 1));
        let neighbour = |axis: usize, step: usize| {
            let mut at = own;
            at[axis] = (at[axis] + step) % ranks[axis];
            ((at[0] * ranks[1] + at[1]) * ranks[2] + at[2]) as c_int
        };
        let beyond = |&axis: &usize| [neighbour(axis, ranks[axis] - 1), neighbour(axis, 1)];
        let neighbours = Vec::from_iter(axes.iter().flat_map(beyond));
        let faces = || Faces::new(exec, neighbours.len() * n * n, packing);
        let (outgoing, incoming) = (faces()?, faces()?);
        Ok(Self { exec: exec.clone(), n, packing, axes, neighbours, outgoing, incoming })
    }

    pub fn exchange(&mut self, field: &mut Field<E>) -> Result<()> {
        field.expect_extents([self.n + 2; 3])?;
        if self.packing == Packing::Loops {
            self.copy_in_loops::<true>(field);
            self.communicate();
            self.copy_in_loops::<false>(field);
            return Ok(());
        }
        self.copy_in_kernel(field, true)?;
        if self.packing == Packing::Copied {
            deep_copy(&self.exec, &mut self.outgoing.pinned, &self.outgoing.device)?;
        }
        self.exec.fence()?;
        self.communicate();
        if self.packing == Packing::Copied {
            deep_copy(&self.exec, &mut self.incoming.device, &self.incoming.pinned)?;
        }
        self.copy_in_kernel(field, false)
    }

    fn communicate(&mut self) {
        let (len, faces) = (self.n * self.n, self.neighbours.len());
        // SAFETY: each message is one face of a buffer, which nothing else uses until the wait.
        unsafe {
            let (world, kind, count) = (ffi::RSMPI_COMM_WORLD, ffi::RSMPI_DOUBLE, len as c_int);
            let mut requests = [ffi::RSMPI_REQUEST_NULL; 12];
            for (face, &peer) in self.neighbours.iter().enumerate() {
                let to = self.incoming.address.wrapping_add(face * len).cast();
                let tag = face as c_int ^ 1;
                ffi::MPI_Irecv(to, count, kind, peer, tag, world, &mut requests[face]);
            }
            for (face, &peer) in self.neighbours.iter().enumerate() {
                let from = self.outgoing.address.wrapping_add(face * len).cast();
                let tag = face as c_int;
                ffi::MPI_Isend(from, count, kind, peer, tag, world, &mut requests[faces + face]);
            }
            ffi::MPI_Waitall(2 * faces as c_int, requests.as_mut_ptr(), ffi::RSMPI_STATUSES_IGNORE);
        }
    }

    fn copy_in_loops<const IS_PACKING: bool>(&mut self, field: &mut Field<E>) {
        let (n, row, cells) = (self.n, self.n + 2, field.pointer().as_ptr());
        let mut buffer = if IS_PACKING { self.outgoing.address } else { self.incoming.address };
        // SAFETY: the field is in host memory and has these extents, and the faces fill the buffer.
        let mut copy = |offset: usize, len: usize| unsafe {
            match IS_PACKING {
                true => buffer.copy_from_nonoverlapping(cells.add(offset), len),
                false => buffer.copy_to_nonoverlapping(cells.add(offset), len),
            }
            buffer = buffer.add(len);
        };
        for &axis in &self.axes {
            for at in if IS_PACKING { [1, n] } else { [0, n + 1] } {
                for a in 1..n + 1 {
                    match axis {
                        0 => copy((at * row + a) * row + 1, n),
                        1 => copy((a * row + at) * row + 1, n),
                        _ => (1..n + 1).for_each(|b| copy((a * row + b) * row + at, 1)),
                    }
                }
            }
        }
    }

    /// All faces in one launch.
    fn copy_in_kernel(&mut self, field: &mut Field<E>, is_packing: bool) -> Result<()> {
        let faces = if is_packing { &mut self.outgoing } else { &mut self.incoming };
        let is_pinned = self.packing == Packing::Pinned;
        let buffer = if is_pinned { faces.pinned.raw() } else { faces.device.raw() };
        let axes: [_; 3] = std::array::from_fn(|i| self.axes.get(i).copied().unwrap_or(0));
        let (n, field, depth) = (self.n, field.raw(), usize::from(is_packing));
        let copy = kernel!("faces", |position: usize| {
            let (face, a, b) = (position / (n * n), position / n % n + 1, position % n + 1);
            let at = if face % 2 == 0 { depth } else { n + 1 - depth };
            let cell = match axes[face / 2] {
                0 => [at, a, b],
                1 => [a, at, b],
                _ => [a, b, at],
            };
            // SAFETY: both are in range, and each position and each ghost is written once.
            unsafe {
                if is_packing {
                    buffer.write_unchecked(position, field.read_unchecked(cell));
                } else {
                    field.write_unchecked(cell, buffer.read_unchecked(position));
                }
            }
        });
        self.exec.parallel_for(0..buffer.len(), copy)
    }
}
