//! Each integer as a sum of multiples of others, which tells how far apart two indices are and how
//! each is aligned.

use super::linear::Linear;
use crate::{Binary, Carried, Expr, Program, Statement, Value};
use std::collections::BTreeMap;

/// An integer of 32 or 64 bits, modulo two to that number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Affine {
    /// Values and their factors, in the order of the values.
    pub terms: Vec<(Value, i64)>,
    pub constant: i64,
}

pub(crate) struct Affinity {
    sums: Vec<Linear>,
    /// How many of the lowest bits of each value are zero.
    zeroes: Vec<u32>,
}

impl Affinity {
    pub fn of(program: &Program) -> Self {
        let mut loops = BTreeMap::new();
        Statement::walk(&program.body, &mut |statement| {
            if let Statement::Loop { carried, .. } = statement {
                loops.extend(carried.iter().map(|c| (c.value, *c)));
            }
        });
        let mut known = Self { sums: Vec::new(), zeroes: Vec::new() };
        for value in (0..program.values.len() as u32).map(Value) {
            let (sum, zeroes) = match known.sum(program, value) {
                Some(sum) => {
                    let zeroes = known.zeroes_of_terms(&sum).min(sum.constant.trailing_zeros());
                    (sum, zeroes)
                }
                None => (Linear::of(value), known.zeroes(program, value, loops.get(&value))),
            };
            known.sums.push(sum);
            known.zeroes.push(zeroes.min(program[value].ty.bits()));
        }
        known
    }

    pub fn affine(&self, value: Value) -> Affine {
        let Linear { terms, constant } = &self.sums[value.index()];
        let mut terms = Vec::from_iter(terms.iter().map(|&(term, factor)| (term, factor as i64)));
        terms.sort_unstable();
        Affine { terms, constant: *constant as i64 }
    }

    /// How many of the lowest bits of `value` its constant alone decides.
    pub fn alignment(&self, value: Value) -> u32 {
        self.zeroes_of_terms(&self.sums[value.index()])
    }

    /// What each round adds to `carried`, if that is a constant.
    pub fn step(&self, carried: &Carried) -> Option<i64> {
        let Affine { terms, constant } = self.affine(carried.next);
        (terms == [(carried.value, 1)]).then_some(constant)
    }

    fn zeroes_of_terms(&self, sum: &Linear) -> u32 {
        let zeroes = |&(term, by): &(Value, i128)| self.zeroes[term.index()] + by.trailing_zeros();
        sum.terms.iter().map(zeroes).min().unwrap_or(u64::BITS)
    }

    fn sum(&self, program: &Program, value: Value) -> Option<Linear> {
        let (ty, sum) = (program[value].ty, |operand: Value| &self.sums[operand.index()]);
        let signed = |bits| ty.signed().integer(ty.signed().wrap(bits));
        match program[value].expr {
            _ if !ty.is_integer() || ty.size() < 4 => None,
            Expr::Constant(bits) => Some(Linear::constant(signed(bits))),
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match op {
                Binary::Add => sum(a).combine(1, sum(b), 1),
                Binary::Sub => sum(a).minus(sum(b)),
                Binary::Mul => sum(a).scale(signed(program.constant(b)?)),
                Binary::Shl => sum(a).scale(1 << (program.constant(b)? % u64::from(ty.bits()))),
                _ => None,
            },
            Expr::Cast(a) if program[a].ty.is_integer() && program[a].ty.size() >= ty.size() => {
                Some(sum(a).clone())
            }
            _ => None,
        }
    }

    /// Of a value that is no sum.
    fn zeroes(&self, program: &Program, value: Value, carried: Option<&Carried>) -> u32 {
        // A loop's step may be a constant that is newer than its counter.
        let of = |operand: Value| match program.constant(operand) {
            _ if !program[operand].ty.is_integer() => 0,
            Some(bits) => bits.trailing_zeros(),
            None => self.zeroes.get(operand.index()).copied().unwrap_or(0),
        };
        match (program[value].expr, carried) {
            (Expr::Binary(Binary::Mul, a, b) | Expr::Exact(Binary::Mul, a, b), _) => of(a) + of(b),
            (Expr::Binary(Binary::And, a, b), _) => of(a).max(of(b)),
            (Expr::Binary(Binary::Min | Binary::Max, a, b) | Expr::Select(_, a, b), _) => {
                of(a).min(of(b))
            }
            (Expr::Cast(a) | Expr::Widen(a), _) => of(a),
            (_, Some(carried)) => {
                let (mut from, mut constant, mut zeroes) = (carried.next, 0_u64, of(carried.first));
                while let Expr::Binary(Binary::Add, rest, step)
                | Expr::Exact(Binary::Add, rest, step) = program[from].expr
                {
                    match program.constant(step) {
                        Some(bits) => constant = constant.wrapping_add(bits),
                        None => zeroes = zeroes.min(of(step)),
                    }
                    from = rest;
                }
                if from == value { zeroes.min(constant.trailing_zeros()) } else { 0 }
            }
            _ => 0,
        }
    }
}
