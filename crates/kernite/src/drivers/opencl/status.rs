//! Turns OpenCL's statuses into errors. `ocl` would panic on one that it does not know.

use crate::{Error, ErrorKind, Result};
use kernite_profile::recording::panic_message;
use ocl::core::Status;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Calls the driver through `ocl::core`. `function` names the call in an error.
pub(super) fn call<T>(function: &str, call: impl FnOnce() -> ocl::core::Result<T>) -> Result<T> {
    // The loader hides unknown statuses, but it is not between us and the driver on every system.
    match kernite_loader::screened(|| catch_unwind(AssertUnwindSafe(call))) {
        (Ok(Ok(value)), _) => Ok(value),
        (_, Some(unknown)) => Err(failure(function, unknown)),
        // An API error displays as a banner of many lines.
        (Ok(Err(error)), None) => Err(match error.api_status() {
            Some(status) => failure(function, status as i32),
            None => Error::new(ErrorKind::Driver, error.to_string().trim()).context(function),
        }),
        (Err(panic), None) => {
            Err(Error::new(ErrorKind::Driver, panic_message(&*panic)).context(function))
        }
    }
}

/// Checks the status of a call through `ocl::ffi`.
pub(super) fn check(function: &str, status: i32) -> Result<()> {
    if status == Status::CL_SUCCESS as i32 { Ok(()) } else { Err(failure(function, status)) }
}

fn failure(function: &str, code: i32) -> Error {
    use Status::*;
    // Anywhere else this status may be a crash, and NVIDIA's usually is.
    let resources =
        if function == "clCreateBuffer" { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
    let known = [
        (CL_MEM_OBJECT_ALLOCATION_FAILURE, ErrorKind::OutOfMemory),
        (CL_OUT_OF_HOST_MEMORY, ErrorKind::OutOfMemory),
        (CL_INVALID_BUFFER_SIZE, ErrorKind::OutOfMemory),
        (CL_INVALID_WORK_GROUP_SIZE, ErrorKind::Unsupported),
        (CL_INVALID_WORK_ITEM_SIZE, ErrorKind::Unsupported),
        (CL_INVALID_GLOBAL_WORK_SIZE, ErrorKind::Unsupported),
        (CL_BUILD_PROGRAM_FAILURE, ErrorKind::Build),
        (CL_INVALID_BUILD_OPTIONS, ErrorKind::Build),
        (CL_INVALID_COMPILER_OPTIONS, ErrorKind::Build),
        (CL_LINK_PROGRAM_FAILURE, ErrorKind::Build),
        (CL_INVALID_GLOBAL_OFFSET, ErrorKind::Unsupported),
        (CL_INVALID_KERNEL_NAME, ErrorKind::Build),
        (CL_INVALID_ARG_SIZE, ErrorKind::Build),
        (CL_DEVICE_NOT_AVAILABLE, ErrorKind::Driver),
        (CL_OUT_OF_RESOURCES, resources),
        (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, ErrorKind::Driver),
        (CL_INVALID_COMMAND_QUEUE, ErrorKind::Driver),
        (CL_INVALID_OPERATION, ErrorKind::Driver),
        (CL_INVALID_VALUE, ErrorKind::Driver),
    ];
    match known.into_iter().find(|&(status, _)| status as i32 == code) {
        Some((status, kind)) => Error::new(kind, format!("{function} gave {status:?} ({code})")),
        None => Error::new(ErrorKind::Driver, format!("{function} gave the status {code}")),
    }
}
