//! Emits 64-bit Arm code with NEON, under the AAPCS64 calling convention.
//!
//! `x19` points to the frame and `x20` to the constants. `x13` to `x17` and the first three vectors
//! are scratch within one instruction. `x18` belongs to the system and is never touched. A result
//! may share its place with any operand, so it is written last.

mod assembler;
mod general;
mod memory;
mod opcodes;
mod vector;

use crate::machine::{Allocation, Class, Function, Image, Label, Location, Op, Target, Word};
use assembler::{Assembler, Reach};
use opcodes::*;

const X13: u8 = 13;
const X14: u8 = 14;
const X15: u8 = 15;
const X16: u8 = 16;
/// The assembler's own scratch register.
const SPARE: u8 = 17;
const FRAME: u8 = 19;
const POOL: u8 = 20;
const FP: u8 = 29;
const LR: u8 = 30;
/// Register 31 is the stack pointer in addresses and in sums with an immediate, else zero.
const SP: u8 = 31;
const ZERO: u8 = 31;
/// `x0` to `x12`, and `x21` to `x28`.
const ALLOCATED: u32 = 0x1fe0_1fff;

const V0: u8 = 0;
const V1: u8 = 1;
const V2: u8 = 2;

/// The stack has a place for each vector, for the low halves that the caller keeps in `v8` to
/// `v15`, and, after padding, for each general register. `x29` and `x30` end it, as a frame record.
const STACK_BYTES: u32 = 32 * 16 + 8 * 8 + 8 + 31 * 8;

fn vector_place(register: u8) -> i32 {
    16 * i32::from(register)
}

fn half_place(register: u8) -> i32 {
    32 * 16 + 8 * i32::from(register - 8)
}

fn general_place(register: u8) -> i32 {
    32 * 16 + 8 * 8 + 8 + 8 * i32::from(register)
}

static NEON: Target = Target {
    name: "NEON",
    vector_bytes: 16,
    registers: [ALLOCATED, 0xffff_fff8],
    full_integers: true,
    emit: |function, allocation| {
        let mut images = [Reach::Near, Reach::Far].into_iter();
        images.find_map(|reach| emit(function, allocation, reach)).expect("code is below 128 MiB")
    },
};

/// The target, if this processor can run it and `native` can keep this system's caches coherent.
pub(crate) fn targets() -> Vec<&'static Target> {
    let runs = cfg!(all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little",
        target_pointer_width = "64",
        any(target_os = "linux", target_os = "macos"),
    ));
    runs.then_some(&NEON).into_iter().collect()
}

struct Emitter {
    asm: Assembler,
    /// The code that returns to the driver.
    exit: Label,
}

/// Fails if a branch is out of reach.
fn emit(function: &Function, allocation: &Allocation, reach: Reach) -> Option<Image> {
    let mut asm = Assembler::new(reach, function.labels);
    let mut emitter = Emitter { exit: asm.label(), asm };
    let layout = function.layout();
    for (order, &position) in layout.iter().enumerate() {
        let instruction = function.code[position];
        let result = allocation.location(instruction.result);
        let operands = instruction.operands.map(|operand| allocation.location(operand));
        let next = layout.get(order + 1).map(|&next| function.code[next].op);
        match instruction.op {
            Op::Declare | Op::Open(_) | Op::Close(_) => {}
            Op::Label(label) => emitter.asm.bind(label),
            Op::Jump(label) if next == Some(Op::Label(label)) => {}
            Op::Jump(label) => emitter.asm.jump(label),
            Op::Exit => emitter.asm.jump(emitter.exit),
            Op::Suspend(next) => emitter.suspend(next),
            Op::Call(site) => emitter.call(site, operands[0], allocation, position),
            Op::Move if result == operands[0] => {}
            Op::Move if function.class(instruction.result) == Class::Vector => {
                emitter.move_vector(result, operands[0]);
            }
            op => emitter.general(op, result, operands),
        }
    }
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
        self.asm.copy(FRAME, 0);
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
        (FRAME..=LR).for_each(|saved| self.asm.transfer(general, saved, SP, general_place(saved)));
        (8..16).for_each(|saved| self.asm.transfer(half, saved, SP, half_place(saved)));
    }

    /// Jumps to, or calls, the address in a word of the frame.
    fn go_to(&mut self, opcode: Opcode, word: Word) {
        self.asm.transfer(LDR_X, X16, FRAME, word.offset());
        self.asm.unary(opcode, 0, X16);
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

    fn call(&mut self, site: u32, mask: Location, allocation: &Allocation, position: usize) {
        let caller_saved = |asm: &mut Assembler, general, vector| {
            for saved in allocation.live_after(position, Class::General).filter(|&x| x < FRAME) {
                asm.transfer(general, saved, SP, general_place(saved));
            }
            for saved in allocation.live_after(position, Class::Vector) {
                asm.transfer(vector, saved, SP, vector_place(saved));
            }
        };
        caller_saved(&mut self.asm, STR_X, STR_Q);
        self.load_general(2, mask);
        self.asm.set(1, site.into());
        self.asm.copy(0, FRAME);
        self.go_to(BLR, Word::Callout);
        caller_saved(&mut self.asm, LDR_X, LDR_Q);
    }
}
