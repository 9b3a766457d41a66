//! OpenCL C as it is found in the wild.
#![allow(unsafe_code)]

mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, LocalMemory, OpenClSource, Policy, ProfileReport};
use std::cell::RefCell;
use support::{assert_error, on, opencl};

thread_local! {
    static SOURCE: RefCell<(String, &'static str)> = RefCell::default();
}

/// Whatever `SOURCE` holds, with these fields.
#[derive(KernelArgs)]
struct Given<F: KernelArgs>(F);

impl<F: KernelArgs> Kernel for Given<F> {
    fn run(&mut self, _: WorkItem) {
        unreachable!()
    }

    fn opencl_source() -> Option<OpenClSource<Self>> {
        let (text, header) = SOURCE.with_borrow(Clone::clone);
        // SAFETY: each test gives its source fields that it stays within.
        let source = unsafe { OpenClSource::new(text, "k") }.options("-D TWO=2").only();
        Some(if header.is_empty() { source } else { source.header("types/real.h", header) })
    }
}

#[derive(KernelArgs)]
struct Slice<'a, T: Element>(&'a mut [T]);

#[derive(KernelArgs)]
struct Value<T: Element>(T);

fn run(text: &str, fields: impl KernelArgs) -> kernite::Result<ProfileReport> {
    SOURCE.set((text.into(), ""));
    on(&opencl().unwrap()).execute(&mut Given(fields), 1)
}

#[test]
fn options_a_header_group_memory_and_an_offset() {
    const TOTALS: &str = r#"
        #include "types/real.h"
        kernel void k(global const real *x, constant real *weights, global real *sums, local real *tile) {
            size_t lane = get_local_id(0);
            tile[lane] = x[get_global_id(0)] * weights[lane % TWO];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lane == 0) sums[get_group_id(0)] = tile[0] + tile[1] + tile[2] + tile[3];
        }"#;
    #[derive(KernelArgs)]
    struct Totals<'a>(&'a [f32], &'a [f32; 2], &'a mut [f32], LocalMemory<f32>);
    let Some(device) = opencl() else { return };
    SOURCE.set((TOTALS.into(), "\u{feff}#pragma once\r\ntypedef float real;"));
    let (x, mut sums) = (Vec::from_iter((0..12).map(|i| i as f32)), [0.0; 2]);
    let mut kernel = Given(Totals(&x, &[1.0, 10.0], &mut sums, LocalMemory::new(4)));
    let range = NdRange::new(8).group(4).offset(4);
    for host in [Device::cpu(), Device::sequential(), Device::race_checker()] {
        assert_error(
            on(&host).execute(&mut kernel, range),
            ErrorKind::Unsupported,
            &["only as OpenCL C"],
        );
    }
    for policy in [Policy::InOrder, Policy::Fastest] {
        let report =
            Executor::new().unwrap().with_policy(policy).execute(&mut kernel, range).unwrap();
        assert_eq!(report.device(), device.as_ref());
    }
    kernel.0.3 = LocalMemory::new(usize::MAX / 2);
    assert_error(
        on(&device).execute(&mut kernel, range),
        ErrorKind::Unsupported,
        &["group memory"],
    );
    assert_eq!(sums, [130.0, 218.0]);
}

#[test]
fn a_file_as_people_save_it_builds_and_its_errors_keep_their_lines() {
    let Some(device) = opencl() else { return };
    let (text, mut result) = (
        "\u{feff}#define SET(x) \\\r\n  x = TWO\r\nkernel void k(global int *y) {\r\nSET(*y);} // end",
        [0],
    );
    run(text, Slice(&mut result)).unwrap();
    assert_eq!(result, [2]);
    let broken = run(&text.replace("*y);", "*z);"), Slice(&mut result));
    assert_error(broken, ErrorKind::Build, &[":4:", "'z'"]);
    let with_cpu = Executor::with_devices([device, Device::cpu()]);
    assert_error(with_cpu.execute(&mut Given(Slice(&mut result)), 1), ErrorKind::Build, &[":4:"]);
}

#[test]
fn objects_are_refused_under_any_name() {
    let Some(_) = opencl() else { return };
    let words = ["an image, a sampler"];
    assert_error(
        run("kernel void k(write_only image2d_t to) {}", Slice(&mut [0.0_f32])),
        ErrorKind::Build,
        &words,
    );
    assert_error(run("kernel void k(sampler_t how) {}", Value(8_u64)), ErrorKind::Build, &words);
    assert_error(
        run("typedef sampler_t way; kernel void k(way how) {}", Value(8_u64)),
        ErrorKind::Build,
        &words,
    );
}

#[test]
fn a_field_is_checked_against_the_real_type_of_its_parameter() {
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Body([f32; 3], u32);
    let Some(_) = opencl() else { return };
    let refused = |result, word| assert_error(result, ErrorKind::Build, &["does not match", word]);

    let real = "typedef float real; kernel void k(global real *y) { *y = 1; }";
    refused(run(real, Slice(&mut [0.0_f64])), "where `real` is float");
    let hidden = "typedef global const float4 *quads; kernel void k(quads y) {}";
    refused(run(hidden, Slice(&mut [0_u32; 4])), "float4");
    run(hidden, Slice(&mut [0.0_f32; 4])).unwrap();
    run("kernel void k(global uchar4 *y) {}", Slice(&mut [0_u32])).unwrap();
    run("kernel void k(global uint *y) {}", Slice(&mut [[0_u8; 4]])).unwrap();
    run("kernel void k(global long *y) {}", Slice(&mut [[0_i32; 4]])).unwrap();
    run("kernel void k(global uint4 *y) {}", Slice(&mut [0_u16; 8])).unwrap();
    run(hidden, Slice(&mut [0_u8; 16])).unwrap();
    refused(run(real, Slice(&mut [0_u8; 4])), "where `real` is float");
    refused(run("kernel void k(global long *y) {}", Slice(&mut [0_i32; 4])), "long* y");
    refused(run("kernel void k(global half *y) {}", Slice(&mut [0.0_f32])), "half* y");
    refused(run("kernel void k(local int *y) {}", Slice(&mut [0])), "global int*");

    // A `float3` takes the room of four.
    let body = |parameter| {
        format!("typedef struct {{ float3 at; uint id; }} body; kernel void k({parameter}) {{}}")
    };
    refused(run(&body("global body *y"), Slice(&mut [Body([0.0; 3], 0)])), "a type of 32 bytes");
    refused(run(&body("body y"), Value(Body([0.0; 3], 0))), "a type of 16 bytes");
    run(&body("constant body *y"), Value([Body([0.0; 3], 0); 2])).unwrap();
}

#[test]
fn a_translated_kernel_is_told_where_to_get_group_memory() {
    #[derive(KernelArgs)]
    struct Marked(LocalMemory<f32>);
    #[kernel]
    impl Kernel for Marked {
        fn run(&mut self, _: WorkItem) {}
    }
    let result = on(&Device::cpu()).execute(&mut Marked(LocalMemory::new(1)), 1);
    assert_error(result, ErrorKind::Unsupported, &["local_slice"]);
}
