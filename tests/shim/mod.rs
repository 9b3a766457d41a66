//! Drives libraries that count calls, fail them and lie to order: `shim.c`, which stands in front of
//! OpenCL, and the simulator of CUDA.
#![allow(unsafe_code)]
#![allow(dead_code, reason = "each test crate uses its own part")]

pub mod sweep;

use crate::support;
use kernite::Device;
use libloading::Library;
use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use tempfile::TempDir;

/// What a library stands in for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    OpenCl,
    Cuda,
}

/// What names the library of each.
const VARIABLES: [&str; 2] = ["KERNITE_OPENCL_LIBRARY", "KERNITE_CUDA_LIBRARY"];
const NO_LIBRARY: &str = "no-such-library";

/// A built library, which lasts until this is dropped.
pub struct Shim {
    pub api: Api,
    path: PathBuf,
    _folder: Option<TempDir>,
}

impl Shim {
    /// `None` if there is no OpenCL to stand in front of.
    pub fn build() -> Option<Self> {
        support::opencl()?;
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("shim.c"), include_str!("shim.c")).unwrap();
        let arguments = ["-shared", "-fPIC", "-O1", "shim.c", "-o", "shim.so", "-ldl"];
        let status = Command::new("cc").args(arguments).current_dir(&folder).status();
        assert!(status.expect("these tests need `cc`").success());
        Some(Self { api: Api::OpenCl, path: folder.path().join("shim.so"), _folder: Some(folder) })
    }

    /// Cargo has built it beside the tests.
    pub fn simulator() -> Self {
        let path = env::current_exe().unwrap().with_file_name("libcuda_simulator.so");
        Self { api: Api::Cuda, path, _folder: None }
    }

    pub fn of(api: Api) -> Option<Self> {
        if api == Api::Cuda { Some(Self::simulator()) } else { Self::build() }
    }

    /// Runs the calling test again, in a fresh process that has this library as its only driver,
    /// and gives its output.
    pub fn rerun(&self, variables: &[(&str, &str)]) -> String {
        let (own, path) = (VARIABLES[self.api as usize], self.path.to_str().unwrap());
        let libraries = VARIABLES.map(|name| (name, if name == own { path } else { NO_LIBRARY }));
        let variables = [&libraries, variables, &[("SHIM", own)]].concat();
        support::isolated(&variables, || {}).expect("only the first process starts others")
    }
}

/// Whether this is a process that [`Shim::rerun`] started.
pub fn is_loaded() -> bool {
    env::var_os("SHIM").is_some()
}

/// That of such a process.
pub fn api() -> Api {
    if env::var("SHIM").unwrap() == VARIABLES[Api::Cuda as usize] { Api::Cuda } else { Api::OpenCl }
}

/// The first device behind its library.
pub fn device() -> kernite::Result<Device> {
    Device::find(&format!("{:?}", api()))
}

/// Runs `body` in a fresh process behind the library. Call it once a test.
pub fn behind(body: impl FnOnce()) {
    if is_loaded() {
        body();
        // Otherwise a test could pass on a lesser device than the machine has.
        if let Ok(device) = Device::find("opencl") {
            assert_eq!(device.name(), env::var("BEST_DEVICE").unwrap(), "a driver went missing");
        }
    } else if let Some(shim) = Shim::build() {
        print!("{}", shim.rerun(&[("BEST_DEVICE", support::opencl().unwrap().name())]));
    }
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: this is the library of a `Shim`, which kernite opens too.
    unsafe { Library::new(env::var(VARIABLES[api() as usize]).unwrap()) }.unwrap()
});

// SAFETY: that is its signature in C, and any function may be given to it.
unsafe extern "C" {
    pub safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

/// One of the library's variables.
pub struct Variable(&'static str);

impl Variable {
    pub fn get(&self) -> i64 {
        self.cell().load(SeqCst)
    }

    pub fn set(&self, value: impl Into<i64>) {
        self.cell().store(value.into(), SeqCst);
    }

    /// By how much it grows during `work`.
    pub fn growth(&self, work: impl FnOnce()) -> i64 {
        let before = self.get();
        work();
        self.get() - before
    }

    fn cell(&self) -> &'static AtomicI64 {
        // SAFETY: each is an `atomic_long`, of 64 bits, in a library that stays open.
        unsafe { &**LIBRARY.get::<*const AtomicI64>(self.0.as_bytes()).unwrap() }
    }
}

/// The call with this number, from now and from 1, fails.
pub const COUNTDOWN: Variable = Variable("countdown");
/// Whether every later call fails too.
pub const PERSISTS: Variable = Variable("persists");
/// What a failing call gives.
pub const STATUS: Variable = Variable("status");
/// Whether commands are counted instead of calls. They are accepted, and end in error.
pub const FAILS_COMMANDS: Variable = Variable("fails_commands");
/// The failures so far.
pub const FIRED: Variable = Variable("fired");

/// Live contexts, queues, programs, kernels, buffers and events.
pub const HANDLES: Variable = Variable("handles");
/// The size of all live buffers.
pub const BYTES: Variable = Variable("bytes");
/// If not zero, an allocation that would take [`BYTES`] past it fails.
pub const BUDGET: Variable = Variable("budget");
/// Live buffers that wrap host memory.
pub const PINS: Variable = Variable("pins");
/// Transfers so far that did not block.
pub const PIECES: Variable = Variable("pieces");
/// Those among them that pointed at the memory given to [`watch`].
pub const DANGLING: Variable = Variable("dangling");
pub const LAUNCHES: Variable = Variable("launches");
pub const WAITS: Variable = Variable("waits");
pub const BUILDS: Variable = Variable("builds");

/// How many of the contexts, from the first that was made, refuse every command.
pub const LOSSES: Variable = Variable("losses");
/// Whether the counters tick in 125/3 ns.
pub const APPLE_TICKS: Variable = Variable("apple_ticks");
/// Whether a platform called rusticl comes first, with the devices of the next.
pub const SECOND_DRIVER: Variable = Variable("second_driver");
/// Whether the first of the [`TWINS`] shares the host's memory and is named for that, and the
/// second has its own.
pub const FIRST_IS_INTEGRATED: Variable = Variable("first_is_integrated");
/// Whether a platform called rusticl comes first, without devices.
pub const EMPTY_PLATFORM: Variable = Variable("empty_platform");
/// Whether `OCL_ICD_FILENAMES`, which must be set, is split in place, as Khronos's loader does.
pub const SPLITS_DRIVERS: Variable = Variable("splits_drivers");
/// Whether each platform has its first device twice.
pub const TWINS: Variable = Variable("twins");
pub const FIRST_TWIN_HAS_NO_CONTEXT: Variable = Variable("first_twin_has_no_context");
/// Whether each build fails, slowly and with no log.
pub const BUILDS_FAIL: Variable = Variable("builds_fail");
/// Whether a call aborts the process once an exit handler, added with the context, has run. Builds
/// are then slow.
pub const TEARS_DOWN: Variable = Variable("tears_down");
/// Waits are held until this many threads are in one, which sets [`MET`].
pub const COMPANY: Variable = Variable("company");
pub const MET: Variable = Variable("met");

// These are the simulator's alone. Zero is a healthy card of today.
pub const DRIVER_VERSION: Variable = Variable("driver_version");
pub const HAS_NO_CARD: Variable = Variable("has_no_card");
/// The major number of its compute capability.
pub const CAPABILITY: Variable = Variable("capability");
pub const HAS_WATCHDOG: Variable = Variable("has_watchdog");
pub const GRAPH_LAUNCHES: Variable = Variable("graph_launches");

/// Sets the memory for [`DANGLING`].
pub fn watch<T>(memory: &[T]) {
    let range = memory.as_ptr_range();
    Variable("watched_start").set(range.start.addr() as i64);
    Variable("watched_end").set(range.end.addr() as i64);
}

/// Makes `value` the answer to a query about any device, kernel's groups or event's counters.
pub fn answer(query: u32, value: impl AsRef<[u8]>) {
    type Answer = unsafe extern "C" fn(u32, *const u8, usize);
    let value = value.as_ref();
    assert!(value.len() <= 256);
    // SAFETY: that is its signature, and it has room for the value.
    unsafe { LIBRARY.get::<Answer>(b"answer").unwrap()(query, value.as_ptr(), value.len()) }
}

/// Makes each device look as if a link lay between it and the host, so that kernite stages and pins.
pub fn pretend_discrete() {
    const HOST_UNIFIED_MEMORY: u32 = 0x1035;
    if api() == Api::OpenCl {
        answer(HOST_UNIFIED_MEMORY, 0_u32.to_ne_bytes());
    }
}

/// The handles that were alive at some time.
pub struct Handles {
    alive: i64,
    builds: i64,
}

impl Handles {
    pub fn now() -> Self {
        Self { alive: HANDLES.get(), builds: BUILDS.get() }
    }

    /// A faster variant may come due in any call. It keeps a program, and a kernel and a record of
    /// faults for each of two forms.
    pub fn assert_none_leaked(&self) {
        let (more, builds) = (HANDLES.get() - self.alive, BUILDS.get() - self.builds);
        assert!(more <= 5 * builds, "{more} more handles after {builds} more builds");
    }
}
