//! Uses claims about a launch: drops what they settle, and computes small integers in 32 bits.
//!
//! A narrowed value is bound to the widening of an `I32` or a `U32`, so that users which are not
//! narrowed see no change, and those which are fold the widening away.

use crate::analysis::{Claims, Fact};
use crate::rewrite::{Copier, Pass};
use crate::{Address, Binary, Expr, NARROW, Program, Scalar, Statement, Value};
use Scalar::{I32, U32};

/// A copy of `program` that is right for every launch of which `claims` hold.
pub(crate) fn specialise(program: &Program, claims: &Claims) -> Program {
    let inputs = program.inputs.iter().zip(claims.inputs());
    let fixed = inputs.filter_map(|(&input, bits)| Some((input, (*bits)?))).collect();
    let results = program.block_results();
    Copier::fixing(program, fixed).run(&mut Specialise { program, claims, results })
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
            Statement::If(test, _) if self.claims.has(*test, Fact::NEVER_TAKEN) => {}
            Statement::If(test, body) if self.claims.has(*test, Fact::ALWAYS_TAKEN) => {
                copy.body(self, body)
            }
            &Statement::Let(value) => {
                let new = self.define(copy, value);
                copy.bind(value, new);
            }
            &Statement::Store(at, value, _) => {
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
            Expr::Compare(_, a, b) if let Some(short) = self.holder(&[a, b]) => {
                let expr = expr.map(|a| self.narrowed(copy, a, short));
                return copy.builder.emit(ty, expr);
            }
            Expr::Cast(a)
                if ty.is_float()
                    && let Some(short) = self.holder(&[a]) =>
            {
                let a = self.narrowed(copy, a, short);
                return copy.builder.cast(a, ty);
            }
            Expr::Cast(a) if self.program[a].ty.is_float() => None,
            Expr::Cast(a) => self.holder(&[value]).map(|short| self.narrowed(copy, a, short)),
            Expr::Binary(op, a, b) => self.binary(copy, value, op, [a, b]),
            Expr::Select(test, a, b) => self.holder(&[value]).map(|short| {
                let [a, b] = [a, b].map(|side| self.narrowed(copy, side, short));
                let test = copy.value(test);
                copy.builder.select(test, a, b)
            }),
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

    fn binary(
        &self,
        copy: &mut Copier,
        value: Value,
        op: Binary,
        [a, b]: [Value; 2],
    ) -> Option<Value> {
        use Binary::{Add, And, Div, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
        let (ty, of_all) = (self.program[value].ty, self.holder(&[value, a, b]));
        let short = match op {
            Shl | Shr if self.program.constant(b).is_none_or(|amount| amount >= 31) => None,
            MulHigh => None,
            // Unsigned division is the cheaper one.
            Div | Rem if !ty.is_signed() => of_all.map(|_| U32),
            // The low bits of these depend on the low bits of their operands alone.
            Add | Sub | Mul | And | Or | Xor | Shl if ty.size() == 8 => {
                self.holder(&[value]).and(of_all.or(self.holder(&[value])))
            }
            _ => of_all,
        }?;
        let [x, y] = [a, b].map(|operand| self.narrowed(copy, operand, short));
        let is_exact = matches!(op, Add | Sub | Mul) && of_all == Some(I32);
        let result = copy
            .builder
            .emit(short, if is_exact { Expr::Exact(op, x, y) } else { Expr::Binary(op, x, y) });
        Some(copy.builder.cast(result, self.holder(&[value])?))
    }

    /// The type of 32 bits that holds each of `values`, if one does.
    fn holder(&self, values: &[Value]) -> Option<Scalar> {
        let fits = |value: Value, fact, range: std::ops::RangeInclusive<i128>| {
            let ty = self.program[value].ty;
            let by_bits = |bits| range.contains(&ty.integer(bits));
            ty.is_integer()
                && ty.size() >= 4
                && self.program.constant(value).map_or(self.claims.has(value, fact), by_bits)
        };
        let is_narrow = |&value: &Value| fits(value, Fact::NARROW, -NARROW..=NARROW);
        let is_unsigned = |value: &Value| {
            let ty = self.program[*value].ty;
            fits(*value, Fact::UNSIGNED, 0..=u32::MAX.into()) && ty.size() == 8
                || ty == Scalar::U64 && is_narrow(value)
        };
        let narrow = values.iter().all(is_narrow).then_some(I32);
        narrow.or(values.iter().all(is_unsigned).then_some(U32))
    }

    /// The low bits of `value`.
    fn narrowed(&self, copy: &mut Copier, value: Value, short: Scalar) -> Value {
        let wide = copy.value(value);
        let narrowed = copy.builder.cast(wide, short);
        self.program[value].name.iter().for_each(|name| copy.builder.name(narrowed, name.clone()));
        narrowed
    }

    /// `narrowed` in the type of the source's `value`, whose name it takes.
    fn widened(&self, copy: &mut Copier, value: Value, narrowed: Value) -> Value {
        let definition = &self.program[value];
        definition.name.iter().for_each(|name| copy.builder.name(narrowed, name.clone()));
        let is_widening = definition.ty.size() == 8 && copy.builder.ty(narrowed) == I32;
        copy.builder
            .emit(definition.ty, if is_widening { Expr::Widen } else { Expr::Cast }(narrowed))
    }

    fn address(&self, copy: &mut Copier, at: Address) -> Address {
        let index = match self.holder(&[at.index]) {
            Some(I32) => self.narrowed(copy, at.index, I32),
            _ => copy.value(at.index),
        };
        Address { index, ..at }
    }

    /// The arguments for merged values, each narrowed if its merged value is.
    fn merging(
        &self,
        copy: &mut Copier,
        pairs: impl Iterator<Item = (Value, Value)>,
    ) -> Vec<Value> {
        let argument = |(merged, a)| match self.holder(&[merged]) {
            Some(short) => self.narrowed(copy, a, short),
            None => copy.value(a),
        };
        pairs.map(argument).collect()
    }

    fn bind_merged(&self, copy: &mut Copier, merged: impl Iterator<Item = Value>, new: &[Value]) {
        for (value, &new) in merged.zip(new) {
            let new = self.holder(&[value]).map_or(new, |_| self.widened(copy, value, new));
            copy.bind(value, new);
        }
    }
}
