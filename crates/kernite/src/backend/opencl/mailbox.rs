//! The host's side of the buffers in which a translated kernel leaves a fault and what it prints.
#![allow(unsafe_code)]

use super::{Allocation, Device, Label, Queue};
use crate::call::Call;
use crate::{Error, Result};
use kernite_ir::opencl::{PRINT_WORDS, decode_fault, decode_prints, fault_words};
use kernite_ir::{Fault, Program};
use std::panic::{AssertUnwindSafe, catch_unwind};

const WORD: usize = size_of::<u64>();

/// An empty mailbox for a fault.
pub(super) fn for_fault(device: &Device, program: &Program) -> Result<Allocation> {
    device.allocate_with(&vec![0; fault_words(program) * WORD])
}

/// Waits for the queue, and tells whether a work-item faulted.
pub(super) fn read_fault(
    queue: &mut Queue,
    call: &mut Call<'_>,
    mailbox: &Allocation,
    program: &Program,
) -> Result<Option<Fault>> {
    Ok(decode_fault(program, &read(queue, call, mailbox, fault_words(program))?))
}

/// A mailbox for prints, which has yet to be cleared.
pub(super) fn for_prints(device: &Device) -> Result<Allocation> {
    device.allocate(PRINT_WORDS * WORD)
}

/// Clears all of it: a record that does not fit leaves a gap, which must not look like a record.
pub(super) fn clear_prints(
    queue: &mut Queue,
    call: &mut Call<'_>,
    mailbox: &Allocation,
) -> Result<()> {
    queue.fill(call, Label::Unlisted, &[0; WORD], mailbox, PRINT_WORDS * WORD)
}

/// Writes what the work-items printed to standard output. A failure to do so is a fault.
pub(super) fn print(
    queue: &mut Queue,
    call: &mut Call<'_>,
    mailbox: &Allocation,
    program: &Program,
) -> Result<()> {
    let asked = read(queue, call, mailbox, 1)?[0];
    let words = asked.min(PRINT_WORDS as u64 - 1) as usize + 1;
    let records = read(queue, call, mailbox, words)?;
    // Unwinding would skip the bookkeeping of the `Buffer`s that the kernel has written to.
    catch_unwind(AssertUnwindSafe(|| show(program, &records))).map_err(Error::panicked)
}

fn show(program: &Program, records: &[u64]) {
    let printed = decode_prints(program, records);
    print!("{}", printed.text);
    if printed.truncated {
        eprintln!("kernite: {} printed more than the device holds; the rest is lost", program.name);
    }
}

fn read(
    queue: &mut Queue,
    call: &mut Call<'_>,
    from: &Allocation,
    words: usize,
) -> Result<Vec<u64>> {
    let mut read = vec![0; words];
    let bytes = std::ptr::slice_from_raw_parts_mut(read.as_mut_ptr().cast(), words * WORD);
    // SAFETY: these are the bytes of `read`, and any bits are a `u64`.
    unsafe { queue.read(call, Label::Unlisted, (from, 0), bytes) }?;
    queue.wait(call)?;
    Ok(read)
}
