//! `explain` points at the lines that cost, and runs nothing.

use crate::mistakes::*;
use crate::support::{devices, on};
use kernite::prelude::*;
use kernite::{ErrorKind, Policy, RemarkKind, RemarkKind::*, View, ViewMut};

/// Asserts that on each device that translates, the remarks other than `PerLane` are these.
#[track_caller]
fn assert_remarks<K: Kernel>(mut kernel: K, range: impl Into<NdRange>, all: &[(RemarkKind, &str)]) {
    let range = range.into();
    for device in devices().iter().filter(|device| **device != Device::sequential()) {
        let explanation = on(device).explain(&mut kernel, range).unwrap();
        let remarks = explanation.remarks().iter().filter(|remark| remark.kind != PerLane);
        let found = remarks.map(|remark| (remark.kind, remark.file, remark.line));
        let wanted = all.iter().map(|&(kind, at)| (kind, "tests/runtime/mistakes.rs", line(at)));
        assert!(found.eq(wanted), "{explanation}");
    }
}

fn zeroes<T: Element>() -> Buffer<T> {
    Buffer::zeroed(LEN)
}

#[test]
fn a_check_is_remarked_unless_it_is_proved() {
    let (x, mut y) = (zeroes(), zeroes());
    assert_remarks(Saxpy { x: (&x).into(), y: (&mut y).into() }, LEN, &[]);
    assert_remarks(Saxpy { x: (&x).into(), y: (&mut y).into() }, LEN + 1, &[(Check, "saxpy")]);
    assert_remarks(Chase { next: &zeroes(), ends: &mut zeroes() }, LEN, &[(Check, "chase")]);
    assert_remarks(ChaseClamped { next: &zeroes(), ends: &mut zeroes() }, LEN, &[]);
}

#[test]
fn a_stride_is_remarked_at_its_access_however_the_index_is_spelled() {
    assert_remarks(ByColumns { image: &mut zeroes() }, [SIDE; 2], &[(Strided, "by columns")]);
    assert_remarks(ByRows { image: &mut zeroes() }, [SIDE; 2], &[]);
    let flat = FlatTranspose { side: SIDE, from: &zeroes(), to: &mut zeroes() };
    assert_remarks(flat, LEN, &[(Strided, "flat")]);
    let (from, mut to) = (zeroes(), zeroes());
    let from = View::from(&from).reshape([SIDE; 2]).unwrap();
    let to = ViewMut::from(&mut to).reshape([SIDE; 2]).unwrap();
    assert_remarks(Smooth { from, to }, [SIDE; 2], &[]);
}

#[test]
fn an_atomic_is_contended_unless_it_is_combined() {
    let (count, last) = (&mut Buffer::zeroed(1), &mut zeroes());
    assert_remarks(Tickets { count, last }, LEN, &[(Contended, "tickets")]);
    assert_remarks(Tally { count, last }, LEN, &[]);
}

#[test]
fn the_cpu_says_where_it_leaves_its_vectors() {
    let mut kernel = Histogram { keys: &zeroes(), bins: &mut Buffer::zeroed(256) };
    let explanation = on(&Device::cpu()).explain(&mut kernel, LEN).unwrap();
    let remarks = explanation.remarks().iter().map(|remark| (remark.kind, remark.line));
    assert!(remarks.eq([(PerLane, line("histogram"))]), "{explanation}");
    assert!(explanation.code().contains("atomic add @bins"), "{}", explanation.code());
}

#[test]
fn nothing_runs_and_nothing_is_recorded() {
    for device in devices() {
        let (executor, mut image) = (on(&device), Buffer::zeroed(4));
        let mut explain = |range| executor.explain(&mut ByRows { image: &mut image }, range);
        let is_as_written = explain(NdRange::new(9)).unwrap().code().is_empty();
        assert_eq!(is_as_written, device == Device::sequential());
        assert!(explain(NdRange::new(0)).unwrap().to_string().contains("nothing runs"));
        assert_eq!(explain(NdRange::new(9).group(2)).unwrap_err().kind(), ErrorKind::InvalidRange);
        assert_eq!(executor.registry().to_string(), "no runs");
        assert_eq!(image.read().unwrap(), [0.0; 4]);
    }
}

#[test]
fn it_is_of_the_device_that_would_take_the_call() {
    #[derive(KernelArgs)]
    struct Plain;
    impl Kernel for Plain {
        fn run(&mut self, _: WorkItem) {}
    }
    let executor = Executor::with_devices([Device::race_checker(), Device::sequential()]);
    let text = executor.explain(&mut Plain, 1).unwrap().to_string();
    assert!(text.starts_with("Plain on sequential: its body as written"), "{text}");
    assert!(text.contains("\n  passed over race-checker"), "{text}");
    let fastest = Executor::with_devices([Device::sequential(), Device::cpu()]);
    let fastest = fastest.with_policy(Policy::Fastest);
    assert!(fastest.explain(&mut Plain, 1).unwrap().to_string().starts_with("Plain on cpu"));
}

/// It does not compile if one of kernite's dependencies lets a number equal another type.
#[test]
fn an_empty_list_of_lines_needs_no_type() {
    let explanation =
        on(&Device::cpu()).explain(&mut ByRows { image: &mut Buffer::zeroed(LEN) }, [SIDE; 2]);
    assert_eq!(Vec::from_iter(explanation.unwrap().remarks().iter().map(|it| it.line)), []);
}
