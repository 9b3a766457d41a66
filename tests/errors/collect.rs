use kernite::prelude::*;

#[kernel]
fn evens(words: &[u32]) -> usize {
    let evens: Vec<_> = words.iter().filter(|word| *word % 2 == 0).collect();
    evens.len()
}

fn main() {}
