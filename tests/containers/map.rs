//! `UnorderedMap`, against `BTreeMap`.

use std::collections::{BTreeMap, BTreeSet};

use granum::algorithms::containers::Insertion;

use crate::*;

/// An edge is the same in both directions. Its id takes three of the table's words.
#[derive(Clone, Copy, DeviceType)]
struct Edge(i64, i64, bool);

#[device]
impl MapKey for Edge {
    type Id = ([i64; 2], bool);

    fn id(self) -> ([i64; 2], bool) {
        ([self.0.min(self.1), self.0.max(self.1)], self.2)
    }
}

type Map<E> = UnorderedMap<u64, u32, <E as granum::space::Backend>::Memory>;

/// Gives each key its low bits as its value. Returns how many were new, and how many failed.
fn insert<E: ExecutionSpace>(exec: &E, map: &mut Map<E>, keys: &[u64]) -> Result<(usize, usize)> {
    let (keys, map) = (View::from_slice(exec, "keys", keys)?, map.inserter());
    let insert = kernel!(|i: usize| {
        let insertion = map.try_insert(keys[i], keys[i] as u32);
        (usize::from(insertion == Insertion::New), usize::from(insertion == Insertion::Failed))
    });
    exec.parallel_reduce(0..keys.len(), (Sum, Sum), insert)
}

fn erase<E: ExecutionSpace>(exec: &E, map: &mut Map<E>, keys: &[u64]) -> Result<usize> {
    let keys = View::from_slice(exec, "keys", keys)?;
    map.erase_with(exec, |map| {
        let erase = kernel!(|i: usize| usize::from(map.erase(keys[i]) == Some(keys[i] as u32)));
        exec.parallel_reduce(0..keys.len(), Sum, erase)
    })
}

/// Checks that of `all` keys it has just the `expected`.
fn check<E: ExecutionSpace>(
    exec: &E,
    map: &Map<E>,
    all: &[u64],
    expected: &BTreeSet<u64>,
) -> Result<()> {
    let pairs: Vec<_> = expected.iter().map(|&key| (key, key as u32)).collect();
    assert_same(&sorted(map.to_vec()?), &pairs, "entries");
    assert_eq!(map.len(exec)?, expected.len());
    let keys = View::from_slice(exec, "keys", all)?;
    let mut found = View::zeros(exec, "found", [all.len()])?;
    let search = kernel!(|i: usize, is: &mut bool| {
        *is = map.get(keys[i]) == Some(keys[i] as u32);
        assert!(map.contains(keys[i]) == *is);
    });
    exec.parallel_for(&mut found, search)?;
    let present: Vec<_> = all.iter().map(|key| expected.contains(key)).collect();
    assert_same(&found.to_vec()?, &present, "searches");
    Ok(())
}

suite! {
    fn a_map_follows_rounds_of_insertions_and_erasures(exec) {
        let (mut rng, len) = (rng(6), size(exec, 20_000));
        // Each key has a twin that differs only in the slot's second word.
        let halves = samples::<u64>(&mut rng, len / 2 - 2).into_iter().chain([0, u64::MAX]);
        let all: Vec<_> = halves.flat_map(|key| [key, key ^ 1 << 63]).collect();
        let (mut map, mut model) = (Map::<E>::new(exec, "map", len)?, BTreeSet::new());
        for round in 0..6 {
            let keys: Vec<_> = (0..2 * len).map(|_| all[rng.random_range(0..len)]).collect();
            if round % 2 == 0 {
                let new = keys.iter().filter(|&&key| model.insert(key)).count();
                assert_eq!(insert(exec, &mut map, &keys)?, (new, 0));
            } else {
                let gone = keys[..len].iter().filter(|key| model.remove(key)).count();
                assert_eq!(erase(exec, &mut map, &keys[..len])?, gone);
            }
            check(exec, &map, &all, &model)?;
        }
    }

    fn a_full_map_reports_failures_and_can_be_mended_and_grown(exec) {
        let all: Vec<u64> = (0..1000).collect();
        let mut map = Map::<E>::new(exec, "map", 0)?;
        let slots = map.slots();
        assert_eq!(insert(exec, &mut map, &all)?, (slots, all.len() - slots));
        assert_eq!(map.failed_inserts()?, all.len() - slots);
        let mut model: BTreeSet<_> = map.to_vec()?.iter().map(|entry| entry.0).collect();
        check(exec, &map, &all, &model)?;

        let gone: Vec<_> = model.extract_if(.., |key| key % 9 == 0).collect();
        assert_eq!(erase(exec, &mut map, &gone)?, gone.len());
        check(exec, &map, &all, &model)?;
        map.rehash(exec, 0)?;
        check(exec, &map, &all, &model)?;
        map.rehash(exec, all.len())?;
        assert_eq!(insert(exec, &mut map, &all)?, (all.len() - model.len(), 0));
        assert_eq!(map.failed_inserts()?, 0);
        check(exec, &map, &all, &all.iter().copied().collect())?;
    }

    fn struct_keys_accumulate_in_a_graph(exec) {
        let mut rng = rng(7);
        let mut end = || [i64::MIN, -1, 0, 1, 2, i64::MAX][rng.random_range(0..6)];
        let edges: Vec<_> = (0..size(exec, 100_000)).map(|i| Edge(end(), end(), i % 2 == 0)).collect();
        let mut expected = BTreeMap::new();
        edges.iter().for_each(|edge| *expected.entry(edge.id()).or_insert(0.0) += 3.0);

        let edges = View::from_slice(exec, "edges", &edges)?;
        let mut weights = UnorderedMap::new(exec, "weights", expected.len())?;
        let graph = exec.capture(|exec| {
            weights.clear(exec)?;
            let sums = weights.atomic();
            exec.parallel_for(0..edges.len(), kernel!(|i| { sums.fetch_add(edges[i], 1.0); }))?;
            weights.for_each(exec, kernel!(|_: Edge, weight: &mut f32| *weight *= 3.0))
        })?;
        graph.replay()?;
        graph.replay()?;
        let found = weights.to_vec()?;
        assert_eq!(found.len(), expected.len());
        assert_eq!(BTreeMap::from_iter(found.iter().map(|(edge, sum)| (edge.id(), *sum))), expected);
    }

    fn a_set_that_is_full_faults(exec) {
        let mut set = UnorderedSet::<i16, _>::new(exec, "set", 100)?;
        let mut fill = |distinct: usize| {
            let set = set.inserter();
            let insert = kernel!(|i: usize| u32::from(set.insert(-((i % distinct) as i16), ())));
            exec.parallel_reduce(0..1000, Sum, insert)
        };
        assert_eq!(fill(100)?, 100);
        expect_error(exec, fill(1000), "the map is full");
    }
}
