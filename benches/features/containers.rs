//! Filling and reading each container.

use granum::Result;
use granum::prelude::*;

use crate::bench::Bench;

const BINS: usize = 1024;

pub fn all<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, len, x) = (bench.exec, bench.len, bench.keys(0)?);
    let mut dual = DualView::<u32, 1, _>::zeros(exec, "dual", [len])?;
    bench.time("dual_view_round_trip", || {
        exec.parallel_for(&mut dual.device_mut()?, kernel!(|_, x| *x += 1))?;
        dual.modify_host(|x| x[0] = 0)
    });
    let mut sums = View::<f64, 1, _>::zeros(exec, "sums", [BINS])?;
    bench.time("scatter_view", || {
        ScatterView::scope(exec, &mut sums, Sum, |sums| {
            exec.parallel_for(0..len, kernel!(|i| sums.add(x[i] as usize % BINS, 1.0)))
        })
    });
    let mut list = BoundedList::new(exec, "list", len)?;
    bench.time("bounded_list", || {
        list.refill(exec, |list| exec.parallel_for(0..len, kernel!(|i| _ = list.push(x[i]))))
    });
    let mut bits = Bitset::new(exec, "bits", len)?;
    bench.time("bitset_set", || {
        let bits = bits.atomic();
        exec.parallel_for(0..len, kernel!(|i| _ = bits.set(x[i] as usize & (len - 1))))
    });
    bench.time("bitset_count", || bits.count(exec));
    let mut map = UnorderedMap::new(exec, "map", len)?;
    let mut refill = || {
        map.clear(exec)?;
        let map = map.inserter();
        exec.parallel_for(0..len, kernel!(|i| _ = map.insert(x[i], i as u32)))
    };
    refill()?;
    bench.time("map_insert", refill);
    bench.time("map_get", || {
        exec.parallel_reduce(0..len, Sum, kernel!(|i| map.get(x[i]).unwrap_or(0)))
    });
    Ok(())
}
