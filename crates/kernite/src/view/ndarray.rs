//! Views of `ndarray`'s arrays.

use super::{Source, Target, View, ViewMut};
use crate::{Element, Error, ErrorKind, Result};
use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension};

fn shape<const D: usize>(shape: &[usize]) -> [usize; D] {
    std::array::from_fn(|axis| shape[axis])
}

fn not_standard() -> Error {
    let cause = "the array's elements are not contiguous with the last axis fastest; \
                 `as_standard_layout` gives a copy in which they are";
    Error::new(ErrorKind::InvalidRange, cause)
}

impl<'a, T: Element, const D: usize> TryFrom<ArrayView<'a, T, Dim<[usize; D]>>> for View<'a, T, D>
where
    Dim<[usize; D]>: Dimension,
{
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, Dim<[usize; D]>>) -> Result<Self> {
        let data = Source::Host(array.to_slice().ok_or_else(not_standard)?);
        Ok(Self { data, shape: shape(array.shape()) })
    }
}

impl<'a, T: Element, const D: usize> TryFrom<ArrayViewMut<'a, T, Dim<[usize; D]>>>
    for ViewMut<'a, T, D>
where
    Dim<[usize; D]>: Dimension,
{
    type Error = Error;

    fn try_from(array: ArrayViewMut<'a, T, Dim<[usize; D]>>) -> Result<Self> {
        let shape = shape(array.shape());
        Ok(Self { data: Target::Host(array.into_slice().ok_or_else(not_standard)?), shape })
    }
}
