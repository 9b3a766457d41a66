//! What each operation gives, on canonical bits. Every function here is total, and inlines so that
//! a caller with a constant operation and type is left with just that operation.

use crate::{Binary, Compare, Math, Scalar, Unary};

/// Evaluates `$body` with the operands as floats of type `$ty`, and gives the result's bits.
macro_rules! on_floats {
    ($ty:expr, |$($operand:ident),+| $body:expr) => {
        if $ty == Scalar::F32 {
            $(let $operand = f32::from_bits($operand as u32);)+
            u64::from($body.to_bits())
        } else {
            $(let $operand = f64::from_bits($operand);)+
            $body.to_bits()
        }
    };
}

/// `op a`
#[inline(always)]
pub fn unary(op: Unary, ty: Scalar, a: u64) -> u64 {
    match op {
        Unary::Neg if ty.is_float() => on_floats!(ty, |a| -a),
        Unary::Neg => ty.wrap(a.wrapping_neg()),
        Unary::Not => ty.wrap(!a),
        Unary::CountOnes => ty.unsigned().wrap(a).count_ones().into(),
        Unary::LeadingZeros => (ty.unsigned().wrap(a).leading_zeros() + ty.bits() - 64).into(),
        Unary::Abs => on_floats!(ty, |a| a.abs()),
        Unary::Sqrt => on_floats!(ty, |a| a.sqrt()),
        Unary::Floor => on_floats!(ty, |a| a.floor()),
        Unary::Ceil => on_floats!(ty, |a| a.ceil()),
        Unary::Trunc => on_floats!(ty, |a| a.trunc()),
        Unary::Round => on_floats!(ty, |a| a.round()),
        Unary::RoundEven => on_floats!(ty, |a| a.round_ties_even()),
        Unary::Math(function) => math(function, ty, a),
    }
}

fn math(function: Math, ty: Scalar, a: u64) -> u64 {
    on_floats!(ty, |a| match function {
        Math::Exp => a.exp(),
        Math::Exp2 => a.exp2(),
        Math::ExpM1 => a.exp_m1(),
        Math::Ln => a.ln(),
        Math::Log2 => a.log2(),
        Math::Log10 => a.log10(),
        Math::Ln1p => a.ln_1p(),
        Math::Cbrt => a.cbrt(),
        Math::Sin => a.sin(),
        Math::Cos => a.cos(),
        Math::Tan => a.tan(),
        Math::Asin => a.asin(),
        Math::Acos => a.acos(),
        Math::Atan => a.atan(),
        Math::Sinh => a.sinh(),
        Math::Cosh => a.cosh(),
        Math::Tanh => a.tanh(),
        Math::Asinh => a.asinh(),
        Math::Acosh => a.acosh(),
        Math::Atanh => a.atanh(),
    })
}

/// `a op b`. An integer division by zero, and an operation that the type lacks, give zero.
#[inline(always)]
pub fn binary(op: Binary, ty: Scalar, a: u64, b: u64) -> u64 {
    if ty.is_float() {
        return on_floats!(ty, |a, b| match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Rem => a % b,
            // On Arm, std gives NaN for a signalling one; every host must evaluate alike.
            Binary::Min | Binary::Max if a.is_nan() => b,
            Binary::Min | Binary::Max if b.is_nan() => a,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            Binary::Copysign => a.copysign(b),
            Binary::Pow => a.powf(b),
            Binary::Atan2 => a.atan2(b),
            Binary::Hypot => a.hypot(b),
            _ => 0.0,
        });
    }
    let shift = b as u32 & (ty.bits() - 1);
    ty.wrap(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div | Binary::Rem if b == 0 => 0,
        Binary::Div if ty.is_signed() => (a as i64).wrapping_div(b as i64) as u64,
        Binary::Rem if ty.is_signed() => (a as i64).wrapping_rem(b as i64) as u64,
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::MulHigh => (ty.integer(a).wrapping_mul(ty.integer(b)) >> ty.bits()) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift,
        Binary::Shr if ty.is_signed() => (a as i64 >> shift) as u64,
        Binary::Shr => a >> shift,
        Binary::Min | Binary::Max if compare(Compare::Lt, ty, a, b) == (op == Binary::Min) => a,
        Binary::Min | Binary::Max => b,
        Binary::Copysign | Binary::Pow | Binary::Atan2 | Binary::Hypot => 0,
    })
}

/// `a * b + c` on floats, rounded once.
#[inline(always)]
pub fn mul_add(ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    on_floats!(ty, |a, b, c| a.mul_add(b, c))
}

/// Whether `a op b` holds of two values of type `ty`.
#[inline(always)]
pub fn compare(op: Compare, ty: Scalar, a: u64, b: u64) -> bool {
    #[inline(always)]
    fn holds<T: PartialOrd>(op: Compare, a: T, b: T) -> bool {
        match op {
            Compare::Eq => a == b,
            Compare::Ne => a != b,
            Compare::Lt => a < b,
            Compare::Le => a <= b,
        }
    }
    match ty {
        Scalar::F32 | Scalar::F64 => holds(op, ty.float(a), ty.float(b)),
        _ if ty.is_signed() => holds(op, a as i64, b as i64),
        _ => holds(op, a, b),
    }
}

/// Rust's `a as to`, where `to` is not `Bool`.
#[inline(always)]
pub fn cast(from: Scalar, to: Scalar, a: u64) -> u64 {
    macro_rules! convert {
        ($number:expr) => {
            match to {
                Scalar::I8 => $number as i8 as u64,
                Scalar::I16 => $number as i16 as u64,
                Scalar::I32 => $number as i32 as u64,
                Scalar::I64 => $number as i64 as u64,
                Scalar::Bool | Scalar::U8 => $number as u8 as u64,
                Scalar::U16 => $number as u16 as u64,
                Scalar::U32 => $number as u32 as u64,
                Scalar::U64 => $number as u64,
                Scalar::F32 => ($number as f32).to_bits().into(),
                Scalar::F64 => ($number as f64).to_bits(),
            }
        };
    }
    match from {
        Scalar::F32 | Scalar::F64 => convert!(from.float(a)),
        _ if from.is_signed() => convert!(a as i64),
        _ => convert!(a),
    }
}
