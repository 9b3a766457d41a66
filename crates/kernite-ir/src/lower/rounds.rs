//! The form of a kernel whose barriers might not be reached by the whole group.
//!
//! In each round an item runs to its next barrier or to its end, and the group then votes, at one
//! place, on whether all got to the same. No real barrier is ever skipped, and a disagreement is a
//! fault of the items that were left waiting.

use super::resume::{Resumable, seeks, set};
use crate::rewrite::Copier;
use crate::{
    Atomic, Binary, Builder, Compare, Expr, Id, Layout, Memory, MemoryId, MessageId, Program,
    Scalar, Space, Statement, Uniformity, Usage, Value,
};

/// Whether a branch or a fault could keep part of a group from a barrier of a linked program.
pub(crate) fn needs_rounds(program: &Program) -> bool {
    let usage = Usage::of(program);
    let within_group = |expr| match expr {
        Expr::Load(at) => usage.access(at.memory).written,
        _ => matches!(expr, Expr::Id(Id::Global(_) | Id::Local(_))),
    };
    usage.barriers && !Uniformity::of(program, within_group).barriers_converge(program)
}

/// `program`, which has no calls, collectives or faults, in rounds.
pub(crate) fn rounds(program: &Program) -> Program {
    let (mut copy, uses, mut places) = (Copier::new(program), program.uses(), Vec::new());
    let mut code = Resumable::new(&mut copy, &uses, |s| matches!(s, Statement::Barrier(_)));
    let (state, ballot) = (code.state, Ballot::new(&mut copy.builder));

    let over = copy.builder.begin_block();
    copy.builder.begin_loop(&[]);
    let arrived = copy.builder.begin_block();
    code.body(&mut copy, &program.body, &mut |b, barrier, stop| {
        let &Statement::Barrier(place) = barrier else { unreachable!("only barriers stop") };
        places.push(place);
        set(b, state, stop);
        b.jump(arrived, Vec::new());
    });
    let Some(&first) = places.first() else { return program.clone() };
    let b = &mut copy.builder;
    b.leave(arrived);
    let stop = b.read(state);
    let is_over = ballot.vote(b, stop, first);
    b.jump_if(is_over, over);
    b.end_loop(&[]);
    b.end_block();

    let mut stop = places.len();
    for same in places.chunk_by(PartialEq::eq).rev() {
        stop -= same.len();
        let waits = seeks(b, state, stop as u32 + 1);
        b.begin_if(waits);
        b.fault(same[0], Vec::new());
        b.end_if();
    }
    copy.builder.finish()
}

/// The group memory of the vote.
struct Ballot {
    is_leader: Value,
    /// The stop of the group's first item.
    leader: MemoryId,
    /// Set once the group is done, or has disagreed.
    over: MemoryId,
}

impl Ballot {
    fn new(b: &mut Builder) -> Self {
        let [leader, over] = ["leader", "over"].map(|name| {
            let space = Space::Group(b.constant(Scalar::U64, 1));
            b.memory(Memory { name: name.into(), element: Layout::Scalar(Scalar::I32), space })
        });
        let index = b.local_index();
        let ballot = Self { is_leader: b.compare_with(Compare::Eq, index, 0), leader, over };
        let zero = b.constant(Scalar::I32, 0);
        ballot.announce(b, over, zero);
        ballot
    }

    /// Whether the rounds are over, given this item's stop, which is 0 at its end.
    fn vote(&self, b: &mut Builder, stop: Value, place: MessageId) -> Value {
        self.announce(b, self.leader, stop);
        b.effect(Statement::Barrier(place));
        let (leader, over) = (b.address(self.leader, 0), b.address(self.over, 0));
        let leader = b.emit(Scalar::I32, Expr::Load(leader));
        let (differs, ended) =
            (b.compare(Compare::Ne, stop, leader), b.compare_with(Compare::Eq, stop, 0));
        let all_ended = b.binary(Binary::And, ended, self.is_leader);
        let objects = b.binary(Binary::Or, differs, all_ended);
        b.when(objects, |b| {
            let set = b.constant(Scalar::I32, 1);
            b.emit(Scalar::I32, Expr::Atomic(Atomic::Update(Binary::Or), over, set));
        });
        b.effect(Statement::Barrier(place));
        let over = b.emit(Scalar::I32, Expr::Load(over));
        b.compare_with(Compare::Ne, over, 0)
    }

    fn announce(&self, b: &mut Builder, memory: MemoryId, value: Value) {
        b.when(self.is_leader, |b| {
            let at = b.address(memory, 0);
            b.store(at, value);
        });
    }
}
