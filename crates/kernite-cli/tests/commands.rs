//! The command as a user runs it.

use kernite::{DeviceKind, ProfileRegistry};
use kernite_profile::recording::{self, Run};
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

struct Blur;

/// The exit status, and all that was printed.
fn kernite(folder: &TempDir, line: &str, variables: &[(&str, &str)]) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_kernite"))
        .args(line.split(' '))
        .current_dir(folder)
        .env_remove("KERNITE_DEVICE")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[track_caller]
fn expect(folder: &TempDir, line: &str, status: i32, words: &str) {
    let (code, text) = kernite(folder, line, &[]);
    assert!(code == status && text.contains(words), "`{line}` gave {code}:\n{text}");
}

fn snapshot(device: &str, millis: u64) -> String {
    let (registry, device) =
        (ProfileRegistry::new(), recording::device(device, DeviceKind::Gpu, "", ""));
    let execution = Duration::from_millis(millis);
    let run = Run { execution, compile: 3 * execution, ..Run::empty(device, Instant::now()) };
    recording::success::<Blur>(&registry, run);
    registry.snapshot().to_json()
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let files = [
        ("old", snapshot("gpu", 100)),
        ("slow", snapshot("gpu", 120)),
        ("moved", snapshot("cpu", 100)),
        ("empty", ProfileRegistry::new().snapshot().to_json()),
        ("cut", snapshot("gpu", 1)[..200].to_owned()),
        ("other", "name,time\n".to_owned()),
        ("newer", r#"{"format": "kernite-profile", "version": 9}"#.to_owned()),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn show_merges_its_files_and_gives_advice() {
    expect(&folder(), "show old slow", 0, "Blur    gpu        2  880 ms   660 ms   220 ms");
    expect(&folder(), "show old", 0, "advice: Blur on gpu: translating and compiling take 75%");
}

#[test]
fn show_reads_what_windows_tools_save() {
    let (folder, text) = (folder(), format!("\u{feff}{}\r\n", snapshot("Größe", 1)));
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &wide] {
        fs::write(folder.path().join("saved"), bytes).unwrap();
        expect(&folder, "show saved", 0, "Blur    Größe");
    }
    let latin: Vec<_> = snapshot("Größe", 1).chars().map(|c| c as u8).collect();
    fs::write(folder.path().join("saved"), latin).unwrap();
    expect(&folder, "show saved", 2, "saved: the snapshot is not valid UTF-8");
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let folder = folder();
    fs::File::create(folder.path().join("huge")).unwrap().set_len(65 << 20).unwrap();
    expect(&folder, "show old cut", 2, "cut: the snapshot is truncated");
    expect(&folder, "show other", 2, "other: not a kernite snapshot");
    expect(&folder, "show newer", 2, "newer: the snapshot is of version 9");
    expect(&folder, "show huge", 2, "huge: the snapshot is larger than the limit of 64 MiB");
    expect(&folder, "diff old missing", 2, "kernite: missing: ");
}

#[test]
fn diff_fails_only_above_the_limit() {
    let folder = folder();
    expect(&folder, "diff old slow", 0, "100 ms  120 ms  +20.0%");
    expect(&folder, "diff old slow --fail-above 20%", 0, "+20.0%");
    expect(&folder, "diff old slow --fail-above 19.5%", 1, "Blur on gpu is 20.0% slower");
    expect(&folder, "diff slow old --fail-above 0%", 0, "-16.7%");
}

#[test]
fn diff_passes_nothing_that_it_could_not_compare() {
    let folder = folder();
    expect(&folder, "diff old moved --fail-above 10%", 1, "Blur no longer runs on gpu");
    expect(&folder, "diff old empty --fail-above 10%", 2, "no kernel in common");
    for limit in ["0.1", "-5%", "NaN%", "ten%"] {
        expect(&folder, &format!("diff old slow --fail-above {limit}"), 2, "as in 10%");
    }
}

#[test]
fn devices_explains_the_default() {
    let run = |variables: &[_]| kernite(&folder(), "devices", variables);
    let (status, text) = run(&[]);
    assert!(kernite::Device::all().iter().all(|device| text.contains(device.name())), "{text}");
    assert_eq!(status, 0);
    let (_, text) = run(&[("KERNITE_DEVICE", " Sequential")]);
    assert!(text.contains("The default is sequential, because KERNITE_DEVICE"), "{text}");
    let (status, text) = run(&[("KERNITE_DEVICE", "abacus")]);
    assert!(status == 2 && text.contains("no device matches \"abacus\""), "{text}");
}

#[test]
#[cfg(not(target_os = "macos"))]
fn devices_says_what_to_install_without_opencl() {
    let (status, text) = kernite(
        &folder(),
        "devices",
        &[("KERNITE_OPENCL_LIBRARY", "./absent"), ("KERNITE_CUDA_LIBRARY", "./absent")],
    );
    assert!(text.contains("There is no OpenCL") && text.contains("pocl-opencl-icd"), "{text}");
    assert!(status == 0 && text.contains("The default is cpu, because there is no GPU"), "{text}");
}

#[test]
fn the_page_keeps_names_as_text_and_shows_only_the_folders_own_sources() {
    let (folder, saved) =
        (folder(), include_str!("../../kernite-profile/tests/snapshot-v1-diagnosed.json"));
    let (elsewhere, write) = (TempDir::new().unwrap(), |name, text| fs::write(name, text).unwrap());
    let source = format!("{}let x = a < b;", "\n".repeat(12));
    let page = |file: &str| {
        let json = saved.replace("Blend", "<script>Blend").replace("examples/repair.rs", file);
        fs::write(folder.path().join("run"), json).unwrap();
        expect(&folder, "show run --html out.html", 0, "a strided access");
        fs::read_to_string(folder.path().join("out.html")).unwrap()
    };
    write(folder.path().join("own.rs"), &source);
    write(elsewhere.path().join("other.rs"), &source);
    let own = page("own.rs");
    assert!(own.contains("&lt;script&gt;Blend") && !own.contains("<script"), "{own}");
    assert!(own.contains("let x = a &lt; b;") && own.contains("of memory bandwidth"), "{own}");
    let other = elsewhere.path().join("other.rs").display().to_string().replace('\\', "/");
    assert!(!page(&other).contains("let x"));

    expect(&folder, "show empty --html out.html", 0, "no runs");
    expect(&folder, "show old --html ./old", 2, "the page would replace a snapshot");
    expect(&folder, "show old --html nowhere/out.html", 2, "cannot write nowhere/out.html");
    expect(&folder, "show old --measure", 0, "no device \"gpu\" to measure");
}
