//! What kernite adds to a user's release build, in a crate outside the workspace.

use crate::measure::wall;
use crate::output::outln;
use anyhow::{Result, ensure};
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const WORKLOADS: [(&str, &str, &str); 6] = [
    ("Triad", "triad", include_str!("../workloads/triad.rs")),
    ("Mandelbrot", "mandelbrot", include_str!("../workloads/mandelbrot.rs")),
    ("Nbody", "nbody", include_str!("../workloads/nbody.rs")),
    ("BlackScholes", "black_scholes", include_str!("../workloads/black_scholes.rs")),
    ("Convolve", "convolve", include_str!("../workloads/convolve.rs")),
    ("Matmul", "matmul", include_str!("../workloads/matmul.rs")),
];

pub fn run() -> Result<()> {
    let library = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("kernite");
    if !library.is_dir() {
        outln!("skipped: the sources are not on this machine");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nkernite.path = {library:?}\n"
    );
    std::fs::write(folder.path().join("Cargo.toml"), manifest)?;
    std::fs::copy(library.join("../../Cargo.lock"), folder.path().join("Cargo.lock"))?;
    std::fs::create_dir(folder.path().join("src"))?;
    let build = |items: &str, kernel: Option<&str>| {
        let call = kernel.map_or(String::new(), |kernel| format!("executor.execute(std::hint::black_box(None::<&mut {kernel}>).unwrap(), 1).unwrap();"));
        let main = format!(
            "#![allow(unused)] use kernite::prelude::*;\n{items}\nfn main() {{ let executor = Executor::new().unwrap(); {call} }}"
        );
        std::fs::write(folder.path().join("src/main.rs"), main)?;
        cargo_build(folder.path())
    };
    let cold = build("", None)?;
    let crates = std::fs::read_dir(folder.path().join("target/release/deps"))?.flatten();
    let crates = crates
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "d"))
        .count()
        - 1;
    outln!(
        "cold build on {} cores: {cold:.1?}, {crates} crates",
        std::thread::available_parallelism()?
    );

    let empty = build("", None)?;
    let report = |name, time: Duration| {
        outln!("{name:16} adds {:.2} s", time.saturating_sub(empty).as_secs_f64())
    };
    for (ty, name, source) in WORKLOADS {
        // The kernel is what lies between a workload's imports and its harness.
        let start = source.rfind("prelude::*;").map_or(0, |last| last + "prelude::*;".len());
        let kernel = &source[start..source.find("impl Workload").unwrap_or(source.len())];
        report(
            name,
            build(
                &kernel.replace("impl Body", "impl Kernel").replace("fn work", "fn run"),
                Some(ty),
            )?,
        );
    }
    report("idiomatic", build(include_str!("idiomatic.rs"), Some("Screen"))?);
    report("sha256", build(&sha256()?, Some("Sha256"))?);
    Ok(())
}

fn cargo_build(folder: &Path) -> Result<Duration> {
    let mut cargo = Command::new("cargo");
    cargo
        .args(["build", "--release", "--quiet"])
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .stdout(Stdio::null());
    wall(|| {
        ensure!(cargo.status()?.success(), "the user's crate does not build");
        Ok(())
    })
}

/// SHA-256's compression function with its 64 rounds written out; the constants are a field.
fn sha256() -> Result<String> {
    let mut body = String::new();
    for t in 0..64 {
        match t {
            0..16 => writeln!(body, "let w{t} = self.blocks[i][{t}];")?,
            _ => writeln!(
                body,
                "let w{t} = w{}.wrapping_add(w{x}.rotate_right(7) ^ w{x}.rotate_right(18) ^ (w{x} >> 3))
                    .wrapping_add(w{}).wrapping_add(w{y}.rotate_right(17) ^ w{y}.rotate_right(19) ^ (w{y} >> 10));",
                t - 16,
                t - 7,
                x = t - 15,
                y = t - 2,
            )?,
        }
        writeln!(
            body,
            "let t1 = h.wrapping_add(e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25))
                .wrapping_add((e & f) ^ (!e & g)).wrapping_add(self.constants[{t}]).wrapping_add(w{t});
            let t2 = (a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22)).wrapping_add((a & b) ^ (a & c) ^ (b & c));
            let (a, b, c, d, e, f, g, h) = (t1.wrapping_add(t2), a, b, c, d.wrapping_add(t1), e, f, g);"
        )?;
    }
    Ok(format!(
        "#[derive(KernelArgs)]
        struct Sha256 {{ constants: [u32; 64], blocks: Vec<[u32; 16]>, states: Vec<[u32; 8]> }}
        #[kernel]
        impl Kernel for Sha256 {{
            fn run(&mut self, item: WorkItem) {{
                let i = item.global_id(0);
                let [a, b, c, d, e, f, g, h] = self.states[i];
                {body}
                let mixed = [a, b, c, d, e, f, g, h];
                for j in 0..8 {{ self.states[i][j] = self.states[i][j].wrapping_add(mixed[j]); }}
            }}
        }}"
    ))
}
