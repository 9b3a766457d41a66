//! Ranges so large that an OpenCL device gives each thread several items, and the proofs that a
//! launch's sizes allow.

use crate::support::{assert_error, devices, on, opencl};
use kernite::ErrorKind;
use kernite::prelude::*;

const SIDE: usize = 1024;

/// Runs the kernel on every OpenCL device, and compares its output with that on the CPU.
fn check<K: Kernel>(make: impl Fn() -> K, output: fn(K) -> Vec<f32>, range: NdRange) {
    let run = |device: &Device| {
        let mut kernel = make();
        on(device).execute(&mut kernel, range).unwrap();
        output(kernel)
    };
    let expected = run(&Device::cpu());
    for device in devices().iter().filter(|device| device.is_opencl()) {
        assert!(run(device) == expected, "{range:?} on {device}");
    }
}

fn noise(len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..len).map(|_| random.f32() - 0.3).collect()
}

#[test]
fn a_stencil_with_a_branch_and_a_loop() {
    #[derive(KernelArgs)]
    struct Stencil(usize, Vec<f32>, Vec<f32>);

    #[kernel]
    impl Kernel for Stencil {
        fn run(&mut self, item: WorkItem) {
            let (x, y, width) = (item.global_id(0), item.global_id(1), item.global_size(0));
            let mut sum = 0.0;
            for dy in 0..self.0 {
                sum += self.1[(y + dy).min(item.global_size(1) - 1) * width + x] * self.1[dy];
            }
            if sum > 0.0 {
                self.2[y * width + x] += sum;
            }
        }
    }

    for size in [[SIDE + 1, SIDE], [SIDE, SIDE + 2]] {
        check(
            || Stencil(3, noise(size[0] * size[1]), noise(size[0] * size[1])),
            |kernel| kernel.2,
            size.into(),
        );
    }
}

#[test]
fn group_memory_and_a_reduction() {
    #[derive(KernelArgs)]
    struct Mirror<const REDUCES: bool>(Vec<f32>);

    #[kernel]
    impl<const REDUCES: bool> Kernel for Mirror<REDUCES> {
        fn run(&mut self, item: WorkItem) {
            let mut tile = item.local_slice::<f32>(item.group_size(0));
            let (i, lane) = (item.global_id(0), item.local_id(0));
            tile[lane] = self.0[i];
            item.barrier();
            let mirrored = tile[item.group_size(0) - 1 - lane];
            self.0[i] = mirrored + if REDUCES { item.group_sum(mirrored) } else { lane as f32 };
        }
    }

    for group in [256, 192] {
        let (len, range) = (6144 * group, NdRange::new(6144 * group).group(group));
        check(|| Mirror::<false>(noise(len)), |kernel| kernel.0, range);
        check(|| Mirror::<true>(noise(len)), |kernel| kernel.0, range);
    }
}

#[derive(KernelArgs)]
struct Fill<'a> {
    limit: usize,
    offset: usize,
    pairs: &'a mut [u32],
}

#[kernel]
impl Kernel for Fill<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        if i < self.limit {
            self.pairs[2 * i + self.offset] = 1;
            self.pairs[2 * i + 1] = 2;
        }
    }
}

#[test]
fn a_field_is_not_uploaded_only_if_this_launch_overwrites_it_whole() {
    let Some(device) = opencl() else { return };
    for (items, limit, offset, expected) in [
        (2, 2, 0, [1, 2, 1, 2]),
        (2, 1, 0, [1, 2, 9, 9]),
        (1, 2, 0, [1, 2, 9, 9]),
        (2, 2, 1, [9, 2, 9, 2]),
    ] {
        let mut pairs = [9; 4];
        let report =
            on(&device).execute(&mut Fill { limit, offset, pairs: &mut pairs }, items).unwrap();
        assert_eq!((pairs, report.bytes_uploaded() == 0), (expected, !expected.contains(&9)));
    }
}

#[test]
fn a_check_that_one_launch_proved_needless_is_back_for_the_next() {
    for device in devices() {
        let run =
            |offset| on(&device).execute(&mut Fill { limit: 64, offset, pairs: &mut [0; 128] }, 64);
        for offset in [2, 1 << 32, usize::MAX - 200] {
            run(0).unwrap();
            assert_error(run(offset), ErrorKind::KernelFault, &["the len is 128"]);
        }
    }
}
