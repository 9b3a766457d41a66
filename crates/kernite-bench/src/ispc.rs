//! One CPU thread beside ISPC, if `ispc` is on the path. ISPC fuses multiply-adds and checks no
//! bounds, so kernite runs with and without `fast_math`.
#![allow(unsafe_code)]

use crate::measure::{check_agreement, geometric_mean, medians, ms, on, wall};
use crate::output::{out, outln};
use crate::workloads::{self, Fast, Strict, Visitor, Workload};
use anyhow::{Result, ensure};
use kernite::Device;
use libloading::Library;
use std::process::Command;

struct Comparison {
    library: Library,
    ratios: [Vec<f64>; 2],
}

pub fn run() -> Result<()> {
    let Ok(version) = Command::new("ispc").arg("--version").output() else {
        outln!("skipped: `ispc` is not on the path");
        return Ok(());
    };
    out!("{}", String::from_utf8_lossy(&version.stdout));
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("w.ispc"), include_str!("../peers/workloads.ispc"))?;
    for command in ["ispc -O3 --pic --woff --target=host w.ispc -o w.o", "cc -shared w.o -o w.so"] {
        ensure!(
            Command::new("sh").args(["-c", command]).current_dir(&folder).status()?.success(),
            "`{command}` failed"
        );
    }
    // SAFETY: the library has just been built, and has no initialisers.
    let library = unsafe { Library::new(folder.path().join("w.so")) }?;
    let mut comparison = Comparison { library, ratios: Default::default() };
    outln!(
        "{:16}{:>11}{:>11}{:>8}{:>11}{:>8}",
        "call ms",
        "ISPC",
        "kernite",
        "ratio",
        "fast_math",
        "ratio"
    );
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()?
        .install(|| workloads::visit(&mut comparison))?;
    let [strict, fast] = comparison.ratios.map(|ratios| geometric_mean(&ratios));
    outln!("{:16}{strict:30.2}{fast:19.2}", "geometric mean");
    Ok(())
}

impl Visitor for Comparison {
    fn visit<W: Workload>(&mut self) -> Result<()> {
        type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize);
        // SAFETY: each function takes at most five pointers and integers, which the C calling
        // conventions of 64-bit hosts pass in the same registers.
        let Ok(function) = (unsafe { self.library.get::<Function>(W::NAME.as_bytes()) }) else {
            return Ok(());
        };
        let (executor, size) = (on(Device::cpu()), W::cpu_size());
        let (theirs, mut strict, mut fast) = (W::new(size), W::new(size), W::new(size));
        let (range, mut expected) =
            (strict.range(), vec![W::Output::default(); strict.output().len()]);
        let mut words = vec![expected.as_mut_ptr().expose_provenance()];
        words.extend(theirs.inputs()?.iter().map(|input| input.as_ptr().expose_provenance()));
        words.resize(5, size);
        let mut by_ispc = || {
            wall(|| {
                // SAFETY: the output, the inputs and the size are those of the function's workload.
                unsafe { function(words[0], words[1], words[2], words[3], words[4]) };
                Ok(())
            })
        };
        let mut strictly = || wall(|| Ok(executor.execute(&mut Strict(&mut strict), range)?));
        let mut quickly = || wall(|| Ok(executor.execute(&mut Fast(&mut fast), range)?));
        let [peer, ours @ ..] = medians(9, [&mut by_ispc, &mut strictly, &mut quickly])?;
        out!("{:16}{:11.2}", W::NAME, ms(peer));
        for ((workload, time), ratios) in [strict, fast].iter().zip(ours).zip(&mut self.ratios) {
            check_agreement(W::NAME, workload.output().read()?, &expected, 1e-2)?;
            ratios.push(peer.div_duration_f64(time));
            out!("{:11.2}{:8.2}", ms(time), peer.div_duration_f64(time));
        }
        outln!();
        Ok(())
    }
}
