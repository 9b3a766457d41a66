//! Machine code before it has an instruction set: a list of instructions on unlimited registers.
//!
//! A *general* register holds 64 bits: an integer's canonical bits, an address, or a mask with one
//! bit a lane. A *vector* register holds lanes of 32 or 64 bits; narrower integers are extended to
//! 32. Most registers are written once. The others, *variables*, merge the paths of control flow.

mod allocate;
mod builder;
mod frame;

pub(crate) use allocate::{Allocation, Location, allocate};
pub(crate) use builder::{Builder, Scope};
pub(crate) use frame::{Frame, Word};

use kernite_ir::{Compare, Scalar};

/// What the stages before an emitter need to know about its instruction set.
#[derive(Debug)]
pub(crate) struct Target {
    pub name: &'static str,
    pub vector_bytes: usize,
    /// The registers that may be allocated, one bit each: general ones, then vectors.
    pub registers: [u32; 2],
    /// Whether vectors have unsigned comparisons, and `Mul`, `Min`, `Max` and arithmetic shifts
    /// of 64-bit integers.
    pub full_integers: bool,
    pub emit: fn(&Function, &Allocation) -> Image,
}

/// Position-independent code with its constants. It must be loaded at a multiple of 64.
pub(crate) struct Image {
    pub bytes: Vec<u8>,
    /// The offset of a function of one [`Frame`], which resumes it and then those linked to it.
    pub entry: usize,
    /// The offset of the first instruction, at which a new frame resumes.
    pub start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reg(u32);

impl Reg {
    /// Stands for an operand or a result that an instruction does not have.
    pub const NONE: Self = Self(0);
    /// The address of the running gang's [`Frame`].
    pub const FRAME: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    General,
    Vector,
}

/// What a register is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Temporary(Class),
    Variable(Class),
    /// A constant or a register with a job of its own, which allocation leaves alone.
    Fixed(Location),
}

/// A constant vector whose lane `i`, of `size` bytes, is `first + i * step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ramp {
    pub size: u8,
    pub first: u64,
    pub step: u64,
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
/// a scalar in memory, and an `i32` is a displacement from the pointer. Bits of a mask beyond the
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
    /// `condition, a, b`: `a` unless the condition is zero.
    Choose,
    /// `pointer`
    Load(Scalar, i32),
    /// `pointer, value`
    Store(Scalar, i32),
    /// `pointer, amount`: adds atomically to an integer of 32 or 64 bits, and gives the old one.
    FetchAdd(Scalar),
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
    /// `general`
    Broadcast(Scalar),
    /// `a`: its low 64 bits, in a general register.
    First,
    /// `a, b`: a mask, with no bits beyond the lanes.
    Compare(Compare, Scalar),
    /// `a, b, x, y`: `x` where the comparison holds, else `y`.
    Pick(Compare, Scalar),
    /// `mask, x, y`: `x` in the lanes of the mask, else `y`.
    Blend(Scalar),
    /// `pointer`: one scalar of 32 or 64 bits, in every lane.
    LoadBroadcast(Scalar, i32),
    /// `pointer, mask`
    LoadLanes(Scalar, i32),
    /// `pointer, mask, value`
    StoreLanes(Scalar, i32),
    /// `pointer, mask, indices`, which are `I32`s and count scalars.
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
    Call(u32),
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

/// Apart from the jumps that close loops, and the last one, every jump goes forwards. A cold
/// stretch starts with a label and ends with a jump, so that it can be laid out anywhere.
pub(crate) struct Function {
    pub code: Vec<Instruction>,
    pub registers: Vec<Kind>,
    pub labels: usize,
}

impl Kind {
    fn class(self) -> Class {
        match self {
            Self::Temporary(class) | Self::Variable(class) => class,
            Self::Fixed(Location::Constant(_)) => Class::Vector,
            Self::Fixed(_) => Class::General,
        }
    }
}

impl Function {
    pub fn class(&self, register: Reg) -> Class {
        self.registers[register.index()].class()
    }

    /// The positions of the instructions as they should lie in memory: the cold ones last.
    pub fn layout(&self) -> Vec<usize> {
        let (mut streams, mut depth) = (vec![Vec::new()], 0);
        for (position, instruction) in self.code.iter().enumerate() {
            match instruction.op {
                Op::Open(Scope::Cold) => depth += 1,
                Op::Close(Scope::Cold) => depth -= 1,
                _ => {
                    streams.resize(streams.len().max(depth + 1), Vec::new());
                    streams[depth].push(position);
                }
            }
        }
        streams.concat()
    }
}
