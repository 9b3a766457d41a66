//! Selection, a block to each task.

use rayon::prelude::*;

const BLOCK: usize = 1 << 16;

/// Gives the number that are kept, and writes them only if `output` has room for all.
pub(super) fn select<T: Copy + Send + Sync>(
    input: &[T],
    keep: &[bool],
    mut output: &mut [T],
) -> usize {
    let count = |keep: &[bool]| keep.iter().map(|&keep| u32::from(keep)).sum::<u32>() as usize;
    let counts: Vec<_> = keep.par_chunks(BLOCK).map(count).collect();
    let parts: Option<Vec<_>> = counts.iter().map(|&count| output.split_off_mut(..count)).collect();
    if let Some(parts) = parts {
        let blocks = input.par_chunks(BLOCK).zip(keep.par_chunks(BLOCK));
        blocks.zip(parts).for_each(|((input, keep), part)| compact(input, keep, part));
    }
    counts.into_iter().sum()
}

/// Writes every element to the next free place, so that no branch depends on a flag.
fn compact<T: Copy>(input: &[T], keep: &[bool], output: &mut [T]) {
    let mut next = 0;
    for (&element, &keep) in input.iter().zip(keep) {
        let Some(place) = output.get_mut(next) else { break };
        *place = element;
        next += usize::from(keep);
    }
}
