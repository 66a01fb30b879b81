//! `deep_copy` between layouts, instances, devices and backends.

use granum::prelude::*;
use granum::{AnySpace, devices};

use crate::common::*;
use crate::{counting, indices, suite};

/// Copies a strided part of a view on `from` into one on `to`, through `exec`.
fn cross(
    exec: &impl ExecutionSpace,
    to: &impl ExecutionSpace,
    from: &impl ExecutionSpace,
) -> Result<()> {
    let mut source = counting(from, [3, 4, 2], RowMajor)?;
    source.subview_mut::<3>((..1, .., ..))?.fill(from, 50)?;
    let mut target = counting(to, [3, 2, 2], ColumnMajor)?;
    deep_copy(
        exec,
        &mut target.slice_along_mut(0, ..2)?,
        &source.subview((..2, Step(.., 2), ..))?,
    )?;
    assert_eq!(target.to_vec()?, [50, 50, 50, 50, 9, 10, 13, 14, 9, 10, 11, 12]);
    Ok(())
}

suite! {
    fn every_shape_survives_a_change_of_order(exec) {
        let mut rng = rng(5);
        let mut shapes = vec![[1, 64, 64], [1, 65, 129], [2, 1, 3000], [3000, 1, 3], [17, 19, 23], [500, 3, 3]];
        let more = if is_reduced(exec) { 0 } else { 12 };
        shapes.extend((0..more).map(|_| [150, 40, 150].map(|most| rng.random_range(1..most))));
        for extents @ [l, m, n] in shapes {
            let rows = counting(exec, extents, RowMajor)?;
            let mut columns = View::zeros_in(exec, "columns", [2 * l, m + 1, n], ColumnMajor)?;
            deep_copy(exec, &mut columns.subview_mut((Step(1.., 2), ..m, ..))?, &rows)?;
            let expected = indices(columns.extents()).map(|[i, j, k]| {
                if i % 2 == 1 && j < m { ((i / 2 * m + j) * n + k + 1) as u32 } else { 0 }
            });
            let (expected, host): (Vec<_>, _) = (expected.collect(), columns.to_host()?);
            let found: Vec<_> = indices(host.extents()).map(|index| host.host()[index]).collect();
            assert_same(&found, &expected, extents);

            let mut back = View::zeros(exec, "back", columns.extents())?;
            deep_copy(exec, &mut back, &columns)?;
            assert_same(&back.to_vec()?, &expected, extents);
        }
    }

    fn elements_of_any_size_are_transposed(exec) {
        fn check<T: Plain + PartialEq + std::fmt::Debug>(exec: &impl ExecutionSpace, item: fn(usize) -> T) -> Result<()> {
            let items: Vec<_> = (0..70 * 201).map(item).collect();
            let mut columns = View::zeros_in(exec, "columns", [70, 201], ColumnMajor)?;
            deep_copy(exec, &mut columns, &ViewRef::from_shape(&items, [70, 201], RowMajor)?)?;
            assert_same(&columns.to_vec()?, &items, size_of::<T>());
            Ok(())
        }
        check(exec, |i| (i % 251) as u8)?;
        check(exec, |i| (i as u8, [i as f64, -1.0]))?;
        check(exec, |i| [i as u64, 1, 2, 3, 4])?;
    }

    fn copies_cross_instances_devices_and_backends(exec) {
        cross(exec, &exec.instance()?, &exec.instance()?)?;
        // Starting a backend is slow, so only the one under test brings its other devices.
        let own = exec.properties();
        let count = devices().find(|(name, _)| *name == own.backend).map_or(Ok(Vec::new()), |(_, all)| all)?.len();
        let mut others = vec![format!("{}:{}", own.backend, (own.ordinal + 1) % count), "rayon".into()];
        others.extend((cfg!(feature = "vulkan") && own.backend != "vulkan").then(|| "vulkan".into()));
        for name in others {
            let other = match AnySpace::named(&name) {
                Err(Error::Unavailable { backend: "vulkan", .. }) => continue,
                other => other?,
            };
            println!("{name}");
            with_backend!(other, |other| cross(exec, other, exec).and_then(|()| cross(exec, exec, other)))?;
        }
    }
}
