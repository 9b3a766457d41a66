//! Buffers, passes, submitted runs and hand-written OpenCL C.
#![allow(unsafe_code)]

use crate::guarded;
use crate::support::{devices, on, opencl};
use kernite::prelude::*;
use kernite::{
    CommandKind, ErrorKind, OpenClSource, Pending, ProfileRegistry, ProfileReport, Status,
};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

const LEN: usize = 4096;
const BYTES: u64 = 4 * LEN as u64;

fn until(condition: impl Fn() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_millis(1));
    }
}

fn moved(report: &ProfileReport) -> (u64, u64) {
    (report.bytes_uploaded(), report.bytes_downloaded())
}

#[derive(KernelArgs)]
struct Bump<'a> {
    data: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Bump<'_> {
    fn run(&mut self, item: WorkItem) {
        self.data[item.global_id(0)] += 1;
    }
}

/// Adds one to every element, with a new executor, and returns the bytes moved up and down.
fn bump(device: &Device, data: &mut Buffer<u32>) -> (u64, u64) {
    let len = data.len();
    moved(&on(device).execute(&mut Bump { data }, len).unwrap())
}

fn counting() -> Buffer<u32> {
    (0..LEN as u32).collect()
}

fn counts_from(first: u32, data: &[u32]) -> bool {
    data.iter().copied().eq(first..first + LEN as u32)
}

#[test]
fn a_buffer_is_uploaded_once_and_again_only_after_the_host_writes() {
    let Some(opencl) = opencl() else { return };
    let (device, mut data) = (opencl.clone(), counting());
    assert_eq!(bump(&device, &mut data), (BYTES, 0));
    assert_eq!(bump(&device, &mut data), (0, 0));
    assert!(counts_from(2, data.read().unwrap()));
    assert_eq!(bump(&device, &mut data), (0, 0));
    data.write().unwrap().iter_mut().for_each(|v| *v += 10);
    assert_eq!(bump(&device, &mut data), (BYTES, 0));
    assert!(counts_from(14, &data.into_vec().unwrap()));
}

#[test]
fn slices_travel_on_every_call_and_shared_buffers_do_not() {
    let Some(opencl) = opencl() else { return };
    #[derive(KernelArgs)]
    struct Mix<'a> {
        resident: &'a Buffer<u32>,
        counted: Arc<Buffer<u32>>,
        only_read: &'a mut [u32],
        out: &'a mut [u32],
    }
    #[kernel]
    impl Kernel for Mix<'_> {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            self.out[i] += self.resident[i] + self.counted[i] + self.only_read[i];
        }
    }
    let (executor, resident) = (on(&opencl), counting());
    let mut kernel = Mix {
        resident: &resident,
        counted: Arc::new(counting()),
        only_read: &mut [1; LEN],
        out: &mut [5; LEN],
    };
    assert_eq!(moved(&executor.execute(&mut kernel, LEN).unwrap()), (4 * BYTES, BYTES));
    kernel.only_read.fill(2);
    assert_eq!(moved(&executor.execute(&mut kernel, LEN).unwrap()), (2 * BYTES, BYTES));
    assert!(kernel.out.iter().zip(0..).all(|(&v, i)| v == 8 + 4 * i));
}

#[test]
fn a_buffer_follows_the_work_from_any_device_to_any_other() {
    let (all, mut data, mut runs) = (devices(), counting(), 0);
    for from in &all {
        for to in &all {
            bump(from, &mut data);
            bump(to, &mut data);
            runs += 2;
        }
    }
    assert!(counts_from(runs, data.read().unwrap()));
}

#[test]
fn get_and_fill_see_the_latest_values_and_do_not_move_the_whole() {
    for device in devices() {
        let mut data = counting();
        bump(&device, &mut data);
        assert_eq!((data.get(0).unwrap(), data.get(LEN - 1).unwrap()), (1, LEN as u32));
        assert_eq!(bump(&device, &mut data), (0, 0), "{device}");
        data.fill(0x0102_0304).unwrap();
        assert_eq!(data.get(77).unwrap(), 0x0102_0304);
        assert!(bump(&device, &mut data).0 < BYTES, "{device}");
        assert_eq!(data.read().unwrap(), [0x0102_0305; LEN]);
        data.fill(7).unwrap();
        assert_eq!(data.read().unwrap(), [7; LEN]);
    }
}

#[test]
fn zeroed_and_empty_buffers_work_on_every_device() {
    for device in devices() {
        for len in [0, 1, 1009] {
            let mut data = Buffer::zeroed(len);
            assert_eq!((data.len(), data.is_empty()), (len, len == 0));
            bump(&device, &mut data);
            assert_eq!(data.into_vec().unwrap(), vec![1; len], "{device}");
        }
    }
}

#[test]
fn each_pass_sees_the_last_and_nothing_travels_between() {
    #[derive(KernelArgs)]
    struct Rotate<'a> {
        halves: &'a mut [usize],
    }
    #[kernel]
    impl Kernel for Rotate<'_> {
        fn run(&mut self, item: WorkItem) {
            let (i, n, from) = (item.global_id(0), item.global_size(0), item.pass() % 2);
            self.halves[(1 - from) * n + i] = self.halves[from * n + (i + 501) % n] + item.pass();
        }
    }
    for device in devices() {
        let mut halves = Vec::from_iter(0..2 * 1009);
        let report = on(&device)
            .execute(&mut Rotate { halves: &mut halves }, NdRange::new(1009).passes(4))
            .unwrap();
        assert!((0..1009).all(|i| halves[i] == (i + 4 * 501) % 1009 + 6), "{device}");
        let launches = report.commands().iter().filter(|c| c.kind == CommandKind::NdRangeKernel);
        assert_eq!((report.id(), launches.count()), (1, 4), "{device}");
        let bytes = size_of_val(&halves[..]) as u64;
        assert!(!device.is_opencl() || moved(&report) == (bytes, bytes), "{:?}", moved(&report));
    }
}

#[derive(KernelArgs)]
struct Owned {
    data: Vec<u32>,
}

#[kernel]
impl Kernel for Owned {
    fn run(&mut self, item: WorkItem) {
        self.data[item.global_id(0)] += 1;
    }
}

fn submit(executor: &Executor, range: impl Into<NdRange>) -> Pending<Owned> {
    executor.submit(Owned { data: vec![0; LEN] }, range)
}

#[test]
fn a_submitted_kernel_comes_back_with_its_result_and_callbacks_hear_how_it_ended() {
    guarded(|| {
        for device in devices() {
            for (items, end) in [(LEN + 1, Status::Error), (LEN, Status::Complete)] {
                let (executor, (tell, heard)) = (on(&device), mpsc::channel());
                let (pending, early) =
                    (submit(&executor, NdRange::new(items).passes(3)), tell.clone());
                pending.on_complete(move |status| early.send(status).unwrap());
                assert_eq!(heard.recv(), Ok(end), "{device}");
                until(|| pending.status() == end);
                pending.on_complete(move |status| tell.send(status).unwrap());
                assert_eq!(heard.try_recv(), Ok(end), "a late callback runs at once");
                let passes = pending.completed_passes();
                match pending.wait() {
                    (kernel, Ok(report)) => assert_eq!(
                        (items, passes, report.id(), kernel.data),
                        (LEN, 3, 1, vec![3; LEN])
                    ),
                    (_, Err(error)) => {
                        assert_eq!((items, error.kind()), (LEN + 1, ErrorKind::KernelFault))
                    }
                }
            }
        }
    });
}

#[test]
fn a_pending_run_is_a_future_that_wakes_its_latest_task() {
    static OPEN: AtomicBool = AtomicBool::new(false);
    #[derive(KernelArgs)]
    struct Gate {
        data: Vec<u32>,
    }
    impl Kernel for Gate {
        fn run(&mut self, _: WorkItem) {
            until(|| OPEN.load(SeqCst));
            self.data[0] += 1;
        }
    }
    struct Signal(mpsc::Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).ok();
        }
    }
    guarded(|| {
        let (executor, (signal, woken)) = (on(&Device::sequential()), mpsc::channel());
        let mut pending = Box::pin(executor.submit(Gate { data: vec![0] }, 1));
        until(|| pending.status() == Status::Running);
        let waker = Waker::from(Arc::new(Signal(signal)));
        for waker in [Waker::noop(), &waker] {
            assert!(pending.as_mut().poll(&mut Context::from_waker(waker)).is_pending());
        }
        OPEN.store(true, SeqCst);
        for () in woken {
            if let Poll::Ready((kernel, result)) =
                pending.as_mut().poll(&mut Context::from_waker(&waker))
            {
                return assert_eq!((kernel.data, result.unwrap().id()), (vec![1], 1));
            }
        }
    });
}

#[test]
fn cancelling_leaves_whole_passes() {
    guarded(|| {
        for device in devices() {
            let executor = on(&device);
            let pending = submit(&executor, NdRange::new(LEN).passes(1_000_000_000));
            until(|| pending.completed_passes() >= 2);
            pending.cancel();
            until(|| matches!(pending.status(), Status::Complete | Status::Error));
            let passes = pending.completed_passes() as u32;
            let (kernel, result) = pending.wait();
            assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled, "{device}");
            assert!(
                kernel.data == [passes; LEN],
                "{device}: {passes} passes gave {}",
                kernel.data[0]
            );
            assert_eq!(submit(&executor, LEN).wait().1.unwrap().id(), 1);
        }
    });
}

#[test]
fn a_dropped_pending_run_still_finishes() {
    guarded(|| {
        for device in devices() {
            let executor = on(&device);
            drop(submit(&executor, NdRange::new(LEN).passes(50)));
            until(|| executor.registry().profile::<Owned>().count() == 1);
        }
    });
}

const ROOTS: &str = "
    __kernel void roots(ulong len, uchar mark, __global const float *a, __global const float *b,
                        __global float *out) {
        size_t i = get_global_id(0);
        if (i < len) out[i] = sqrt(a[i] * b[i]);
        if (i == 0 && len > 0 && mark) out[0] = get_global_size(0);
    }";
const MALFORMED: &str = "
    __kernel void roots(ulong len, uchar mark, __global const float *a, __global const float *b,
                        __global float *out) { int x = never_declared; int y = ; }";
const TOO_FEW_PARAMETERS: &str = "__kernel void roots(ulong len) {}";

/// `len` is the length of all three slices. Only the OpenCL C heeds `mark`.
#[derive(KernelArgs)]
struct Roots<'a, const SOURCE: usize> {
    len: usize,
    mark: bool,
    a: &'a [f32],
    b: &'a [f32],
    out: &'a mut [f32],
}

#[kernel]
impl<const SOURCE: usize> Kernel for Roots<'_, SOURCE> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.out[i] = (self.a[i] * self.b[i]).sqrt();
    }

    fn opencl_source() -> Option<OpenClSource<Self>> {
        // SAFETY: the sources write only to `out`, and touch no index at or above `len`.
        Some(unsafe { OpenClSource::new([ROOTS, MALFORMED, TOO_FEW_PARAMETERS][SOURCE], "roots") })
    }
}

/// Checks every element but the first, which it returns.
fn roots<const SOURCE: usize>(executor: &Executor) -> kernite::Result<(ProfileReport, f32)> {
    let times = |factor| Vec::from_iter((0..1009).map(|i| i as f32 * factor));
    let (a, b, mut out) = (times(2.0), times(8.0), vec![-1.0; 1009]);
    let result = executor
        .execute(&mut Roots::<SOURCE> { len: 1009, mark: true, a: &a, b: &b, out: &mut out }, 1009);
    let want = if result.is_ok() { times(4.0) } else { vec![-1.0; 1009] };
    assert!((1..1009).all(|i| (out[i] / want[i] - 1.0).abs() < 1e-5), "{result:?}");
    Ok((result?, out[0]))
}

#[test]
fn hand_written_source_replaces_the_translation_and_its_range_is_not_padded() {
    for device in devices() {
        let (report, first) = roots::<0>(&on(&device)).unwrap();
        assert_eq!(first, if device.is_opencl() { 1009.0 } else { 0.0 }, "{report}");
    }
}

#[test]
fn a_syntax_error_is_a_build_error_with_the_log() {
    let Some(opencl) = opencl() else { return };
    let executor = on(&opencl);
    for error in [roots::<1>(&executor).unwrap_err(), executor.compile::<Roots<1>>().unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Build);
        assert!(error.to_string().contains("never_declared"), "{error}");
    }
    roots::<0>(&executor).unwrap();
}

#[test]
fn a_wrong_parameter_count_is_a_build_error() {
    let Some(opencl) = opencl() else { return };
    assert_eq!(roots::<2>(&on(&opencl)).unwrap_err().kind(), ErrorKind::Build);
}

#[test]
fn a_build_error_falls_back_when_allowed() {
    let Some(opencl) = opencl() else { return };
    let executor = Executor::with_devices([opencl.clone(), Device::cpu()])
        .with_registry(ProfileRegistry::new());
    let (report, _) = roots::<1>(&executor).unwrap();
    assert_eq!((report.device(), report.fallbacks().len()), (Device::cpu().as_ref(), 1));
    assert_eq!(roots::<0>(&executor).unwrap().0.device(), opencl.as_ref());
}
