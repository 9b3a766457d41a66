//! Whether a device can give a translated kernel Rust's results.

use crate::blueprint::Translation;
use crate::drivers::Properties;
use crate::{Error, ErrorKind, Result};
use kernite_ir::interface::Text;

/// The most bytes of private arrays in one work-item.
const MAX_PRIVATE_BYTES: usize = 256 << 10;

/// Refuses a kernel whose results on this device would not be Rust's.
pub(super) fn check(
    device: &Properties,
    Translation { program, usage, .. }: &Translation,
) -> Result<()> {
    let cause = if usage.f64 && !device.limits.f64 {
        "it computes with f64, which the device lacks".into()
    } else if usage.f64_functions && device.lowering.for_mesa && !program.fast_math {
        "it needs an accurate mul_add, remainder or function of f64, which the device lacks".into()
    } else if usage.atomics_64 && !device.limits.atomics_64 {
        "it uses 64-bit atomics, which the device lacks".into()
    } else if usage.f32 && !program.fast_math && !device.ieee_f32 {
        "it computes with f32, for which the device lacks infinities or rounding to the nearest; \
         #[kernel(fast_math)] accepts that"
            .into()
    } else if usage.private_bytes > MAX_PRIVATE_BYTES {
        let bytes = usage.private_bytes;
        format!("{bytes} bytes of private arrays are more than the limit of {MAX_PRIVATE_BYTES}")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Unsupported, cause))
}

/// Refuses a text on which the device's compiler would crash.
pub(in crate::gpu) fn check_text(device: &Properties, Text { nesting, .. }: &Text) -> Result<()> {
    if *nesting > device.max_nesting {
        let cause = format!("it needs room for {nesting} nested branches, which the device lacks");
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    Ok(())
}
