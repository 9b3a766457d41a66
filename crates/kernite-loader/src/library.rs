//! The real OpenCL library. It is never closed, because drivers own threads and exit handlers.
#![allow(unsafe_code)]

use libloading::Library;
use std::sync::OnceLock;

const DEFAULT: &str = if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" };

/// The library, or the system's reason for not opening it.
pub(crate) fn get() -> Result<&'static Library, &'static str> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    let opened = LIBRARY.get_or_init(|| {
        let chosen = std::env::var_os("KERNITE_OPENCL_LIBRARY").filter(|name| !name.is_empty());
        // SAFETY: this runs the initialisers of the OpenCL library that the machine's owner
        // installed or named, as linking to it would.
        unsafe { Library::new(chosen.unwrap_or(DEFAULT.into())) }.map_err(|error| error.to_string())
    });
    opened.as_ref().map_err(String::as_str)
}

/// The library's function of this name, if there is a library and it has one.
///
/// # Safety
/// `F` is a pointer to a function with that one's signature.
pub(crate) unsafe fn function<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller vouches for the type, and the pointer stays valid as the library stays open.
    unsafe { get().ok()?.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}
