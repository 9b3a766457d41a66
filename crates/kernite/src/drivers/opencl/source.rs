//! Asks `kernite-ir` for OpenCL C.

use kernite_ir::opencl;
use kernite_ir::{Options, Program};

pub(super) use opencl::stored_type;

/// The OpenCL C of `program`, without what only some device needs.
pub(crate) fn readable_source(program: &Program) -> String {
    opencl::write(program, Options::default()).text
}
