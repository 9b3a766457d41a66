//! The host's side of the buffers in which a translated kernel leaves a fault and what it prints.

use crate::gpu::device::{Allocation, CommandQueue, Gpu, Label};
use crate::recorder::Recorder;
use crate::{Error, Result};
use kernite_ir::report::{PRINT_WORDS, decode_fault, decode_prints, fault_words};
use kernite_ir::{Fault, Program};
use std::panic::{AssertUnwindSafe, catch_unwind};

const WORD: usize = size_of::<u64>();

/// A buffer that holds no fault.
pub(super) fn fault_buffer(gpu: &Gpu, program: &Program) -> Result<Allocation> {
    gpu.allocate_with(&vec![0; fault_words(program) * WORD])
}

/// Waits for the queue, and tells whether a work-item faulted.
pub(super) fn read_fault(
    queue: &mut CommandQueue,
    recorder: &mut Recorder,
    buffer: &Allocation,
    program: &Program,
) -> Result<Option<Fault>> {
    Ok(decode_fault(program, &read(queue, recorder, buffer, fault_words(program))?))
}

/// A buffer for prints, which has yet to be cleared.
pub(super) fn print_buffer(gpu: &Gpu) -> Result<Allocation> {
    gpu.allocate(PRINT_WORDS * WORD)
}

/// Clears all of it: a record that does not fit leaves a gap, which must not look like a record.
pub(super) fn clear_prints(
    queue: &mut CommandQueue,
    recorder: &Recorder,
    buffer: &Allocation,
) -> Result<()> {
    queue.fill(recorder, Label::Unlisted, &[0; WORD], buffer.at(0), PRINT_WORDS * WORD)
}

/// Writes what the work-items printed to standard output. A failure to do so is a fault.
pub(super) fn print(
    queue: &mut CommandQueue,
    recorder: &mut Recorder,
    buffer: &Allocation,
    program: &Program,
) -> Result<()> {
    let asked = read(queue, recorder, buffer, 1)?[0];
    let words = asked.min(PRINT_WORDS as u64 - 1) as usize + 1;
    let records = read(queue, recorder, buffer, words)?;
    // Unwinding would skip the bookkeeping of the `Buffer`s that the kernel has written to.
    catch_unwind(AssertUnwindSafe(|| show(program, &records))).map_err(Error::panicked)
}

fn show(program: &Program, records: &[u64]) {
    let printed = decode_prints(program, records);
    crate::output::printing(|print| print(printed.text));
    if printed.truncated {
        eprintln!("kernite: {} printed more than the device holds; the rest is lost", program.name);
    }
}

fn read(
    queue: &mut CommandQueue,
    recorder: &mut Recorder,
    from: &Allocation,
    words: usize,
) -> Result<Vec<u64>> {
    let mut words = vec![0; words];
    queue.read(recorder, Label::Unlisted, from.at(0), words.as_mut_slice().into())?;
    queue.wait(recorder)?;
    Ok(words)
}
