//! Each piece of advice appears where the figures support it, and nowhere else.

mod runs;

use kernite_profile::recording::{self, Account, Run, Timeline};
use kernite_profile::*;
use runs::*;
use std::time::Duration;

fn registry(runs: impl IntoIterator<Item = Run>) -> ProfileRegistry {
    let registry = ProfileRegistry::new();
    runs.into_iter().for_each(|run| _ = recording::success::<Blur>(&registry, run));
    registry
}

/// Without the advice that depends on how this test was built.
fn advice(snapshot: &Snapshot) -> String {
    let mut advice = snapshot.advice();
    advice.retain(|advice| !advice.contains("unoptimised"));
    advice.join("\n")
}

fn advice_on(runs: impl IntoIterator<Item = Run>) -> String {
    advice(&registry(runs).snapshot())
}

#[test]
fn a_healthy_profile_gets_none() {
    assert_eq!(advice(&registry_of(&device("gpu"), [1000; 9]).snapshot()), "");
}

#[test]
fn slices_that_keep_moving_are_named() {
    let at = |start, end| [start, start, start, end].map(Duration::from_micros);
    let mut timeline = Timeline::default();
    timeline.push(CommandKind::WriteBuffer, "weights", 16, at(0, 10));
    timeline.push(CommandKind::WriteBuffer, "image", 1 << 20, at(10, 6000));
    let heavy = Run { timeline, ..run(&device("gpu"), 1000) };
    let text = advice_on(vec![heavy.clone(); 3]);
    assert!(
        text.starts_with("Blur on gpu: moving slices takes 75% of execution, above all `image`.")
    );
    let long = Run { items: 1 << 30, ..run(&heavy.device, 100_000) };
    assert_eq!(advice_on([vec![heavy.clone(); 3], vec![long]].concat()), "", "it is no cold start");
    assert_eq!(advice_on([heavy.clone()]), "", "a Buffer would have to move once too");
    assert_eq!(advice_on(vec![Run { buffers: vec!["image"], ..heavy }; 3]), "");
}

#[test]
fn compiling_is_advised_unless_it_is_small_or_was_done() {
    let gpu = device("gpu");
    let cold = |unit| Run { compile: Duration::from_micros(81 * unit), ..run(&gpu, unit) };
    assert!(advice_on([cold(1000)]).contains("take 90% of the time. `Executor::compile`"));
    assert_eq!(advice_on([cold(1)]), "");
    let ahead = registry([cold(1000)]);
    Account::of::<Blur>(&ahead).compiled(&gpu, Duration::from_millis(1));
    assert_eq!(advice(&ahead.snapshot()), "");
}

#[test]
fn a_faster_device_is_named_only_for_like_sizes() {
    let (gpu, cpu) = (device("gpu"), device("cpu"));
    let against = |items, unit| {
        let fast = Run { items, ..run(&gpu, unit) };
        advice_on(vec![run(&cpu, 1000); 3].into_iter().chain([fast]))
    };
    let expected =
        "Blur on cpu: gpu ran this faster, at best 800 µs for 1000 items against 8.00 ms";
    assert!(against(1000, 100).starts_with(expected), "{}", against(1000, 100));
    assert_eq!([against(10, 100), against(520, 500), against(1000, 900)], ["", "", ""]);
}

#[test]
fn a_fallback_gives_its_commonest_reason() {
    let (gpu, cpu) = (device("gpu"), device("cpu"));
    let after = |reason: &str| Run {
        fallbacks: vec![recording::fallback(gpu.clone(), reason.into())],
        ..run(&cpu, 1)
    };
    assert_eq!(advice_on([after("no\n  f64")]), "Blur on cpu: it fell back here from gpu: no f64");
    let text = advice_on(["busy", "full", "full"].map(after));
    assert!(text.ends_with("among other reasons, from gpu: full"), "{text}");
}

#[test]
fn an_unoptimised_build_taints_what_it_is_merged_with() {
    let json = include_str!("snapshot-v1.json");
    let mut snapshot = Snapshot::from_json(json).unwrap();
    assert!(!snapshot.advice().concat().contains("--release"));
    let debug = json.replace(r#""unoptimised": false"#, r#""unoptimised": true"#);
    snapshot.merge(&Snapshot::from_json(&debug).unwrap());
    assert!(snapshot.advice().concat().contains("--release"));
    assert!(!snapshot.to_string().contains("advice"));
}

#[test]
fn a_rank_that_holds_up_the_others_is_named() {
    let job = |units: [u64; 3]| {
        let cpu = device("cpu");
        advice(&of_ranks(units.map(|unit| registry_of(&cpu, [unit; 3]).snapshot()).into()))
    };
    assert!(job([1000, 4000, 1000]).starts_with("Blur: rank 1 executes for 96.0 ms, 2.0 times"));
    assert_eq!(job([1000, 1100, 1000]), "");
}

#[test]
fn there_are_at_most_three_pieces_and_the_greatest_gain_is_first() {
    let gpu = device("gpu");
    let after = |unit| Run {
        fallbacks: vec![recording::fallback(gpu.clone(), "busy".into())],
        ..run(&device(&format!("cpu{unit}")), unit)
    };
    let mut advice = registry([2, 5, 1, 4, 3].map(after)).snapshot().advice();
    assert_eq!(advice.len(), 3);
    advice.iter_mut().for_each(|piece| piece.truncate(12));
    assert_eq!(advice[..2], ["Blur on cpu5", "Blur on cpu4"]);
}

#[test]
fn calls_that_are_mostly_overhead_are_too_small() {
    let calls = |count, items, kernel| {
        let (gpu, at) = (device("gpu"), Duration::from_micros);
        let mut run = Run { items, execution: at(15 + kernel), ..run(&gpu, 0) };
        run.timeline.push(CommandKind::NdRangeKernel, "k", 0, [0, 0, 0, kernel].map(at));
        let mut first = Run { execution: at(9000), buffers: vec!["x"], ..run.clone() };
        first.timeline.push(CommandKind::WriteBuffer, "x", 1 << 20, [0, 0, 0, 8000].map(at));
        advice_on([vec![first], vec![run; count]].concat())
    };
    let expected =
        "Blur on gpu: its launches are too small: with 100 items, most of a call's 18.2 µs";
    assert!(calls(100, 100, 3).starts_with(expected), "{}", calls(100, 100, 3));
    assert_eq!([calls(20, 100, 3), calls(100, 100, 30), calls(100, 1 << 20, 3)], ["", "", ""]);
}

#[test]
fn a_device_that_refused_the_kernel_is_not_advised() {
    let (gpu, cpu) = (device("gpu"), device("cpu"));
    let fallbacks = vec![recording::fallback(gpu.clone(), "full".into())];
    let runs = vec![Run { fallbacks, ..run(&cpu, 1000) }; 3].into_iter().chain([run(&gpu, 100)]);
    assert_eq!(advice_on(runs), "Blur on cpu: it fell back here from gpu: full");
}
