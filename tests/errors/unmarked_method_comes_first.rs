use kernite::prelude::*;

trait Sparse {
    fn len(&self) -> usize;
}

impl Sparse for [u32; 2] {
    fn len(&self) -> usize {
        self.iter().filter(|&&word| word != 0).count()
    }
}

#[kernel]
pub fn hidden(words: &mut [u32; 2]) -> usize {
    words.len()
}

fn main() {}
