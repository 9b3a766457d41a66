use kernite::prelude::*;

#[derive(Clone, Copy, Element)]
enum Shape {
    Circle(f32),
    Square(f32),
}

fn main() {}
