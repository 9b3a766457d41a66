//! What the registry learns from real calls, and what the environment variables make of it.

mod support;

use kernite::prelude::*;
use kernite::{ProfileRegistry, Snapshot, Totals};
use std::fs;
use std::process::{Command, Stdio};
use support::{devices, isolated, on, opencl};
use tempfile::TempDir;

#[derive(KernelArgs)]
struct Add<'a> {
    step: &'a [u32],
    sums: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Add<'_> {
    fn run(&mut self, item: WorkItem) {
        self.sums[item.global_id(0)] += self.step[item.global_id(0)];
    }
}

#[derive(KernelArgs)]
struct Sum<'a> {
    values: &'a mut Buffer<u32>,
    sum: &'a mut u32,
}

#[kernel]
impl Kernel for Sum<'_> {
    fn run(&mut self, item: WorkItem) {
        atomic::add(self.sum, self.values[item.global_id(0)]);
    }
}

fn add(executor: &Executor, sums: &mut Buffer<u32>) {
    executor.execute(&mut Add { step: &[1; 100], sums }, 100).unwrap();
}

fn moved(totals: Totals) -> (u64, u64) {
    (totals.count(), totals.bytes())
}

#[test]
fn buffer_reads_are_booked_to_the_kernel_that_wrote() {
    let Some(device) = opencl() else { return };
    let (executor, other, mut sums) = (on(&device), on(&device), Buffer::zeroed(100));
    let profile = executor.registry().profile::<Add>();
    add(&other, &mut sums);
    add(&executor, &mut sums);
    executor.execute(&mut Sum { values: &mut sums, sum: &mut 0 }, 100).unwrap();
    assert_eq!(sums.get(7).unwrap(), 2);
    assert_eq!(moved(profile.buffer_reads_on(&device)), (1, 4));
    assert_eq!([sums.read().unwrap(), sums.read().unwrap()], [[2; 100]; 2]);
    assert_eq!(moved(profile.buffer_reads_on(&device)), (2, 404));

    let runs = profile.device_profile(&device).unwrap();
    assert_eq!(
        (runs.count(), moved(runs.uploads()), moved(runs.downloads())),
        (1, (1, 400), (0, 0))
    );
    for bystander in [executor.registry().profile::<Sum>(), other.registry().profile::<Add>()] {
        assert_eq!(bystander.buffer_reads_on(&device), Totals::default());
    }
}

#[test]
fn a_download_inside_a_call_belongs_to_that_run() {
    let Some(device) = opencl() else { return };
    let (there, here, mut sums) = (on(&device), on(&Device::cpu()), Buffer::zeroed(100));
    add(&there, &mut sums);
    add(&here, &mut sums);
    assert_eq!(sums.read().unwrap(), [2; 100]);
    assert_eq!(there.registry().profile::<Add>().buffer_reads_on(&device), Totals::default());
    let runs = here.registry().profile::<Add>().last_device_profile().unwrap();
    assert_eq!(moved(runs.downloads()), (1, 400));
    assert!(here.registry().snapshot().to_json().contains(r#""sums":{"is_buffer":true"#));
}

#[test]
fn compiling_and_failing_are_counted_for_the_device_but_are_no_runs() {
    for device in devices() {
        let (executor, sums) = (on(&device), &mut Buffer::zeroed(4));
        executor.compile::<Add>().unwrap();
        executor.execute(&mut Add { step: &[1; 3], sums }, 4).unwrap_err();
        executor.execute(&mut Add { step: &[1; 4], sums }, NdRange::new(4).group(3)).unwrap_err();
        let profile = executor.registry().profile::<Add>();
        assert_eq!((profile.count(), profile.compiles_on(&device).count()), (0, 1), "{device}");
        assert_eq!((profile.failures(), profile.failures_on(&device)), (2, 1), "{device}");
    }
}

#[test]
fn a_fallback_reaches_the_advice_with_its_reason() {
    #[derive(KernelArgs)]
    struct Plain<'a>(&'a mut u32);
    impl Kernel for Plain<'_> {
        fn run(&mut self, _: WorkItem) {
            *self.0 += 1;
        }
    }
    let devices = [Device::race_checker(), Device::cpu()];
    let executor = Executor::with_devices(devices).with_registry(ProfileRegistry::new());
    executor.execute(&mut Plain(&mut 0), 1).unwrap();
    let advice = &executor.registry().snapshot().advice()[0];
    assert!(advice.contains("from race-checker") && advice.contains("#[kernel]"), "{advice}");
    assert!(executor.registry().to_string().contains("advice: Plain on cpu: it fell back"));
}

/// Three runs, none of which the global registry or any other still holds at exit.
fn program() {
    let mut sums = Buffer::zeroed(100);
    for executor in [Executor::on(Device::cpu()), on(&Device::cpu()), on(&Device::sequential())] {
        add(&executor, &mut sums);
        executor.registry().reset();
    }
    assert_eq!(sums.read().unwrap(), [3; 100]);
}

fn path(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).into_os_string().into_string().unwrap()
}

#[test]
fn the_table_is_printed_at_exit() {
    let Some(text) = isolated(&[("KERNITE_PROFILE", " Table")], program) else { return };
    assert!(
        text.contains("Add     cpu            2") && text.contains("Add     sequential"),
        "{text}"
    );
}

#[test]
fn a_snapshot_replaces_the_old_file_and_a_trace_is_closed() {
    let folder = TempDir::new().unwrap();
    let [run, link, trace] = ["run.json", "link", "trace.json"].map(|name| path(&folder, name));
    fs::write(&run, "old").unwrap();
    fs::hard_link(&run, &link).unwrap();
    let variables = [("KERNITE_PROFILE", &*run), ("KERNITE_TRACE", &*trace)];
    let Some(_) = isolated(&variables, program) else { return };
    let [run, link, trace] = [run, link, trace].map(|path| fs::read_to_string(path).unwrap());
    assert_eq!(Snapshot::from_json(&run).unwrap().count(), 3);
    assert_eq!(link, "old", "the old file is never written to");
    assert!(trace.matches(r#""cat":"call""#).count() == 3 && trace.ends_with("]\n"), "{trace}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn a_bad_path_is_reported_before_the_work_and_harms_nothing() {
    let folder = TempDir::new().unwrap();
    let missing = path(&folder, "missing/run.json");
    let body = || {
        Executor::on(Device::cpu());
        eprintln!("working");
        program();
    };
    let variables = [("KERNITE_PROFILE", &*missing), ("KERNITE_TRACE", "1")];
    let Some(text) = isolated(&variables, body) else { return };
    let (before, after) = text.split_once("working").unwrap();
    assert!(before.contains(&format!("KERNITE_PROFILE: cannot write {missing}: ")), "{text}");
    assert!(before.contains("KERNITE_TRACE: cannot write 1: a file needs an extension"), "{text}");
    assert!(!after.contains("kernite:"), "{text}");
}

#[test]
fn a_trace_outlives_a_killed_process() {
    const NAME: &str = "a_trace_outlives_a_killed_process";
    if std::env::var_os("KERNITE_ISOLATED_TEST").is_some() {
        program();
        eprintln!("done");
        // Waits for the signal, or for a parent that has gone.
        return drop(std::io::stdin().read_line(&mut String::new()));
    }
    let folder = TempDir::new().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args([NAME, "--exact", "--nocapture"])
        .envs([("KERNITE_ISOLATED_TEST", "1"), ("KERNITE_TRACE", &path(&folder, "%p.json"))])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0; 4]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let trace = fs::read_to_string(path(&folder, &format!("{}.json", child.id()))).unwrap();
    assert!(trace.matches(r#""cat":"call""#).count() == 3 && trace.ends_with('}'), "{trace}");
}
