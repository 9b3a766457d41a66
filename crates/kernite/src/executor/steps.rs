//! Several launches on one device that count as one run.

use super::queue::{Call, Queue, Row};
use super::{Executor, Failure, Policy, Ran};
use crate::catalog::KernelType;
use crate::dispatch::Progress;
use crate::recorder::Recorder;
use crate::{Buffer, Device, Element, Error, ErrorKind, Kernel, NdRange, Result, output};
use kernite_profile::recording::{Run, short_name};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

/// One attempt at such a run.
pub(crate) struct Steps<'a> {
    queue: &'a Queue,
    row: Row,
    name: Arc<str>,
    /// Has only the device of this attempt.
    executor: Executor,
    parts: VecDeque<Option<Run>>,
    is_committed: bool,
}

impl Queue {
    /// Runs `work` on the first device that can do it, as one run of `K` with so many items.
    /// It `waits` if it gives the host a result.
    pub(crate) fn run_steps<K: ?Sized, T: Default>(
        &self,
        items: usize,
        waits: bool,
        mut work: impl FnMut(&mut Steps<'_>) -> Result<T>,
    ) -> Result<T> {
        if waits { self.finish() } else { self.record() }?;
        let (row, name) = (Row::of::<K>(), Arc::from(short_name(std::any::type_name::<K>())));
        let mut tried = None;
        let outcome =
            self.executor.first_able(&name, self.executor.order(None, None), |device, _| {
                let executor = Executor {
                    devices: [device.clone()].into(),
                    policy: Policy::InOrder,
                    ..self.executor.clone()
                };
                let mut steps = Steps {
                    queue: self,
                    row,
                    name: Arc::clone(&name),
                    executor,
                    parts: VecDeque::new(),
                    is_committed: false,
                };
                let (outcome, info) = (work(&mut steps), tried.insert(device.as_ref().clone()));
                let run = Run { items: items as u64, ..Run::empty(info.clone(), Instant::now()) };
                let call = Call { row: Some(row), run, rest: steps.parts };
                let error = match outcome {
                    Ok(result) => return Ok((call, result)),
                    Err(error) => error,
                };
                // Those of its launches that failed are blamed on it as the backlog comes to them.
                let has_failed = self.backlog.wait().is_err();
                if has_failed && !waits && !call.rest.is_empty() {
                    // It has run in part, so the next call is the one to give the failure.
                    return Ok((call, T::default()));
                }
                self.add(Call { row: call.row.filter(|_| has_failed), ..call });
                Err(if steps.is_committed { error.having_touched_data() } else { error })
            });
        let outcome = outcome.map(|(_, fallbacks, (mut call, result))| {
            call.run.fallbacks = fallbacks;
            self.add(call);
            result
        });
        self.conclude(row, outcome.map_err(|error| Failure { error, device: tried }))
    }

    /// Refuses a call of `K` for its arguments, unless an earlier failure is due.
    pub(crate) fn refuse<K: ?Sized, T>(&self, cause: impl std::fmt::Display) -> Result<T> {
        let name = short_name(std::any::type_name::<K>());
        let error = Error::new(ErrorKind::InvalidRange, cause).context(name);
        self.conclude(Row::of::<K>(), Err(Failure { error, device: None }))
    }
}

impl Steps<'_> {
    pub fn device(&self) -> &Device {
        &self.executor.devices[0]
    }

    /// Says that the caller's data changes from here on, so that no other device may take over.
    pub fn commit(&mut self) {
        self.is_committed = true;
    }

    pub fn launch<K: Kernel>(&mut self, kernel: &mut K, range: impl Into<NdRange>) -> Result<()> {
        let (progress, executor) = (Progress::default(), &self.executor);
        let account = || (self.row.account)(&executor.registry);
        let mut dispatch = self.queue.dispatch(range.into(), &progress);
        dispatch.primitive = Some(self.name.clone());
        let run = || executor.run(KernelType::of::<K>(), kernel, dispatch, &account);
        let Ran { run, is_deferred } = output::redirect(None, run).map_err(|it| it.error)?;
        self.parts.extend([Some(run)].into_iter().chain(is_deferred.then_some(None)));
        Ok(())
    }

    /// Waits for the launches so far, and reads one element that they wrote.
    pub fn download<T: Element>(
        &mut self,
        name: &'static str,
        from: &Buffer<T>,
        index: usize,
    ) -> Result<T> {
        self.queue.backlog.wait()?;
        let mut recorder = Recorder::start(self.executor.device_counters);
        let element = from.get_in_call(&mut recorder, name, index)?;
        self.parts.push_back(Some(recorder.stop(self.device().as_ref().clone())));
        Ok(element)
    }
}
