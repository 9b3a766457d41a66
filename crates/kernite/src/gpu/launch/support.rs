//! Whether a device can give a translated kernel Rust's results.

use crate::blueprint::Translation;
use crate::drivers::Properties;
use crate::{Error, ErrorKind, Result};

/// The most bytes of private arrays in one work-item.
const MAX_PRIVATE_BYTES: usize = 256 << 10;

/// Refuses a kernel whose results on this device would not be Rust's.
pub(super) fn check(
    device: &Properties,
    Translation { program, usage, .. }: &Translation,
) -> Result<()> {
    let cause = if usage.f64 && !device.limits.f64 {
        "it computes with f64, which the device lacks".into()
    } else if usage.atomics_64 && !device.limits.atomics_64 {
        "it uses 64-bit atomics, which the device lacks".into()
    } else if usage.f32_division && program.has_strict_math() && !device.exact_division {
        "it uses f32 division or square roots, which the device does not round correctly; \
         #[kernel(relaxed_math)] accepts that"
            .into()
    } else if usage.f32 && !program.fast_math && !device.ieee_f32 {
        "it computes with f32, for which the device lacks denormals, infinities or rounding to the \
         nearest; #[kernel(fast_math)] accepts that"
            .into()
    } else if usage.private_bytes > MAX_PRIVATE_BYTES {
        let bytes = usage.private_bytes;
        format!("{bytes} bytes of private arrays are more than the limit of {MAX_PRIVATE_BYTES}")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Unsupported, cause))
}
