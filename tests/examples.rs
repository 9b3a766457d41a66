//! Runs the examples as a user would. Each checks its own result.

use image::{Rgba, RgbaImage};
use std::path::Path;
use std::process::{Command, Output};

/// Runs an example in `folder`; `cargo test` has built them all, next to the tests.
fn example(name: &str, folder: &Path, arguments: &[&str]) -> Output {
    let tests = std::env::current_exe().unwrap();
    let program = tests.ancestors().nth(2).unwrap().join("examples").join(name);
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    output.expect("the examples are built by `cargo test` or `cargo build --examples`")
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn those_without_files_succeed() {
    for (name, words) in [
        ("saxpy", "Saxpy"),
        ("histogram", "Histogram"),
        ("nbody", "Step"),
        ("life", "generations"),
        ("slow_runs", "slow"),
        ("existing_opencl", "Download"),
        ("profile_tour", "split"),
        ("repair", "repair.rs:13: a strided access"),
    ] {
        assert!(printed(example(name, &std::env::temp_dir(), &[])).contains(words), "{name}");
    }
}

#[test]
fn mandelbrot_writes_a_picture_and_a_row_for_each_device() {
    let folder = tempfile::tempdir().unwrap();
    let table = printed(example("mandelbrot", folder.path(), &[]));
    assert!(
        table.lines().filter(|line| line.starts_with("Mandelbrot ")).count()
            >= kernite::Device::all().len()
    );
    let picture = image::open(folder.path().join("mandelbrot.png")).unwrap().into_rgb8();
    assert!(picture[(1200, 640)].0 == [0; 3] && picture[(0, 0)].0 != [0; 3]);
}

#[test]
fn fluid_mixes_its_layers() {
    let folder = tempfile::tempdir().unwrap();
    assert!(printed(example("fluid", folder.path(), &["60"])).contains("SortByKey"));
    let picture = image::open(folder.path().join("fluid.png")).unwrap().into_rgb8();
    let is_dyed = |x, y| picture[(x, y)][0] > 135;
    assert!(is_dyed(30, 30) && !is_dyed(30, 0));
    // The edge of the band was straight.
    assert!((0..60).any(|y| (1..60).any(|x| is_dyed(x, y) != is_dyed(0, y))));
}

#[test]
fn blur_softens_an_edge_and_keeps_hidden_colours_out() {
    let folder = tempfile::tempdir().unwrap();
    let halves = |x, _| if x < 30 { Rgba([255, 0, 0, 255]) } else { Rgba([0, 255, 0, 0]) };
    // People save PNGs under other names.
    RgbaImage::from_fn(60, 3, halves)
        .save_with_format(folder.path().join("in.jpg"), image::ImageFormat::Png)
        .unwrap();
    assert!(printed(example("blur", folder.path(), &["in.jpg", "out.PNG"])).contains("Blur"));
    let blurred = image::open(folder.path().join("out.PNG")).unwrap().into_rgba8();
    assert_eq!(
        [0, 29, 59].map(|x| blurred[(x, 1)].0),
        [[255, 0, 0, 255], [255, 0, 0, 144], [0; 4]]
    );

    printed(example("blur", folder.path(), &["out.PNG", "again.jpeg"]));
    // Phones append data of their own.
    let again = folder.path().join("again.jpeg");
    std::fs::write(&again, [std::fs::read(&again).unwrap(), b"a video".to_vec()].concat()).unwrap();
    printed(example("blur", folder.path(), &["again.jpeg", "last.png"]));
}

#[test]
fn blur_refuses_bad_files_in_one_line() {
    let folder = tempfile::tempdir().unwrap();
    let noise = image::RgbImage::from_fn(50, 50, |x, y| image::Rgb([(x * x * y) as u8; 3]));
    for (good, cut) in [("good.png", "cut.png"), ("good.jpg", "cut.jpg")] {
        noise.save(folder.path().join(good)).unwrap();
        let whole = std::fs::read(folder.path().join(good)).unwrap();
        std::fs::write(folder.path().join(cut), &whole[..whole.len() * 3 / 4]).unwrap();
    }
    std::fs::write(folder.path().join("text.jpg"), "no picture").unwrap();
    for (arguments, blamed) in [
        (&["missing.png", "out.png"][..], "missing.png"),
        (&["cut.png", "out.png"], "cut.png"),
        (&["cut.jpg", "out.png"], "cut.jpg"),
        (&["text.jpg", "out.png"], "text.jpg"),
        (&["good.png", "out.txt"], "out.txt"),
        (&["good.png", "nowhere/out.png"], "nowhere"),
        (&["good.png"], "usage"),
    ] {
        let output = example("blur", folder.path(), arguments);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && error.lines().count() == 1 && error.contains(blamed),
            "{error}"
        );
    }
}
