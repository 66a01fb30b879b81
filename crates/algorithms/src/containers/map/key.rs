//! What a map's keys are.

use granum::{Plain, device};

/// A key of an [`UnorderedMap`](super::UnorderedMap). Two are equal if their ids are, and the map
/// hashes the id.
///
/// Integers, `bool`, and arrays and tuples of those are keys. A struct names the parts that count:
///
/// ```
/// # use granum::prelude::*;
/// #[derive(Clone, Copy, DeviceType)]
/// struct Edge(u32, u32);
///
/// #[device]
/// impl MapKey for Edge {
///     type Id = (u32, u32);
///
///     fn id(self) -> (u32, u32) {
///         (self.0.min(self.1), self.0.max(self.1))
///     }
/// }
/// ```
#[device]
pub trait MapKey: Plain {
    /// What tells keys apart.
    type Id: KeyBits;

    /// This key's id. A float's is its `to_bits()`.
    fn id(self) -> Self::Id;
}

/// A string of bits: an integer, `bool`, or an array or tuple of those.
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot tell a map's keys apart",
    note = "use integers, or arrays and tuples of them; implement `MapKey` for a struct"
)]
pub trait KeyBits: Plain {
    /// Its length.
    const LEN: usize;

    /// The low 64 bits of it times 2^`shift`, rounded down.
    fn shifted(self, shift: isize) -> u64;
}

#[device]
impl<T: KeyBits> MapKey for T {
    type Id = T;

    fn id(self) -> T {
        self
    }
}

macro_rules! scalars {
    ($($ty:ty: $len:expr),*) => {$(
        #[device]
        impl KeyBits for $ty {
            const LEN: usize = $len;

            fn shifted(self, shift: isize) -> u64 {
                let bits = self as u64 & (u64::MAX >> (64 - Self::LEN));
                if shift <= -64 || shift >= 64 {
                    0
                } else if shift < 0 {
                    bits >> -shift
                } else {
                    bits << shift
                }
            }
        }
    )*};
}

scalars!(bool: 1, u8: 8, u16: 16, u32: 32, u64: 64, usize: 64);
scalars!(i8: 8, i16: 16, i32: 32, i64: 64, isize: 64);

#[device]
impl<T: KeyBits, const N: usize> KeyBits for [T; N] {
    const LEN: usize = N * T::LEN;

    fn shifted(self, shift: isize) -> u64 {
        let mut bits = 0;
        #[unroll]
        for i in 0..N {
            bits |= self[i].shifted(shift + (i * T::LEN) as isize);
        }
        bits
    }
}

#[device]
impl<A: KeyBits, B: KeyBits> KeyBits for (A, B) {
    const LEN: usize = A::LEN + B::LEN;

    fn shifted(self, shift: isize) -> u64 {
        self.0.shifted(shift) | self.1.shifted(shift + A::LEN as isize)
    }
}

#[device]
impl<A: KeyBits, B: KeyBits, C: KeyBits> KeyBits for (A, B, C) {
    const LEN: usize = A::LEN + B::LEN + C::LEN;

    fn shifted(self, shift: isize) -> u64 {
        (self.0, (self.1, self.2)).shifted(shift)
    }
}

#[device]
impl<A: KeyBits, B: KeyBits, C: KeyBits, D: KeyBits> KeyBits for (A, B, C, D) {
    const LEN: usize = A::LEN + B::LEN + C::LEN + D::LEN;

    fn shifted(self, shift: isize) -> u64 {
        ((self.0, self.1), (self.2, self.3)).shifted(shift)
    }
}
