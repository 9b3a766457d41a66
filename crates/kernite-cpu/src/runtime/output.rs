//! Brings what a pass prints to the thread that called for it.
//!
//! Only that thread may print: it may hold standard output's lock, which it can take again and any
//! other would wait for. Each thread's texts keep their order.

use super::gate;
use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, PoisonError};

/// Takes each text that a work-item prints.
pub type Print<'a> = &'a dyn Fn(String);

/// A thread that is this many texts ahead of the caller waits for it.
const BACKLOG: usize = 4096;

/// As [`gate::run_together`], but all texts reach `print` on this thread. `work` is given where to
/// print, and something to call now and then.
pub(super) fn run_together(others: usize, print: Print, work: &(dyn Fn(Print, &dyn Fn()) + Sync)) {
    let (sender, receiver) = sync_channel(BACKLOG);
    // Each helper works with a clone, so the channel closes once this is gone and they are done.
    let original = Mutex::new(Some(sender));
    let original = || original.lock().unwrap_or_else(PoisonError::into_inner);
    let help = || {
        let Some(sender) = original().clone() else { return };
        // It fails only if `print` has panicked, which fails the pass.
        work(&|text| _ = sender.send(text), &|| ());
    };
    // It owns the receiver, so that its panic leaves no helper waiting.
    let lead = move || {
        let catch_up = || receiver.try_iter().take(BACKLOG).for_each(print);
        let print_own = |text| {
            catch_up();
            print(text);
        };
        work(&print_own, &catch_up);
        original().take();
        receiver.into_iter().for_each(print);
    };
    gate::run_together(others, &help, lead);
}
