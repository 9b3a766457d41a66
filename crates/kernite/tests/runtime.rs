//! The executor, buffers and background runs, on kernels that need no translation: each has a body
//! that runs as written, and most have OpenCL C of their own.
#![allow(unsafe_code)]

use kernite::prelude::*;
use kernite::{
    CommandKind, ErrorKind, OpenClSource, ProfileRegistry, ProfileReport, Stage, Status,
};
use kernite_profile::recording::Account;
use std::io::Write;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, process, thread};

fn on(device: &Device) -> Executor {
    Executor::on(device.clone()).with_registry(ProfileRegistry::new())
}

/// The first OpenCL device, or a note that gets past the test harness's capture. Skipping fails the
/// test if `KERNITE_REQUIRE_OPENCL` is set.
fn opencl() -> Option<Device> {
    let skip = |error: &_| {
        assert!(env::var_os("KERNITE_REQUIRE_OPENCL").is_none(), "{error}");
        let test = thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(std::io::stderr(), "skipped {test}: {error}");
    };
    Device::find("opencl").inspect_err(skip).ok()
}

fn moved(report: &ProfileReport) -> (u64, u64) {
    (report.bytes_uploaded(), report.bytes_downloaded())
}

/// Implements `Kernel` with a body and OpenCL C whose entry is `entry`.
macro_rules! handwritten {
    ($kernel:ty, |$this:ident, $i:ident| $body:expr, $source:expr) => {
        impl Kernel for $kernel {
            fn run(&mut self, item: WorkItem) {
                let ($this, $i) = (self, item.global_id(0));
                $body;
            }

            fn opencl_source() -> Option<OpenClSource<Self>> {
                // SAFETY: each source touches one element an item, and no test gives an OpenCL
                // device more items than elements.
                Some(unsafe { OpenClSource::new($source, "entry") })
            }
        }
    };
}

#[derive(KernelArgs)]
struct Add {
    amount: u32,
    data: Vec<u32>,
}
handwritten!(
    Add,
    |add, i| add.data[i] += add.amount,
    "kernel void entry(uint amount, global uint *data) { data[get_global_id(0)] += amount; }"
);

#[derive(KernelArgs)]
struct Bump<'a> {
    data: &'a mut Buffer<[u32; 3]>,
}
handwritten!(
    Bump<'_>,
    |bump, i| bump.data[i][1] += 1,
    "kernel void entry(global uint *data) { data[3 * get_global_id(0) + 1] += 1; }"
);

fn bump(device: &Device, data: &mut Buffer<[u32; 3]>) -> (u64, u64) {
    let len = data.len();
    moved(&on(device).execute(&mut Bump { data }, len).unwrap())
}

#[test]
fn every_pass_runs_and_is_reported_in_order() {
    for device in Device::all() {
        let mut add = Add { amount: 3, data: vec![1; 1009] };
        let report = on(&device).execute(&mut add, NdRange::new(1009).passes(1500)).unwrap();
        assert_eq!(add.data, [4501; 1009], "{device}");
        let commands = report.commands();
        let launches = commands.iter().filter(|c| c.kind == CommandKind::NdRangeKernel);
        assert_eq!(launches.count(), 1024, "{device}");
        assert!(commands.iter().flat_map(|c| [c.started, c.ended]).is_sorted(), "{device}");
        for c in commands {
            let (begin, end) = (report.conversion_time(), report.total_time());
            assert!([begin, c.queued, c.submitted, c.started, c.ended, end].is_sorted(), "{c:?}");
        }
        assert!(report.time(Stage::Kernel) <= report.execution_time(), "{report}");
        assert_eq!(
            moved(&report),
            if device.is_opencl() || device.is_cuda() { (4036, 4036) } else { (0, 0) }
        );
    }
}

#[test]
fn a_panic_is_a_fault_that_names_the_item_and_ends_the_call() {
    let executor = Executor::with_devices([Device::sequential(), Device::cpu()]);
    let mut add = Add { amount: 1, data: vec![0; 4] };
    let error = executor.execute(&mut add, 5).unwrap_err();
    assert_eq!((error.kind(), add.data), (ErrorKind::KernelFault, vec![1; 4]));
    assert_eq!(
        error.to_string(),
        "Add on sequential: work-item [4, 0, 0] failed: \
         index out of bounds: the len is 4 but the index is 4"
    );
}

#[test]
fn a_fallback_is_reported_and_a_last_failure_lists_the_earlier() {
    let mut add = Add { amount: 1, data: vec![0; 2048] };
    let executor = Executor::with_devices([Device::race_checker(), Device::cpu()]);
    let report = executor.execute(&mut add, 2048).unwrap();
    assert_eq!(report.fallbacks()[0].device(), Device::race_checker().as_ref());
    assert!(report.to_string().contains("passed over race-checker"), "{report}");
    let error = executor.execute(&mut add, NdRange::new(2048).group(2048)).unwrap_err();
    assert_eq!((error.kind(), add.data), (ErrorKind::Unsupported, vec![1; 2048]));
    assert!(
        error.to_string().contains("#[kernel]") && error.to_string().contains("1024"),
        "{error}"
    );
}

#[test]
fn an_executor_without_devices_says_so() {
    let error = Executor::with_devices([]).compile::<Add>().unwrap_err();
    assert_eq!(error.to_string(), "Add: the executor has no devices");
}

#[test]
fn odd_device_names_match_nothing() {
    for spec in ["", " ", "gpu:", "gpu:-1", "opencl:99999999999999999999999", "cpu:\0"] {
        assert_eq!(Device::find(spec).unwrap_err().kind(), ErrorKind::UnknownDevice, "{spec:?}");
    }
}

#[test]
fn a_buffer_moves_only_when_the_other_side_needs_it() {
    let Some(device) = opencl() else { return };
    let mut data = Buffer::from(vec![[1, 2, 3]; 100]);
    assert_eq!([(); 2].map(|()| bump(&device, &mut data)), [(1200, 0), (0, 0)]);
    assert_eq!(data.get(99).unwrap(), [1, 4, 3]);
    assert_eq!(bump(&Device::sequential(), &mut data), (0, 1200));
    assert_eq!(bump(&device, &mut data), (1200, 0));
    assert_eq!(data[7], [1, 6, 3]);
    assert_eq!(bump(&device, &mut data), (0, 0));
    assert_eq!(data.into_vec().unwrap(), [[1, 7, 3]; 100]);
}

#[test]
fn zeroes_and_fills_of_any_size_upload_nothing() {
    for device in Device::all() {
        let mut data = Buffer::zeroed(1009);
        assert_eq!(bump(&device, &mut data), (0, 0), "{device}");
        assert_eq!(data.read().unwrap(), [[0, 1, 0]; 1009], "{device}");
        data.fill([7, 8, 9]).unwrap();
        assert_eq!(bump(&device, &mut data), (0, 0), "{device}");
        assert_eq!(data.read().unwrap(), [[7, 9, 9]; 1009], "{device}");
        assert_eq!(data.get(1009).unwrap_err().kind(), ErrorKind::InvalidRange);
    }
}

#[test]
fn a_fill_is_not_expected_of_the_next_run() {
    let Some(device) = opencl() else { return };
    let (executor, len) = (on(&device), 1 << 18);
    let report = executor.execute(&mut Bump { data: &mut Buffer::zeroed(len) }, len).unwrap();
    let fills = report.commands().iter().filter(|c| c.kind == CommandKind::FillBuffer);
    let filling: Duration = fills.map(|fill| fill.ended - fill.started).sum();
    assert!(filling > Duration::ZERO && moved(&report) == (0, 0), "{report}");
    let known = Account::of::<Bump>(executor.registry()).experience(device.as_ref(), len as u64);
    assert_eq!(known.below.unwrap().time, report.execution_time() - filling);
}

#[test]
fn what_c_leaves_in_bools_and_enums_becomes_valid() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(u32)]
    enum Side {
        Left = 0,
        Right = 5,
    }
    #[derive(KernelArgs)]
    struct Spoil {
        flags: Vec<bool>,
        sides: Vec<Side>,
    }
    handwritten!(
        Spoil,
        |spoil, i| spoil.flags[i] = true,
        "kernel void entry(global uchar *flags, global uint *sides) {
            size_t i = get_global_id(0); flags[i] = 2 * i; sides[i] = 5 + i; }"
    );
    let Some(device) = opencl() else { return };
    let mut spoil = Spoil { flags: vec![false; 2], sides: vec![Side::Left; 2] };
    let error = on(&device).execute(&mut spoil, 2).unwrap_err();
    assert!(error.to_string().contains("`sides`: the device left 6 in element 1"), "{error}");
    assert_eq!((spoil.flags, spoil.sides), (vec![false, true], vec![Side::Right, Side::Left]));
}

#[test]
fn a_parameter_of_the_wrong_type_is_named_with_its_field() {
    #[derive(KernelArgs)]
    struct Wrong {
        values: Vec<f32>,
    }
    handwritten!(
        Wrong,
        |wrong, i| wrong.values[i] = 0.0,
        "kernel void entry(global int *cells) {}"
    );
    let Some(device) = opencl() else { return };
    let error = on(&device).compile::<Wrong>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    let words = ["cells", "`values`", "`global float*`"];
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn more_submissions_than_threads_all_finish() {
    for device in Device::all() {
        let (executor, (tell, heard)) = (on(&device), mpsc::channel());
        let submit = |amount| {
            let (pending, tell) =
                (executor.submit(Add { amount, data: vec![0; 64] }, 64), tell.clone());
            pending.on_complete(move |status| tell.send(status).unwrap());
            pending
        };
        for (amount, pending) in (0..).zip(Vec::from_iter((0..100).map(submit))) {
            assert_eq!(pending.wait().0.data, [amount; 64], "{device}");
        }
        assert_eq!(Vec::from_iter(heard.try_iter()), [Status::Complete; 100], "{device}");
    }
}

#[test]
fn a_cancelled_run_holds_whole_passes_despite_a_panicking_callback() {
    for device in Device::all() {
        let add = Add { amount: 1, data: vec![0; 64] };
        let pending = on(&device).submit(add, NdRange::new(64).passes(usize::MAX));
        pending.on_complete(|_| panic!("a broken callback"));
        while pending.completed_passes() < 2 && pending.status() != Status::Error {
            thread::yield_now();
        }
        pending.cancel();
        let (add, result) = pending.wait();
        let passes = add.data[0];
        assert_eq!(add.data, [passes; 64], "{device}");
        assert!(result.unwrap_err().to_string().ends_with(&format!("after {passes} passes")));
    }
}

#[test]
#[cfg(not(target_os = "macos"))]
fn without_the_opencl_library_the_cpu_runs() {
    const VARIABLE: &str = "KERNITE_OPENCL_LIBRARY";
    const MISSING: &str = "libno-such-opencl.so";
    if env::var(VARIABLE).as_deref() != Ok(MISSING) {
        // The library is opened once in a process, so this needs another.
        let mut child = process::Command::new(env::current_exe().unwrap());
        child.args(["without_the_opencl_library_the_cpu_runs", "--exact"]);
        let output = child
            .envs([VARIABLE, "KERNITE_CUDA_LIBRARY"].map(|name| (name, MISSING)))
            .env_remove("KERNITE_DEVICE")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(text.contains(" 1 passed"), "{text}");
    }
    assert_eq!(Device::all(), [Device::cpu(), Device::sequential()]);
    assert!(Device::find("gpu").unwrap_err().to_string().contains("there is no OpenCL"));
    let mut add = Add { amount: 2, data: vec![1; 3] };
    let report = Executor::new().unwrap().execute(&mut add, 3).unwrap();
    assert_eq!((report.device().name(), add.data), ("cpu", vec![3; 3]));
}
