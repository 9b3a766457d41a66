//! The registry, fed with runs whose times are known.

mod runs;

use kernite_profile::recording::{self, Account, Timeline};
use kernite_profile::*;
use runs::*;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[test]
fn a_copy_taken_during_recording_holds_the_runs_one_to_n() {
    let (registry, gpu) = (ProfileRegistry::new(), device("gpu"));
    let profile = registry.profile::<Blur>();
    let mut ids = thread::scope(|scope| {
        let record = || recording::success::<Blur>(&registry, run(&gpu, 1)).id();
        let writers = [(); 4].map(|()| scope.spawn(move || [(); 2000].map(|()| record())));
        while !writers.iter().all(|writer| writer.is_finished()) {
            if let Some(copy) = profile.device_profile(&gpu) {
                assert_eq!(copy.accumulated(Stage::Total).as_micros(), 10 * copy.count() as u128);
            }
        }
        writers.map(|writer| writer.join().unwrap()).concat()
    });
    ids.sort();
    assert!(ids.into_iter().eq(1..=8000));
    assert_eq!(profile.last_report().unwrap().id(), 8000);
}

#[test]
fn a_new_thread_inherits_no_figures_from_a_finished_one() {
    let (registry, gpu) = (ProfileRegistry::new(), device("gpu"));
    let profile = registry.profile::<Blur>();
    for unit in 1..=20 {
        let work = || {
            assert!(profile.last_report_on_this_thread().is_none());
            let report = recording::success::<Blur>(&registry, run(&gpu, unit));
            let copy = profile.device_profile(&gpu).unwrap();
            assert_eq!(copy.accumulated_on_this_thread(Stage::Total), report.total_time());
        };
        thread::scope(|scope| scope.spawn(work).join().unwrap());
    }
    assert_eq!(profile.accumulated_total_time(), Duration::from_micros(2100));
}

#[test]
fn twin_devices_stay_apart_and_reset_starts_ids_over() {
    let (first, second) = (device("twin"), device("twin"));
    let registry = registry_of(&first, [1, 1]);
    assert_eq!(recording::success::<Blur>(&registry, run(&second, 1)).id(), 1);
    let profile = registry.profile::<Blur>();
    assert_eq!(profile.devices(), [first.clone(), second.clone()]);
    assert_eq!(profile.last_device_profile().unwrap().device(), &second);
    registry.reset();
    assert!(profile.devices().is_empty());
    assert_eq!(recording::success::<Blur>(&registry, run(&first, 1)).id(), 1);
}

#[test]
fn an_observer_may_record_and_a_panicking_one_stops_nothing() {
    let (registry, gpu) = (ProfileRegistry::new(), device("gpu"));
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (log, inner) = (heard.clone(), registry.clone());
    registry.add_observer(|_: &ProfileReport| panic!("broken"));
    let id = registry.add_observer(move |report: &ProfileReport| {
        log.lock().unwrap().push(report.id());
        if report.id() < 3 {
            recording::success::<Blur>(&inner, run(report.device(), 1));
        }
    });
    recording::success::<Blur>(&registry, run(&gpu, 1));
    assert_eq!(*heard.lock().unwrap(), [1, 2, 3]);
    assert!(registry.remove_observer(id) && !registry.remove_observer(id));
}

#[test]
fn quantiles_are_within_two_percent() {
    let gpu = device("gpu");
    let copy = registry_of(&gpu, 1..=1000).profile::<Blur>().device_profile(&gpu).unwrap();
    for percent in 1..=100 {
        let got = copy.quantile(Stage::Total, f64::from(percent) / 100.0).unwrap();
        let error = got.as_secs_f64() / (f64::from(percent) * 1e-4) - 1.0;
        assert!(error.abs() < 0.02, "{percent}%: {got:?}");
    }
    assert_eq!([-0.1, 1.1, f64::NAN].map(|q| copy.quantile(Stage::Total, q)), [None; 3]);
}

#[test]
fn launches_past_the_cap_are_timed_but_not_listed() {
    let (mut run, at) = (run(&device("gpu"), 0), [0, 0, 0, 1].map(Duration::from_micros));
    (0..5000).for_each(|_| run.timeline.push(CommandKind::NdRangeKernel, "k", 0, at));
    let report = recording::success::<Blur>(&ProfileRegistry::new(), run);
    assert_eq!(report.commands().len(), 2 + Timeline::MAX_LAUNCHES);
    assert_eq!(report.time(Stage::Kernel), Duration::from_millis(5));
}

#[test]
fn transfers_have_bytes_and_rates() {
    let gpu = device("gpu");
    let copy = registry_of(&gpu, [1, 3]).profile::<Blur>().device_profile(&gpu).unwrap();
    for totals in [copy.uploads(), copy.downloads()] {
        assert_eq!((totals.count(), totals.bytes(), totals.time().as_micros()), (2, 128, 4));
        assert_eq!(totals.bytes_per_second(), Some(32e6));
    }
}

#[test]
fn work_outside_runs_has_totals_of_its_own_until_a_reset() {
    let (registry, gpu, cpu) = (ProfileRegistry::new(), device("gpu"), device("cpu"));
    let (account, profile) = (Account::of::<Blur>(&registry), registry.profile::<Blur>());
    account.compiled(&gpu, Duration::from_millis(7));
    account.buffer_read(&gpu, Duration::from_millis(2), 4096);
    account.failed(Some(&cpu));
    assert_eq!((profile.count(), profile.devices()), (0, vec![]));
    assert_eq!([&gpu, &cpu].map(|device| profile.failures_on(device)), [0, 1]);
    assert_eq!(
        registry.to_string(),
        "no runs\n\
         Blur on gpu: compiled ahead in 7.00 ms; Buffer reads fetched 4.00 KiB in 2.00 ms\n\
         Blur failed in 1 call"
    );
    registry.reset();
    assert_eq!([profile.compiles_on(&gpu), profile.buffer_reads_on(&gpu)], [Totals::default(); 2]);
}
