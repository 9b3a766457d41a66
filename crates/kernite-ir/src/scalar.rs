//! The types of values, and their canonical bits.

/// The type of one value. `usize` and `isize` are `U64` and `I64`; an enum is its `U32`.
///
/// A value travels as *canonical bits* in a `u64`: signed integers sign-extended, and unsigned
/// integers, `bool` and the bits of a float zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the Rust type of its name")]
pub enum Scalar {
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
    /// Every one.
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
    };

    /// The size in memory, in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The size in memory, in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// Whether this is `F32` or `F64`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed or unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// Whether this is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][self.size().ilog2() as usize]
    }

    /// The signed integer of the same size.
    pub const fn signed(self) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][self.size().ilog2() as usize]
    }

    /// The least and greatest value of an integer or `bool`.
    pub const fn range(self) -> (i128, i128) {
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }

    /// The canonical bits of the value in the low bits of `raw`.
    #[inline(always)]
    pub const fn wrap(self, raw: u64) -> u64 {
        let spare = 64 - self.bits();
        match self {
            Self::Bool => raw & 1,
            _ if self.is_signed() => ((raw << spare) as i64 >> spare) as u64,
            _ => raw << spare >> spare,
        }
    }

    /// The integer or `bool` that has these canonical bits.
    #[inline(always)]
    pub const fn integer(self, bits: u64) -> i128 {
        if self.is_signed() { bits as i64 as i128 } else { bits as i128 }
    }

    /// The float that has these canonical bits.
    #[inline(always)]
    pub const fn float(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32) as f64,
            _ => f64::from_bits(bits),
        }
    }

    /// The canonical bits of the value that `bytes`, in the host's order, start with.
    pub fn read(self, bytes: &[u8]) -> u64 {
        let mut word = [0; 8];
        word[..self.size()].copy_from_slice(&bytes[..self.size()]);
        self.wrap(u64::from_le_bytes(word))
    }
}
