//! `y += a * x` on the best device, and where the time went.

use kernite::prelude::*;

#[kernel(struct Saxpy)]
fn saxpy(item: WorkItem, a: f32, x: &[f32], y: &mut [f32]) {
    let i = item.global_id(0);
    y[i] += a * x[i];
}

fn main() -> kernite::Result<()> {
    let (x, mut y) = (vec![1.0; 1 << 20], vec![2.0; 1 << 20]);
    let report = Executor::new()?.execute(&mut Saxpy { a: 3.0, x: &x, y: &mut y }, x.len())?;
    assert!(y.iter().all(|&y| y == 5.0));
    println!("{report}");
    Ok(())
}
