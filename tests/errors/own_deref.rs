use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Element)]
pub struct Quarter(f32);

impl std::ops::Deref for Quarter {
    type Target = f32;

    fn deref(&self) -> &f32 {
        &0.25
    }
}

#[kernel]
pub fn root(quarter: Quarter) -> f32 {
    quarter.sqrt()
}

fn main() {}
