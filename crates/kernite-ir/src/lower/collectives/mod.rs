//! Collectives become the trees that [`Collective`] describes, in group memory, with barriers.

mod emulated;
mod warps;

use super::Meetings;
use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Binary, Builder, Collective, Compare, Expr, InWarp, Layout, Memory, MemoryId,
    MessageId, Program, Scalar, Space, Statement, Unary, Value, WARP,
};
use std::collections::HashMap;

/// Where warps meet in hardware, their shuffles and ballots stay, and do the steps within a warp.
pub(crate) fn collectives(program: &Program, meetings: Meetings) -> Program {
    Copier::new(program).run(&mut Collectives { meetings, scratch: HashMap::new() })
}

struct Collectives {
    meetings: Meetings,
    /// Room for a scalar from each item of the group. Warps may be at different collectives at once,
    /// so theirs is apart for each type, and from the group's under `None`.
    scratch: HashMap<Option<Scalar>, MemoryId>,
}

impl Pass for Collectives {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        match *statement {
            Statement::Let(value) if let expr @ Expr::Collective(..) = copy.source[value].expr => {
                let expr = expr.map(|operand| copy.value(operand));
                let result = self.lower(&mut copy.builder, expr);
                copy.bind(value, result);
            }
            Statement::WarpBarrier(place) if self.meetings == Meetings::AtBarriers => {
                copy.builder.effect(Statement::Barrier(place));
            }
            _ => copy.statement(self, statement),
        }
    }
}

impl Collectives {
    fn lower(&mut self, b: &mut Builder, collective: Expr) -> Value {
        let Expr::Collective(op, own, place) = collective else { unreachable!() };
        let (index, count) = (b.local_index(), b.local_count());
        let is_of_warp = matches!(op, Collective::Warp(_)) && self.meetings == Meetings::InRounds;
        let ty = if op == Collective::Warp(InWarp::Ballot) { Scalar::U32 } else { b.ty(own) };
        let owner = is_of_warp.then(|| ty.unsigned());
        let scratch = *self.scratch.entry(owner).or_insert_with(|| {
            let element = Layout::Scalar(owner.unwrap_or(Scalar::U64));
            let space = Space::Group(b.group_items());
            b.memory(Memory { name: "scratch".into(), element, space })
        });
        let barrier = if is_of_warp { Statement::WarpBarrier } else { Statement::Barrier };
        let tree = Tree { scratch, barrier, place, ty, index, count };
        let shuffles = self.meetings == Meetings::InHardware;
        let whole = |count: &u64| shuffles && count.is_multiple_of(WARP as u64);
        let warps = b.program().constant(count).filter(whole).map(|count| count / WARP as u64);
        match (op, warps) {
            (Collective::Warp(op), _) if shuffles => tree.in_registers(b, op, own),
            (Collective::Warp(op), _) => tree.in_memory(b, op, own),
            (Collective::Reduce(op), Some(warps)) => tree.reduce_in_warps(b, op, own, warps),
            (Collective::Reduce(op), None) => tree.reduce(b, op, own),
            (_, Some(_)) if tree.ty.is_integer() => tree.prefix_sum_in_warps(b, own),
            _ => tree.prefix_sum(b, own),
        }
    }
}

#[derive(Clone, Copy)]
struct Tree {
    scratch: MemoryId,
    barrier: fn(MessageId) -> Statement,
    place: MessageId,
    ty: Scalar,
    index: Value,
    count: Value,
}

impl Tree {
    fn reduce(self, b: &mut Builder, op: Binary, own: Value) -> Value {
        self.publish(b, own);
        let [zero, one, bits] = [0, 1, 32].map(|number| b.constant(Scalar::I32, number));
        let last = b.exact(Binary::Sub, self.count, one);
        let spare = b.unary(Unary::LeadingZeros, last);
        let levels = b.exact(Binary::Sub, bits, spare);
        let leaves = b.binary(Binary::Shl, one, levels);
        let first = b.binary(Binary::Shr, leaves, one);
        let going = |b: &mut Builder, [step]: [Value; 1]| b.compare(Compare::Lt, zero, step);
        b.repeat([first], going, |b, [step]| {
            let other = b.exact(Binary::Add, self.index, step);
            let [lower, paired] = [(self.index, step), (other, self.count)]
                .map(|(index, limit)| b.compare(Compare::Lt, index, limit));
            let combines = b.binary(Binary::And, lower, paired);
            b.when(combines, |b| {
                let (own, other) = (self.load(b, self.index), self.load(b, other));
                let both = b.binary(op, own, other);
                b.store(Address { memory: self.scratch, index: self.index }, both);
            });
            self.wait(b);
            [b.binary(Binary::Shr, step, one)]
        });
        let result = self.load(b, zero);
        self.release(b, result)
    }

    fn prefix_sum(self, b: &mut Builder, own: Value) -> Value {
        self.publish(b, own);
        let one = b.constant(Scalar::I32, 1);
        let going =
            |b: &mut Builder, [step, _]: [Value; 2]| b.compare(Compare::Lt, step, self.count);
        b.repeat([one, own], going, |b, [step, sum]| {
            let sum = self.before(b, step, sum, |b, earlier| b.binary(Binary::Add, earlier, sum));
            self.wait(b);
            self.publish(b, sum);
            [b.exact(Binary::Add, step, step), sum]
        });
        let zero = b.constant(self.ty, 0);
        let result = self.before(b, one, zero, |_, earlier| earlier);
        self.release(b, result)
    }

    /// `with` of the number that lies `step` before the item's own, or `otherwise` if none does.
    fn before(
        self,
        b: &mut Builder,
        step: Value,
        otherwise: Value,
        with: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let (done, none) = (b.begin_block(), b.compare(Compare::Lt, self.index, step));
        b.begin_if(none);
        b.jump(done, vec![otherwise]);
        b.end_if();
        let earlier = b.exact(Binary::Sub, self.index, step);
        let earlier = self.load(b, earlier);
        let result = with(b, earlier);
        b.jump(done, vec![result]);
        b.end_block().map_or(otherwise, |results| results[0])
    }

    fn publish(self, b: &mut Builder, value: Value) {
        b.store(Address { memory: self.scratch, index: self.index }, value);
        self.wait(b);
    }

    /// Frees the scratch memory for the next collective.
    fn release(self, b: &mut Builder, result: Value) -> Value {
        self.wait(b);
        result
    }

    fn lane(self, b: &mut Builder) -> Value {
        b.binary_with(Binary::And, self.index, WARP as u64 - 1)
    }

    fn load(self, b: &mut Builder, index: Value) -> Value {
        b.emit(self.ty, Expr::Load(Address { memory: self.scratch, index }))
    }

    fn wait(self, b: &mut Builder) {
        b.effect((self.barrier)(self.place));
    }
}
