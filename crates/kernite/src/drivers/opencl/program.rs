//! OpenCL C that has been built for one device, and its kernels.

use super::handle::{Handle, buffer};
use super::status;
use crate::drivers::{Argument, Function, GroupLimits, Module};
use crate::{Error, ErrorKind, Result};
use ocl::core::ProgramBuildInfo;
use ocl::core::{self, ArgVal, Context, DeviceId, KernelWorkGroupInfo, KernelWorkGroupInfoResult};
use ocl::ffi;
use std::any::Any;
use std::ffi::CString;
use std::ptr::{null, null_mut};

pub(super) struct Program {
    handle: Handle<core::Program>,
    device: DeviceId,
    is_nvidia: bool,
}

pub(super) struct Kernel {
    handle: Handle<core::Kernel>,
    device: DeviceId,
    is_nvidia: bool,
}

impl Program {
    /// Each of `headers` is a name that `#include` finds, and its text.
    pub fn build(
        context: &Context,
        device: DeviceId,
        text: &str,
        options: &str,
        headers: &[(&str, String)],
        is_nvidia: bool,
    ) -> Result<Self> {
        let new = |handle| Self { handle, device, is_nvidia };
        let (program, options) = (new(with_source(context, text)?), c_string(options)?);
        let (raw, devices) = (program.handle.as_ptr(), &device.as_raw());
        if headers.is_empty() {
            // SAFETY: the program and the device are live, and with no callback it blocks.
            let code =
                unsafe { ffi::clBuildProgram(raw, 1, devices, options.as_ptr(), None, null_mut()) };
            return program.check("clBuildProgram", code);
        }

        let names = headers.iter().map(|(name, _)| c_string(name)).collect::<Result<Vec<_>>>()?;
        let texts = headers.iter().map(|(_, text)| with_source(context, text));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let raw_names = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let raw_texts = Vec::from_iter(texts.iter().map(|text| text.as_ptr()));
        // SAFETY: as above, and both lists have this many live entries.
        let code = unsafe {
            let (count, texts, names) =
                (headers.len() as u32, raw_texts.as_ptr(), raw_names.as_ptr());
            ffi::clCompileProgram(
                raw,
                1,
                devices,
                options.as_ptr(),
                count,
                texts,
                names,
                None,
                null_mut(),
            )
        };
        let (compiled, mut code) = (program.check("clCompileProgram", code)?, 0);
        // SAFETY: as above.
        let linked = unsafe {
            let (context, inputs) = (context.as_ptr(), &compiled.handle.as_ptr());
            ffi::clLinkProgram(context, 1, devices, null(), 1, inputs, None, null_mut(), &mut code)
        };
        if linked.is_null() {
            status::check("clLinkProgram", code)?;
        }
        // SAFETY: it is a new program, whose one reference this takes.
        let own = || Ok(unsafe { core::Program::from_raw_create_ptr(linked) });
        new(Handle::create("clLinkProgram", own)?).check("clLinkProgram", code)
    }

    /// Gives the compiler's log as the error, if `function` has failed for the source's sake.
    fn check(self, function: &str, code: i32) -> Result<Self> {
        use ffi::{CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE};
        if ![CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE]
            .contains(&code)
        {
            return status::check(function, code).map(|()| self);
        }
        let ask =
            || core::get_program_build_info(&self.handle, self.device, ProgramBuildInfo::BuildLog);
        let log = status::call("clGetProgramBuildInfo", ask);
        let log = log.map_or_else(|error| error.to_string(), |log| log.to_string());
        Err(Error::new(ErrorKind::Build, log.trim()).context("the OpenCL compiler failed"))
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let handle = Handle::create("clCreateKernel", || core::create_kernel(&self.handle, name))
            .map_err(|error| error.context(format_args!("the entry `{name}`")))?;
        Ok(Kernel { handle, device: self.device, is_nvidia: self.is_nvidia })
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error))
}

fn with_source(context: &Context, text: &str) -> Result<Handle<core::Program>> {
    let text = [c_string(text)?];
    Handle::create("clCreateProgramWithSource", || core::create_program_with_source(context, &text))
}

impl Module for Program {
    fn function(&self, name: &str) -> Result<Box<dyn Function>> {
        Ok(Box::new(self.kernel(name)?))
    }
}

impl Kernel {
    /// The OpenCL kernel behind `function`.
    pub fn of(function: &dyn Function) -> &Self {
        (function as &dyn Any).downcast_ref().expect("the function is OpenCL's")
    }

    pub fn handle(&self) -> &core::Kernel {
        &self.handle
    }

    /// The group memory that it declares.
    pub fn local_bytes(&self) -> Result<u64> {
        Ok(match self.ask(KernelWorkGroupInfo::LocalMemSize)? {
            KernelWorkGroupInfoResult::LocalMemSize(bytes) => bytes,
            _ => 0,
        })
    }

    fn ask(&self, query: KernelWorkGroupInfo) -> Result<KernelWorkGroupInfoResult> {
        let ask = || core::get_kernel_work_group_info(&self.handle, self.device, query);
        status::call("clGetKernelWorkGroupInfo", ask)
    }
}

impl Function for Kernel {
    fn group_limits(&self) -> Result<GroupLimits> {
        let certain = match self.ask(KernelWorkGroupInfo::WorkGroupSize)? {
            KernelWorkGroupInfoResult::WorkGroupSize(items @ 1..) => items,
            _ => usize::MAX,
        };
        // NVIDIA's driver says 256 whatever a kernel could take, so there the launch decides.
        let possible = if self.is_nvidia && certain == 256 { usize::MAX } else { certain };
        Ok(GroupLimits { certain, possible })
    }

    unsafe fn set(&mut self, index: usize, argument: Argument<'_>) -> Result<()> {
        let local_bytes;
        let value = match argument {
            // SAFETY: the bytes outlive the call that copies them, and the caller promises that the
            // driver does not take them for a memory object.
            Argument::Value(bytes) => unsafe {
                ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false)
            },
            Argument::Memory(memory) => ArgVal::mem(buffer(memory)),
            Argument::Local(bytes) => {
                // OpenCL refuses a size of zero.
                local_bytes = bytes.max(1);
                ArgVal::local::<u8>(&local_bytes)
            }
        };
        status::call("clSetKernelArg", || core::set_kernel_arg(&self.handle, index as u32, value))
    }
}
