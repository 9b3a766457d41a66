//! A context of our own. It is current only during our calls, so other users of CUDA in the process
//! do not notice it, and cannot reset it.

use super::api::{Api, Handle, call};
use crate::Result;
use std::ffi::c_int;

pub(super) struct Context {
    api: &'static Api,
    handle: Handle,
}

impl Context {
    pub fn new(api: &'static Api, device: c_int) -> Result<Self> {
        let mut handle = Handle::NULL;
        // SAFETY: the driver gave this device.
        unsafe { call!(api, cuCtxCreate_v2(&mut handle, 0, device)) }?;
        let context = Self { api, handle };
        context.leave();
        Ok(context)
    }

    /// Runs `work` with the context current.
    #[inline]
    pub fn enter<T>(&self, work: impl FnOnce(&'static Api) -> Result<T>) -> Result<T> {
        // SAFETY: the context is live.
        unsafe { call!(self.api, cuCtxPushCurrent_v2(self.handle)) }?;
        let outcome = work(self.api);
        self.leave();
        outcome
    }

    /// As [`Self::enter`], for giving something back. A failure only leaks that.
    pub fn release(&self, work: impl FnOnce(&'static Api) -> Result<()>) -> bool {
        let warn = |reason: &_| tracing::warn!(target: "kernite", %reason, "the driver failed to release a handle");
        self.enter(work).inspect_err(warn).is_ok()
    }

    fn leave(&self) {
        // SAFETY: it takes off the context that this thread has just made current. That cannot fail
        // while the driver works at all.
        unsafe { (self.api.cuCtxPopCurrent_v2)(&mut { Handle::NULL }) };
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: whatever was made in it holds it, and so is gone.
        unsafe { (self.api.cuCtxDestroy_v2)(self.handle) };
    }
}
