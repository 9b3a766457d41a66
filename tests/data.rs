//! What travels between the host and an OpenCL device, by which way, and what is kept for reuse.
#![cfg(target_os = "linux")]

mod shim;
mod support;

use kernite::prelude::*;
use kernite::{CommandKind, ErrorKind, ProfileReport, Stage};
use std::thread;
use support::{assert_error, devices, on, opencl};

/// The `u32`s in a mebibyte.
const MIB: usize = 1 << 18;

#[derive(KernelArgs)]
struct Add<'a> {
    x: &'a [u32],
    y: &'a mut [u32],
}

#[kernel]
impl Kernel for Add<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] += self.x[i];
    }
}

#[derive(KernelArgs)]
struct Bump<'a> {
    data: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Bump<'_> {
    fn run(&mut self, item: WorkItem) {
        self.data[item.global_id(0)] += 1;
    }
}

fn counting(first: u32, len: usize) -> Vec<u32> {
    (first..).take(len).collect()
}

/// Adds two slices in which no element is like another, and checks every sum.
fn add(executor: &Executor, len: usize) -> ProfileReport {
    let (x, mut y) = (counting(0, len), counting(7, len));
    let report = executor.execute(&mut Add { x: &x, y: &mut y }, len).unwrap();
    assert!(y.into_iter().eq((7..).step_by(2).take(len)), "{len} elements");
    report
}

fn bump(executor: &Executor, data: &mut Buffer<u32>) -> (u64, u64) {
    let len = data.len();
    moved(&executor.execute(&mut Bump { data }, len).unwrap())
}

/// Adds one on the device and one on the host, so that the whole crosses twice.
fn round_trip(executor: &Executor, data: &mut Buffer<u32>) {
    assert_eq!(bump(executor, data), (4 * data.len() as u64, 0));
    data.write().unwrap().iter_mut().for_each(|element| *element += 1);
}

fn moved(report: &ProfileReport) -> (u64, u64) {
    (report.bytes_uploaded(), report.bytes_downloaded())
}

fn discrete() -> Executor {
    shim::pretend_discrete();
    on(&opencl().unwrap())
}

#[test]
fn large_slices_are_staged_and_reported_as_one_command_each() {
    shim::behind(|| {
        let executor = discrete();
        assert_eq!(shim::PIECES.growth(|| drop(add(&executor, 4 * MIB - 1))), 0);
        // Around the least size, a full ring, and several times round it.
        for len in [4 * MIB, 4 * MIB + 1, 8 * MIB, 8 * MIB + 3, 37 * MIB - 1] {
            let (before, report) = (shim::PIECES.get(), add(&executor, len));
            assert!(shim::PIECES.get() - before >= 3 * 8);
            let commands = report.commands();
            let listed = Vec::from_iter(commands.iter().map(|c| (c.kind, c.bytes as usize)));
            let [up, down] =
                [CommandKind::WriteBuffer, CommandKind::ReadBuffer].map(|k| (k, 4 * len));
            assert_eq!(listed, [up, up, (CommandKind::NdRangeKernel, 0), down]);
            assert!(commands.iter().flat_map(|c| [c.started, c.ended]).is_sorted(), "{commands:?}");
            assert!(commands[3].ended <= report.total_time());
        }
        assert_eq!(shim::PINS.get(), 1, "one ring serves every transfer");
    });
}

#[test]
fn many_transfers_at_once_share_four_rings() {
    shim::behind(|| {
        let executor = discrete();
        add(&executor, 1);
        shim::COMPANY.set(6);
        thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| add(&executor, 4 * MIB)))));
        assert_eq!((shim::MET.get(), shim::PINS.get()), (1, 4));
    });
}

#[test]
fn calls_from_several_threads_are_on_the_device_at_once() {
    shim::behind(|| {
        let executor = on(&opencl().unwrap());
        add(&executor, 100);
        shim::COMPANY.set(4);
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| add(&executor, 100)))));
        assert_eq!(shim::MET.get(), 1);
    });
}

#[test]
fn a_buffer_that_keeps_crossing_is_pinned_where_it_lies() {
    shim::behind(|| {
        let (executor, elements) = (discrete(), counting(0, 5 * MIB));
        let (address, mut data) = (elements.as_ptr(), Buffer::from(elements));
        round_trip(&executor, &mut data);
        assert_eq!(shim::PINS.get(), 1, "only the ring");
        let staged = shim::PIECES.growth(|| (0..3).for_each(|_| round_trip(&executor, &mut data)));
        assert_eq!((staged, shim::PINS.get()), (0, 2));
        assert_eq!(data.read().unwrap().as_ptr(), address);
        let elements = data.into_vec().unwrap();
        assert!(elements == counting(8, 5 * MIB));
        assert_eq!(shim::PINS.get(), 1);
        // NVIDIA's driver may still hold the memory, which is then copied.
        assert!(
            elements.as_ptr() == address || opencl().unwrap().as_ref().vendor().contains("NVIDIA")
        );
    });
}

/// A driver pins whole pages, and knows pinned memory by its address.
#[test]
fn pinned_buffers_may_share_pages_and_leave_their_addresses_to_others() {
    shim::behind(|| {
        // Freeing a large block makes glibc pack the next, smaller ones together.
        drop(counting(0, 16 * MIB));
        let (executor, mut random) = (discrete(), fastrand::Rng::with_seed(1));
        let mut buffers = [(); 6].map(|()| (0, Buffer::default()));
        for _ in 0..60 {
            let (first, data) = &mut buffers[random.usize(..6)];
            if random.u8(..3) == 0 || data.is_empty() {
                *first = random.u32(..1 << 30);
                *data = counting(*first, random.usize(MIB / 4..MIB / 2)).into();
            }
            (0..2).for_each(|_| round_trip(&executor, data));
            *first += 4;
            assert!(data.read().unwrap() == counting(*first, data.len()));
            add(&executor, random.usize(1..MIB / 2));
        }
        assert!(shim::PINS.get() > 1);
    });
}

#[test]
fn pools_stay_within_an_eighth_of_the_device() {
    shim::behind(|| {
        const GLOBAL_MEM_SIZE: u32 = 0x101F;
        shim::answer(GLOBAL_MEM_SIZE, (16_u64 << 20).to_ne_bytes());
        let executor = discrete();
        (1..40).for_each(|size| drop(add(&executor, size * MIB / 40)));
        assert!((1..=(2 << 20) + 4096).contains(&shim::BYTES.get()), "{}", shim::BYTES.get());
        let mut buffers = [MIB; 3].map(|len| Buffer::from(counting(0, len)));
        for data in &mut buffers {
            (0..2).for_each(|_| round_trip(&executor, data));
        }
        assert_eq!(shim::PINS.get(), 2);
    });
}

#[test]
fn device_memory_is_reused_by_slices_and_buffers() {
    shim::behind(|| {
        let executor = on(&opencl().unwrap());
        let work = || {
            add(&executor, 1000);
            let mut data = Buffer::zeroed(1000);
            bump(&executor, &mut data);
            assert_eq!(data.read().unwrap(), [1; 1000]);
        };
        work();
        // Any allocation would now fail, even once the pools were given back.
        shim::BUDGET.set(1);
        work();
    });
}

#[test]
fn every_pool_is_given_back_before_a_call_fails_for_memory() {
    shim::behind(|| {
        let (executor, mut data) = (discrete(), Buffer::from(counting(0, 4 * MIB)));
        (0..2).for_each(|_| round_trip(&executor, &mut data));
        add(&executor, MIB);
        assert_eq!(shim::PINS.get(), 2, "a ring and the Buffer");
        // Room for the Buffer and two slices of 3 MiB, and for none of the pools.
        shim::BUDGET.set((10 << 20) + 4096);
        add(&executor, 3 * MIB);
        assert_eq!(shim::PINS.get(), 0);

        let (x, mut y) = (counting(0, 4 * MIB), counting(0, 4 * MIB));
        let result = executor.execute(&mut Add { x: &x, y: &mut y }, 4 * MIB);
        assert_error(result, ErrorKind::OutOfMemory, &["`y`", "4194304 bytes"]);
        round_trip(&executor, &mut data);
        assert!(x == y && data.read().unwrap() == counting(6, 4 * MIB));
    });
}

#[test]
fn passes_are_queued_without_a_wait_for_each() {
    shim::behind(|| {
        for counters in [true, false] {
            let executor = on(&opencl().unwrap()).with_device_counters(counters);
            let (mut data, range) = (Buffer::zeroed(64), NdRange::new(64).passes(3000));
            let mut run = || executor.execute(&mut Bump { data: &mut data }, range).unwrap();
            let report = run();
            assert_eq!(report.has_device_counters(), counters);
            assert!(report.commands().iter().flat_map(|c| [c.started, c.ended]).is_sorted());
            let kernel = report.time(Stage::Kernel);
            assert!(!kernel.is_zero() && kernel <= report.execution_time(), "{report}");

            let (waits, handles) = (shim::WAITS.get(), shim::HANDLES.get());
            assert_eq!(shim::LAUNCHES.growth(|| drop(run())), 3000);
            assert!(shim::WAITS.get() - waits < 1000, "{} waits", shim::WAITS.get() - waits);
            assert_eq!((shim::HANDLES.get(), data.read().unwrap()), (handles, &[6000; 64][..]));
        }
    });
}

#[test]
fn without_counters_every_command_is_still_listed_and_timed() {
    let Some(device) = opencl() else { return };
    let report = add(&on(&device).with_device_counters(false), MIB);
    assert!(!report.has_device_counters());
    assert_eq!((report.commands().len(), moved(&report)), (4, (2 << 20, 1 << 20)));
    let stages = [Stage::Upload, Stage::Kernel, Stage::Download].map(|stage| report.time(stage));
    assert!(!stages.iter().any(|time| time.is_zero()), "{report}");
    assert!(stages.iter().sum::<std::time::Duration>() <= report.execution_time(), "{report}");
}

#[test]
fn a_buffer_goes_between_devices_through_the_host_and_the_report_says_so() {
    shim::behind(|| {
        shim::TWINS.set(true);
        shim::pretend_discrete();
        let twins = ["opencl:0", "opencl:1"].map(|name| on(&Device::find(name).unwrap()));
        let (mut data, bytes) = (Buffer::from(counting(0, 4 * MIB)), 4 << 20);
        assert_eq!(bump(&twins[0], &mut data), (bytes, 0));
        for turn in 1..6 {
            assert_eq!(bump(&twins[turn % 2], &mut data), (bytes, bytes));
        }
        assert!(data.read().unwrap() == counting(6, 4 * MIB));
    });
}

#[test]
fn the_cpu_works_in_the_callers_own_memory() {
    let elements = counting(0, 1000);
    let (address, mut data) = (elements.as_ptr(), Buffer::from(elements));
    assert_eq!(bump(&on(&Device::cpu()), &mut data), (0, 0));
    assert_eq!(moved(&add(&on(&Device::cpu()), 1000)), (0, 0));
    assert_eq!((data.read().unwrap().as_ptr(), data[999]), (address, 1000));
}

#[test]
fn the_cpu_fetches_no_buffer_that_the_kernel_does_not_use() {
    #[derive(KernelArgs)]
    struct Measure<'a> {
        data: &'a Buffer<u32>,
        len: &'a mut [u32],
    }

    #[kernel]
    impl Kernel for Measure<'_> {
        fn run(&mut self, item: WorkItem) {
            self.len[item.global_id(0)] = self.data.len() as u32;
        }
    }

    let Some(device) = opencl() else { return };
    let (mut data, mut len) = (Buffer::zeroed(100), [0]);
    bump(&on(&device), &mut data);
    let report = on(&Device::cpu()).execute(&mut Measure { data: &data, len: &mut len }, 1);
    assert_eq!((moved(&report.unwrap()), len), ((0, 0), [100]));
    assert_eq!(data.read().unwrap(), [1; 100]);
}

/// Some GPUs have room for only 65,535 groups along the later dimensions.
#[test]
fn a_tall_range_covers_its_buffer() {
    #[derive(KernelArgs)]
    struct Mark(Buffer<u8>);
    #[kernel]
    impl Kernel for Mark {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(1) + item.global_id(2)] += 1;
        }
    }
    const LEN: usize = 70_001;
    for device in devices() {
        let mut mark = Mark(Buffer::zeroed(LEN));
        for size in [[1, LEN, 1], [1, 1, LEN]] {
            on(&device).execute(&mut mark, NdRange::new(size).group(1)).unwrap();
        }
        assert!(mark.0.read().unwrap() == [2; LEN], "{device}");
    }
}
