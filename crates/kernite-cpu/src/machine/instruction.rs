//! The instructions, and the virtual registers that they work on.

use super::frame::Word;
use kernite_ir::formulas::Register;
use kernite_ir::{Compare, Scalar};

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub(super) u32);

impl Reg {
    /// Stands for an operand or a result that an instruction does not have.
    pub const NONE: Self = Self(0);
    /// The address of the running gang's frame.
    pub const FRAME: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<Reg> for Register {
    fn from(register: Reg) -> Self {
        Self(register.0)
    }
}

impl From<Register> for Reg {
    fn from(register: Register) -> Self {
        Self(register.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    General,
    Vector,
}

/// A stretch of code whose results are not visible after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Plain,
    Loop,
    Cold,
}

/// An operation on two general registers. Shifts are by less than 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum General {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr {
        signed: bool,
    },
    MulHigh {
        signed: bool,
    },
    /// Never traps, so that it can be hoisted.
    Div {
        signed: bool,
    },
    /// Never traps.
    Rem {
        signed: bool,
    },
}

/// An operation on the lanes of two vectors. Shifts are by less than a lane's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lanewise {
    Add,
    Sub,
    Mul,
    /// Of floats.
    Div,
    /// `if a < b { a } else { b }`, also with NaNs.
    Min,
    /// `if a > b { a } else { b }`, also with NaNs.
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// The 64-bit product of the unsigned low halves of 64-bit lanes.
    MulHalves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    Even,
    Down,
    Up,
    Zero,
}

/// What an instruction does. The operands are listed first. A `Scalar` is the type of a lane or of
/// a scalar in memory, and an `i32` is a displacement from the pointer. An `index` counts
/// scalars, and may be missing. Bits of a mask beyond the
/// vector's lanes are ignored, and memory is not touched for lanes outside the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// `a`, of either class.
    Move,
    /// Starts the life of a variable, with any value.
    Declare,

    /// `a, b`
    General(General),
    /// `a`
    CountOnes,
    /// `a`
    LeadingZeros,
    /// `a`
    TrailingZeros,
    /// `a`: the canonical bits of its low part.
    Extend(Scalar),
    /// `pointer, index`: the address of a scalar.
    Offset(Scalar),
    /// `a, b`: one if the comparison of integers holds, else zero.
    Test(Compare, Scalar),
    /// `a, b, x, y`: `x` if the comparison of integers holds, else `y`.
    Choose(Compare, Scalar),
    /// `pointer, index`
    Load(Scalar, i32),
    /// `pointer, index, value`
    Store(Scalar, i32),
    /// `pointer, amount`: adds atomically to an integer of 32 or 64 bits, and gives the old one.
    FetchAdd(Scalar),
    /// `pointer, current, new`: replaces 32 or 64 bits atomically, and gives the old ones.
    CompareExchange(Scalar),
    /// `pointer`: a hint, which may name any address.
    Prefetch(i32),

    /// `a, b`
    Lanewise(Lanewise, Scalar),
    /// `a`
    ShiftLeft(Scalar, u8),
    /// `a`
    ShiftRight(Scalar, u8),
    /// `a`
    Sqrt(Scalar),
    /// `a`
    Round(Rounding, Scalar),
    /// `a, b, c`
    MulAdd(Scalar),
    /// `a`: between `I32` and a float, between floats, from `I32` or `U32` to `I64`, or from `I64`
    /// to `I32`. Where sizes differ, the narrow lanes are the low half of their vector. Floats
    /// are truncated, and give any integer if they are out of range.
    Convert(Scalar, Scalar),
    /// `a`: its high half, in the low half.
    HighHalf,
    /// `a, b`: their low halves, side by side.
    Join,
    /// `a, b`: for each 32-bit lane, the one of this number among those of `a` and then `b`.
    Shuffle([u8; 16]),
    /// `a, b`: in each 16 bytes, the lanes of their low halves in turn, or else of their high ones.
    Unpack(Scalar, bool),
    /// `general`
    Broadcast(Scalar),
    /// `a`: its low 64 bits, in a general register.
    First,
    /// `a, b`: a mask, with no bits beyond the lanes.
    Compare(Compare, Scalar),
    /// `a, b, x, y`: `x` where the comparison holds, else `y`.
    Pick(Compare, Scalar),
    /// `mask`: as a vector, for a target that has no mask registers.
    Spread(Scalar),
    /// `mask, x, y`: `x` in the lanes of the mask, else `y`. The mask is spread if it must be.
    Blend(Scalar),
    /// `pointer, index`: one scalar of 32 or 64 bits, in every lane.
    LoadBroadcast(Scalar, i32),
    /// `pointer, index, vector`: its first lane, of 32 or 64 bits.
    StoreFirst(Scalar, i32),
    /// `pointer, index, vector`: `vector` with its 16 bytes of this number loaded. The first need none.
    LoadRow(Scalar, u8, i32),
    /// `pointer, index, vector`: its 16 bytes of this number.
    StoreRow(Scalar, u8, i32),
    /// `pointer, mask`
    LoadLanes(Scalar, i32),
    /// `pointer, mask, value`
    StoreLanes(Scalar, i32),
    /// `pointer, mask, indices`, which are `I32`s and count scalars of 32 or 64 bits.
    Gather(Scalar, i32),
    /// `pointer, mask, value, indices`
    Scatter(Scalar, i32),

    Label(Label),
    Jump(Label),
    /// `a, b`: jumps if the comparison of integers holds.
    Branch(Compare, Scalar, Label),
    /// Opens a stretch of code that a backward jump repeats, or that seldom runs.
    Open(Scope),
    /// Closes the innermost stretch.
    Close(Scope),
    /// `mask`: calls [`Word::Callout`] with the frame, this number and the mask.
    Callout(u32),
    /// Resumes the frame that this word names, or returns if it is zero. No register survives it.
    Suspend(Word),
    /// Returns at once.
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub result: Reg,
    pub operands: [Reg; 4],
}
