//! A device that runs slower code than it should gives the same result, and says why.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod shim;
mod support;

use kernite::ProfileReport;
use kernite::prelude::*;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use support::{isolated, on, opencl};

static REFUSES_CODE: AtomicBool = AtomicBool::new(false);

// SAFETY: these are their signatures in C.
unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn __errno_location() -> *mut c_int;
}

/// Stands in front of the C library's, as a system that forbids generated code does.
///
/// # Safety
/// As that one.
// SAFETY: it has that one's signature, and does what that one may do.
#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(start: *mut c_void, len: usize, protection: c_int) -> c_int {
    type Mprotect = unsafe extern "C" fn(*mut c_void, usize, c_int) -> c_int;
    const PROT_EXEC: c_int = 4;
    const EACCES: c_int = 13;
    const RTLD_NEXT: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);
    // SAFETY: `errno` is this thread's own, and the next `mprotect` is the C library's.
    unsafe {
        if protection & PROT_EXEC != 0 && REFUSES_CODE.load(SeqCst) {
            *__errno_location() = EACCES;
            return -1;
        }
        let real = dlsym(RTLD_NEXT, c"mprotect".as_ptr());
        std::mem::transmute::<*mut c_void, Mprotect>(real)(start, len, protection)
    }
}

/// The index of a short `table` is checked. A variant tailored to 256 entries need not do that.
#[derive(KernelArgs)]
struct Translate {
    table: Vec<u32>,
    cells: Vec<u32>,
}

#[kernel]
impl Kernel for Translate {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.cells[i] = self.table[self.cells[i] as usize & 255];
    }
}

fn translate(executor: &Executor, entries: u32) -> ProfileReport {
    let mut kernel = Translate { table: (1..=entries).collect(), cells: vec![5; 1 << 16] };
    let report = executor.execute(&mut kernel, 1 << 16).unwrap();
    assert!(kernel.cells == [6; 1 << 16]);
    report
}

#[track_caller]
fn assert_slow_path(report: &ProfileReport, words: &[&str]) {
    let [fallback] = report.fallbacks() else { panic!("not one fallback: {report}") };
    assert_eq!(fallback.device(), report.device());
    assert!(words.iter().all(|word| fallback.to_string().contains(word)), "{report}");
}

/// Runs a checked variant, then lets `break_builds` spoil the faster one that comes due.
fn check_setback(device: &Device, break_builds: impl FnOnce(), cause: &str) {
    let executor = on(device);
    assert!(translate(&executor, 100).fallbacks().is_empty());
    break_builds();
    let start = Instant::now();
    while translate(&executor, 256).fallbacks().is_empty() {
        assert!(start.elapsed() < Duration::from_secs(120), "no faster variant was tried");
    }
    assert_slow_path(&translate(&executor, 256), &["faster variant", cause]);
    assert!(executor.registry().to_string().contains("fell back"));
}

fn compiles_for_the_cpu() -> bool {
    Device::cpu().as_ref().driver() != "portable"
}

#[test]
fn a_process_that_may_not_generate_code_reports_the_interpreter() {
    // The fresh process must not ask before it refuses.
    if std::env::var_os("REFUSES_CODE").is_none() && !compiles_for_the_cpu() {
        return;
    }
    isolated(&[("REFUSES_CODE", "1")], || {
        REFUSES_CODE.store(true, SeqCst);
        assert!(!compiles_for_the_cpu());
        assert_slow_path(&translate(&on(&Device::cpu()), 256), &["interprets", "denied"]);
    });
}

#[test]
fn a_launch_that_gets_no_executable_memory_reports_the_interpreter() {
    isolated(&[], || {
        let (executor, compiles) = (on(&Device::cpu()), compiles_for_the_cpu());
        REFUSES_CODE.store(true, SeqCst);
        let report = translate(&executor, 256);
        if compiles {
            assert_slow_path(&report, &["interprets", "denied"]);
        }
        REFUSES_CODE.store(false, SeqCst);
        assert!(translate(&executor, 256).fallbacks().is_empty());
    });
}

#[test]
fn a_faster_variant_that_the_cpu_cannot_map_is_reported() {
    if compiles_for_the_cpu() {
        isolated(&[], || {
            check_setback(&Device::cpu(), || REFUSES_CODE.store(true, SeqCst), "denied")
        });
    }
}

#[test]
fn a_faster_variant_that_a_driver_cannot_build_is_reported() {
    shim::behind(|| {
        check_setback(&opencl().unwrap(), || shim::BUILDS_FAIL.set(true), "compiler failed");
    });
}
