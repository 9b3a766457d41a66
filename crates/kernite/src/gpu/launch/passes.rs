//! Launches the passes of a call.
//!
//! Passes are queued in batches, with one wait for each. A batch grows until it takes some
//! milliseconds: long enough to hide the wait, short enough to notice a fault or a cancellation.
#![allow(unsafe_code)]

use super::bindings::Bindings;
use super::entry_point::Instance;
use super::messages;
use super::plan::{Parameter, Plan};
use crate::dispatch::Dispatch;
use crate::drivers::Argument;
use crate::gpu::device::{Allocation, Command, CommandQueue, Gpu, Label};
use crate::recorder::{Recorder, stage};
use crate::{CommandKind, Error, Result};
use kernite_ir::Program;
use std::ops::Range;
use std::time::Duration;

const MAX_BATCH: usize = 256;
const BATCH_TIME: Duration = Duration::from_millis(5);

/// A function whose arguments are set.
pub(super) struct Launcher<'a> {
    plan: &'a Plan,
    instance: Instance,
    prints: Option<Allocation>,
}

impl<'a> Launcher<'a> {
    /// The launcher borrows `bindings`, because a function does not keep its memory alive.
    pub fn new(gpu: &Gpu, bindings: &'a Bindings<'_, '_>) -> Result<Self> {
        let plan = bindings.plan();
        let (mut instance, mut prints) = (plan.entry_point.take_instance()?, None);
        let Instance { function, fault, arguments } = &mut instance;
        arguments.resize(plan.parameters.len(), None);
        for (index, parameter) in plan.parameters.iter().enumerate() {
            let bytes;
            let (identity, argument) = match *parameter {
                Parameter::Scalar(bits, size) => {
                    bytes = bits.to_le_bytes();
                    (Some(bits), Argument::Value(bytes[..size].into()))
                }
                Parameter::Value(field) => (None, Argument::Value(bindings.value(field))),
                Parameter::Pass => continue,
                Parameter::Field(field) => memory(bindings.memory(field)),
                Parameter::Table(ref table) => memory(table),
                Parameter::Local(bytes) => (Some(bytes as u64), Argument::Local(bytes)),
                Parameter::Fault => {
                    let new = || messages::fault_buffer(gpu, program(plan));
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

    fn run_batch(
        &mut self,
        queue: &mut CommandQueue,
        recorder: &mut Recorder,
        name: &'static str,
        passes: Range<usize>,
    ) -> Result<()> {
        let Self { plan, instance: Instance { function, fault, .. }, prints } = self;
        if let Some(prints) = prints {
            messages::clear_prints(queue, recorder, prints)?;
        }
        let pass_parameter = plan.parameters.iter().position(|p| matches!(p, Parameter::Pass));
        let (kind, label) = (CommandKind::NdRangeKernel, Label::Named(name));
        let launch = Command { kind, label, bytes: 0, blocks: false };
        let admission = queue.gpu.admit(plan.grid);
        for pass in passes {
            if let Some(index) = pass_parameter {
                let number = (pass as u64).to_le_bytes();
                let argument = Argument::Value(number[..].into());
                // SAFETY: the plan says that this parameter takes the number.
                unsafe { function.set(index, argument) }.map_err(of_parameter(index))?;
            }
            // SAFETY: the plan vouches for the function. Its memory belongs to the plan, the
            // bindings and `self`, which are all alive.
            queue.enqueue(recorder, launch, |stream| unsafe {
                stream.launch(&**function, &plan.grid)
            })?;
        }
        let fault = match fault {
            Some(fault) => messages::read_fault(queue, recorder, fault, program(plan))?,
            None => queue.wait(recorder).map(|()| None)?,
        };
        drop(admission);
        if let Some(prints) = prints {
            messages::print(queue, recorder, prints, program(plan))?;
        }
        fault.map_or(Ok(()), |fault| Err(Error::fault(fault)))
    }
}

fn program(plan: &Plan) -> &Program {
    &plan.variant.as_ref().expect("only a translation leaves messages").build.program
}

fn memory(allocation: &Allocation) -> (Option<u64>, Argument<'_>) {
    (Some(allocation.serial()), Argument::Memory(allocation.memory()))
}

fn of_parameter(index: usize) -> impl Fn(Error) -> Error {
    move |error| error.context(format_args!("parameter {index}"))
}
