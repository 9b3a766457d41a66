//! The ways into and out of the generated function.

use super::assembler::{Assembler, Reach};
use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::*;
use crate::machine::{Allocation, Emit, Function, GeneralReg, Image, Label, Location, Op};
use crate::machine::{VectorReg, Word, emit_body};

/// Fails if a branch is out of reach.
pub(super) fn emit(function: &Function, allocation: &Allocation, reach: Reach) -> Option<Image> {
    let mut asm = Assembler::new(reach, function.labels);
    let mut emitter = Emitter { exit: asm.label(), asm };
    emit_body(function, allocation, &mut emitter);
    emitter.leave();
    // The entry comes last, so that the constants are within its reach.
    let (entry, pool) = (emitter.asm.position(), emitter.asm.label());
    emitter.enter(pool);
    Some(Image { bytes: emitter.asm.finish(pool)?, entry, start: 0 })
}

impl Emitter {
    fn enter(&mut self, pool: Label) {
        self.asm.with_immediate(SUB_IMM, SP, SP, STACK_BYTES);
        self.callee_saved(STR_X, str_vector(8));
        self.asm.with_immediate(ADD_IMM, FP, SP, general_place(FP) as u32);
        self.asm.copy(FRAME, X0);
        self.asm.address(POOL, pool);
        self.go_to(BR, Word::Resume);
    }

    fn leave(&mut self) {
        self.asm.bind(self.exit);
        self.callee_saved(LDR_X, ldr_vector(8));
        self.asm.with_immediate(ADD_IMM, SP, SP, STACK_BYTES);
        self.asm.plain(RET);
    }

    /// Moves the registers that the caller keeps, to or from the stack.
    fn callee_saved(&mut self, general: Transfer, half: Transfer) {
        for saved in (FRAME.0..=LR.0).map(GeneralReg) {
            self.asm.transfer(general, saved, SP, general_place(saved));
        }
        for saved in (8..16).map(VectorReg) {
            self.asm.transfer(half, saved, SP, half_place(saved));
        }
    }

    /// Jumps to, or calls, the address in a word of the frame.
    fn go_to(&mut self, opcode: Opcode, word: Word) {
        self.asm.transfer(LDR_X, X16, FRAME, word.offset());
        self.asm.branch_to(opcode, X16);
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
        let resume = self.asm.label();
        self.asm.address(X16, resume);
        self.asm.transfer(STR_X, X16, FRAME, Word::Resume.offset());
        self.asm.transfer(LDR_X, FRAME, FRAME, next.offset());
        self.asm.jump_on(CBZ, FRAME, self.exit);
        self.go_to(BR, Word::Resume);
        self.asm.bind(resume);
    }

    fn callout(&mut self, site: u32, mask: Location, live: (&[GeneralReg], &[VectorReg])) {
        let caller_saved = |asm: &mut Assembler, general, vector| {
            for &saved in live.0.iter().filter(|&&live| live < FRAME) {
                asm.transfer(general, saved, SP, general_place(saved));
            }
            for &saved in live.1 {
                asm.transfer(vector, saved, SP, vector_place(saved));
            }
        };
        caller_saved(&mut self.asm, STR_X, STR_Q);
        self.load_general(X2, mask);
        self.asm.set(X1, site.into());
        self.asm.copy(X0, FRAME);
        self.go_to(BLR, Word::Callout);
        caller_saved(&mut self.asm, LDR_X, LDR_Q);
    }

    fn move_vector(&mut self, to: Location, from: Location) {
        self.copy_vector(to, from);
    }

    fn compute(&mut self, op: Op, result: Location, operands: [Location; 4]) {
        self.general(op, result, operands);
    }
}
