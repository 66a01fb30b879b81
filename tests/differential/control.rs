//! Branches, loops, jumps, patterns and the order of evaluation.

programs! {
    tests: branches, short_circuits, nested_loops, loop_values, labelled_blocks, early_returns,
        ranges, ranges_at_limits, iterators, number_patterns, guards, nested_alternatives, let_forms, options,
        evaluation_order, scopes, closures;

    types {
        const LIMIT: i32 = 7;
    }

    code {
        pub fn branches(a: i32, b: i32) -> i32 {
            let mut x = if a < b { a } else if a == b { 100 } else { b * 2 };
            if a % 2 == 0 {
                if b > 3 { x += 7 } else if b < -3 { x -= 7 }
            } else {
                x = -x;
            }
            let late;
            if x > 0 { late = a } else { late = b }
            x * 64 + late
        }

        fn note(log: &mut i32, digit: i32, outcome: bool) -> bool {
            *log = *log * 10 + digit;
            outcome
        }

        pub fn short_circuits(a: i32, b: i32) -> i32 {
            let mut log = 0;
            let first = note(&mut log, 1, a > 0) && note(&mut log, 2, b > 0)
                || note(&mut log, 3, a < b);
            let second = note(&mut log, 4, a == 2) | note(&mut log, 5, first);
            let guarded = b != 0 && a / b > 1;
            log * 4 + second as i32 * 2 + guarded as i32
        }

        pub fn nested_loops(a: i32, b: i32) -> i32 {
            let mut sum = 0;
            'rows: for i in 0..a {
                let mut j = -1;
                'columns: while j < b {
                    j += 1;
                    for k in 0..4 {
                        match (i + j * 2 + k * 3) % 13 {
                            0 => continue,
                            5 => break,
                            7 => continue 'columns,
                            11 if j > 2 => continue 'rows,
                            12 if i > 9 => break 'rows,
                            _ => sum += i * j - k,
                        }
                    }
                    sum += 1;
                }
                sum ^= i;
            }
            sum
        }

        pub fn loop_values(a: i32, b: i32) -> i32 {
            let (mut n, mut steps) = (a.abs() + 1, 0);
            let (count, last) = 'outer: loop {
                let halvings = loop {
                    if steps > b * 3 { break 'outer (steps, n) }
                    if n % 2 == 1 { break steps }
                    (n, steps) = (n / 2, steps + 1);
                };
                if n == 1 { break (halvings, -1) }
                n = 3 * n + 1;
            };
            count * 1000 + last
        }

        pub fn labelled_blocks(a: i32, b: i32) -> i32 {
            let x = 'search: {
                let inner = 'inner: {
                    if a < 0 { break 'inner -a }
                    if b < 0 { break 'search b }
                    a + b
                };
                for i in 0..inner {
                    if i * i > b { break 'search i }
                }
                99
            };
            x + 'constant: { break 'constant 1000 }
        }

        fn first_divisor(n: i32, from: i32) -> Option<i32> {
            for d in from.max(2)..n {
                if n % d == 0 {
                    return Some(d);
                }
            }
            None
        }

        fn bump_unless_negative(x: &mut i32) {
            if *x < 0 { return }
            *x += 1;
        }

        pub fn early_returns(mut a: i32, b: i32) -> i32 {
            bump_unless_negative(&mut a);
            if a == b { return -1 }
            let sum = a + if b == LIMIT { return -2 } else { b };
            for round in 0..3 {
                if let Some(d) = first_divisor(sum + round, b) { return d * 10 + round }
            }
            sum
        }

        pub fn ranges(a: i32, b: i32) -> i64 {
            let mut hash = 0_i64;
            let mut mix = |x: i32| hash = (hash * 31 + x as i64) % 1_000_003;
            let step = (b.abs() % 4 + 1) as usize;
            for i in a..b { mix(i) }
            for i in a..=b { mix(i) }
            for i in (a..b).rev() { mix(i) }
            for i in (a..=b).rev().step_by(step) { mix(i) }
            for i in (a..b).step_by(step).rev() { mix(i) }
            for (n, i) in (a..b).step_by(3).enumerate().rev() { mix(n as i32 * i) }
            for (i, j) in (a..10).zip((0..b).rev()) { mix(i - 2 * j) }
            for (i, j) in (a..10).zip(0..b).rev() { mix(i - 2 * j) }
            let mut end = b;
            for i in 0..end { end -= 1; mix(i + end) }
            hash
        }

        pub fn ranges_at_limits(a: i32, b: i32) -> i64 {
            let (mut count, near) = (0_i64, (a + 9) as u8);
            for i in u8::MAX - near..=u8::MAX { count += i as i64 }
            for i in (i8::MIN..=i8::MAX).step_by((b + 10) as usize * 9) { count += i as i64 * 3 }
            for i in (i64::MIN..i64::MIN + near as i64).rev() { count += i & 7 }
            for i in (u64::MAX - near as u64..=u64::MAX).step_by(4) { count += (i & 15) as i64 }
            for i in (0..=near as usize).rev() { count -= i as i64 }
            for i in (0_u8..200).step_by(300) { count += i as i64 + 1 }
            count
        }

        pub fn iterators(a: i32, b: i32) -> i32 {
            let mut items = [a, b, a - b, a * b, 4];
            for (i, item) in items.iter_mut().enumerate() { *item += i as i32 }
            for item in &mut items { *item *= 2 }
            let dot: i32 = items.iter().zip(items.iter().rev()).map(|(x, y)| x * y).sum();
            let folded = (0..b).map(|i| i * a).fold(1, |hash, x| (hash * 3 + x) % 1009);
            let tests = items.iter().any(|&x| x == 8) as i32 * 2
                + items.iter().all(|x| *x > 0) as i32;
            let mut last = 0;
            for item in items { last = last / 2 + item }
            dot + folded * 7 + tests * 100_000 + last
        }

        pub fn number_patterns(a: i32, b: i32) -> i32 {
            let class = match a {
                i32::MIN..=-5 => 1,
                -4 | -2 | 0 => 2,
                LIMIT => 3,
                n @ 1..4 => n * 10,
                n @ (9 | 11..=13) => n,
                15.. => 5,
                _ => 6,
            };
            let pair = match (a > 0, b) {
                (true, 0) | (false, 1) => 1,
                (_, ..-3) => 2,
                (flag, n) => n + flag as i32,
            };
            let array = match [a % 2, b % 2, 1] {
                [0, .., last] => last,
                [x, 1, _] | [_, x, _] => x + 3,
            };
            let float = match a as f32 / 2.0 { 0.0 => 1, 1.0..=2.5 => 2, ..-1.0 => 3, _ => 4 };
            ((class * 32 + pair) * 8 + array) * 8 + float
        }

        pub fn guards(a: i32, b: i32) -> i32 {
            let mut log = 0;
            let arm = match (a, b) {
                (x, _) | (_, x) if note(&mut log, 1, x > 12) => x,
                (x, y) if note(&mut log, 2, x == y) => 50,
                (0, _) => 60,
                _ if matches!(b, 2..=4 | 8 if a < 0) => 70,
                _ => 80,
            };
            log * 100 + arm
        }

        fn half(n: i32) -> Option<i32> {
            if n % 2 == 0 && n != 0 { Some(n / 2) } else { None }
        }

        pub fn nested_alternatives(a: i32, b: i32) -> i32 {
            let mut log = 0;
            let first = match (Some((a, b)), a % 2) {
                (Some((n, _) | (_, n)), 0 | 1) if note(&mut log, 1, n > 5) => n,
                (Some((..4, _) | (_, ..4)), _) if note(&mut log, 2, false) => 0,
                _ => -1,
            };
            let mut pair = (a, b);
            match Some(&mut pair) {
                Some((n, _) | (_, n)) if *n < 0 => *n = 7,
                _ => {}
            }
            ((log * 32 + first) * 32 + pair.0) * 32 + pair.1
        }

        pub fn let_forms(a: i32, b: i32) -> i32 {
            let Some(mut x) = half(a) else { return -b };
            let mut count = 0;
            while let Some(next) = half(x) {
                x = next;
                count += 1;
            }
            if let Some(y) = half(b) && y > x && let Some(z) = half(y) {
                count += 100 * z;
            } else if let None = half(b) {
                count -= 50;
            }
            let ((p, q), [r, _]);
            ((p, q), [r, _]) = ((x, b), [a, b]);
            count + p * q - r
        }

        fn quarter_sum(a: i32, b: i32) -> Option<i32> {
            Some(half(half(a)?)? + half(b)?)
        }

        pub fn options(a: i32, b: i32) -> i32 {
            let (mut x, y) = (half(a), half(b));
            let chain = x.and_then(|x| half(x)).or(y).filter(|n| *n != 2).map(|n| n * 3);
            let tests = [x == y, x.is_none(), y.is_some_and(|n| n > 2), x.is_none_or(|n| n < 0)];
            if let Some(inner) = &mut x { *inner += 1 }
            let taken = x.take().unwrap_or_else(|| b);
            let nested = match (a > 3).then_some(y) { Some(Some(n)) => n, Some(None) => 20, None
                => 30 };
            let flags = tests.iter().fold(x.is_some() as i32, |flags, &test| flags * 2
                + test as i32);
            quarter_sum(a, b).unwrap_or(-1) + chain.map_or(9, |n| n) * 8 + taken * 64
                + nested * 512 + flags * 20_000
        }

        fn next(counter: &mut i32) -> i32 {
            *counter += 1;
            *counter
        }

        pub fn evaluation_order(a: i32, b: i32) -> i32 {
            let (mut x, mut items) = (a, [0; 4]);
            let sum = x + { x = b; x } * next(&mut x);
            let tuple = (x, next(&mut x), x);
            x += { x *= 2; 1 };
            let mut i = 0;
            items[next(&mut i) as usize] = next(&mut i) * 10;
            items[next(&mut i) as usize] += i;
            let less = next(&mut x) < next(&mut x);
            let copy = items;
            items[0] = 1000;
            sum + tuple.0 * 3 + tuple.1 * 5 + tuple.2 * 7 + x + copy[0] + copy[1] + copy[2] * 2
                + copy[3] * 4
                + items[0] + less as i32 * 10_000
        }

        pub fn scopes(a: i32, b: i32) -> i32 {
            let mut x = a;
            let before = x;
            {
                let x = x * 2;
                let a = x + b;
                if a > 30 { return a }
            }
            for x in 0..b { if x == a { return x + 500 } }
            let mut previous = 0;
            for i in 0..3 {
                let mut fresh = 1;
                fresh += i + previous;
                previous = x;
                x += fresh;
            }
            let x = x as f64 / 4.0;
            (x * 8.0) as i32 + before
        }

        fn twice(mut f: impl FnMut(i32) -> i32, x: i32) -> i32 {
            let once = f(x);
            f(once)
        }

        pub fn closures(mut a: i32, b: i32) -> i32 {
            let snapshot = move |x: i32| x + a;
            a += 100;
            let mut calls = 0;
            let counted = twice(|x| { calls += 1; if x < 0 { return -x } x * 2 }, b);
            let mut own = a;
            let mut counter = || { own += 1; own };
            let counts = counter() + counter() * 2 + own;
            let compose = |x| twice(|y| snapshot(y) + x, x);
            snapshot(1) + counted * 3 + calls + counts * 5 + compose(b)
        }
    }
}
