//! The form of a kernel whose barriers might not be reached by the whole group.
//!
//! In each round an item runs to its next barrier or to its end, and the group then votes, at one
//! place, on whether all got to the same. No real barrier is ever skipped, and a disagreement is a
//! fault. While some warps are at barriers of their own, only those go on.
//!
//! PoCL needs this form for every kernel with barriers. It cuts a kernel into regions between
//! barriers, and where a region can end in two ways, all items go the way of the first. Its own
//! passes give two ends even to a region in which items only part and meet again, unless that
//! always has the same barrier before it and the same one after.

use super::faults::{claim, sign};
use super::resume::{Resumable, set};
use crate::rewrite::Copier;
use crate::{
    Address, Atomic, Binary, Builder, Compare, Expr, Extra, Layout, Memory, MemoryId, MessageId,
    Program, Scalar, Space, Statement, Value, WARP,
};

/// The bit of a stop's entry in [`Ballot::stops`] that says that only a warp meets there.
const OF_WARP: u32 = 1 << 31;

/// `program`, which has no calls, collectives or faults, in rounds.
pub(crate) fn rounds(program: &Program, for_pocl: bool) -> Program {
    let (mut copy, uses) = (Copier::new(program), program.uses());
    let is_stop = |s: &Statement| matches!(s, Statement::Barrier(_) | Statement::WarpBarrier(_));
    let mut code = Resumable::new(&mut copy, &uses, is_stop);
    let (state, ballot) = (code.state, Ballot::new(&mut copy.builder, &program.body));

    let over = copy.builder.begin_block();
    let first = [(Scalar::Bool, 0), (Scalar::I32, 1)].map(|(ty, it)| copy.builder.constant(ty, it));
    let [waits, round] = copy.builder.begin_loop(&first)[..] else { unreachable!() };
    if for_pocl {
        // Keeps the test that ends the loop in a region of its own, whose first item PoCL before
        // version 6 may run twice.
        copy.builder.effect(Statement::Barrier(ballot.place));
    }
    let arrived = copy.builder.begin_block();
    if for_pocl {
        copy.builder.feign_exit(arrived);
    }
    if ballot.warps.is_some() {
        copy.builder.jump_if(waits, arrived);
    }
    code.body(&mut copy, &program.body, &mut |b, _, stop| {
        set(b, state, stop);
        b.jump(arrived, Vec::new());
    });
    let b = &mut copy.builder;
    b.leave(arrived);
    let stop = b.read(state);
    let [is_over, waits] = ballot.vote(b, stop, round);
    b.jump_if(is_over, over);
    let next = b.binary_with(Binary::Add, round, 1);
    b.end_loop(&[waits, next]);
    b.end_block();
    copy.builder.finish()
}

/// The memory of the vote.
struct Ballot {
    index: Value,
    /// The stop of the first item of the group, and of each further warp if those meet.
    leaders: MemoryId,
    /// Set once the group is done, or has disagreed.
    over: MemoryId,
    /// If warps meet: the last round in which some were at barriers of their own.
    warps: Option<MemoryId>,
    /// For each stop, what an item claims the fault's record with if others miss it.
    stops: MemoryId,
    place: MessageId,
}

impl Ballot {
    fn new(b: &mut Builder, body: &[Statement]) -> Self {
        let mut numbers = vec![0];
        Statement::walk(body, &mut |statement| match statement {
            Statement::Barrier(place) => numbers.push(place.index() as u32 + 1),
            Statement::WarpBarrier(place) => numbers.push((place.index() as u32 + 1) | OF_WARP),
            _ => {}
        });
        let has_warps = numbers.iter().any(|number| number & OF_WARP != 0);
        let (one, items) = (b.constant(Scalar::U64, 1), b.group_items());
        let width = b.constant(Scalar::U64, WARP as u64);
        let leaders = if has_warps {
            b.define(Scalar::U64, Expr::Binary(Binary::Div, items, width))
        } else {
            one
        };
        let mut shared = |name: &str, len| {
            let (element, space) = (Layout::Scalar(Scalar::I32), Space::Group(len));
            b.memory(Memory { name: name.into(), element, space })
        };
        let (leaders, over) = (shared("leader", leaders), shared("over", one));
        let warps = has_warps.then(|| shared("warps_met", one));
        let element = Layout::Array(Layout::Scalar(Scalar::U32).into(), numbers.len());
        let space = Space::Constant(numbers.into_iter().flat_map(u32::to_le_bytes).collect());
        let stops = b.memory(Memory { name: "barriers".into(), element, space });

        let (index, place) = (b.local_index(), b.certain_barrier());
        let ballot = Self { index, leaders, over, warps, stops, place };
        let zero = b.constant(Scalar::I32, 0);
        [over].into_iter().chain(warps).for_each(|memory| ballot.announce(b, memory, zero));
        if has_warps {
            b.effect(Statement::Barrier(place));
        }
        ballot
    }

    /// Whether the rounds are over, and whether the item sits the next one out, given its stop,
    /// which is 0 at its end. Rounds count from 1.
    fn vote(&self, b: &mut Builder, stop: Value, round: Value) -> [Value; 2] {
        let (mut leader, over) = (b.address(self.leaders, 0), b.address(self.over, 0));
        let [mut goes_on, mut waits] = [b.constant(Scalar::Bool, 0); 2];
        if let Some(warps) = self.warps {
            [goes_on, waits, leader.index] = self.vote_in_warps(b, warps, stop, round);
        } else {
            self.announce(b, self.leaders, stop);
            b.effect(Statement::Barrier(self.place));
        }
        let leader = b.emit(Scalar::I32, Expr::Load(leader));
        let (differs, ended) =
            (b.compare(Compare::Ne, stop, leader), b.compare_with(Compare::Eq, stop, 0));
        let (is_leader, stops) = (self.is_leader(b), b.compare_with(Compare::Eq, goes_on, 0));
        let ended = b.binary(Binary::And, ended, is_leader);
        let all_ended = b.binary(Binary::And, ended, stops);
        let objects = b.binary(Binary::Or, differs, all_ended);
        // PoCL 5 crashes if the report is nested in the branch that leads to the barrier.
        b.when(differs, |b| self.report(b, stop, leader));
        b.when(objects, |b| {
            let set = b.constant(Scalar::I32, 1);
            b.emit(Scalar::I32, Expr::Atomic(Atomic::Update(Binary::Or), over, set));
        });
        b.effect(Statement::Barrier(self.place));
        let over = b.emit(Scalar::I32, Expr::Load(over));
        [b.compare_with(Compare::Ne, over, 0), waits]
    }

    /// Whether some warps go on by themselves, whether the item's must wait for those, and the
    /// position of the leader whose stop it must share.
    fn vote_in_warps(
        &self,
        b: &mut Builder,
        met: MemoryId,
        stop: Value,
        round: Value,
    ) -> [Value; 3] {
        let (met, warp) =
            (b.address(met, 0), b.binary_with(Binary::Shr, self.index, WARP.ilog2().into()));
        let entry = b.emit(Scalar::U32, Expr::Load(Address { memory: self.stops, index: stop }));
        let is_of_group = b.compare_with(Compare::Lt, entry, OF_WARP.into());
        let lane = b.binary_with(Binary::And, self.index, WARP as u64 - 1);
        let leads = b.compare_with(Compare::Eq, lane, 0);
        b.when(leads, |b| {
            b.store(Address { memory: self.leaders, index: warp }, stop);
            let is_of_warp = b.compare_with(Compare::Eq, is_of_group, 0);
            b.when(is_of_warp, |b| _ = b.emit(Scalar::I32, Expr::Atomic(Atomic::Swap, met, round)));
        });
        b.effect(Statement::Barrier(self.place));
        let (mark, first) = (b.emit(Scalar::I32, Expr::Load(met)), b.constant(Scalar::I32, 0));
        let goes_on = b.compare(Compare::Eq, mark, round);
        [goes_on, b.binary(Binary::And, goes_on, is_of_group), b.select(goes_on, warp, first)]
    }

    /// An item that has faulted has ended too, but its own claim came before the vote.
    fn report(&self, b: &mut Builder, stop: Value, leader: Value) {
        let missed = Address { memory: self.stops, index: b.binary(Binary::Max, stop, leader) };
        let (mut number, record) =
            (b.emit(Scalar::U32, Expr::Load(missed)), b.extra_memory(Extra::Fault, "fault"));
        if self.warps.is_some() {
            number = b.binary_with(Binary::And, number, (!OF_WARP).into());
        }
        b.block(|b, lost| {
            claim(b, record, number, lost);
            sign(b, record, None);
        });
    }

    fn is_leader(&self, b: &mut Builder) -> Value {
        b.compare_with(Compare::Eq, self.index, 0)
    }

    fn announce(&self, b: &mut Builder, memory: MemoryId, value: Value) {
        let is_leader = self.is_leader(b);
        b.when(is_leader, |b| {
            let at = b.address(memory, 0);
            b.store(at, value);
        });
    }
}
