//! The kernel language: each construct gives on the backend what it gives in plain Rust.

#![allow(clippy::all, reason = "the constructs are tested for their own sake")]

mod common;

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

use common::*;
use granum::prelude::*;

/// Checks that a closure's body gives the same as a kernel and as plain Rust, for 40 indices.
macro_rules! same {
    ($exec:ident, |$i:ident| $body:expr) => {
        agree($exec, kernel!(|$i: usize| $body), |$i: usize| $body)?
    };
}

fn agree<T: Plain + PartialEq + Debug>(
    exec: &impl ExecutionSpace,
    kernel: impl Kernel<(usize,), Output = T>,
    plain: impl Fn(usize) -> T,
) -> Result<()> {
    let mut results = View::zeros(exec, "results", [40])?;
    exec.parallel_for(&mut results, kernel!(|i, result| *result = kernel.call(i)))?;
    assert_same(&results.to_vec()?, &(0..40).map(plain).collect::<Vec<_>>(), kernel.label());
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
struct Vector<T> {
    x: T,
    y: T,
}

#[device]
impl<T: Add<Output = T> + DeviceType> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl<T: Number> AddAssign<&Self> for Vector<T> {
    fn add_assign(&mut self, other: &Self) {
        *self = *self + *other;
    }
}

#[device]
impl Mul<Vector<f64>> for f64 {
    type Output = Vector<f64>;

    fn mul(self, Vector { x, y }: Vector<f64>) -> Vector<f64> {
        Vector { x: self * x, y: self * y }
    }
}

#[device]
impl<T: Real> Neg for &Vector<T> {
    type Output = Vector<T>;

    fn neg(self) -> Vector<T> {
        Vector { x: -self.x, y: -self.y }
    }
}

#[device]
impl<T> Index<usize> for Vector<T> {
    type Output = T;

    fn index(&self, axis: usize) -> &T {
        if axis == 0 { &self.x } else { &self.y }
    }
}

#[device]
impl<T> IndexMut<usize> for Vector<T> {
    fn index_mut(&mut self, axis: usize) -> &mut T {
        match axis {
            0 => &mut self.x,
            1 => &mut self.y,
            _ => unreachable!(),
        }
    }
}

#[device]
impl From<usize> for Vector<f64> {
    fn from(n: usize) -> Self {
        Self::new(n as f64, 1.0)
    }
}

#[device]
impl<T: Number> Vector<T> {
    const fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    fn transpose(&mut self) -> &mut Self {
        std::mem::swap(&mut self.x, &mut self.y);
        self
    }
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceType)]
enum Shape {
    #[default]
    Point,
    Circle(u32),
    Rectangle {
        width: u32,
        height: u32,
    },
}

#[device]
trait Area {
    const SCALE: u32 = 1;

    fn area(&self) -> u32;

    fn scaled(&self) -> u32 {
        Self::SCALE * self.area()
    }
}

#[device]
impl Area for Shape {
    const SCALE: u32 = 10;

    fn area(&self) -> u32 {
        match self {
            Self::Point | Self::Circle(0) => 0,
            Self::Circle(side) | Self::Rectangle { width: side, height: 1 } if *side > 20 => 1,
            Self::Circle(radius) => 3 * radius * radius,
            &Self::Rectangle { width, height } => width * height,
        }
    }
}

#[device]
impl Area for u32 {
    fn area(&self) -> u32 {
        *self
    }

    fn scaled(&self) -> u32 {
        self + 1
    }
}

#[device]
fn shape(i: usize) -> Shape {
    let n = i as u32;
    [Shape::default(), Shape::Circle(n - n.min(1)), Shape::Rectangle { height: n % 4, width: n }]
        [i % 3]
}

mod library {
    use granum::prelude::*;

    pub const PRIMES: [u8; 8] = [2, 3, 5, 7, 11, 13, 17, 19];

    #[device]
    pub fn horner<T: Number, const N: usize>(coefficients: &[T; N], x: T) -> T {
        coefficients.iter().rev().fold(T::ZERO, |sum, &c| sum * x + c)
    }

    #[device]
    pub fn repeat(times: usize, mut action: impl FnMut(usize)) {
        for time in 0..times {
            action(time);
        }
    }

    #[device]
    pub fn half(n: usize) -> Option<usize> {
        (n % 2 == 0).then(|| n / 2)
    }

    #[device]
    pub fn quarter(n: usize) -> Option<usize> {
        half(half(n)?)
    }

    #[device]
    pub fn insertion_sort<T: PartialOrd + Copy>(items: &mut [T]) {
        for end in 1..items.len() {
            let mut at = end;
            while at > 0 && items[at] < items[at - 1] {
                items.swap(at, at - 1);
                at -= 1;
            }
        }
    }
}

use library::*;

suite! {
    fn literals_take_their_types_from_their_uses(exec) {
        same!(exec, |i| {
            let (mask, mut count) = ((1 << 40) - 1, 0);
            count += 2;
            let wide: u64 = (i as u64) << 38 & mask;
            (wide, PRIMES[count], -128_i8, !0 as u16, (1 + 2) as f32 * 0.1, 1e-320_f64)
        });
    }

    fn loops_labels_and_jumps(exec) {
        same!(exec, |i| {
            let mut trace = 0_u64;
            let found = 'search: loop {
                'rows: for row in (0..i).rev().step_by(3) {
                    for column in 0..=row {
                        if column == 2 { continue }
                        if column > 4 { continue 'rows }
                        if row * column == 36 { break 'search row }
                        if trace % 97 == 5 { break 'rows }
                        trace = trace % 1000 * 7 + column as u64;
                    }
                }
                if trace % 2 == 1 { return (0, trace, 0) }
                trace += 1;
            };
            (found, trace, 'block: { if i > 20 { break 'block 1 } 2 })
        });
        same!(exec, |i| (250..=u8::MAX).map(|n| u32::from(n)).sum::<u32>() + (i as i8 - 20..3).rev().fold(0, |n, _| n + 1));
    }

    fn patterns(exec) {
        const LUCKY: usize = 7;
        same!(exec, |i| {
            let kind = match (i, i as i32 - 20) {
                (LUCKY, _) => 0,
                (n @ 0..=3, _) | (n @ 38.., _) => n,
                (_, -5..1) => 50,
                (_, 1 | 3) if i % 3 == 0 => 51,
                (.., _) => 52,
            };
            let [first, .., ref last] = PRIMES;
            let Some(mut eighth) = quarter(i).and_then(|n| half(n)) else { return (kind, 99, first) };
            while let Some(smaller) = half(eighth) && smaller > 0 {
                eighth = smaller;
            }
            (kind, eighth, *last)
        });
    }

    fn enums_traits_and_derived_order(exec) {
        same!(exec, |i| {
            let (a, b) = (shape(i), shape(i * 7 % 11));
            let order = match a.partial_cmp(&b) {
                Some(Ordering::Less) => 0,
                Some(other) => other as i8 + 1,
                None => 9,
            };
            (a.scaled(), Area::scaled(&a.area()), a == b, a >= b, order, matches!(a, Shape::Circle(5..)))
        });
        same!(exec, |i| {
            let order = i.cmp(&20);
            [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()]
        });
        let captured = [Some(shape(5)), None, Some(shape(4))];
        same!(exec, |i| captured[i % 3].map_or(77, |shape| shape.area()));
    }

    fn operators_of_structs(exec) {
        same!(exec, |i| {
            let mut v: Vector<f64> = i.into();
            v += &(0.5 * -&v);
            v[i % 2] *= 3.0;
            v.transpose().x += 1.0;
            let mut many = [Vector { y: 2.0, ..Default::default() }; 3];
            many[i % 3].transpose();
            (v + many[1], v[(i / 2) % 2], v == Vector::new(1.5, 0.0))
        });
    }

    fn arrays_and_references(exec) {
        same!(exec, |i| {
            let mut grid = [[0_usize; 3]; 2];
            grid[i % 2][i % 3] = i;
            let column = grid[1][1] % 3;
            grid[0][column] += 100;
            let (mut a, mut b) = (1, 2);
            *if i < 9 { &mut a } else { &mut b } += 10;
            (a, b) = (b, a);
            let mut scrambled: [usize; 6] = std::array::from_fn(|k| (k + i) * 37 % 11);
            insertion_sort(&mut scrambled);
            for (k, (item, prime)) in scrambled.iter_mut().zip(PRIMES).enumerate() {
                *item += k * usize::from(prime);
            }
            let late;
            if i % 2 == 0 { late = &grid[0] } else { late = &grid[1] }
            (grid, *late, [a, b], scrambled, horner(&[1.0, 0.5, 0.25], i as f32))
        });
    }

    fn closures_capture_by_reference_or_by_copy(exec) {
        same!(exec, |i| {
            let mut total = i;
            let at_start = move || total;
            repeat(i % 5, |time| total += time * at_start());
            let twice = |f: &mut usize| *f *= 2;
            twice(&mut total);
            (total, at_start())
        });
    }

    fn evaluation_order_is_rusts(exec) {
        same!(exec, |i| {
            let mut n = i;
            let first = n + { n += 5; n } * 2;
            let skipped = i > 10 && { n *= 3; n % 2 == 0 } || { n += 1; false };
            n += n;
            (first, skipped, n)
        });
    }

    fn a_shadowed_name_means_what_it_means_in_rust(exec) {
        macro_rules! with_own_x {
            ($i:ident, $outer:expr) => {
                kernel!(|$i: usize| { let x = 1000; x + $outer })
            };
        }
        let x = 5;
        agree(exec, with_own_x!(i, x * i), |i| 1000 + 5 * i)?;
        same!(exec, |i| {
            let (half, r#for, größe) = (|n: usize| n + x, i, 2);
            let x = half(r#for) * größe;
            x + library::half(i).unwrap_or(0)
        });
    }

    fn a_type_may_have_the_name_of_a_standard_trait(exec) {
        #[derive(Clone, Copy, DeviceType)]
        struct Index(usize);

        #[device]
        impl Index {
            fn after(i: usize) -> Self {
                Self(i + 1)
            }
        }
        same!(exec, |i| Index::after(i).0);
    }

    fn integers_wrap_in_every_build(exec) {
        let wrapped = kernel!(|i: usize| {
            let n = i as u8;
            (n * 100 - 7, -(i8::MIN + n as i8), i32::MIN / (n as i32 % 2 * 2 - 1), 1_u32 << i)
        });
        agree(exec, wrapped, |i| {
            let n = i as u8;
            let negated = i8::MIN.wrapping_add(n as i8).wrapping_neg();
            (n.wrapping_mul(100).wrapping_sub(7), negated, i32::MIN, 1_u32.wrapping_shl(i as u32))
        })?;
    }
}
