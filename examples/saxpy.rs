//! `y += a * x` on the best device, and where the time went.

use kernite::prelude::*;

#[derive(KernelArgs)]
struct Saxpy<'a> {
    a: f32,
    x: &'a [f32],
    y: &'a mut [f32],
}

#[kernel]
impl Kernel for Saxpy<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] += self.a * self.x[i];
    }
}

fn main() -> kernite::Result<()> {
    let (x, mut y) = (vec![1.0; 1 << 20], vec![2.0; 1 << 20]);
    let report = Executor::new()?.execute(&mut Saxpy { a: 3.0, x: &x, y: &mut y }, x.len())?;
    assert!(y.iter().all(|&y| y == 5.0));
    println!("{report}");
    Ok(())
}
