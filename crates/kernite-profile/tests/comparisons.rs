//! Two snapshots side by side: like sizes, a total, and noise.

mod runs;

use kernite_profile::recording::{self, Run};
use kernite_profile::*;
use runs::*;

/// So many runs of each size, whose units of time are drawn from a range.
fn snapshot(seed: u64, sizes: &[(usize, u64, std::ops::RangeInclusive<u64>)]) -> Snapshot {
    let (registry, gpu) = (ProfileRegistry::new(), device("gpu"));
    let mut random = fastrand::Rng::with_seed(seed);
    for (runs, items, units) in sizes {
        for _ in 0..*runs {
            let run = Run { items: *items, ..run(&gpu, random.u64(units.clone())) };
            recording::success::<Blur>(&registry, run);
        }
    }
    registry.snapshot()
}

#[test]
fn another_mix_of_sizes_is_no_change_and_hides_none() {
    let mix =
        |small, large, unit| snapshot(0, &[(small, 100, 1..=1), (large, 1 << 27, unit..=unit)]);
    assert_eq!(Comparison::new(&mix(90, 10, 1000), &mix(10, 90, 1000)).regressions(0.0), [""; 0]);
    let comparison = Comparison::new(&mix(90, 10, 1000), &mix(90, 10, 1500));
    assert_eq!(comparison.regressions(10.0), ["Blur on gpu is 50.0% slower with 134M items"]);
    assert_eq!(
        Vec::from_iter(comparison.to_string().lines().take(4)),
        [
            "kernel  device  items  old runs  new runs      old      new  change",
            "Blur    gpu      134M        10        10  8.00 ms  12.0 ms  +50.0%  slower",
            "Blur    gpu       100        90        90  8.00 µs  8.00 µs   +0.0%  noise",
            "total                                      80.7 ms   121 ms  +49.6%  slower",
        ]
    );
}

#[test]
fn more_items_within_a_class_explain_more_time() {
    let one = |items, unit| snapshot(0, &[(5, items, unit..=unit)]);
    let slower = |unit| Comparison::new(&one(1100, 110), &one(2000, unit)).regressions(5.0);
    assert_eq!([slower(110), slower(200)].concat(), [""; 0]);
    assert_eq!(slower(300), ["Blur on gpu is 50.0% slower with 2000 items"]);
    assert!(!Comparison::new(&one(1100, 110), &one(9000, 900)).has_common_rows());
}

#[test]
fn noise_passes_any_limit_and_a_change_beyond_it_does_not() {
    for (seed, runs) in (0..40).zip([8, 30, 300].into_iter().cycle()) {
        let noisy = |seed, least| snapshot(seed, &[(runs, 1000, least..=least * 3 / 2)]);
        let [same, slower] = [1000, 1600].map(|least| noisy(seed + 100, least));
        assert_eq!(Comparison::new(&noisy(seed, 1000), &same).regressions(0.0), [""; 0], "{seed}");
        assert_eq!(
            Comparison::new(&noisy(seed, 1000), &slower).regressions(10.0).len(),
            1,
            "{seed}"
        );
    }
}

#[test]
fn a_file_without_times_by_size_is_compared_by_what_it_has() {
    let without_times = |snapshot: Snapshot| {
        Snapshot::from_json(&snapshot.to_json().replace(r#""times":"#, r#""ignored":"#)).unwrap()
    };
    let mixed = |unit| snapshot(0, &[(5, 100, 1..=1), (5, 1 << 20, unit..=unit)]);
    let comparison = Comparison::new(&without_times(mixed(100)), &mixed(130));
    assert_eq!(comparison.regressions(10.0), ["Blur on gpu is 30.0% slower with 1.05M items"]);
    assert!(comparison.to_string().contains("*800 µs  *1.04 ms"), "{comparison}");

    let released = Snapshot::from_json(include_str!("snapshot-v1.json")).unwrap();
    let [old, new] = [&released, &snapshot(0, &[(5, 1000, 400..=400)])].map(|snapshot| {
        Snapshot::from_json(&snapshot.to_json().replace("comparisons::runs", "app")).unwrap()
    });
    let regressions = Comparison::new(&old, &new).regressions(10.0);
    assert!(regressions[0].starts_with("Blur on gpu is 300.0% slower"), "{regressions:?}");
}

#[test]
fn a_cold_start_among_few_runs_hides_no_change() {
    let few = |unit| snapshot(0, &[(1, 1000, 50_000..=50_000), (4, 1000, unit..=unit)]);
    assert_eq!(Comparison::new(&few(10), &few(1000)).regressions(10.0).len(), 1);
}

#[test]
fn sizes_on_either_side_of_a_power_of_two_are_alike() {
    let [below, above] =
        [(1023, 100), (1024, 200)].map(|it| snapshot(0, &[(5, it.0, it.1..=it.1)]));
    let regressions = Comparison::new(&below, &above).regressions(10.0);
    assert_eq!(regressions, ["Blur on gpu is 99.8% slower with 1024 items"]);
    assert!(Comparison::new(&above, &below).has_common_rows());
}

#[test]
fn a_size_that_has_begun_to_fail_is_a_regression() {
    let old = snapshot(0, &[(5, 100, 1..=1), (5, 1 << 20, 9..=9)]);
    let new = snapshot(0, &[(5, 100, 1..=1)]);
    assert_eq!(Comparison::new(&old, &new).regressions(10.0), [""; 0]);
    let failing = new.to_json().replacen(r#""failures":0"#, r#""failures":5"#, 1);
    let regressions =
        Comparison::new(&old, &Snapshot::from_json(&failing).unwrap()).regressions(10.0);
    assert_eq!(regressions, ["Blur no longer runs on gpu with 1.05M items"]);
}

#[test]
fn a_small_row_does_not_decide_whether_the_total_is_noise() {
    let mix = |seed, unit| snapshot(seed, &[(30, 100, unit..=unit), (30, 1 << 20, 1000..=2000)]);
    let table = Comparison::new(&mix(1, 2), &mix(2, 1)).to_string();
    let verdicts = table.lines().skip(2).take(2).filter_map(|line| line.split(' ').next_back());
    assert_eq!(Vec::from_iter(verdicts), ["faster", "noise"], "{table}");
}
