//! Generic functions and types, const generics and traits.

programs! {
    tests: instantiations, const_generics, traits, associated_items, generic_types, callbacks,
        same_names;

    types {
        use std::ops::{Add, Mul};

        #[derive(Clone, Copy, DeviceType)]
        pub struct Complex<T>(T, T);

        #[derive(Clone, Copy, DeviceType)]
        pub struct Stack<T, const N: usize> { items: [T; N], len: usize }

        #[derive(Clone, Copy, DeviceType)]
        pub enum Either<L, R> { Left(L), Right(R) }

        #[derive(Clone, Copy, DeviceType)]
        pub struct Square(i32);

        #[derive(Clone, Copy, DeviceType)]
        pub struct Rectangle { width: i32, height: i32 }
    }

    code {
        fn polynomial<T: Copy + Add<Output = T> + Mul<Output = T>>(x: T, c: T) -> T {
            (x * x + c) * x + c
        }

        fn largest<T: PartialOrd + Copy, const N: usize>(items: [T; N]) -> T {
            let mut best = items[0];
            for item in items { if item > best { best = item } }
            best
        }

        pub fn instantiations(a: i32, b: i32) -> f64 {
            polynomial(a, b) as f64
                + polynomial(a as f32 / 3.0, b as f32) as f64
                + polynomial::<f64>(a as f64 / 3.0, 0.1)
                + largest([a as u8, b as u8]) as f64 * largest([a as i8, b as i8, 0]) as f64
        }

        fn transpose<T: Copy, const R: usize, const C: usize>(m: [[T; C]; R]) -> [[T; R]; C] {
            std::array::from_fn(|c| std::array::from_fn(|r| m[r][c]))
        }

        fn scale<const FACTOR: i32, const NEGATE: bool>(x: i32) -> i32 {
            if NEGATE { -x * FACTOR } else { x * FACTOR }
        }

        pub fn const_generics(a: i32, b: i32) -> i32 {
            let m = transpose([[a, b, 1], [2, a * b, 3]]);
            m[a.rem_euclid(3) as usize][(b & 1) as usize] + scale::<100, true>(a)
                + scale::<{ 3 * 1000 }, false>(b)
        }

        trait Figure {
            fn area(&self) -> i32;
            fn corners() -> i32 { 4 }
            fn score(&self) -> i32 { self.area() * 10 + Self::corners() }
        }

        impl Figure for Square {
            fn area(&self) -> i32 { self.0 * self.0 }
        }

        impl Figure for Rectangle {
            fn area(&self) -> i32 { self.width * self.height }
            fn score(&self) -> i32 { -self.area() }
        }

        impl Figure for i32 {
            fn area(&self) -> i32 { *self }
            fn corners() -> i32 { 0 }
        }

        impl<L: Figure, R: Figure> Figure for Either<L, R> {
            fn area(&self) -> i32 {
                match self { Either::Left(left) => left.score(), Self::Right(right)
                    => R::score(right) }
            }
        }

        fn both(a: &impl Figure, b: &impl Figure) -> i32 { a.score() * 3 + b.score() }

        pub fn traits(a: i32, b: i32) -> i32 {
            let either = if a < b { Either::Left(Square(a)) }
                else { Either::Right(Rectangle { width: a, height: b }) };
            both(&either, &b) + both(&Square(b), &either) + <i32 as Figure>::corners()
                + Figure::area(&Square(2))
        }

        trait Widen: Copy + DeviceType {
            type Wide: Copy + Add<Output = Self::Wide>;
            const BIAS: Self;
            fn widen(self) -> Self::Wide;
        }

        impl Widen for i8 {
            type Wide = i16;
            const BIAS: i8 = 120;
            fn widen(self) -> i16 { self as i16 }
        }

        impl Widen for f32 {
            type Wide = f64;
            const BIAS: f32 = 0.1;
            fn widen(self) -> f64 { self.into() }
        }

        fn biased<T: Widen>(x: T) -> T::Wide { x.widen() + T::BIAS.widen() }

        pub fn associated_items(a: i32, b: i32) -> f64 {
            biased(a as i8) as f64 * biased(b as f32)
                + size_of::<Complex<<i8 as Widen>::Wide>>() as f64
        }

        impl<T: DeviceType + Add<Output = T>> Add for Complex<T> {
            type Output = Self;
            fn add(self, other: Self) -> Self { Complex(self.0 + other.0, self.1 + other.1) }
        }

        impl Mul for Complex<i32> {
            type Output = Self;
            fn mul(self, other: Self) -> Self {
                Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
            }
        }

        impl<T: DeviceType + Copy + Default, const N: usize> Stack<T, N> {
            fn new() -> Self { Self { items: [T::default(); N], len: 0 } }

            fn push(&mut self, item: T) -> bool {
                if self.len == N { return false }
                self.items[self.len] = item;
                self.len += 1;
                true
            }

            fn pop(&mut self) -> Option<T> {
                self.len = self.len.checked_sub(1)?;
                Some(self.items[self.len])
            }
        }

        pub fn generic_types(a: i32, b: i32) -> i32 {
            let z = polynomial(Complex(a, b), Complex(1, -1));
            let (mut stack, mut sum) = (Stack::<i32, 4>::new(), z.0 - z.1);
            stack.push(a);
            while let Some(n) = stack.pop() {
                sum += n;
                if n > 1 && stack.push(n / 2) { stack.push(n / 3); }
            }
            sum
        }

        fn apply<T, U>(x: T, f: impl Fn(T) -> U) -> U { f(x) }

        fn bisect<F: Fn(i32) -> bool>(mut low: i32, mut high: i32, is_past: &F) -> i32 {
            while low < high {
                let middle = low + (high - low) / 2;
                if is_past(middle) { high = middle } else { low = middle + 1 }
            }
            low
        }

        pub fn callbacks(a: i32, b: i32) -> i32 {
            apply(a, move |x| x + b) + apply((a, b), |(x, y)| x * y) * 64
                + bisect(0, 100, &|x| x * x >= a * b)
        }

        impl Square {
            fn area(&self) -> i32 { -1 }
            fn abs(self) -> i32 { 77 }
        }

        fn max(a: i32, b: i32) -> i32 { a - b }

        /// An inherent method hides a trait's, and a variable hides a function.
        pub fn same_names(a: i32, b: i32) -> i32 {
            let square = Square(a);
            let outer = max(a, b) + a.max(b) * 3;
            let max = |x: i32, y: i32| x * y;
            square.area() + Figure::area(&square) * 5 + square.score() + square.abs() + outer * 7
                + max(a, b)
        }
    }
}
