//! Arithmetic on ranges of integers.

use crate::{Binary, Compare, NARROW, Scalar, evaluate};

/// The integers from `low` to `high`, both included; a `bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    /// Wider than any type, and the interval of every float.
    pub const ANY: Self = Self::new(-(1 << 100), 1 << 100);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn at(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn of(ty: Scalar) -> Self {
        if ty.is_float() { Self::ANY } else { Self::new(ty.range().0, ty.range().1) }
    }

    /// Its only integer, if it has just one.
    pub fn point(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn least_times(self, factor: i128) -> i128 {
        factor * if factor > 0 { self.low } else { self.high }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_narrow(self) -> bool {
        self.is_within(Self::new(-NARROW, NARROW))
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The meet of two intervals of one value. They exclude each other only where no item gets.
    pub fn narrowed(self, other: Self) -> Self {
        Some(self.meet(other)).filter(|both| !both.is_empty()).unwrap_or(self)
    }

    /// What these integers become in type `ty`, which wraps.
    pub fn wrap(self, ty: Scalar) -> Self {
        let shifted = |shift| Self::new(self.low + shift, self.high + shift);
        self.shift_into(ty).map_or(Self::of(ty), shifted)
    }

    /// What wrapping to `ty` adds to these integers, if that is the same for all.
    pub fn shift_into(self, ty: Scalar) -> Option<i128> {
        let all = Self::of(ty);
        if self.is_within(all) {
            return Some(0);
        }
        let modulus = all.high - all.low + 1;
        let shift = -(self.low - all.low).div_euclid(modulus) * modulus;
        (self.high + shift <= all.high).then_some(shift)
    }

    /// The results of `a op b` in type `ty`, before they wrap.
    pub fn binary(op: Binary, ty: Scalar, a: Self, b: Self) -> Self {
        let natural = a.low >= 0 && b.low >= 0;
        let shifts = b.is_within(Self::new(0, i128::from(ty.bits()) - 1));
        let ones_up_to = |high: i128| (1 << (128 - high.leading_zeros())) - 1;
        match op {
            Binary::And | Binary::Or | Binary::Xor
                if let Some((a, b)) = a.point().zip(b.point()) =>
            {
                Self::at(ty.integer(evaluate::binary(op, ty, a as u64, b as u64)))
            }
            Binary::Add => Self::new(a.low + b.low, a.high + b.high),
            Binary::Sub => Self::new(a.low - b.high, a.high - b.low),
            Binary::Mul => Self::corners(a, b, i128::checked_mul),
            Binary::Shl if shifts => Self::corners(a, b, |a, b| a.checked_mul(1 << b)),
            Binary::Shr if shifts => Self::corners(a, b, |a, b| Some(a >> b)),
            Binary::Shr => a.join(Self::at(0)),
            // No item gets here with a divisor of zero.
            Binary::Div if b.low >= 0 => {
                Self::corners(a, Self::new(b.low.max(1), b.high.max(1)), i128::checked_div)
            }
            Binary::Rem if natural && a.high < b.low => a,
            Binary::Rem
                if let Some(by @ 1..) = b.point()
                    && a.low >= 0
                    && a.low / by == a.high / by =>
            {
                Self::new(a.low % by, a.high % by)
            }
            Binary::Rem => {
                let most = (b.high.max(-b.low) - 1).max(0);
                a.join(Self::at(0)).meet(Self::new(-most, most))
            }
            Binary::And if natural => {
                Self::new(a.low.min(b.low) * i128::from(ty == Scalar::Bool), a.high.min(b.high))
            }
            Binary::And if a.low >= 0 || b.low >= 0 => {
                Self::new(0, if a.low >= 0 { a.high } else { b.high })
            }
            Binary::Or if natural => Self::new(a.low.max(b.low), ones_up_to(a.high.max(b.high))),
            Binary::Xor if natural => Self::new(0, ones_up_to(a.high.max(b.high))),
            Binary::MulHigh if natural => {
                let high = |a: i128, b: i128| ((a as u128 * b as u128) >> ty.bits()) as i128;
                Self::new(high(a.low, b.low), high(a.high, b.high))
            }
            Binary::Min => Self::new(a.low.min(b.low), a.high.min(b.high)),
            Binary::Max => Self::new(a.low.max(b.low), a.high.max(b.high)),
            _ => Self::of(ty),
        }
    }

    /// The outcomes of `a op b`.
    pub fn compare(op: Compare, a: Self, b: Self) -> Self {
        let (apart, same) = (a.meet(b).is_empty(), a == b && a.low == a.high);
        let (always, never) = match op {
            Compare::Eq => (same, apart),
            Compare::Ne => (apart, same),
            Compare::Lt => (a.high < b.low, a.low >= b.high),
            Compare::Le => (a.high <= b.low, a.low > b.high),
        };
        Self::new(always.into(), (!never).into())
    }

    /// What is left of `a` and of `b` where `a op b` holds.
    pub fn given(op: Compare, a: Self, b: Self) -> (Self, Self) {
        let without = |it: Self, other: Self| match other.low {
            only if only != other.high => it,
            only => Self::new(
                it.low + i128::from(it.low == only),
                it.high - i128::from(it.high == only),
            ),
        };
        let gap = i128::from(op == Compare::Lt);
        match op {
            Compare::Eq => (a.meet(b), a.meet(b)),
            Compare::Ne => (without(a, b), without(b, a)),
            Compare::Lt | Compare::Le => (
                Self::new(a.low, a.high.min(b.high - gap)),
                Self::new(b.low.max(a.low + gap), b.high),
            ),
        }
    }

    /// The results of an operation that is monotonic in each operand.
    fn corners(a: Self, b: Self, op: impl Fn(i128, i128) -> Option<i128>) -> Self {
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        let result = |(a, b)| op(a, b).map(Self::at).filter(|it| it.is_within(Self::ANY));
        corners
            .map(|corner| result(corner).unwrap_or(Self::ANY))
            .into_iter()
            .reduce(Self::join)
            .unwrap_or(Self::ANY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Unsound intervals would remove bounds checks, so every operation is tried exhaustively on
    /// the intervals between the edge values of the 8-bit types.
    #[test]
    fn every_result_lies_in_its_interval() {
        use Binary::{Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
        for (ty, edges) in
            [(Scalar::I8, [-128, -9, -1, 0, 1, 7, 127]), (Scalar::U8, [0, 1, 2, 7, 8, 250, 255])]
        {
            let spans = edges.iter().flat_map(|&low| edges.map(|high| Interval::new(low, high)));
            let spans: Vec<_> = spans.filter(|span| !span.is_empty()).collect();
            let samples = |span: Interval| {
                (span.low..=span.high)
                    .filter(move |x| x - span.low < 2 || span.high - x < 2 || x % 37 == 0)
            };
            for (&a, &b) in spans.iter().flat_map(|a| spans.iter().map(move |b| (a, b))) {
                for (x, y) in samples(a).flat_map(|x| samples(b).map(move |y| (x, y))) {
                    for op in [Add, Sub, Mul, Div, Rem, MulHigh, And, Or, Xor, Shl, Shr, Min, Max] {
                        let result = ty.integer(evaluate::binary(op, ty, x as u64, y as u64));
                        let holds =
                            Interval::at(result).is_within(Interval::binary(op, ty, a, b).wrap(ty));
                        assert!(
                            holds || matches!(op, Div | Rem) && y == 0,
                            "{x} {op:?} {y} in {a:?}, {b:?}"
                        );
                    }
                    for op in [Compare::Eq, Compare::Ne, Compare::Lt, Compare::Le] {
                        let holds = evaluate::compare(op, ty, x as u64, y as u64);
                        assert!(Interval::at(holds.into()).is_within(Interval::compare(op, a, b)));
                        let (left, right) = Interval::given(op, a, b);
                        assert!(
                            !holds
                                || Interval::at(x).is_within(left)
                                    && Interval::at(y).is_within(right)
                        );
                    }
                }
            }
        }
    }
}
