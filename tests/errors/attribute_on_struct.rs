use kernite::prelude::*;

#[kernel]
pub struct Idle;

#[kernel(fast)]
pub fn idle() {}

fn main() {}
