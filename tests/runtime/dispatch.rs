//! Each work-item runs exactly once on the device asked for, or the call fails and says why.

use crate::support::{devices, isolated, on, opencl};
use crate::{Increment, increment};
use kernite::prelude::*;
use kernite::{ErrorKind, ProfileRegistry, ProfileReport};

/// Expects a fault whose message holds each of `words`, and each of `numbers` as a whole number.
#[track_caller]
fn assert_fault(
    result: kernite::Result<ProfileReport>,
    device: &Device,
    words: &[&str],
    numbers: &[u32],
) {
    let error = result.expect_err(device.name());
    let text = error.to_string();
    assert_eq!(error.kind(), ErrorKind::KernelFault, "{device}: {text}");
    for word in words {
        assert!(text.contains(word), "{device}: no {word:?} in: {text}");
    }
    for number in numbers {
        let mut found = text.split(|c: char| !c.is_ascii_digit());
        assert!(found.any(|n| n.parse() == Ok(*number)), "{device}: no {number} in: {text}");
    }
}

/// The sequential device leaves the place to the panic's own output.
fn place(device: &Device, line: u32) -> String {
    if *device == Device::sequential() { String::new() } else { format!("dispatch.rs:{line}") }
}

#[derive(KernelArgs)]
struct Visit<'a> {
    cells: &'a mut [usize],
}

#[kernel]
impl Kernel for Visit<'_> {
    fn run(&mut self, item: WorkItem) {
        let row = item.global_id(2) * item.global_size(1) + item.global_id(1);
        let i = row * item.global_size(0) + item.global_id(0);
        self.cells[i] += i + 1;
    }
}

/// Spare cells after the range catch items that should not exist.
fn assert_visits(executor: &Executor, range: impl Into<NdRange>, items: usize) {
    let (range, mut cells) = (range.into(), vec![0; items + 1024]);
    let report = executor.execute(&mut Visit { cells: &mut cells }, range).unwrap();
    let wrong = (0..cells.len()).find(|&i| cells[i] != if i < items { i + 1 } else { 0 });
    assert_eq!(wrong, None, "{range:?} on {}", report.device().name());
    assert!(report.fallbacks().is_empty());
}

#[test]
fn each_item_of_any_length_runs_exactly_once() {
    for device in devices() {
        for n in [1, 7, 1000, 1009, 65_537] {
            assert_visits(&on(&device), n, n);
        }
    }
}

#[test]
fn each_item_of_a_plane_runs_exactly_once() {
    for device in devices() {
        for [x, y] in [[345, 912], [512, 512], [1, 1009], [1009, 1]] {
            assert_visits(&on(&device), [x, y], x * y);
        }
    }
}

#[test]
fn each_item_of_a_volume_runs_exactly_once() {
    for device in devices() {
        for [x, y, z] in [[2, 2, 2], [13, 7, 5], [1, 1, 131]] {
            assert_visits(&on(&device), [x, y, z], x * y * z);
        }
    }
}

#[test]
fn a_size_or_pass_count_of_zero_does_nothing() {
    for device in devices() {
        let executor = on(&device);
        for range in [NdRange::new(0), [5, 0].into(), [5, 3, 0].into(), NdRange::new(5).passes(0)] {
            assert_visits(&executor, range, 0);
        }
        assert_eq!(increment(&executor).device(), device.as_ref());
    }
}

#[test]
fn empty_slices_are_valid_fields() {
    #[derive(KernelArgs)]
    struct Lengths<'a> {
        input: &'a [f32],
        spare: &'a mut [u8],
        out: &'a mut [usize],
    }
    #[kernel]
    impl Kernel for Lengths<'_> {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            if i < self.spare.len() {
                self.spare[i] = 1;
            }
            self.out[i] = self.input.len();
        }
    }
    for device in devices() {
        let (executor, mut out) = (on(&device), [9; 4]);
        executor.execute(&mut Lengths { input: &[], spare: &mut [], out: &mut out }, 4).unwrap();
        assert_eq!(out, [0; 4], "{device}");
        executor.execute(&mut Increment { data: &mut [] }, 0).unwrap();
        let result = executor.execute(&mut Increment { data: &mut [] }, 1);
        assert_fault(result, &device, &["the len is 0 but the index is 0"], &[]);
    }
}

#[test]
fn impossible_ranges_are_refused_and_touch_nothing() {
    let ranges = [
        NdRange::new(10).group(4),
        NdRange::new(10).group(0),
        NdRange::new(4).group(8),
        NdRange::new([345, 912]).group([13, 3]),
        NdRange::new([usize::MAX, 2]),
        NdRange::new([1 << 22; 3]),
    ];
    for device in devices() {
        let (executor, mut cells) = (on(&device), [0; 16]);
        for range in ranges {
            let error = executor.execute(&mut Visit { cells: &mut cells }, range).unwrap_err();
            assert_eq!(
                (error.kind(), cells),
                (ErrorKind::InvalidRange, [0; 16]),
                "{range:?} on {device}"
            );
        }
        assert_visits(&executor, 10, 10);
    }
}

#[derive(KernelArgs)]
struct Lookup<'a> {
    table: &'a [i32],
    index: &'a [usize],
    divisor: &'a [i32],
    out: &'a mut [i32],
}

const INDEX_LINE: u32 = line!() + 5;
#[kernel]
impl Kernel for Lookup<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let value = self.table[self.index[i]];
        self.out[i] = value / self.divisor[i];
    }
}

/// Only item 613 gets the given operands.
fn look_up(executor: &Executor, position: usize, by: i32) -> kernite::Result<ProfileReport> {
    let (mut index, mut divisor, mut out) = ([2; 1000], [3; 1000], [0; 1000]);
    (index[613], divisor[613]) = (position, by);
    let mut kernel =
        Lookup { table: &[10, 20, 30, 40], index: &index, divisor: &divisor, out: &mut out };
    executor.execute(&mut kernel, 1000).inspect(|_| assert_eq!(out, [10; 1000]))
}

#[test]
fn an_index_out_of_bounds_is_a_fault_that_says_where() {
    for device in devices() {
        let words = [
            "Lookup",
            "index out of bounds: the len is 4 but the index is 7",
            &place(&device, INDEX_LINE),
        ];
        assert_fault(look_up(&on(&device), 7, 3), &device, &words, &[613]);
    }
}

#[test]
fn a_division_by_zero_is_a_fault_that_says_where() {
    for device in devices() {
        let words = ["Lookup", "attempt to divide by zero", &place(&device, INDEX_LINE + 1)];
        assert_fault(look_up(&on(&device), 2, 0), &device, &words, &[613]);
    }
}

#[test]
fn a_range_longer_than_its_slice_is_a_fault() {
    for device in devices() {
        let mut data = [0; 128];
        let result = on(&device).execute(&mut Increment { data: &mut data[..100] }, 101);
        assert_fault(result, &device, &["the len is 100 but the index is 100"], &[]);
        assert_eq!(data[100..], [0; 28]);
    }
}

#[test]
fn a_fault_does_not_cost_later_calls_their_device() {
    for device in devices() {
        let executor = Executor::with_devices([device.clone(), Device::cpu()])
            .with_registry(ProfileRegistry::new());
        for (position, by) in [(4, 3), (2, 0), (4, 3)] {
            assert_fault(look_up(&executor, position, by), &device, &[], &[]);
            let report = look_up(&executor, 2, 3).unwrap();
            assert_eq!((report.device(), report.fallbacks().len()), (device.as_ref(), 0));
        }
    }
}

#[derive(KernelArgs)]
struct Unmarked<'a> {
    digits: &'a mut [usize],
    threads: &'a mut [u8],
}

impl Kernel for Unmarked<'_> {
    fn run(&mut self, item: WorkItem) {
        thread_local!(static NEW: std::cell::Cell<u8> = const { std::cell::Cell::new(1) });
        let i = item.global_id(0);
        self.digits[i] += i.to_string().len();
        self.threads[i] = NEW.replace(0);
    }
}

#[test]
fn a_kernel_without_the_attribute_runs_on_one_host_thread() {
    for device in [Device::cpu(), Device::sequential()] {
        let (mut digits, mut threads) = (vec![0; 100_000], vec![0; 100_000]);
        on(&device)
            .execute(&mut Unmarked { digits: &mut digits, threads: &mut threads }, 100_000)
            .unwrap();
        assert_eq!(digits.iter().sum::<usize>(), 488_890, "{device}");
        assert!(threads[1..].iter().all(|&new| new == 0), "{device} used a second thread");
    }
}

#[test]
fn a_kernel_without_the_attribute_is_unsupported_on_opencl() {
    let Some(opencl) = opencl() else { return };
    let mut kernel = Unmarked { digits: &mut [0], threads: &mut [0] };
    let error = on(&opencl).execute(&mut kernel, 1).unwrap_err();
    assert_eq!((error.kind(), kernel.digits[0]), (ErrorKind::Unsupported, 0));
    assert!(error.to_string().contains("#[kernel]"), "{error}");
}

#[test]
fn devices_are_listed_best_first_and_found_by_name() {
    let Some(opencl) = opencl() else { return };
    let all = devices();
    assert!(all.contains(&Device::cpu()) && !all.contains(&Device::race_checker()));
    assert_eq!(all.last(), Some(&Device::sequential()));
    assert_eq!(Device::find("cpu").unwrap(), Device::cpu());
    assert_eq!(Device::find("race-checker").unwrap(), Device::race_checker());
    assert_eq!(Device::find(opencl.name()).unwrap().name(), opencl.name());
    assert_eq!(Device::find("gpu:999").unwrap_err().kind(), ErrorKind::UnknownDevice);
}

#[test]
fn the_device_named_by_the_variable_never_falls_back() {
    let Some(_) = opencl() else { return };
    isolated(&[("KERNITE_DEVICE", "opencl")], || {
        let result = Executor::new()
            .unwrap()
            .execute(&mut Unmarked { digits: &mut [0], threads: &mut [0] }, 1);
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Unsupported);
    });
}

#[test]
fn a_typo_in_the_variable_is_an_error_that_lists_the_devices() {
    isolated(&[("KERNITE_DEVICE", "sequentail")], || {
        let error = Executor::new().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnknownDevice);
        for device in Device::all() {
            assert!(error.to_string().contains(device.name()), "{error}");
        }
    });
}

#[test]
fn without_the_variable_the_best_device_runs() {
    isolated(&[], || {
        assert_eq!(increment(&Executor::new().unwrap()).device(), Device::all()[0].as_ref())
    });
}

#[test]
fn the_variable_selects_a_device_whatever_its_case_and_spaces() {
    isolated(&[("KERNITE_DEVICE", "  SeQuential ")], || {
        assert_eq!(increment(&Executor::new().unwrap()).device(), Device::sequential().as_ref());
    });
}

#[test]
fn without_an_opencl_platform_the_cpu_runs() {
    let empty = tempfile::tempdir().unwrap();
    isolated(
        &[
            ("OCL_ICD_VENDORS", empty.path().to_str().unwrap()),
            ("OCL_ICD_FILENAMES", ""),
            ("KERNITE_CUDA_LIBRARY", "absent"),
        ],
        || {
            assert_eq!(increment(&Executor::new().unwrap()).device(), Device::cpu().as_ref());
            assert_eq!(Device::all(), [Device::cpu(), Device::sequential()]);
            assert_eq!(Device::find("opencl").unwrap_err().kind(), ErrorKind::UnknownDevice);
        },
    );
}
