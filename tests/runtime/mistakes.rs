//! Kernels with a common mistake, each beside its repair.

use kernite::prelude::*;
use kernite::{View, ViewMut};

pub const SIDE: usize = 512;
pub const LEN: usize = SIDE * SIDE;

/// The line of this file that ends in the comment.
pub fn line(comment: &str) -> u32 {
    let mut lines = include_str!("mistakes.rs").lines();
    lines.position(|line| line.ends_with(&format!("// {comment}"))).unwrap() as u32 + 1
}

#[kernel(struct Saxpy)]
pub fn saxpy(item: WorkItem, x: View<'_, f32>, mut y: ViewMut<'_, f32>) {
    let i = item.global_id(0);
    y[i] += 2.0 * x[i]; // saxpy
}

#[kernel(struct ByColumns)]
pub fn by_columns(item: WorkItem, image: &mut Buffer<f32>) {
    let at = item.global_id(0) * SIDE + item.global_id(1);
    image[at] = 1.0; // by columns
}

#[kernel(struct ByRows)]
pub fn by_rows(item: WorkItem, image: &mut Buffer<f32>) {
    image[item.global_id(1) * SIDE + item.global_id(0)] = 1.0;
}

#[kernel(struct FlatTranspose)]
pub fn flat_transpose(item: WorkItem, side: usize, from: &Buffer<f32>, to: &mut Buffer<f32>) {
    let (y, x) = (item.global_id(0) / side, item.global_id(0) % side);
    let across = from[x * side + y]; // flat
    to[y * side + x] = across;
}

#[kernel(struct Chase)]
pub fn chase(item: WorkItem, next: &Buffer<u32>, ends: &mut Buffer<u32>) {
    let mut at = ends[item.global_id(0)];
    for _ in 0..100 {
        at = next[at as usize]; // chase
    }
    ends[item.global_id(0)] = at;
}

#[kernel(struct ChaseClamped)]
pub fn chase_clamped(item: WorkItem, next: &Buffer<u32>, ends: &mut Buffer<u32>) {
    let mut at = ends[item.global_id(0)];
    for _ in 0..100 {
        at = next[(at as usize).min(next.len() - 1)];
    }
    ends[item.global_id(0)] = at;
}

#[kernel(struct Tickets)]
pub fn tickets(item: WorkItem, count: &mut Buffer<u32>, last: &mut Buffer<u32>) {
    let before = atomic::add(&mut count[0], 1); // tickets
    last[item.global_id(0)] = before;
}

#[kernel(struct Tally)]
pub fn tally(item: WorkItem, count: &mut Buffer<u32>, last: &mut Buffer<u32>) {
    atomic::add(&mut count[0], 1);
    last[item.global_id(0)] = 0;
}

/// Each item does a run of elements, which is a mistake if the items are few.
#[kernel(struct Runs, relaxed_math)]
pub fn runs(item: WorkItem, values: &mut Buffer<f32>) {
    for i in (item.global_id(0)..values.len()).step_by(item.global_size(0)) {
        values[i] = (values[i] + 1.0).sqrt();
    }
}

#[kernel(struct Smooth)]
pub fn smooth(item: WorkItem, from: View<'_, f32, 2>, mut to: ViewMut<'_, f32, 2>) {
    let [y, x] = item.index();
    let [up, left] = [y, x].map(|at| at.saturating_sub(1));
    let [down, right] = [y, x].map(|at| (at + 1).min(SIDE - 1));
    to[[y, x]] = from[[up, x]] + from[[down, x]] + from[[y, left]] + from[[y, right]];
}

#[kernel(struct Histogram)]
pub fn histogram(item: WorkItem, keys: &Buffer<u32>, bins: &mut Buffer<u32>) {
    atomic::add(&mut bins[keys[item.global_id(0)] as usize % 256], 1); // histogram
}
