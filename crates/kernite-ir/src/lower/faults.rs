//! A fault becomes a record in [`Extra::Fault`], as [`crate::report`] lays it out, and an early end.

use crate::report::{FAULT_ARGUMENTS, FAULT_ITEM, FAULT_STOPS};
use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Atomic, Binary, Builder, Compare, Expr, Extra, Id, Label, MemoryId, Program, Scalar,
    Statement, Usage, Value,
};

pub(crate) fn faults(program: &Program) -> Program {
    if !Usage::of(program).faults {
        return program.clone();
    }
    let mut copy = Copier::new(program);
    let record = copy.builder.extra_memory(Extra::Fault, "fault");
    let [done, claimed] = [(); 2].map(|()| copy.builder.begin_block());
    copy.body(&mut Faults { record, done, claimed }, &program.body);

    let b = &mut copy.builder;
    b.jump(done, Vec::new());
    b.end_block();
    sign(b, record);
    b.leave(done);
    copy.builder.finish()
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

/// Completes a record that the item has claimed.
pub(super) fn sign(b: &mut Builder, record: MemoryId) {
    for dim in 0..3 {
        let (at, id) = (b.address(record, FAULT_ITEM + usize::from(dim)), b.id(Id::Global(dim)));
        b.store(at, id);
    }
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

struct Faults {
    record: MemoryId,
    done: Label,
    /// Left by the one item that gets to report its fault.
    claimed: Label,
}

impl Pass for Faults {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Fault(message, arguments) = statement else {
            return copy.statement(self, statement);
        };
        let (arguments, b) = (copy.values(arguments.iter().copied()), &mut copy.builder);
        let number = b.constant(Scalar::U32, message.index() as u64 + 1);
        claim(b, self.record, number, self.done);
        for (word, argument) in (FAULT_ARGUMENTS..).zip(arguments) {
            let (at, bits) = (b.address(self.record, word), b.canonical(argument));
            b.store(at, bits);
        }
        b.jump(self.claimed, Vec::new());
    }
}
