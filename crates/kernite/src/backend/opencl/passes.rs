//! Launches the passes of a call.
//!
//! Passes are queued in batches, with one wait for each. A batch grows until it takes some
//! milliseconds: long enough to hide the wait, short enough to notice a fault or a cancellation.
#![allow(unsafe_code)]

use super::bindings::Bindings;
use super::entry::KernelInstance;
use super::plan::{Parameter, Plan};
use super::{Allocation, Device, Label, Queue, driver, mailbox};
use crate::Result;
use crate::call::{Call, stage};
use kernite_ir::Program;
use ocl::core::{self, ArgVal, Kernel};
use std::time::Duration;

const MAX_BATCH: usize = 256;
const BATCH_TIME: Duration = Duration::from_millis(5);

/// A kernel object whose arguments are set.
pub(super) struct Launcher<'a> {
    plan: &'a Plan,
    instance: KernelInstance,
    prints: Option<Allocation>,
}

impl<'a> Launcher<'a> {
    /// The launcher borrows `bindings`, because a kernel object does not keep its memory alive.
    pub fn new(device: &Device, plan: &'a Plan, bindings: &'a Bindings<'_>) -> Result<Self> {
        let (mut instance, mut prints) = (plan.entry.take_instance()?, None);
        instance.arguments.resize(plan.parameters.len(), None);
        for (index, parameter) in plan.parameters.iter().enumerate() {
            let bytes;
            let (identity, value) = match parameter {
                Parameter::Scalar(bits, size) => {
                    bytes = bits.to_le_bytes();
                    (Some(*bits), by_value(&raw const bytes[..*size]))
                }
                Parameter::Value(bytes) => (None, by_value(*bytes)),
                Parameter::Pass => continue,
                Parameter::Field(field) => memory(bindings.memory(*field)),
                Parameter::Table(table) => memory(table),
                Parameter::Local(bytes) => {
                    (Some(*bytes as u64), ArgVal::local::<u8>(bytes.max(&1)))
                }
                Parameter::Fault => {
                    let clean = match instance.fault.take() {
                        Some(clean) => clean,
                        None => mailbox::for_fault(device, program(plan))?,
                    };
                    memory(instance.fault.insert(clean))
                }
                Parameter::Prints => memory(prints.insert(mailbox::for_prints(device)?)),
            };
            if identity.is_none() || instance.arguments[index] != identity {
                set(&instance.kernel, index, value)?;
                instance.arguments[index] = identity;
            }
        }
        Ok(Self { plan, instance, prints })
    }

    /// Runs passes until all are done, one faults or the call is cancelled.
    pub fn run(
        self,
        queue: &mut Queue,
        call: &mut Call<'_>,
        name: &'static str,
        began: Duration,
    ) -> Result<()> {
        let _span = stage!("kernel");
        let (mut done, mut batch, mut started) = (0, 1, began);
        while done < call.range.passes {
            let count = batch.min(call.range.passes - done);
            self.run_batch(queue, call, name, done..done + count).map_err(|error| {
                // Another device would print it all again.
                if self.prints.is_some() && done > 0 { error.having_touched_data() } else { error }
            })?;
            self.plan.entry.note_pass();
            done += count;
            call.reach(done)?;
            let ended = queue.last_wait;
            if ended - std::mem::replace(&mut started, ended) < BATCH_TIME {
                batch = MAX_BATCH.min(batch * 2);
            }
        }
        // Only now is its mailbox known to be clean.
        self.plan.entry.return_instance(self.instance);
        self.prints.into_iter().for_each(|prints| queue.device.recycle(prints));
        Ok(())
    }

    fn run_batch(
        &self,
        queue: &mut Queue,
        call: &mut Call<'_>,
        name: &'static str,
        passes: std::ops::Range<usize>,
    ) -> Result<()> {
        let Self { plan, instance: KernelInstance { kernel, fault, .. }, prints } = self;
        if let Some(prints) = prints {
            mailbox::clear_prints(queue, call, prints)?;
        }
        let pass_parameter = plan.parameters.iter().position(|p| matches!(p, Parameter::Pass));
        let admission = queue.device.admit(plan.shape);
        for pass in passes {
            if let Some(index) = pass_parameter {
                set(kernel, index, ArgVal::scalar(&(pass as u64)))?;
            }
            // SAFETY: the plan vouches for the kernel. Its memory belongs to the plan, the bindings
            // and `self`, which are all alive.
            unsafe { queue.launch(call, Label::Named(name), kernel, &plan.shape) }?;
        }
        let fault = match fault {
            Some(fault) => mailbox::read_fault(queue, call, fault, program(plan))?,
            None => queue.wait(call).map(|()| None)?,
        };
        drop(admission);
        if let Some(prints) = prints {
            mailbox::print(queue, call, prints, program(plan))?;
        }
        fault.map_or(Ok(()), |fault| Err(crate::Error::fault(fault)))
    }
}

fn program(plan: &Plan) -> &Program {
    plan.variant.as_ref().expect("only a translation has mailboxes").program()
}

fn memory(allocation: &Allocation) -> (Option<u64>, ArgVal<'_>) {
    (Some(allocation.serial), ArgVal::mem(&allocation.handle))
}

fn by_value<'a>(bytes: *const [u8]) -> ArgVal<'a> {
    // SAFETY: both callers' bytes outlive the `set` that copies them, and are not a memory object.
    unsafe { ArgVal::from_raw(bytes.len(), bytes.cast(), false) }
}

fn set(kernel: &Kernel, index: usize, value: ArgVal<'_>) -> Result<()> {
    driver::call("clSetKernelArg", || core::set_kernel_arg(kernel, index as u32, value))
        .map_err(|error| error.context(format_args!("parameter {index}")))
}
