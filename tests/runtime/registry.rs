//! The registry keeps exact figures for each kernel type, device and thread.

use crate::support::{devices, on, opencl};
use crate::{Increment, increment};
use kernite::prelude::*;
use kernite::{ProfileRegistry, ProfileReport, Stage};
use std::thread;
use std::time::{Duration, Instant};

const STAGES: [Stage; 9] = [
    Stage::Translate,
    Stage::Compile,
    Stage::Prepare,
    Stage::Conversion,
    Stage::Upload,
    Stage::Kernel,
    Stage::Download,
    Stage::Execution,
    Stage::Total,
];

fn sum(reports: &[ProfileReport], stage: Stage) -> Duration {
    reports.iter().map(|r| r.time(stage)).sum()
}

fn assert_empty(profile: &kernite::KernelProfile) {
    assert_eq!((profile.count(), profile.failures()), (0, 0));
    assert_eq!(profile.last_conversion_time(), None);
    assert_eq!(profile.last_execution_time(), None);
    assert_eq!(profile.last_total_time(), None);
    assert_eq!(profile.accumulated_conversion_time(), Duration::ZERO);
    assert_eq!(profile.accumulated_execution_time(), Duration::ZERO);
    assert_eq!(profile.accumulated_total_time(), Duration::ZERO);
    assert!(profile.last_report().is_none() && profile.last_report_on_this_thread().is_none());
    assert!(profile.devices().is_empty() && profile.device_profiles().is_empty());
    assert!(
        profile.last_device_profile().is_none() && profile.device_profile(Device::cpu()).is_none()
    );
}

#[test]
fn a_profile_is_empty_before_the_first_run() {
    let profile = ProfileRegistry::new().profile::<Increment>();
    assert!(profile.kernel_name().contains("Increment"));
    assert_empty(&profile);
}

#[test]
fn ids_count_up_and_the_last_times_are_those_of_the_last_report() {
    for device in devices() {
        let executor = on(&device);
        let profile = executor.registry().profile::<Increment>();
        let mut kept = Vec::new();
        for id in 1..=100 {
            let report = increment(&executor);
            assert_eq!((report.id(), profile.count()), (id, id), "{device}");
            assert_eq!(report.device(), device.as_ref());
            assert_eq!(report.thread(), thread::current().id());
            assert_eq!(report.kernel_name(), profile.kernel_name());
            assert_eq!(profile.last_report().unwrap().id(), id);
            assert_eq!(profile.last_conversion_time(), Some(report.conversion_time()));
            assert_eq!(profile.last_execution_time(), Some(report.execution_time()));
            assert_eq!(profile.last_total_time(), Some(report.total_time()));
            let figures = profile.last_device_profile().unwrap();
            assert_eq!(STAGES.map(|s| figures.last(s)), STAGES.map(|s| Some(report.time(s))));
            kept.push(report);
        }
        assert!(kept.iter().map(ProfileReport::id).eq(1..=100), "reports never change");
    }
}

#[test]
fn total_is_exactly_conversion_plus_execution() {
    for device in devices() {
        let executor = on(&device);
        for _ in 0..20 {
            let start = Instant::now();
            let r = increment(&executor);
            assert!(r.total_time() <= start.elapsed(), "{r}");
            assert!(r.execution_time() > Duration::ZERO, "{r}");
            assert_eq!(r.total_time(), r.conversion_time() + r.execution_time());
            assert_eq!(
                r.conversion_time(),
                r.time(Stage::Translate) + r.time(Stage::Compile) + r.time(Stage::Prepare)
            );
            assert_eq!(r.time(Stage::Conversion), r.conversion_time());
            assert_eq!(r.time(Stage::Execution), r.execution_time());
            assert_eq!(r.time(Stage::Total), r.total_time());
        }
    }
}

#[test]
fn sums_are_exact_over_eight_threads() {
    for device in devices() {
        let executor = on(&device);
        let mut reports: Vec<_> = thread::scope(|scope| {
            let work = || (0..100).map(|_| increment(&executor)).collect::<Vec<_>>();
            let workers = [(); 8].map(|()| scope.spawn(work));
            workers.into_iter().flat_map(|w| w.join().unwrap()).collect()
        });
        reports.sort_by_key(ProfileReport::id);
        assert!(reports.iter().map(ProfileReport::id).eq(1..=800), "{device}");
        let profile = executor.registry().profile::<Increment>();
        let figures = profile.device_profile(&device).unwrap();
        assert_eq!((profile.count(), figures.count()), (800, 800));
        assert_eq!(STAGES.map(|s| figures.accumulated(s)), STAGES.map(|s| sum(&reports, s)));
        assert_eq!(profile.accumulated_conversion_time(), sum(&reports, Stage::Conversion));
        assert_eq!(profile.accumulated_execution_time(), sum(&reports, Stage::Execution));
        assert_eq!(profile.accumulated_total_time(), sum(&reports, Stage::Total));
    }
}

#[test]
fn each_thread_has_figures_of_its_own() {
    for device in devices() {
        let executor = on(&device);
        let profile = executor.registry().profile::<Increment>();
        let work = || {
            let mut reports = Vec::new();
            for _ in 0..50 {
                let report = increment(&executor);
                thread::yield_now();
                assert_eq!(report.thread(), thread::current().id());
                assert_eq!(profile.last_report_on_this_thread().unwrap().id(), report.id());
                reports.push(report);
            }
            (profile.device_profile(&device).unwrap(), reports)
        };
        let copies = thread::scope(|s| [(); 4].map(|()| s.spawn(work)).map(|w| w.join().unwrap()));
        for (copy, reports) in copies {
            assert_eq!(
                STAGES.map(|s| copy.accumulated_on_this_thread(s)),
                STAGES.map(|s| sum(&reports, s)),
                "{device}"
            );
        }
        let idle = profile.device_profile(&device).unwrap();
        assert_eq!(idle.accumulated_on_this_thread(Stage::Total), Duration::ZERO);
        assert!(profile.last_report_on_this_thread().is_none() && profile.last_report().is_some());
    }
}

#[test]
fn two_types_of_one_name_stay_apart() {
    macro_rules! twin {
        ($executor:ident, $runs:literal, $step:tt) => {{
            #[derive(KernelArgs)]
            struct Twin<'a> {
                data: &'a mut [u32],
            }
            #[kernel]
            impl Kernel for Twin<'_> {
                fn run(&mut self, item: WorkItem) {
                    self.data[item.global_id(0)] += $step;
                }
            }
            let mut data = [0; 4];
            for _ in 0..$runs {
                $executor.execute(&mut Twin { data: &mut data }, 4).unwrap();
            }
            assert_eq!(data, [$runs * $step; 4]);
            $executor.registry().profile::<Twin>()
        }};
    }
    for device in devices() {
        let executor = on(&device);
        let (first, second) = (twin!(executor, 2, 10), twin!(executor, 3, 700));
        assert_eq!((first.count(), second.count()), (2, 3), "{device}");
        assert_eq!(executor.registry().profiles().len(), 2);
    }
}

#[test]
fn each_device_has_its_own_ids_and_the_kernel_sums_over_all() {
    let (registry, all) = (ProfileRegistry::new(), devices());
    let profile = registry.profile::<Increment>();
    let mut total = Duration::ZERO;
    for (index, device) in all.iter().enumerate() {
        assert!(profile.device_profile(device).is_none());
        let executor = Executor::on(device.clone()).with_registry(registry.clone());
        let reports: Vec<_> = (0..index + 2).map(|_| increment(&executor)).collect();
        assert!(reports.iter().map(ProfileReport::id).eq(1..=index as u64 + 2));
        let figures = profile.device_profile(device).unwrap();
        assert_eq!((figures.device(), figures.count()), (device.as_ref(), index as u64 + 2));
        assert_eq!(figures.accumulated(Stage::Total), sum(&reports, Stage::Total));
        assert_eq!(profile.last_device_profile().unwrap().device(), device.as_ref());
        total += sum(&reports, Stage::Total);
        assert_eq!(profile.accumulated_total_time(), total);
    }
    assert_eq!((profile.devices().len(), profile.device_profiles().len()), (all.len(), all.len()));
    assert_eq!(profile.count(), (2..all.len() as u64 + 2).sum::<u64>());
}

#[test]
fn a_device_profile_is_a_copy() {
    let executor = on(&Device::cpu());
    let first = increment(&executor);
    let copy = executor.registry().profile::<Increment>().last_device_profile().unwrap();
    increment(&executor);
    assert_eq!((copy.count(), copy.accumulated(Stage::Total)), (1, first.total_time()));
}

#[test]
fn runs_go_to_the_global_registry_unless_another_is_given() {
    let (global, private) = (ProfileRegistry::global().profile::<Increment>(), on(&Device::cpu()));
    increment(&private);
    assert_eq!(global.count(), 0);
    increment(&Executor::on(Device::cpu()));
    assert_eq!((global.count(), private.registry().profile::<Increment>().count()), (1, 1));
}

#[test]
fn reset_clears_the_figures_and_handles_stay_live() {
    let executor = on(&Device::cpu());
    let profile = executor.registry().profile::<Increment>();
    increment(&executor);
    executor.execute(&mut Increment { data: &mut [] }, 1).unwrap_err();
    executor.registry().reset();
    assert_empty(&profile);
    let report = increment(&executor);
    assert_eq!((profile.count(), profile.accumulated_total_time()), (1, report.total_time()));
    let figures = profile.last_device_profile().unwrap();
    assert_eq!(figures.accumulated_on_this_thread(Stage::Total), report.total_time());
}

#[test]
fn failed_calls_are_counted_apart_and_add_no_time() {
    for device in devices() {
        let executor = on(&device);
        let first = increment(&executor);
        let mut kernel = Increment { data: &mut [0; 10] };
        executor.execute(&mut kernel, 11).unwrap_err();
        executor.execute(&mut kernel, NdRange::new(10).group(4)).unwrap_err();
        let profile = executor.registry().profile::<Increment>();
        assert_eq!((profile.count(), profile.failures()), (1, 2), "{device}");
        assert_eq!(profile.accumulated_total_time(), first.total_time());
        assert_eq!(increment(&executor).id(), 2);
    }
}

#[test]
fn compiling_ahead_is_not_a_run() {
    for device in devices() {
        let executor = on(&device);
        executor.compile::<Increment>().unwrap();
        assert_eq!(executor.registry().profile::<Increment>().count(), 0);
        assert_eq!(increment(&executor).id(), 1);
    }
}

#[test]
fn a_kernel_is_translated_and_compiled_once() {
    let Some(opencl) = opencl() else { return };
    #[derive(KernelArgs)]
    struct Fresh<'a> {
        data: &'a mut [f32],
    }
    #[kernel]
    impl Kernel for Fresh<'_> {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            self.data[i] = self.data[i].sqrt() + 0.25;
        }
    }
    let executor = on(&opencl);
    let run = || executor.execute(&mut Fresh { data: &mut [1.0; 64] }, 64).unwrap();
    let cold = run();
    assert!(
        cold.time(Stage::Translate) > Duration::ZERO && cold.time(Stage::Compile) > Duration::ZERO
    );
    for warm in (0..50).map(|_| run()) {
        assert_eq!(
            warm.time(Stage::Translate) + warm.time(Stage::Compile),
            Duration::ZERO,
            "{warm}"
        );
    }
}
