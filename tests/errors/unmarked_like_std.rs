use kernite::kernel;

mod cmp {
    pub fn min(a: i32, b: i32) -> i32 {
        if a.abs() < b.abs() { a } else { b }
    }
}

trait Magnitude {
    fn abs(self) -> Self;
}

impl Magnitude for u32 {
    fn abs(self) -> Self {
        self
    }
}

#[kernel]
pub fn nearer(a: i32) -> i32 {
    cmp::min(a, 2)
}

#[kernel]
pub fn size(a: u32) -> u32 {
    a.abs()
}

fn main() {}
