//! Sub-groups are 32 consecutive items on every device, and each may go its own way.

use kernite::prelude::*;
use kernite::{ErrorKind, Result, Subgroup};

fn devices() -> impl Iterator<Item = Device> {
    crate::support::devices().into_iter().chain([Device::race_checker()])
}

#[kernel]
fn noise(i: usize) -> i32 {
    (i as i32 + 1).wrapping_mul(0x2545_f491) >> 12
}

#[derive(KernelArgs)]
struct Each<'a>(&'a mut [[i32; 10]]);

#[kernel]
impl Kernel for Each<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut shared = item.local::<i32, 96>();
        let (sub, i) = (item.subgroup(), item.global_id(1) * 24 + item.global_id(0));
        let (id, lane, v) = (sub.id(), sub.lane(), noise(i));
        shared[id * Subgroup::SIZE + lane] = v;
        sub.barrier();
        let mirrored = shared[id * Subgroup::SIZE + 31 - lane];
        let ([a, b], votes) = (sub.shuffle([v as i64, 1], 5 * lane + 3), sub.ballot(v < 0) as i32);
        let (low, high, before) = (sub.min(v), sub.max(v as f32) as i32, sub.prefix_sum(v));
        let (id, lane, sum) = (id as i32, lane as i32, sub.sum(v));
        self.0[i] = [id, lane, mirrored, a as i32, b as i32, votes, sum, low, high, before];
    }
}

#[test]
fn each_operation_in_groups_whose_rows_are_not_32_wide() -> Result<()> {
    for device in devices() {
        let (mut seen, range) = ([[0; 10]; 24 * 16], NdRange::new([24, 16]).group([12, 8]));
        Executor::on(device.clone()).execute(&mut Each(&mut seen), range)?;
        for (i, seen) in seen.into_iter().enumerate() {
            let (y, x) = (i / 24, i % 24);
            let (corner, local) = (y / 8 * 8 * 24 + x / 12 * 12, y % 8 * 12 + x % 12);
            let (id, lane) = (local / 32, local % 32);
            let v = Vec::from_iter((id * 32..id * 32 + 32).map(|k| corner + k / 12 * 24 + k % 12));
            let v = Vec::from_iter(v.into_iter().map(noise));
            let votes = (0..32).fold(0, |votes, k| votes | ((v[k] < 0) as i32) << k);
            let moved = [id as i32, lane as i32, v[31 - lane], v[(5 * lane + 3) % 32], 1, votes];
            let (low, high) = (*v.iter().min().unwrap(), *v.iter().max().unwrap());
            let combined = [v.iter().sum(), low, high, v[..lane].iter().sum()];
            assert_eq!(seen[..], [&moved[..], &combined].concat(), "item {i} on {device}");
        }
    }
    Ok(())
}

/// A sub-group for each row, which goes round once for every 32 entries. Then the group meets.
#[derive(KernelArgs)]
struct Sparse<'a> {
    starts: &'a [usize],
    entries: &'a [[i32; 2]],
    x: &'a [i32],
    y: &'a mut [[i32; 2]],
}

#[kernel]
impl Kernel for Sparse<'_> {
    fn run(&mut self, item: WorkItem) {
        let (sub, row) = (item.subgroup(), item.global_id(0) / Subgroup::SIZE);
        let (lane, end, mut sum) = (sub.lane(), self.starts[row + 1], 0);
        for first in (self.starts[row]..end).step_by(Subgroup::SIZE) {
            let [column, a] = if first + lane < end { self.entries[first + lane] } else { [0, 0] };
            sum += sub.sum(a * self.x[column as usize]);
        }
        let of_group = item.group_sum(if lane == 0 { sum } else { 0 });
        if lane == 31 {
            self.y[row] = [sum, of_group];
        }
    }
}

#[test]
fn sub_groups_of_one_group_loop_different_numbers_of_times() -> Result<()> {
    let starts = &[0, 0, 1, 33, 66, 400, 400, 431, 495, 495, 495, 495, 495, 700, 705, 802, 1000];
    let entries = &Vec::from_iter((0..1000).map(|k| [noise(k).rem_euclid(50), noise(k * k) % 99]));
    let x = &Vec::from_iter((0..50).map(|i| noise(i) % 1000));
    let dot = |a: usize, b| entries[a..b].iter().map(|e: &[_; 2]| e[1] * x[e[0] as usize]).sum();
    let of_four = |row: usize| dot(starts[row / 4 * 4], starts[row / 4 * 4 + 4]);
    let want: [[i32; 2]; 16] = std::array::from_fn(|r| [dot(starts[r], starts[r + 1]), of_four(r)]);
    for device in devices() {
        let (mut y, range) = ([[-1; 2]; 16], NdRange::new(16 * 32).group(128));
        Executor::on(device.clone())
            .execute(&mut Sparse { starts, entries, x, y: &mut y }, range)?;
        assert_eq!(y, want, "{device}");
    }
    Ok(())
}

/// Keeps the squares, with one atomic for each sub-group that has any.
#[derive(KernelArgs)]
struct Compact<'a>(&'a mut u32, &'a mut [u32]);

#[kernel]
fn reserve(sub: Subgroup, leader: usize, next: &mut u32, count: u32) -> u32 {
    sub.shuffle(if sub.lane() == leader { atomic::add(next, count) } else { 0 }, leader)
}

#[kernel]
impl Kernel for Compact<'_> {
    fn run(&mut self, item: WorkItem) {
        let (sub, n) = (item.subgroup(), item.global_id(0) as u32);
        let (lane, keep) = (sub.lane() as u32, n.isqrt().pow(2) == n);
        let votes = sub.ballot(keep);
        if votes == 0 {
            return;
        }
        let base = reserve(sub, votes.trailing_zeros() as usize, self.0, votes.count_ones());
        if keep {
            self.1[(base + (votes & ((1u32 << lane) - 1)).count_ones()) as usize] = n;
        }
    }
}

#[test]
fn a_ballot_compacts() -> Result<()> {
    for device in devices() {
        let (mut count, mut kept, range) = (0, [0; 40], NdRange::new(1600).group(64));
        Executor::on(device.clone()).execute(&mut Compact(&mut count, &mut kept), range)?;
        kept.sort();
        assert_eq!((count, kept), (40, std::array::from_fn(|n| (n * n) as u32)), "{device}");
    }
    Ok(())
}

/// Case 0 compares the trees of a sub-group and a group. In the others some lanes stay away.
#[derive(KernelArgs)]
struct Cases<'a>(u32, &'a mut [bool]);

#[kernel]
impl Kernel for Cases<'_> {
    fn run(&mut self, item: WorkItem) {
        let (sub, i) = (item.subgroup(), item.global_id(0));
        let v = 1.0 / noise(i) as f32;
        match self.0 {
            0 => {
                let own = [sub.sum(v), sub.prefix_sum(v)];
                self.1[i] = own == [item.group_sum(v), item.group_prefix_sum(v)];
            }
            1 if i != 77 => self.1[i] = sub.ballot(v > 0.0) > 9,
            2 if i % 2 == 0 => self.1[i] = sub.sum(v) > 0.0,
            2 => self.1[i] = sub.shuffle(v, 1) > 0.0,
            3 => {
                for _ in 0..=i / 100 {
                    sub.barrier();
                }
            }
            _ => {}
        }
    }
}

#[test]
fn partial_attendance_is_a_fault_and_sums_follow_the_groups_tree() -> Result<()> {
    for device in devices() {
        let (on, mut same) = (Executor::on(device.clone()), [false; 192]);
        let mut kind = |case, range| on.execute(&mut Cases(case, &mut same), range).err().unwrap();
        let range = NdRange::new(192);
        for case in 1..=3 {
            assert_eq!(kind(case, range.group(64)).kind(), ErrorKind::KernelFault, "{device}");
        }
        for range in [range, range.group(16), range.group(48)] {
            assert_eq!(kind(0, range).kind(), ErrorKind::InvalidRange, "{range:?} on {device}");
        }
        same.fill(false);
        on.execute(&mut Cases(0, &mut same), range.group(32))?;
        assert_eq!(same, [true; 192], "{device}");
    }
    Ok(())
}

/// Each item reads what another has written, with a sub-group's barrier between if it `waits`.
#[kernel(struct Swap)]
fn swap(item: WorkItem, waits: bool, distance: usize, seen: &mut [usize]) {
    let (mut shared, i) = (item.local::<usize, 64>(), item.global_id(0));
    shared[i] = i;
    if waits {
        item.subgroup().barrier();
    }
    seen[i] = shared[i ^ distance];
}

#[test]
fn the_race_checker_lets_a_barrier_order_only_its_own_sub_group() {
    for (waits, distance, is_race) in [(true, 1, false), (false, 1, true), (true, 32, true)] {
        let (mut seen, range) = ([0; 64], NdRange::new(64).group(64));
        let kernel = &mut Swap { waits, distance, seen: &mut seen };
        match Executor::on(Device::race_checker()).execute(kernel, range) {
            Ok(_) => assert!(!is_race && seen == std::array::from_fn(|i| i ^ distance)),
            Err(error) => assert!(is_race && error.to_string().contains("race"), "{error}"),
        }
    }
}
