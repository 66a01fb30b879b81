//! Views: shapes, layouts, subviews, mirrors and copies.

mod common;

use common::*;
use granum::prelude::*;

fn numbers(len: usize) -> Vec<i32> {
    (0..len as i32).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Phase {
    Gas = -3,
    Solid = 0,
    Liquid = 200,
}

/// Has padding, and fields that Rust reorders.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Particle {
    is_fixed: bool,
    position: [f32; 3],
    phase: Phase,
    mass: f64,
    tags: (u8, i16),
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C, align(16))]
struct Packet {
    bytes: [u8; 4],
    halves: [i16; 2],
    wide: f64,
}

suite! {
    fn a_new_view_is_zero_even_in_reused_memory(exec) {
        for _ in 0..3 {
            let mut x = View::<u8, 2, _>::zeros(exec, "x", [37, 101])?;
            assert_eq!((x.label(), x.extents(), x.strides(), x.len()), ("x", [37, 101], [101, 1], 3737));
            assert_eq!(x.to_vec()?, [0; 3737]);
            x.fill(exec, 9)?;
            assert_eq!(x.to_vec()?, [9; 3737]);
        }
    }

    fn ranks_zero_and_eight(exec) {
        let mut scalar = View::zeros(exec, "scalar", [])?;
        exec.parallel_for(&mut scalar, kernel!(|[], x| *x = 42))?;
        let mut deep = View::zeros_in(exec, "deep", [2, 1, 3, 1, 2, 1, 1, 2], ColumnMajor)?;
        exec.parallel_for(&mut deep, kernel!(|[a, _, b, _, c, .., d], x| {
            *x = (((a * 3 + b) * 2 + c) * 2 + d) as i32 + scalar[[]] - 42;
        }))?;
        assert_eq!((scalar.value()?, deep.to_vec()?), (42, numbers(24)));
        assert_eq!(deep.subview((1, 0, .., 0, 1, 0, 0, 0))?.to_vec()?, [14, 18, 22]);
    }

    fn empty_views_work_everywhere(exec) {
        let mut empty = View::<f64, 2, _>::zeros(exec, "empty", [0, 5])?;
        exec.parallel_for(&mut empty, kernel!(|_, x| *x = 1.0))?;
        let mirror = empty.to_host()?;
        deep_copy(exec, &mut empty, &mirror)?;
        assert!(empty.subview((.., 2..4))?.to_vec()?.is_empty());
        let vast = View::<u8, 2, _>::zeros(exec, "vast", [0, usize::MAX])?;
        assert_eq!(vast.subview((.., Step(.., 1 << 63)))?.subview((.., Step(.., 2)))?.extents(), [0, 1]);
        assert!(View::<u8, 1, _>::from_slice(exec, "none", &[])?.is_empty());
        assert_eq!(View::from_slice(exec, "units", &[(); 3])?.to_vec()?.len(), 3);
    }

    fn structs_keep_every_field(exec) {
        let particle = |i: usize| Particle {
            is_fixed: i % 2 == 1,
            position: [0.5, 1.5, i as f32],
            phase: [Phase::Gas, Phase::Solid, Phase::Liquid][i % 3],
            mass: i as f64,
            tags: (i as u8, -(i as i16)),
        };
        let source = View::from_slice(exec, "source", &(0..50).map(particle).collect::<Vec<_>>())?;
        let mut copies = View::<Particle, 1, _>::zeros(exec, "copies", [49])?;
        assert_eq!(copies.to_vec()?[0].phase, Phase::Solid);
        let mut packets = View::<Packet, 1, _>::zeros(exec, "packets", [49])?;
        exec.parallel_for((&mut copies, &mut packets), kernel!(|i, (copy, packet)| {
            *copy = source[i + 1];
            let halves = [copy.tags.1, copy.phase as i16];
            *packet = Packet { bytes: [1, copy.tags.0, 3, 255], halves, wide: copy.mass };
            packet.bytes[i % 4] ^= 1;
            let whole = *packet;
            copy.position[whole.bytes[2] as usize % 2] = f32::from(whole.halves[0]) + whole.wide as f32;
        }))?;
        for (i, (copy, packet)) in copies.to_vec()?.into_iter().zip(packets.to_vec()?).enumerate() {
            let (mut expected, mut bytes) = (particle(i + 1), [1, i as u8 + 1, 3, 255]);
            bytes[i % 4] ^= 1;
            expected.position[bytes[2] as usize % 2] = 0.0;
            let halves = [expected.tags.1, expected.phase as i16];
            assert_eq!((copy, packet), (expected, Packet { bytes, halves, wide: expected.mass }));
        }
    }

    fn subviews_select_and_write_only_their_elements(exec) {
        let host = numbers(24);
        let mut cube = View::from_view(exec, "cube", &ViewRef::from_shape(&host, [2, 3, 4], RowMajor)?)?;
        let plane = cube.subview((1, 1.., Step(1.., 2)))?;
        assert_eq!((plane.extents(), plane.to_vec()?), ([2, 2], vec![17, 19, 21, 23]));
        assert_eq!(plane.subview((..=0, 1))?.to_vec()?, [19]);
        assert_eq!(cube.slice(1..)?.to_vec()?, host[12..]);
        cube.subview_mut((.., 1, 1..3))?.fill(exec, -1)?;
        let expected: Vec<_> = host.iter().map(|&x| if [5, 6, 17, 18].contains(&x) { -1 } else { x }).collect();
        assert_eq!(cube.to_vec()?, expected);
    }

    fn one_half_is_written_from_the_other(exec) {
        let mut x = View::from_slice(exec, "x", &numbers(6))?;
        let (mut low, high) = x.view_mut().into_split_at(3)?;
        exec.parallel_for(&mut low, kernel!(|i, x| *x = high[2 - i]))?;
        assert_eq!(x.to_vec()?, [5, 4, 3, 3, 4, 5]);
    }

    fn selections_outside_a_view_are_refused(exec) {
        let x = View::<u8, 2, _>::zeros(exec, "x", [3, 4])?;
        let (two, one) = (2, 1);
        let errors = [
            x.subview((3, ..)).err(),
            x.subview((0, 2..5)).err(),
            x.subview((0, two..one)).err(),
            x.subview((0, Step(.., 0))).err(),
            x.subview((0, ..=usize::MAX)).err(),
            x.slice(4..).err(),
        ];
        for error in errors {
            assert!(matches!(&error, Some(Error::InvalidArgument { label, .. }) if label == "x"), "{error:?}");
        }
        assert!(ViewRef::from_shape(&[0; 5], [2, 3], RowMajor).is_err());
    }

    fn impossible_sizes_are_out_of_memory(exec) {
        for extents in [[1 << 40, 1 << 40, 1], [1 << 31, 1 << 31, 1], [1 << 25, 1 << 25, 1]] {
            let error = View::<f64, 3, _>::zeros(exec, "huge", extents).unwrap_err();
            assert!(matches!(&error, Error::OutOfMemory { label, .. } if label == "huge"), "{error}");
        }
        assert_eq!(View::from_slice(exec, "small", &[1])?.to_vec()?, [1]);
    }

    fn copies_cross_every_pair_of_layouts_and_spaces(exec) {
        let host = numbers(35);
        let rows = ViewRef::from_shape(&host, [5, 7], RowMajor)?;
        let mut columns = View::zeros_in(exec, "columns", [5, 7], ColumnMajor)?;
        deep_copy(exec, &mut columns, &rows)?;
        let mirror = columns.to_host()?;
        assert_eq!((mirror.host()[[1, 2]], mirror.host().to_vec()[1]), (9, 7));

        let mut padded = View::zeros(exec, "padded", [7, 14])?;
        deep_copy(exec, &mut padded.subview_mut((1..6, Step(.., 2)))?, &columns)?;
        let mut spread = [-1; 70];
        let mut target = ViewMut::from_shape(&mut spread, [5, 7, 2], RowMajor)?;
        deep_copy(exec, &mut target.subview_mut((.., .., 1))?, &padded.subview((1..6, Step(.., 2)))?)?;
        assert_eq!(spread.to_vec(), host.iter().flat_map(|&x| [-1, x]).collect::<Vec<_>>());

        let gapped = ViewRef::from_shape(&spread, [5, 7, 2], RowMajor)?.into_subview((.., .., 1))?;
        assert_eq!(View::from_view(exec, "gathered", &gapped)?.to_vec()?, host);
        let mut on_host = mirror.mirror()?;
        deep_copy(exec, &mut on_host, &gapped)?;
        assert_eq!(on_host.to_vec()?, host);
    }

    fn a_copy_of_the_wrong_shape_changes_nothing(exec) {
        let mut x = View::from_slice(exec, "x", &[1, 2, 3])?;
        let error = deep_copy(exec, &mut x, &ViewRef::from(&[0, 0][..])).unwrap_err();
        assert_eq!(error.to_string(), "`x` has extents [3], but [2] are needed");
        assert_eq!(x.to_vec()?, [1, 2, 3]);
    }

    fn large_transfers_arrive_whole(exec) {
        let mut items: Vec<u8> = (0..40_000_003_usize).map(|i| (i % 251) as u8).collect();
        let x = View::from_slice(exec, "x", &items)?;
        let expected = items.clone();
        // The copy is done with the borrowed memory when it returns.
        items.fill(0);
        assert!(x.slice(3..)?.to_vec()? == expected[3..]);
    }

    fn a_kernel_does_not_read_a_view_that_is_not_there(exec) {
        let (x, scalar) = (View::from_slice(exec, "x", &[3, 4])?, View::<i32, 0, _>::zeros(exec, "scalar", [])?);
        let mut y = View::zeros(exec, "y", [2])?;
        for is_there in [true, false] {
            let (x, scalar) = (is_there.then_some(x.view()), is_there.then_some(scalar.view()));
            exec.parallel_for(&mut y, kernel!(|i, y| {
                *y = x.map_or(-1, |x| x[1]) + x.map_or(-1, |x| x[i]) + scalar.map_or(-1, |scalar| scalar[[]]);
            }))?;
            assert_eq!(y.to_vec()?, if is_there { [7, 8] } else { [-3, -3] });
        }
    }

    fn a_view_knows_its_own_space(exec) {
        let x = View::from_slice(&exec.instance()?, "x", &[1, 2, 3])?;
        assert_eq!(reduce(&E::of(&x)?, &x, Sum)?, 6);
    }

    fn a_kernel_reads_host_memory_only_on_the_host(exec) {
        let borrowed = ViewRef::from(&[1, 2, 3][..]);
        match exec.parallel_reduce(0..3, Sum, kernel!(|i| borrowed[i])) {
            Ok(sum) => assert!(sum == 6 && E::Memory::HOST),
            Err(error) => assert!(matches!(error, Error::WrongDevice { .. }) && !E::Memory::HOST),
        }
    }
}
