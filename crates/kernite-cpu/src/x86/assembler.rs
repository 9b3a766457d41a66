//! Encodes instructions, and resolves labels and constants.

use super::opcodes::{Condition, Extended, JMP, Map, Opcode, Prefix, Wide, jcc};
use crate::machine::{GeneralReg, Label, Ramp, Register, VectorReg};
use std::collections::HashMap;

/// One of the mask registers of AVX-512.
#[derive(Clone, Copy)]
pub(super) struct MaskReg(pub u8);

impl Register for MaskReg {
    fn number(self) -> u8 {
        self.0
    }
}

/// How an instruction with only two operands encodes its first source.
pub(super) const NO_SOURCE: VectorReg = VectorReg(0);

/// The number of a register of any sort, as an instruction holds it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Encoded(u8);

/// The operand that may be a register or memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    Register(Encoded),
    /// `[base + displacement]`
    At(GeneralReg, i32),
    /// `[base + index * size + displacement]`; the index is a vector in gathers and scatters.
    Indexed {
        base: GeneralReg,
        index: Encoded,
        size: usize,
        displacement: i32,
    },
    /// At this offset among the constants.
    Constant(usize),
    /// The address of a label.
    Code(Label),
}

/// A VEX or EVEX instruction.
#[derive(Clone, Copy)]
pub(super) struct Simd {
    opcode: Opcode,
    register: Encoded,
    /// The first source of an instruction with three operands.
    source: Encoded,
    operand: Operand,
    immediate: Option<u8>,
    /// The length in bytes, if it is not that of a whole vector.
    length: Option<usize>,
    mask: Option<MaskReg>,
    zeroing: bool,
}

impl Simd {
    pub fn new(
        opcode: Opcode,
        register: impl Register,
        source: impl Register,
        operand: Operand,
    ) -> Self {
        let (register, source) = (Encoded(register.number()), Encoded(source.number()));
        let (immediate, length) = (None, None);
        Self { opcode, register, source, operand, immediate, length, mask: None, zeroing: false }
    }

    /// Leaves the lanes outside `mask` as they are, if there is one.
    pub fn under(self, mask: Option<MaskReg>) -> Self {
        Self { mask, ..self }
    }

    /// Clears the lanes outside `mask`, if there is one.
    pub fn zeroing_outside(self, mask: Option<MaskReg>) -> Self {
        Self { mask, zeroing: mask.is_some(), ..self }
    }

    pub fn with(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }

    /// On 128 bits, or on general or mask registers.
    pub fn short(self) -> Self {
        Self { length: Some(16), ..self }
    }
}

/// A 32-bit distance that is filled in at the end, counted from `from`.
struct Reference {
    at: usize,
    from: usize,
    to: Operand,
}

pub(super) struct Assembler {
    pub vector_bytes: usize,
    code: Vec<u8>,
    constants: Vec<u8>,
    known_constants: HashMap<Vec<u8>, usize>,
    labels: Vec<usize>,
    references: Vec<Reference>,
}

impl Assembler {
    pub fn new(vector_bytes: usize, labels: usize) -> Self {
        Self {
            vector_bytes,
            code: Vec::new(),
            constants: Vec::new(),
            known_constants: HashMap::new(),
            labels: vec![usize::MAX; labels],
            references: Vec::new(),
        }
    }

    /// The code, followed by its constants.
    pub fn finish(mut self) -> Vec<u8> {
        const INT3: u8 = 0xcc;
        self.code.resize(self.code.len().next_multiple_of(64), INT3);
        for Reference { at, from, to } in self.references {
            let to = match to {
                Operand::Code(label) => self.labels[label.0 as usize],
                Operand::Constant(offset) => self.code.len() + offset,
                _ => unreachable!("other operands need no reference"),
            };
            assert!(to != usize::MAX, "a label was never bound");
            let distance = i32::try_from(to as i64 - from as i64).expect("code is below 2 GiB");
            self.code[at..at + 4].copy_from_slice(&distance.to_le_bytes());
        }
        [self.code, self.constants].concat()
    }

    pub fn position(&self) -> usize {
        self.code.len()
    }

    pub fn constant(&mut self, Ramp { size, first, step }: Ramp) -> Operand {
        self.lanes(size.into(), |lane| first.wrapping_add((lane as u64).wrapping_mul(step)))
    }

    /// The constant vector with these lanes, of `size` bytes.
    pub fn lanes(&mut self, size: usize, lane: impl Fn(usize) -> u64) -> Operand {
        let bytes = (0..self.vector_bytes).map(|at| lane(at / size).to_le_bytes()[at % size]);
        Operand::Constant(*self.known_constants.entry(bytes.collect()).or_insert_with_key(
            |bytes| {
                self.constants.extend(bytes);
                self.constants.len() - bytes.len()
            },
        ))
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.code.len();
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.code.extend(bytes);
    }

    pub fn jump(&mut self, label: Label) {
        self.bytes(JMP);
        self.refer(Operand::Code(label), 0);
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        self.bytes(&jcc(condition));
        self.refer(Operand::Code(label), 0);
    }

    /// Leaves room for a distance, which `trailing` more bytes of its instruction follow.
    fn refer(&mut self, to: Operand, trailing: usize) {
        let at = self.code.len();
        self.references.push(Reference { at, from: at + 4 + trailing, to });
        self.bytes(&[0; 4]);
    }

    /// An instruction without VEX. Its immediate, if it has one, is the caller's to add.
    pub fn general(&mut self, opcode: Opcode, register: impl Register, operand: Operand) {
        let (register, (index, base)) = (register.number(), operand.extensions());
        match opcode.prefix {
            Prefix::None => {}
            Prefix::X66 => self.code.push(0x66),
            Prefix::Xf3 => self.code.push(0xf3),
            Prefix::Xf2 => self.code.push(0xf2),
        }
        self.rex(opcode, register >> 3 << 2 | index << 1 | base);
        if opcode.map == Map::X0f {
            self.code.push(0x0f);
        }
        self.code.push(opcode.byte);
        self.operands(register, operand, true, 0);
    }

    pub fn extended(&mut self, (opcode, digit): Extended, operand: Operand) {
        self.general(opcode, digit, operand);
    }

    pub fn extended_with(&mut self, opcode: Extended, operand: Operand, immediate: i32) {
        const ARITHMETIC: [u8; 2] = [0x81, 0x83];
        let is_short = opcode.0.byte == ARITHMETIC[0] && i8::try_from(immediate).is_ok();
        let byte = if is_short { ARITHMETIC[1] } else { opcode.0.byte };
        self.extended((Opcode { byte, ..opcode.0 }, opcode.1), operand);
        self.bytes(&immediate.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    /// An instruction whose register is part of its opcode.
    pub fn compact(&mut self, opcode: Opcode, GeneralReg(register): GeneralReg) {
        self.rex(opcode, register >> 3);
        self.code.push(opcode.byte | register & 7);
    }

    fn rex(&mut self, opcode: Opcode, extensions: u8) {
        let bits = u8::from(opcode.wide == Wide::Always) << 3 | extensions;
        if bits != 0 {
            self.code.push(0x40 | bits);
        }
    }

    /// A vector instruction, in the encoding of this instruction set.
    pub fn simd(&mut self, simd: Simd) {
        if self.vector_bytes == 64 { self.evex(simd) } else { self.vex(simd) }
    }

    pub fn vex(&mut self, simd: Simd) {
        let Simd { opcode, register: Encoded(register), source: Encoded(source), operand, .. } =
            simd;
        let (index, base) = operand.extensions();
        let wide = u8::from(opcode.wide == Wide::Always);
        let long = u8::from(simd.length.unwrap_or(self.vector_bytes) == 32);
        self.bytes(&[
            0xc4,
            !(register >> 3 << 2 | index << 1 | base) << 5 | opcode.map as u8,
            wide << 7 | (!source & 15) << 3 | long << 2 | opcode.prefix as u8,
        ]);
        self.simd_tail(simd, true);
    }

    fn evex(&mut self, simd: Simd) {
        let Simd { opcode, register: Encoded(register), source: Encoded(source), operand, .. } =
            simd;
        let (index, base) = operand.extensions();
        let wide = u8::from(opcode.wide != Wide::Never);
        let length = (simd.length.unwrap_or(self.vector_bytes) / 32) as u8;
        let high_source = match operand {
            // Only a gather or a scatter has a vector for its index, and it has no first source.
            Operand::Indexed { index, .. } => (index.0 | source) >> 4,
            _ => source >> 4,
        };
        let mask = simd.mask.map_or(0, MaskReg::number);
        let extensions = (register >> 3 & 1) << 3 | index << 2 | base << 1 | register >> 4;
        self.bytes(&[
            0x62,
            !extensions << 4 | opcode.map as u8,
            wide << 7 | (!source & 15) << 3 | 4 | opcode.prefix as u8,
            u8::from(simd.zeroing) << 7 | length << 5 | (!high_source & 1) << 3 | mask,
        ]);
        // EVEX scales a one-byte displacement by a size that differs between instructions.
        self.simd_tail(simd, false);
    }

    fn simd_tail(&mut self, simd: Simd, may_shorten: bool) {
        self.code.push(simd.opcode.byte);
        self.operands(simd.register.0, simd.operand, may_shorten, simd.immediate.iter().len());
        self.code.extend(simd.immediate);
    }

    /// ModRM and what follows it. A displacement takes one byte only if `may_shorten`.
    fn operands(&mut self, register: u8, operand: Operand, may_shorten: bool, trailing: usize) {
        const HAS_SIB: u8 = 4;
        const RELATIVE: u8 = 5;
        let register = (register & 7) << 3;
        let (base, scaled_index, displacement) = match operand {
            Operand::Register(Encoded(other)) => {
                return self.code.push(0xc0 | register | other & 7);
            }
            Operand::Constant(_) | Operand::Code(_) => {
                self.code.push(register | RELATIVE);
                return self.refer(operand, trailing);
            }
            Operand::At(GeneralReg(base), at) => {
                (base & 7, (base & 7 == HAS_SIB).then_some(HAS_SIB), at)
            }
            Operand::Indexed { base, index, size, displacement } => {
                (base.0 & 7, Some((size.ilog2() as u8) << 3 | index.0 & 7), displacement)
            }
        };
        let (mode, len) = match displacement {
            0 if base != RELATIVE => (0x00, 0),
            -128..128 if may_shorten => (0x40, 1),
            _ => (0x80, 4),
        };
        self.code.push(mode | register | if scaled_index.is_some() { HAS_SIB } else { base });
        self.code.extend(scaled_index.map(|index| index << 3 | base));
        self.bytes(&displacement.to_le_bytes()[..len]);
    }
}

impl Operand {
    pub fn of(register: impl Register) -> Self {
        Self::Register(Encoded(register.number()))
    }

    pub fn indexed(base: GeneralReg, index: impl Register, size: usize, displacement: i32) -> Self {
        Self::Indexed { base, index: Encoded(index.number()), size, displacement }
    }

    /// The X and B bits of a prefix.
    fn extensions(self) -> (u8, u8) {
        match self {
            Self::Register(Encoded(register)) => (register >> 4, register >> 3 & 1),
            Self::At(base, _) => (0, base.0 >> 3),
            Self::Indexed { base, index, .. } => (index.0 >> 3 & 1, base.0 >> 3),
            Self::Constant(_) | Self::Code(_) => (0, 0),
        }
    }
}
