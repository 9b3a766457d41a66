//! Uses claims about a launch: drops what they settle, and computes narrow integers in 32 bits.
//!
//! A narrowed value is bound to the widening of an `I32`, so that users which are not narrowed see
//! no change, and those which are fold the widening away.

use crate::analysis::{Claims, Fact};
use crate::rewrite::{Copier, Pass};
use crate::{Address, Binary, Expr, NARROW, Program, Scalar, Statement, Value};

/// A copy of `program` that is right for every launch of which `claims` hold.
pub(crate) fn specialise(program: &Program, claims: &Claims) -> Program {
    let results = program.block_results();
    Copier::new(program).run(&mut Specialise { program, claims, results })
}

struct Specialise<'p> {
    program: &'p Program,
    claims: &'p Claims,
    /// The results of each block.
    results: Vec<&'p [Value]>,
}

impl Pass for Specialise<'_> {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        match statement {
            Statement::If(test, body)
                if self.claims.has(*test, Fact::NEVER_TAKEN) && Statement::always_faults(body) => {}
            &Statement::Let(value) => {
                let new = self.define(copy, value);
                copy.bind(value, new);
            }
            &Statement::Store(at, value) => {
                let (at, value) = (self.address(copy, at), copy.value(value));
                copy.builder.store(at, value);
            }
            Statement::Block { label, results, body } => {
                if let Some(new) = copy.block(self, *label, body) {
                    self.bind_merged(copy, results.iter().copied(), &new);
                }
            }
            Statement::Jump(label, arguments) => {
                let results = self.results[label.index()].iter().copied();
                let arguments = self.merging(copy, results.zip(arguments.iter().copied()));
                copy.jump(*label, arguments);
            }
            Statement::Loop { carried, body } => {
                let first = self.merging(copy, carried.iter().map(|c| (c.value, c.first)));
                let new = copy.builder.begin_loop(&first);
                self.bind_merged(copy, carried.iter().map(|c| c.value), &new);
                copy.body(self, body);
                let reached = carried.iter().filter(|_| copy.builder.is_reachable()).copied();
                let next: Vec<_> = reached.map(|c| (c.value, c.next)).collect();
                let next = self.merging(copy, next.into_iter());
                copy.builder.end_loop(&next);
            }
            _ => copy.statement(self, statement),
        }
    }
}

impl Specialise<'_> {
    fn define(&self, copy: &mut Copier, value: Value) -> Value {
        let (ty, expr) = (self.program[value].ty, self.program[value].expr);
        let claimed = |fact| self.claims.has(value, fact);
        let narrow = |values: &[Value]| values.iter().all(|&a| self.is_narrow(a));
        let narrowed = match expr {
            Expr::Compare(..) if claimed(Fact::TRUE) => return copy.builder.constant(ty, 1),
            Expr::Compare(..) if claimed(Fact::FALSE) => return copy.builder.constant(ty, 0),
            Expr::Binary(_, a, _) if claimed(Fact::LEFT) => return copy.value(a),
            Expr::Binary(_, _, b) if claimed(Fact::RIGHT) => return copy.value(b),
            Expr::Load(at) => {
                let at = self.address(copy, at);
                return copy.builder.emit(ty, Expr::Load(at));
            }
            Expr::Atomic(_, at, _) => {
                let at = self.address(copy, at);
                let Expr::Atomic(op, _, operand) = expr.map(|a| copy.value(a)) else {
                    unreachable!()
                };
                return copy.builder.emit(ty, Expr::Atomic(op, at, operand));
            }
            Expr::Compare(_, a, b) if narrow(&[a, b]) => {
                let expr = expr.map(|a| self.narrowed(copy, a));
                return copy.builder.emit(ty, expr);
            }
            Expr::Cast(a) if narrow(&[a]) && ty.is_float() => {
                let a = self.narrowed(copy, a);
                return copy.builder.cast(a, ty);
            }
            Expr::Cast(a) if narrow(&[value]) && !self.program[a].ty.is_float() => {
                Some(self.narrowed(copy, a))
            }
            Expr::Binary(op, a, b) if narrow(&[value, a, b]) => {
                let (x, y) = (self.narrowed(copy, a), self.narrowed(copy, b));
                let short = self.program.constant(b).is_some_and(|amount| amount < 31);
                match op {
                    Binary::Add | Binary::Sub | Binary::Mul => Some(Expr::Exact(op, x, y)),
                    Binary::Shl | Binary::Shr if !short => None,
                    Binary::MulHigh => None,
                    // Unsigned division is the cheaper one.
                    Binary::Div | Binary::Rem if !ty.is_signed() => {
                        let [x, y] = [x, y].map(|a| copy.builder.cast(a, Scalar::U32));
                        Some(Expr::Cast(copy.builder.binary(op, x, y)))
                    }
                    _ => Some(Expr::Binary(op, x, y)),
                }
                .map(|expr| copy.builder.emit(Scalar::I32, expr))
            }
            Expr::Select(test, a, b) if narrow(&[value]) => {
                let (test, a, b) =
                    (copy.value(test), self.narrowed(copy, a), self.narrowed(copy, b));
                Some(copy.builder.select(test, a, b))
            }
            _ => None,
        };
        match narrowed {
            Some(narrowed) => self.widened(copy, value, narrowed),
            None => {
                let expr = expr.map(|a| copy.value(a));
                copy.builder.emit(ty, expr)
            }
        }
    }

    fn is_narrow(&self, value: Value) -> bool {
        let ty = self.program[value].ty;
        ty.is_integer()
            && ty.size() >= 4
            && match self.program.constant(value) {
                Some(bits) => ty.integer(bits).abs() <= NARROW,
                None => self.claims.has(value, Fact::NARROW),
            }
    }

    fn narrowed(&self, copy: &mut Copier, value: Value) -> Value {
        let wide = copy.value(value);
        let narrowed = copy.builder.cast(wide, Scalar::I32);
        self.program[value].name.iter().for_each(|name| copy.builder.name(narrowed, name.clone()));
        narrowed
    }

    /// `narrowed` in the type of the source's `value`, whose name it takes.
    fn widened(&self, copy: &mut Copier, value: Value, narrowed: Value) -> Value {
        let definition = &self.program[value];
        definition.name.iter().for_each(|name| copy.builder.name(narrowed, name.clone()));
        let widen = if definition.ty.size() == 8 { Expr::Widen } else { Expr::Cast };
        copy.builder.emit(definition.ty, widen(narrowed))
    }

    fn address(&self, copy: &mut Copier, at: Address) -> Address {
        let index = if self.is_narrow(at.index) {
            self.narrowed(copy, at.index)
        } else {
            copy.value(at.index)
        };
        Address { index, ..at }
    }

    /// The arguments for merged values, each narrowed if its merged value is.
    fn merging(
        &self,
        copy: &mut Copier,
        pairs: impl Iterator<Item = (Value, Value)>,
    ) -> Vec<Value> {
        let argument = |(merged, a)| {
            if self.is_narrow(merged) { self.narrowed(copy, a) } else { copy.value(a) }
        };
        pairs.map(argument).collect()
    }

    fn bind_merged(&self, copy: &mut Copier, merged: impl Iterator<Item = Value>, new: &[Value]) {
        for (value, &new) in merged.zip(new) {
            let new = if self.is_narrow(value) { self.widened(copy, value, new) } else { new };
            copy.bind(value, new);
        }
    }
}
