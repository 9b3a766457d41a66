//! Fails each call of a driver in turn, and checks that a kernel is applied exactly once or not at all.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod shim;
mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, OpenClSource, Primitives, ProfileRegistry, ProfileReport, View, ViewMut};
use shim::sweep::{Sweep, Trial};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const LEN: usize = 300;
/// Just enough to be staged.
const LARGE: usize = 1 << 20;

/// `y += x` for the first [`LEN`], as `x` counts from 0. The index is loaded so that the device has a fault to look for.
#[derive(KernelArgs)]
struct Add {
    x: Vec<u32>,
    y: Vec<u32>,
}

#[kernel]
impl Kernel for Add {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] += self.x[self.x[i] as usize];
    }
}

impl Add {
    fn new(len: usize) -> Self {
        Self { x: (0..len as u32).collect(), y: vec![7; len] }
    }

    fn check(&self, trial: &Trial, result: kernite::Result<ProfileReport>, passes: u32) {
        assert!(self.x.iter().zip(0..).all(|(&x, i)| x == i));
        let times = match judge(trial, "Add", &result) {
            Verdict::Applied => passes,
            Verdict::Intact => 0,
            Verdict::Spoiled(text) => return assert!(text.contains("download of `y`"), "{text}"),
        };
        assert!(
            self.y.iter().zip(0..).all(|(&y, i)| y == 7 + times * i * u32::from(i < LEN as u32)),
            "{result:?}"
        );
    }
}

#[derive(KernelArgs)]
struct Accumulate<'a> {
    x: &'a Buffer<u32>,
    y: &'a mut Buffer<[u32; 3]>,
}

#[kernel]
impl Kernel for Accumulate<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i][1] += self.x[i];
    }
}

enum Verdict {
    Applied,
    Intact,
    /// With the error's text.
    Spoiled(String),
}

/// Checks what every outcome owes: a fallback is reported, and an error names kernel and device.
fn judge(trial: &Trial, kernel: &str, result: &kernite::Result<ProfileReport>) -> Verdict {
    let device = shim::device().unwrap();
    let text = match result {
        Ok(report) => {
            let fell_back = report.device() != device.as_ref();
            assert_eq!(report.fallbacks().len(), usize::from(fell_back), "{report}");
            assert!(!fell_back || trial.is_faulty(), "{report}");
            return Verdict::Applied;
        }
        Err(error) => error.to_string(),
    };
    // The CPU cannot take over a Buffer that it cannot fetch.
    if text.starts_with(&format!("{kernel} on cpu: downloading y from {device}")) {
        assert!(trial.is_faulty() && text.contains("passed over"), "{text}");
        return Verdict::Intact;
    }
    assert!(trial.is_faulty() && text.starts_with(&format!("{kernel} on {device}: ")), "{text}");
    if text.contains("broke off") || text.contains("are lost") {
        return Verdict::Spoiled(text);
    }
    assert!(!trial.falls_back, "no fallback after: {text}");
    Verdict::Intact
}

fn executor(trial: &Trial) -> Executor {
    let devices = shim::device().into_iter().chain(trial.falls_back.then(Device::cpu));
    Executor::with_devices(devices).with_registry(ProfileRegistry::new())
}

fn add_slices(executor: &Executor, trial: &Trial, len: usize, passes: u32) {
    let (mut add, range) = (Add::new(len), NdRange::new(LEN).passes(passes as usize));
    shim::watch(if trial.falls_back { &add.x } else { &add.y });
    let result = trial.under_fault(|| executor.execute(&mut add, range));
    add.check(trial, result, passes);
}

/// Makes the Buffers, runs `healthy` calls, then one more with a read and a drop under the fault.
fn accumulate(executor: &Executor, trial: &Trial, len: usize, healthy: u32, host_reads: bool) {
    let (x, mut y) = (Buffer::from(vec![5; len]), Buffer::zeroed(len));
    y.fill([1, 2, 3]).unwrap();
    for _ in 0..healthy {
        executor.execute(&mut Accumulate { x: &x, y: &mut y }, len).unwrap();
        if host_reads {
            y.write().unwrap();
        }
    }
    let (result, last, whole) = trial.under_fault(|| {
        let result = executor.execute(&mut Accumulate { x: &x, y: &mut y }, len);
        drop(x);
        (result, y.get(len - 1), y.read().map(|y| y[len - 1]))
    });
    let times = match judge(trial, "Accumulate", &result) {
        Verdict::Applied => healthy + 1,
        Verdict::Intact => healthy,
        Verdict::Spoiled(text) => {
            assert!(healthy > 0 && !host_reads && text.contains("`y` are lost"), "{text}");
            for read in [last, whole, y.get(0)] {
                assert_eq!(read.unwrap_err().kind(), ErrorKind::Driver);
            }
            y.fill([9; 3]).unwrap();
            return assert_eq!(y.get(0).unwrap(), [9; 3]);
        }
    };
    // A read may fail while the driver does, but gives nothing stale, and succeeds afterwards.
    let expected = [1, 2 + 5 * times, 3];
    assert!([last, whole].into_iter().flatten().all(|element| element == expected));
    assert!(y.into_vec().unwrap().iter().all(|&element| element == expected), "{result:?}");
}

#[test]
fn discovery_and_the_first_build() {
    Sweep::cold().run(|trial| {
        let mut add = Add::new(LEN);
        let result = trial.under_fault(|| executor(trial).execute(&mut add, LEN));
        match shim::device() {
            Ok(_) => add.check(trial, result, 1),
            Err(error) => {
                assert!(error.to_string().contains("left out"), "{error}");
                assert_eq!(result.is_ok(), trial.falls_back);
                assert_eq!(add.y[2], if trial.falls_back { 9 } else { 7 });
            }
        }
    });
}

#[test]
fn a_build_of_hand_written_source() {
    static OTHER_TEXT: AtomicBool = AtomicBool::new(false);
    #[derive(KernelArgs)]
    struct Double(Vec<u32>);
    impl Kernel for Double {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] *= 2;
        }

        fn opencl_source() -> Option<OpenClSource<Self>> {
            let factor = if OTHER_TEXT.load(Relaxed) { "2" } else { "1 + 1" };
            let text =
                format!("kernel void k(global uint *y) {{ y[get_global_id(0)] *= {factor}; }}");
            // SAFETY: it is run only with an element for each item.
            Some(unsafe { OpenClSource::new(text, "k") })
        }
    }
    Sweep::warm().briefly().of_opencl().run(|trial| {
        OTHER_TEXT.store(trial.is_faulty(), Relaxed);
        let (executor, mut double) = (executor(trial), Double(vec![3; LEN]));
        let result = trial.under_fault(|| executor.execute(&mut double, LEN));
        match judge(trial, "Double", &result) {
            Verdict::Applied => assert_eq!(double.0, [6; LEN]),
            Verdict::Intact => assert_eq!(double.0, [3; LEN]),
            Verdict::Spoiled(text) => assert!(text.contains("download of `0`"), "{text}"),
        }
    });
}

#[test]
fn slices() {
    Sweep::warm().run(|trial| add_slices(&executor(trial), trial, LEN, 1));
}

#[test]
fn passes() {
    Sweep::warm().run(|trial| add_slices(&executor(trial), trial, LEN, 3));
}

#[test]
fn passes_without_counters() {
    Sweep::warm().run(|t| add_slices(&executor(t).with_device_counters(false), t, LEN, 3));
}

#[test]
fn launches_without_events() {
    const VENDOR: u32 = 0x102C;
    let sweep = Sweep::warm().of_opencl().after(|| shim::answer(VENDOR, "NVIDIA Corporation"));
    sweep.run(|t| accumulate(&executor(t).with_device_counters(false), t, LEN, 1, false));
}

#[test]
fn submitted_runs() {
    Sweep::warm().run(|trial| {
        let executor = executor(trial);
        let (add, result) = trial.under_fault(|| executor.submit(Add::new(LEN), LEN).wait());
        add.check(trial, result, 1);
    });
}

#[test]
fn buffers_on_their_way_to_the_device() {
    Sweep::warm().run(|trial| accumulate(&executor(trial), trial, LEN, 0, false));
}

#[test]
fn buffers_that_only_the_device_has() {
    Sweep::warm().run(|trial| accumulate(&executor(trial), trial, LEN, 1, false));
}

#[test]
fn buffers_as_they_are_pinned() {
    let sweep = Sweep::warm().after(shim::pretend_discrete);
    sweep.run(|trial| accumulate(&executor(trial), trial, 22_000, 1, true));
}

#[test]
fn staged_slices() {
    let sweep = Sweep::warm().briefly().leaking_rings().after(shim::pretend_discrete);
    sweep.run(|trial| add_slices(&executor(trial), trial, LARGE, 1));
}

/// Runs `work` under the fault, on a queue and on ones. It gives the right result or one error, and
/// the queue then works again.
fn queued(
    trial: &Trial,
    expected: u32,
    work: impl Fn(&kernite::Queue, &mut Buffer<u32>) -> kernite::Result<u32>,
) {
    let (queue, mut x) = (executor(trial).queue(), Buffer::from(vec![1; LEN]));
    let (result, end) = trial.under_fault(|| (work(&queue, &mut x), queue.finish()));
    match (result, end) {
        (Ok(found), Ok(())) => assert_eq!(found, expected),
        (Err(error), _) | (_, Err(error)) => {
            let is_named = matches!(
                error.kind(),
                ErrorKind::Driver | ErrorKind::OutOfMemory | ErrorKind::Build
            );
            assert!(trial.is_faulty() && is_named, "{error}");
        }
    }
    queue.finish().unwrap();
    x.fill(1).unwrap();
    assert_eq!(work(&queue, &mut x).unwrap(), expected);
    queue.finish().unwrap();
}

#[test]
fn launches_and_views_on_a_queue() {
    Sweep::warm().run(|trial| {
        queued(trial, 2 * 7 + 1, |queue, x| {
            let mut y = Buffer::zeroed(LEN);
            queue.enqueue(&mut Accumulate { x, y: &mut y }, LEN)?;
            ViewMut::from(&mut *x).slice(100..)?.fill(7)?;
            (0..2).try_for_each(|_| queue.enqueue(&mut Accumulate { x, y: &mut y }, LEN))?;
            let mut last = Buffer::zeroed(1);
            ViewMut::from(&mut last).copy_from(View::from(&y).slice(LEN - 1..)?)?;
            Ok(last.get(0)?[1])
        });
    });
}

#[test]
fn primitives() {
    Sweep::warm().briefly().run(|trial| {
        queued(trial, (0..LEN as u32).sum(), |queue, x| {
            let mut starts = vec![0; LEN];
            queue.prefix_sum(&*x, &mut starts)?;
            queue.sum(&starts)
        });
    });
}
