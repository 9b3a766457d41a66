use kernite::prelude::*;

#[kernel]
#[derive(KernelArgs)]
pub struct Idle;

#[kernel(fast)]
pub fn idle() {}

fn main() {}
