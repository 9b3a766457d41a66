//! Runs a kernel on the device that the policy prefers, or the next that can, and records the run.

mod bandwidth;
mod explain;
mod pending;
mod policy;
mod queue;
mod route;
mod steps;
mod waiting;
mod workers;

pub use pending::{Pending, Status};
pub use policy::Policy;
pub use queue::Queue;
pub(crate) use steps::Steps;

use crate::any_kernel::AnyKernel;
use crate::arguments::{Arguments, Data};
use crate::blueprint::Blueprint;
use crate::catalog::KernelType;
use crate::dispatch::{Dispatch, Progress};
use crate::recorder::Recorder;
use crate::{Choice, Device, DeviceInfo, DeviceKind, Error, ErrorKind, Fallback, Kernel, NdRange};
use crate::{ProfileRegistry, ProfileReport, Result, output};
use kernite_profile::recording::{self, Account, Run};
use policy::Stakes;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Runs kernels on a list of devices, and profiles every run.
///
/// It is cheap to make and to clone: compiled kernels belong to the process.
#[derive(Clone, Debug)]
pub struct Executor {
    devices: Arc<[Device]>,
    /// Those that get a call only if the policy chooses them, or the kernel needs OpenCL.
    reserves: Arc<[Device]>,
    registry: ProfileRegistry,
    device_counters: bool,
    policy: Policy,
}

impl Executor {
    /// An executor for exactly the device that `KERNITE_DEVICE` names, as in [`Device::find`]. If
    /// that is unset or empty, for [`Device::all`] down to [`Device::cpu`], in order. OpenCL
    /// CPUs get a call only if [`Policy::Fastest`] chooses them, or the kernel exists
    /// [only](crate::OpenClSource::only) as OpenCL C.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownDevice`] if the variable names no device.
    pub fn new() -> Result<Executor> {
        if let Some(device) = Device::__requested()? {
            return Ok(Self::on(device));
        }
        let (cpus, others): (Vec<_>, _) =
            (Device::all().into_iter()).filter(|device| *device != Device::sequential()).partition(
                |device| device.gpu().is_some() && device.as_ref().kind() == DeviceKind::Cpu,
            );
        Ok(Self { reserves: cpus.into(), ..Self::with_devices(others) })
    }

    /// An executor whose calls run on `device` or fail.
    pub fn on(device: Device) -> Executor {
        Self::with_devices([device])
    }

    /// An executor that tries `devices` in order. Each report names those that were passed over.
    pub fn with_devices(devices: impl IntoIterator<Item = Device>) -> Executor {
        recording::read_environment();
        let devices = devices.into_iter().collect();
        Self {
            devices,
            reserves: Arc::default(),
            device_counters: true,
            registry: ProfileRegistry::global(),
            policy: Policy::default(),
        }
    }

    /// Records runs in `registry` instead of [`ProfileRegistry::global`].
    #[must_use]
    pub fn with_registry(self, registry: ProfileRegistry) -> Executor {
        Self { registry, ..self }
    }

    /// Chooses among the devices by `policy` instead of [`Policy::InOrder`].
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Executor {
        Self { policy, ..self }
    }

    /// Whether OpenCL and CUDA devices time commands with their own counters, as they do by default.
    ///
    /// The counters can double the time of a tiny call. Without them every run is still profiled,
    /// by the host's clock, and passes that are queued together share their time evenly.
    #[must_use]
    pub fn with_device_counters(self, device_counters: bool) -> Executor {
        Self { device_counters, ..self }
    }

    /// Where runs are recorded.
    pub fn registry(&self) -> &ProfileRegistry {
        &self.registry
    }

    /// Runs `kernel` once for each work-item of `range`, and waits for it.
    ///
    /// # Errors
    /// The kernel is applied exactly once or the call fails. The next device gets its turn only
    /// while the data is untouched, and never after a fault; if none is left, the error is that of
    /// the last. After a fault, or a driver's failure during a download, what the kernel writes to
    /// holds valid but unspecified values.
    pub fn execute<K: Kernel>(
        &self,
        kernel: &mut K,
        range: impl Into<NdRange>,
    ) -> Result<ProfileReport> {
        // Even within a submitted run, the caller may hold standard output's lock.
        output::redirect(None, || self.execute_watched(kernel, range.into(), &Progress::default()))
    }

    /// A queue of calls that run in order on these devices, and need not be waited for.
    pub fn queue(&self) -> Queue {
        Queue::new(self.clone())
    }

    /// As [`Self::execute`], on a background thread. The kernel comes back with the result.
    pub fn submit<K: Kernel + Send + 'static>(
        &self,
        kernel: K,
        range: impl Into<NdRange>,
    ) -> Pending<K> {
        let (executor, range) = (self.clone(), range.into());
        let uses_driver = self.all_devices().any(|device| device.gpu().is_some());
        Pending::start(kernel, uses_driver, move |kernel, progress, admission| {
            // `execute` lets a panic of `opencl_source()` and its like reach the caller; here
            // there is none, and a waiter must still be woken.
            let run = AssertUnwindSafe(|| executor.execute_watched(kernel, range, progress));
            let outcome = admission.and_then(|()| catch_unwind(run).map_err(Error::panicked));
            outcome.unwrap_or_else(|error| {
                Account::of::<K>(&executor.registry).failed(None);
                Err(error.context(recording::short_name(std::any::type_name::<K>())))
            })
        })
    }

    /// Translates and compiles `K` so that the first call need not: for the first device that can
    /// run it, or under [`Policy::Fastest`] for all that can. This is not counted as a run, but in
    /// [`KernelProfile::compiles_on`](crate::KernelProfile::compiles_on).
    ///
    /// # Errors
    /// If no device can run the kernel.
    pub fn compile<K: Kernel>(&self) -> Result<()> {
        let (ty, account) = (KernelType::of::<K>(), Account::of::<K>(&self.registry));
        let compile = |device: &Device| {
            let mut recorder = Recorder::start(self.device_counters);
            route::compile(device.backend, ty, &mut recorder)?;
            account.compiled(device.as_ref(), recorder.now());
            Ok(())
        };
        let (first, _, ()) = self.first_able(
            &ty.blueprint.short_name,
            self.order(Some(ty.blueprint), None),
            |device, _| compile(device),
        )?;
        if self.policy == Policy::Fastest {
            let rest = self.all_devices().skip_while(|device| *device != first).skip(1);
            for device in rest {
                // A call that chooses the device reports this as a fallback.
                if let Err(reason) = compile(device) {
                    let kernel = &ty.blueprint.short_name;
                    tracing::warn!(target: "kernite", %kernel, %device, %reason, "not compiled");
                }
            }
        }
        Ok(())
    }

    fn execute_watched<K: Kernel>(
        &self,
        kernel: &mut K,
        range: NdRange,
        progress: &Progress,
    ) -> Result<ProfileReport> {
        let dispatch = Dispatch::new(range, Recorder::start(self.device_counters), progress);
        // Made on demand, as it counts a reference that all threads share.
        let account = || Account::of::<K>(&self.registry);
        let outcome = self.run(KernelType::of::<K>(), kernel, dispatch, &account);
        let Ran { run, .. } = outcome.map_err(|failure| failure.counted(&account()))?;
        Ok(recording::success::<K>(&self.registry, run))
    }

    /// All of a call that is the same for every kernel type, and so is compiled once.
    fn run(
        &self,
        ty: &'static KernelType,
        kernel: &mut dyn AnyKernel,
        dispatch: Dispatch<'_>,
        account: &dyn Fn() -> Account,
    ) -> Result<Ran, Failure> {
        let ty = ty.for_range(&dispatch.range);
        let blueprint = ty.blueprint;
        let _span =
            tracing::info_span!(target: "kernite", "execute", kernel = blueprint.name).entered();
        // Declared after the span, so that a stage's span inside it ends first.
        let mut dispatch = dispatch;
        if let Err(error) = dispatch.range.check() {
            return Err(Failure { error: error.context(&blueprint.short_name), device: None });
        }
        let choice = self.choose(blueprint, kernel, &mut dispatch, account, Stakes::Real);
        let (mut tried, primitive) = (None, dispatch.primitive.clone());
        let name = primitive.as_deref().unwrap_or(&blueprint.short_name);
        let outcome = self.first_able(
            name,
            self.order(Some(blueprint), choice.as_ref()),
            |device, has_next| {
                tried = Some(device);
                dispatch.begin_attempt();
                dispatch.can_fall_back = has_next;
                dispatch.reach(0)?;
                if dispatch.range.is_empty() {
                    dispatch.begin_execution();
                    return dispatch.reach(dispatch.range.passes);
                }
                route::run(device.backend, ty, kernel, &mut dispatch)
            },
        );
        let (device, fallbacks, ()) = outcome.map_err(|error| {
            note_buffers(&kernel.arguments(blueprint), account, |_| ());
            Failure { error, device: tried.map(|device| device.as_ref().clone()) }
        })?;
        let is_deferred = dispatch.is_deferred;
        let slow_path = dispatch.recorder.slow_path.take();
        let items = dispatch.range.items_in_all_passes();
        let mut run =
            Run { items, fallbacks, choice, ..dispatch.recorder.stop(device.as_ref().clone()) };
        // Once the clock has stopped, because it logs.
        run.fallbacks.extend(slow_path.map(|reason| fall_back(name, device, reason)));
        if device.gpu().is_some() || run.timeline.has_transfers() {
            // Launches alone need no names, which spares a tiny call an allocation.
            let is_named = !run.timeline.has_only_launches();
            note_buffers(&kernel.arguments(blueprint), account, |name| {
                run.buffers.extend(is_named.then_some(name));
            });
        }
        Ok(Ran { run, is_deferred })
    }

    /// The device to try before the others, if the policy prefers one.
    fn choose(
        &self,
        blueprint: &'static Blueprint,
        kernel: &mut dyn AnyKernel,
        dispatch: &mut Dispatch<'_>,
        account: &dyn Fn() -> Account,
        stakes: Stakes,
    ) -> Option<Choice> {
        let has_choice = self.policy == Policy::Fastest && self.all_devices().nth(1).is_some();
        if !has_choice || dispatch.range.is_empty() {
            return None;
        }
        dispatch.begin_attempt();
        let candidates =
            policy::candidates(self.all_devices(), &kernel.arguments(blueprint), dispatch);
        policy::fastest(&account(), &candidates, dispatch.range.items_in_all_passes(), stakes)
    }

    fn all_devices(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().chain(&*self.reserves)
    }

    /// The chosen device, and then the others.
    fn order<'a>(
        &'a self,
        blueprint: Option<&Blueprint>,
        choice: Option<&Choice>,
    ) -> impl Iterator<Item = &'a Device> + use<'a> {
        let chosen =
            choice.and_then(|it| self.all_devices().find(|own| own.as_ref() == it.device()));
        // OpenCL C goes as far as the last OpenCL device, whose error says most.
        let needs_opencl =
            self.all_devices().nth(1).is_some() && blueprint.is_some_and(Blueprint::needs_opencl);
        let able = self.all_devices().zip(1..).filter(|(own, _)| needs_opencl && own.is_opencl());
        let others = self.all_devices().take(able.last().map_or(self.devices.len(), |it| it.1));
        chosen.into_iter().chain(others.filter(move |&device| Some(device) != chosen))
    }

    /// Tries `devices` until one succeeds or fails in a way that rules out the rest. `attempt` is
    /// told whether another would follow.
    fn first_able<'a, T>(
        &self,
        kernel: &str,
        devices: impl Iterator<Item = &'a Device>,
        mut attempt: impl FnMut(&'a Device, bool) -> Result<T>,
    ) -> Result<(&'a Device, Vec<Fallback>, T)> {
        let mut devices = devices.peekable();
        let mut fallbacks = Vec::new();
        while let Some(device) = devices.next() {
            let has_next = devices.peek().is_some();
            match attempt(device, has_next) {
                Ok(result) => return Ok((device, fallbacks, result)),
                Err(reason) if reason.allows_retry() && has_next => {
                    fallbacks.push(fall_back(kernel, device, reason.to_string()));
                }
                Err(error) => {
                    let error = error.blame(kernel, device);
                    let note = |error: Error, earlier| error.note(format!("passed over {earlier}"));
                    return Err(fallbacks.iter().fold(error, note));
                }
            }
        }
        Err(Error::new(ErrorKind::UnknownDevice, "the executor has no devices").context(kernel))
    }
}

/// A call that has returned.
struct Ran {
    run: Run,
    /// Whether its launches are in a backlog, which will have the rest of the run.
    is_deferred: bool,
}

/// A call that has failed, and has yet to be counted.
struct Failure {
    error: Error,
    /// The last that it tried.
    device: Option<DeviceInfo>,
}

impl Failure {
    fn counted(self, account: &Account) -> Error {
        account.failed(self.device.as_ref());
        self.error
    }
}

/// Warns that `device` did not run the kernel at its best, and gives that for the report.
fn fall_back(kernel: &str, device: &Device, reason: String) -> Fallback {
    tracing::warn!(target: "kernite", %kernel, %device, %reason, "falling back");
    recording::fallback(device.as_ref().clone(), reason)
}

/// Tells the kernel's `Buffer`s where to book their later downloads, and names each.
fn note_buffers(
    arguments: &Arguments<'_>,
    account: &dyn Fn() -> Account,
    mut name: impl FnMut(&'static str),
) {
    for (field, data) in arguments.blueprint().fields.iter().zip(arguments.iter()) {
        if let Data::Resident(storage, _) = data {
            storage.note_writer(account);
            name(&field.name);
        }
    }
}
