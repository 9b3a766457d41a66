//! Atomic accesses to floats become accesses to their bits, and updates loops of compare-exchange,
//! but for the sums that the device has an instruction for.

use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Atomic, Binary, Builder, Compare, Expr, Program, Scalar, Statement, Unary, Value,
};

/// An `f32` of this size absorbs any subnormal, and no sum with it is one. NVIDIA's instruction
/// flushes those, so smaller operands take the loop.
const ABSORBING: f64 = 1e-30;

pub(crate) fn float_atomics(program: &Program, has_sums: bool) -> Program {
    Copier::new(program).run(&mut FloatAtomics { has_sums })
}

struct FloatAtomics {
    has_sums: bool,
}

impl Pass for FloatAtomics {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let source = copy.source;
        if let Statement::Let(value) = *statement
            && source[value].ty.is_float()
            && let Expr::Atomic(op, at, operand) = source[value].expr.map(|a| copy.value(a))
        {
            let old = match op {
                Atomic::Update(op @ (Binary::Add | Binary::Sub)) if self.has_sums => {
                    sum(&mut copy.builder, op, at, operand)
                }
                _ => on_bits(&mut copy.builder, op, at, operand),
            };
            let old = copy.builder.reinterpret(old, source[value].ty);
            copy.bind(value, old);
        } else {
            copy.statement(self, statement);
        }
    }
}

fn sum(b: &mut Builder, op: Binary, at: Address, operand: Value) -> Value {
    let (ty, done) = (b.ty(operand), b.begin_block());
    let term = if op == Binary::Sub { b.unary(Unary::Neg, operand) } else { operand };
    if ty == Scalar::F32 && b.program().has_strict_math() {
        let (size, least) = (b.unary(Unary::Abs, term), b.float(ty, ABSORBING));
        let is_tiny = b.compare(Compare::Lt, size, least);
        b.begin_if(is_tiny);
        let old = update(b, Binary::Add, at, term);
        let old = b.reinterpret(old, ty);
        b.jump(done, vec![old]);
        b.end_if();
    }
    let old = b.emit(ty, Expr::Atomic(Atomic::Update(Binary::Add), at, term));
    b.jump(done, vec![old]);
    b.end_block().map_or(old, |results| results[0])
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
    // Most minima and maxima change nothing.
    let is_same = b.compare(Compare::Eq, new, old);
    b.jump_with_if(is_same, done, &[old]);
    let seen = b.emit(bits, Expr::Atomic(Atomic::CompareExchange(old), at, new));
    let stored = b.compare(Compare::Eq, seen, old);
    b.jump_with_if(stored, done, &[old]);
    b.end_loop(&[seen]);
    b.end_block().map_or(first, |results| results[0])
}
