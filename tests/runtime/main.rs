//! Ranges, devices, buffers, the registry and its observers, as a program uses them.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod buffers;
mod dispatch;
mod explain;
mod mistakes;
mod observers;
mod offsets;
mod registry;
mod timing;

use kernite::ProfileReport;
use kernite::prelude::*;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

#[derive(KernelArgs)]
struct Increment<'a> {
    data: &'a mut [u32],
}

#[kernel]
impl Kernel for Increment<'_> {
    fn run(&mut self, item: WorkItem) {
        self.data[item.global_id(0)] += 1;
    }
}

fn increment(executor: &Executor) -> ProfileReport {
    let mut data = [41; 100];
    let report = executor.execute(&mut Increment { data: &mut data }, 100).unwrap();
    assert_eq!(data, [42; 100], "{}", report.device().name());
    report
}

/// Turns a hang into a failure.
fn guarded(body: impl FnOnce() + Send + 'static) {
    let (alive, ended) = mpsc::channel::<()>();
    let worker = thread::spawn(move || {
        let _alive = alive;
        body();
    });
    let outcome = ended.recv_timeout(Duration::from_secs(180));
    assert_ne!(outcome, Err(mpsc::RecvTimeoutError::Timeout), "the test hung");
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}
