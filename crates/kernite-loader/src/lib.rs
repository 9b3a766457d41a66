//! Finds the OpenCL library at run time, so that a program that uses `ocl` links and starts on a
//! machine without one.
//!
//! The build script answers `-lOpenCL` with an empty archive. This crate defines the `cl*` symbols
//! instead, and forwards each call to the real library, which it opens on first use. With no
//! library there are simply no platforms. `KERNITE_OPENCL_LIBRARY` names another library to open.
//!
//! macOS always has its OpenCL framework, which `ocl` links directly; there this crate does nothing.

#[cfg(not(target_os = "macos"))]
mod api;
#[cfg(not(target_os = "macos"))]
mod forward;
#[cfg(not(target_os = "macos"))]
mod library;
mod status;

pub use status::screened;

/// Why the OpenCL library could not be opened, if it could not.
pub fn failure() -> Option<&'static str> {
    cfg_select! {
        target_os = "macos" => { None }
        _ => { library::get().err() }
    }
}
