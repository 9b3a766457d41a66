//! Each kind of advice names its mistake first, and is gone once it has been followed.

use crate::mistakes::*;
use crate::support::{devices, on, opencl};
use kernite::prelude::*;
use kernite::{DeviceKind, Stage, View, ViewMut};
use std::time::Duration;

/// The devices whose builds are quick.
fn executors() -> impl Iterator<Item = Executor> {
    let is_wanted =
        |device: &Device| *device == Device::cpu() || device.as_ref().kind() == DeviceKind::Gpu;
    devices().into_iter().filter(is_wanted).map(|device| on(&device))
}

/// Runs `kernel` until it has taken long enough for advice, however fast the device is.
fn run<K: Kernel>(executor: &Executor, kernel: &mut K, range: impl Into<NdRange>) {
    let (range, mut time, mut runs) = (range.into(), Duration::ZERO, 0);
    while runs < 12 || time < Duration::from_millis(25) {
        time += executor.execute(kernel, range).unwrap().time(Stage::Kernel);
        runs += 1;
    }
}

/// The advice so far, but for that on how the tests were built. The registry then starts over.
fn advice(executor: &Executor) -> Vec<String> {
    let mut advice = executor.registry().snapshot().advice();
    advice.retain(|advice| !advice.contains("unoptimised"));
    executor.registry().reset();
    advice
}

#[track_caller]
fn assert_first(executor: &Executor, words: &str) {
    let advice = advice(executor);
    assert!(advice.first().is_some_and(|first| first.contains(words)), "{words}: {advice:#?}");
}

#[track_caller]
fn assert_none(executor: &Executor) {
    assert_eq!(advice(executor), [""; 0]);
}

fn zeroes<T: Element>() -> Buffer<T> {
    Buffer::zeroed(LEN)
}

#[test]
fn a_transposed_access() {
    for executor in executors() {
        run(&executor, &mut ByColumns { image: &mut zeroes() }, [SIDE; 2]);
        assert_first(&executor, &format!("mistakes.rs:{}: a strided access", line("by columns")));
        run(&executor, &mut ByRows { image: &mut zeroes() }, [SIDE; 2]);
        assert_none(&executor);
    }
}

#[test]
fn a_check_in_a_hot_loop() {
    for executor in executors() {
        let (next, ends) = (&zeroes(), &mut zeroes());
        run(&executor, &mut Chase { next, ends }, LEN);
        assert_first(&executor, &format!("mistakes.rs:{}: a check is not proved", line("chase")));
        run(&executor, &mut ChaseClamped { next, ends }, LEN);
        assert_none(&executor);
    }
}

#[test]
fn a_contended_atomic() {
    for executor in executors() {
        let (count, last) = (&mut Buffer::zeroed(1), &mut zeroes());
        run(&executor, &mut Tickets { count, last }, LEN);
        assert_first(&executor, &format!("mistakes.rs:{}: a contended atomic", line("tickets")));
        run(&executor, &mut Tally { count, last }, LEN);
        assert_none(&executor);
    }
}

#[test]
fn slices_in_a_loop() {
    let Some(device) = opencl() else { return };
    let (executor, x, mut y) = (on(&device), vec![1.0; 16 * LEN], vec![0.0; 16 * LEN]);
    // Few items, so that the transfers dominate even where the device's memory is the host's.
    run(&executor, &mut Saxpy { x: (&x).into(), y: (&mut y).into() }, LEN);
    assert_first(&executor, "A `Buffer` stays on the device");
    let (x, mut y) = (Buffer::from(x), Buffer::from(y));
    run(&executor, &mut Saxpy { x: (&x).into(), y: (&mut y).into() }, LEN);
    assert_none(&executor);
}

#[test]
fn launches_that_are_too_short_or_too_narrow() {
    for executor in executors() {
        run(&executor, &mut Runs { values: &mut Buffer::zeroed(8) }, 8);
        assert_first(&executor, "its launches are too small");
        run(&executor, &mut Runs { values: &mut zeroes() }, 2);
        assert_first(&executor, "its launches are too small: a range of 2 leaves");
        run(&executor, &mut Runs { values: &mut zeroes() }, LEN);
        assert_none(&executor);
    }
}

#[test]
fn a_faster_device() {
    let slow = on(&Device::sequential());
    let fast = Executor::on(Device::cpu()).with_registry(slow.registry().clone());
    let mut kernel = Runs { values: &mut zeroes() };
    [&slow, &fast].into_iter().for_each(|executor| run(executor, &mut kernel, LEN));
    assert_first(&slow, r#"`Executor::on(Device::find("cpu")?)`"#);
    run(&fast, &mut kernel, LEN);
    assert_none(&fast);
}

#[test]
fn a_fallback() {
    #[derive(KernelArgs)]
    struct Unmarked<'a>(&'a mut Buffer<f32>);
    impl Kernel for Unmarked<'_> {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] = 1.0;
        }
    }
    let Some(device) = opencl() else { return };
    let executor = Executor::with_devices([device, Device::cpu()]);
    let executor = executor.with_registry(kernite::ProfileRegistry::new());
    executor.execute(&mut Unmarked(&mut Buffer::zeroed(1)), 1).unwrap();
    assert_first(&executor, "#[kernel]");
    run(&executor, &mut ByRows { image: &mut zeroes() }, [SIDE; 2]);
    assert!(!advice(&executor).concat().contains("fell back"));
}

#[test]
fn compiling_ahead() {
    #[kernel(struct Fresh)]
    fn fresh<const N: usize>(item: WorkItem, values: &mut [f32]) {
        values[item.global_id(0)] =
            (0..N).map(|k| (values[item.global_id(0)] + k as f32).sin()).sum();
    }
    let executor = on(&Device::cpu());
    executor.execute(&mut Fresh::<8> { values: &mut [0.0; 64] }, 64).unwrap();
    assert_first(&executor, "`Executor::compile` moves that");
    executor.compile::<Fresh<9>>().unwrap();
    executor.execute(&mut Fresh::<9> { values: &mut [0.0; 64] }, 64).unwrap();
    assert_none(&executor);
}

#[test]
fn bytes_are_counted_only_where_the_indices_are_known() {
    #[kernel(struct Partly)]
    fn partly<const SHAPE: usize>(item: WorkItem, image: &mut Buffer<f32>) {
        let [y, x] = item.index();
        if [y < 100, x < y, y % 100 < 3][SHAPE] {
            image[y * SIDE + x] = 1.0;
        }
    }
    let executor = on(&Device::cpu());
    let bytes = || {
        let json = executor.registry().snapshot().to_json();
        executor.registry().reset();
        let (_, rest) = json.split_once(r#""diagnosis":{"bytes":"#).unwrap();
        rest.split(',').next().unwrap().parse::<usize>().ok()
    };
    let (x, mut y) = (zeroes(), zeroes());
    run(
        &executor,
        &mut Saxpy { x: (&x).into(), y: (&mut y).into() },
        NdRange::new(LEN / 2).passes(3),
    );
    assert_eq!(bytes(), Some(3 * 12 * LEN / 2));
    let from = View::from(&x).reshape([SIDE; 2]).unwrap();
    let to = ViewMut::from(&mut y).reshape([SIDE; 2]).unwrap();
    run(&executor, &mut Smooth { from, to }, [SIDE; 2]);
    assert_eq!(bytes(), Some(8 * LEN));
    run(&executor, &mut FlatTranspose { side: SIDE, from: &x, to: &mut y }, LEN);
    assert_eq!(bytes(), Some(8 * LEN));
    run(&executor, &mut Runs { values: &mut y }, 1000);
    assert_eq!(bytes(), Some(8 * LEN));
    run(&executor, &mut Histogram { keys: &zeroes(), bins: &mut Buffer::zeroed(256) }, LEN);
    assert_eq!(bytes(), Some(4 * LEN));
    run(&executor, &mut Chase { next: &zeroes(), ends: &mut zeroes() }, LEN / 16);
    assert_eq!(bytes(), None);
    run(&executor, &mut Partly::<0> { image: &mut y }, [SIDE; 2]);
    assert_eq!(bytes(), Some(4 * 100 * SIDE));
    run(&executor, &mut Partly::<1> { image: &mut y }, [SIDE; 2]);
    assert_eq!(bytes(), None);
    run(&executor, &mut Partly::<2> { image: &mut y }, [SIDE; 2]);
    assert_eq!(bytes(), None);
}

#[test]
fn a_measured_device_has_its_limit_beside_each_rate() {
    let executor = on(&Device::cpu());
    let (x, mut y) = (zeroes(), zeroes());
    run(&executor, &mut Saxpy { x: (&x).into(), y: (&mut y).into() }, LEN);
    let table = || executor.registry().to_string().replace("\n  ", " ");
    assert!(table().contains(" items/s and ") && !table().contains("bandwidth"), "{}", table());
    assert!(Device::cpu().measure_bandwidth().unwrap() > 0.0);
    assert!(table().contains("memory bandwidth"), "{}", table());
    assert!(!kernite::ProfileRegistry::global().to_string().contains("Bandwidth"));
}
