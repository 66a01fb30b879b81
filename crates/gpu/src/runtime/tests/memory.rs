//! The pool and staging.

use std::sync::atomic::Ordering::SeqCst;

use granum_core::Error;

use super::lazy::CAPACITY;
use super::*;

#[test]
fn a_stream_reuses_its_memory_without_the_driver() {
    let ([a], counters) = instances();
    let churn = || drop(a.allocate("x", 8 << 20, true).unwrap());
    churn();
    let calls = || (counters.allocations.load(SeqCst), counters.events.load(SeqCst));
    let before = calls();
    (0..10).for_each(|_| churn());
    assert_eq!(calls(), before);
}

#[test]
fn small_allocations_share_buffers() {
    let ([a], counters) = instances();
    let cells: Vec<_> = (0..1000).map(|value| cell(&a, value)).collect();
    assert!(counters.allocations.load(SeqCst) < 100);
    assert!((0..).zip(&cells).all(|(value, cell)| read(cell) == Ok(value)));
}

#[test]
fn the_hoard_is_bounded_and_yields_to_a_large_request() {
    let ([a], counters) = instances();
    for megabytes in 1..40 {
        drop(a.allocate("x", megabytes << 20, true).unwrap());
        assert!(counters.device_bytes.load(SeqCst) <= CAPACITY / 4 + (1 << 20));
    }
    let large = a.allocate("large", CAPACITY - (4 << 20), false).unwrap();
    for bytes in [8 << 20, usize::MAX / 2, usize::MAX] {
        let error = a.allocate("more", bytes, false).unwrap_err();
        assert_eq!(
            error,
            Error::OutOfMemory { label: "more".into(), bytes: bytes as u128, space: "lazy" }
        );
    }
    drop(large);
    a.allocate("more", 8 << 20, false).unwrap();
}

#[test]
fn an_input_does_not_keep_the_streams_that_have_read_it() {
    let ([a], counters) = instances();
    let input = cell(&a, 0);
    for round in 0..100 {
        let reader = Instance::new(a.context()).unwrap();
        let output = cell(&reader, 0);
        add(&reader, &output, &input, 1).unwrap();
        if round % 25 == 0 {
            add(&a, &input, &input, 1).unwrap();
        }
        assert_eq!(read(&output), Ok(1 + u64::div_ceil(round, 25)));
    }
    assert_eq!(counters.queues.load(SeqCst), 2);
}

#[test]
fn transfers_of_any_length_round_trip_and_free_their_source() {
    let ([a], _) = instances();
    for bytes in [0, 1, 4097, (2 << 20) + 1, (37 << 20) + 3] {
        let expected: Vec<u8> = (0..bytes).map(|index| (index % 251) as u8).collect();
        let (allocation, mut host) = (a.allocate("x", bytes, false).unwrap(), expected.clone());
        write(&a, &allocation, &host).unwrap();
        host.fill(0);
        let memory = allocation.memory();
        // SAFETY: both ends have `bytes` bytes.
        unsafe { memory.read(memory.address(), host.as_mut_ptr(), bytes) }.unwrap();
        assert!(host == expected, "{bytes} bytes");
    }
}
