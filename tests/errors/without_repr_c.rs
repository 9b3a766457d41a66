use kernite::prelude::*;

#[derive(Clone, Copy, Element)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

fn main() {}
