//! The ways into and out of the generated function.

use super::assembler::{Assembler, NO_SOURCE, Operand};
use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::*;
use crate::machine::{Allocation, Emit, Function, GeneralReg, Image, Label, Location, Op};
use crate::machine::{VectorReg, Word, emit_body};

pub(super) fn emit(function: &Function, allocation: &Allocation, vector_bytes: usize) -> Image {
    let mut asm = Assembler::new(vector_bytes, function.labels);
    let mut emitter = Emitter { exit: asm.label(), asm };
    emitter.enter();
    let start = emitter.asm.position();
    emitter.asm.bytes(ENDBR64);
    emit_body(function, allocation, &mut emitter);
    emitter.leave();
    Image { bytes: emitter.asm.finish(), entry: 0, start }
}

impl Emitter {
    fn enter(&mut self) {
        let asm = &mut self.asm;
        asm.bytes(ENDBR64);
        CALLEE_SAVED.into_iter().for_each(|register| asm.compact(PUSH, register));
        asm.general(MOV, RAX, Operand::of(RSP));
        asm.extended_with(SUB.1, Operand::of(RSP), STACK_BYTES);
        asm.extended_with(AND.1, Operand::of(RSP), -64);
        asm.general(MOV_STORE, RAX, general_place(RSP));
        asm.general(MOV, RBP, Operand::of(RDI));
        asm.extended(JMP_INDIRECT, word(Word::Resume));
    }

    fn leave(&mut self) {
        let asm = &mut self.asm;
        asm.bind(self.exit);
        asm.general(MOV, RSP, general_place(RSP));
        CALLEE_SAVED.into_iter().rev().for_each(|register| asm.compact(POP, register));
        asm.bytes(VZEROUPPER);
        asm.bytes(RET);
    }
}

impl Emit for Emitter {
    fn bind(&mut self, label: Label) {
        self.asm.bind(label);
    }

    fn jump(&mut self, label: Label) {
        self.asm.jump(label);
    }

    fn exit(&mut self) {
        self.asm.jump(self.exit);
    }

    fn suspend(&mut self, next: Word) {
        let asm = &mut self.asm;
        let resume = asm.label();
        asm.general(LEA, RAX, Operand::Code(resume));
        asm.general(MOV_STORE, RAX, word(Word::Resume));
        asm.general(MOV, RBP, word(next));
        if next != Word::Ring {
            asm.extended_with(CMP.1, Operand::of(RBP), 0);
            asm.jump_if(Condition::Equal, self.exit);
        }
        asm.extended(JMP_INDIRECT, word(Word::Resume));
        asm.bind(resume);
        asm.bytes(ENDBR64);
    }

    fn callout(&mut self, site: u32, mask: Location, live: (&[GeneralReg], &[VectorReg])) {
        let generals = || live.0.iter().copied().filter(|live| !CALLEE_SAVED.contains(live));
        let vectors = || live.1.iter().copied();
        vectors()
            .for_each(|saved| self.simd(VMOVUP_STORE[0], saved, NO_SOURCE, vector_place(saved)));
        generals().for_each(|saved| self.asm.general(MOV_STORE, saved, general_place(saved)));
        self.load_general(RDX, mask);
        self.load_general(RSI, Location::Immediate(site.into()));
        self.load_general(RDI, Location::Frame);
        self.asm.bytes(VZEROUPPER);
        self.asm.extended(CALL_INDIRECT, word(Word::Callout));
        generals().for_each(|saved| self.asm.general(MOV, saved, general_place(saved)));
        vectors().for_each(|saved| self.simd(VMOVUP[0], saved, NO_SOURCE, vector_place(saved)));
    }

    fn move_vector(&mut self, to: Location, from: Location) {
        self.copy_vector(to, from);
    }

    fn compute(&mut self, op: Op, result: Location, operands: [Location; 4]) {
        self.general(op, result, operands);
    }
}
