//! Owns the driver's objects without `ocl`'s destructors, which panic when a release fails.

use super::status;
use crate::Result;
use crate::drivers::DeviceMemory;
use ocl::core::{CommandQueue, Context, Kernel, Mem, Program};
use ocl::ffi;
use std::any::Any;
use std::mem::ManuallyDrop;

/// A handle of `ocl::core` that is leaked if the driver refuses to release it.
pub(super) struct Handle<T: Object>(ManuallyDrop<T>);

/// Something that a driver counts references to.
pub(super) trait Object {
    /// # Safety
    /// The handle is not used or dropped afterwards.
    unsafe fn release(&self) -> i32;
}

macro_rules! objects {
    ($($object:ty => $release:ident),*) => {$(
        impl Object for $object {
            unsafe fn release(&self) -> i32 {
                // SAFETY: the handle owns one reference, which the caller gives up.
                unsafe { ffi::$release(self.as_ptr()) }
            }
        }
    )*};
}

objects! {
    Context => clReleaseContext,
    CommandQueue => clReleaseCommandQueue,
    Mem => clReleaseMemObject,
    Program => clReleaseProgram,
    Kernel => clReleaseKernel
}

impl<T: Object> Handle<T> {
    pub fn create(function: &str, create: impl FnOnce() -> ocl::core::Result<T>) -> Result<Self> {
        status::call(function, create).map(|object| Self(ManuallyDrop::new(object)))
    }
}

impl<T: Object> std::ops::Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Object> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: this is its last use, and `ManuallyDrop` keeps `ocl` from releasing it again.
        let status = unsafe { self.0.release() };
        if status != ffi::CL_SUCCESS {
            tracing::warn!(target: "kernite", status, "the driver failed to release a handle");
        }
    }
}

impl DeviceMemory for Handle<Mem> {}

/// The OpenCL buffer behind `memory`.
pub(super) fn buffer(memory: &dyn DeviceMemory) -> &Mem {
    (memory as &dyn Any).downcast_ref::<Handle<Mem>>().expect("the memory is OpenCL's")
}
