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

#[test]
fn a_load_that_could_race_is_read_once_if_a_branch_depends_on_it() {
    #[derive(KernelArgs)]
    struct Clear(Vec<u32>);
    #[kernel]
    impl Kernel for Clear {
        fn run(&mut self, item: WorkItem) {
            let count = self.0[item.global_id(0)];
            if count <= 8 {
                self.0[0] = 0;
            }
        }
    }
    assert!(opencl_source::<Clear>().unwrap().contains("volatile global uint"));
}

#[test]
fn a_bool_becomes_a_float_by_a_choice() {
    #[derive(KernelArgs)]
    struct Bits(Vec<u32>);
    #[kernel]
    impl Kernel for Bits {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] = ((item.global_id(0) == 1) as u8 as f32).to_bits();
        }
    }
    assert!(opencl_source::<Bits>().unwrap().contains("? 1.0f : 0.0f"));
    for device in crate::every_device() {
        let mut kernel = Bits(vec![7; 2]);
        crate::support::on(&device).execute(&mut kernel, 2).unwrap();
        assert_eq!(kernel.0, [0, 0x3f80_0000], "on {device}");
    }
}

#[test]
fn only_eight_tables_are_constant_and_none_that_items_read_at_different_places() {
    #[derive(KernelArgs)]
    struct Chain<const STEP: u32>(Vec<u32>, u32);
    #[kernel]
    fn step<const N: u32>(x: u32) -> u32 {
        let table = const { &[N, 3 * N + 1, 7 * N, N + 2, 5, 11 * N, N + 9, 0] };
        table[x as usize % 8]
    }
    #[kernel]
    fn chain(x: u32) -> u32 {
        step::<1>(x)
            + step::<2>(x)
            + step::<3>(x)
            + step::<4>(x)
            + step::<5>(x)
            + step::<6>(x)
            + step::<7>(x)
            + step::<8>(x)
            + step::<9>(x)
            + step::<10>(x)
    }
    #[kernel]
    impl<const STEP: u32> Kernel for Chain<STEP> {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] = chain(STEP * item.global_id(0) as u32 + self.1);
        }
    }
    fn check<const STEP: u32>(constant: usize) {
        let source = opencl_source::<Chain<STEP>>().unwrap();
        assert_eq!(source.matches("constant uint").count(), constant);
        for device in crate::every_device() {
            let mut kernel = Chain::<STEP>(vec![0; 8], 3);
            crate::support::on(&device).execute(&mut kernel, 8).unwrap();
            assert_eq!(
                kernel.0,
                Vec::from_iter((0..8).map(|i| chain(STEP * i + 3))),
                "on {device}"
            );
        }
    }
    check::<0>(8);
    check::<1>(0);
}

#[test]
fn a_field_with_many_accesses_is_passed_as_vectors_of_its_own_scalar() {
    #[derive(KernelArgs)]
    struct Reverse<T: Element>(Vec<[T; 4]>);
    #[kernel]
    impl<T: Element> Kernel for Reverse<T> {
        fn run(&mut self, item: WorkItem) {
            let [a, b, c, d] = self.0[item.global_id(0)];
            self.0[item.global_id(0)] = [d, c, b, a];
        }
    }
    fn check<T: Element + PartialEq>(vector: &str, [a, b]: [T; 2]) {
        let source = opencl_source::<Reverse<T>>().unwrap();
        assert!(source.contains(&format!("global {vector} *restrict")), "{source}");
        for device in crate::every_device() {
            // An odd count, so that narrow scalars do not fill their last vector.
            let mut kernel = Reverse(vec![[a, a, a, b]; 3]);
            crate::support::on(&device).execute(&mut kernel, 3).unwrap();
            assert!(kernel.0 == [[b, a, a, a]; 3], "{vector} on {device}");
        }
    }
    check("uchar16", [true, false]);
    check("short8", [1_i16, -2]);
    check("float4", [1.5_f32, -2.0]);
    check("double2", [1.5_f64, -2.0]);
    check("ulong2", [1, usize::MAX]);
}
