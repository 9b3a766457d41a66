//! OpenCL C that has been built for one device, and its kernels.

use super::handle::{Handle, buffer};
use super::status;
use crate::drivers::{Argument, Function, GroupLimits, Module};
use crate::{Error, ErrorKind, Result};
use ocl::core::{self, ArgVal, Context, DeviceId, KernelWorkGroupInfo, KernelWorkGroupInfoResult};
use ocl::core::{ProgramBuildInfo, ProgramBuildInfoResult, ProgramBuildStatus};
use std::any::Any;
use std::ffi::CString;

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
    pub fn build(
        context: &Context,
        device: DeviceId,
        text: &str,
        options: &str,
        is_nvidia: bool,
    ) -> Result<Self> {
        let c_string =
            |text| CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error));
        let (text, options) = ([c_string(text)?], c_string(options)?);
        let handle = Handle::create("clCreateProgramWithSource", || {
            core::create_program_with_source(context, &text)
        })?;
        status::call("clBuildProgram", || {
            match core::build_program(&handle, Some(&[device]), &options, None, None) {
                // The status decides: `ocl` takes a failed build with an empty log for a success.
                Err(core::Error::ProgramBuild(_)) => Ok(()),
                other => other,
            }
        })?;
        let ask = |query| {
            let ask = || core::get_program_build_info(&handle, device, query);
            status::call("clGetProgramBuildInfo", ask)
        };
        let outcome = ask(ProgramBuildInfo::BuildStatus)?;
        if let ProgramBuildInfoResult::BuildStatus(ProgramBuildStatus::Success) = outcome {
            return Ok(Self { handle, device, is_nvidia });
        }
        let log =
            ask(ProgramBuildInfo::BuildLog).map_or_else(|e| e.to_string(), |log| log.to_string());
        Err(Error::new(ErrorKind::Build, log.trim()).context("the OpenCL compiler failed"))
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let handle = Handle::create("clCreateKernel", || core::create_kernel(&self.handle, name))
            .map_err(|error| error.context(format_args!("the entry `{name}`")))?;
        Ok(Kernel { handle, device: self.device, is_nvidia: self.is_nvidia })
    }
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
