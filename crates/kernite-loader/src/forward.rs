//! Defines a C symbol that passes its call on to the real library.
#![allow(unsafe_code)]

use std::ffi::c_void;

/// Any pointer or handle. Arguments only pass through, so their size is all that matters.
pub(crate) type Ptr = *mut c_void;

/// `CL_PLATFORM_NOT_FOUND_KHR`
const NO_PLATFORM: i32 = -1001;

/// What a function returns.
pub(crate) trait Outcome: Sized {
    /// The result of a function that the library lacks.
    const MISSING: Self;

    fn screen(self) -> Self {
        self
    }
}

impl Outcome for i32 {
    const MISSING: Self = -59; // CL_INVALID_OPERATION

    fn screen(self) -> Self {
        crate::status::screen(self)
    }
}

impl Outcome for Ptr {
    const MISSING: Self = std::ptr::null_mut();
}

impl Outcome for () {
    const MISSING: Self = ();
}

/// The real function, looked up once.
macro_rules! real {
    ($name:ident($($ty:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "system" fn($($ty),*) -> $result;
        static REAL: std::sync::OnceLock<Option<Function>> = std::sync::OnceLock::new();
        // SAFETY: the signature is the one that OpenCL gives this name.
        *REAL.get_or_init(|| unsafe { crate::library::function(stringify!($name)) })
    }};
}

/// Defines a function and its C symbol. Where possible the symbol is weak, so that two copies of
/// this crate can share a program, and hidden, so that a `cdylib` does not export OpenCL's names.
macro_rules! define {
    ($name:ident($($arg:ident: $ty:ty),*) -> $result:ty $body:block) => {
        #[allow(non_snake_case, clippy::too_many_arguments, clippy::unused_unit)]
        #[cfg_attr(not(hidden_symbols), unsafe(no_mangle))]
        unsafe extern "system" fn $name($($arg: $ty),*) -> $result $body

        #[cfg(hidden_symbols)]
        std::arch::global_asm!(
            concat!(".pushsection .text.", stringify!($name), ",\"ax\",%progbits"),
            ".p2align 2",
            concat!(".weak ", stringify!($name)),
            concat!(".hidden ", stringify!($name)),
            concat!(".type ", stringify!($name), ",%function"),
            concat!(stringify!($name), ":"),
            #[cfg(target_arch = "x86_64")]
            "jmp {}",
            #[cfg(target_arch = "aarch64")]
            "b {}",
            ".popsection",
            sym $name,
        );
    };
}

/// Defines each function as a call of the real one. After the result stands the parameter that
/// takes the status, if the result is not one.
macro_rules! forward {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $result:ty $(, $status:ident)?;)*) => {$(
        crate::forward::define!($name($($arg: $ty),*) -> $result {
            use crate::forward::Outcome;
            let real = crate::forward::real!($name($($ty),*) -> $result);
            // SAFETY: the caller keeps OpenCL's contract for this function, by which a pointer to
            // a status is null or writable, and the real function writes to it.
            unsafe {
                let result = real.map_or(Outcome::MISSING, |real| real($($arg),*).screen());
                $(if !$status.is_null() {
                    let status = $status.cast::<i32>();
                    status.write(real.map_or(Outcome::MISSING, |_| status.read().screen()));
                })?
                result
            }
        });
    )*};
}

pub(crate) use {define, forward, real};

// No library and no driver both become zero platforms, because `ocl` answers `NO_PLATFORM` by
// trying again for ten seconds.
define!(clGetPlatformIDs(capacity: u32, platforms: Ptr, count: *mut u32) -> i32 {
    let real = real!(clGetPlatformIDs(u32, Ptr, *mut u32) -> i32);
    // SAFETY: the caller keeps OpenCL's contract for this function.
    match real.map_or(NO_PLATFORM, |real| unsafe { real(capacity, platforms, count) }) {
        NO_PLATFORM if !count.is_null() => {
            // SAFETY: by that contract, a `count` that is not null can be written.
            unsafe { count.write(0) };
            0
        }
        status => status.screen(),
    }
});

/// Makes single-pass linkers such as GNU ld take this crate's symbols, wherever it stands on
/// their command line.
#[used]
static ANCHOR: unsafe extern "system" fn(u32, Ptr, *mut u32) -> i32 = clGetPlatformIDs;
