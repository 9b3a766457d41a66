//! Collectives become the trees that [`Collective`] describes, in group memory, with barriers.

use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Binary, Builder, Collective, Compare, Expr, Input, Layout, Memory, MemoryId,
    MessageId, Program, Scalar, Space, Statement, Unary, Value,
};

pub(crate) fn collectives(program: &Program) -> Program {
    Copier::new(program).run(&mut Collectives { scratch: None })
}

struct Collectives {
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
            tree.publish(b, own);
            let result = match op {
                Collective::Reduce(op) => tree.reduce(b, op),
                Collective::PrefixSum => tree.prefix_sum(b, own),
            };
            // Frees the scratch memory for the next one.
            tree.wait(b);
            copy.bind(value, result);
        } else {
            copy.statement(self, statement);
        }
    }
}

fn scratch(b: &mut Builder) -> MemoryId {
    let [x, y, z] = [0, 1, 2].map(|dim| b.input(Input::GroupSize(dim)));
    let plane = b.define(Scalar::U64, Expr::Binary(Binary::Mul, x, y));
    let items = b.define(Scalar::U64, Expr::Binary(Binary::Mul, plane, z));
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
    fn reduce(self, b: &mut Builder, op: Binary) -> Value {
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
        self.load(b, zero)
    }

    fn prefix_sum(self, b: &mut Builder, own: Value) -> Value {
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
        self.before(b, one, zero, |_, earlier| earlier)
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

    fn load(self, b: &mut Builder, index: Value) -> Value {
        b.emit(self.ty, Expr::Load(Address { memory: self.scratch, index }))
    }

    fn wait(self, b: &mut Builder) {
        b.effect(Statement::Barrier(self.place));
    }
}
