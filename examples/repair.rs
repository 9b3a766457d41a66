//! A slow kernel, what the profile says about it, and its repair.
//!
//! `cargo run --release --example repair`, and then the same with `-- repaired`.

use kernite::prelude::*;
use kernite::{View, ViewMut};

const SIDE: usize = 4096;

#[kernel(struct Blend)]
fn blend(item: WorkItem, top: View<'_, f32, 2>, mut base: ViewMut<'_, f32, 2>) {
    let (y, x) = (item.global_id(0), item.global_id(1));
    base[[y, x]] = 0.5 * (base[[y, x]] + top[[y, x]]);
}

#[kernel(struct Repaired)]
fn repaired(item: WorkItem, top: View<'_, f32, 2>, mut base: ViewMut<'_, f32, 2>) {
    let [y, x] = item.index();
    base[[y, x]] = 0.5 * (base[[y, x]] + top[[y, x]]);
}

fn profile(kernel: &mut impl Kernel) -> kernite::Result<()> {
    let executor = Executor::new()?;
    println!("{}\n", executor.explain(kernel, [SIDE; 2])?);
    for _ in 1..20 {
        executor.execute(kernel, [SIDE; 2])?;
    }
    let report = executor.execute(kernel, [SIDE; 2])?;
    Device::find(report.device().name())?.measure_bandwidth()?;
    println!("{}", executor.registry());
    Ok(())
}

fn main() -> kernite::Result<()> {
    let (top, mut image) = (Buffer::from(vec![1.0; SIDE * SIDE]), Buffer::zeroed(SIDE * SIDE));
    let top = View::from(&top).reshape([SIDE; 2])?;
    let base = ViewMut::from(&mut image).reshape([SIDE; 2])?;
    match std::env::args().nth(1).as_deref() {
        Some("repaired") => profile(&mut Repaired { top, base })?,
        _ => profile(&mut Blend { top, base })?,
    }
    assert_eq!(image.get(SIDE + 1)?, 1.0 - 0.5_f32.powi(20));
    Ok(())
}
