//! Encodes instructions, and resolves labels and constants.
//!
//! Any offset and any immediate is accepted: one that fits no field goes by way of [`SPARE`].
//! Only comparisons change the flags.

use super::opcodes::*;
use super::registers::{SPARE, ZERO};
use crate::machine::{GeneralReg, Label, Register, VectorReg};
use std::collections::HashMap;

/// How far conditional branches must go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Up to 1 MiB, in one instruction.
    Near,
    /// Up to 128 MiB, in two.
    Far,
}

/// A distance, in instructions, that is filled into a field of `bits` bits at the end.
struct Reference {
    at: usize,
    to: Label,
    shift: u32,
    bits: u32,
}

pub(super) struct Assembler {
    reach: Reach,
    code: Vec<u32>,
    constants: Vec<u8>,
    known_constants: HashMap<u128, i32>,
    labels: Vec<usize>,
    references: Vec<Reference>,
}

impl Assembler {
    pub fn new(reach: Reach, labels: usize) -> Self {
        Self {
            reach,
            code: Vec::new(),
            constants: Vec::new(),
            known_constants: HashMap::new(),
            labels: vec![usize::MAX; labels],
            references: Vec::new(),
        }
    }

    /// The code, followed by its constants at `pool`; or nothing if a branch is out of reach.
    pub fn finish(mut self, pool: Label) -> Option<Vec<u8>> {
        self.code.resize(self.code.len().next_multiple_of(16), UDF);
        self.bind(pool);
        for Reference { at, to, shift, bits } in self.references {
            let to = self.labels[to.0 as usize];
            assert!(to != usize::MAX, "a label was never bound");
            let (distance, limit) = (to as i64 - at as i64, 1 << (bits - 1));
            if !(-limit..limit).contains(&distance) {
                return None;
            }
            self.code[at] |= (distance as u32 & ((1 << bits) - 1)) << shift;
        }
        Some(self.code.into_iter().flat_map(u32::to_le_bytes).chain(self.constants).collect())
    }

    /// In bytes.
    pub fn position(&self) -> usize {
        4 * self.code.len()
    }

    /// The offset in the pool of the vector with these lanes, of `size` bytes.
    pub fn constant(&mut self, size: usize, lane: impl Fn(u64) -> u64) -> i32 {
        let bytes = std::array::from_fn(|at| lane((at / size) as u64).to_le_bytes()[at % size]);
        *self.known_constants.entry(u128::from_le_bytes(bytes)).or_insert_with(|| {
            self.constants.extend(bytes);
            (self.constants.len() - bytes.len()) as i32
        })
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(usize::MAX);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.code.len();
    }

    pub fn plain(&mut self, opcode: Opcode) {
        self.code.push(opcode);
    }

    pub fn unary(&mut self, opcode: Opcode, out: impl Register, a: impl Register) {
        self.plain(opcode | field(a) << 5 | field(out));
    }

    pub fn binary<R: Register>(&mut self, opcode: Opcode, out: R, a: R, b: R) {
        self.unary(opcode | field(b) << 16, out, a);
    }

    /// An instruction with a second operand below 4096.
    pub fn with_immediate(
        &mut self,
        opcode: Opcode,
        out: GeneralReg,
        a: GeneralReg,
        immediate: u32,
    ) {
        assert!(immediate < 1 << 12);
        self.unary(opcode | immediate << 10, out, a);
    }

    /// `out = base + (index << scale)`
    pub fn add_scaled(&mut self, out: GeneralReg, base: GeneralReg, index: GeneralReg, scale: u32) {
        self.binary(ADD | scale << 10, out, base, index);
    }

    /// `out = from - a * b`
    pub fn subtract_product(
        &mut self,
        out: GeneralReg,
        from: GeneralReg,
        a: GeneralReg,
        b: GeneralReg,
    ) {
        self.binary(MSUB | field(from) << 10, out, a, b);
    }

    pub fn copy(&mut self, to: GeneralReg, from: GeneralReg) {
        if to != from {
            self.binary(ORR, to, ZERO, from);
        }
    }

    pub fn copy_vector(&mut self, to: VectorReg, from: VectorReg) {
        if to != from {
            self.binary(ORR_VECTOR, to, from, from);
        }
    }

    /// Starts from all zeroes or all ones, and replaces the 16-bit parts that differ.
    pub fn set(&mut self, out: GeneralReg, bits: u64) {
        let part = |index: u32| u32::from((bits >> (16 * index)) as u16);
        let (start, blank) = if (bits as i64) < 0 { (MOVN, 0xffff) } else { (MOVZ, 0) };
        let first = (0..4).find(|&index| part(index) != blank).unwrap_or(0);
        self.plain(start | first << 21 | (part(first) ^ blank) << 5 | field(out));
        for index in (first + 1..4).filter(|&index| part(index) != blank) {
            self.plain(MOVK | index << 21 | part(index) << 5 | field(out));
        }
    }

    /// `out = a + amount`
    pub fn add(&mut self, out: GeneralReg, a: GeneralReg, amount: i64) {
        match amount {
            0..4096 => self.with_immediate(ADD_IMM, out, a, amount as u32),
            -4095..0 => self.with_immediate(SUB_IMM, out, a, -amount as u32),
            _ => {
                self.set(SPARE, amount as u64);
                self.binary(ADD, out, a, SPARE);
            }
        }
    }

    /// Moves a register to or from `[base + offset]`.
    pub fn transfer(
        &mut self,
        transfer: Transfer,
        register: impl Register,
        base: GeneralReg,
        offset: i32,
    ) {
        const SCALED: Opcode = 1 << 24;
        let Transfer { opcode, scale } = transfer;
        let steps = offset >> scale;
        if steps << scale == offset && (0..4096).contains(&steps) {
            self.unary(opcode | SCALED | (steps as u32) << 10, register, base);
        } else if (-256..256).contains(&offset) {
            self.unary(opcode | (offset as u32 & 0x1ff) << 12, register, base);
        } else {
            self.set(SPARE, i64::from(offset) as u64);
            self.indexed(Transfer { scale: 0, ..transfer }, register, base, SPARE);
        }
    }

    /// Moves a register to or from `[base + (index << scale)]`.
    pub fn indexed(
        &mut self,
        Transfer { opcode, scale }: Transfer,
        register: impl Register,
        base: GeneralReg,
        index: GeneralReg,
    ) {
        const BY_REGISTER: Opcode = 0x0020_6800;
        self.unary(
            opcode | BY_REGISTER | u32::from(scale > 0) << 12 | field(index) << 16,
            register,
            base,
        );
    }

    fn refer(&mut self, opcode: Opcode, to: Label, shift: u32, bits: u32) {
        self.references.push(Reference { at: self.code.len(), to, shift, bits });
        self.plain(opcode);
    }

    /// The address of a label within 1 MiB.
    pub fn address(&mut self, out: GeneralReg, label: Label) {
        self.refer(ADR | field(out), label, 5, 19);
    }

    /// `BR` or `BLR`.
    pub fn branch_to(&mut self, opcode: Opcode, address: GeneralReg) {
        self.plain(opcode | field(address) << 5);
    }

    pub fn jump(&mut self, label: Label) {
        self.refer(B, label, 0, 26);
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        self.branch(b_if(condition), label);
    }

    /// `CBZ` or `CBNZ`.
    pub fn jump_on(&mut self, opcode: Opcode, register: GeneralReg, label: Label) {
        self.branch(opcode | field(register), label);
    }

    fn branch(&mut self, branch: Opcode, label: Label) {
        const OVER_THE_NEXT: u32 = 2 << 5;
        match self.reach {
            Reach::Near => self.refer(branch, label, 5, 19),
            Reach::Far => {
                self.plain(opposite(branch) | OVER_THE_NEXT);
                self.jump(label);
            }
        }
    }

    /// Jumps, by less than 32 KiB, unless one of the low 32 bits of a register is set.
    pub fn skip_unless(&mut self, register: GeneralReg, bit: u32, label: Label) {
        self.refer(TBZ | bit << 19 | field(register), label, 5, 14);
    }
}

fn field(register: impl Register) -> u32 {
    register.number().into()
}
