//! The OpenCL C of a kernel, for people to read.

use crate::catalog::KernelType;
use crate::drivers::opencl::readable_source;
use crate::recorder::Recorder;
use crate::{Kernel, Result};
use kernite_ir::{Goal, Variants};

/// The OpenCL C that a device is given for `K`: the hand-written source if there is one, and else
/// the translation for a typical call. A call whose sizes prove fewer checks needless, or more,
/// may get another text.
///
/// # Errors
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if the kernel has neither.
pub fn opencl_source<K: Kernel>() -> Result<String> {
    let blueprint = KernelType::of::<K>().blueprint;
    if let Some(source) = (blueprint.opencl_source)() {
        return Ok(source.text.into_owned());
    }
    let translation = blueprint
        .translation(&mut Recorder::start(false))
        .map_err(|error| error.context(&blueprint.short_name))?;
    let variants = Variants::<()>::new(translation.program.clone(), Goal::Threads);
    Ok(readable_source(&variants.typical_program()))
}
