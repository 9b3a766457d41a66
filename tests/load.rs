//! Many threads, many executors and many calls. `KERNITE_SOAK_CALLS` lengthens the soak.
#![cfg(target_os = "linux")]

mod shim;
mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, Pending, Primitives, ProfileRegistry, Status, View, ViewMut};
use rayon::prelude::*;
use std::sync::Barrier;
use std::time::Duration;
use std::{env, fs, thread};
use support::{devices, isolated, on, opencl};

#[derive(KernelArgs)]
struct Add<'a> {
    x: &'a Buffer<u32>,
    y: &'a mut [u32],
}

#[kernel]
impl Kernel for Add<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] += self.x[i];
    }
}

#[derive(KernelArgs)]
struct Bump(Buffer<u32>);

#[kernel]
impl Kernel for Bump {
    fn run(&mut self, item: WorkItem) {
        self.0[item.global_id(0)] += 1;
    }
}

/// Adds `x`, which holds ones, to twos.
fn add(executor: &Executor, x: &Buffer<u32>) {
    let mut y = vec![2; x.len()];
    executor.execute(&mut Add { x, y: &mut y }, x.len()).unwrap();
    assert!(y == vec![3; x.len()]);
}

/// Ones that only the executor's device has.
fn ones(executor: &Executor, len: usize) -> Buffer<u32> {
    let mut bump = Bump(Buffer::zeroed(len));
    executor.execute(&mut bump, len).unwrap();
    bump.0
}

fn submit_and_wait(executor: &Executor, len: usize) {
    let (bump, result) = executor.submit(Bump(Buffer::zeroed(len)), len).wait();
    result.unwrap();
    assert_eq!(bump.0.get(len - 1).unwrap(), 1);
}

/// A figure of this process, such as `Threads` or `VmRSS` in KiB.
fn status(name: &str) -> i64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn rayon_tasks_share_a_buffer_as_it_moves() {
    shim::behind(|| {
        // Its download is then staged, under its lock, while other tasks want it.
        shim::pretend_discrete();
        let executors = [opencl().unwrap(), Device::cpu()].map(|device| on(&device));
        for threads in [1, 4] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for _ in 0..5 {
                let x = ones(&executors[0], 1 << 20);
                pool.install(|| (1..13).into_par_iter().for_each(|i| add(&executors[i % 2], &x)));
            }
        }
    });
}

#[test]
fn every_thread_of_the_global_pool_may_wait_for_a_submitted_run() {
    isolated(&[("RAYON_NUM_THREADS", "2")], || {
        for device in devices() {
            (0..8).into_par_iter().for_each(|_| submit_and_wait(&on(&device), 1 << 20));
        }
    });
}

#[test]
fn a_rayon_task_may_hold_a_lock_across_a_call() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let (executor, len) = (on(&Device::cpu()), 1 << 20);
    let shared = std::sync::Mutex::new(Bump(Buffer::zeroed(len)));
    let bump = |_| _ = executor.execute(&mut *shared.lock().unwrap(), len).unwrap();
    pool.install(|| (0..32).into_par_iter().for_each(bump));
    assert_eq!(shared.lock().unwrap().0.get(len - 1).unwrap(), 32);
}

#[test]
fn every_worker_may_wait_for_a_nested_run() {
    /// Tells whether a worker got the callback.
    fn nest(executor: &Executor, all_busy: std::sync::Arc<Barrier>) -> bool {
        let (inner, caller) = (executor.clone(), thread::current().id());
        let (inline, was_inline) = std::sync::mpsc::channel();
        executor.submit(Bump(Buffer::zeroed(1 << 18)), 1 << 18).on_complete(move |_| {
            if thread::current().id() == caller {
                return inline.send(()).unwrap();
            }
            all_busy.wait();
            submit_and_wait(&inner, 8);
            all_busy.wait();
        });
        was_inline.try_recv().is_err()
    }

    isolated(&[], || {
        let (executor, all_busy) = (on(&Device::cpu()), std::sync::Arc::new(Barrier::new(17)));
        // A run that is already over calls back on this thread, and occupies no worker.
        (0..16).for_each(|_| while !nest(&executor, all_busy.clone()) {});
        all_busy.wait();
        all_busy.wait();
    });
}

#[test]
fn one_thread_is_pool_enough() {
    isolated(&[("RAYON_NUM_THREADS", "1")], || {
        for executor in devices().iter().map(on) {
            let work = || {
                add(&executor, &ones(&executor, 1 << 18));
                submit_and_wait(&executor, 1 << 18);
            };
            work();
            rayon::scope(|_| work());
        }
    });
}

#[test]
fn sixteen_threads_at_first_use_find_the_same_devices_and_build_once() {
    shim::behind(|| {
        let (start, x) = (Barrier::new(16), Buffer::from(vec![1; 1000]));
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    start.wait();
                    Device::all().into_iter().for_each(|device| add(&Executor::on(device), &x));
                });
            }
        });
        let (all, profile) = (Device::all(), ProfileRegistry::global().profile::<Add>());
        assert_eq!(profile.count(), 16 * all.len() as u64);
        let drivers = all.iter().filter(|device| device.is_opencl()).count();
        assert!(drivers > 0 && shim::BUILDS.get() == drivers as i64);
    });
}

#[test]
fn thousands_of_executors_and_threads_leave_nothing_behind() {
    shim::behind(|| {
        let (devices, x) = ([opencl().unwrap(), Device::cpu()], Buffer::from(vec![1; 64]));
        let burst = |count: usize| {
            for i in 0..count {
                let work = || add(&Executor::on(devices[i % 2].clone()), &x);
                thread::scope(|scope| scope.spawn(work).join().unwrap());
            }
            [status("Threads"), shim::HANDLES.get(), status("VmRSS")]
        };
        let (before, after) = (burst(200), burst(4000));
        // A thread that has been joined may not yet be gone, and rayon's may start late.
        assert!(after[0] <= before[0] + 2 + rayon::current_num_threads() as i64);
        assert!(after[1] == before[1] && after[2] < before[2] + 2048, "{before:?}, {after:?}");
        assert_eq!(ProfileRegistry::global().profile::<Add>().count(), 4200);
    });
}

/// Leaves endless runs on every device for so long that, without its cache, the driver is opening,
/// compiling or running when the process ends.
fn exit_with_work_in_flight(exit: fn()) {
    let leave_work = || {
        for device in devices() {
            let range = NdRange::new(1 << 16).passes(usize::MAX);
            drop(on(&device).submit(Bump(Buffer::zeroed(1 << 16)), range));
        }
        thread::sleep(Duration::from_millis(env::var("LINGER").unwrap().parse().unwrap()));
        exit();
    };
    for linger in ["0", "20", "150", "500", "1500"] {
        if isolated(&[("LINGER", linger), ("POCL_KERNEL_CACHE", "0")], leave_work).is_none() {
            return;
        }
    }
}

#[test]
fn main_may_return_with_work_in_flight() {
    exit_with_work_in_flight(|| {});
}

fn exit_now() {
    // What the harness would say, and `isolated` looks for beside the exit status.
    println!(" 1 passed");
    std::process::exit(0);
}

#[test]
fn a_thread_may_exit_the_process_with_work_in_flight() {
    exit_with_work_in_flight(exit_now);
}

/// An endless run on a driver that aborts if it is called once its exit handler has begun.
fn submit_to_strict_driver() -> Pending<Bump> {
    shim::TEARS_DOWN.set(true);
    let range = NdRange::new(64).passes(usize::MAX);
    on(&opencl().unwrap()).submit(Bump(Buffer::zeroed(64)), range)
}

/// The same from a thread that outlives the test, as an async runtime's does.
fn submit_from_lasting_thread() -> Pending<Bump> {
    let (sender, receiver) = std::sync::mpsc::channel();
    thread::spawn(move || {
        sender.send(submit_to_strict_driver()).unwrap();
        loop {
            thread::park();
        }
    });
    receiver.recv().unwrap()
}

fn await_stage(pending: Pending<Bump>, has_come: fn(&Pending<Bump>) -> bool) {
    while !has_come(&pending) {
        assert_ne!(pending.status(), Status::Error);
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn the_drivers_exit_handlers_wait_if_main_returns_after_the_submitting_thread() {
    shim::behind(|| {
        await_stage(submit_to_strict_driver(), |pending| pending.completed_passes() > 0);
    });
}

#[test]
fn the_drivers_exit_handlers_wait_if_main_returns_during_another_threads_build() {
    shim::behind(|| await_stage(submit_from_lasting_thread(), |_| shim::BUILDS.get() > 0));
}

#[test]
fn the_drivers_exit_handlers_wait_if_a_thread_exits_during_its_own_build() {
    shim::behind(|| {
        await_stage(submit_to_strict_driver(), |_| shim::BUILDS.get() > 0);
        exit_now();
    });
}

#[test]
fn the_drivers_exit_handlers_wait_if_any_thread_exits_after_the_first_pass() {
    shim::behind(|| {
        await_stage(submit_from_lasting_thread(), |pending| pending.completed_passes() > 0);
        exit_now();
    });
}

#[test]
fn an_exit_handler_may_wait_for_a_run_of_its_own() {
    extern "C" fn last_run() {
        submit_and_wait(&on(&Device::find("opencl").unwrap()), 64);
        println!("the last run is over");
    }

    let Some(device) = opencl() else { return };
    let output = isolated(&[], || {
        submit_and_wait(&on(&device), 64);
        assert_eq!(shim::atexit(last_run), 0);
    });
    assert!(output.is_none_or(|output| output.contains("the last run is over")));
}

/// Ten calls that between them take every path: slices, Buffers, passes, faults and `submit`.
fn mixed_calls([device, cpu]: &[Executor; 2], len: usize) {
    let x = ones(device, len);
    add(device, &x);
    add(&device.clone().with_device_counters(false), &x);
    add(cpu, &x);
    let mut bump = Bump(x);
    for executor in [cpu, device] {
        executor.execute(&mut bump, NdRange::new(len).passes(3)).unwrap();
    }
    assert_eq!(bump.0.read().unwrap()[len - 1], 7);
    for executor in [cpu, device] {
        assert_eq!(
            executor.execute(&mut bump, len + 1).unwrap_err().kind(),
            ErrorKind::KernelFault
        );
        submit_and_wait(executor, len);
    }
}

/// A queue's share of the soak: launches, views, primitives and a fault.
fn queued_calls(executor: &Executor, len: usize) {
    let (queue, mut bump, mut starts) =
        (executor.queue(), Bump(Buffer::zeroed(len)), Buffer::zeroed(len));
    (0..3).for_each(|_| queue.enqueue(&mut bump, len).unwrap());
    ViewMut::from(&mut bump.0).slice(1..).unwrap().fill(1).unwrap();
    queue.prefix_sum(&bump.0, &mut starts).unwrap();
    assert_eq!(queue.sum(View::from(&starts).slice(..3).unwrap()).unwrap(), 3 + 4);
    let fault = queue.enqueue(&mut bump, len + 1).and_then(|()| queue.finish());
    assert_eq!(fault.unwrap_err().kind(), ErrorKind::KernelFault);
}

#[test]
fn memory_does_not_grow_with_the_length_of_a_queue() {
    shim::behind(|| {
        let (queue, mut bump) = (on(&opencl().unwrap()).queue(), Bump(Buffer::zeroed(64)));
        let mut stretch = |launches: u32| {
            (0..launches).for_each(|_| queue.enqueue(&mut bump, 64).unwrap());
            [shim::HANDLES.get(), status("VmRSS")]
        };
        let (before, after) = (stretch(5000), stretch(50_000));
        assert!(
            after[0] < before[0] + 5000 && after[1] < before[1] + 4096,
            "{before:?}, {after:?}"
        );
        assert_eq!(bump.0.get(63).unwrap(), 55_000);
    });
}

#[test]
fn a_soak_leaves_memory_threads_and_handles_flat() {
    shim::behind(|| {
        shim::pretend_discrete();
        let calls = env::var("KERNITE_SOAK_CALLS").map_or(20_000, |calls| calls.parse().unwrap());
        let executors = [opencl().unwrap(), Device::cpu()].map(|device| on(&device));
        // A thousand calls, some of which stage and some of which pin.
        let stretch = |count: usize| {
            for round in 0..count * 100 {
                let len = [1 << 20, 1 << 16].get(round % 100).copied();
                let len = len.unwrap_or(64 + round % 5 * 100);
                mixed_calls(&executors, len);
                if round % 10 == 1 {
                    queued_calls(&executors[round / 10 % 2], len);
                }
            }
            [status("Threads"), shim::HANDLES.get(), status("VmRSS")]
        };
        let (before, handles, after) = (stretch(5), shim::Handles::now(), stretch(calls / 1000));
        handles.assert_none_leaked();
        println!("{calls} calls: threads, handles and KiB went from {before:?} to {after:?}");
        // A submitted run may come before the last one's thread is idle. The allocator keeps a few
        // of the large blocks, or does not.
        assert!(after[0] <= before[0] + 4);
        assert!(after[2] < before[2] + (32 << 10));
    });
}

#[test]
fn a_kernels_first_wide_range_may_start_while_a_narrow_one_runs() {
    #[derive(KernelArgs)]
    struct Stir(Vec<u32>);

    #[kernel]
    impl Kernel for Stir {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            for _ in 0..self.0[i] {
                self.0[i] = (self.0[i] ^ 1).wrapping_mul(3);
            }
        }
    }

    let Some(device) = opencl() else { return };
    let (executor, wide) = (on(&device), 1 << 17);
    executor.execute(&mut Stir(vec![0; 64]), 64).unwrap();
    let narrow = executor.submit(Stir(vec![1 << 21; 64]), 64);
    while matches!(narrow.status(), Status::Queued | Status::Submitted) {
        thread::yield_now();
    }
    thread::sleep(Duration::from_millis(20));
    let mut kernel = Stir(vec![1; wide]);
    executor.execute(&mut kernel, wide).unwrap();
    assert!(kernel.0 == vec![0; wide] && narrow.wait().1.is_ok());
}
