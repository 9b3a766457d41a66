//! OpenCL C that has been built for one device.

use super::driver::{self, Handle};
use super::{Allocation, Device};
use crate::{Error, ErrorKind, Result, exit};
use ocl::core::{self, Kernel, KernelWorkGroupInfo, KernelWorkGroupInfoResult, Program};
use ocl::core::{ProgramBuildInfo, ProgramBuildInfoResult, ProgramBuildStatus};
use parking_lot::Mutex;
use std::ffi::CString;
use std::sync::{Arc, Once};

const MAX_IDLE_INSTANCES: usize = 16;

/// The entry point of a built program.
pub(super) struct Entry {
    program: Arc<Handle<Program>>,
    name: String,
    /// The most items that the driver says a group of this kernel can have.
    pub max_items: usize,
    idle: Mutex<Vec<KernelInstance>>,
    first_pass: Once,
}

/// A kernel object holds its arguments, so each call that is under way has one to itself.
pub(super) struct KernelInstance {
    pub kernel: Handle<Kernel>,
    /// A mailbox for faults that is still all zeroes, which saves the next call clearing one.
    pub fault: Option<Allocation>,
    /// What each argument was last set to, if a number can stand for that.
    pub arguments: Vec<Option<u64>>,
}

impl Entry {
    pub fn build(device: &Device, text: &str, name: &str, options: &str) -> Result<Self> {
        Self::within(device, Self::compile(device, text, options)?.into(), name)
    }

    /// Another entry point of the same program.
    pub fn sibling(&self, device: &Device, name: &str) -> Result<Self> {
        Self::within(device, self.program.clone(), name)
    }

    fn within(device: &Device, program: Arc<Handle<Program>>, name: &str) -> Result<Self> {
        let max_items = device.properties.limits.max_group_size;
        let (idle, first_pass) = (Mutex::default(), Once::new());
        let entry = Self { program, name: name.to_owned(), max_items, idle, first_pass };
        let instance = entry.take_instance()?;
        let answer = driver::call("clGetKernelWorkGroupInfo", || {
            let query = KernelWorkGroupInfo::WorkGroupSize;
            core::get_kernel_work_group_info(&instance.kernel, device.id, query)
        })?;
        entry.return_instance(instance);
        Ok(match answer {
            KernelWorkGroupInfoResult::WorkGroupSize(items @ 1..) => {
                Self { max_items: items.min(entry.max_items), ..entry }
            }
            _ => entry,
        })
    }

    fn compile(device: &Device, text: &str, options: &str) -> Result<Handle<Program>> {
        let c_string =
            |text| CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error));
        let (context, text, options) = (device.context()?, [c_string(text)?], c_string(options)?);
        let program = Handle::create("clCreateProgramWithSource", || {
            core::create_program_with_source(context, &text)
        })?;
        driver::call("clBuildProgram", || {
            match core::build_program(&program, Some(&[device.id]), &options, None, None) {
                // The status decides: `ocl` takes a failed build with an empty log for a success.
                Err(core::Error::ProgramBuild(_)) => Ok(()),
                other => other,
            }
        })?;
        let ask = |query| {
            let ask = || core::get_program_build_info(&program, device.id, query);
            driver::call("clGetProgramBuildInfo", ask)
        };
        let status = ask(ProgramBuildInfo::BuildStatus)?;
        if let ProgramBuildInfoResult::BuildStatus(ProgramBuildStatus::Success) = status {
            return Ok(program);
        }
        let log =
            ask(ProgramBuildInfo::BuildLog).map_or_else(|e| e.to_string(), |log| log.to_string());
        Err(Error::new(ErrorKind::Build, log.trim()).context("the OpenCL compiler failed"))
    }

    /// The most items in a group that the user chose. NVIDIA's driver gives a `max_items` of 256
    /// whatever a kernel could take, so there the launch itself decides.
    pub fn max_chosen_items(&self, device: &Device) -> usize {
        let properties = &device.properties;
        let understated = self.max_items == 256 && properties.info.vendor().contains("NVIDIA");
        if understated { properties.limits.max_group_size } else { self.max_items }
    }

    /// Called when a pass is over. A build is not finished before: PoCL compiles at the first launch.
    pub fn note_pass(&self) {
        self.first_pass.call_once(exit::overtake_driver);
    }

    pub fn take_instance(&self) -> Result<KernelInstance> {
        if let Some(instance) = self.idle.lock().pop() {
            return Ok(instance);
        }
        let kernel =
            Handle::create("clCreateKernel", || core::create_kernel(&self.program, &self.name))
                .map_err(|error| error.context(format_args!("the entry `{}`", self.name)))?;
        Ok(KernelInstance { kernel, fault: None, arguments: Vec::new() })
    }

    pub fn return_instance(&self, instance: KernelInstance) {
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_INSTANCES {
            idle.push(instance);
        }
    }
}
