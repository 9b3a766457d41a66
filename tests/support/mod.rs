//! What the tests share: devices, executors and fresh processes.
#![allow(dead_code, reason = "each test crate uses its own part")]

use kernite::{Device, ErrorKind, Executor, ProfileRegistry, ProfileReport};
use std::io::Write;
use std::process::Command;
use std::{env, thread};

/// The first OpenCL device. Without one it says that the test skips OpenCL, or fails the test if
/// `KERNITE_REQUIRE_OPENCL` is set.
pub fn opencl() -> Option<Device> {
    required("OpenCL")
}

/// The same for CUDA, and `KERNITE_REQUIRE_CUDA`.
pub fn cuda() -> Option<Device> {
    required("CUDA")
}

fn required(api: &str) -> Option<Device> {
    let skip = |error: &_| {
        assert!(
            env::var_os(format!("KERNITE_REQUIRE_{}", api.to_uppercase())).is_none(),
            "{error}"
        );
        // Written directly, to get past the harness's capture.
        _ = writeln!(std::io::stderr(), "{}: skipped {api}, as there is no device", test_name());
    };
    Device::find(api).inspect_err(skip).ok()
}

/// Every device. It notes, as [`opencl`] does, if none has a driver.
pub fn devices() -> Vec<Device> {
    if env::var_os("KERNITE_REQUIRE_CUDA").is_some() {
        cuda()
    } else {
        opencl()
    };
    Device::all()
}

/// An executor for `device` alone, with a registry of its own.
pub fn on(device: &Device) -> Executor {
    Executor::on(device.clone()).with_registry(ProfileRegistry::new())
}

/// Whether `result` is a refusal by a device that lacks what the kernel needs, which is then noted.
/// Any other error fails the test, as does that one from a device that should lack nothing.
#[track_caller]
pub fn is_refused<T>(device: &Device, result: kernite::Result<T>) -> bool {
    let Err(error) = result else { return false };
    let is_poor = device.__lowering().is_some_and(|it| !it.for_pocl && !it.has_ptx);
    assert!(is_poor && error.to_string().contains("which the device lacks"), "{error}");
    _ = writeln!(std::io::stderr(), "{}: skipped {error}", test_name());
    true
}

/// Asserts that `result` is an error of this kind whose text holds each of `words`.
#[track_caller]
pub fn assert_error(result: kernite::Result<ProfileReport>, kind: ErrorKind, words: &[&str]) {
    let error = result.expect_err("the call should fail");
    let text = error.to_string();
    assert_eq!(error.kind(), kind, "{text}");
    for word in words {
        assert!(text.contains(word), "no {word:?} in: {text}");
    }
}

/// Runs `body` in a fresh process that holds only the calling test, with these variables set, and
/// gives what that process printed. In that process itself it gives nothing. Call it once a test.
pub fn isolated(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    if env::var_os("KERNITE_ISOLATED_TEST").is_some() {
        body();
        return None;
    }
    // While another test loads the drivers, the environment may list only the first.
    Device::all();
    let output = Command::new(env::current_exe().unwrap())
        .args([&test_name(), "--exact", "--nocapture"])
        .env("KERNITE_ISOLATED_TEST", "1")
        .env_remove("KERNITE_DEVICE")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && text.contains(" 1 passed"), "{}\n{text}", output.status);
    Some(text.into_owned())
}

fn test_name() -> String {
    thread::current().name().unwrap_or("a test").to_owned()
}
