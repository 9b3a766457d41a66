//! How each backend runs each kernel type. None of them knows of the registry.

use crate::any_kernel::AnyKernel;
use crate::blueprint::Blueprint;
use crate::catalog::KernelType;
use crate::device::Backend;
use crate::dispatch::Dispatch;
use crate::gpu::device::Gpu;
use crate::recorder::Recorder;
use crate::{Error, Result, host};
use kernite_cpu::Engine;
use kernite_ir::explain::Description;

/// The most bytes of private arrays in a body that runs as written. They lie on the caller's stack,
/// several times over in a debug build, and an overflow there would end the process.
const MAX_STACK_BYTES: usize = 128 << 10;

enum Route {
    Gpu(&'static Gpu),
    Translated(Engine),
    HostAlgorithm,
    AsWritten,
}

/// Runs all passes of the range, which is valid and not empty.
pub(super) fn run(
    backend: Backend,
    ty: &'static KernelType,
    kernel: &mut dyn AnyKernel,
    dispatch: &mut Dispatch<'_>,
) -> Result<()> {
    let route = route(backend, ty.blueprint, &mut dispatch.recorder)?;
    if !matches!(route, Route::Gpu(_)) {
        dispatch.await_backlog()?;
    }
    match route {
        Route::Gpu(gpu) => ty.gpu.run(gpu, kernel, dispatch),
        Route::Translated(engine) => ty.host.run(engine, kernel, dispatch),
        Route::HostAlgorithm => host::run_algorithm(ty.blueprint, kernel, dispatch),
        Route::AsWritten => host::run_as_written(ty.blueprint, kernel, dispatch),
    }
}

/// What [`run`] would run in the end.
pub(super) fn describe(
    backend: Backend,
    ty: &'static KernelType,
    kernel: &mut dyn AnyKernel,
    dispatch: &mut Dispatch<'_>,
) -> Result<Description> {
    match route(backend, ty.blueprint, &mut dispatch.recorder)? {
        Route::Gpu(gpu) => ty.gpu.describe(gpu, kernel, dispatch),
        Route::Translated(engine) => ty.host.describe(engine, kernel, dispatch),
        Route::HostAlgorithm => Ok(Description::bare("its host algorithm")),
        Route::AsWritten => Ok(Description::bare("its body as written, on one thread")),
    }
}

/// Does the part of conversion that needs no data.
pub(super) fn compile(
    backend: Backend,
    ty: &'static KernelType,
    recorder: &mut Recorder,
) -> Result<()> {
    match route(backend, ty.blueprint, recorder)? {
        Route::Gpu(gpu) => ty.gpu.compile(gpu, recorder),
        Route::Translated(engine) => ty.host.compile(engine, recorder),
        Route::HostAlgorithm | Route::AsWritten => Ok(()),
    }
}

fn route(backend: Backend, blueprint: &Blueprint, recorder: &mut Recorder) -> Result<Route> {
    Ok(match backend {
        Backend::Gpu(gpu) => Route::Gpu(gpu.revive()),
        _ if blueprint.needs_opencl() => return Err(Error::needs_opencl()),
        Backend::RaceChecker => Route::Translated(Engine::RaceChecker),
        Backend::Cpu if blueprint.has_host_algorithm() => Route::HostAlgorithm,
        Backend::Cpu | Backend::Sequential if !blueprint.is_marked() => Route::AsWritten,
        Backend::Cpu => Route::Translated(Engine::Lanes),
        Backend::Sequential => match blueprint.translation(recorder) {
            // Items that wait at a barrier cannot all hold `&mut self`.
            Ok(known) if known.program.uses_groups => Route::Translated(Engine::OneThread),
            Ok(known) if known.usage.private_bytes > MAX_STACK_BYTES => {
                Route::Translated(Engine::OneThread)
            }
            _ => Route::AsWritten,
        },
    })
}
