//! `Bitset`.

use crate::*;

suite! {
    fn bits_are_set_reset_counted_and_found(exec) {
        for len in [0, 1, 64, 65, size(exec, 100_003)] {
            let mut bits = Bitset::new(exec, "bits", len)?;
            assert_eq!((bits.count(exec)?, bits.find(exec, true)?), (0, None));
            bits.fill(exec, true)?;
            assert_eq!((bits.count(exec)?, bits.find(exec, false)?), (len, None));

            // Two lanes try each change, and one makes it.
            let is_set = kernel!(|i: usize| i % 97 == 63);
            let expected: Vec<_> = (0..len).map(|i| is_set.run((i,))).collect();
            let ones = expected.iter().filter(|&&bit| bit).count();
            let change = |bits: &mut Bitset<_>| {
                let bits = bits.atomic();
                exec.parallel_reduce(0..2 * len, Sum, kernel!(|lane| {
                    let i = lane / 2;
                    let is_changed = if is_set.call(i) { bits.set(i) } else { bits.reset(i) };
                    assert!(bits.test(i) == is_set.call(i));
                    usize::from(is_changed)
                }))
            };
            assert_eq!(change(&mut bits)?, len - ones);
            bits.fill(exec, false)?;
            assert_eq!(change(&mut bits)?, ones);
            assert_same(&bits.to_vec()?, &expected, len);
            assert_eq!(bits.count(exec)?, ones);
            assert_eq!(bits.find(exec, true)?, expected.iter().position(|&bit| bit));

            let mut others = View::zeros(exec, "others", [len])?;
            let find = kernel!(|i: usize, other: &mut usize| {
                *other = bits.find_from(i, !bits.test(i)).unwrap_or(len);
            });
            exec.parallel_for(&mut others, find)?;
            let other = |i: usize| (i..len).find(|&j| expected[j] != expected[i]).unwrap_or(len);
            assert_same(&others.to_vec()?, &(0..len).map(other).collect::<Vec<_>>(), len);
            let launched = exec.parallel_for(&mut View::zeros(exec, "more", [len + 1])?, find);
            expect_error(exec, launched, &format!("index {len} is out of range"));
        }
    }
}
