//! The OpenCL C that users read. `INSTA_UPDATE=always` rewrites the snapshots.

use kernite::opencl_source;
use kernite::prelude::*;

#[derive(KernelArgs)]
struct Smooth<'a> {
    weights: [f32; 3],
    limit: f32,
    samples: &'a [f32],
    smoothed: &'a mut [f32],
}

#[kernel]
fn squash(value: f32, limit: f32) -> f32 {
    if value.abs() > limit { limit.copysign(value) } else { value * 0.1 }
}

#[kernel]
impl Kernel for Smooth<'_> {
    fn run(&mut self, item: WorkItem) {
        let centre = item.global_id(0);
        let mut sum = 0.0;
        for tap in 0..3 {
            let at = (centre + tap).saturating_sub(1).min(self.samples.len() - 1);
            sum += self.samples[at] * if tap == 1 { self.weights[1] } else { self.weights[0] };
        }
        self.smoothed[centre] = squash(sum, self.limit);
    }
}

#[derive(KernelArgs)]
struct Count<'a> {
    keys: &'a [u32],
    counts: &'a mut [u32],
}

#[kernel]
impl Kernel for Count<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut bins = item.local::<u32, 16>();
        let key = self.keys[item.global_id(0)];
        atomic::add(&mut bins[key as usize], 1);
        item.barrier();
        let lane = item.local_id(0);
        if lane < bins.len() {
            atomic::add(&mut self.counts[lane], bins[lane]);
        }
    }
}

#[test]
fn it_keeps_the_users_names_and_drops_provable_checks() {
    insta::assert_snapshot!("smooth", opencl_source::<Smooth>().unwrap());
}

#[test]
fn a_fault_before_a_barrier_makes_the_group_vote() {
    insta::assert_snapshot!("count", opencl_source::<Count>().unwrap());
}
