//! The quick, seeded set.

use crate::bodies::BODIES;
use crate::campaign::{Campaign, Findings};
use kernite::Device;
use kernite_ir::{Effort, Options, Pipeline, Program};
use std::collections::BTreeSet;
use std::io::Write;

/// Fails if the environment requires `api`.
fn skip(api: &str, error: kernite::Error) {
    assert!(
        std::env::var_os(format!("KERNITE_REQUIRE_{}", api.to_uppercase())).is_none(),
        "{error}"
    );
    // Past the test harness, which would hide it.
    writeln!(std::io::stderr(), "random kernels: skipped {api}, as there is no device").unwrap();
}

fn campaign(driver_period: u64) -> Campaign {
    let devices = Vec::from_iter(Device::all().into_iter().chain([Device::race_checker()]));
    Device::find("opencl").err().into_iter().for_each(|error| skip("OpenCL", error));
    let mut campaign = Campaign::new(devices);
    campaign.driver_period = driver_period;
    campaign
}

/// The name of every pass, which the pipeline tells for programs that take all its branches.
fn passes() -> BTreeSet<&'static str> {
    const ARRAY: &str = "store @a[global_id(0)] = 1_u8
        %0: u8 = load @a[pass]  store @a[0_u64] = %0  print #0()";
    let tables = r#"kernel "all" groups  memory @a: [u8; 2000] = private  message #0(0) at "":1"#;
    let mut names = BTreeSet::new();
    let mut observer = |pass, _: &Program| names.extend([pass]);
    let mut pipeline = Pipeline::observed(&mut observer);
    let bodies = ["", "barrier #0", "warp_barrier #0", "fault #0()", ARRAY];
    for program in bodies.map(|body| format!("{tables} {body}").parse().unwrap()) {
        pipeline.optimise(&program);
        pipeline.for_parallel(&program);
        pipeline.for_cpu(&program, true);
        for (for_pocl, has_ptx) in [(true, false), (false, true)] {
            let options =
                Options { effort: Effort::Thorough, for_pocl, has_ptx, ..Options::default() };
            pipeline.for_gpu(&program, options);
        }
    }
    names.remove("translate");
    names.extend([
        "fold group",
        "mend",
        "widen",
        "unroll barriers",
        "count from zero",
        "batch rounds",
    ]);
    names
}

#[test]
fn every_form_of_a_random_program_agrees_with_the_interpreter() {
    let Findings { tally, failures } = campaign(16).programs(0..120);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let forms = ["specialise", "no upload", "a plain form", "a coarse form", "a call that faults"];
    let variants = ["checked", "typical", "tailored", "interior tailored"];
    let variants = variants.into_iter().filter(|_| kernite_cpu::instruction_set() != "portable");
    let missed =
        passes().into_iter().chain(forms).chain(variants).filter(|&form| !tally.contains_key(form));
    assert_eq!(Vec::from_iter(missed), [""; 0], "no program reaches these");
}

#[test]
fn every_form_of_a_random_body_agrees_with_the_body_as_written() {
    let Findings { failures, .. } = campaign(8).bodies(&Vec::from_iter(BODIES));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn random_programs_agree_with_the_interpreter_on_cuda() {
    match Device::find("cuda") {
        Ok(device) => {
            let Findings { failures, .. } = Campaign::new(vec![device]).programs(200..224);
            assert!(failures.is_empty(), "{}", failures.join("\n"));
        }
        Err(error) => skip("CUDA", error),
    }
}
