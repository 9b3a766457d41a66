//! Random data.

use fastrand::Rng;
use kernite_ir::{Scalar, evaluate};

/// The bits of a number that is small, next to a power of two, or anything but a NaN.
pub fn random(random: &mut Rng, ty: Scalar) -> u64 {
    let integer = match random.u8(..4) {
        0 => random.i64(-4..9) as u64,
        1 => (1_u64 << (8 * random.u32(1..=8) - 1)).wrapping_add_signed(random.i64(-2..2)),
        _ => random.u64(..) >> random.u32(..64),
    };
    match ty.is_float() {
        true => evaluate::cast(Scalar::F64, ty, (integer as i32 as f64 / 3.0).to_bits()),
        false => ty.wrap(integer),
    }
}
