//! The ways of GPUs that the tests have not met, faked by changing the driver's answers.
#![cfg(target_os = "linux")]

mod shim;
mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, Stage};
use support::{assert_error, on, opencl};

// The numbers of OpenCL's queries.
const TYPE: u32 = 0x1000;
const MAX_WORK_GROUP_SIZE: u32 = 0x1004;
const MAX_PARAMETER_SIZE: u32 = 0x1017;
const SINGLE_FP_CONFIG: u32 = 0x101B;
const EXTENSIONS: u32 = 0x1030;
const PCI_BUS_INFO: u32 = 0x410F;

fn answer_number(query: u32, number: u64) {
    shim::answer(query, number.to_ne_bytes());
}

fn pretend_gpu() {
    answer_number(TYPE, 4);
}

#[kernel(struct Churn)]
fn churn(item: WorkItem, rounds: u32, values: &mut Buffer<u32>) {
    for _ in 0..rounds {
        let i = item.global_id(0);
        values[i] = values[i].wrapping_mul(values[i] | 3) ^ item.group_id(0) as u32;
    }
}

/// Runs `Churn`, and compares it with the CPU's.
fn churned(executor: &Executor, rounds: u32, len: usize) -> kernite::ProfileReport {
    let [mut got, mut expected] = [(); 2].map(|()| Buffer::from(Vec::from_iter(0..len as u32)));
    let range = NdRange::new(len).group(64);
    on(&Device::cpu()).execute(&mut Churn { rounds, values: &mut expected }, range).unwrap();
    let report = executor.execute(&mut Churn { rounds, values: &mut got }, range).unwrap();
    assert!(got.read().unwrap() == expected.read().unwrap());
    report
}

#[test]
fn a_device_without_subnormals_runs_a_strict_kernel_and_says_what_that_costs() {
    #[kernel(struct Strict)]
    fn strict(item: WorkItem, x: &mut [f32]) {
        x[item.global_id(0)] = (0..500).fold(x[item.global_id(0)], |x, _| x * 0.5 + x * 0.5);
    }
    #[kernel(struct Relaxed, relaxed_math)]
    fn relaxed(item: WorkItem, x: &mut [f32]) {
        strict(item, x);
    }
    shim::behind(|| {
        answer_number(SINGLE_FP_CONFIG, 0b110);
        let (executor, x) = (on(&opencl().unwrap()), &mut vec![1.0; 1 << 19]);
        x[7] = f32::from_bits(6);
        let is_advised =
            || executor.registry().snapshot().advice().concat().contains("relaxed_math");
        executor.execute(&mut Strict { x }, NdRange::new(1 << 19).passes(20)).unwrap();
        assert!(x[7].to_bits() == 6 && is_advised(), "{}", executor.registry());
        assert!(
            executor.explain(&mut Strict { x }, 9).unwrap().to_string().contains("relaxed_math")
        );
        assert!(
            !executor.explain(&mut Relaxed { x }, 9).unwrap().to_string().contains("relaxed_math")
        );
    });
}

#[test]
fn a_card_with_memory_of_its_own_comes_first() {
    shim::behind(|| {
        pretend_gpu();
        shim::TWINS.set(true);
        shim::FIRST_IS_INTEGRATED.set(true);
        let all = Device::all();
        let first = all.iter().position(|device| device.name() == "integrated").unwrap();
        assert!(
            first > 0 && all[first..].iter().all(|it| it.name() == "integrated" || !it.is_opencl())
        );
    });
}

#[test]
fn a_card_under_two_drivers_counts_once() {
    shim::behind(|| {
        pretend_gpu();
        shim::SECOND_DRIVER.set(true);
        shim::answer(EXTENSIONS, "cl_khr_pci_bus_info");
        shim::answer(PCI_BUS_INFO, [0_u32, 3, 0, 0].map(u32::to_ne_bytes).as_flattened());
        assert_eq!(Device::all().iter().filter(|device| device.is_opencl()).count(), 1);
        assert!(Device::find("gpu:1").is_err());
        assert_ne!(Device::find("opencl:1").unwrap(), Device::find("gpu").unwrap());
    });
}

#[test]
fn counters_in_apples_ticks_are_scaled() {
    shim::behind(|| {
        shim::APPLE_TICKS.set(true);
        let executor = on(&opencl().unwrap());
        let reports = [(); 5].map(|()| churned(&executor, 2000, 1 << 14));
        let share = |it: &kernite::ProfileReport| {
            it.time(Stage::Kernel).div_duration_f64(it.execution_time())
        };
        assert!(reports.iter().all(|report| report.has_device_counters()));
        // Unscaled, no kernel could take more than a 41st of its call.
        assert!(reports.iter().any(|report| share(report) > 0.03), "{}", reports[4]);
    });
}

#[test]
fn a_long_launch_under_a_watchdog_is_cut_up_until_it_is_known_to_be_short() {
    shim::behind(|| {
        pretend_gpu();
        shim::answer(EXTENSIONS, "cl_khr_byte_addressable_store");
        let executor = on(&opencl().unwrap());
        let launches = |rounds| shim::LAUNCHES.growth(|| _ = churned(&executor, rounds, 1 << 21));
        assert!(launches(1) > 2);
        assert!((0..3).any(|_| launches(1) == 1));
        assert!(launches(2) > 2);
    });
}

#[test]
fn a_lost_context_is_made_anew() {
    shim::behind(|| {
        let executor = on(&opencl().unwrap());
        let [mut stranded, mut kept] = [(); 2].map(|()| Buffer::from(vec![1; 64]));
        let run = |values: &mut _| {
            executor.execute(&mut Churn { rounds: 1, values }, NdRange::new(64).group(64))
        };
        run(&mut stranded).and(run(&mut kept)).unwrap();
        assert_eq!(kept.read().unwrap(), [3; 64]);
        for (losses, expected) in [(1, 9), (2, 99)] {
            shim::LOSSES.set(losses);
            assert_error(run(&mut kept), ErrorKind::Driver, &["CL_OUT_OF_RESOURCES"]);
            assert!(run(&mut kept).unwrap().fallbacks().is_empty());
            assert_eq!(kept.read().unwrap(), [expected; 64]);
        }
        assert!(stranded.read().unwrap_err().to_string().contains("its contents are lost"));
    });
}

#[test]
fn a_group_of_1024_runs_on_256_threads() {
    #[kernel(struct Mix)]
    fn mix(item: WorkItem, values: &mut [f32]) {
        let (mut tile, own) =
            (item.local::<f32, 1024>(), item.local_id(1) * item.group_size(0) + item.local_id(0));
        let at = item.global_id(1) * item.global_size(0) + item.global_id(0);
        let mut recent = [0.0; 5];
        (0..own % 7).for_each(|k| recent[k * k % 5] += values[at]);
        tile[own] = recent[own % 5];
        item.barrier();
        let mixed =
            tile[1023 - own] + item.group_prefix_sum(tile[own]) + item.subgroup().sum(tile[own]);
        values[at] = mixed / item.group_max(mixed);
    }
    #[kernel(struct Plain)]
    fn plain(item: WorkItem, values: &mut [f32]) {
        values[item.global_id(0)] += 1.0;
    }
    shim::behind(|| {
        answer_number(MAX_WORK_GROUP_SIZE, 256);
        let (device, range) = (opencl().unwrap(), NdRange::new([64, 32]).group([32, 32]));
        assert_eq!(device.limits().max_group_size, 1024);
        let [got, expected] = [&device, &Device::cpu()].map(|device| {
            let mut values = Vec::from_iter((0..2048).map(|i| (i % 29) as f32 / 3.0));
            on(device).execute(&mut Mix { values: &mut values }, range).unwrap();
            on(device)
                .execute(&mut Plain { values: &mut values }, NdRange::new(2048).group(1024))
                .unwrap();
            values
        });
        assert_eq!(got, expected);
        let short = on(&device).execute(&mut Mix { values: &mut [0.0; 2047] }, range);
        assert_error(short, ErrorKind::KernelFault, &["[63, 31, 0]", "index is 2047"]);
    });
}

#[test]
fn inputs_past_the_room_for_parameters_travel_in_a_buffer() {
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Four<T: Element>(T, T, T, T);
    type Many = Four<Four<Four<[u8; 3]>>>;
    #[kernel]
    fn sum<T: Element>(four: Four<T>, of: impl Fn(T) -> u32) -> u32 {
        of(four.0) + 2 * of(four.1) + 3 * of(four.2) + 4 * of(four.3)
    }
    #[kernel(struct Total)]
    fn total(_: WorkItem, many: Many, result: &mut u32) {
        let bytes = |[a, b, c]: [u8; 3]| u32::from(a) + 5 * u32::from(b) + 7 * u32::from(c);
        *result = sum(many, |part| sum(part, |part| sum(part, bytes)));
    }
    shim::behind(|| {
        answer_number(MAX_PARAMETER_SIZE, 1024);
        fn four<T: Element>(mut next: impl FnMut() -> T) -> Four<T> {
            Four(next(), next(), next(), next())
        }
        let mut random = fastrand::Rng::with_seed(3);
        let many = four(|| four(|| four(|| [(); 3].map(|()| random.u8(..)))));
        let (executor, [mut got, mut expected]) = (on(&opencl().unwrap()), [0; 2]);
        executor.execute(&mut Total { many, result: &mut got }, 1).unwrap();
        on(&Device::sequential()).execute(&mut Total { many, result: &mut expected }, 1).unwrap();
        assert_eq!(got, expected);
        let explanation = executor.explain(&mut Total { many, result: &mut got }, 1).unwrap();
        let (parameters, _) = explanation.code().split_once('{').unwrap();
        assert!(parameters.matches(',').count() < 8, "{parameters}");
    });
}
