//! Idioms that optimisers recognise, and that a driver has then compiled wrongly.
//!
//! Each row has operands of its own, since an idiom is recognised only if nothing shares its parts.

use granum::prelude::*;

use crate::edges;
use crate::harness::exactly;

table! {
    recognised<T: Plain> for u64;
    edges::pairs(&edges::integers()), exactly, |(a, b): (u64, u64)| [
        (a % 2) * 3,
        (b as u32 & 1) * 5,
        (a >> 1 & 1) * b,
        [[1, 2, 3], [4, 5, 6]][(b >> 1) as usize % 2][a as usize % 3],
        a.saturating_add(7),
        b.saturating_add(a / 3),
        a.saturating_sub(9),
        (a as u16).swap_bytes() as u64,
        (b as i16).swap_bytes() as i64,
        (a as u16).saturating_add(b as u16) as u64,
        (b as u8).saturating_add(3) as u64,
        (b as u16).saturating_sub(a as u16 | 1) as u64,
        (a as u8).saturating_sub(b as u8) as u64,
        (a as i8).wrapping_neg() as i64,
        (b as i16).wrapping_abs() as i64,
        (b as i8 / 3).count_ones(),
    ]
}
