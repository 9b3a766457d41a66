//! Calls from awkward places: rayon tasks, observers, forked children, destructors and held locks.
#![cfg(unix)]
#![allow(unsafe_code)]

mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, Pending, ProfileReport};
use rayon::prelude::*;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{process, thread};
use support::{assert_error, devices, on, opencl};

// SAFETY: these are their signatures in C.
unsafe extern "C" {
    fn fork() -> i32;
    fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
    safe fn _exit(code: i32) -> !;
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

/// Aborts the process if it is still there after two minutes.
fn start_watchdog() {
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(120));
        eprintln!("the test hung");
        process::abort();
    });
}

/// Runs `body` in a fresh process with four threads of rayon's, and gives what that printed.
fn isolated(body: impl FnOnce()) -> Option<String> {
    support::isolated(&[("RAYON_NUM_THREADS", "4")], || {
        start_watchdog();
        body();
    })
}

#[derive(KernelArgs)]
struct Increment(Vec<u32>);

#[kernel]
impl Kernel for Increment {
    fn run(&mut self, item: WorkItem) {
        self.0[item.global_id(0)] += 1;
    }
}

fn execute(executor: &Executor) -> kernite::Result<ProfileReport> {
    let mut kernel = Increment(vec![41; 64]);
    executor.execute(&mut kernel, 64).inspect(|_| assert_eq!(kernel.0, [42; 64]))
}

fn submit(executor: &Executor) -> Pending<Increment> {
    executor.submit(Increment(vec![41; 64]), 64)
}

fn wait(pending: Pending<Increment>) -> kernite::Result<ProfileReport> {
    let (kernel, result) = pending.wait();
    result.inspect(|_| assert_eq!(kernel.0, [42; 64]))
}

#[test]
fn many_rayon_tasks_each_wait_for_a_submitted_run() {
    isolated(|| {
        for device in devices() {
            let (executor, runs) = (on(&device), if device.is_opencl() { 5000 } else { 30_000 });
            (0..runs).into_par_iter().for_each(|_| _ = wait(submit(&executor)).unwrap());
            let earlier = Vec::from_iter((0..runs).map(|_| submit(&executor)));
            earlier.into_par_iter().for_each(|pending| _ = wait(pending).unwrap());
        }
    });
}

#[test]
fn rayon_tasks_may_wait_for_runs_that_need_their_pool() {
    #[derive(KernelArgs)]
    struct Spread(Vec<u32>);
    impl Kernel for Spread {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] += 1;
        }

        fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
            Some(|spread, _| spread.0.par_iter_mut().for_each(|count| *count += 1))
        }
    }

    isolated(|| {
        let executor = on(&Device::cpu());
        executor.registry().add_observer(|_: &ProfileReport| _ = rayon::join(|| (), || ()));
        let submit = || executor.submit(Spread(vec![0; 4]), 4);
        let check = |pending: Pending<Spread>| assert_eq!(pending.wait().0.0, [1; 4]);
        (0..5000).into_par_iter().for_each(|_| check(submit()));
        Vec::from_iter((0..5000).map(|_| submit())).into_par_iter().for_each(check);
    });
}

#[test]
fn observers_that_wait_for_submitted_runs_take_no_more_threads() {
    isolated(|| {
        let (outer, inner) = (on(&Device::cpu()), on(&Device::cpu()));
        let (all_queued, threads) = (Arc::new(OnceLock::new()), Arc::new(Mutex::new(Vec::new())));
        let (gate, seen) = (all_queued.clone(), threads.clone());
        outer.registry().add_observer(move |_: &ProfileReport| {
            gate.wait();
            let thread = wait(submit(&inner)).unwrap().thread();
            seen.lock().unwrap().push(thread);
        });
        let runs = Vec::from_iter((0..3000).map(|_| submit(&outer)));
        all_queued.set(()).unwrap();
        runs.into_iter().for_each(|pending| _ = wait(pending).unwrap());
        let threads = threads.lock().unwrap();
        assert_eq!(threads.len(), 3000);
        assert!(threads.iter().collect::<std::collections::HashSet<_>>().len() <= 16);
    });
}

#[test]
fn an_endless_chain_of_runs_that_wait_for_the_next_is_refused() {
    static REFUSALS: Mutex<Vec<kernite::Error>> = Mutex::new(Vec::new());
    isolated(|| {
        let executor = on(&Device::cpu());
        let again = executor.clone();
        executor.registry().add_observer(move |_: &ProfileReport| {
            let refusal = wait(submit(&again)).err();
            REFUSALS.lock().unwrap().extend(refusal);
        });
        wait(submit(&executor)).unwrap();
        let [refusal] = &REFUSALS.lock().unwrap()[..] else { panic!("not one refusal") };
        assert_error(Err(refusal.clone()), ErrorKind::Unsupported, &["Increment", "already wait"]);
        assert_eq!(executor.registry().profile::<Increment>().failures(), 1);
    });
}

/// Runs `body` in a forked child, once the other threads have come to rest.
fn in_child(body: impl FnOnce()) {
    thread::sleep(Duration::from_millis(300));
    // SAFETY: no other thread holds a lock by now, and the child leaves only by `_exit`.
    let child = unsafe { fork() };
    assert!(child >= 0, "{}", io::Error::last_os_error());
    if child == 0 {
        start_watchdog();
        _exit(catch_unwind(AssertUnwindSafe(body)).is_err().into());
    }
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    assert_eq!((unsafe { waitpid(child, &mut status, 0) }, status), (child, 0));
}

#[test]
fn a_forked_child_runs_on_the_host_and_reports_its_lost_threads() {
    isolated(|| {
        let [cpu, sequential] = [Device::cpu(), Device::sequential()].map(|device| on(&device));
        assert!(wait(submit(&cpu)).unwrap().fallbacks().is_empty());
        let run_on_both = || {
            assert!(wait(submit(&sequential)).unwrap().fallbacks().is_empty());
            for report in [execute(&cpu), wait(submit(&cpu))] {
                assert!(report.unwrap().fallbacks()[0].to_string().contains("fork"));
            }
        };
        in_child(|| {
            run_on_both();
            in_child(run_on_both);
        });
    });
}

#[test]
fn a_forked_child_is_refused_its_parents_driver() {
    #[derive(KernelArgs)]
    struct Bump(Buffer<u32>);

    #[kernel]
    impl Kernel for Bump {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] += 1;
        }
    }

    let Some(device) = opencl() else { return };
    isolated(|| {
        let (executor, mut bump) = (on(&device), Bump(Buffer::zeroed(64)));
        executor.execute(&mut bump, 64).unwrap();
        wait(submit(&executor)).unwrap();
        in_child(|| {
            for result in [execute(&executor), wait(submit(&executor))] {
                assert_error(result, ErrorKind::Unsupported, &["fork"]);
            }
            assert!(executor.compile::<Bump>().unwrap_err().to_string().contains("fork"));
            assert!(bump.0.read().unwrap_err().to_string().contains("fork"));
            let report = execute(&Executor::with_devices([device.clone(), Device::sequential()]));
            assert!(report.unwrap().fallbacks()[0].to_string().contains("fork"));
        });
        assert_eq!(bump.0.read().unwrap(), [1; 64]);
    });
}

#[test]
fn a_forked_child_cannot_wait_for_its_parents_run() {
    isolated(|| {
        let (executor, gate) = (on(&Device::sequential()), Arc::new(OnceLock::new()));
        let held = gate.clone();
        executor.registry().add_observer(move |_: &ProfileReport| *held.wait());
        let mut pending = Some(submit(&executor));
        in_child(|| {
            let panic = catch_unwind(AssertUnwindSafe(|| wait(pending.take().unwrap())));
            assert!(panic.unwrap_err().downcast_ref::<&str>().unwrap().contains("fork"));
        });
        gate.set(()).unwrap();
        wait(pending.unwrap()).unwrap();
    });
}

#[test]
fn the_destructor_of_a_thread_local_can_do_all_that_a_thread_can() {
    static FLUSHED: AtomicUsize = AtomicUsize::new(0);

    struct Flush(OnceLock<Executor>);
    impl Drop for Flush {
        fn drop(&mut self) {
            let executor = self.0.get().unwrap();
            let report = execute(executor).unwrap();
            let profile = executor.registry().profile::<Increment>();
            assert_eq!(profile.last_report_on_this_thread().unwrap().id(), report.id());
            wait(submit(executor)).unwrap();
            assert!(executor.registry().to_string().contains("Increment"));
            FLUSHED.fetch_add(1, SeqCst);
        }
    }
    thread_local!(static FLUSH: Flush = const { Flush(OnceLock::new()) });

    isolated(|| {
        let devices = devices();
        for (device, calls) in devices.iter().flat_map(|device| [(device, 0), (device, 1)]) {
            // The value is older than the thread's calls, so it is dropped after all that they left.
            let executor = on(device);
            let work = move || {
                FLUSH.with(|flush| flush.0.set(executor.clone()).unwrap());
                for _ in 0..calls {
                    execute(&executor).unwrap();
                    wait(submit(&executor)).unwrap();
                }
            };
            thread::spawn(work).join().unwrap();
        }
        assert_eq!(FLUSHED.load(SeqCst), 2 * devices.len());
    });
}

#[test]
fn an_exit_handler_can_execute() {
    extern "C" fn last_run() {
        println!("last: {}", execute(&on(&Device::cpu())).unwrap());
    }

    let output = isolated(|| {
        execute(&on(&Device::cpu())).unwrap();
        assert_eq!(atexit(last_run), 0);
        // What the harness would say, and `isolated` looks for beside the exit status.
        println!(" 1 passed");
        process::exit(0);
    });
    assert!(output.is_none_or(|output| output.contains("last: Increment #1 on cpu")));
}

#[test]
fn a_kernel_can_print_while_its_caller_holds_standard_output() {
    const ITEMS: usize = 20_480;

    #[derive(KernelArgs)]
    struct Chatter;

    #[kernel]
    impl Kernel for Chatter {
        fn run(&mut self, item: WorkItem) {
            println!("item {}", item.global_id(0));
        }
    }

    #[derive(KernelArgs)]
    struct GroupChatter;

    #[kernel]
    impl Kernel for GroupChatter {
        fn run(&mut self, item: WorkItem) {
            item.barrier();
            println!("item {}", item.global_id(0));
        }
    }

    let output = isolated(|| {
        for executor in devices().iter().map(on) {
            let mut out = io::stdout().lock();
            writeln!(out).unwrap();
            executor.execute(&mut Chatter, ITEMS).unwrap();
            executor.execute(&mut GroupChatter, NdRange::new(ITEMS).group(64)).unwrap();
        }
    });
    let Some(output) = output else { return };
    let mut counts = vec![0; ITEMS];
    for item in output.lines().filter_map(|line| line.strip_prefix("item ")) {
        counts[item.parse::<usize>().unwrap()] += 1;
    }
    assert!(counts == vec![2 * devices().len(); ITEMS]);
}

/// Prints its name, the pass and the item, in lines of 40 bytes.
#[derive(KernelArgs)]
struct Count(usize);

#[kernel]
impl Kernel for Count {
    fn run(&mut self, item: WorkItem) {
        println!("count {:11}{:11}{:11}", self.0, item.pass(), item.global_id(0));
    }
}

/// The passes and items that `Count(name)` has printed.
fn counted(output: &str, name: usize) -> Vec<[usize; 2]> {
    let lines = output.lines().filter_map(|line| line.strip_prefix("count "));
    let numbers = lines.map(|line| Vec::from_iter(line.split_whitespace().flat_map(str::parse)));
    numbers.filter(|line| line[0] == name).map(|line| [line[1], line[2]]).collect()
}

/// The devices on which a marked kernel does not run as written.
fn translating_devices() -> Vec<Device> {
    [Device::cpu()].into_iter().chain(opencl()).collect()
}

#[test]
fn a_submitted_kernel_can_print_while_its_waiter_holds_standard_output() {
    // More in each pass than a run may be ahead.
    const ITEMS: usize = 30_000;
    const RUNS: usize = 40;
    let output = isolated(|| {
        for executor in translating_devices().iter().map(on) {
            let mut out = io::stdout().lock();
            writeln!(out).unwrap();
            executor.submit(Count(RUNS), NdRange::new(ITEMS).passes(2)).wait().1.unwrap();
            writeln!(out, "count {RUNS} 2 0").unwrap();
            // The last has no worker, as all wait for standard output.
            let submit = |name| executor.submit(Count(name), NdRange::new(1).passes(20));
            let runs = Vec::from_iter((0..RUNS).map(submit));
            runs.into_iter().rev().for_each(|pending| _ = pending.wait().1.unwrap());
        }
    });
    let (Some(output), devices) = (output, translating_devices().len()) else { return };
    let long = counted(&output, RUNS);
    assert_eq!(long.len(), devices * (2 * ITEMS + 1));
    assert!(long.chunks(2 * ITEMS + 1).all(|run| run.is_sorted_by_key(|[pass, _]| pass)));
    let short = Vec::from_iter((0..20).map(|pass| [pass, 0])).repeat(devices);
    (0..RUNS).for_each(|name| assert_eq!(counted(&output, name), short));
}

#[test]
fn a_submitted_kernel_prints_though_nobody_waits() {
    let run = |device: &Device| {
        let (sender, receiver) = std::sync::mpsc::channel();
        on(device).submit(Count(0), NdRange::new(1).passes(2)).on_complete(move |_| {
            println!("count 0 2 0");
            sender.send(()).unwrap();
        });
        receiver.recv().unwrap();
    };
    let output = isolated(|| {
        println!();
        translating_devices().iter().for_each(run);
        in_child(|| run(&Device::cpu()));
    });
    let expected = [[0, 0], [1, 0], [2, 0]].repeat(translating_devices().len() + 1);
    assert!(output.is_none_or(|output| counted(&output, 0) == expected));
}
