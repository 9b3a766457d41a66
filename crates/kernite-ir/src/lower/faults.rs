//! A fault becomes a record in [`Extra::Fault`], as [`crate::report`] lays it out, and an early end.

use super::meetings::Meetings;
use super::votes::Votes;
use crate::analysis::Convergence;
use crate::report::{FAULT_ARGUMENTS, FAULT_ITEM, FAULT_STOPS};
use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Atomic, Binary, Builder, Compare, Expr, Extra, Id, Label, MemoryId, Program, Scalar,
    Statement, Usage, Value,
};

/// Unless it is in rounds, an item that faults takes its group along.
pub(crate) fn faults(program: &Program, meetings: Meetings) -> Program {
    let usage = Usage::of(program);
    if !usage.faults {
        return program.clone();
    }
    let mut copy = Copier::new(program);
    reporting(&mut copy, |copy, mut faults| {
        let convergence = match meetings {
            _ if !usage.barriers => None,
            Meetings::InHardware => Some(Convergence::of(program).apart_from_warps()),
            Meetings::AtBarriers => Some(Convergence::of(program)),
            Meetings::InRounds => None,
        };
        match convergence {
            Some(convergence) => {
                Votes::of_group(copy, convergence, faults).body(copy, &program.body)
            }
            None => faults.body(copy, &program.body),
        }
        copy.builder.jump(faults.end, Vec::new());
    });
    copy.builder.finish()
}

/// Leaves ahead of barriers only such faults as a whole warp has at once.
pub(crate) fn faults_of_warps(program: &Program) -> Program {
    match Usage::of(program).faults {
        true => Copier::new(program).run(&mut Votes::of_warp(program)),
        false => program.clone(),
    }
}

/// Emits `body`, which must not run off its end. Items that fault in it go on after it.
pub(super) fn reporting<'p>(copy: &mut Copier<'p>, body: impl FnOnce(&mut Copier<'p>, Faults)) {
    let record = copy.builder.extra_memory(Extra::Fault, "fault");
    let end = copy.builder.begin_block();
    body(copy, Faults { record, end });
    copy.builder.end_block();
}

/// Claims the record for a message, given its `number` plus one. If another item was first, this
/// one leaves the block `lost`.
pub(super) fn claim(b: &mut Builder, record: MemoryId, number: Value, lost: Label) {
    let none = b.constant(Scalar::U32, 0);
    let claim = Expr::Atomic(Atomic::CompareExchange(none), b.address(record, 0), number);
    let earlier = b.emit(Scalar::U32, claim);
    let is_taken = b.compare(Compare::Ne, earlier, none);
    b.jump_if(is_taken, lost);
}

/// Completes a record that the item has claimed. `item` is its id where that is not the thread's.
pub(super) fn sign(b: &mut Builder, record: MemoryId, item: Option<Value>) {
    let dealt = b.program().coarsening.map(|how| how.dim);
    for dim in 0..3 {
        let (at, thread) = (b.address(record, FAULT_ITEM + dim), b.id(Id::Global(dim as u8)));
        let id = item.filter(|_| dealt == Some(dim)).unwrap_or(thread);
        b.store(at, id);
    }
    let (at, launch) = (b.address(record, 1), b.extra_input(Extra::Launch, "launch"));
    b.store(at, launch);
    stop_next_pass(b, record);
}

/// The `u32` that stops the pass which comes `later` after this one.
pub(super) fn stop_flag(b: &mut Builder, record: MemoryId, later: u64) -> Address {
    let pass = b.id(Id::Pass);
    let pass = b.binary_with(Binary::Add, pass, later);
    let parity = b.binary_with(Binary::And, pass, 1);
    Address { memory: record, index: b.binary_with(Binary::Add, parity, 2 * FAULT_STOPS as u64) }
}

pub(super) fn stop_next_pass(b: &mut Builder, record: MemoryId) {
    let (flag, set) = (stop_flag(b, record, 1), b.constant(Scalar::U32, 1));
    b.emit(Scalar::U32, Expr::Atomic(Atomic::Swap, flag, set));
}

#[derive(Clone, Copy)]
pub(super) struct Faults {
    record: MemoryId,
    /// Left by every item that faults.
    pub end: Label,
}

impl Pass for Faults {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Fault(message, arguments) = statement else {
            return copy.statement(self, statement);
        };
        let (mut arguments, b) = (copy.values(arguments.iter().copied()), &mut copy.builder);
        let item = arguments.split_off(b.program().messages[message.index()].arity).pop();
        let number = b.constant(Scalar::U32, message.index() as u64 + 1);
        claim(b, self.record, number, self.end);
        for (word, argument) in (FAULT_ARGUMENTS..).zip(arguments) {
            let (at, bits) = (b.address(self.record, word), b.canonical(argument));
            b.store(at, bits);
        }
        // If checks shared this code, NVIDIA's threads would not meet again after divergent loops.
        sign(b, self.record, item);
        b.jump(self.end, Vec::new());
    }
}
