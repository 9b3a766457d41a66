//! Undoes what loading the drivers does to the environment.
//!
//! Khronos's loader splits its lists by writing a NUL over each colon, in the environment itself. A
//! child process would inherit only the first driver, and run without its GPU unawares.

use std::ffi::{CStr, c_char};

const LISTS: [&CStr; 2] = [c"OCL_ICD_FILENAMES", c"OPENCL_LAYERS"];

/// Runs `load`, and leaves the loader's lists as they were.
pub(super) fn preserving_lists<T>(load: impl FnOnce() -> T) -> T {
    let colons = LISTS.map(colons);
    let loaded = load();
    for colon in colons.into_iter().flatten() {
        // SAFETY: the value is still there, as `set_var` may not run beside a driver either. A byte
        // is written only where the loader has just written one.
        unsafe {
            if colon.read() == 0 {
                colon.write(b':' as c_char);
            }
        }
    }
    loaded
}

/// Where the colons of a variable's value lie.
fn colons(variable: &CStr) -> Vec<*mut c_char> {
    // SAFETY: the name is a C string.
    let value = unsafe { libc::getenv(variable.as_ptr()) };
    if value.is_null() {
        return Vec::new();
    }
    // SAFETY: so is a value, and the borrow ends before the loader runs.
    let bytes = unsafe { CStr::from_ptr(value) }.to_bytes();
    (0..bytes.len()).filter(|&at| bytes[at] == b':').map(|at| value.wrapping_add(at)).collect()
}
