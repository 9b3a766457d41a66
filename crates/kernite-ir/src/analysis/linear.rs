//! Sums of multiples of values, in which the prover keeps what intervals cannot say.

use super::interval::Interval;
use crate::Value;

/// Longer sums are given up.
const MAX_TERMS: usize = 8;
/// With these bounds, no sum over 64-bit values overflows an `i128`.
const MAX_FACTOR: u128 = 1 << 44;
const MAX_CONSTANT: u128 = 1 << 100;

/// A constant plus a multiple of each of some values, in exact arithmetic.
#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    /// No factor is zero, and no value occurs twice.
    pub terms: Vec<(Value, i128)>,
    pub constant: i128,
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self { terms: Vec::new(), constant }
    }

    pub fn of(value: Value) -> Self {
        Self { terms: vec![(value, 1)], constant: 0 }
    }

    pub fn factor(&self, value: Value) -> i128 {
        self.terms.iter().find(|term| term.0 == value).map_or(0, |term| term.1)
    }

    /// `self * own + other * others`, unless that is too large.
    pub fn combine(&self, own: i128, other: &Self, others: i128) -> Option<Self> {
        let sum = |a: i128, b: i128, limit: u128| {
            let sum = a.checked_mul(own)?.checked_add(b.checked_mul(others)?)?;
            (sum.unsigned_abs() <= limit).then_some(sum)
        };
        let constant = sum(self.constant, other.constant, MAX_CONSTANT)?;
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let new = other.terms.iter().filter(|term| self.factor(term.0) == 0);
        for &(value, _) in self.terms.iter().chain(new) {
            let factor = sum(self.factor(value), other.factor(value), MAX_FACTOR)?;
            terms.extend((factor != 0).then_some((value, factor)));
        }
        (terms.len() <= MAX_TERMS).then_some(Self { terms, constant })
    }

    pub fn scale(&self, by: i128) -> Option<Self> {
        self.combine(by, &Self::default(), 0)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.combine(1, other, -1)
    }

    pub fn plus(mut self, constant: i128) -> Self {
        self.constant += constant;
        self
    }

    /// Its least value, if each of its values may be any in its interval.
    pub fn least(&self, intervals: &[Interval]) -> i128 {
        let least = |&(value, factor): &(Value, i128)| intervals[value.index()].least_times(factor);
        self.constant + self.terms.iter().map(least).sum::<i128>()
    }
}
