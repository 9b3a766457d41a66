//! The code of one gang, before its registers have places.

use super::instruction::{Class, Instruction, Op, Reg, Scope};
use super::location::Location;

/// What a register is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Temporary(Class),
    Variable(Class),
    /// A constant or a register with a job of its own, which allocation leaves alone.
    Fixed(Location),
}

/// Apart from the jumps that close loops, and the last one, every jump goes forwards. A cold
/// stretch starts with a label and ends with a jump, so that it can be laid out anywhere.
pub(crate) struct Function {
    pub code: Vec<Instruction>,
    pub registers: Vec<Kind>,
    pub labels: usize,
}

impl Kind {
    pub(super) fn class(self) -> Class {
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

    /// Each instruction, and how often it is expected to run.
    pub(super) fn with_frequencies(&self) -> impl Iterator<Item = (&Instruction, f32)> {
        let mut frequencies = vec![1.0f32];
        self.code.iter().map(move |instruction| {
            let frequency = frequencies[frequencies.len() - 1];
            match instruction.op {
                Op::Open(Scope::Loop) => frequencies.push((frequency * 8.0).min(1e20)),
                Op::Open(_) => frequencies.push(frequency / 256.0),
                Op::Close(_) => _ = frequencies.pop(),
                _ => {}
            }
            (instruction, frequency)
        })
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
