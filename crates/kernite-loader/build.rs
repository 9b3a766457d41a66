//! Supplies an empty `OpenCL` archive, so that the `-lOpenCL` of `cl-sys` resolves on any machine.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(hidden_symbols)");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "macos" {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let archive = if target("ENV") == "msvc" { "OpenCL.lib" } else { "libOpenCL.a" };
    fs::write(out.join(archive), b"!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", out.display());
    if target("OS") == "linux" && matches!(&*target("ARCH"), "x86_64" | "aarch64") {
        println!("cargo::rustc-cfg=hidden_symbols");
    }
    Ok(())
}
