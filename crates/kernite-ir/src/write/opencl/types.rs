//! The names of types, and constants of each.

use crate::Scalar;

/// The OpenCL C type that holds `ty` in memory and in parameters.
pub fn stored_type(ty: Scalar) -> &'static str {
    if ty == Scalar::Bool { "uchar" } else { type_name(ty) }
}

pub(super) fn type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::I8 => "char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::U8 => "uchar",
        Scalar::U16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

/// A constant of type `ty`, exactly.
pub(super) fn literal(ty: Scalar, bits: u64) -> String {
    let (name, integer) = (type_name(ty), ty.integer(bits));
    let suffix = match ty {
        Scalar::U32 => "u",
        Scalar::I64 => "l",
        Scalar::U64 => "ul",
        Scalar::F32 => "f",
        _ => "",
    };
    match ty {
        Scalar::Bool => (bits != 0).to_string(),
        _ if ty.is_float() => match ty.float(bits) {
            x if !x.is_finite() => format!("as_{name}({})", literal(ty.unsigned(), bits)),
            // Short decimals that are exact read best; for the rest, only hex is sure to be exact.
            x if x.abs() < 1e9 && (x * 1024.0).fract() == 0.0 => format!("{x:?}{suffix}"),
            x => format!("{}{suffix}", hex_float(x)),
        },
        _ if ty.size() < 4 => format!("({name}){integer}"),
        _ if ty.is_signed() && integer == ty.range().0 => format!("({}{suffix} - 1)", integer + 1),
        _ if integer > 0xff_ffff && !ty.is_signed() => format!("{integer:#x}{suffix}"),
        _ => format!("{integer}{suffix}"),
    }
}

fn hex_float(x: f64) -> String {
    let (exponent, fraction) = ((x.to_bits() >> 52 & 0x7ff) as i32, x.to_bits() & ((1 << 52) - 1));
    let (sign, digits) = (if x < 0.0 { "-" } else { "" }, format!("{fraction:013x}"));
    format!(
        "{sign}0x{}.{}p{}",
        exponent.min(1),
        digits.trim_end_matches('0'),
        exponent.max(1) - 1023
    )
}
