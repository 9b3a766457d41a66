//! The form of a kernel whose barriers might not be reached by the whole group.
//!
//! In each round an item runs to its next barrier or to its end, and the group then votes, at one
//! place, on whether all got to the same. No real barrier is ever skipped, and a disagreement is a
//! fault.
//!
//! PoCL needs this form for every kernel with barriers. It cuts a kernel into regions between
//! barriers, and where a region can end in two ways, all items go the way of the first. Its own
//! passes give two ends even to a region in which items only part and meet again, unless that
//! always has the same barrier before it and the same one after.

use super::faults::{claim, sign};
use super::resume::{Resumable, set};
use super::votes;
use crate::analysis::Convergence;
use crate::rewrite::Copier;
use crate::{
    Address, Atomic, Binary, Builder, Compare, Expr, Extra, Layout, Memory, MemoryId, MessageId,
    Program, Scalar, Space, Statement, Usage, Value,
};

/// Whether a branch or a fault could keep part of a group from a barrier of a linked program.
pub(crate) fn may_miss_barriers(program: &Program) -> bool {
    Usage::of(program).barriers && {
        let convergence = Convergence::of(program);
        !convergence.holds()
            || !votes::are_possible(program, convergence.uniformity(), &program.body, false)
    }
}

/// Whether the program has barriers, or will have one once it clears its group memory.
pub(crate) fn will_have_barriers(program: &Program) -> bool {
    let usage = Usage::of(program);
    let is_shared = |(id, memory): (_, &Memory)| {
        matches!(memory.space, Space::Group(_)) && usage.access(id).is_used()
    };
    usage.barriers || program.each_memory().any(is_shared)
}

/// `program`, which has no calls, collectives or faults, in rounds.
pub(crate) fn rounds(program: &Program, for_pocl: bool) -> Program {
    let (mut copy, uses) = (Copier::new(program), program.uses());
    let mut code = Resumable::new(&mut copy, &uses, |s| matches!(s, Statement::Barrier(_)));
    let (state, ballot) = (code.state, Ballot::new(&mut copy.builder, &program.body));

    let over = copy.builder.begin_block();
    copy.builder.begin_loop(&[]);
    let arrived = copy.builder.begin_block();
    if for_pocl {
        // Keeps the test that ends the loop in a region of its own, whose first item PoCL before
        // version 6 may run twice.
        copy.builder.effect(Statement::Barrier(ballot.place));
        copy.builder.feign_exit(arrived);
    }
    code.body(&mut copy, &program.body, &mut |b, _, stop| {
        set(b, state, stop);
        b.jump(arrived, Vec::new());
    });
    let b = &mut copy.builder;
    b.leave(arrived);
    let stop = b.read(state);
    let is_over = ballot.vote(b, stop);
    b.jump_if(is_over, over);
    b.end_loop(&[]);
    b.end_block();
    copy.builder.finish()
}

/// The memory of the vote.
struct Ballot {
    is_leader: Value,
    /// The stop of the group's first item.
    leader: MemoryId,
    /// Set once the group is done, or has disagreed.
    over: MemoryId,
    /// What an item claims the fault's record with if others miss each stop.
    messages: MemoryId,
    place: MessageId,
}

impl Ballot {
    fn new(b: &mut Builder, body: &[Statement]) -> Self {
        let [leader, over] = ["leader", "over"].map(|name| {
            let space = Space::Group(b.constant(Scalar::U64, 1));
            b.memory(Memory { name: name.into(), element: Layout::Scalar(Scalar::I32), space })
        });
        let mut numbers = vec![0];
        Statement::walk(body, &mut |statement| {
            if let Statement::Barrier(place) = statement {
                numbers.push(place.index() as u32 + 1);
            }
        });
        let element = Layout::Array(Layout::Scalar(Scalar::U32).into(), numbers.len());
        let space = Space::Constant(numbers.into_iter().flat_map(u32::to_le_bytes).collect());
        let messages = b.memory(Memory { name: "barriers".into(), element, space });

        let (index, place) = (b.local_index(), b.certain_barrier());
        let ballot = Self {
            is_leader: b.compare_with(Compare::Eq, index, 0),
            leader,
            over,
            messages,
            place,
        };
        let zero = b.constant(Scalar::I32, 0);
        ballot.announce(b, over, zero);
        ballot
    }

    /// Whether the rounds are over, given this item's stop, which is 0 at its end.
    fn vote(&self, b: &mut Builder, stop: Value) -> Value {
        self.announce(b, self.leader, stop);
        b.effect(Statement::Barrier(self.place));
        let (leader, over) = (b.address(self.leader, 0), b.address(self.over, 0));
        let leader = b.emit(Scalar::I32, Expr::Load(leader));
        let (differs, ended) =
            (b.compare(Compare::Ne, stop, leader), b.compare_with(Compare::Eq, stop, 0));
        let all_ended = b.binary(Binary::And, ended, self.is_leader);
        let objects = b.binary(Binary::Or, differs, all_ended);
        b.when(objects, |b| {
            let set = b.constant(Scalar::I32, 1);
            b.emit(Scalar::I32, Expr::Atomic(Atomic::Update(Binary::Or), over, set));
            b.when(differs, |b| self.report(b, stop, leader));
        });
        b.effect(Statement::Barrier(self.place));
        let over = b.emit(Scalar::I32, Expr::Load(over));
        b.compare_with(Compare::Ne, over, 0)
    }

    /// An item that has faulted has ended too, but its own claim came before the vote.
    fn report(&self, b: &mut Builder, stop: Value, leader: Value) {
        let missed = Address { memory: self.messages, index: b.binary(Binary::Max, stop, leader) };
        let (number, record) =
            (b.emit(Scalar::U32, Expr::Load(missed)), b.extra_memory(Extra::Fault, "fault"));
        b.block(|b, lost| {
            claim(b, record, number, lost);
            sign(b, record, None);
        });
    }

    fn announce(&self, b: &mut Builder, memory: MemoryId, value: Value) {
        b.when(self.is_leader, |b| {
            let at = b.address(memory, 0);
            b.store(at, value);
        });
    }
}
