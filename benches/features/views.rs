//! Allocating, copying and resizing views.

use granum::Result;
use granum::prelude::*;

use crate::bench::Bench;

const CHUNK: usize = 1 << 16;

pub fn all<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, len, side) = (bench.exec, bench.len, bench.len.isqrt());
    let (x, mut y) = (bench.keys(0)?, bench.zeros()?);
    let mut host = x.mirror()?;
    bench.time("zeros", || View::<u32, 1, _>::zeros(exec, "zeros", [len]));
    bench.time("deep_copy", || deep_copy(exec, &mut y, &x));
    bench.time("deep_copy_to_host", || deep_copy(exec, &mut host, &x));
    bench.time("deep_copy_from_host", || deep_copy(exec, &mut y, &host));
    bench.time("deep_copy_strided", || {
        deep_copy(exec, &mut y.slice_mut(..len / 2)?, &x.subview(Step(.., 2))?)
    });
    let rows = x.view().into_shape([side, side])?;
    let mut columns = View::zeros_in(exec, "columns", [side, side], ColumnMajor)?;
    bench.time("deep_copy_relayout", || deep_copy(exec, &mut columns, &rows));
    bench.time("resize_twice", || {
        columns.resize(exec, [side + 1, side])?;
        columns.resize(exec, [side, side])
    });
    let mut dynamic = DynamicView::new(exec, "dynamic", CHUNK, len)?;
    bench.time("dynamic_grow", || dynamic.resize(exec, 0).and_then(|()| dynamic.resize(exec, len)));
    dynamic.resize(exec, len)?;
    bench.time("dynamic_for", || exec.parallel_for(&mut dynamic, kernel!(|i, y| *y = x[i])));
    bench.time("dynamic_deep_copy", || deep_copy(exec, &mut y, &dynamic));
    Ok(())
}
