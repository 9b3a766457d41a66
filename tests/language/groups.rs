//! Group memory, collectives, atomics and the race checker.

use crate::every_device;
use crate::support::{assert_error, is_refused, on};
use kernite::prelude::*;
use kernite::{Atomic, ErrorKind, Integer, Number};

#[test]
fn collectives_follow_one_tree_in_groups_of_any_shape() {
    #[derive(KernelArgs)]
    struct Collect(Vec<f32>, Vec<[f32; 5]>);

    #[kernel]
    impl Kernel for Collect {
        fn run(&mut self, item: WorkItem) {
            let untouched = item.local::<f32, 3>();
            let i = item.global_id(1) * item.global_size(0) + item.global_id(0);
            let x = self.0[i];
            self.1[i] = [
                item.group_sum(x),
                item.group_min(x),
                item.group_max(x),
                item.group_prefix_sum(x),
                untouched[i % 3],
            ];
        }
    }

    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<f32> = (0..12 * 10).map(|_| random.f32().powi(9) - 0.1).collect();
    for group in [[1, 1], [12, 1], [3, 5], [12, 10]] {
        let results = every_device().into_iter().map(|device| {
            let mut kernel = Collect(values.clone(), vec![[1.0; 5]; values.len()]);
            on(&device).execute(&mut kernel, NdRange::new([12, 10]).group(group)).unwrap();
            kernel.1
        });
        let results: Vec<_> = results.collect();
        assert!(results.iter().all(|result| *result == results[0]), "groups of {group:?}");

        let first: Vec<f32> =
            (0..group[1]).flat_map(|y| values[12 * y..][..group[0]].to_vec()).collect();
        let [sum, least, greatest, before_last, zero] =
            results[0][12 * (group[1] - 1) + group[0] - 1];
        assert!(
            (sum - first.iter().sum::<f32>()).abs() < 1e-4
                && (sum - before_last - first[first.len() - 1]).abs() < 1e-4
        );
        assert_eq!(
            [least, greatest, zero],
            [
                first.iter().copied().fold(1.0, f32::min),
                first.iter().copied().fold(-1.0, f32::max),
                0.0
            ]
        );
    }
}

#[derive(KernelArgs)]
struct Tally<T: Atomic>(Vec<T>);

#[kernel]
impl<T: Atomic> Kernel for Tally<T> {
    fn run(&mut self, item: WorkItem) {
        let mut shared = item.local::<T, 1>();
        let value = (item.global_id(0) + 1).cast::<T>();
        atomic::add(&mut shared[0], value);
        atomic::sub(&mut self.0[1], T::ONE);
        atomic::min(&mut self.0[2], value);
        atomic::max(&mut self.0[3], value);
        // Whatever the order, the values swapped out and the one left are all the values.
        let old = atomic::swap(&mut self.0[4], value);
        atomic::add(&mut self.0[5], old);
        if atomic::compare_exchange(&mut self.0[6], T::ZERO, value) == T::ZERO {
            atomic::add(&mut self.0[7], T::ONE);
        }
        atomic::store(&mut self.0[8], T::ONE);
        item.barrier();
        if item.local_id(0) == 0 {
            atomic::add(&mut self.0[0], atomic::load(&shared[0]));
        }
    }
}

fn check_tally<T: Atomic>() {
    for device in every_device() {
        let mut kernel = Tally([0, 100, 50, 50, 0, 0, 0, 0, 0].map(Number::cast).into());
        if is_refused(&device, on(&device).execute(&mut kernel, NdRange::new(96).group(32))) {
            continue;
        }
        let t: Vec<T> = kernel.0;
        let expected = [4656, 4, 1, 96, 4656, 1, 1].map(Number::cast::<T>);
        assert_eq!([t[0], t[1], t[2], t[3], t[4] + t[5], t[7], t[8]], expected, "on {device}");
    }
}

#[test]
fn atomics_are_exact_for_every_type() {
    check_tally::<i32>();
    check_tally::<u64>();
    check_tally::<f32>();
    check_tally::<f64>();
}

#[derive(KernelArgs)]
struct Bits<'a, T: Atomic + Integer>(&'a mut [T; 3]);

#[kernel]
impl<T: Atomic + Integer> Kernel for Bits<'_, T> {
    fn run(&mut self, item: WorkItem) {
        let bit = T::ONE << (T::BITS - 1 - item.global_id(0) as u32 % 3);
        atomic::or(&mut self.0[0], bit);
        atomic::and(&mut self.0[1], !bit);
        atomic::xor(&mut self.0[2], bit);
    }
}

#[test]
fn bitwise_atomics_reach_the_top_bits() {
    for device in every_device() {
        let (mut narrow, mut wide) = ([0, u32::MAX, 0], [0, -1_i64, 0]);
        on(&device).execute(&mut Bits(&mut narrow), 4).unwrap();
        if is_refused(&device, on(&device).execute(&mut Bits(&mut wide), 4)) {
            continue;
        }
        assert_eq!(
            (narrow, wide),
            ([7 << 29, !(7 << 29), 3 << 29], [7 << 61, !(7 << 61), 3 << 61]),
            "on {device}"
        );
    }
}

#[derive(KernelArgs)]
struct Rotate<'a> {
    wait: bool,
    cells: &'a mut [u32],
}

#[kernel]
impl Kernel for Rotate<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut tile = item.local_slice::<u32>(item.group_size(0));
        tile[item.local_id(0)] = self.cells[item.global_id(0)];
        if self.wait {
            item.barrier();
        }
        self.cells[item.global_id(0)] = tile[(item.local_id(0) + 1) % tile.len()];
    }
}

#[test]
fn the_race_checker_names_the_memory_the_index_and_both_items() {
    let (checker, range, mut cells) =
        (on(&Device::race_checker()), NdRange::new(2).group(2), [1, 2]);
    checker.execute(&mut Rotate { wait: true, cells: &mut cells }, range).unwrap();
    assert_eq!(cells, [2, 1]);
    let result = checker.execute(&mut Rotate { wait: false, cells: &mut cells }, range);
    assert_error(result, ErrorKind::KernelFault, &["`tile[1]`", "[0, 0, 0]", "[1, 0, 0]"]);
}

#[test]
fn a_kernel_that_uses_its_group_needs_one() {
    for device in every_device() {
        let result = on(&device).execute(&mut Rotate { wait: true, cells: &mut [0; 4] }, 4);
        assert_error(result, ErrorKind::InvalidRange, &["group"]);
    }
}

#[test]
fn a_length_of_group_memory_that_faults_touches_no_memory() {
    #[derive(KernelArgs)]
    struct Share(usize, Vec<u64>);

    #[kernel]
    impl Kernel for Share {
        fn run(&mut self, item: WorkItem) {
            let tile = item.local_slice::<u64>(item.group_size(0) / self.0);
            self.1[item.global_id(0)] = tile[0];
        }
    }

    for device in every_device() {
        let result = on(&device).execute(&mut Share(0, vec![1; 4]), NdRange::new(4).group(4));
        assert_error(result, ErrorKind::KernelFault, &["attempt to divide by zero"]);
    }
}

#[test]
fn a_voting_group_resumes_inside_loops_that_may_pass_no_barrier() {
    #[derive(KernelArgs)]
    struct Meet(Vec<u32>);

    #[kernel]
    impl Kernel for Meet {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            // The whole group has the same, which only the data shows.
            let turns = self.0[i];
            for outer in 0..turns {
                for inner in 0..outer {
                    if inner % 2 == 0 {
                        self.0[i] += item.group_sum(1);
                    }
                }
            }
        }
    }

    for device in every_device() {
        let mut kernel = Meet((0..240).map(|i| i / 48).collect());
        on(&device).execute(&mut kernel, NdRange::new(240).group(48)).unwrap();
        let expected = [0, 1, 2 + 48, 3 + 2 * 48, 4 + 4 * 48].map(|total| [total; 48]);
        assert_eq!(kernel.0, expected.as_flattened(), "on {device}");
    }
}

/// PoCL takes every item the way of the first in the code after such a loop, and before version 6
/// runs the first item twice in a group that is one item wide.
#[test]
fn items_part_after_a_loop_with_barriers_in_groups_of_any_shape() {
    #[derive(KernelArgs)]
    struct Spread<'a>(&'a [u32], &'a mut [u32]);

    #[kernel]
    impl Kernel for Spread<'_> {
        fn run(&mut self, item: WorkItem) {
            let mut row = item.local::<u32, 16>();
            let lane = item.local_id(0) + item.local_id(1);
            let (mut inner, mut value) = (false, 0);
            for round in 0..self.0.len() % 4 + 3 {
                inner = lane > round;
                if inner {
                    value = row[(lane - 1) % 16] + 1;
                }
                item.barrier();
                if round == 2 {
                    break;
                }
                row[lane % 16] = value;
                item.barrier();
            }
            let i = item.global_id(0) + item.global_id(1);
            self.1[i] += 10;
            if inner {
                self.1[self.0[i] as usize] += value;
            }
        }
    }

    let places = Vec::from_iter(0..32);
    let expected = Vec::from_iter((0..32).map(|i| if i % 16 < 3 { 10 } else { 13 }));
    for (size, group) in [([32, 1], [16, 1]), ([1, 32], [1, 16])] {
        for device in every_device() {
            let mut out = vec![0; 32];
            let range = NdRange::new(size).group(group);
            on(&device).execute(&mut Spread(&places, &mut out), range).unwrap();
            assert_eq!(out, expected, "in groups of {group:?} on {device}");
        }
    }
}
