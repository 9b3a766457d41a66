//! The policy against simulated devices, whose times are known exactly.

use super::forecast::{Candidate, Class};
use super::*;
use crate::{CommandKind, DeviceInfo, DeviceKind, ProfileRegistry};
use kernite_profile::recording::{Run, Timeline};
use std::time::Instant;

struct Work;

const CPU: usize = 0;
const GPU: usize = 1;
const LATENCY: [f64; 2] = [1e-6, 20e-6];
const BYTES_PER_SECOND: f64 = 10e9;

/// A CPU and a GPU, and a kernel with one field of four bytes an item.
struct Machine {
    registry: ProfileRegistry,
    devices: [DeviceInfo; 2],
    /// Seconds an item.
    costs: [f64; 2],
    /// Where the field is, if it is a `Buffer`.
    buffer: Option<usize>,
    /// Whether the host reads the `Buffer` after each call.
    reads_back: bool,
    spent: f64,
}

impl Machine {
    fn new(costs: [f64; 2], buffer: Option<usize>) -> Self {
        let devices = [("cpu", DeviceKind::Cpu), ("gpu", DeviceKind::Gpu)]
            .map(|(name, kind)| recording::device(name, kind, "", ""));
        let registry = ProfileRegistry::new();
        Self { registry, devices, costs, buffer, reads_back: false, spent: 0.0 }
    }

    fn bytes(&self, device: usize, items: u64) -> u64 {
        if self.buffer.unwrap_or(CPU) == device { 0 } else { 4 * items }
    }

    fn time(&self, device: usize, items: u64) -> f64 {
        let moving = self.bytes(device, items) as f64 / BYTES_PER_SECOND;
        LATENCY[device] + moving + self.costs[device] * items as f64
    }

    fn run_on(&mut self, device: usize, items: u64) {
        let (time, bytes) = (self.time(device, items), self.bytes(device, items));
        let moved = LATENCY[device] + bytes as f64 / BYTES_PER_SECOND;
        let at = |started, ended| [started, started, started, ended].map(duration);
        let mut timeline = Timeline::default();
        timeline.push(CommandKind::WriteBuffer, "x", bytes, at(LATENCY[device], moved));
        timeline.push(CommandKind::NdRangeKernel, "Work", 0, at(moved, time));
        let run = Run {
            items,
            execution: duration(time),
            timeline,
            buffers: self.buffer.map(|_| "x").into_iter().collect(),
            ..Run::empty(self.devices[device].clone(), Instant::now())
        };
        recording::success::<Work>(&self.registry, run);
        self.buffer = self.buffer.map(|_| device);
        self.spent += time;
        if self.reads_back && device == GPU {
            let reading = duration(4.0 * items as f64 / BYTES_PER_SECOND);
            Account::of::<Work>(&self.registry).buffer_read(&self.devices[GPU], reading, 4 * items);
        }
    }

    fn call(&mut self, items: u64) -> (usize, Choice) {
        let candidates = [CPU, GPU].map(|device| {
            let bytes = self.bytes(device, items) as f64;
            Candidate {
                device: &self.devices[device],
                class: if device == GPU && items >= 2048 { Class::Gpu } else { Class::Threads },
                has_driver: device == GPU,
                slice_bytes: if self.buffer.is_none() { bytes } else { 0.0 },
                missing_bytes: if self.buffer.is_some() { bytes } else { 0.0 },
            }
        });
        let account = Account::of::<Work>(&self.registry);
        let asked = fastest(&account, &candidates, items, Stakes::None).unwrap();
        let choice = fastest(&account, &candidates, items, Stakes::Real).unwrap();
        assert_eq!(asked, choice);
        let device = usize::from(*choice.device() == self.devices[GPU]);
        self.run_on(device, items);
        (device, choice)
    }

    fn calls(&mut self, count: usize, items: u64) -> Vec<usize> {
        (0..count).map(|_| self.call(items).0).collect()
    }

    fn time_both(&mut self, items: u64) {
        [GPU, GPU, GPU, CPU, CPU, CPU].into_iter().for_each(|device| self.run_on(device, items));
    }
}

#[test]
fn mixed_sizes_cost_little_more_than_the_best_device_for_each() {
    let kernels = [[0.1e-9, 0.003e-9], [1e-9, 0.01e-9], [50e-9, 0.5e-9], [2e-9, 5e-9]];
    for (costs, seed) in kernels.into_iter().flat_map(|costs| (0..8).map(move |s| (costs, s))) {
        let (mut machine, mut random) = (Machine::new(costs, None), fastrand::Rng::with_seed(seed));
        let mut best = 0.0;
        for _ in 0..1000 {
            let items = 10_f64.powf(2.0 + 6.0 * random.f64()) as u64;
            best += machine.time(CPU, items).min(machine.time(GPU, items));
            machine.call(items);
        }
        assert!(machine.spent < 1.15 * best, "{costs:?}, {seed}: {}", machine.spent / best);
    }
}

#[test]
fn small_calls_stay_on_the_cpu_and_large_ones_on_the_gpu() {
    let mut machine = Machine::new([10e-9, 0.1e-9], None);
    assert_eq!(machine.calls(1000, 100), [CPU; 1000]);
    assert_eq!(machine.calls(200, 100_000_000), [GPU; 200]);
    assert_eq!(machine.calls(1000, 100), [CPU; 1000]);
}

#[test]
fn a_heavy_kernel_is_not_tried_on_the_cpu() {
    let mut machine = Machine::new([1e-6, 1e-8], None);
    assert_eq!(machine.calls(5000, 1 << 24), [GPU; 5000]);
    let choice = machine.call(1 << 24).1.to_string();
    assert!(choice.ends_with("; not cpu: a trial might take 10.7 s"), "{choice}");
}

#[test]
fn a_device_of_the_same_class_is_tried_when_its_choice_says() {
    for cost in [1e-8, 1e-5, 1e-3] {
        // So narrow a range gives a GPU no more to do at once than a CPU.
        let mut machine = Machine::new([100.0 * cost, 30.0 * cost], None);
        machine.calls(3, 1000);
        let choice = machine.call(1000).1.to_string();
        let (_, wait) =
            choice.split_once("not gpu: it may be faster, and gets a turn within ").unwrap();
        let wait: usize = wait.split(' ').next().unwrap().parse().unwrap();
        assert!(wait < 30 || cost < 1e-5, "{choice}");
        assert_eq!(machine.calls(wait + 5, 1000).iter().position(|&it| it == GPU), Some(wait - 1));
        assert_eq!(machine.calls(10, 1000), [GPU; 10]);
    }
}

#[test]
fn a_kernel_that_is_all_transfers_finds_the_cpu() {
    let mut machine = Machine::new([0.05e-9, 0.002e-9], None);
    assert_eq!(machine.calls(20, 1 << 24)[5..], [CPU; 15]);
}

#[test]
fn a_buffer_moves_once_staying_has_cost_as_much() {
    let mut machine = Machine::new([0.05e-9, 0.002e-9], Some(CPU));
    machine.time_both(1 << 24);
    // Moving takes 0.4 ns an item, and each call on the CPU loses 0.047.
    assert_eq!(machine.calls(8, 1 << 24), [CPU; 8]);
    let (device, choice) = machine.call(1 << 24);
    assert!(device == GPU && choice.to_string().contains("moving the Buffers"), "{choice}");
    assert_eq!(machine.calls(100, 1 << 24), [GPU; 100]);
}

#[test]
fn a_buffer_that_is_read_after_each_call_stays_on_the_host() {
    let mut machine = Machine::new([0.05e-9, 0.002e-9], Some(CPU));
    machine.reads_back = true;
    machine.time_both(1 << 24);
    assert_eq!(machine.calls(100, 1 << 24), [CPU; 100]);
}

#[test]
fn one_slow_run_changes_nothing_but_three_do() {
    let mut machine = Machine::new([2e-9, 0.1e-9], None);
    machine.time_both(1 << 20);
    machine.costs[GPU] = 100e-9;
    assert_eq!(machine.calls(5, 1 << 20), [GPU, GPU, GPU, CPU, CPU]);
}

#[test]
fn the_choice_names_both_estimates() {
    let mut machine = Machine::new([2e-9, 0.1e-9], None);
    assert_eq!(machine.call(1_000_000).1.to_string(), "gpu: the kernel has no timings yet");
    machine.time_both(1_000_000);
    let choice = machine.call(1_000_000).1;
    assert_eq!(choice.to_string(), "gpu: expected 520 µs, against 2.00 ms on cpu");
}
