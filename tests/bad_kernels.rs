//! Kernels and callbacks that go wrong. Each ends on every device, which works afterwards.

mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, ProfileReport, Status};
use std::sync::mpsc;
use support::{assert_error, devices, on};

const LEN: usize = 64;

/// Declares a kernel whose one field is `data`.
macro_rules! on_data {
    ($name:ident, |$self:ident, $item:ident| $body:block) => {
        #[derive(KernelArgs)]
        struct $name {
            data: Vec<u32>,
        }

        #[kernel]
        impl Kernel for $name {
            fn run(&mut $self, $item: WorkItem) $body
        }
    };
}

on_data!(Bump, |self, item| { self.data[item.global_id(0)] += 1 });

/// Runs `bad` on each device and the race checker, and then a sound kernel on the same executor.
fn survive(bad: impl Fn(&Device, &Executor)) {
    for device in devices().into_iter().chain([Device::race_checker()]) {
        let (executor, mut bump) = (on(&device), Bump { data: vec![1; LEN] });
        bad(&device, &executor);
        executor.execute(&mut bump, LEN).unwrap();
        assert_eq!(bump.data, [2; LEN], "{device}");
    }
}

#[track_caller]
fn assert_fault(result: kernite::Result<ProfileReport>, device: &Device, words: &[&str]) {
    assert_error(result, ErrorKind::KernelFault, &[words, &[device.name()]].concat());
}

/// All ones, but for `value` at index 37.
fn ones_but(value: u32) -> Vec<u32> {
    (0..LEN).map(|i| if i == 37 { value } else { 1 }).collect()
}

fn grouped() -> NdRange {
    NdRange::new(LEN).group(16)
}

#[test]
fn a_fault_before_barriers_leaves_nobody_waiting() {
    on_data!(Early, |self, item| {
        let i = item.global_id(0);
        let mut value = 100 / self.data[i];
        for _ in 0..item.group_size(0) {
            item.barrier();
            value = item.group_max(value);
        }
        self.data[i] = value;
    });
    survive(|device, executor| {
        let result = executor.execute(&mut Early { data: ones_but(0) }, grouped());
        assert_fault(result, device, &["Early", "[37, 0, 0]", "divide by zero"]);
    });
}

#[test]
fn a_fault_ends_a_loop_that_nothing_else_would() {
    on_data!(Search, |self, item| {
        let mut at = item.global_id(0);
        while self.data[at] != 7 {
            at += 1;
        }
    });
    on_data!(Together, |self, item| {
        let mut at = item.global_id(0);
        while item.group_max(self.data[at]) != 7 {
            at += 1;
        }
    });
    survive(|device, executor| {
        let words = ["the len is 64 but the index is 64"];
        assert_fault(executor.execute(&mut Search { data: ones_but(7) }, LEN), device, &words);
        let result = executor.execute(&mut Together { data: ones_but(1) }, grouped());
        assert_fault(result, device, &words);
    });
}

#[test]
fn a_fault_in_a_late_pass_ends_the_rest() {
    on_data!(Late, |self, item| {
        assert!(item.pass() != 700 || item.global_id(0) != 5, "too late");
        self.data[item.global_id(0)] += 1;
    });
    survive(|device, executor| {
        let range = NdRange::new(LEN).passes(usize::MAX);
        let result = executor.execute(&mut Late { data: ones_but(1) }, range);
        assert_fault(result, device, &["Late", "[5, 0, 0]", "too late"]);
    });
}

#[test]
fn a_barrier_that_only_some_items_reach_is_a_fault() {
    on_data!(Skip, |self, item| {
        if self.data[item.global_id(0)] == 1 {
            item.barrier();
        }
    });
    on_data!(Leave, |self, item| {
        if self.data[item.global_id(0)] != 1 {
            return;
        }
        item.barrier();
    });
    on_data!(Linger, |self, item| {
        for _ in 0..self.data[item.global_id(0)] {
            item.barrier();
        }
    });
    survive(|device, executor| {
        let (data, words) = (|| ones_but(3), ["barrier"]);
        assert_fault(executor.execute(&mut Skip { data: data() }, grouped()), device, &words);
        assert_fault(executor.execute(&mut Leave { data: data() }, grouped()), device, &words);
        assert_fault(executor.execute(&mut Linger { data: data() }, grouped()), device, &words);
    });
}

#[test]
fn racing_writes_leave_some_items_values_even_when_they_feed_an_index() {
    on_data!(Race, |self, item| {
        self.data[0] = (item.global_id(0) % 63 + 1) as u32;
        let at = self.data[0] as usize;
        self.data[at] = 9;
    });
    survive(|device, executor| {
        let mut race = Race { data: ones_but(1) };
        let result = executor.execute(&mut race, 100_000);
        if *device == Device::race_checker() {
            return assert_fault(result, device, &["race", "data"]);
        }
        result.unwrap();
        assert!((1..64).contains(&race.data[0]), "{device}");
        assert!(race.data[1..].iter().all(|value| [1, 9].contains(value)), "{device}");
    });
}

#[test]
fn a_panic_in_a_host_algorithm_is_a_fault_and_no_other_device_is_tried() {
    #[derive(KernelArgs)]
    struct Broken(Vec<u32>);
    impl Kernel for Broken {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] += 1;
        }

        fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
            Some(|_, _| rayon::join(|| (), || panic!("a broken algorithm")).1)
        }
    }
    let executor = Executor::with_devices([Device::cpu(), Device::sequential()]);
    let (broken, result) = executor.submit(Broken(vec![0]), 1).wait();
    assert_fault(result, &Device::cpu(), &["Broken", "a broken algorithm"]);
    assert_eq!(broken.0, [0]);
    executor.execute(&mut Bump { data: vec![0] }, 1).unwrap();
}

#[test]
fn a_panic_in_a_callback_or_an_observer_harms_no_other() {
    survive(|device, executor| {
        executor.registry().add_observer(|_: &ProfileReport| panic!("a broken observer"));
        let (pending, (tell, heard)) =
            (executor.submit(Bump { data: vec![0] }, 1), mpsc::channel());
        pending.on_complete(|_| panic!("a broken callback"));
        pending.on_complete(move |status| tell.send(status).unwrap());
        let (bump, result) = pending.wait();
        assert_eq!((bump.data, result.unwrap().id()), (vec![1], 1), "{device}");
        assert_eq!(heard.recv(), Ok(Status::Complete), "{device}");
    });
}

#[test]
fn a_private_array_of_any_size_runs_or_is_refused() {
    #[derive(KernelArgs)]
    struct Hoard<const N: usize>(Vec<u32>);
    #[kernel]
    impl<const N: usize> Kernel for Hoard<N> {
        fn run(&mut self, item: WorkItem) {
            let (mut hoard, i) = ([0_u32; N], item.global_id(0));
            hoard[self.0[i] as usize] = 5;
            self.0[i] = hoard[i];
        }
    }
    fn check<const N: usize>(device: &Device, executor: &Executor) -> bool {
        let mut hoard = Hoard::<N>(ones_but(37));
        let result = executor.execute(&mut hoard, LEN);
        if result.is_ok() {
            let found = Vec::from_iter((0..LEN).filter(|&i| hoard.0[i] == 5));
            assert_eq!(found, [1, 37], "{device}");
            return true;
        }
        assert_error(result, ErrorKind::Unsupported, &["private", "limit"]);
        assert_eq!(hoard.0, ones_but(37), "{device}");
        false
    }
    survive(|device, executor| {
        assert!(check::<{ 1 << 10 }>(device, executor), "{device}");
        check::<{ 1 << 15 }>(device, executor);
        assert!(!check::<{ 1 << 28 }>(device, executor), "{device}");
    });
}

#[test]
fn an_invalid_enum_in_a_buffer_is_reported_once() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(u32)]
    enum Switch {
        Off,
        On,
    }

    #[derive(KernelArgs)]
    struct Spoil(Buffer<Switch>);

    impl Kernel for Spoil {
        fn run(&mut self, _: WorkItem) {}

        #[allow(unsafe_code)]
        fn opencl_source() -> Option<kernite::OpenClSource<Self>> {
            let text = "kernel void k(global uint *y) { y[0] = 7; }";
            // SAFETY: it is run only with one item and two elements.
            Some(unsafe { kernite::OpenClSource::new(text, "k") })
        }
    }

    let Some(device) = support::opencl() else { return };
    let mut spoil = Spoil(Buffer::from(vec![Switch::On; 2]));
    on(&device).execute(&mut spoil, 1).unwrap();
    assert_eq!(spoil.0.read().unwrap_err().kind(), ErrorKind::KernelFault);
    assert_eq!(spoil.0.read().unwrap(), [Switch::Off, Switch::On]);
}
