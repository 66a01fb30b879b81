//! Aliased use of checked indices, lists and containers, and impls that algorithms would trust.

use granum::algorithms::random::Fillable;
use granum::algorithms::sort::Tune;
use granum::prelude::*;

fn reads_what_it_writes_through_indices(exec: &Rayon, order: UniqueIndices<u32>, mut x: View<f64>) {
    exec.parallel_for(order.select(&mut x), kernel!(|i, own| *own = x[i])); //~ also borrowed as mutable
}

fn divides_one_view_twice(exec: &Rayon, rows: Offsets<u32>, mut x: View<f64>) {
    exec.parallel_for((rows.segments_mut(&mut x), &mut x), kernel!(|_, _| ())); //~ more than once
}

fn reuses_segments(exec: &Rayon, rows: Offsets<u32>, mut x: View<f64>) {
    let segments = rows.segments_mut(&mut x);
    exec.parallel_for((segments, segments), kernel!(|_, _| ())); //~ use of moved value
}

fn writes_checked_offsets(exec: &Rayon, mut rows: Offsets<u32>) {
    exec.parallel_for(&mut *rows, kernel!(|_, offset| *offset = 0)); //~ cannot borrow data in dereference
}

fn changes_indices_in_use(exec: &Rayon, mut order: UniqueIndices<u32>, mut x: View<f64>) {
    let selected = order.select(&mut x);
    order.assign(exec, constant(9, 0)); //~ also borrowed as immutable
    exec.parallel_for(selected, kernel!(|_, _| ()));
}

fn reads_a_list_that_it_appends_to(exec: &Rayon, mut list: BoundedList<u32>) {
    let appender = list.appender();
    exec.parallel_for(0..9, kernel!(|i| { appender.push(list.items()[i]); })); //~ also borrowed as mutable
}

fn appends_in_two_ways(exec: &Rayon, mut lists: BoundedLists<u32>) {
    let any = lists.appender();
    exec.parallel_for(lists.lists_mut(), kernel!(|_, _| { any.push(0, 1); })); //~ more than once
}

fn shares_its_own_list_among_lanes(exec: &Rayon, mut lists: BoundedLists<usize>) {
    exec.parallel_for(Teams::over(lists.lists_mut(), 8), kernel!(|team, mut list| {
        team.for_each(0..8, |i| { list.push(i); }); //~ captured variable in a `Fn` closure
    }));
}

fn keeps_a_scatter_view(exec: &Rayon, mut x: View<f64>) {
    ScatterView::scope(exec, &mut x, Sum, |x| Ok(x)); //~ lifetime may not live long enough
}

fn searches_a_map_that_it_fills(exec: &Rayon, mut map: UnorderedMap<usize, u32>) {
    let inserter = map.inserter();
    exec.parallel_for(0..9, kernel!(|i| { inserter.insert(i, map.get(0).unwrap()); })); //~ also borrowed as mutable
}

fn keeps_a_side_that_goes_stale(mut x: DualView<f64, 1, Rayon>) {
    let host = x.host().unwrap();
    x.device_mut(); //~ more than once
    host[0];
}

#[derive(Clone, Copy)]
struct Shared(granum::RawView<'static, u32>);

impl Fillable<granum::Host> for Shared { //~ requires an `unsafe impl`
    type Item = u32;
    type Sink = granum::RawView<'static, u32>;

    fn into_flat(self) -> Self::Sink {
        self.0
    }
}

impl Tune for Shared {} //~ Sealed` is not satisfied
