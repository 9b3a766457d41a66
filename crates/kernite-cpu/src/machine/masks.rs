//! Masks as vectors, for the targets that have no mask registers.
//!
//! A mask lives in a general register, and the way back from there is slow. So where comparisons
//! have made it, the same logic is done again on their vectors.

use super::builder::Builder;
use super::instruction::{General, Lanewise, Op, Reg};
use kernite_ir::{Compare, Scalar};

/// The most steps of logic to do again.
const MAX_STEPS: usize = 4;

/// A vector of `width` lanes that hold a `ty`.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    pub ty: Scalar,
    pub width: u64,
}

impl Builder {
    /// All ones in the lanes in which `a op b`. It is asked for along with each [`Op::Compare`],
    /// since the operands may have changed by the time that a blend needs it.
    pub fn compare_lanes(&mut self, op: Compare, ty: Scalar, [a, b]: [Reg; 2]) -> Reg {
        let [all, none] = [u64::MAX, 0].map(|bits| self.splat(ty, bits));
        self.pure(Op::Pick(op, ty), &[a, b, all, none])
    }

    /// [`Op::Spread`], or what gives the same sooner.
    pub fn spread(&mut self, lanes: Lanes, mask: Reg) -> Reg {
        let again = self.redo(lanes, mask, 0, &mut { MAX_STEPS });
        again.unwrap_or_else(|| self.pure(Op::Spread(lanes.ty), &[mask]))
    }

    /// The bits of `mask` from the `first`, if comparisons give some of them.
    fn redo(&mut self, lanes: Lanes, mask: Reg, first: u64, steps: &mut usize) -> Option<Reg> {
        let Lanes { ty, width } = lanes;
        if let Some(bits) = self.known(mask) {
            let (own, all) = (bits >> first, (1 << width) - 1);
            let bits = [(0, 0), (all, u64::MAX)].into_iter().find(|it| it.0 == own & all)?.1;
            return Some(self.splat(ty, bits));
        }
        let (op, [a, b, ..]) = self.origin(mask)?;
        let logic = match (op, self.known(b)) {
            (Op::Compare(_, own), _) if own.size() != ty.size() => return None,
            (Op::Compare(op, own), _) if first == 0 => {
                return Some(self.compare_lanes(op, own, [a, b]));
            }
            (Op::Compare(..), _) => return (first >= width).then(|| self.splat(ty, 0)),
            (Op::General(General::Shr { signed: false }), Some(by)) if first + by < 64 => {
                return self.redo(lanes, a, first + by, steps);
            }
            (Op::General(General::Shl), Some(by)) if first >= by => {
                return self.redo(lanes, a, first - by, steps);
            }
            (Op::General(General::Shl), Some(by)) => {
                return (first + width <= by).then(|| self.splat(ty, 0));
            }
            (Op::General(General::And), _) => Lanewise::And,
            (Op::General(General::Or), _) => Lanewise::Or,
            (Op::General(General::Xor), _) => Lanewise::Xor,
            _ => return None,
        };
        // The masks of a gang's vectors are put together for free.
        let joins =
            logic == Lanewise::Or && matches!(self.origin(a), Some((Op::General(General::Shl), _)));
        *steps = steps.checked_sub(usize::from(!joins))?;
        let [x, y] = match [a, b].map(|part| self.redo(lanes, part, first, steps)) {
            [Some(x), Some(y)] => [x, y],
            [Some(x), None] if self.known(x).is_none() => [x, self.spread_from(ty, b, first)],
            [None, Some(y)] if self.known(y).is_none() => [self.spread_from(ty, a, first), y],
            _ => return None,
        };
        Some(match [x, y].map(|part| self.known(part) == Some(0) && logic != Lanewise::And) {
            [true, _] => y,
            [_, true] => x,
            _ => self.lanewise(logic, ty, x, y),
        })
    }

    fn spread_from(&mut self, ty: Scalar, mask: Reg, first: u64) -> Reg {
        let mask = self.general_by(General::Shr { signed: false }, mask, first);
        self.pure(Op::Spread(ty), &[mask])
    }
}
