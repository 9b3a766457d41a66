//! OpenCL devices, through the `ocl` crate.

mod device;
mod discovery;
mod environment;
mod handle;
mod parameters;
mod program;
mod source;
mod status;
mod stream;

pub(crate) use discovery::discover;
pub(crate) use source::readable_source;
