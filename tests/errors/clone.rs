use kernite::kernel;

#[kernel]
pub fn copy(x: f32) -> f32 {
    x.clone()
}

fn main() {}
