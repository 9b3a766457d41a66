//! The arithmetic of shapes.

use crate::{Error, ErrorKind, NdRange, Result};
use std::ops::{Bound, Range, RangeBounds};

/// The number of elements, unless that overflows.
fn len(shape: &[usize]) -> Option<usize> {
    match shape.contains(&0) {
        true => Some(0),
        false => shape.iter().try_fold(1, |len: usize, &axis| len.checked_mul(axis)),
    }
}

pub(super) fn check_len<const D: usize>(shape: [usize; D], wanted: usize) -> Result<()> {
    let count = match len(&shape) {
        Some(len) if len == wanted => return Ok(()),
        Some(len) => len.to_string(),
        None => "too many".into(),
    };
    let cause = format!("a shape of {shape:?} has {count} elements, but the view has {wanted}");
    Err(Error::new(ErrorKind::InvalidRange, cause))
}

pub(super) fn range<const D: usize>(shape: [usize; D]) -> NdRange {
    const { assert!(D <= 3, "a range has at most three dimensions: `reshape` or `flatten` the view") };
    std::array::from_fn::<_, 3, _>(|dim| if dim < D { shape[D - 1 - dim] } else { 1 }).into()
}

/// The shape of a part along the first axis, and its elements.
pub(super) fn slice<const D: usize>(
    mut shape: [usize; D],
    range: impl RangeBounds<usize>,
) -> Result<([usize; D], Range<usize>)> {
    const { assert!(D > 0, "a view without axes has no parts") };
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&before) => before as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => shape[0] as u128,
    };
    if start > end || end > shape[0] as u128 {
        let cause = format!("the range {start}..{end} does not lie in an axis of {}", shape[0]);
        return Err(Error::new(ErrorKind::InvalidRange, cause));
    }
    // Only an empty view has rows that are too long to count.
    let (row, [start, end]) = (len(&shape[1..]).unwrap_or(0), [start, end].map(|it| it as usize));
    shape[0] = end - start;
    Ok((shape, start * row..end * row))
}

/// The position of the element at `index`, if there is one.
#[inline]
pub(super) fn position<const D: usize>(shape: [usize; D], index: [usize; D]) -> Option<usize> {
    let axes = || shape.into_iter().zip(index);
    axes().all(|(len, at)| at < len).then(|| axes().fold(0, |before, (len, at)| before * len + at))
}
