//! Launches the passes of a call.
//!
//! Passes are queued in batches, with one wait for each. A batch grows until it takes some
//! milliseconds: long enough to hide the wait, short enough to notice a fault or a cancellation.
#![allow(unsafe_code)]

use super::bindings::Bindings;
use super::entry_point::Instance;
use super::plan::{Parameter, Plan};
use super::{messages, parts};
use crate::dispatch::Dispatch;
use crate::drivers::Argument;
use crate::gpu::device::{Allocation, Command, CommandQueue, Gpu, Label};
use crate::recorder::{Recorder, stage};
use crate::{CommandKind, Error, Result};
use kernite_ir::Fault;
use std::ops::Range;
use std::time::Duration;

pub(super) const MAX_BATCH: usize = 256;
const BATCH_TIME: Duration = Duration::from_millis(5);

/// A function whose arguments are set.
pub(super) struct Launcher<'a> {
    plan: &'a Plan,
    instance: Instance,
    prints: Option<Allocation>,
}

impl<'a> Launcher<'a> {
    /// The launcher borrows `bindings`, because a function does not keep its memory alive.
    ///
    /// `shared` is a fault record that outlives the launches, and their number in it.
    pub fn new(
        gpu: &Gpu,
        bindings: &'a Bindings<'_, '_>,
        shared: Option<(&'a Allocation, u32)>,
    ) -> Result<Self> {
        let plan = bindings.plan();
        let (mut instance, mut prints) = (plan.entry_point.take_instance()?, None);
        let Instance { function, fault, arguments } = &mut instance;
        arguments.resize(plan.parameters.len(), None);
        for (index, parameter) in plan.parameters.iter().enumerate() {
            let scalar = match *parameter {
                Parameter::Scalar(bits, size) => (bits, size),
                Parameter::Offset(field) => (bindings.offset(field) as u64, size_of::<u64>()),
                _ => (shared.map_or(0, |(_, number)| number.into()), size_of::<u32>()),
            };
            let bytes = scalar.0.to_le_bytes();
            let (identity, argument) = match *parameter {
                Parameter::Scalar(..) | Parameter::Offset(_) | Parameter::Launch => {
                    (Some(scalar.0), Argument::Value(bytes[..scalar.1].into()))
                }
                Parameter::Value(field) => (None, Argument::Value(bindings.value(field))),
                Parameter::Pass => continue,
                Parameter::Field(field) => memory(bindings.memory(field)),
                Parameter::Table(ref table) => memory(table),
                Parameter::Local(bytes) => (Some(bytes as u64), Argument::Local(bytes)),
                Parameter::Fault if let Some((record, _)) = shared => memory(record),
                Parameter::Fault => {
                    let new = || messages::fault_buffer(gpu, plan.program());
                    let clean = fault.take().map_or_else(new, Ok)?;
                    memory(fault.insert(clean))
                }
                Parameter::Prints => memory(prints.insert(messages::print_buffer(gpu)?)),
            };
            if identity.is_none() || arguments[index] != identity {
                // SAFETY: the plan lists the function's own parameters.
                unsafe { function.set(index, argument) }.map_err(of_parameter(index))?;
                arguments[index] = identity;
            }
        }
        Ok(Self { plan, instance, prints })
    }

    /// Runs passes until all are done, one faults or the call is cancelled.
    pub fn run(
        mut self,
        queue: &mut CommandQueue,
        dispatch: &mut Dispatch<'_>,
        name: &'static str,
        began: Duration,
    ) -> Result<()> {
        let _span = stage!("kernel");
        let (mut done, mut batch, mut started) = (0, 1, began);
        while done < dispatch.range.passes {
            let count = batch.min(dispatch.range.passes - done);
            let outcome = self.run_batch(queue, &mut dispatch.recorder, name, done..done + count);
            let outcome =
                outcome.and_then(|fault| fault.map_or(Ok(()), |it| Err(dispatch.range.fault(it))));
            // Another device would print it all again.
            let has_printed = self.prints.is_some() && done > 0;
            outcome
                .map_err(|error| if has_printed { error.having_touched_data() } else { error })?;
            self.plan.entry_point.note_pass();
            done += count;
            dispatch.reach(done)?;
            let ended = queue.last_wait();
            if ended - std::mem::replace(&mut started, ended) < BATCH_TIME {
                batch = MAX_BATCH.min(batch * 2);
            }
        }
        // Only now is its fault buffer known to be clean.
        self.plan.entry_point.return_instance(self.instance);
        self.prints.into_iter().for_each(|prints| queue.gpu.recycle(prints));
        Ok(())
    }

    /// Starts all `passes`, which its caller has had admitted, and gives the number that the
    /// driver accepted.
    pub fn start(
        mut self,
        queue: &mut CommandQueue,
        clock: &Recorder,
        name: &'static str,
        passes: usize,
    ) -> (usize, Result<()>) {
        let before = queue.outstanding();
        let outcome = self.enqueue(queue, clock, name, 0..passes);
        // A launch has taken its arguments, and the instance's own fault buffer is still clean.
        self.plan.entry_point.return_instance(self.instance);
        (queue.outstanding() - before, outcome)
    }

    fn enqueue(
        &mut self,
        queue: &mut CommandQueue,
        recorder: &Recorder,
        name: &'static str,
        passes: Range<usize>,
    ) -> Result<()> {
        let Self { plan, instance: Instance { function, .. }, .. } = self;
        let pass_parameter = plan.parameters.iter().position(|p| matches!(p, Parameter::Pass));
        let (kind, label) = (CommandKind::NdRangeKernel, Label::Named(name));
        let launch = Command { kind, label, bytes: 0, blocks: false };
        for pass in passes {
            if let Some(index) = pass_parameter {
                let number = (pass as u64).to_le_bytes();
                let argument = Argument::Value(number[..].into());
                // SAFETY: the plan says that this parameter takes the number.
                unsafe { function.set(index, argument) }.map_err(of_parameter(index))?;
            }
            for grid in parts::of(plan.grid, plan.parts) {
                // SAFETY: the plan vouches for the function, in any parts. Its memory belongs to
                // the plan, or is borrowed by `self`.
                queue.enqueue(recorder, launch, |stream| unsafe {
                    stream.launch(&**function, &grid)
                })?;
                // A driver may hand a watchdog all that it has been given as one job.
                if plan.parts > 1 {
                    queue.flush()?;
                }
            }
        }
        Ok(())
    }

    fn run_batch(
        &mut self,
        queue: &mut CommandQueue,
        recorder: &mut Recorder,
        name: &'static str,
        passes: Range<usize>,
    ) -> Result<Option<Fault>> {
        if let Some(prints) = &self.prints {
            messages::clear_prints(queue, recorder, prints)?;
        }
        let admission = queue.gpu.admit(self.plan.grid);
        self.enqueue(queue, recorder, name, passes)?;
        let Self { plan, instance: Instance { fault, .. }, prints } = self;
        let fault = match fault {
            Some(fault) => messages::read_fault(queue, recorder, fault, plan.program())?,
            None => queue.wait(recorder).map(|()| None)?,
        };
        drop(admission);
        if let Some(prints) = prints {
            messages::print(queue, recorder, prints, plan.program())?;
        }
        Ok(fault)
    }
}

fn memory(allocation: &Allocation) -> (Option<u64>, Argument<'_>) {
    (Some(allocation.serial()), Argument::Memory(allocation.memory()))
}

fn of_parameter(index: usize) -> impl Fn(Error) -> Error {
    move |error| error.context(format_args!("parameter {index}"))
}
