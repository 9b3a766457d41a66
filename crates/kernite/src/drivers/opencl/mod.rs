//! OpenCL devices, through the `ocl` crate.

mod device;
mod discovery;
mod environment;
mod handle;
mod handwritten;
mod parameters;
mod program;
mod source;
mod status;
mod stream;
mod typedefs;

pub(crate) use discovery::discover;
pub(crate) use source::readable_source;
