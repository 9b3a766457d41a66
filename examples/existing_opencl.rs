//! Times the upload, the kernel and the download of an existing OpenCL C file apart.
#![allow(unsafe_code)]

use kernite::prelude::*;
use kernite::{OpenClSource, Stage};

const LEN: usize = 1 << 22;

/// The fields are the parameters of the OpenCL kernel, in order.
#[derive(KernelArgs)]
struct ScaleAndAdd<'a> {
    /// The length of both slices.
    len: usize,
    a: f32,
    x: &'a [f32],
    y: &'a mut [f32],
}

impl<'a> ScaleAndAdd<'a> {
    fn new(a: f32, x: &'a [f32], y: &'a mut [f32]) -> Self {
        assert_eq!(x.len(), y.len());
        Self { len: x.len(), a, x, y }
    }
}

impl Kernel for ScaleAndAdd<'_> {
    /// For devices without OpenCL.
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        if i < self.len {
            self.y[i] += self.a * self.x[i];
        }
    }

    fn opencl_source() -> Option<OpenClSource<Self>> {
        // SAFETY: whatever the range, it stays below `len`, which `new` makes the slices' length.
        // It does not write to `x`.
        Some(unsafe { OpenClSource::new(include_str!("existing_opencl.cl"), "scale_and_add") })
    }
}

fn main() -> kernite::Result<()> {
    let (x, mut y) = (vec![1.0; LEN], vec![2.0; LEN]);
    let executor =
        Executor::with_devices(Device::find("opencl").into_iter().chain([Device::cpu()]));
    let report = executor.execute(&mut ScaleAndAdd::new(3.0, &x, &mut y), LEN)?;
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
