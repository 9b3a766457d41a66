//! Tells the crate whether it is optimised, which `cfg!(debug_assertions)` only hints at.

fn main() {
    let level = std::env::var("OPT_LEVEL").expect("cargo sets OPT_LEVEL");
    println!("cargo::rustc-env=KERNITE_OPT_LEVEL={level}");
    println!("cargo::rerun-if-changed=build.rs");
}
