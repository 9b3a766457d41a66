//! An OpenCL device through plain `ocl` calls, as a program without kernite has it.

use crate::output::outln;
use anyhow::Result;
use ocl::enums::ProfilingInfo;
use ocl::flags::CommandQueueProperties;
use ocl::{Context, Event, Platform, Program, Queue};
use std::time::Duration;

pub struct Plain {
    pub context: Context,
    /// With counters.
    pub queue: Queue,
}

impl Plain {
    /// The GPU as kernite and as `ocl` see it, or nothing once it has said that there is none.
    pub fn gpu() -> Result<Option<(kernite::Device, Self)>> {
        let Some(ours) = kernite::Device::find("gpu").ok().filter(kernite::Device::is_opencl)
        else {
            outln!("skipped: there is no OpenCL GPU");
            return Ok(None);
        };
        Self::beside(ours).map(Some)
    }

    /// As [`Self::gpu`], unless `KERNITE_DEVICE` names another OpenCL device.
    pub fn requested() -> Result<Option<(kernite::Device, Self)>> {
        match kernite::Device::__requested()?.filter(kernite::Device::is_opencl) {
            Some(ours) => Self::beside(ours).map(Some),
            None => Self::gpu(),
        }
    }

    fn beside(ours: kernite::Device) -> Result<(kernite::Device, Self)> {
        outln!("{ours}");
        let is_ours =
            |device: &ocl::Device| device.name().is_ok_and(|name| name.trim() == ours.name());
        for platform in Platform::list() {
            if let Some(device) = ocl::Device::list_all(platform)?.into_iter().find(is_ours) {
                let context = Context::builder().platform(platform).devices(device).build()?;
                let queue =
                    Queue::new(&context, device, Some(CommandQueueProperties::PROFILING_ENABLE))?;
                return Ok((ours, Self { context, queue }));
            }
        }
        anyhow::bail!("ocl does not list {ours}")
    }

    /// Builds `source` with Rust's arithmetic, or with fast math.
    pub fn build(&self, source: &str, fast: bool) -> Result<Program> {
        let (pragma, options) = match fast {
            true => ("", "-cl-fast-relaxed-math"),
            false => ("#pragma OPENCL FP_CONTRACT OFF\n", "-cl-fp32-correctly-rounded-divide-sqrt"),
        };
        Ok(Program::builder()
            .src(format!("{pragma}{source}"))
            .cmplr_opt(options)
            .build(&self.context)?)
    }
}

/// The time for which a command ran, by the device's counters.
pub fn duration(event: &Event) -> Result<Duration> {
    event.wait_for()?;
    let counter = |which| anyhow::Ok(event.profiling_info(which)?.time()?);
    Ok(Duration::from_nanos(counter(ProfilingInfo::End)? - counter(ProfilingInfo::Start)?))
}
