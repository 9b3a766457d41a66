//! Keeps host memory on a GPU for the launches of one call, so that it travels once.

use crate::executor::Steps;
use crate::{Buffer, Element, Result, View, ViewMut, WorkItem, kernel};

#[kernel(struct Transfer)]
fn transfer<T: Element>(item: WorkItem, from: View<'_, T>, mut to: ViewMut<'_, T>) {
    to[item.global_id(0)] = from[item.global_id(0)];
}

/// A copy that counts towards the call's run.
pub(super) fn copy<T: Element>(
    steps: &mut Steps<'_>,
    from: View<'_, T>,
    to: ViewMut<'_, T>,
) -> Result<()> {
    steps.launch(&mut Transfer { from, to }, from.len())
}

fn would_travel<T: Element>(steps: &Steps<'_>, view: View<'_, T>) -> bool {
    steps.device().gpu().is_some() && !view.is_resident()
}

/// Lends `input` to launches that read it.
pub(super) fn reading<T: Element, R>(
    steps: &mut Steps<'_>,
    input: View<'_, T>,
    work: impl FnOnce(&mut Steps<'_>, View<'_, T>) -> Result<R>,
) -> Result<R> {
    if !would_travel(steps, input) {
        return work(steps, input);
    }
    let mut staged = Buffer::scratch(input.len());
    copy(steps, input, (&mut staged).into())?;
    work(steps, (&staged).into())
}

/// Lends `output` to launches that write all of it, and that read it first if it `is_input`.
pub(super) fn writing<T: Element>(
    steps: &mut Steps<'_>,
    output: ViewMut<'_, T>,
    is_input: bool,
    work: impl FnOnce(&mut Steps<'_>, ViewMut<'_, T>) -> Result<()>,
) -> Result<()> {
    if !would_travel(steps, output.view()) {
        return work(steps, output);
    }
    let mut staged = Buffer::scratch(output.len());
    if is_input {
        copy(steps, output.view(), (&mut staged).into())?;
    }
    work(steps, (&mut staged).into())?;
    copy(steps, (&staged).into(), output)
}

/// Lends the one element of `result` to a launch that writes it.
pub(super) fn writing_one<T: Element>(
    steps: &mut Steps<'_>,
    mut result: ViewMut<'_, T>,
    work: impl FnOnce(&mut Steps<'_>, ViewMut<'_, T>) -> Result<()>,
) -> Result<()> {
    if !would_travel(steps, result.view()) {
        return work(steps, result);
    }
    let mut staged = Buffer::scratch(1);
    work(steps, (&mut staged).into())?;
    result.fill(steps.download("result", &staged, 0)?)
}
