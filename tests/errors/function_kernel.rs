use kernite::prelude::*;

#[kernel(struct Sum)]
fn sum(item: WorkItem, (a, b): (u32, u32), terms: Vec<u32>) -> u32 {
    a + b + terms[item.global_id(0)]
}

#[kernel(relaxed_math)]
fn half(x: f32) -> f32 {
    x / 2.0
}

fn main() {}
