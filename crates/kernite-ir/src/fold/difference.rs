//! Cancels what the two sides of a subtraction share, as in the length of `&x[i * n..(i + 1) * n]`.
//!
//! A loop over such a slice then has a bound that all items share, and that may be a constant.
//! Integers that wrap form a ring, so the result has the same bits.

use super::Folded;
use crate::{Binary, Expr, Program, Scalar, Value};
use std::collections::BTreeMap;

/// These bound the time that one subtraction takes.
const MAX_EXPANSIONS: usize = 8;
const MAX_TERMS: usize = 8;

/// `a - b` as one operation or none, if their sums and products come to that.
pub(super) fn cancel(program: &Program, a: Value, b: Value) -> Option<Folded> {
    let mut sum = Polynomial { program, ty: program[a].ty, terms: BTreeMap::new() };
    sum.add(vec![a], 1);
    sum.add(vec![b], u64::MAX);
    // Only a value that is newer than a shared one can hide that.
    for _ in 0..MAX_EXPANSIONS {
        let values = sum.terms.keys().flatten().copied();
        let (newest, parts) = values.filter_map(|it| Some((it, parts(program, it)?))).max()?;
        sum.substitute(newest, &parts);
        if let Some(simple) = sum.simple() {
            return Some(simple);
        } else if sum.terms.len() > MAX_TERMS {
            break;
        }
    }
    None
}

/// The factors of a term, in order, and its coefficient.
type Term = (Vec<Value>, u64);

/// `value` as a sum of terms in its operands.
fn parts(program: &Program, value: Value) -> Option<Vec<Term>> {
    match program[value].expr.wrapping() {
        Expr::Binary(Binary::Add, a, b) => Some(vec![(vec![a], 1), (vec![b], 1)]),
        Expr::Binary(Binary::Sub, a, b) => Some(vec![(vec![a], 1), (vec![b], u64::MAX)]),
        Expr::Binary(Binary::Mul, a, b) => Some(vec![(vec![a, b], 1)]),
        _ => None,
    }
}

struct Polynomial<'p> {
    program: &'p Program,
    ty: Scalar,
    /// No factor is a constant, and no coefficient is zero.
    terms: BTreeMap<Vec<Value>, u64>,
}

impl Polynomial<'_> {
    fn add(&mut self, mut factors: Vec<Value>, coefficient: u64) {
        let constants = factors.iter().filter_map(|&factor| self.program.constant(factor));
        let coefficient = constants.fold(coefficient, u64::wrapping_mul);
        factors.retain(|&factor| self.program.constant(factor).is_none());
        factors.sort_unstable();
        let total = self.terms.remove(&factors).unwrap_or(0).wrapping_add(coefficient);
        self.terms.extend(Some((factors, self.ty.wrap(total))).filter(|term| term.1 != 0));
    }

    /// Multiplies out one factor `value` of each term that has it.
    fn substitute(&mut self, value: Value, parts: &[Term]) {
        for (mut factors, coefficient) in std::mem::take(&mut self.terms) {
            let Some(position) = factors.iter().position(|&factor| factor == value) else {
                self.add(factors, coefficient);
                continue;
            };
            factors.remove(position);
            for (own, by) in parts {
                self.add([&factors[..], own].concat(), coefficient.wrapping_mul(*by));
            }
        }
    }

    fn simple(&self) -> Option<Folded> {
        let mut terms = self.terms.iter().map(|(factors, &by)| (&factors[..], by));
        match (terms.next(), terms.next()) {
            (None, _) => Some(Folded::Expr(Expr::Constant(0))),
            (Some(([], bits)), None) => Some(Folded::Expr(Expr::Constant(bits))),
            (Some((&[value], 1)), None) => Some(Folded::Value(value)),
            (Some((&[a, b], 1)), None) => Some(Folded::Expr(Expr::Binary(Binary::Mul, a, b))),
            _ => None,
        }
    }
}
