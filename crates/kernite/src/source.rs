//! The OpenCL C of a kernel, for people to read.

use crate::blueprint::Blueprint;
use crate::call::{Call, Progress};
use crate::{Kernel, NdRange, Result};
use kernite_ir::{Goal, Variants, opencl};

/// The OpenCL C that a device is given for `K`: the hand-written source if there is one, and else
/// the translation for a typical call. A call whose sizes prove fewer checks needless, or more,
/// may get another text.
///
/// # Errors
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if the kernel has neither.
pub fn opencl_source<K: Kernel>() -> Result<String> {
    let blueprint = Blueprint::of::<K>();
    if let Some(source) = (blueprint.opencl_source)() {
        return Ok(source.text.into_owned());
    }
    let translation = blueprint
        .translation(&mut Call::begin(NdRange::new(0), &Progress::default()))
        .map_err(|error| error.context(&blueprint.short_name))?;
    let variants = Variants::<()>::new(translation.program.clone(), Goal::Checks);
    Ok(opencl::write(&variants.typical_program(), Default::default()).text)
}
