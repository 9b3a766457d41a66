//! Integer operations on vectors.

use super::cast::TWO_TO_52;
use super::lowering::Lowering;
use super::values::lane_type;
use crate::machine::Lanewise::{self, Add, And, Mul, MulHalves, Or, Sub, Xor};
use crate::machine::{Op, Reg, Rounding};
use kernite_ir::Scalar::{F64, U32, U64};
use kernite_ir::{Binary, Compare, Scalar, Unary, Value};

impl Lowering<'_> {
    pub(super) fn integer_unary(&mut self, op: Unary, ty: Scalar, a: Reg) -> Reg {
        let (lane, ones) = (lane_type(ty).unsigned(), ty.unsigned().wrap(u64::MAX));
        match op {
            Unary::Not => self.code.lanewise_by(Xor, lane, a, ty.wrap(u64::MAX)),
            Unary::Neg => {
                let zero = self.code.splat(ty, 0);
                let raw = self.code.lanewise(Sub, lane, zero, a);
                self.wrap(ty, raw)
            }
            Unary::CountOnes => {
                let a = self.wrap(ty.unsigned(), a);
                self.count_ones(lane, a)
            }
            Unary::LeadingZeros => {
                let mut smeared = self.wrap(ty.unsigned(), a);
                for level in 0..ty.bits().ilog2() {
                    let lower = self.shift_right(lane, smeared, 1 << level);
                    smeared = self.code.lanewise(Or, lane, smeared, lower);
                }
                let leading = self.code.lanewise_by(Xor, lane, smeared, ones);
                self.count_ones(lane, leading)
            }
            _ => unreachable!("{op:?} takes a float"),
        }
    }

    /// Adds neighbouring fields of bits, of twice the width each time.
    fn count_ones(&mut self, lane: Scalar, mut a: Reg) -> Reg {
        for width in (0..lane.bits().ilog2()).map(|level| 1 << level) {
            let fields = u64::MAX / ((1 << width) + 1);
            let high = self.shift_right(lane, a, width);
            let [low, high] = [a, high].map(|half| self.code.lanewise_by(And, lane, half, fields));
            a = self.code.lanewise(Add, lane, low, high);
        }
        a
    }

    pub(super) fn integer_binary(
        &mut self,
        value: Value,
        op: Binary,
        a: Value,
        b: Value,
    ) -> Vec<Reg> {
        let (ty, constant) = (self.ty(value), self.program.constant(b));
        let power = constant.filter(|&bits| bits.is_power_of_two() && ty.integer(bits) > 0);
        let above_power =
            constant.filter(|&bits| ty.integer(bits) > 1 && (bits - 1).is_power_of_two());
        let (a, b) = (self.vectors(a), self.vectors(b));
        let raw = match (op, power.map(u64::ilog2)) {
            (Binary::Mul, Some(log)) => self.map(&a, |this, a| this.shift_left(ty, a, log)),
            (Binary::Mul, None) if let Some(factor) = above_power => self.map(&a, |this, a| {
                let shifted = this.shift_left(ty, a, factor.ilog2());
                this.on_lanes(Binary::Add, ty, shifted, a)
            }),
            (Binary::Div | Binary::Rem, _) => self.divide(value, op, &a, &b),
            _ => self.zip(&a, &b, |this, a, b| this.on_lanes(op, ty, a, b)),
        };
        match op {
            Binary::And | Binary::Or | Binary::Xor | Binary::Shr | Binary::Min | Binary::Max => raw,
            _ => self.map(&raw, |this, raw| this.wrap(ty, raw)),
        }
    }

    /// Extends the low bits of each lane, if a `ty` does not fill it.
    pub(super) fn wrap(&mut self, ty: Scalar, raw: Reg) -> Reg {
        if ty.size() >= 4 {
            raw
        } else if ty.is_signed() {
            let high = self.shift_left(ty, raw, 32 - ty.bits());
            self.shift_right(ty, high, 32 - ty.bits())
        } else {
            self.code.lanewise_by(And, U32, raw, ty.wrap(u64::MAX))
        }
    }

    pub(super) fn on_lanes(&mut self, op: Binary, ty: Scalar, a: Reg, b: Reg) -> Reg {
        let lane = lane_type(ty);
        let native = lane.size() == 4 || self.gang.target.full_integers;
        let op = match op {
            Binary::Add => Add,
            Binary::Sub => Sub,
            Binary::And => And,
            Binary::Or => Or,
            Binary::Xor => Xor,
            Binary::Min if native => Lanewise::Min,
            Binary::Max if native => Lanewise::Max,
            Binary::Min => return self.pick(Compare::Lt, ty, [a, b, a, b]),
            Binary::Max => return self.pick(Compare::Lt, ty, [a, b, b, a]),
            Binary::Mul if native => Mul,
            Binary::Mul => {
                let [low, left, right, _] = self.partial_products(a, b);
                let middle = self.code.lanewise(Add, U64, left, right);
                let middle = self.shift_left(U64, middle, 32);
                return self.code.lanewise(Add, U64, low, middle);
            }
            Binary::MulHigh => return self.mul_high(ty, a, b),
            Binary::Shl | Binary::Shr => return self.shift(op, ty, a, b),
            _ => unreachable!("{op:?} is lowered elsewhere"),
        };
        self.code.lanewise(op, lane, a, b)
    }

    fn shift(&mut self, op: Binary, ty: Scalar, a: Reg, b: Reg) -> Reg {
        let lane = lane_type(ty);
        let amount = self.code.lanewise_by(And, lane, b, (ty.bits() - 1).into());
        match (op, self.code.known(b).map(|bits| bits as u32 % ty.bits())) {
            (Binary::Shl, Some(amount)) => self.shift_left(ty, a, amount),
            (Binary::Shl, None) => self.code.lanewise(Lanewise::Shl, lane, a, amount),
            (_, Some(amount)) => self.shift_right(ty, a, amount),
            (_, None) => self.keeping_sign(lane, a, |this, lane, a| {
                this.code.lanewise(Lanewise::Shr, lane, a, amount)
            }),
        }
    }

    pub(super) fn shift_left(&mut self, ty: Scalar, a: Reg, amount: u32) -> Reg {
        self.code.pure(Op::ShiftLeft(lane_type(ty), amount as u8), &[a])
    }

    pub(super) fn shift_right(&mut self, ty: Scalar, a: Reg, amount: u32) -> Reg {
        self.keeping_sign(lane_type(ty), a, |this, lane, a| {
            this.code.pure(Op::ShiftRight(lane, amount as u8), &[a])
        })
    }

    /// Applies a right shift, by way of a logical one if the target has no arithmetic one.
    fn keeping_sign(
        &mut self,
        lane: Scalar,
        a: Reg,
        shift: impl Fn(&mut Self, Scalar, Reg) -> Reg,
    ) -> Reg {
        if lane != Scalar::I64 || self.gang.target.full_integers {
            return shift(self, lane, a);
        }
        let sign = self.code.splat(U64, 1 << 63);
        let biased = self.code.lanewise(Xor, U64, a, sign);
        let [shifted, bias] = [biased, sign].map(|a| shift(self, U64, a));
        self.code.lanewise(Sub, U64, shifted, bias)
    }

    /// The products of the 32-bit halves: low and low, the two mixed ones, high and high.
    fn partial_products(&mut self, a: Reg, b: Reg) -> [Reg; 4] {
        let [high_a, high_b] = [a, b].map(|whole| self.shift_right(U64, whole, 32));
        [(a, b), (a, high_b), (high_a, b), (high_a, high_b)]
            .map(|(a, b)| self.code.lanewise(MulHalves, U64, a, b))
    }

    fn mul_high(&mut self, ty: Scalar, a: Reg, b: Reg) -> Reg {
        const LOW: u64 = u32::MAX as u64;
        if ty.size() < 4 {
            let product = self.code.lanewise(Mul, U32, a, b);
            return self.shift_right(ty, product, ty.bits());
        }
        let [low, left, right, high] = self.partial_products(a, b);
        let carry = self.shift_right(U64, low, 32);
        let mut product = if ty.size() == 4 {
            // Here the halves are the even and the odd lanes.
            let odd = self.code.lanewise_by(And, U64, high, !LOW);
            self.code.lanewise(Or, U64, carry, odd)
        } else {
            let left = self.code.lanewise(Add, U64, left, carry);
            let left_low = self.code.lanewise_by(And, U64, left, LOW);
            let right = self.code.lanewise(Add, U64, right, left_low);
            [left, right].into_iter().fold(high, |sum, middle| {
                let carry = self.shift_right(U64, middle, 32);
                self.code.lanewise(Add, U64, sum, carry)
            })
        };
        if ty.is_signed() {
            for (factor, other) in [(a, b), (b, a)] {
                let negative = self.shift_right(ty, factor, ty.bits() - 1);
                let excess = self.code.lanewise(And, ty, negative, other);
                product = self.code.lanewise(Sub, ty, product, excess);
            }
        }
        product
    }

    /// Divides as `f64`s, whose quotient truncates to the right integer for operands below 2^52.
    fn divide(&mut self, value: Value, op: Binary, a: &[Reg], b: &[Reg]) -> Vec<Reg> {
        let (ty, lane) = (self.ty(value), lane_type(self.ty(value)));
        let [x, y] = [a, b].map(|operand| match lane.size() {
            8 => self.small_to_f64(operand),
            _ => self.integer_to_float(ty, F64, operand),
        });
        let quotient = self.lanewise(Lanewise::Div, F64, &x, &y);
        let mut result = if lane == Scalar::I32 {
            self.convert(F64, lane, &quotient)
        } else {
            let whole = self.round(Rounding::Zero, F64, &quotient);
            let biased = self.lanewise_by(Add, F64, &whole, TWO_TO_52);
            let quotient = self.lanewise_by(Xor, U64, &biased, TWO_TO_52);
            self.resize(U64, lane, &quotient)
        };
        if op == Binary::Rem {
            let multiple = self.zip(&result, b, |this, q, b| this.on_lanes(Binary::Mul, ty, q, b));
            result = self.lanewise(Sub, lane, a, &multiple);
        }
        if lane.size() == 4 {
            return result;
        }
        let either = self.lanewise(Or, U64, a, b);
        let high = self.map(&either, |this, either| this.shift_right(U64, either, 52));
        let large = self.compare_with(Compare::Ne, U64, &high, 0);
        self.except(large, value, result)
    }
}
