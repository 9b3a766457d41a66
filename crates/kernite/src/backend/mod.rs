//! The ways to run a kernel. A backend fills in a [`Call`] and knows nothing of the registry.

pub(crate) mod cpu;
pub(crate) mod opencl;
mod sequential;
mod storage;

pub(crate) use storage::Storage;

use crate::Result;
use crate::blueprint::Blueprint;
use crate::call::Call;
use crate::kernel::Instance;
use kernite_cpu::Engine;

/// The most bytes of private arrays in a body that runs as written. They lie on the caller's stack,
/// several times over in a debug build, and an overflow there would end the process.
const MAX_STACK_BYTES: usize = 128 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Backend {
    OpenCl(&'static opencl::Device),
    Cpu,
    Sequential,
    RaceChecker,
}

/// How one backend runs one kernel type.
enum Route {
    OpenCl(&'static opencl::Device),
    Translated(Engine),
    HostAlgorithm,
    AsWritten,
}

impl Backend {
    /// Runs all passes of the call's range, which is valid and not empty.
    pub fn run(
        self,
        blueprint: &'static Blueprint,
        kernel: &mut dyn Instance,
        call: &mut Call<'_>,
    ) -> Result<()> {
        match self.route(blueprint, call) {
            Route::OpenCl(device) => opencl::run(device, blueprint, kernel, call),
            Route::Translated(engine) => cpu::run(engine, blueprint, kernel, call),
            Route::HostAlgorithm => sequential::run_algorithm(blueprint, kernel, call),
            Route::AsWritten => sequential::run_as_written(blueprint, kernel, call),
        }
    }

    /// Does the part of conversion that needs no data.
    pub fn compile(self, blueprint: &'static Blueprint, call: &mut Call<'_>) -> Result<()> {
        match self.route(blueprint, call) {
            Route::OpenCl(device) => opencl::compile(device, blueprint, call),
            Route::Translated(engine) => cpu::compile(engine, blueprint, call),
            Route::HostAlgorithm | Route::AsWritten => Ok(()),
        }
    }

    fn route(self, blueprint: &Blueprint, call: &mut Call<'_>) -> Route {
        match self {
            Self::OpenCl(device) => Route::OpenCl(device),
            Self::RaceChecker => Route::Translated(Engine::RaceChecker),
            Self::Cpu if (blueprint.has_host_algorithm)() => Route::HostAlgorithm,
            Self::Cpu | Self::Sequential if !blueprint.is_marked() => Route::AsWritten,
            Self::Cpu => Route::Translated(Engine::Lanes),
            Self::Sequential => match blueprint.translation(call) {
                // Items that wait at a barrier cannot all hold `&mut self`.
                Ok(known) if known.program.uses_groups => Route::Translated(Engine::OneThread),
                Ok(known) if known.usage.private_bytes > MAX_STACK_BYTES => {
                    Route::Translated(Engine::OneThread)
                }
                _ => Route::AsWritten,
            },
        }
    }
}
