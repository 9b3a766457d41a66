//! How a pass is shared among threads, and what happens when Rust code fails under it.

use super::*;
use crate::runtime::{Pace, Work};
use kernite_ir::{Binary, Statement};
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

#[test]
fn each_item_runs_once_inside_any_pool() {
    let (mut b, fields) = begin(&[Scalar::U64]);
    let index = id(&mut b, Id::Global(0));
    let old = load(&mut b, fields[0], index);
    let new = b.binary(Binary::Add, old, index);
    b.store(Address { memory: fields[0], index }, new);
    for (_, kernel) in kernels(b.finish()) {
        let check = |len: usize| {
            let data = run(&kernel, [len, 1, 1], [1; 3], &vec![vec![1; len]]).unwrap();
            assert!(data[0].iter().copied().eq(1..=len as u64));
        };
        for threads in [1, 5] {
            pool(threads)
                .install(|| [1, 3, 63, 64, 65, 1009, 30_011].into_par_iter().for_each(check));
        }
    }
}

#[test]
fn a_few_heavy_items_use_every_thread() {
    let (seen, start) = (Mutex::new(HashSet::new()), Instant::now());
    let work = Work { units: 4, items_per_unit: 1, grain: 64 };
    let outcome = pool(4).install(|| {
        work.share(&Pace::default(), None, |pieces, _| {
            seen.lock().unwrap().insert(std::thread::current().id());
            while seen.lock().unwrap().len() < 4 && start.elapsed() < Duration::from_secs(10) {
                std::thread::sleep(Duration::from_millis(1));
            }
            pieces.for_each(drop);
            Ok(())
        })
    });
    assert!(outcome.is_ok());
    assert_eq!(seen.into_inner().unwrap().len(), 4);
}

#[test]
fn each_item_prints_once_and_a_panic_in_that_reaches_the_caller() {
    let printed = Arc::new(Mutex::new(Vec::new()));
    let (mut b, _) = begin(&[]);
    let record = printed.clone();
    let format = Arc::new(move |bits: &[u64]| {
        assert!(bits[0] != 40, "the output is closed");
        record.lock().unwrap().push(bits[0]);
        String::new()
    });
    let text = b.message(Message::new(Location { file: "", line: 1 }, 1, format));
    let item = id(&mut b, Id::Global(0));
    b.effect(Statement::Print(text, vec![item]));
    for (_, kernel) in kernels(b.finish()) {
        printed.lock().unwrap().clear();
        run(&kernel, [37, 1, 1], [1; 3], &vec![]).unwrap();
        printed.lock().unwrap().sort_unstable();
        assert!(printed.lock().unwrap().iter().copied().eq(0..37));
        let failing = std::panic::AssertUnwindSafe(|| run(&kernel, [50, 1, 1], [1; 3], &vec![]));
        assert!(std::panic::catch_unwind(failing).is_err());
    }
}

#[test]
fn texts_reach_the_calling_thread_in_each_threads_order() {
    const TEXTS: usize = 10_000;
    let work = Work { units: 4, items_per_unit: 1, grain: 1 };
    let (started, printed) = (std::sync::Barrier::new(4), Mutex::new(Vec::new()));
    let outcome = pool(4).install(|| {
        let caller = std::thread::current().id();
        let print = |text| {
            assert_eq!(std::thread::current().id(), caller);
            printed.lock().unwrap().push(text);
        };
        work.share(&Pace::default(), Some(&print), |pieces, print| {
            started.wait();
            pieces.for_each(|piece| (0..TEXTS).for_each(|n| print(format!("{piece:?} {n:5}"))));
            Ok(())
        })
    });
    assert!(outcome.is_ok());
    let mut printed = printed.into_inner().unwrap();
    printed.sort_by_key(|text| text.as_bytes()[0]);
    assert!(printed.len() == 4 * TEXTS && printed.is_sorted());
}
