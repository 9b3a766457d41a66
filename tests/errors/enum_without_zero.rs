use kernite::prelude::*;

#[repr(u32)]
#[derive(Clone, Copy, Element)]
pub enum Side {
    Left = 1,
    Right = 2,
}

fn main() {}
