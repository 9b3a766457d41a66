//! Lowers a whole program, within the loop that feeds it gangs.

use super::gang::Gang;
use super::lowering::Lowering;
use super::memory::stored_type;
use super::site::Site;
use crate::machine::{Builder, Function, General, Op, Reg, Scope, Word};
use kernite_ir::{Compare, Convergence, Divergence, Program, Scalar, Space, Usage};

/// A lowered program, with what its driver has to provide.
pub(crate) struct Lowered {
    pub function: Function,
    pub sites: Vec<Site>,
    /// The bytes of one gang's private arrays.
    pub private_bytes: usize,
}

pub(crate) fn lower(program: &Program, gang: Gang) -> Lowered {
    let (usage, mut private_bytes) = (Usage::of(program), 0);
    let private_offsets = program.each_memory().map(|(id, memory)| {
        let offset = private_bytes;
        if matches!(memory.space, Space::Private) && usage.access(id).is_used() {
            let unit = memory.element.unit();
            let scalars = memory.element.size() / unit.size();
            private_bytes += (scalars * stored_type(memory, unit, gang).size() * gang.lanes)
                .next_multiple_of(64);
        }
        offset
    });
    let mut lowering = Lowering {
        program,
        divergence: &Divergence::of(program, gang.lanes > 1),
        gang,
        uses: program.uses(),
        converges: usage.barriers && !usage.warps && Convergence::of(program).holds(),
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
        let mut count = step;
        if !self.gang.full {
            let is_last = self.code.pure(Op::Test(Compare::Lt, Scalar::U64), &[left, step]);
            count = self.code.choose(is_last, left, step);
            let idle = self.code.general(General::Sub, step, count);
            self.mask = self.code.general(General::Shr { signed: false }, all, idle);
        }
        self.items();
        self.code.assign(self.x, Op::General(General::Add), &[self.x, count]);
        self.code.effect(Op::Branch(Compare::Lt, Scalar::U64, again), &[self.x, end]);
        self.code.close();
    }

    fn items(&mut self) {
        let end = self.code.label();
        self.until(end, &self.program.body);
    }
}
