//! One OpenCL device and its context.

use super::handle::Handle;
use super::program::Program;
use super::status;
use super::stream::CommandQueue;
use crate::Result;
use crate::drivers::{Clock, DeviceMemory, Driver, Interface, Module, Pin, Properties, Stream};
use crate::memory::{Lease, Owner};
use crate::opencl_source::Handwritten;
use kernite_ir::Field;
use kernite_ir::interface::Text;
use ocl::core::{self, Context, ContextProperties, DeviceId, Mem, PlatformId};
use ocl::ffi::{self, cl_mem};
use once_cell::sync::OnceCell;
use std::ffi::c_void;
use std::sync::Arc;

pub(super) struct Device {
    platform: PlatformId,
    id: DeviceId,
    properties: Properties,
    quirks: Quirks,
    context: OnceCell<Handle<Context>>,
}

/// The drivers that are not treated as the specification alone would have it.
#[derive(Clone, Copy)]
pub(super) struct Quirks {
    pub is_pocl: bool,
    pub is_nvidia: bool,
}

impl Device {
    pub fn new(platform: PlatformId, id: DeviceId, properties: Properties, quirks: Quirks) -> Self {
        Self { platform, id, properties, quirks, context: OnceCell::new() }
    }

    /// Made on first use, as it takes a GPU a tenth of a second. A failure is not remembered.
    fn context(&self) -> Result<&Context> {
        let context = self.context.get_or_try_init(|| {
            let properties = ContextProperties::new().platform(self.platform);
            Handle::create("clCreateContext", || {
                core::create_context(Some(&properties), &[self.id], None, None)
            })
        });
        context.map(|handle| &**handle)
    }

    pub fn build(&self, text: &str, options: &str, headers: &[(&str, String)]) -> Result<Program> {
        Program::build(self.context()?, self.id, text, options, headers, self.quirks.is_nvidia)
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
        Box::new(Self::new(self.platform, self.id, properties, self.quirks))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn DeviceMemory>> {
        let (context, flags) = (self.context()?, core::MEM_READ_WRITE);
        // SAFETY: no host memory is handed to the driver.
        let create = || unsafe { core::create_buffer::<_, u8>(context, flags, bytes, None) };
        Ok(Box::new(Handle::create("clCreateBuffer", create)?))
    }

    fn allocate_with(&self, contents: &[u8]) -> Result<Box<dyn DeviceMemory>> {
        let (context, flags) = (self.context()?, core::MEM_READ_WRITE | core::MEM_COPY_HOST_PTR);
        // SAFETY: with this flag the driver copies the bytes before it returns.
        let create =
            || unsafe { core::create_buffer(context, flags, contents.len(), Some(contents)) };
        Ok(Box::new(Handle::create("clCreateBuffer", create)?))
    }

    /// A driver pins what it is given for a `CL_MEM_USE_HOST_PTR` buffer. No command ever uses that
    /// buffer: ordinary reads and writes of the same addresses find them pinned.
    ///
    /// It may let go of the memory some time after the buffer is released, and until then it would
    /// take a new allocation at the same address for the old. So it holds the owner itself.
    fn pin(&self, memory: Lease<'_>) -> Result<Pin> {
        extern "C" fn let_go(_: cl_mem, owner: *mut c_void) {
            // SAFETY: this is the box made below, and the driver calls once.
            drop(unsafe { Box::from_raw(owner.cast::<Owner>()) });
        }
        let (context, bytes, mut code) = (self.context()?.as_ptr(), memory.bytes(), 0);
        let (flags, start) = (ffi::CL_MEM_READ_WRITE | ffi::CL_MEM_USE_HOST_PTR, bytes.as_ptr());
        // SAFETY: the memory outlives the buffer, and with no command on that the driver only reads.
        let raw = unsafe {
            ffi::clCreateBuffer(context, flags, bytes.len(), start.cast_mut().cast(), &mut code)
        };
        status::check("clCreateBuffer", code)?;
        // Leaked if the driver will not say when it is done.
        let owner = Box::into_raw(Box::new(memory.owner().clone())).cast();
        // SAFETY: `raw` is a new buffer, whose one reference this takes.
        let handle =
            Handle::create("clCreateBuffer", || Ok(unsafe { Mem::from_raw_create_ptr(raw) }))?;
        // SAFETY: the buffer is live, and `owner` is what the callback expects.
        let code = unsafe { ffi::clSetMemObjectDestructorCallback(raw, Some(let_go), owner) };
        status::check("clSetMemObjectDestructorCallback", code)?;
        Ok(Box::new(handle))
    }

    fn stream(&self, clock: Clock) -> Result<Box<dyn Stream>> {
        let context = self.context()?;
        let profiling = (clock == Clock::Device).then_some(core::QUEUE_PROFILING_ENABLE);
        let create = || core::create_command_queue(context, self.id, profiling);
        let handle = Handle::create("clCreateCommandQueue", create)?;
        Ok(Box::new(CommandQueue::new(handle, clock, self.quirks)))
    }

    fn write(&self, variant: &kernite_ir::Program, options: kernite_ir::Options) -> Text {
        kernite_ir::opencl::write(variant, options)
    }

    fn compile(&self, Text { text, options, .. }: &Text) -> Result<Arc<dyn Module>> {
        Ok(Arc::new(self.build(text, options, &[])?))
    }

    fn compile_opencl(
        &self,
        source: &Handwritten,
        fields: &[Field],
    ) -> Result<(Arc<dyn Module>, Interface)> {
        self.build_handwritten(source, fields)
    }
}
