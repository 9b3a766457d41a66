use kernite::prelude::*;

#[repr(u32)]
#[derive(Clone, Copy, Element)]
pub enum Shape {
    Point,
    Circle(f32),
}

fn main() {}
