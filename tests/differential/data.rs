//! Structs, enums, tuples, arrays and references.

use granum::f16;
use granum::prelude::*;

programs! {
    tests: structs, operators, derived_traits, discriminants, payloads, state_machine, arrays,
        array_methods, nested_arrays, constant_tables, sorting, references, chosen_references, tuples;

    types {
        use std::cmp::Ordering;
        use std::ops::{Add, AddAssign, Mul, Neg};

        #[device]
        #[derive(Clone, Copy, Default, PartialEq, PartialOrd, DeviceType)]
        pub struct Vector { x: f32, y: f32 }

        #[derive(Clone, Copy, DeviceType)]
        pub struct Body { position: Vector, history: [i16; 3], alive: bool, id: Id }

        #[device]
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
        pub struct Id(u8, i64);

        #[device]
        #[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
        #[repr(i8)]
        pub enum Sign { Plus = 5, Zero = 0, Minus = -3 }

        #[device]
        #[derive(Clone, Copy, Default, PartialEq, PartialOrd, DeviceType)]
        pub enum Shape { #[default] Point, Circle(f64), Grid { rows: i32, columns: u8 },
            Signed(Sign, Id) }

        #[derive(Clone, Copy, DeviceType)]
        pub enum Axis { X, Y }

        const PRIMES: [u16; 6] = [2, 3, 5, 7, 11, 13];
        const CORNERS: [Vector; 3] =
            [Vector { x: -0.0, y: 1.5 }, Vector { x: 2.25, y: -4.0 }, Vector { x: 1e10, y: 0.125 }];
        const WEIGHTS: [[i8; 2]; 3] = [[1, -2], [3, -4], [-128, 127]];
    }

    code {
        impl Vector {
            const UNIT: Self = Self { x: 1.0, y: 1.0 };

            fn new(x: i32, y: i32) -> Self { Self { x: x as f32, y: y as f32 } }
            fn dot(self, other: Self) -> f32 { self.x * other.x + self.y * other.y }
            fn flip(&mut self) -> &mut Self { (self.x, self.y) = (self.y, self.x); self }
            fn along(&mut self, axis: Axis) -> &mut f32 {
                match axis { Axis::X => &mut self.x, Axis::Y => &mut self.y }
            }
        }

        impl Add for Vector {
            type Output = Self;
            fn add(self, other: Self) -> Self { Self { x: self.x + other.x, y: self.y + other.y } }
        }

        impl AddAssign for Vector {
            fn add_assign(&mut self, other: Self) { *self = *self + other }
        }

        impl Mul<f32> for Vector {
            type Output = Self;
            fn mul(self, factor: f32) -> Self { Self { y: self.y * factor, x: self.x * factor } }
        }

        impl Neg for Vector {
            type Output = Self;
            fn neg(self) -> Self { self * -1.0 }
        }

        impl From<i32> for Id {
            fn from(n: i32) -> Self { Id((n & 3) as u8, (n >> 2) as i64) }
        }

        pub fn structs(a: i32, b: i32) -> f32 {
            let first = Body { id: a.into(), alive: a < b, history: [1, 2, 3],
                position: Vector::new(a, b) };
            let mut second = Body { alive: !first.alive, id: Id::from(b), ..first };
            second.position.flip().flip().flip().x += 0.5;
            second.history[second.id.0 as usize % 3] -= a as i16;
            let Body { position: Vector { x, y: height }, history: [oldest, ..], id: Id(_, serial),
                .. } =
                if first.alive { first } else { second };
            x * 100.0 + height + oldest as f32 * 1e4 + serial as f32 / 8.0
                + second.position.dot(first.position)
        }

        pub fn operators(a: i32, b: i32) -> f32 {
            let mut v = -Vector::new(a, b) * 0.3 + Vector::UNIT;
            for _ in 0..b { v += v * 0.1 + -Vector::UNIT }
            v.dot(Vector::new(3, -7))
        }

        fn code(order: Option<Ordering>) -> i32 {
            match order { None => 0, Some(Ordering::Less) => 1, Some(Ordering::Equal) => 2,
                Some(_) => 3 }
        }

        pub fn derived_traits(a: i32, b: i32) -> i32 {
            let (p, q) = (Id::from(a), Id::from(b));
            let u = Vector { x: if a == 3 { f32::NAN } else { (a / 4) as f32 }, y: b as f32 };
            let v = Vector::new(b / 4, a);
            let tests = [
                p == q, p < q, p >= q, p.max(q) == p, u == v, u != v, u <= v, u > v,
                u == Vector::default(),
                shape(a) == shape(b), shape(a) < shape(b), shape(a) == Shape::default(),
                sign(a) < sign(b),
            ];
            let order = p.cmp(&q).reverse().then(a.cmp(&0));
            tests.iter().fold(code(u.partial_cmp(&v)) * 4 + code(Some(order)), |all,
                &test| all * 2 + test as i32)
        }

        fn sign(n: i32) -> Sign {
            match n.cmp(&0) { Ordering::Less => Sign::Minus, Ordering::Equal => Sign::Zero,
                Ordering::Greater => Sign::Plus }
        }

        pub fn discriminants(a: i32, b: i32) -> i64 {
            sign(a) as i64 * 1000 + sign(b) as u8 as i64 + Sign::Minus as i64
                + (sign(a) != Sign::Zero) as i64
        }

        fn shape(n: i32) -> Shape {
            match n.rem_euclid(4) {
                0 => Shape::Point,
                1 => Shape::Circle(n as f64 / 8.0),
                2 => Shape::Grid { columns: 3, rows: n },
                _ => Shape::Signed(sign(n - 3), Id::from(n)),
            }
        }

        pub fn payloads(a: i32, b: i32) -> f64 {
            let mut shapes = [shape(a), shape(b), Shape::Point];
            match &mut shapes[(a & 1) as usize] {
                Shape::Circle(radius) => *radius *= 2.0,
                Shape::Grid { rows, columns } if *rows > 0 => *columns += *rows as u8,
                other => *other = shape(a + b),
            }
            let mut sum = 0.0;
            for shape in shapes {
                sum = sum * 16.0 + match shape {
                    Shape::Point => 0.5,
                    Shape::Circle(radius) => radius,
                    Shape::Grid { rows: 2, .. } => -1.0,
                    Shape::Grid { rows, columns } => (rows * columns as i32) as f64,
                    Shape::Signed(Sign::Minus | Sign::Zero, _) => -2.0,
                    Shape::Signed(_, Id(low, high)) => (low as i64 + high) as f64,
                };
            }
            sum
        }

        pub fn state_machine(a: i32, b: i32) -> i32 {
            let (mut state, mut best) = (Shape::Point, None);
            for step in 0..b {
                state = match state {
                    Shape::Point => shape(a + step),
                    Shape::Circle(radius)
                        => Shape::Grid { rows: (radius * 8.0) as i32, columns: 1 },
                    Shape::Grid { rows, .. } if rows > 10 => break,
                    Shape::Grid { rows, .. } => { best = Some((step, rows)); Shape::Point }
                    Shape::Signed(..) => continue,
                };
            }
            best.map_or(-1, |(step, rows)| step * 100 + rows) * 2
                + matches!(state, Shape::Point) as i32
        }

        pub fn array_methods(a: i32, b: i32) -> i64 {
            let (mut items, mut filled) = ([a, b, 3, -4, 5].map(|x| x % 7), [0; 3]);
            items.reverse();
            filled.fill(b % 5);
            let (count, mut digits) = (a as usize % 7, 0);
            items.iter().skip(count).take(2).for_each(|x| digits = digits * 10 + x);
            [
                digits,
                items.iter().product(),
                filled.iter().copied().sum(),
                items.iter().position(|x| *x == b % 7).map_or(-1, |at| at as i32),
                items.iter().copied().find(|x| *x > a % 9).unwrap_or(-9),
                i32::from(items.contains(&2)),
                (0..6).skip(count).rev().fold(0, |number, x| number * 6 + x),
                (0..6).take(count).rev().fold(0, |number, x| number * 6 + x),
            ].iter().fold(0, |hash: i64, &part: &i32| hash * 131 + i64::from(part))
        }

        pub fn arrays(a: i32, b: i32) -> i32 {
            let mut counts = [0_u8; 7];
            for i in 0..a + b { counts[(i * i) as usize % counts.len()] += 1 }
            let squares: [i32; 7] = std::array::from_fn(|i| counts[i] as i32 * i as i32);
            let chosen = if a > b { squares } else { [a; 7] };
            let nothing: [i32; 0] = [];
            total(&chosen) + total(&[a, b]) * 1000 + total(&nothing) + (squares == [0; 7]) as i32
        }

        fn total(items: &[i32]) -> i32 {
            let mut sum = 0;
            for i in 0..items.len() { sum += items[i] * (i as i32 + 1) }
            sum
        }

        pub fn nested_arrays(a: i32, b: i32) -> f32 {
            let (i, j) = (a.rem_euclid(3) as usize, b.rem_euclid(2) as usize);
            let mut grid = [[Vector::UNIT; 2]; 3];
            grid[i][j].y = b as f32;
            grid[(i + 1) % 3] = grid[i];
            grid[2][1 - j] += Vector::new(a, 2);
            grid.swap(0, i);
            let mut sum = 0.0;
            for row in &grid { for cell in row { sum = sum * 1.5 + cell.x - cell.y } }
            sum
        }

        pub fn constant_tables(a: i32, b: i32) -> f32 {
            let (i, j) = (a.rem_euclid(3) as usize, b.rem_euclid(2) as usize);
            let mut primes = PRIMES;
            primes[i] = 1;
            CORNERS[i].x * (PRIMES[i + j] + primes[j]) as f32 + CORNERS[j].y * WEIGHTS[i][j] as f32
        }

        pub fn sorting(a: i32, b: i32) -> i64 {
            let mut items: [Id; 6] = std::array::from_fn(|i| Id::from((a * i as i32 + b) % 11));
            for end in 1..items.len() {
                let mut i = end;
                while i > 0 && items[i - 1] > items[i] {
                    items.swap(i - 1, i);
                    i -= 1;
                }
            }
            items.iter().fold(0, |hash, id| hash * 37 + id.0 as i64 * 8 + id.1)
        }

        pub fn references(mut a: i32, mut b: i32) -> i32 {
            std::mem::swap(&mut a, &mut b);
            let old = std::mem::replace(&mut a, b + 1);
            let mut pair = (a, [b, old]);
            let (first, [_, last]) = &mut pair;
            let twice = &mut *last;
            *twice += *first;
            let (ref mut head, ref tail) = pair;
            *head -= tail[1];
            let deep = &&pair;
            deep.0 * 10_000 + deep.1[0] * 100 + (**deep).1[1]
        }

        fn larger<'a>(a: &'a mut i32, b: &'a mut i32) -> &'a mut i32 {
            if *a > *b { a } else { b }
        }

        pub fn chosen_references(mut a: i32, mut b: i32) -> f32 {
            let mut items = [1, 2, 3];
            let i = a.rem_euclid(3) as usize;
            for _ in 0..3 { *larger(larger(&mut a, &mut items[i]), &mut b) -= 4 }
            let mut v = Vector::new(a, b);
            *v.along(if a < b { Axis::X } else { Axis::Y }) *= 3.0;
            v.x * 100.0 + v.y + total(&items) as f32 / 64.0
        }

        pub fn tuples(a: i32, b: i32) -> i32 {
            let mut t = ((a, b as u8), (), (a < b, b as f64));
            (t.0.0, t.2.1) = (t.2.1 as i32, t.0.0 as f64);
            let (_, .., (flag, x)) = t;
            let (p, q) = ((a / 3, b), (b / 3, a));
            t.0.0 * 1000 + x as i32 * 16 + flag as i32 * 8 + (p < q) as i32 * 4 + (p == q) as i32
                + t.0.1 as i32
        }
    }
}

/// Padding, reordered fields and every alignment.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Mixed {
    flag: bool,
    wide: f64,
    half: f16,
    bytes: [u8; 3],
    pair: (i8, u32),
    colour: Colour,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Colour {
    Red = 0,
    Green = 300,
    Blue = -2,
}

#[device]
fn blend(a: Mixed, b: Mixed) -> Mixed {
    Mixed {
        flag: a.flag != b.flag,
        wide: a.wide + b.wide,
        half: a.half * b.half,
        bytes: [a.bytes[2], b.bytes[1], a.bytes[0]],
        pair: (a.pair.0 - b.pair.0, a.pair.1 ^ b.pair.1),
        colour: if a.flag { a.colour } else { b.colour },
    }
}

#[test]
fn structs_keep_their_layout_in_views_and_arguments() -> granum::Result<()> {
    fn on_device(
        exec: &impl ExecutionSpace,
        items: &[Mixed],
        other: Mixed,
    ) -> granum::Result<Vec<Mixed>> {
        let mut view = View::from_slice(exec, "items", items)?;
        exec.parallel_for(&mut view, kernel!(|_, item| *item = blend(*item, other)))?;
        view.to_vec()
    }
    let items: Vec<_> = (0..100_u8)
        .map(|n| Mixed {
            flag: n % 2 == 1,
            wide: f64::from(n) * 1e100,
            half: f16::from(n),
            bytes: [n, !n, n / 3],
            pair: (-(n as i8), u32::from(n) << 24),
            colour: [Colour::Red, Colour::Green, Colour::Blue][usize::from(n) % 3],
        })
        .collect();
    let expected: Vec<_> = items.iter().map(|&item| blend(item, items[5])).collect();
    assert_eq!(granum::with_backend!(|exec| on_device(exec, &items, items[5]))?, expected);
    Ok(())
}
