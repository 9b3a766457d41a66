#![allow(non_upper_case_globals, unused_variables)]

use kernite::prelude::*;
use std::ops::Sub as Add;

const limit: u32 = 5;

#[kernel]
pub fn constant_like_a_variable(x: u32) -> bool {
    matches!(x, limit)
}

#[kernel]
pub fn variable_hidden_by_a_constant(x: usize) -> usize {
    {
        const x: usize = 0;
        x
    }
}

#[repr(C)]
#[derive(Clone, Copy, Element)]
pub struct Metres(f32);

#[kernel]
impl Add for Metres {
    type Output = f32;

    fn sub(self, other: Self) -> f32 {
        self.0 - other.0
    }
}

fn main() {}
