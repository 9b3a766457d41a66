//! Collectives become the trees that [`Collective`] describes, in group memory, with barriers.

mod warps;

use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Binary, Builder, Collective, Compare, Expr, Input, Layout, Memory, MemoryId,
    MessageId, Program, Scalar, Space, Statement, Unary, Value, WARP,
};

/// With `shuffles`, a group of whole warps does the steps within a warp in registers.
pub(crate) fn collectives(program: &Program, shuffles: bool) -> Program {
    Copier::new(program).run(&mut Collectives { shuffles, scratch: None })
}

struct Collectives {
    shuffles: bool,
    /// Room for any scalar from each item of the group.
    scratch: Option<MemoryId>,
}

impl Pass for Collectives {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        if let Statement::Let(value) = *statement
            && let Expr::Collective(op, operand, place) = copy.source[value].expr
        {
            let (own, b) = (copy.value(operand), &mut copy.builder);
            let scratch = *self.scratch.get_or_insert_with(|| scratch(b));
            let (index, count) = (b.local_index(), b.local_count());
            let tree = Tree { scratch, place, ty: b.ty(own), index, count };
            let whole = |count: &u64| self.shuffles && count.is_multiple_of(WARP as u64);
            let warps = b.program().constant(count).filter(whole).map(|count| count / WARP as u64);
            let result = match (op, warps) {
                (Collective::Reduce(op), Some(warps)) => tree.reduce_in_warps(b, op, own, warps),
                (Collective::Reduce(op), None) => tree.reduce(b, op, own),
                (_, Some(_)) if tree.ty.is_integer() => tree.prefix_sum_in_warps(b, own),
                _ => tree.prefix_sum(b, own),
            };
            copy.bind(value, result);
        } else {
            copy.statement(self, statement);
        }
    }
}

fn scratch(b: &mut Builder) -> MemoryId {
    let [x, y, z] = [0, 1, 2].map(|dim| b.input(Input::GroupSize(dim)));
    let plane = b.define(Scalar::U64, Expr::Binary(Binary::Mul, x, y));
    let mut items = b.define(Scalar::U64, Expr::Binary(Binary::Mul, plane, z));
    let threads = b.local_count();
    if let Some(threads) = b.program().constant(threads) {
        items = b.constant(Scalar::U64, threads);
    }
    let (element, space) = (Layout::Scalar(Scalar::U64), Space::Group(items));
    b.memory(Memory { name: "scratch".into(), element, space })
}

#[derive(Clone, Copy)]
struct Tree {
    scratch: MemoryId,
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

    fn load(self, b: &mut Builder, index: Value) -> Value {
        b.emit(self.ty, Expr::Load(Address { memory: self.scratch, index }))
    }

    fn wait(self, b: &mut Builder) {
        b.effect(Statement::Barrier(self.place));
    }
}
