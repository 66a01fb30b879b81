//! Who hears of a fault, and what survives it.

use std::thread;

use super::*;

const MESSAGE: &str = "kernel `add` faulted: division by zero at add.rs:7";

fn message<T>(outcome: Result<T>) -> Option<String> {
    outcome.err().map(|error| error.to_string())
}

#[test]
fn a_fault_is_reported_once_and_stops_launches_but_not_fills() {
    let ([a], _) = instances();
    let (x, y) = (cell(&a, 1), cell(&a, 2));
    fault(&a, &x).and_then(|()| add(&a, &y, &y, 1)).unwrap();
    let zeroed = a.allocate("zeroed", 8, true).unwrap();
    assert_eq!(message(read(&x)).unwrap(), MESSAGE);
    assert_eq!((a.fence(), read(&y), read(&zeroed)), (Ok(()), Ok(2), Ok(0)));
    add(&a, &y, &y, 1).unwrap();
    assert_eq!(read(&y), Ok(3));
}

#[test]
fn a_fault_outlives_its_instance_and_follows_its_data() {
    let ([a, b, c, unrelated], _) = instances();
    let (x, y, z) = (cell(&a, 1), cell(&b, 2), cell(&c, 3));
    fault(&a, &x).and_then(|()| add(&b, &y, &x, 1)).and_then(|()| add(&c, &z, &y, 1)).unwrap();
    drop((a, x));
    let successor = Instance::new(b.context()).unwrap();
    assert_eq!((unrelated.fence(), successor.fence()), (Ok(()), Ok(())));
    assert_eq!(message(read(&z)).unwrap(), MESSAGE);
}

#[test]
fn a_fault_that_nobody_can_hear_of_frees_its_stream() {
    let (context, _) = open_with(Settings::default());
    for _ in 0..5 {
        let [a, b] = [(); 2].map(|()| Instance::new(context).unwrap());
        let (x, y) = (cell(&a, 1), cell(&b, 2));
        add(&a, &x, &y, 1).unwrap();
        assert_eq!(read(&x), Ok(3));
        fault(&a, &x).and_then(|()| add(&b, &y, &x, 1)).unwrap();
    }
    assert_eq!(context.spare_streams.lock().len(), 2);
}

#[test]
fn a_later_fault_does_not_spoil_what_was_read_before_it() {
    let ([a, b], _) = instances();
    let (x, y, z) = (cell(&a, 1), cell(&b, 2), cell(&a, 3));
    add(&b, &y, &x, 1).and_then(|()| fault(&a, &z)).unwrap();
    a.stream().tail().wait().unwrap();
    assert_eq!(read(&y), Ok(2));
    assert_eq!(message(a.fence()).unwrap(), MESSAGE);
}

#[test]
fn only_threads_that_lost_a_launch_hear_of_anothers_fault() {
    for lost in [false, true] {
        let ([a], _) = instances();
        let (x, y) = (cell(&a, 1), cell(&a, 2));
        let elsewhere = |work: &(dyn Fn() -> Result<()> + Sync)| {
            thread::scope(|scope| scope.spawn(work).join().unwrap())
        };
        add(&a, &y, &y, 1).and_then(|()| elsewhere(&|| fault(&a, &x))).unwrap();
        if lost {
            add(&a, &y, &y, 1).unwrap();
        }
        assert_eq!(message(elsewhere(&|| a.fence())).unwrap(), MESSAGE);
        assert_eq!(message(a.fence()).as_deref(), lost.then_some(MESSAGE));
        assert_eq!(read(&y), Ok(3));
    }
}

#[test]
fn a_mailbox_and_a_replay_report_faults() {
    let ([a], _) = instances();
    let x = cell(&a, 1);
    let graph = a.capture(|capturing| fault(&capturing, &x)).unwrap();
    for _ in 0..2 {
        graph.replay().unwrap();
        // SAFETY: nothing is sent, as the replay faults.
        let result = unsafe { a.mailbox("sum", 4).unwrap().receive::<u32>() };
        assert_eq!(message(result).unwrap(), MESSAGE);
    }
}

#[test]
fn the_synchronous_switch_reports_at_the_launch() {
    let (context, _) = open_with(Settings { synchronous: true, ..Settings::default() });
    let a = Instance::new(context).unwrap();
    assert_eq!(message(fault(&a, &cell(&a, 1))).unwrap(), MESSAGE);
}
