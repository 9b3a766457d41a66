//! Turns what one item does into machine instructions for a gang.
//!
//! How a value is held follows from its [`Shape`]:
//!
//! | Shape | Integer | `bool` | Float |
//! | --- | --- | --- | --- |
//! | Uniform | a general register | 0 or 1 in a general register | one vector, in every lane |
//! | Linear | that of lane 0, in a general register | | |
//! | Varying | vectors | a mask | vectors |
//!
//! A uniform operation that general registers lack is lowered as a varying one. Its vectors are all
//! the same register, so the builder emits the work once.

mod atomic;
mod bundle;
mod callout;
mod cast;
mod control;
mod convergence;
mod expression;
mod float;
mod integer;
mod interleave;
mod math;
mod memory;
mod shape;
mod table;
mod values;

pub(crate) use bundle::Bundle;
pub(crate) use callout::{OPERAND_BYTES, Site};
pub(crate) use shape::{Shape, Shapes};
pub(crate) use table::Entry;

use crate::machine::{Builder, Function, General, Label, Op, Reg, Scope, Target, Word};
use kernite_ir::{Compare, Program, Scalar, Space, Usage};

/// The form of the gangs that a piece of code runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gang {
    pub target: &'static Target,
    /// One, or those of one, two or four vectors of 32-bit lanes.
    pub lanes: usize,
    /// Whether every lane has an item.
    pub full: bool,
    /// Whether the code runs one gang of a group, rather than a run of gangs along a row.
    pub grouped: bool,
}

impl PartialEq for Gang {
    fn eq(&self, other: &Self) -> bool {
        let key = |gang: &Self| (gang.target.name, gang.lanes, gang.full, gang.grouped);
        key(self) == key(other)
    }
}

/// A lowered program, with what its driver has to provide.
pub(crate) struct Lowered {
    pub function: Function,
    pub sites: Vec<Site>,
    /// The bytes of one gang's private arrays.
    pub private_bytes: usize,
}

struct Lowering<'a> {
    program: &'a Program,
    shapes: &'a Shapes,
    gang: Gang,
    /// Whether the items of a group are sure to meet at each barrier.
    converges: bool,
    code: Builder,
    /// The registers of each value that a statement has defined.
    registers: Vec<Vec<Reg>>,
    /// The id in dimension 0 of lane 0: local in a group, else global.
    x: Reg,
    /// The active lanes. No code runs while there are none.
    mask: Reg,
    /// Where other lanes are waiting, the nearest last: control goes there when none is active.
    waiting: Vec<Label>,
    /// The number of open loops.
    loops: usize,
    /// The open blocks, by label.
    exits: Vec<Option<control::Exit>>,
    /// Where each private memory starts among the gang's.
    private_offsets: Vec<usize>,
    sites: Vec<Site>,
}

pub(crate) fn lower(program: &Program, gang: Gang) -> Lowered {
    let (usage, mut private_bytes) = (Usage::of(program), 0);
    let private_offsets = program.each_memory().map(|(id, memory)| {
        let offset = private_bytes;
        if matches!(memory.space, Space::Private) && usage.access(id).is_used() {
            private_bytes += (memory.element.size() * gang.lanes).next_multiple_of(64);
        }
        offset
    });
    let mut lowering = Lowering {
        program,
        shapes: &Shapes::of(program, gang.lanes > 1),
        gang,
        converges: usage.barriers && convergence::barriers_converge(program, &usage),
        code: Builder::new(),
        registers: vec![Vec::new(); program.values.len()],
        x: Reg::NONE,
        mask: Reg::NONE,
        waiting: Vec::new(),
        loops: 0,
        exits: vec![None; program.labels],
        private_offsets: private_offsets.collect(),
        sites: Vec::new(),
    };
    lowering.function();
    Lowered { function: lowering.code.finish(), sites: lowering.sites, private_bytes }
}

impl Lowering<'_> {
    /// A gang that is done suspends before its first instruction, ready for the next items.
    fn function(&mut self) {
        let start = self.code.label();
        self.code.effect(Op::Label(start), &[]);
        self.x = self.word(Word::X);
        self.mask = self.code.immediate(self.all_lanes());
        if self.gang.grouped {
            if !self.gang.full {
                self.mask = self.word(Word::Lanes);
            }
            self.items();
        } else {
            self.row();
        }
        let done = self.code.immediate(0);
        self.set_word(Word::Site, done);
        self.code.effect(Op::Suspend(Word::Next), &[]);
        self.code.effect(Op::Jump(start), &[]);
    }

    fn row(&mut self) {
        let (lanes, all, again) = (self.gang.lanes as u64, self.mask, self.code.label());
        let end = self.word(Word::End);
        self.x = self.code.loop_variable(self.x);
        self.code.open(Scope::Loop);
        self.code.effect(Op::Label(again), &[]);
        let step = self.code.immediate(lanes);
        let left = self.code.general(General::Sub, end, self.x);
        let mut next = self.code.general(General::Add, self.x, step);
        if !self.gang.full {
            let is_last = self.code.pure(Op::Test(Compare::Lt, Scalar::U64), &[left, step]);
            let count = self.code.pure(Op::Choose, &[is_last, left, step]);
            let idle = self.code.general(General::Sub, step, count);
            self.mask = self.code.general(General::Shr { signed: false }, all, idle);
            next = self.code.general(General::Add, self.x, count);
        }
        self.items();
        self.code.assign(self.x, Op::Move, &[next]);
        self.code.effect(Op::Branch(Compare::Lt, Scalar::U64, again), &[self.x, end]);
        self.code.close();
    }

    fn items(&mut self) {
        let end = self.code.label();
        self.until(end, &self.program.body);
    }

    fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.gang.lanes)
    }

    /// A word of the frame that stays the same until the gang is done.
    fn word(&mut self, word: Word) -> Reg {
        self.code.pure(Op::Load(Scalar::U64, word.offset()), &[Reg::FRAME])
    }

    fn set_word(&mut self, word: Word, value: Reg) {
        self.code.effect(Op::Store(Scalar::U64, word.offset()), &[Reg::FRAME, value]);
    }
}
