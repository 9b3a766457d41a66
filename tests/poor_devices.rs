//! Devices that lack something, faked by changing the driver's answers, and names of none.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod shim;
mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, OpenClSource, Primitives, ProfileRegistry, ProfileReport, Stage};
use support::{assert_error, devices, on, opencl};

// The numbers of OpenCL's queries.
const MAX_WORK_GROUP_SIZE: u32 = 0x1004;
const MAX_MEM_ALLOC_SIZE: u32 = 0x1010;
const SINGLE_FP_CONFIG: u32 = 0x101B;
const LOCAL_MEM_SIZE: u32 = 0x1023;
const DRIVER_VERSION: u32 = 0x102D;
const VERSION: u32 = 0x102F;
const EXTENSIONS: u32 = 0x1030;
const KERNEL_WORK_GROUP_SIZE: u32 = 0x11B0;
const KERNEL_LOCAL_MEM_SIZE: u32 = 0x11B2;
const PROFILING_COMMAND_END: u32 = 0x1283;

#[derive(KernelArgs)]
struct Add<T: kernite::Number> {
    x: Vec<T>,
    y: Vec<T>,
}

#[kernel]
impl<T: kernite::Number> Kernel for Add<T> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] = self.y[i] + self.x[i];
    }
}

#[derive(KernelArgs)]
struct Double(Vec<f32>);

#[kernel]
impl Kernel for Double {
    fn run(&mut self, item: WorkItem) {
        self.0[item.global_id(0)] *= 2.0;
    }
}

fn answer_number(query: u32, number: u64) {
    shim::answer(query, number.to_ne_bytes());
}

fn with_fallback() -> Executor {
    let devices = [opencl().unwrap(), Device::cpu()];
    Executor::with_devices(devices).with_registry(ProfileRegistry::new())
}

/// `[1, 2] + [2, 3]`, repeated to fill the range.
fn add(executor: &Executor, range: impl Into<NdRange>) -> kernite::Result<ProfileReport> {
    let range = range.into();
    let pairs = |pair: [u32; 2]| pair.repeat(range.size(0) / 2);
    let mut add = Add { x: pairs([1, 2]), y: pairs([2, 3]) };
    let result = executor.execute(&mut add, range);
    assert!(add.y == pairs(if result.is_ok() { [3, 5] } else { [2, 3] }), "{result:?}");
    result
}

#[track_caller]
fn assert_fell_back(report: &ProfileReport, words: &[&str]) {
    let [fallback] = report.fallbacks() else { panic!("{report}") };
    assert_eq!(report.device(), Device::cpu().as_ref());
    assert!(words.iter().all(|word| fallback.to_string().contains(word)), "{fallback}");
}

#[track_caller]
fn assert_stayed(report: &ProfileReport) {
    assert_eq!((report.device(), report.fallbacks().len()), (opencl().unwrap().as_ref(), 0));
}

#[test]
fn without_f64_only_the_kernels_that_need_it_leave() {
    shim::behind(|| {
        shim::answer(EXTENSIONS, "cl_khr_byte_addressable_store");
        let tiny = 1.0 / (1_u64 << 40) as f64;
        let mut add = Add { x: vec![tiny], y: vec![1.0] };
        assert_fell_back(&with_fallback().execute(&mut add, 1).unwrap(), &["f64"]);
        assert_eq!(add.y[0] - 1.0, tiny);

        let mut double = Double(vec![1.5]);
        assert_stayed(&with_fallback().execute(&mut double, 1).unwrap());
        assert_eq!(double.0, [3.0]);
    });
}

#[test]
fn without_infinities_only_fast_math_stays() {
    #[derive(KernelArgs)]
    struct Fast(Vec<f32>);
    #[kernel(fast_math)]
    impl Kernel for Fast {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] /= 2.0;
        }
    }
    shim::behind(|| {
        answer_number(SINGLE_FP_CONFIG, 0b101);
        let mut double = Double(vec![f32::from_bits(1)]);
        let alone = on(&opencl().unwrap()).execute(&mut double, 1);
        assert_error(alone, ErrorKind::Unsupported, &["infinities", "fast_math"]);
        assert_fell_back(&with_fallback().execute(&mut double, 1).unwrap(), &["infinities"]);
        assert_eq!(double.0[0].to_bits(), 2);
        assert_stayed(&with_fallback().execute(&mut Fast(vec![1.0]), 1).unwrap());
        assert_stayed(&add(&with_fallback(), 2).unwrap());
    });
}

#[test]
fn the_second_device_serves_when_the_first_gets_no_context() {
    shim::behind(|| {
        shim::TWINS.set(true);
        shim::FIRST_TWIN_HAS_NO_CONTEXT.set(true);
        let twins = ["opencl:0", "opencl:1"].map(|name| Device::find(name).unwrap());
        let executor = Executor::with_devices(twins.clone()).with_registry(ProfileRegistry::new());
        let report = add(&executor, 2).unwrap();
        assert_eq!(report.device(), twins[1].as_ref());
        assert!(report.fallbacks()[0].to_string().contains("clCreateContext"), "{report}");
        let profile = executor.registry().profile::<Add<u32>>();
        assert_eq!((profile.count(), profile.failures(), profile.devices().len()), (1, 0, 1));
    });
}

#[test]
fn two_devices_of_one_name_keep_their_own_profiles() {
    shim::behind(|| {
        shim::TWINS.set(true);
        let twins = ["opencl:0", "opencl:1"].map(|name| Device::find(name).unwrap());
        assert!(twins[0].name() == twins[1].name() && twins[0] != twins[1]);
        let registry = ProfileRegistry::new();
        for twin in [0, 1, 1] {
            add(&Executor::on(twins[twin].clone()).with_registry(registry.clone()), 2).unwrap();
        }
        let profile = registry.profile::<Add<u32>>();
        assert_eq!(twins.map(|twin| profile.device_profile(twin).unwrap().count()), [1, 2]);
    });
}

#[test]
fn an_empty_platform_and_odd_versions_hide_nothing() {
    shim::behind(|| {
        shim::EMPTY_PLATFORM.set(true);
        shim::answer(VERSION, "OpenCL 2.1-beta");
        shim::answer(DRIVER_VERSION, b"\xff\xfe \0\0");
        assert_stayed(&add(&with_fallback(), 2).unwrap());
        let error = Device::find("radeon").unwrap_err();
        assert!(error.to_string().contains("RUSTICL_ENABLE"), "{error}");
    });
}

#[test]
fn a_child_process_inherits_the_whole_list_of_drivers() {
    const LIST: &str = "OCL_ICD_FILENAMES";
    if shim::is_loaded() {
        let given = std::env::var(LIST).unwrap();
        shim::SPLITS_DRIVERS.set(true);
        Device::all();
        let child = std::process::Command::new("printenv").arg(LIST).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&child.stdout).trim_end(), given);
    } else if let Some(shim) = shim::Shim::build() {
        shim.rerun(&[(LIST, "libfirst.so:libsecond.so:libthird.so")]);
    }
}

#[test]
fn a_driver_before_opencl_1_2_is_left_out_with_the_reason() {
    shim::behind(|| {
        shim::answer(VERSION, "OpenCL 1.1 Mesa");
        let error = Device::find("opencl").unwrap_err();
        assert!(error.to_string().contains("is only OpenCL 1.1"), "{error}");
    });
}

#[test]
fn data_past_the_largest_allocation_leaves_with_both_sizes() {
    shim::behind(|| {
        answer_number(MAX_MEM_ALLOC_SIZE, 1 << 20);
        let sizes = ["2097152", "1048576"];
        assert_error(add(&on(&opencl().unwrap()), 1 << 19), ErrorKind::OutOfMemory, &sizes);
        for _ in 0..5 {
            assert_fell_back(&add(&with_fallback(), 1 << 19).unwrap(), &sizes);
        }
        assert_stayed(&add(&with_fallback(), 1 << 18).unwrap());
    });
}

fn check_group_limit_of_8(query: u32) {
    #[kernel(struct Number)]
    fn number(item: WorkItem, ids: &mut [usize]) {
        ids[item.global_id(0)] = item.local_id(0);
    }
    let number = |group| {
        with_fallback().execute(&mut Number { ids: &mut [0; 64] }, NdRange::new(64).group(group))
    };
    answer_number(query, 8);
    assert_stayed(&add(&with_fallback(), 1010).unwrap());
    assert_stayed(&add(&with_fallback(), NdRange::new(64).group(8)).unwrap());
    assert_stayed(&number(8).unwrap());
    assert_fell_back(&number(16).unwrap(), &["16 items", "8 items"]);
}

#[test]
fn a_device_with_small_groups_takes_those_that_fit() {
    shim::behind(|| {
        check_group_limit_of_8(MAX_WORK_GROUP_SIZE);
        let too_large = NdRange::new(64).group(16);
        assert_fell_back(&add(&with_fallback(), too_large).unwrap(), &["16 items", "8 items"]);
    });
}

#[test]
fn a_kernels_own_group_limit_counts_only_if_it_asks_about_its_group() {
    shim::behind(|| {
        check_group_limit_of_8(KERNEL_WORK_GROUP_SIZE);
        assert_stayed(&add(&with_fallback(), NdRange::new(64).group(16)).unwrap());
    });
}

#[test]
fn too_little_group_memory_is_found_before_the_launch() {
    #[derive(KernelArgs)]
    struct Reverse<const BY_HAND: bool>(Vec<u32>);
    #[kernel]
    impl<const BY_HAND: bool> Kernel for Reverse<BY_HAND> {
        fn run(&mut self, item: WorkItem) {
            let (mut tile, i) = (item.local::<u32, 1024>(), item.local_id(0));
            tile[i] = self.0[i];
            item.barrier();
            self.0[i] = tile[1 - i];
        }

        fn opencl_source() -> Option<OpenClSource<Self>> {
            let text = "kernel void k(global uint *y) {
                local uint tile[1024]; size_t i = get_local_id(0);
                tile[i] = y[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = tile[1 - i]; }";
            // SAFETY: it is run only with two items and two elements.
            BY_HAND.then(|| unsafe { OpenClSource::new(text, "k") })
        }
    }
    fn check<const BY_HAND: bool>() {
        let mut reverse = Reverse::<BY_HAND>(vec![1, 2]);
        let report = with_fallback().execute(&mut reverse, NdRange::new(2).group(2)).unwrap();
        assert_fell_back(&report, &["group memory", "limit of 1024"]);
        assert_eq!((reverse.0, shim::LAUNCHES.get()), (vec![2, 1], 0));
    }
    shim::behind(|| {
        answer_number(LOCAL_MEM_SIZE, 1024);
        // Some drivers leave arrays that the kernel declares out of this figure.
        answer_number(KERNEL_LOCAL_MEM_SIZE, 4096);
        check::<false>();
        check::<true>();
    });
}

#[test]
fn a_sort_fits_the_least_group_memory_that_opencl_allows() {
    shim::behind(|| {
        answer_number(LOCAL_MEM_SIZE, 32 << 10);
        let key = |place: u32| place.wrapping_mul(40_503) as u16;
        let mut places = Vec::from_iter(0..5000);
        let (mut keys, mut sorted) = (Vec::from_iter((0..5000).map(key)), places.clone());
        let Some(device) = opencl() else { return };
        on(&device).sort_by_key(&mut keys, &mut places).unwrap();
        sorted.sort_by_key(|&place| key(place));
        assert_eq!(places, sorted);
    });
}

#[test]
fn senseless_counters_give_way_to_the_hosts_clock() {
    shim::behind(|| {
        answer_number(PROFILING_COMMAND_END, u64::MAX);
        let report = add(&with_fallback(), 1000).unwrap();
        assert!(!report.has_device_counters());
        let stages = [Stage::Upload, Stage::Kernel, Stage::Download].map(|s| report.time(s));
        assert!(stages.iter().all(|time| !time.is_zero() && *time < report.execution_time()));
    });
}

#[test]
fn a_device_that_keeps_failing_is_rested_and_the_reports_say_so() {
    shim::behind(|| {
        shim::BUILDS_FAIL.set(true);
        let executor = with_fallback();
        let reports = [(); 100].map(|()| add(&executor, 2).unwrap());
        reports.iter().for_each(|report| assert_fell_back(report, &["compiler failed"]));
        assert_fell_back(&reports[3], &["not tried, after 3 failures"]);
        assert!(shim::BUILDS.get() < 10, "{} builds", shim::BUILDS.get());

        shim::BUILDS_FAIL.set(false);
        assert_stayed(&executor.execute(&mut Double(vec![1.0]), 1).unwrap());
        // A call with nowhere else to go always tries, and its success ends the rest.
        add(&on(&opencl().unwrap()), 2).unwrap();
        assert_stayed(&add(&executor, 2).unwrap());
    });
}

#[test]
fn any_device_name_finds_a_device_or_lists_them() {
    let all = devices();
    let words =
        ["cpu", "GPU", "opencl", "sequential", "race-checker", ":", ":", "0", "1", "-1", "+"];
    let odd = [" ", "\t", "\0", "İ", "ß", "\u{202e}", "99999999999999999999999", all[0].name()];
    let (words, mut random) = ([&words[..], &odd].concat(), fastrand::Rng::with_seed(7));
    let mut found = 0;
    for _ in 0..100_000 {
        let mut spec = String::from_iter(
            (0..random.usize(..5)).map(|_| random.choice(&words).copied().unwrap()),
        );
        if random.bool() {
            let at = spec.floor_char_boundary(random.usize(..=spec.len()));
            spec.replace_range(at.., &random.char(..).to_string()[..].repeat(random.usize(..2)));
        }
        let outcome = Device::find(&spec).map_err(|error| (error.kind(), error.to_string()));
        match &outcome {
            Ok(device) => assert!(all.contains(device) || *device == Device::race_checker()),
            Err((kind, text)) => {
                assert_eq!(*kind, ErrorKind::UnknownDevice);
                assert!(all.iter().all(|device| text.contains(device.name())), "{text}");
            }
        }
        found += usize::from(outcome.is_ok());
        let shouted = format!(" {}\n", spec.to_ascii_uppercase());
        assert_eq!(Device::find(&shouted).ok(), outcome.ok(), "{spec:?}");
    }
    assert!(found > 1000, "only {found} names found a device");
}
