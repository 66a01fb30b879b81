//! Votes, shuffles, scratch memory and atomics.

use granum_core::ir::AddressSpace::{Global, Scratch};
use granum_core::ir::Scalar::{Bool, F32, F64, U8, U16, U32, U64};
use granum_core::ir::ShuffleMode::{Down, Index, Up, Xor};
use granum_core::ir::{AtomicOp, Binary, Group, Operation, Ordering, Scalar, Statement};
use granum_gpu::driver::Device;

use super::{open, run, word};
use crate::assembler::{Assembler, constant};

#[test]
fn lane_groups_of_every_width_in_full_and_ragged_teams() {
    let device = open();
    let subgroup = device.properties().warp_width as u32;
    for width in (0..=subgroup.min(32).ilog2()).map(|power| 1 << power) {
        for threads in [2 * subgroup, 2 * subgroup + width] {
            let mut kernel = Assembler::new(&device, threads);
            let (value, distance) = (kernel.thread(), width.min(4) - 1);
            let residue = kernel.binary(Binary::Rem, value, word(3));
            let predicate = kernel.binary(Binary::Eq, residue, word(0));
            let any =
                kernel.define(Bool, |any| Statement::Any(any, Group::Lanes(width), predicate));
            let mut row = vec![
                kernel.as_word(any),
                kernel.define(U32, |result| Statement::Ballot { result, width, predicate }),
            ];
            row.extend([Index, Xor, Up, Down].map(|mode| {
                let lane = word(distance);
                kernel.define(U32, |result| Statement::Shuffle { result, width, mode, value, lane })
            }));
            kernel.output_row(value, &row);

            let expected = (0..threads).flat_map(|t| {
                let (first, rank) = (t - t % width, t % width);
                let votes: u32 = (0..width).map(|i| u32::from((first + i) % 3 == 0) << i).sum();
                let up = if rank >= distance { t - distance } else { t };
                let down = if rank + distance < width { t + distance } else { t };
                [(votes != 0).into(), votes, first + distance, t ^ distance, up, down]
            });
            let expected: Vec<_> = expected.collect();
            assert_eq!(run(&device, kernel, 1, expected.len()), expected, "{width} of {threads}");
        }
    }
}

#[test]
fn team_votes_leave_scratch_alone_even_when_it_is_full() {
    let (device, threads, mark) = (open(), 100, 0xdead_beef);
    let voters = [99, 100, 100, 100, 0, 37, 100, 5];
    for bytes in [4, device.properties().scratch_bytes as u32] {
        let mut kernel = Assembler::new(&device, threads);
        kernel.program.scratch_bytes = bytes;
        let (space, address, ordering) = (Scratch, word(0), Some(Ordering::Relaxed));
        kernel.push(Statement::Store { values: vec![word(mark)], space, address, ordering });
        let thread = kernel.thread();
        let mut row = Vec::from(voters.map(|voter| {
            let predicate = kernel.binary(Binary::Eq, thread, word(voter));
            let any = kernel.define(Bool, |any| Statement::Any(any, Group::Team, predicate));
            kernel.as_word(any)
        }));
        row.push(kernel.define(U32, |kept| Statement::Load {
            results: vec![kept],
            space,
            address,
            ordering,
        }));
        kernel.output_row(thread, &row);

        let expected = [&voters.map(|voter| (voter < threads).into())[..], &[mark]].concat();
        let expected = expected.repeat(threads as usize);
        assert_eq!(run(&device, kernel, 1, expected.len()), expected, "{bytes} bytes");
    }
}

#[test]
fn scratch_is_the_same_bytes_at_every_type() {
    let (device, space, ordering) = (open(), Scratch, None);
    let mut kernel = Assembler::new(&device, 16);
    kernel.program.scratch_bytes = 16;
    let thread = kernel.thread();
    let byte = kernel.value(U8, Operation::Convert(thread));
    kernel.push(Statement::Store { values: vec![byte], space, address: thread, ordering });
    kernel.push(Statement::Barrier(Group::Team));
    let row = [(U16, 2), (F32, 4), (U64, 8)].map(|(ty, offset)| {
        let address = word(offset);
        let read = kernel.define(ty, |read| Statement::Load {
            results: vec![read],
            space,
            address,
            ordering,
        });
        kernel
            .value(U32, if ty == F32 { Operation::Bitcast(read) } else { Operation::Convert(read) })
    });
    kernel.output_row(thread, &row);
    assert_eq!(run(&device, kernel, 1, 48), [0x0302, 0x0706_0504, 0x0b0a_0908].repeat(16));
}

#[test]
fn float_atomics_lose_no_addition() {
    let (device, threads, teams) = (open(), 96, 40);
    let bits = |ty: Scalar, x: u32| {
        if ty == F32 { (x as f32).to_bits().into() } else { f64::from(x).to_bits() }
    };
    for ty in [F32, F64] {
        let mut kernel = Assembler::new(&device, threads);
        kernel.program.scratch_bytes = 8;
        let (address, relaxed) = (word(0), Some(Ordering::Relaxed));
        let add = |space, address, value, ordering| Statement::Atomic {
            result: None,
            op: AtomicOp::Add,
            space,
            address,
            value,
            ordering,
        };
        let values = vec![constant(U64, 0)];
        kernel.push(Statement::Store { values, space: Scratch, address, ordering: relaxed });
        kernel.push(Statement::Barrier(Group::Team));
        kernel.push(add(Scratch, address, constant(ty, bits(ty, 1)), Ordering::Relaxed));
        kernel.push(Statement::Barrier(Group::Team));
        let count = kernel.define(ty, |count| Statement::Load {
            results: vec![count],
            space: Scratch,
            address,
            ordering: None,
        });
        let total = kernel.value(U64, Operation::Argument(0));
        kernel.push(add(Global, total, count, Ordering::AcquireRelease));

        let expected: u64 = bits(ty, threads * threads * teams);
        assert_eq!(
            run(&device, kernel, teams.into(), 2),
            [expected as u32, (expected >> 32) as u32]
        );
    }
}
