//! The functions of the driver's library, which is opened at run time and never closed.
//!
//! All are in CUDA 10.0, and later drivers keep them under these names.

use crate::{Error, ErrorKind, Result};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::LazyLock;

const DEFAULT: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

pub(super) type Status = c_uint;
/// An address in device memory.
pub(super) type Address = u64;

/// A context, module, function, stream, event or graph.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(super) struct Handle(*mut c_void);

// SAFETY: the driver lets any thread use any handle, and we never look behind one.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// As a stream, the one that synchronous copies use.
    pub const NULL: Self = Self(std::ptr::null_mut());
}

/// `CUDA_KERNEL_NODE_PARAMS_v1`
#[repr(C)]
pub(super) struct KernelNode {
    pub function: Handle,
    pub groups: [c_uint; 3],
    pub threads: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub parameters: *const *const c_void,
    pub extra: *const *const c_void,
}

macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*);)*) => {
        #[expect(non_snake_case, reason = "they have the driver's names")]
        pub(super) struct Api {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> Status,)*
        }

        impl Api {
            fn of(library: &'static Library) -> Result<Self, &'static str> {
                Ok(Self {
                    // SAFETY: each has the signature that `cuda.h` gives it.
                    $($name: *unsafe { library.get(stringify!($name).as_bytes()) }.or(Err(stringify!($name)))?,)*
                })
            }
        }
    };
}

functions! {
    fn cuInit(c_uint);
    fn cuDriverGetVersion(*mut c_int);
    fn cuGetErrorName(Status, *mut *const c_char);
    fn cuDeviceGetCount(*mut c_int);
    fn cuDeviceGet(*mut c_int, c_int);
    fn cuDeviceGetName(*mut u8, c_int, c_int);
    fn cuDeviceGetUuid(*mut [u8; 16], c_int);
    fn cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
    fn cuDeviceTotalMem_v2(*mut usize, c_int);
    fn cuCtxCreate_v2(*mut Handle, c_uint, c_int);
    fn cuCtxDestroy_v2(Handle);
    fn cuCtxPushCurrent_v2(Handle);
    fn cuCtxPopCurrent_v2(*mut Handle);
    fn cuMemAlloc_v2(*mut Address, usize);
    fn cuMemFree_v2(Address);
    fn cuMemHostRegister_v2(*const u8, usize, c_uint);
    fn cuMemHostUnregister(*const u8);
    fn cuMemcpyHtoDAsync_v2(Address, *const u8, usize, Handle);
    fn cuMemcpyDtoHAsync_v2(*mut u8, Address, usize, Handle);
    fn cuMemcpyDtoDAsync_v2(Address, Address, usize, Handle);
    fn cuMemsetD8Async(Address, u8, usize, Handle);
    fn cuMemsetD16Async(Address, u16, usize, Handle);
    fn cuMemsetD32Async(Address, u32, usize, Handle);
    fn cuModuleLoadDataEx(*mut Handle, *const c_char, c_uint, *const c_uint, *mut *mut c_void);
    fn cuModuleUnload(Handle);
    fn cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    fn cuFuncGetAttribute(*mut c_int, c_uint, Handle);
    fn cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *const *const c_void, *const *const c_void
    );
    fn cuStreamCreate(*mut Handle, c_uint);
    fn cuStreamDestroy_v2(Handle);
    fn cuStreamQuery(Handle);
    fn cuStreamSynchronize(Handle);
    fn cuEventCreate(*mut Handle, c_uint);
    fn cuEventDestroy_v2(Handle);
    fn cuEventRecord(Handle, Handle);
    fn cuEventSynchronize(Handle);
    fn cuEventElapsedTime(*mut f32, Handle, Handle);
    fn cuGraphCreate(*mut Handle, c_uint);
    fn cuGraphDestroy(Handle);
    fn cuGraphAddKernelNode(*mut Handle, Handle, *const Handle, usize, *const KernelNode);
    fn cuGraphInstantiate(*mut Handle, Handle, *mut Handle, *mut c_char, usize);
    fn cuGraphLaunch(Handle, Handle);
    fn cuGraphExecDestroy(Handle);
}

/// Calls a function of an [`Api`], and names it in an error. The caller supplies the `unsafe`.
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $api.check(stringify!($function), ($api.$function)($($argument),*))
    };
}

pub(super) use call;

/// The library, or the system's reason for not opening it.
pub(super) fn library() -> Result<&'static Library, &'static str> {
    static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(|| {
        let chosen = std::env::var_os("KERNITE_CUDA_LIBRARY").filter(|name| !name.is_empty());
        // SAFETY: this runs the initialisers of the driver that the machine's owner installed or
        // named, as linking to it would.
        unsafe { Library::new(chosen.unwrap_or(DEFAULT.into())) }.map_err(|error| error.to_string())
    });
    LIBRARY.as_ref().map_err(String::as_str)
}

impl Api {
    pub fn load(library: &'static Library) -> Result<&'static Self> {
        let api = Self::of(library).map_err(|name| too_old(format_args!("it lacks {name}")))?;
        Ok(Box::leak(Box::new(api)))
    }

    #[inline]
    pub fn check(&self, function: &str, status: Status) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(function, status)) }
    }

    #[cold]
    fn failure(&self, function: &str, status: Status) -> Error {
        const OUT_OF_MEMORY: Status = 2;
        const OF_THE_ASSEMBLER: [Status; 4] = [209, 218, 221, 222];
        const LAUNCH_OUT_OF_RESOURCES: Status = 701;
        let kind = match status {
            OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            LAUNCH_OUT_OF_RESOURCES => ErrorKind::Unsupported,
            _ if OF_THE_ASSEMBLER.contains(&status) => ErrorKind::Build,
            _ => ErrorKind::Driver,
        };
        let mut name = null();
        // SAFETY: the driver gives a static string, or null for a status that it does not know.
        let name = unsafe {
            (self.cuGetErrorName)(status, &mut name);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy())
        };
        Error::new(
            kind,
            format!("{function} gave {} ({status})", name.unwrap_or("a status".into())),
        )
    }
}

pub(super) fn too_old(how: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, format!("NVIDIA's driver is older than CUDA 10.0: {how}"))
}
