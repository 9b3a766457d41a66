//! Runs a scenario again and again, failing its first call of the driver, then its second, and so on.
//!
//! After each trial the driver heals and the scenario runs once more: that run must get its device,
//! and leave no more handles than the first did. Nothing may panic, even if the panic is caught.

use super::{Api, Shim};
use crate::shim;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{env, panic};

/// A way for the driver to fail.
#[derive(Clone, Copy, Debug)]
struct Failure {
    /// For each [`Api`].
    status: [i32; 2],
    /// Whether all later calls fail too.
    persists: bool,
    /// Whether a command is accepted and ends in error, instead of a call failing.
    is_late: bool,
}

const OUT_OF_RESOURCES: [i32; 2] = [-5, 719];
const OUT_OF_HOST_MEMORY: [i32; 2] = [-6, 2];
/// No specification has it, and `ocl` does not know it.
const UNKNOWN: [i32; 2] = [-9999, 9999];

/// The first three are enough for a brief sweep.
const FAILURES: [Failure; 7] = [
    Failure { status: OUT_OF_RESOURCES, persists: false, is_late: false },
    Failure { status: UNKNOWN, persists: true, is_late: false },
    Failure { status: OUT_OF_RESOURCES, persists: false, is_late: true },
    Failure { status: UNKNOWN, persists: false, is_late: false },
    Failure { status: OUT_OF_HOST_MEMORY, persists: false, is_late: false },
    Failure { status: OUT_OF_RESOURCES, persists: true, is_late: false },
    Failure { status: UNKNOWN, persists: true, is_late: true },
];

/// One run of a scenario.
pub struct Trial {
    /// Whether the scenario is to give its executor the CPU as well.
    pub falls_back: bool,
    /// With the number of the call that fails.
    failure: Option<(Failure, i64)>,
}

impl Trial {
    pub fn is_faulty(&self) -> bool {
        self.failure.is_some()
    }

    /// Runs the part of the scenario whose calls are counted.
    pub fn under_fault<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some((failure, call)) = self.failure else { return work() };
        shim::FIRED.set(0);
        shim::STATUS.set(failure.status[shim::api() as usize]);
        shim::PERSISTS.set(failure.persists);
        shim::FAILS_COMMANDS.set(failure.is_late);
        shim::COUNTDOWN.set(call);
        let result = work();
        shim::COUNTDOWN.set(0);
        shim::PERSISTS.set(false);
        result
    }
}

#[derive(Clone, Copy)]
pub struct Sweep {
    is_cold: bool,
    is_brief: bool,
    leaks_rings: bool,
    apis: &'static [Api],
    set_up: fn(),
}

impl Sweep {
    /// Each trial comes after healthy runs.
    pub fn warm() -> Self {
        Self {
            is_cold: false,
            is_brief: false,
            leaks_rings: false,
            apis: &[Api::OpenCl, Api::Cuda],
            set_up: || {},
        }
    }

    /// Each trial is the first use of the driver in its process.
    pub fn cold() -> Self {
        Self { is_cold: true, ..Self::warm().briefly() }
    }

    /// For a slow scenario: three failures and a fallback, unless `KERNITE_FULL_SWEEP` is set.
    pub fn briefly(self) -> Self {
        Self { is_brief: true, ..self }
    }

    /// For a scenario that stages: a lasting failure costs it one of the few rings of a process.
    pub fn leaking_rings(self) -> Self {
        Self { leaks_rings: true, ..self }
    }

    /// For a scenario that is about OpenCL itself.
    pub fn of_opencl(self) -> Self {
        Self { apis: &[Api::OpenCl], ..self }
    }

    pub fn of_cuda(self) -> Self {
        Self { apis: &[Api::Cuda], ..self }
    }

    /// Calls `set_up` before the driver is first used.
    pub fn after(self, set_up: fn()) -> Self {
        Self { set_up, ..self }
    }

    /// Prints the number of trials.
    pub fn run(self, scenario: impl Fn(&Trial)) {
        if shim::is_loaded() {
            return self.run_share(scenario);
        }
        self.apis.iter().filter_map(|&api| Shim::of(api)).for_each(|shim| self.run_behind(&shim));
    }

    fn run_behind(self, shim: &Shim) {
        // The layers above the drivers are the same, so one of them is enough for the rarer failures.
        let is_brief = self.is_brief || shim.api == Api::Cuda;
        let is_brief = is_brief && env::var_os("KERNITE_FULL_SWEEP").is_none();
        let (failures, executors) = if is_brief { (3, 1) } else { (FAILURES.len(), 2) };
        let mut trials = 0;
        for (failure, executor) in (0..failures).flat_map(|f| (0..executors).map(move |e| (f, e))) {
            let before = trials;
            loop {
                let share = format!("{failure} {executor} {}", trials - before + 1);
                let output = shim.rerun(&[("SHARE", &share)]);
                trials += output.matches("trial passed").count();
                if output.contains("no call is left") {
                    break;
                }
            }
            assert!(trials > before, "the library failed no call");
        }
        println!("{}: {trials} trials of {:?}", std::thread::current().name().unwrap(), shim.api);
    }

    /// Runs as many trials as one process can, from the one that the first process named.
    fn run_share(self, scenario: impl Fn(&Trial)) {
        static PANICS: AtomicUsize = AtomicUsize::new(0);
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PANICS.fetch_add(1, SeqCst);
            report(info);
        }));
        let share = env::var("SHARE").unwrap();
        let share = Vec::from_iter(share.split(' ').map(|word| word.parse::<usize>().unwrap()));
        let (failure, falls_back, first) = (FAILURES[share[0]], share[1] == 0, share[2] as i64);
        let leaks = self.leaks_rings && failure.persists;
        let run_healthy = || scenario(&Trial { falls_back, failure: None });

        (self.set_up)();
        // A kernel's first launches try each of its forms, which keep handles of their own.
        let before = (!self.is_cold).then(|| {
            while shim::HANDLES.growth(|| (0..4).for_each(|_| run_healthy())) != 0 {}
            shim::Handles::now()
        });
        let trials = if self.is_cold {
            1
        } else if leaks {
            3
        } else {
            usize::MAX
        };
        for call in (first..).take(trials) {
            println!("call {call} is to fail: {failure:?}");
            scenario(&Trial { falls_back, failure: Some((failure, call)) });
            if shim::FIRED.get() == 0 {
                return println!("no call is left");
            }
            // A device that failed its discovery stays out for the life of the process.
            if shim::device().is_ok() {
                run_healthy();
                before.iter().filter(|_| !leaks).for_each(shim::Handles::assert_none_leaked);
            }
            assert_eq!((PANICS.load(SeqCst), shim::DANGLING.get()), (0, 0));
            println!("trial passed");
        }
    }
}
