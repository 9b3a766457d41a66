//! One card and its context.

use super::api::{Api, Handle, call};
use super::context::Context;
use super::memory::{Memory, Registration};
use super::module::Assembly;
use super::stream::CudaStream;
use crate::drivers::{Clock, DeviceMemory, Driver, Interface, Module, Pin, Properties, Stream};
use crate::memory::Lease;
use crate::opencl_source::Handwritten;
use crate::{Error, Result};
use kernite_ir::interface::Text;
use kernite_ir::{Field, Options, Program, ptx};
use once_cell::sync::OnceCell;
use std::ffi::c_int;
use std::sync::Arc;

pub(super) struct Device {
    api: &'static Api,
    id: c_int,
    properties: Properties,
    context: OnceCell<Arc<Context>>,
}

impl Device {
    pub fn new(api: &'static Api, id: c_int, properties: Properties) -> Self {
        Self { api, id, properties, context: OnceCell::new() }
    }

    /// Made on first use, as it takes a tenth of a second. A failure is not remembered.
    fn context(&self) -> Result<&Arc<Context>> {
        self.context.get_or_try_init(|| Context::new(self.api, self.id).map(Arc::new))
    }
}

impl Driver for Device {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn open(&self) -> Result<()> {
        self.context().map(drop)
    }

    fn anew(&self, properties: Properties) -> Box<dyn Driver> {
        Box::new(Self::new(self.api, self.id, properties))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn DeviceMemory>> {
        Ok(Box::new(Memory::new(self.context()?, bytes)?))
    }

    fn allocate_with(&self, contents: &[u8]) -> Result<Box<dyn DeviceMemory>> {
        let (context, bytes) = (self.context()?, contents.len());
        let memory = Memory::new(context, bytes)?;
        let to = Memory::address((&memory, 0), bytes)?;
        // SAFETY: the memory has room, and the wait ends the borrow.
        context.enter(|api| unsafe {
            call!(api, cuMemcpyHtoDAsync_v2(to, contents.as_ptr(), bytes, Handle::NULL))?;
            call!(api, cuStreamSynchronize(Handle::NULL))
        })?;
        Ok(Box::new(memory))
    }

    fn pin(&self, memory: Lease<'_>) -> Result<Pin> {
        Ok(Box::new(Registration::new(self.context()?, memory)?))
    }

    fn stream(&self, clock: Clock) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CudaStream::new(self.context()?, clock)?))
    }

    fn write(&self, variant: &Program, options: Options) -> Text {
        ptx::write(variant, options)
    }

    fn compile(&self, text: &Text) -> Result<Arc<dyn Module>> {
        Ok(Arc::new(Assembly::new(self.context()?, &text.text)?))
    }

    fn compile_opencl(&self, _: &Handwritten, _: &[Field]) -> Result<(Arc<dyn Module>, Interface)> {
        Err(Error::needs_opencl())
    }
}
