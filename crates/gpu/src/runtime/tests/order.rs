//! Order between instances, graphs, and the kernel caches.

use std::sync::atomic::Ordering::SeqCst;

use granum_core::Error;
use rand::{Rng, SeedableRng};

use super::*;

#[test]
fn random_programs_on_several_instances_equal_their_sequential_meaning() {
    for seed in 0..50 {
        let mut random = rand::rngs::StdRng::seed_from_u64(seed);
        let (spaces, _) = instances::<3>();
        let mut model = [0; 4];
        let mut cells = model.map(|value| cell(&spaces[0], value));
        for step in 1..300 {
            let on = &spaces[random.random_range(0..spaces.len())];
            let [to, from] = [(); 2].map(|()| random.random_range(0..cells.len()));
            match random.random_range(0..10) {
                0 => assert_eq!(read(&cells[to]).unwrap(), model[to], "seed {seed}, step {step}"),
                1 | 2 => (cells[to], model[to]) = (cell(on, step), step),
                _ => {
                    add(on, &cells[to], &cells[from], step).unwrap();
                    model[to] = model[from] + step;
                }
            }
        }
        assert_eq!(cells.map(|cell| read(&cell).unwrap()), model, "seed {seed}");
    }
}

#[test]
fn threads_share_instances_and_an_input() {
    let (spaces, _) = instances::<2>();
    let input = cell(&spaces[0], 5);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (spaces, input) = (&spaces, &input);
            scope.spawn(move || {
                for round in 0..200 {
                    let output = cell(&spaces[thread % 2], 0);
                    add(&spaces[round % 2], &output, input, round as u64).unwrap();
                    assert_eq!(read(&output).unwrap(), 5 + round as u64);
                }
            });
        }
    });
}

#[test]
fn launches_that_only_share_reads_need_no_events() {
    let ([a, b], counters) = instances();
    let (input, x, y) = (cell(&a, 1), cell(&a, 0), cell(&b, 0));
    add(&b, &y, &input, 1).unwrap();
    let events = counters.events.load(SeqCst);
    for _ in 0..10 {
        add(&a, &x, &input, 1).and_then(|()| add(&b, &y, &input, 2)).unwrap();
    }
    assert_eq!(counters.events.load(SeqCst), events);
    assert_eq!((read(&x), read(&y)), (Ok(2), Ok(3)));
}

#[test]
fn another_devices_memory_is_refused() {
    let (([a], _), ([b], _)) = (instances(), instances());
    let (x, y) = (cell(&a, 1), cell(&b, 2));
    assert!(matches!(add(&a, &x, &y, 0), Err(Error::WrongDevice { .. })));
    assert_eq!(read(&x), Ok(1));
}

#[test]
fn a_graph_runs_only_when_replayed_and_keeps_its_memory() {
    let ([a, b], _) = instances();
    let (input, output) = (cell(&a, 1), cell(&a, 0));
    let mut kept = None;
    let graph = a.capture(|capturing| {
        let temporary = kept.insert(capturing.allocate("temporary", 8, true)?);
        add(&capturing, temporary, temporary, 1)?;
        add(&capturing, &output, &input, 10)
    });
    let (graph, temporary) = (graph.unwrap(), kept.unwrap());
    assert_eq!((read(&output), read(&temporary)), (Ok(0), Ok(0)));
    drop(temporary);
    for value in 2..5_u64 {
        let bystander = cell(&a, 7);
        write(&b, &input, &value.to_ne_bytes()).unwrap();
        graph.replay().unwrap();
        assert_eq!((read(&output), read(&bystander)), (Ok(value + 10), Ok(7)));
    }
    let borrow = output.hold(Access::Read);
    assert!(matches!(graph.replay(), Err(Error::InUse { .. })));
    drop(borrow);
}

#[test]
fn no_replay_follows_an_algorithms_first_fill_or_copy() {
    let ([a], _) = instances();
    let (x, y) = (cell(&a, 1), cell(&a, 2));
    let graph = a.capture(|capturing| add(&capturing, &x, &x, 1)).unwrap();
    // SAFETY: a cell has eight bytes.
    let steps: [&dyn Fn() -> Result<()>; 4] = unsafe {
        [
            &|| a.zero(&x, x.memory().address(), 8),
            &|| a.copy(region(&x), region(&y), 8),
            &|| a.copy(region(&y), region(&x), 8),
            &|| write(&a, &x, &[0; 8]),
        ]
    };
    for step in steps {
        let replayed = granum_core::memory::steady(|| step().and_then(|()| graph.replay()));
        assert!(matches!(replayed, Err(Error::InUse { .. })));
        graph.replay().unwrap();
    }
}

#[test]
fn the_host_cannot_take_part_in_a_graph() {
    let ([a], _) = instances();
    let x = cell(&a, 1);
    let refused = |outcome: Result<()>| matches!(outcome, Err(Error::NotCapturable { .. }));
    let mut kept = None;
    let graph = a.capture(|capturing| {
        let capturing = kept.insert(capturing);
        assert!(refused(write(capturing, &x, &[0; 8])) && refused(capturing.fence()));
        assert!(refused(capturing.mailbox("sum", 8).map(drop)));
        assert!(refused(capturing.capture(|_| Ok(())).map(drop)));
        Ok(())
    });
    graph.unwrap().replay().unwrap();
    let capturing = kept.unwrap();
    assert_eq!(read(&x), Ok(1));
    add(&capturing, &x, &x, 1).and_then(|()| capturing.fence()).unwrap();
    assert_eq!(read(&x), Ok(2));
}

#[test]
fn a_mailbox_delivers_what_a_kernel_writes() {
    let ([a], _) = instances();
    let (x, mailbox) = (cell(&a, 0x0403_0201), a.mailbox("sum", 3).unwrap());
    let (destination, source) = (mailbox.address(), x.memory().address());
    let arguments = Arguments { destination, source, addend: 1 << 32, ..Arguments::default() };
    launch(&a, arguments, &[(&x, Access::Read)]).unwrap();
    // SAFETY: the kernel sends three bytes.
    assert_eq!(unsafe { mailbox.receive() }, Ok([1_u8, 2, 3]));
}

#[test]
fn a_timer_spans_only_its_work() {
    let ([a], _) = instances();
    let x = cell(&a, 0);
    let time = a.time(|| add(&a, &x, &x, 1).and_then(|()| add(&a, &x, &x, 1)));
    assert_eq!(time.unwrap().as_secs(), 2);
}

#[test]
fn a_kernel_is_compiled_once_and_dumped_inside_the_directory() {
    let root = tempfile::tempdir().unwrap();
    let [cache, dump] = ["cache", "dump"].map(|name| Some(root.path().join(name)));
    let settings = Settings { cache, dump, ..Settings::default() };
    for compilations in [1, 0] {
        let (context, counters) = open_with(settings.clone());
        assert!((0..2).all(|_| kernel(context, "../a b").is_ok()));
        assert_eq!(counters.compilations.load(SeqCst), compilations);
    }
    let files: Vec<_> = std::fs::read_dir(root.path().join("dump")).unwrap().flatten().collect();
    assert!(
        matches!(&files[..], [file] if file.file_name().to_string_lossy().starts_with("___a_b-"))
    );
    assert_eq!(std::fs::read(files[0].path()).unwrap(), b"source");
}
