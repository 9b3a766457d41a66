//! Emits x86-64 code, for AVX2 with FMA or for AVX-512, under the System V calling convention.
//!
//! `rbp` points to the frame. `rax`, `rcx`, `rdx`, the first three vectors and `k1` are scratch
//! within one instruction. A result may share its place with any operand, so it is written last.

mod assembler;
mod general;
mod memory;
mod opcodes;
mod vector;

use crate::machine::{Allocation, Class, Function, Image, Label, Location, Op, Target, Word};
use assembler::{Assembler, Operand};
use opcodes::*;

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;
const RBX: u8 = 3;
const RSP: u8 = 4;
const RBP: u8 = 5;
const RSI: u8 = 6;
const RDI: u8 = 7;
const CALLEE_SAVED: [u8; 6] = [RBX, RBP, 12, 13, 14, 15];
const ALLOCATED: u32 = 0xffff & !(1 << RAX | 1 << RCX | 1 << RDX | 1 << RSP | 1 << RBP);

const V0: u8 = 0;
const V1: u8 = 1;
const V2: u8 = 2;
const K1: u8 = 1;

/// The stack has a place for each register, vectors first; that of `rsp` holds the caller's.
const STACK_BYTES: i32 = 32 * 64 + 16 * 8;

fn vector_place(register: u8) -> Operand {
    Operand::At(RSP, 64 * i32::from(register))
}

fn general_place(register: u8) -> Operand {
    Operand::At(RSP, 32 * 64 + 8 * i32::from(register))
}

fn word(word: Word) -> Operand {
    Operand::At(RBP, word.offset())
}

static AVX512: Target = Target {
    name: "AVX-512",
    vector_bytes: 64,
    registers: [ALLOCATED, 0xffff_fff8],
    full_integers: true,
    emit: |function, allocation| emit(function, allocation, 64),
};

static AVX2: Target = Target {
    name: "AVX2",
    vector_bytes: 32,
    registers: [ALLOCATED, 0xfff8],
    full_integers: false,
    emit: |function, allocation| emit(function, allocation, 32),
};

/// The targets that this processor can run, widest first.
pub(crate) fn targets() -> Vec<&'static Target> {
    macro_rules! has {
        ($($feature:tt),*) => {
            cfg_select! {
                target_arch = "x86_64" => { $(std::arch::is_x86_feature_detected!($feature))&&* }
                _ => { false }
            }
        };
    }
    let avx2 = has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
    let avx512 = avx2 && has!("avx512f", "avx512bw", "avx512dq", "avx512vl");
    [avx512.then_some(&AVX512), avx2.then_some(&AVX2)].into_iter().flatten().collect()
}

struct Emitter {
    asm: Assembler,
    /// The code that returns to the driver.
    exit: Label,
}

fn emit(function: &Function, allocation: &Allocation, vector_bytes: usize) -> Image {
    let mut asm = Assembler::new(vector_bytes, function.labels);
    let mut emitter = Emitter { exit: asm.label(), asm };
    emitter.enter();
    let start = emitter.asm.position();
    emitter.asm.bytes(ENDBR64);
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
    Image { bytes: emitter.asm.finish(), entry: 0, start }
}

impl Emitter {
    fn is_avx512(&self) -> bool {
        self.asm.vector_bytes == 64
    }

    fn enter(&mut self) {
        let asm = &mut self.asm;
        asm.bytes(ENDBR64);
        CALLEE_SAVED.into_iter().for_each(|register| asm.compact(PUSH, register));
        asm.general(MOV, RAX, Operand::Register(RSP));
        asm.extended_with(SUB.1, Operand::Register(RSP), STACK_BYTES);
        asm.extended_with(AND.1, Operand::Register(RSP), -64);
        asm.general(MOV_STORE, RAX, general_place(RSP));
        asm.general(MOV, RBP, Operand::Register(RDI));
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

    fn suspend(&mut self, next: Word) {
        let asm = &mut self.asm;
        let resume = asm.label();
        asm.general(LEA, RAX, Operand::Code(resume));
        asm.general(MOV_STORE, RAX, word(Word::Resume));
        asm.general(MOV, RBP, word(next));
        if next != Word::Ring {
            asm.extended_with(CMP.1, Operand::Register(RBP), 0);
            asm.jump_if(Condition::Equal, self.exit);
        }
        asm.extended(JMP_INDIRECT, word(Word::Resume));
        asm.bind(resume);
        asm.bytes(ENDBR64);
    }

    fn call(&mut self, site: u32, mask: Location, allocation: &Allocation, position: usize) {
        let vectors = || allocation.live_after(position, Class::Vector);
        let generals = || {
            let live = allocation.live_after(position, Class::General);
            live.filter(|register| !CALLEE_SAVED.contains(register))
        };
        vectors().for_each(|saved| self.simd(VMOVUP_STORE[0], saved, 0, vector_place(saved)));
        generals().for_each(|saved| self.asm.general(MOV_STORE, saved, general_place(saved)));
        self.load_general(RDX, mask);
        self.load_general(RSI, Location::Immediate(site.into()));
        self.load_general(RDI, Location::Frame);
        self.asm.bytes(VZEROUPPER);
        self.asm.extended(CALL_INDIRECT, word(Word::Callout));
        generals().for_each(|saved| self.asm.general(MOV, saved, general_place(saved)));
        vectors().for_each(|saved| self.simd(VMOVUP[0], saved, 0, vector_place(saved)));
    }
}
