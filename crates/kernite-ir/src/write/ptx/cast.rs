//! Writes conversions, with the meaning of Rust's `as`.

use super::code::{define, held, literal, untyped, width};
use super::writer::Writer;
use crate::write::hazards;
use crate::{Binary, Expr, Scalar, Value, evaluate};

impl Writer<'_> {
    pub fn cast(&mut self, value: Value, to: Scalar) -> String {
        if let (Expr::Id(id), Scalar::I32 | Scalar::U32) = (self.program[value].expr, to)
            && id.is_of_item()
        {
            return self.position(id, to);
        }
        let (from, a) = (self.program[value].ty, self.operand(value));
        let (source, target) = (held(from), held(to));
        match (from, to) {
            _ if from == to => a,
            (Scalar::Bool, _) => {
                let [zero, one] = [0, 1].map(|bit| literal(to, evaluate::cast(from, to, bit)));
                define!(self.code, to, "selp.{target} {one}, {zero}, {a}")
            }
            (Scalar::F32, Scalar::F64) => define!(self.code, to, "cvt.f64.f32 {a}"),
            // The instruction that the assembler picks for a byte has a quarter of the speed.
            (_, Scalar::F32) if self.is_short(value) => {
                let raised = define!(self.code, to, "or.b32 {a}, 0x4b000000");
                define!(self.code, to, "sub.rn.f32 {raised}, 0f4B000000")
            }
            _ if to.is_float() => define!(self.code, to, "cvt.rn.{target}.{source} {a}"),
            _ if from.is_float() => self.saturate(from, to, &a),
            // What is narrowed is only stored, which ignores the bits above.
            _ if width(from) == width(to) => a,
            _ => define!(self.code, to, "cvt.{target}.{source} {a}"),
        }
    }

    /// Whether `value` is plainly an unsigned integer of 16 bits or fewer.
    fn is_short(&self, value: Value) -> bool {
        let program = self.program;
        match (program[value].ty, program[value].expr) {
            (Scalar::U32, Expr::Binary(Binary::And, _, mask)) => {
                program.constant(mask).is_some_and(|it| it <= 0xffff)
            }
            (Scalar::U32, Expr::Binary(Binary::Shr, _, by)) => {
                program.constant(by).is_some_and(|it| it % 32 >= 16)
            }
            (ty, _) => matches!(ty, Scalar::U8 | Scalar::U16),
        }
    }

    pub fn reinterpret(&mut self, value: Value, to: Scalar) -> String {
        let bits = self.operand(value);
        if !hazards::has_odd_nans(self.program, value) {
            return bits;
        }
        let is_odd = define!(self.code, Scalar::Bool, "setp.eq.b32 {bits}, 0x7fffffff");
        define!(self.code, to, "selp.{} 0x7fc00000, {bits}, {is_odd}", untyped(to))
    }

    fn saturate(&mut self, from: Scalar, to: Scalar, float: &str) -> String {
        let (source, target) = (held(from), held(to));
        let integer = define!(self.code, to, "cvt.rzi.{target}.{source} {float}");
        // Only from 32 bits to 32 does a NaN become zero by itself.
        if from.size().max(to.size()) < 8 {
            return integer;
        }
        let is_number = define!(self.code, Scalar::Bool, "setp.eq.{source} {float}, {float}");
        define!(self.code, to, "selp.{target} {integer}, 0, {is_number}")
    }
}
