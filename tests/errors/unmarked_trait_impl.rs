use kernite::prelude::*;

#[kernel]
pub trait Gain {
    fn gain() -> f32 {
        1.0
    }
}

pub struct Loud;

impl Gain for Loud {
    fn gain() -> f32 {
        2.0
    }
}

fn main() {}
