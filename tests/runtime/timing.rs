//! Reported times and byte counts describe what really happened.

use crate::increment;
use crate::support::{devices, on, opencl};
use kernite::prelude::*;
use kernite::{CommandKind, ProfileRegistry, ProfileReport, Snapshot, Stage};
use std::thread;
use std::time::{Duration, Instant};

const ITEMS: usize = 1 << 20;
const BYTES: u64 = 4 << 20;

#[derive(KernelArgs)]
struct Sum<'a> {
    left: &'a [f32],
    right: &'a [f32],
    out: &'a mut [f32],
}

#[kernel]
impl Kernel for Sum<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.out[i] = self.left[i] + self.right[i];
    }
}

fn add(executor: &Executor) -> ProfileReport {
    let (left, right, mut out) = (vec![1.5; ITEMS], vec![2.0; ITEMS], vec![0.0; ITEMS]);
    let report =
        executor.execute(&mut Sum { left: &left, right: &right, out: &mut out }, ITEMS).unwrap();
    assert!(out.iter().all(|&v| v == 3.5));
    report
}

#[test]
fn the_four_counters_of_a_command_are_ordered_and_lie_within_the_call() {
    for device in devices() {
        let executor = on(&device);
        for _ in 0..5 {
            let report = add(&executor);
            let end = report.total_time() + Duration::from_millis(50);
            for c in report.commands() {
                assert!(
                    [c.queued, c.submitted, c.started, c.ended, end].is_sorted(),
                    "{device}: {c:?}"
                );
            }
            let launches: Vec<_> =
                report.commands().iter().filter(|c| c.kind == CommandKind::NdRangeKernel).collect();
            assert_eq!(launches.len(), 1, "{device}");
            assert!(
                launches[0].label.contains("Sum") && launches[0].started < launches[0].ended,
                "{launches:?}"
            );
            for stage in [Stage::Upload, Stage::Kernel, Stage::Download] {
                assert!(report.time(stage) <= report.execution_time(), "{stage:?} of {report}");
            }
        }
    }
}

#[test]
fn upload_kernel_and_download_are_timed_apart_on_opencl() {
    let Some(opencl) = opencl() else { return };
    let executor = on(&opencl);
    for _ in 0..3 {
        let report = add(&executor);
        for stage in [Stage::Upload, Stage::Kernel, Stage::Download] {
            assert!(report.time(stage) > Duration::ZERO, "{stage:?} of {report}");
        }
        // The output need not be uploaded, as it is overwritten whole.
        assert!(
            [2 * BYTES, 3 * BYTES].contains(&report.bytes_uploaded()),
            "{}",
            report.bytes_uploaded()
        );
        assert_eq!(report.bytes_downloaded(), BYTES);
    }
}

#[test]
fn transfers_carry_their_field_name_and_size() {
    let Some(opencl) = opencl() else { return };
    let report = add(&on(&opencl));
    for field in ["left", "right", "out"] {
        let moves: Vec<_> =
            report.commands().iter().filter(|c| c.label == field && c.bytes > 0).collect();
        assert!(!moves.is_empty(), "no transfer of {field} in {:?}", report.commands());
        for command in &moves {
            let alike = moves.iter().filter(|c| c.kind == command.kind);
            assert_eq!(alike.map(|c| c.bytes).sum::<u64>(), BYTES, "{moves:?}");
            assert!(field == "out" || command.kind != CommandKind::ReadBuffer, "{command:?}");
        }
    }
}

#[derive(KernelArgs)]
struct Nap<'a> {
    millis: u64,
    calls: &'a mut [u32],
}

#[kernel]
impl Kernel for Nap<'_> {
    fn run(&mut self, item: WorkItem) {
        self.calls[item.global_id(0)] += 100;
    }

    fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
        Some(|nap, _| {
            thread::sleep(Duration::from_millis(nap.millis));
            nap.calls[0] += 1;
        })
    }
}

#[test]
fn a_host_algorithm_is_called_once_and_timed_as_the_kernel() {
    let (executor, mut calls, start) = (on(&Device::cpu()), [0; 2], Instant::now());
    let report = executor
        .execute(&mut Nap { millis: 200, calls: &mut calls }, NdRange::new(2).passes(3))
        .unwrap();
    let times = [
        Duration::from_millis(200),
        report.time(Stage::Kernel),
        report.execution_time(),
        report.total_time(),
        start.elapsed(),
    ];
    assert!(times.is_sorted(), "{times:?}");
    assert_eq!(calls, [1, 0]);
}

#[test]
fn quantiles_are_within_two_percent_and_the_extremes_are_exact() {
    let executor = on(&Device::cpu());
    let nap =
        |millis| executor.execute(&mut Nap { millis, calls: &mut [0] }, 1).unwrap().total_time();
    let mut times: Vec<_> = (0..101).map(|i| nap([0, 1, 20, 1, 5][i % 5])).collect();
    times.sort();
    let figures = executor.registry().profile::<Nap>().last_device_profile().unwrap();
    assert_eq!(
        (figures.min(Stage::Total), figures.max(Stage::Total)),
        (Some(times[0]), Some(times[100]))
    );
    let mean = times.iter().sum::<Duration>() / 101;
    assert!(figures.mean(Stage::Total).unwrap().abs_diff(mean) <= Duration::from_nanos(1));
    for rank in [0_usize, 10, 40, 50, 70, 90, 99, 100] {
        // Definitions of a quantile differ by up to one rank.
        let (low, high) = (times[rank.saturating_sub(1)], times[(rank + 1).min(100)]);
        let got = figures.quantile(Stage::Total, rank as f64 / 100.0).unwrap();
        assert!(
            [low.mul_f64(0.979), got, high.mul_f64(1.021)].is_sorted(),
            "{rank}%: {got:?} against {low:?} to {high:?}"
        );
    }
}

fn snapshot_of(runs: usize, device: Device) -> Snapshot {
    let executor = on(&device);
    for _ in 0..runs {
        increment(&executor);
    }
    executor.registry().snapshot()
}

#[test]
fn a_snapshot_survives_json_and_ignores_later_runs() {
    let executor = on(&Device::cpu());
    increment(&executor);
    increment(&executor);
    add(&executor);
    let snapshot = executor.registry().snapshot();
    increment(&executor);
    let back = Snapshot::from_json(&snapshot.to_json()).unwrap();
    let table = back.to_string();
    assert_eq!((snapshot.count(), back.count()), (3, 3));
    assert_eq!(table, snapshot.to_string());
    assert!(table.contains("Increment") && table.contains("Sum"), "{table}");
}

#[test]
fn merging_joins_rows_of_the_same_kernel_and_device() {
    let mut merged = ProfileRegistry::new().snapshot();
    merged.merge(&snapshot_of(2, Device::cpu()));
    let rows = merged.to_string().lines().count();
    merged.merge(&Snapshot::from_json(&snapshot_of(3, Device::cpu()).to_json()).unwrap());
    assert_eq!((merged.count(), merged.to_string().lines().count()), (5, rows));
    merged.merge(&snapshot_of(4, Device::sequential()));
    assert_eq!(merged.count(), 9);
    assert!(merged.to_string().lines().count() > rows, "{merged}");
}

#[test]
fn truncated_json_is_an_error() {
    let json = snapshot_of(2, Device::cpu()).to_json();
    for (end, _) in json.trim_end().char_indices() {
        assert!(Snapshot::from_json(&json[..end]).is_err(), "{}", &json[..end]);
    }
}
