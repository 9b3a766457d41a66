//! Asks `kernite-ir` for OpenCL C.

use kernite_ir::opencl::{self, Source};
use kernite_ir::{Options, Program};

pub(super) use opencl::stored_type;

/// The OpenCL C of `program`, without what only some device needs.
pub(crate) fn readable_source(program: &Program) -> String {
    opencl::write(program, Options::default()).text
}

/// The OpenCL C of `program`, for a driver to build.
pub(super) fn for_driver(program: &Program, is_pocl: bool) -> Source {
    opencl::write(program, Options { coarse: true, for_pocl: is_pocl })
}
