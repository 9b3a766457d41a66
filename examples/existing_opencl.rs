//! Times the upload, the kernel and the download of an existing OpenCL C file apart.
#![allow(unsafe_code)]

use kernite::prelude::*;
use kernite::{OpenClSource, Stage};

const LEN: usize = 1 << 22;

/// The fields are the parameters of the OpenCL kernel, in order.
#[derive(KernelArgs)]
struct ScaleAndAdd<'a> {
    a: f32,
    x: &'a [f32],
    y: &'a mut [f32],
}

impl Kernel for ScaleAndAdd<'_> {
    /// For devices without OpenCL.
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] += self.a * self.x[i];
    }

    fn opencl_source() -> Option<OpenClSource<Self>> {
        // SAFETY: an item touches only its own element of `x` and `y`, and this program never
        // gives a range that is longer than they are.
        Some(unsafe { OpenClSource::new(include_str!("existing_opencl.cl"), "scale_and_add") })
    }
}

fn main() -> kernite::Result<()> {
    let (x, mut y) = (vec![1.0; LEN], vec![2.0; LEN]);
    let executor =
        Executor::with_devices(Device::find("opencl").into_iter().chain([Device::cpu()]));
    let report = executor.execute(&mut ScaleAndAdd { a: 3.0, x: &x, y: &mut y }, LEN)?;
    assert!(y.iter().all(|&y| y == 5.0));

    println!("on {}", report.device().name());
    for stage in [Stage::Compile, Stage::Upload, Stage::Kernel, Stage::Download] {
        println!("{stage:?}: {:.2?}", report.time(stage));
    }
    for command in report.commands() {
        println!(
            "{:?} {}, {} bytes: {:.2?}",
            command.kind,
            command.label,
            command.bytes,
            command.ended - command.started
        );
    }
    Ok(())
}
