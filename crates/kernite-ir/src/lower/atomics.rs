//! Atomic accesses to floats become accesses to their bits, and updates loops of compare-exchange.

use crate::rewrite::{Copier, Pass};
use crate::{Address, Atomic, Binary, Builder, Compare, Expr, Program, Statement, Value};

pub(crate) fn float_atomics(program: &Program) -> Program {
    Copier::new(program).run(&mut FloatAtomics)
}

struct FloatAtomics;

impl Pass for FloatAtomics {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let source = copy.source;
        if let Statement::Let(value) = *statement
            && source[value].ty.is_float()
            && let Expr::Atomic(op, at, operand) = source[value].expr.map(|a| copy.value(a))
        {
            let old = on_bits(&mut copy.builder, op, at, operand);
            let old = copy.builder.reinterpret(old, source[value].ty);
            copy.bind(value, old);
        } else {
            copy.statement(self, statement);
        }
    }
}

/// Makes the access, and gives the bits of the old value.
fn on_bits(b: &mut Builder, op: Atomic, at: Address, operand: Value) -> Value {
    let bits = b.ty(operand).unsigned();
    let op = match op {
        Atomic::Update(op) => return update(b, op, at, operand),
        Atomic::CompareExchange(current) => Atomic::CompareExchange(b.reinterpret(current, bits)),
        Atomic::Swap | Atomic::Load => op,
    };
    let operand = b.reinterpret(operand, bits);
    b.emit(bits, Expr::Atomic(op, at, operand))
}

fn update(b: &mut Builder, op: Binary, at: Address, operand: Value) -> Value {
    let (ty, bits) = (b.ty(operand), b.ty(operand).unsigned());
    let unused = b.constant(bits, 0);
    let first = b.emit(bits, Expr::Atomic(Atomic::Load, at, unused));
    let (done, old) = (b.begin_block(), b.begin_loop(&[first])[0]);
    let new = b.reinterpret(old, ty);
    let new = b.binary(op, new, operand);
    let new = b.reinterpret(new, bits);
    let seen = b.emit(bits, Expr::Atomic(Atomic::CompareExchange(old), at, new));
    let stored = b.compare(Compare::Eq, seen, old);
    b.begin_if(stored);
    b.jump(done, vec![old]);
    b.end_if();
    b.end_loop(&[seen]);
    b.end_block().map_or(first, |results| results[0])
}
