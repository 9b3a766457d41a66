//! Observers hear each successful run once and may do anything while they listen.

use crate::support::{devices, on, opencl};
use crate::{Increment, guarded, increment};
use kernite::prelude::*;
use kernite::{ProfileRegistry, ProfileReport, ReportObserver};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

#[derive(KernelArgs)]
struct Double<'a> {
    data: &'a mut [u32],
}

#[kernel]
impl Kernel for Double<'_> {
    fn run(&mut self, item: WorkItem) {
        self.data[item.global_id(0)] *= 2;
    }
}

#[derive(Default)]
struct Log(Mutex<Vec<ProfileReport>>);

impl ReportObserver for Log {
    fn on_report(&self, report: &ProfileReport) {
        self.0.lock().unwrap().push(report.clone());
    }
}

impl Log {
    fn new() -> Arc<Self> {
        Arc::default()
    }

    fn ids(&self) -> Vec<u64> {
        self.0.lock().unwrap().iter().map(ProfileReport::id).collect()
    }
}

#[test]
fn every_observer_hears_a_run_once_before_execute_returns() {
    for device in devices() {
        let (executor, logs) = (on(&device), [Log::new(), Log::new(), Log::new()]);
        executor.registry().profile::<Increment>().add_observer(logs[0].clone());
        executor.registry().profile::<Increment>().add_observer(logs[1].clone());
        executor.registry().add_observer(logs[2].clone());
        for runs in 1..=20 {
            let report = increment(&executor);
            for log in &logs {
                assert_eq!(log.ids(), Vec::from_iter(1..=runs), "{device}");
                let heard = log.0.lock().unwrap().last().unwrap().clone();
                assert_eq!(
                    (heard.total_time(), heard.device()),
                    (report.total_time(), report.device())
                );
            }
        }
    }
}

#[test]
fn eight_threads_are_each_heard_once() {
    for device in devices() {
        let (executor, log) = (on(&device), Log::new());
        let profile = executor.registry().profile::<Increment>();
        profile.add_observer(log.clone());
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for _ in 0..100 {
                        increment(&executor);
                    }
                });
            }
        });
        let mut ids = log.ids();
        ids.sort();
        assert_eq!(ids, Vec::from_iter(1..=800), "{device}");
        let heard: Duration = log.0.lock().unwrap().iter().map(ProfileReport::total_time).sum();
        assert_eq!(heard, profile.accumulated_total_time());
    }
}

#[test]
fn a_profile_hears_its_own_kernel_and_a_registry_hears_all() {
    let (executor, own, all) = (on(&Device::cpu()), Log::new(), Log::new());
    executor.registry().profile::<Increment>().add_observer(own.clone());
    executor.registry().add_observer(all.clone());
    increment(&executor);
    executor.execute(&mut Double { data: &mut [1] }, 1).unwrap();
    increment(&on(&Device::cpu()));
    assert_eq!((own.ids(), all.ids()), (vec![1], vec![1, 1]));
}

#[test]
fn the_registry_is_up_to_date_when_an_observer_asks() {
    guarded(|| {
        for device in devices() {
            let (executor, (tell, seen)) = (on(&device), mpsc::channel());
            let registry = executor.registry().clone();
            let observer = move |_: &ProfileReport| {
                let profile = registry.profile::<Increment>();
                let counts = [
                    profile.count(),
                    profile.last_report().unwrap().id(),
                    registry.snapshot().count(),
                ];
                tell.send((counts, profile.accumulated_total_time())).unwrap();
            };
            executor.registry().add_observer(observer.clone());
            executor.registry().profile::<Increment>().add_observer(observer);
            let mut total = Duration::ZERO;
            for runs in 1..=3 {
                total += increment(&executor).total_time();
                assert_eq!(Vec::from_iter(seen.try_iter()), [([runs; 3], total); 2], "{device}");
            }
        }
    });
}

#[test]
fn failed_calls_and_compiling_are_not_heard() {
    for device in devices() {
        let (executor, log) = (on(&device), Log::new());
        executor.registry().add_observer(log.clone());
        executor.compile::<Increment>().unwrap();
        let mut kernel = Increment { data: &mut [0; 10] };
        executor.execute(&mut kernel, 11).unwrap_err();
        executor.execute(&mut kernel, NdRange::new(10).group(3)).unwrap_err();
        assert!(log.ids().is_empty(), "{device}");
    }
}

#[test]
fn a_removed_observer_hears_no_more_and_the_others_stay() {
    let (executor, logs) = (on(&Device::cpu()), [Log::new(), Log::new(), Log::new()]);
    let (registry, profile) = (executor.registry(), executor.registry().profile::<Increment>());
    let (first, second) =
        (profile.add_observer(logs[0].clone()), registry.add_observer(logs[1].clone()));
    profile.add_observer(logs[2].clone());
    increment(&executor);
    assert!(profile.remove_observer(first) && registry.remove_observer(second));
    assert!(!profile.remove_observer(first) && !registry.remove_observer(second));
    increment(&executor);
    assert_eq!(logs.map(|log| log.ids()), [vec![1], vec![1], vec![1, 2]]);
}

#[test]
fn observers_stay_through_a_reset() {
    let (executor, log) = (on(&Device::cpu()), Log::new());
    executor.registry().add_observer(log.clone());
    executor.registry().profile::<Increment>().add_observer(log.clone());
    executor.registry().reset();
    increment(&executor);
    assert_eq!(log.ids().len(), 2);
}

#[test]
fn an_observer_may_remove_itself_and_add_another() {
    guarded(|| {
        let (executor, successor, (tell, removed)) =
            (on(&Device::cpu()), Log::new(), mpsc::channel());
        let (profile, own_id) =
            (executor.registry().profile::<Increment>(), Arc::new(OnceLock::new()));
        let (handle, id, log) = (profile.clone(), own_id.clone(), successor.clone());
        own_id
            .set(profile.add_observer(move |_: &ProfileReport| {
                tell.send(handle.remove_observer(*id.get().unwrap())).unwrap();
                handle.add_observer(log.clone());
            }))
            .unwrap();
        for _ in 0..3 {
            increment(&executor);
        }
        assert_eq!(Vec::from_iter(removed.try_iter()), [true]);
        assert!(matches!(successor.ids()[..], [2, 3] | [1, 2, 3]));
    });
}

#[test]
fn an_observer_may_run_the_kernel_it_observes() {
    guarded(|| {
        for device in devices() {
            let executor = on(&device);
            let (profile, inner) = (executor.registry().profile::<Increment>(), executor.clone());
            let id = profile.add_observer(move |report: &ProfileReport| {
                if report.id() < 4 {
                    increment(&inner);
                }
            });
            assert_eq!((increment(&executor).id(), profile.count()), (1, 4), "{device}");
            profile.remove_observer(id);
        }
    });
}

#[test]
fn an_observer_may_wait_for_a_run_on_another_thread() {
    guarded(|| {
        for device in devices() {
            let executor = on(&device);
            let inner = executor.clone();
            let id = executor.registry().add_observer(move |report: &ProfileReport| {
                if report.id() == 1 {
                    thread::scope(|scope| scope.spawn(|| increment(&inner)).join().unwrap());
                }
            });
            increment(&executor);
            assert_eq!(executor.registry().profile::<Increment>().count(), 2, "{device}");
            executor.registry().remove_observer(id);
        }
    });
}

#[test]
fn a_panicking_observer_harms_neither_the_run_nor_the_others() {
    for device in devices() {
        let (executor, log) = (on(&device), Log::new());
        let (registry, profile) = (executor.registry(), executor.registry().profile::<Increment>());
        let broken = |_: &ProfileReport| panic!("a broken observer");
        profile.add_observer(log.clone());
        profile.add_observer(broken);
        profile.add_observer(log.clone());
        registry.add_observer(broken);
        registry.add_observer(log.clone());
        increment(&executor);
        increment(&executor);
        assert_eq!(log.ids(), [1, 1, 1, 2, 2, 2], "{device}");
        assert_eq!((profile.count(), profile.failures()), (2, 0));
    }
}

#[test]
fn time_spent_in_observers_is_not_reported() {
    let (executor, nap) = (on(&Device::cpu()), Duration::from_millis(200));
    executor.registry().add_observer(move |_: &ProfileReport| thread::sleep(nap));
    let start = Instant::now();
    increment(&executor);
    assert!(
        executor.registry().profile::<Increment>().accumulated_total_time() + nap
            <= start.elapsed()
    );
}

#[test]
fn a_call_that_fell_back_is_heard_once_from_the_device_that_ran_it() {
    let Some(opencl) = opencl() else { return };
    #[derive(KernelArgs)]
    struct HostOnly<'a> {
        data: &'a mut [u32],
    }
    impl Kernel for HostOnly<'_> {
        fn run(&mut self, item: WorkItem) {
            self.data[item.global_id(0)] += 1;
        }
    }
    let (host, log, mut data) = (Device::sequential(), Log::new(), [1, 2, 3]);
    let executor = Executor::with_devices([opencl.clone(), host.clone()])
        .with_registry(ProfileRegistry::new());
    executor.registry().add_observer(log.clone());
    let report = executor.execute(&mut HostOnly { data: &mut data }, 3).unwrap();
    assert_eq!((data, log.ids()), ([2, 3, 4], vec![1]));
    assert_eq!((report.device(), report.fallbacks().len()), (host.as_ref(), 1));
    assert!(report.fallbacks()[0].to_string().contains("#[kernel]"));
    let profile = executor.registry().profile::<HostOnly>();
    assert_eq!((profile.count(), profile.failures()), (1, 0));
    assert_eq!(profile.devices(), [report.device().clone()]);
}
