use kernite::prelude::*;

trait Sparse {
    fn len(&self) -> usize;
}

impl Sparse for [u32; 2] {
    fn len(&self) -> usize {
        self.iter().filter(|&&word| word != 0).count()
    }
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
pub struct Rank(u32);

#[kernel]
impl Rank {
    /// `Ord::max` takes `self` by value, and so hides this.
    pub fn max(&self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
pub fn hidden(words: &mut [u32; 2], rank: Rank) -> usize {
    words.len() + rank.max(rank).0 as usize
}

fn main() {}
