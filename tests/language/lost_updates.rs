//! Plain updates that several items make to one place.

use crate::support::{devices, on};
use kernite::ErrorKind;
use kernite::prelude::*;

const ITEMS: usize = 4096;

/// Runs a body over `x`, all threes, and `out`, all fives. Gives the line of the macro's call and,
/// for each parallel device, `out` or the error.
macro_rules! outcomes {
    ($range:expr, |$item:ident, $i:ident, $x:ident, $out:ident| $body:expr) => {{
        #[derive(KernelArgs)]
        struct Subject<'a>(&'a [u32], &'a mut [u32]);

        #[kernel]
        impl Kernel for Subject<'_> {
            #[allow(unused_variables)]
            fn run(&mut self, $item: WorkItem) {
                let ($i, $x, $out) = ($item.global_id(0), self.0, &mut *self.1);
                $body
            }
        }

        let parallel = devices().into_iter().filter(|device| *device != Device::sequential());
        Vec::from_iter(parallel.map(|device| {
            let mut out = vec![5; ITEMS];
            on(&device).execute(&mut Subject(&[3; ITEMS], &mut out), $range).map(|_| out)
        }))
    }};
}

type Outcomes = Vec<kernite::Result<Vec<u32>>>;

fn is_lost_update(error: &kernite::Error) -> bool {
    error.kind() == ErrorKind::KernelFault && error.to_string().contains("`atomic::add`")
}

#[track_caller]
fn all_fault(outcomes: Outcomes) {
    for outcome in outcomes {
        let error = outcome.map(|out| out[0]).unwrap_err();
        assert!(is_lost_update(&error), "{error}");
    }
}

#[track_caller]
fn all_give(first: u32, outcomes: Outcomes) {
    outcomes.into_iter().for_each(|outcome| assert_eq!(outcome.unwrap()[0], first));
}

#[track_caller]
fn each_faults_or_gives(first: u32, outcomes: Outcomes) {
    for outcome in outcomes {
        match outcome {
            Ok(out) => assert_eq!(out[0], first),
            Err(error) => assert!(is_lost_update(&error), "{error}"),
        }
    }
}

fn in_groups() -> NdRange {
    NdRange::new(ITEMS).group(64)
}

#[test]
fn a_sum_into_one_place_names_its_line_and_leaves_one_item_and_sequential_alone() {
    #[derive(KernelArgs)]
    struct Total<'a> {
        x: &'a [f64],
        sum: &'a mut f64,
    }
    const LINE: u32 = line!() + 4;
    #[kernel]
    impl Kernel for Total<'_> {
        fn run(&mut self, item: WorkItem) {
            *self.sum += self.x[item.global_id(0)];
        }
    }
    for (device, items) in devices().iter().flat_map(|device| [1, 2, 1].map(|n| (device, n))) {
        let mut sum = 5.0;
        let result = on(device).execute(&mut Total { x: &[3.0; 2], sum: &mut sum }, items);
        if items == 1 || *device == Device::sequential() {
            assert_eq!(
                (result.err().map(|e| e.to_string()), sum),
                (None, 5.0 + 3.0 * items as f64)
            );
        } else {
            let words = ["`sum`", "`atomic::add`", &format!("{}:{LINE}", file!())];
            crate::support::assert_error(result, ErrorKind::KernelFault, &words);
        }
    }
}

#[test]
fn an_update_that_all_items_make_is_a_fault() {
    all_fault(outcomes!(ITEMS, |item, i, x, out| out[0] = out[0].max(x[i])));
    all_fault(outcomes!(ITEMS, |item, i, x, out| out[i % 8] += x[i]));
    all_fault(outcomes!(ITEMS, |item, i, x, out| out[i / x.len().min(64)] += x[i]));
    all_fault(outcomes!([64, 64], |item, i, x, out| out[item.global_id(1)] += x[i]));
    all_fault(outcomes!([64, 2], |item, i, x, out| out[i] *= 2));
    all_fault(outcomes!(ITEMS, |item, i, x, out| {
        let mut sum = out[0];
        for value in &x[..x.len() % 100] {
            sum += *value;
        }
        out[0] = sum;
    }));
}

#[test]
fn an_update_that_a_group_or_all_groups_make_is_a_fault() {
    all_fault(outcomes!(in_groups(), |item, i, x, out| out[item.group_id(0)] += x[i]));
    all_fault(outcomes!(in_groups(), |item, i, x, out| {
        let sum = item.group_sum(x[i]);
        if item.local_id(0) == 0 {
            out[0] += sum;
        }
    }));
    all_fault(outcomes!(in_groups(), |item, i, x, out| {
        let mut partial = item.local::<u32, 1>();
        partial[0] += x[i];
        item.barrier();
        out[i] = partial[0];
    }));
}

#[test]
fn an_update_that_only_some_items_make_is_right_or_a_fault() {
    let sum = outcomes!(ITEMS, |item, i, x, out| {
        if i < x.len() - 96 {
            out[0] += x[i];
        }
    });
    each_faults_or_gives(5 + 3 * 4000, sum);
    let greatest = outcomes!(ITEMS, |item, i, x, out| {
        let score = x[i] + (i as u32 * 37) % 4096;
        if score > out[0] {
            out[0] = score;
        }
    });
    each_faults_or_gives(3 + 4095, greatest);
    let but_the_first = outcomes!(ITEMS, |item, i, x, out| {
        if i > 0 {
            out[0] += x[i];
        }
    });
    each_faults_or_gives(5 + 3 * 4095, but_the_first);
    let rows = outcomes!(ITEMS, |item, i, x, out| {
        if i < x.len() - 96 {
            out[i / 64] += x[i];
        }
    });
    each_faults_or_gives(5 + 3 * 64, rows);
}

#[test]
fn what_loses_nothing_is_no_fault() {
    let flag = outcomes!(ITEMS, |item, i, x, out| {
        if x[i] == 3 {
            out[0] = 1;
        }
    });
    all_give(1, flag);
    all_give(7, outcomes!(ITEMS, |item, i, x, out| out[0] |= 2));
    all_give(8, outcomes!(ITEMS, |item, i, x, out| out[i / 64 * 64 + i % 64] += x[i]));
    all_give(8, outcomes!(ITEMS, |item, i, x, out| out[i / (x.len() - 4095)] += x[i]));
    let picked_by_data = outcomes!(ITEMS, |item, i, x, out| {
        if x[i] as usize * i == 21 {
            out[0] += 1;
            out[0] *= 2;
        }
    });
    all_give(12, picked_by_data);
    let in_turns = outcomes!(NdRange::new(64).group(64), |item, i, x, out| {
        for turn in 0..64 {
            if item.local_id(0) == turn {
                out[0] += x[i];
            }
            item.barrier();
        }
    });
    all_give(5 + 3 * 64, in_turns);
}

#[test]
fn neighbouring_fields_of_other_sizes_are_other_places() {
    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Summary {
        sum: f32,
        count: f32,
        mean: f64,
    }
    #[derive(KernelArgs)]
    struct Finish<'a>(&'a mut Summary);
    #[kernel]
    impl Kernel for Finish<'_> {
        fn run(&mut self, _: WorkItem) {
            if self.0.count > 0.0 {
                self.0.mean = self.0.sum as f64 / self.0.count as f64;
            }
        }
    }
    for device in devices() {
        let mut summary = Summary { sum: 9.0, count: 2.0, mean: 0.0 };
        on(&device).execute(&mut Finish(&mut summary), 1).unwrap();
        assert_eq!(summary.mean, 4.5, "on {device}");
    }
}

#[test]
fn an_item_that_updates_its_own_place_pays_nothing() {
    #[derive(KernelArgs)]
    struct Leak<'a>(&'a mut [f32]);
    #[kernel]
    impl Kernel for Leak<'_> {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            if self.0[i] < 0.0 {
                self.0[i] *= 0.01;
            }
        }
    }
    let source = kernite::opencl_source::<Leak>().unwrap();
    assert!(!source.contains("atomic"), "{source}");
}

#[test]
fn sequential_runs_groups_one_after_another() {
    #[derive(KernelArgs)]
    struct Total<'a>(&'a mut usize);
    #[kernel]
    impl Kernel for Total<'_> {
        fn run(&mut self, item: WorkItem) {
            let sum = item.group_sum(item.global_id(0));
            if item.local_id(0) == 0 {
                *self.0 += sum;
            }
        }
    }
    let mut total = 0;
    on(&Device::sequential()).execute(&mut Total(&mut total), in_groups()).unwrap();
    assert_eq!(total, (0..ITEMS).sum::<usize>());
}
