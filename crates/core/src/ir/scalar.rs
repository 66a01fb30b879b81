//! Scalar types and their literals.

/// The type of a value. 16-bit floats travel as `U16`; `usize` is `U64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each variant is the Rust type of that name")]
pub enum Scalar {
    /// Lives in values and variables only. Memory and arguments hold a `U8` instead.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Its size in memory.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Its size in bits.
    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// Whether it is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is an integer, signed or not.
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        match self.bytes() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }
}

/// A literal scalar, held as its bit pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    ty: Scalar,
    bits: u64,
}

impl Constant {
    /// The constant of type `ty` made of the low bits of `bits`.
    pub const fn new(ty: Scalar, bits: u64) -> Self {
        let width = if matches!(ty, Scalar::Bool) { 1 } else { ty.bits() };
        Self { ty, bits: bits & (u64::MAX >> (64 - width)) }
    }

    /// Its type.
    pub const fn ty(self) -> Scalar {
        self.ty
    }

    /// Its bit pattern, extended with zeros.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The number that an integer or a `Bool` stands for.
    pub const fn integer(self) -> i128 {
        if self.ty.is_signed() {
            let unused = 64 - self.ty.bits();
            ((self.bits << unused) as i64 >> unused) as i128
        } else {
            self.bits as i128
        }
    }
}
