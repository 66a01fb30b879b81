//! The flat radix sort: the cases of Kokkos's suite here, and the others in `sort/`.

#[path = "sort/arguments.rs"]
mod arguments;
#[path = "sort/checks.rs"]
mod checks;
mod common;
#[path = "sort/paths.rs"]
mod paths;
#[path = "sort/team.rs"]
mod team;

use checks::*;
use common::*;
use granum::prelude::*;

/// Counts the keys that are less than the one before them, and sums all.
#[derive(Clone, Copy, DeviceType)]
struct Audit<'a, M: MemorySpace> {
    keys: ViewRef<'a, u32, 1, M>,
}

#[device]
impl<M: MemorySpace> Audit<'_, M> {
    fn call(&self, i: usize) -> (usize, f64) {
        ((i > 0 && self.keys[i] < self.keys[i - 1]) as usize, self.keys[i] as f64)
    }
}

fn audit<E: ExecutionSpace>(exec: &E, keys: &View<u32, 1, E::Memory>) -> Result<(usize, f64)> {
    exec.parallel_reduce(0..keys.len(), (Sum, Sum), Audit { keys: keys.view() })
}

fn check_extremes<K: Key>(exec: &impl ExecutionSpace, least: K, greatest: K) -> Result<()> {
    let borrowed = [greatest, least];
    let mut keys = View::from_view(exec, "keys", &ViewRef::from(&borrowed[..]))?;
    sort(exec, &mut keys)?;
    assert_eq!(keys.to_vec()?, [least, greatest]);
    Ok(())
}

suite! {
    fn a_cube_of_keys_loses_its_descents_and_keeps_its_sum(exec) {
        let len = if is_reduced(exec) { 171 * 171 } else { 171 * 171 * 171 };
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [len])?;
        keys.fill(exec, 1)?;
        sort(exec, &mut keys)?;
        assert_eq!(audit(exec, &keys)?, (0, len as f64));

        fill_random(exec, &mut keys, 1931)?;
        let (mut expected, before) = (keys.to_vec()?, audit(exec, &keys)?);
        sort(exec, &mut keys)?;
        let after = audit(exec, &keys)?;
        assert!(before.0 > len / 3 && after.0 == 0, "descents: {before:?}, then {after:?}");
        assert!((after.1 / before.1 - 1.0).abs() < 1e-10, "sums: {before:?}, then {after:?}");
        expected.sort_unstable();
        assert_same(&keys.to_vec()?, &expected, "cube");
    }

    fn a_dynamic_view_sorts_over_any_range(exec) {
        let len = 171 * 171;
        let mut keys = DynamicView::<u32, _>::new(exec, "keys", 1024, 2 * len)?;
        keys.resize(exec, len)?;
        let mut flat = View::zeros(exec, "flat", [len])?;
        flat.fill(exec, 1)?;
        let ranges = [0..len, 0..len, 1000..1050, 1023..20_481, len - 5000..len, 2048..2048];
        for (round, range) in ranges.into_iter().enumerate() {
            if round > 0 {
                fill_random(exec, &mut flat, 1930 + round as u64)?;
            }
            let (mut expected, before) = (flat.to_vec()?, audit(exec, &flat)?);
            deep_copy(exec, &mut keys, &flat)?;
            sort(exec, keys.slice_mut(range.clone())?)?;
            deep_copy(exec, &mut flat, &keys)?;
            let after = audit(exec, &flat)?;
            assert_eq!(after.0 == 0, range.len() == len, "descents in {range:?}");
            assert!((after.1 / before.1 - 1.0).abs() < 1e-10, "sums: {before:?}, then {after:?}");
            expected[range.clone()].sort_unstable();
            assert_same(&flat.to_vec()?, &expected, range);
        }
    }

    fn the_least_integer_sorts_through_a_mirror(exec) {
        let mut keys = View::<i64, 1, _>::zeros(exec, "keys", [9])?;
        let mut mirror = keys.mirror()?;
        deep_copy(exec, &mut mirror, &ViewRef::from(&[i64::MIN, 0, 3, 2, 1, 3, 6, 4, 3][..]))?;
        deep_copy(exec, &mut keys, &mirror)?;
        sort(exec, &mut keys)?;
        deep_copy(exec, &mut mirror, &keys)?;
        assert_eq!(mirror.to_vec()?, [i64::MIN, 0, 1, 2, 3, 3, 3, 4, 6]);
    }

    fn every_type_orders_its_extremes(exec) {
        macro_rules! each {
            ($($ty:ty),*) => { $(check_extremes(exec, <$ty>::MIN, <$ty>::MAX)?;)* };
        }
        each!(u8, u32, i64, f16, f32);
        if !skips_rows(exec) {
            each!(i8, i16, u16, i32, u64, isize, usize, bf16, f64);
        }
    }

    fn an_empty_view_sorts_on_any_space(exec) {
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [0])?;
        sort(exec, &mut keys)?;
        sort(&E::of(&keys)?, &mut keys)?;
        assert_eq!(keys.to_vec()?, []);
    }
}
