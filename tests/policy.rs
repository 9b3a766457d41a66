//! `Policy::Fastest` on real devices: what must hold however the timings fall. Its judgement is
//! tested beside its code, on simulated devices.

mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, OpenClSource, Policy, ProfileRegistry};
use support::{assert_error, devices, opencl};

#[derive(KernelArgs)]
struct Count<'a> {
    slice: &'a mut [u32],
    buffer: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Count<'_> {
    fn run(&mut self, item: WorkItem) {
        self.slice[item.global_id(0)] += 1;
        self.buffer[item.global_id(0)] += 1;
    }
}

fn fastest(devices: impl IntoIterator<Item = Device>) -> Executor {
    Executor::with_devices(devices)
        .with_registry(ProfileRegistry::new())
        .with_policy(Policy::Fastest)
}

fn count(executor: &Executor, items: usize) -> kernite::Result<kernite::ProfileReport> {
    executor.execute(&mut Count { slice: &mut [0; 8], buffer: &mut Buffer::zeroed(8) }, items)
}

#[test]
fn each_call_is_applied_once_and_says_why_it_ran_there() {
    const LEN: usize = 1 << 14;
    let (executor, mut random) = (fastest(devices()), fastrand::Rng::with_seed(1));
    executor.compile::<Count>().unwrap();
    let (mut slice, mut buffer, mut expected) = (vec![0; LEN], Buffer::zeroed(LEN), vec![0; LEN]);
    for _ in 0..300 {
        let items = LEN >> random.usize(..14);
        let kernel = &mut Count { slice: &mut slice, buffer: &mut buffer };
        let report = executor.execute(kernel, items).unwrap();
        expected[..items].iter_mut().for_each(|count| *count += 1);
        assert_eq!(report.choice().unwrap().device(), report.device());
        assert!(report.fallbacks().is_empty() && report.to_string().contains("\n  chose "));
    }
    assert!(slice == expected && buffer.read().unwrap() == expected);
    let profile = executor.registry().profile::<Count>();
    assert_eq!(profile.count(), 300);
    assert!(devices().iter().all(|device| profile.compiles_on(device).count() == 1));
}

#[test]
fn the_default_executor_considers_an_opencl_cpu() {
    let Some(device) = opencl() else { return };
    let executor = Executor::new().unwrap().with_policy(Policy::Fastest);
    let executor = executor.with_registry(ProfileRegistry::new());
    let choices = [(); 2].map(|()| count(&executor, 8).unwrap().choice().unwrap().to_string());
    assert!(choices.concat().contains(device.name()), "{choices:?}");
}

#[test]
fn it_learns_from_other_executors_and_forgets_at_a_reset() {
    let executor = fastest([Device::race_checker(), Device::sequential(), Device::cpu()]);
    let choice = || count(&executor, 8).unwrap().choice().unwrap().to_string();
    let teacher = Executor::on(Device::sequential()).with_registry(executor.registry().clone());
    assert_eq!(count(&teacher, 8).unwrap().choice(), None);
    assert!(choice().contains("expected"));
    executor.registry().reset();
    assert_eq!(choice(), "cpu: the kernel has no timings yet");
}

#[test]
fn a_chosen_device_that_fails_is_a_reported_fallback() {
    #[derive(KernelArgs)]
    struct Broken<'a>(&'a mut [u32]);
    impl Kernel for Broken<'_> {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] += 1;
        }
        #[allow(unsafe_code)]
        fn opencl_source() -> Option<OpenClSource<Self>> {
            // SAFETY: it does not compile, so it never runs.
            Some(unsafe { OpenClSource::new("not C", "absent") })
        }
    }
    let Some(device) = opencl() else { return };
    let (executor, mut data) = (fastest([Device::sequential(), device.clone()]), [0; 8]);
    let report = executor.execute(&mut Broken(&mut data), 8).unwrap();
    assert_eq!((data, report.device().name()), ([1; 8], "sequential"));
    assert_eq!(report.choice().unwrap().device(), device.as_ref());
    assert_eq!(report.fallbacks()[0].device(), device.as_ref());
}

#[test]
fn a_fault_is_tried_nowhere_else() {
    let executor = fastest([Device::sequential(), Device::cpu()]);
    assert_error(count(&executor, 9), ErrorKind::KernelFault, &["Count on cpu", "index is 8"]);
    assert_eq!(executor.registry().profile::<Count>().failures_on(Device::sequential()), 0);
}

#[test]
fn there_is_no_choice_without_work_or_without_an_alternative() {
    assert_eq!(count(&fastest(Device::all()), 0).unwrap().choice(), None);
    assert_eq!(count(&fastest([Device::race_checker()]), 8).unwrap().choice(), None);
    assert_error(count(&fastest([]), 8), ErrorKind::UnknownDevice, &["no devices"]);
}
