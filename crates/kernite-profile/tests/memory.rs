//! What a registry keeps of many kernels on many threads. Alone in its process, as it weighs that.
#![cfg(target_os = "linux")]

mod runs;

use kernite_profile::{ProfileRegistry, recording};
use std::sync::Barrier;
use std::thread;

struct Kernel<const A: u8, const B: u8>;

macro_rules! kernels {
    ($($n:literal)*) => { kernels!([$($n)*] $($n)*) };
    ($all:tt $($a:literal)*) => { [$(kernels!(@row $a $all)),*] };
    (@row $a:literal [$($b:literal)*]) => {
        [$(recording::success::<Kernel<$a, $b>> as fn(&_, _) -> _),*]
    };
}

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() << 10
}

#[test]
fn thousands_of_kernels_on_32_threads_take_under_100_megabytes() {
    let kernels = kernels!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27
        28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44);
    let (registry, gpu, all_alive) =
        (ProfileRegistry::new(), runs::device("gpu"), Barrier::new(32));
    let before = resident_bytes();
    let work = || {
        for (number, record) in kernels.as_flattened().iter().enumerate() {
            // Some are run often enough to get figures of their own.
            let runs = if number % 100 == 0 { 40 } else { 2 };
            (0..runs).for_each(|_| _ = record(&registry, runs::run(&gpu, fastrand::u64(1..4))));
        }
        all_alive.wait();
    };
    thread::scope(|scope| (0..32).for_each(|_| _ = scope.spawn(work)));
    let kept = resident_bytes() - before;
    assert!(kept < 100_000_000, "{kept} bytes");
    assert_eq!(registry.snapshot().count(), 32 * (2025 * 2 + 21 * 38));
}
