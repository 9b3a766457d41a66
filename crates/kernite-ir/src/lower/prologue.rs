//! What a thread of a GPU does ahead of the body. A later lowering's code runs earlier.

use super::faults::{stop_flag, stop_next_pass};
use crate::rewrite::Copier;
use crate::{
    Address, Binary, Builder, Compare, Expr, Extra, Id, Input, Label, Program, Scalar, Space,
    Statement, Usage, Value,
};

/// Clears the group memory among the first `declared` memories; later lowerings clear their own.
pub(crate) fn zero_group_memory(program: &Program, declared: usize) -> Program {
    let usage = Usage::of(program);
    let used = program.each_memory().take(declared).filter(|(id, _)| usage.access(*id).is_used());
    let shared: Vec<_> = used
        .filter_map(|(id, memory)| match memory.space {
            Space::Group(len) => Some((id, memory, program.constant(len))),
            _ => None,
        })
        .collect();
    if shared.is_empty() {
        return program.clone();
    }
    ahead(program, |b, _| {
        let (first, stride) = (b.local_index(), b.local_count());
        for (id, memory, len) in shared {
            // No device has room for so much that these overflow.
            let len = match len {
                Some(len) => b.constant(Scalar::U32, len),
                None => b.extra_input(Extra::GroupLen(id), &format!("{}_len", memory.name)),
            };
            let (unit, len) = (memory.element.unit(), b.cast(len, Scalar::I32));
            let end = b.binary_with(Binary::Mul, len, (memory.element.size() / unit.size()) as u64);
            let going = |b: &mut Builder, [index]: [Value; 1]| b.compare(Compare::Lt, index, end);
            b.repeat([first], going, |b, [index]| {
                let zero = b.constant(unit, 0);
                b.store(Address { memory: id, index }, zero);
                [b.exact(Binary::Add, index, stride)]
            });
        }
        let place = b.certain_barrier();
        b.effect(Statement::Barrier(place));
    })
}

/// Makes the passes after a fault do nothing.
pub(crate) fn stop_after_fault(program: &Program) -> Program {
    if !program.extras.contains(&Extra::Fault) {
        return program.clone();
    }
    ahead(program, |b, done| {
        let (record, pass) = (b.extra_memory(Extra::Fault, "fault"), b.id(Id::Pass));
        let is_later = b.compare_with(Compare::Ne, pass, 0);
        b.when(is_later, |b| {
            let flag = Expr::Load(stop_flag(b, record, 0));
            let flag = b.emit(Scalar::U32, flag);
            let stopped = b.compare_with(Compare::Ne, flag, 0);
            b.begin_if(stopped);
            stop_next_pass(b, record);
            b.jump(done, Vec::new());
            b.end_if();
        });
    })
}

/// Lets a range that gives no group be rounded up to one: threads outside it do nothing.
pub(crate) fn skip_padding(program: &Program) -> Program {
    if program.uses_groups || program.coarsening.is_some_and(|how| how.is_serial) {
        return program.clone();
    }
    ahead(program, |b, done| {
        // Most launches are not padded, and skip the test of their ids.
        let padded = b.extra_input(Extra::Padded, "padded");
        let padded = b.compare_with(Compare::Ne, padded, 0);
        b.when(padded, |b| {
            let ragged = program.coarsening.filter(|how| how.is_ragged).map(|how| how.dim as u8);
            for dim in (0..3).filter(|&dim| Some(dim) != ragged) {
                let (id, size) = (b.id(Id::Global(dim)), b.threads(Input::GlobalSize, dim));
                let outside = b.compare(Compare::Le, size, id);
                b.jump_if(outside, done);
            }
        });
    })
}

/// Starts a kernel that has no barriers with an exit that no item takes.
pub(crate) fn feign_divergence(program: &Program) -> Program {
    ahead(program, Builder::feign_exit)
}

/// `program` behind `prologue`, which ends a thread by a jump to the label that it is given.
fn ahead(program: &Program, prologue: impl FnOnce(&mut Builder, Label)) -> Program {
    let mut copy = Copier::new(program);
    let done = copy.builder.begin_block();
    prologue(&mut copy.builder, done);
    copy.body(&mut (), &program.body);
    copy.builder.leave(done);
    copy.builder.finish()
}
