use kernite::prelude::*;

pub struct Metres(f32);

impl Metres {
    fn zero() -> f32 {
        0.0
    }
}

#[kernel]
pub fn unmarked() -> f32 {
    Metres::zero()
}

#[kernel]
pub fn unlisted(words: &[u32]) -> u32 {
    words.iter().cycle().take(9).map(|word| word + 1).sum::<u32>().pow(2)
}

fn main() {}
