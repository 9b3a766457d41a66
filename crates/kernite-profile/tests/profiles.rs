//! The registry, fed with runs whose times are known.

use kernite_profile::recording::{self, Run, Timeline};
use kernite_profile::*;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};
use unicode_width::UnicodeWidthStr;

struct Blur;
struct Sum;

fn device(name: &str) -> DeviceInfo {
    recording::device(name, DeviceKind::Gpu, "vendor", "1.0")
}

/// A run of `10 * unit` microseconds: 2 of conversion, 1 of upload, 5 of kernel, 1 of download.
fn run(device: &DeviceInfo, unit: u64) -> Run {
    let at = |units| Duration::from_micros(units * unit);
    let mut timeline = Timeline::default();
    timeline.push(CommandKind::WriteBuffer, "x", 64, [2, 2, 2, 3].map(at));
    timeline.push(CommandKind::NdRangeKernel, "k", 0, [2, 3, 3, 8].map(at));
    timeline.push(CommandKind::ReadBuffer, "x", 64, [8, 8, 8, 9].map(at));
    Run {
        device: device.clone(),
        translate: at(0),
        compile: at(1),
        prepare: at(1),
        execution: at(8),
        ended: Instant::now(),
        timeline,
        fallbacks: Vec::new(),
    }
}

fn registry_of(device: &DeviceInfo, units: impl IntoIterator<Item = u64>) -> ProfileRegistry {
    let registry = ProfileRegistry::new();
    for unit in units {
        recording::success::<Blur>(&registry, run(device, unit));
    }
    registry
}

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
fn merging_gives_what_one_registry_would_have() {
    let gpu = device("gpu");
    let mut merged = registry_of(&gpu, 300..900).snapshot();
    merged.merge(&Snapshot::from_json(&registry_of(&gpu, 1..300).snapshot().to_json()).unwrap());
    assert_eq!(merged, registry_of(&gpu, 1..900).snapshot());
}

#[test]
fn the_first_version_of_the_format_is_still_read() {
    let snapshot = Snapshot::from_json(include_str!("snapshot-v1.json")).unwrap();
    assert_eq!(snapshot.count(), 2);
    assert!(snapshot.to_string().contains("2  30.0 µs  6.00 µs  24.0 µs"), "{snapshot}");
}

#[test]
fn a_bad_snapshot_says_what_is_wrong() {
    let json = registry_of(&device("gpu"), [1, 2]).snapshot().to_json();
    let error = |json: &str| Snapshot::from_json(json).unwrap_err();
    assert!((0..json.len()).all(|end| error(&json[..end]) == SnapshotError::Truncated));
    assert_eq!(
        error(r#"{"format":"kernite-profile","version":2,"kernels":7}"#),
        SnapshotError::NewerVersion(2)
    );
    for other in ["[1]", "{}", "GIF89a", &json.replace(r#""runs":2"#, r#""runs":3"#)] {
        assert!(matches!(error(other), SnapshotError::NotASnapshot(_)), "{other}");
    }
    assert!(matches!(error(&" ".repeat(65 << 20)), SnapshotError::TooLarge(_)));
}

#[test]
fn the_table_is_sorted_by_cost_and_shows_fallbacks_and_failures() {
    let (gpu, cpu) = (device("Big GPU"), device("cpu"));
    let registry = registry_of(&gpu, [1, 2, 3]);
    let fallbacks = vec![recording::fallback(gpu, "no f64".into())];
    recording::success::<Sum>(&registry, Run { fallbacks, ..run(&cpu, 500) });
    recording::failure::<Blur>(&registry);
    assert_eq!(
        registry.to_string(),
        "kernel  device   runs    total  convert  execute   median  split\n\
         Sum     cpu         1  5.00 ms  1.00 ms  4.00 ms  5.00 ms  ░░▒█████▓·\n\
         Blur    Big GPU     3  60.0 µs  12.0 µs  48.0 µs  20.2 µs  ░░▒█████▓·\n\
         split: ░ conversion  ▒ upload  █ kernel  ▓ download  · other\n\
         Sum fell back to cpu in 1 of 1 runs\n\
         Blur failed in 1 call"
    );
}

#[test]
fn odd_names_stay_text_and_fit_the_table() {
    let name = format!("\"\x1b[2J\n{}", "顕".repeat(200));
    let json = registry_of(&device(&name), [1]).snapshot().to_json();
    let table = Snapshot::from_json(&json.replace("Blur", &"Long".repeat(99))).unwrap().to_string();
    assert_eq!(table.lines().count(), 3, "{table}");
    assert!(table.lines().all(|line| line.width() <= 100 && !line.contains('\x1b')), "{table}");
}
