use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Element)]
pub struct Letter {
    pub code: char,
}

fn main() {}
