//! Saving, reading, merging and printing snapshots.

mod runs;

use kernite_profile::recording::{self, Account, Run};
use kernite_profile::*;
use runs::*;
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

const FIXTURE: &str = include_str!("snapshot-v1.json");
const DIAGNOSED: &str = include_str!("snapshot-v1-diagnosed.json");

#[test]
fn merging_gives_what_one_registry_would_have() {
    let gpu = device("gpu");
    let mut merged = registry_of(&gpu, 300..900).snapshot();
    merged.merge(&Snapshot::from_json(&registry_of(&gpu, 1..300).snapshot().to_json()).unwrap());
    assert_eq!(merged, registry_of(&gpu, 1..900).snapshot());
}

#[test]
fn the_first_version_of_the_format_is_still_read() {
    let snapshot = Snapshot::from_json(FIXTURE).unwrap();
    assert_eq!(snapshot.count(), 9);
    assert_eq!(format!("{}\n", WithAdvice(&snapshot)), include_str!("snapshot-v1.txt"));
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
    assert!(matches!(error(&" ".repeat(65 << 20)), SnapshotError::TooLarge));
}

#[test]
fn the_table_is_sorted_by_cost_and_shows_fallbacks_and_failures() {
    let (gpu, cpu) = (device("Big GPU"), device("cpu"));
    let registry = registry_of(&gpu, [1, 2, 3]);
    let fallbacks = vec![recording::fallback(gpu, "no f64".into())];
    recording::success::<Sum>(&registry, Run { fallbacks, ..run(&cpu, 500) });
    Account::of::<Blur>(&registry).failed(None);
    assert_eq!(registry.profile::<Sum>().device_profile(&cpu).unwrap().fallbacks(), 1);
    assert_eq!(
        registry.snapshot().to_string(),
        "kernel  device   runs    total  convert  execute   median  split\n\
         Sum     cpu         1  5.00 ms  1.00 ms  4.00 ms  5.00 ms  ░░▒█████▓·\n\
         Blur    Big GPU     3  60.0 µs  12.0 µs  48.0 µs  20.2 µs  ░░▒█████▓·\n\
         split: ░ conversion  ▒ upload  █ kernel  ▓ download  · other\n\
         Sum on cpu: its best kernel did 400000 items/s; fell back in 1 of 1 runs from Big GPU: no f64;\n  \
         uploaded 64 B in 500 µs; downloaded 64 B in 500 µs\n\
         Blur on Big GPU: its best kernel did 200M items/s; uploaded 192 B in 6.00 µs; downloaded 192 B in\n  \
         6.00 µs\n\
         Blur failed in 1 call"
    );
}

#[test]
fn sizes_have_lines_of_their_own() {
    let (registry, gpu) = (ProfileRegistry::new(), device("gpu"));
    for (items, unit) in [(100, 1), (120, 1), (100_000_000, 900)] {
        recording::success::<Blur>(&registry, Run { items, ..run(&gpu, unit) });
    }
    assert_eq!(
        Vec::from_iter(registry.to_string().lines().skip(1).take(3)),
        [
            "Blur          gpu        3  9.02 ms  1.80 ms  7.22 ms        -  ░░▒█████▓·",
            "  100M items             1  9.00 ms  1.80 ms  7.20 ms  9.00 ms",
            "  ~110 items             2  20.0 µs  4.00 µs  16.0 µs  10.0 µs",
        ]
    );
}

#[test]
fn the_optional_keys_of_the_format_are_still_read() {
    let snapshot = Snapshot::from_json(DIAGNOSED).unwrap();
    assert_eq!(snapshot.to_json(), DIAGNOSED.trim_end());
    assert!(
        snapshot.to_string().replace("\n  ", " ").contains("% of memory bandwidth"),
        "{snapshot}"
    );
    assert!(snapshot.advice()[0].contains("repair.rs:13: a strided access"));
}

#[test]
fn odd_names_stay_text_and_fit_the_table() {
    let name = format!("\"\x1b[2J\n{}", "顕".repeat(200));
    let json = registry_of(&device(&name), [1]).snapshot().to_json();
    let table = Snapshot::from_json(&json.replace("Blur", &"Long".repeat(99))).unwrap().to_string();
    assert!(table.lines().nth(2).unwrap().starts_with("split:"), "{table}");
    assert!(table.lines().all(|line| line.width() <= 100 && !line.contains('\x1b')), "{table}");
}

#[test]
fn merging_is_exact_for_every_figure_in_any_order() {
    let (gpu, cpu, mut random) = (device("gpu"), device("cpu"), fastrand::Rng::with_seed(1));
    let (whole, parts) = (ProfileRegistry::new(), [(); 3].map(|()| ProfileRegistry::new()));
    for _ in 0..500 {
        let fallbacks = vec![recording::fallback(gpu.clone(), format!("no {}", random.u8(..40)))];
        let run = Run { fallbacks, items: random.u64(..5000), ..run(&cpu, random.u64(..900)) };
        for registry in [&whole, &parts[random.usize(..3)]] {
            recording::success::<Blur>(registry, run.clone());
            Account::of::<Blur>(registry).buffer_read(&gpu, run.execution, run.items);
        }
    }
    for order in [[0, 1, 2], [2, 0, 1]] {
        let mut merged = Snapshot::default();
        order.iter().for_each(|&part| merged.merge(&parts[part].snapshot()));
        assert_eq!(merged, whole.snapshot());
    }
}

#[test]
fn a_compilers_log_does_not_swell_the_snapshot() {
    let (registry, gpu, cpu) = (ProfileRegistry::new(), device("gpu"), device("cpu"));
    for line in 0..100 {
        let fallbacks =
            vec![recording::fallback(gpu.clone(), format!("{line}{}", "é".repeat(9999)))];
        recording::success::<Blur>(&registry, Run { fallbacks, ..run(&cpu, 1) });
    }
    Account::of::<Blur>(&registry).compiled(&cpu, Duration::MAX);
    assert!(registry.snapshot().to_json().len() < 5000);
}

/// Changes one number, one string or one stretch of bytes.
fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    const NUMBERS: [&str; 8] =
        ["0", "1", "63", "64", "65535", "-1", "1e400", "18446744073709551615"];
    const STRINGS: [&str; 5] =
        ["", "rank 7: x", "\\u001b[2J\\n", "顕顕顕 e\u{301}\u{200d}", "a::<b"];
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    let span = |from: &dyn Fn(char) -> bool, to: &dyn Fn(char) -> bool, skip: usize| {
        let start = start + text[start..].find(from)? + skip;
        Some(start..start + text[start..].find(to)?)
    };
    let (span, new) = match random.u8(..8) {
        ..5 => {
            let span = span(&|c| c.is_ascii_digit(), &|c| !c.is_ascii_digit(), 0);
            (span, random.choice(NUMBERS).unwrap().to_owned())
        }
        5 | 6 => {
            let new = random.choice(STRINGS).unwrap().repeat(random.usize(1..40));
            (span(&|c| c == '"', &|c| c == '"', 1), new)
        }
        _ => {
            let end = text.floor_char_boundary(start + random.usize(..30));
            (Some(start..end), random.choice(["", "{", "]", ",", "\"", "null"]).unwrap().to_owned())
        }
    };
    let mut text = text.to_owned();
    text.replace_range(span.unwrap_or(0..0), &new);
    text
}

#[test]
fn a_damaged_file_is_refused_or_safe_to_use() {
    let mut accepted = 0;
    for seed in 0..200 {
        let original = Snapshot::from_json([FIXTURE, DIAGNOSED][seed as usize % 2]).unwrap();
        // Damage that is accepted piles up, so that odd values meet each other.
        let (mut random, mut text) = (fastrand::Rng::with_seed(seed), original.to_json());
        for _ in 0..40 {
            let damaged = mutate(&text, &mut random);
            let shown = match Snapshot::from_json(&damaged) {
                Err(error) => error.to_string(),
                Ok(mut snapshot) => {
                    (text, accepted) = (damaged, accepted + 1);
                    assert_eq!(Snapshot::from_json(&snapshot.to_json()).as_ref(), Ok(&snapshot));
                    let comparison = Comparison::new(&original, &snapshot);
                    snapshot.merge(&snapshot.clone());
                    assert!(Overview::of(&snapshot).advice.len() <= 3);
                    let shown = format!("{}\n{comparison}", WithAdvice(&snapshot));
                    assert!(shown.lines().all(|line| line.width() <= 100), "{seed}:\n{shown}");
                    shown
                }
            };
            assert!(!shown.contains('\x1b'), "seed {seed}: {shown}");
        }
    }
    assert!((500..7500).contains(&accepted), "{accepted} of 8000 were accepted");
}

#[test]
fn a_sliver_gets_no_cell_of_the_bar() {
    let (registry, at) = (ProfileRegistry::new(), Duration::from_micros);
    let mut run = Run { compile: at(549), execution: at(451), ..run(&device("gpu"), 0) };
    run.timeline.push(CommandKind::NdRangeKernel, "k", 0, [0, 0, 0, 2].map(at));
    recording::success::<Sum>(&registry, run);
    assert!(registry.to_string().contains("░░░░░·····"), "{registry}");
}
