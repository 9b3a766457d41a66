//! The work-items of a call.

use crate::{Error, ErrorKind, Result};
use kernite_ir::Fault;
use std::hash::{Hash, Hasher};

/// The work-items of a call: up to three dimensions, of which 0 varies fastest.
///
/// ```
/// use kernite::NdRange;
///
/// let range = NdRange::new([640, 480]).group([16, 16]).passes(10);
/// assert_eq!((range.size(1), range.size(2), range.pass_count()), (480, 1, 10));
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct NdRange {
    pub(crate) size: [usize; 3],
    pub(crate) group: Option<[usize; 3]>,
    pub(crate) passes: usize,
    pub(crate) origin: [usize; 3],
    /// How many sizes were given. As an offset, the others are zero and not one.
    dims: u8,
}

impl NdRange {
    /// One pass over a `usize`, a `[usize; 2]` or a `[usize; 3]`.
    pub fn new(size: impl Into<NdRange>) -> Self {
        size.into()
    }

    /// Divides the range into groups of this size, which must divide it in each dimension. A kernel
    /// that uses groups requires this. For any other it is a hint, which a GPU need not take.
    pub fn group(self, size: impl Into<NdRange>) -> Self {
        Self { group: Some(size.into().size), ..self }
    }

    /// Runs the range `count` times, with no transfers between. Each pass sees the last one's writes.
    pub fn passes(self, count: usize) -> Self {
        Self { passes: count, ..self }
    }

    /// Adds `origin` to each item's `global_id`, and to nothing else. It is a `usize`, a
    /// `[usize; 2]` or a `[usize; 3]`, and dimensions that it lacks start at zero.
    pub fn offset(self, origin: impl Into<NdRange>) -> Self {
        let Self { size, dims, .. } = origin.into();
        Self {
            origin: std::array::from_fn(|dim| if dim < dims.into() { size[dim] } else { 0 }),
            ..self
        }
    }

    /// The number of work-items along `dim`; 1 for a dimension that the range does not have.
    pub fn size(&self, dim: usize) -> usize {
        self.size.get(dim).copied().unwrap_or(1)
    }

    /// The number of passes.
    pub fn pass_count(&self) -> usize {
        self.passes
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.passes == 0 || self.size.contains(&0)
    }

    pub(crate) fn has_offset(&self) -> bool {
        self.origin != [0; 3]
    }

    /// The error of a fault whose item counts from the range's start.
    pub(crate) fn fault(&self, fault: Fault) -> Error {
        let item = std::array::from_fn(|dim| fault.item[dim] + self.origin[dim]);
        Error::fault(Fault { item, ..fault })
    }

    fn with_dims(size: [usize; 3], dims: u8) -> Self {
        Self { size, group: None, passes: 1, origin: [0; 3], dims }
    }

    fn key(&self) -> impl Eq + Hash + use<> {
        (self.size, self.group, self.passes, self.origin)
    }

    pub(crate) fn items_in_all_passes(&self) -> u64 {
        self.size.into_iter().fold(self.passes as u64, |n, size| n.saturating_mul(size as u64))
    }

    /// The size of a group; without groups, each item is its own.
    pub(crate) fn group_size(&self) -> [usize; 3] {
        self.group.unwrap_or([1; 3])
    }

    /// Refuses what no device could run.
    pub(crate) fn check(&self) -> Result<()> {
        let invalid = |cause| Err(Error::new(ErrorKind::InvalidRange, cause));
        let size = self.size;
        if let Some(group) = self.group
            && (0..3).any(|dim| size[dim].checked_rem(group[dim]) != Some(0))
        {
            return invalid(format!("a group of {group:?} does not divide a range of {size:?}"));
        }
        // The bound leaves room to pad a range.
        let items = size.into_iter().fold(1, usize::saturating_mul);
        if isize::try_from(items).is_err() {
            return invalid(format!("the number of items in a range of {size:?} overflows"));
        }
        let ends =
            size.into_iter().zip(self.origin).map(|(size, start)| size.saturating_add(start));
        if self.has_offset() && ends.max().is_some_and(|end| isize::try_from(end).is_err()) {
            return invalid(format!(
                "a range of {size:?} overflows at the offset {:?}",
                self.origin
            ));
        }
        Ok(())
    }
}

impl PartialEq for NdRange {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for NdRange {}

impl Hash for NdRange {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl From<usize> for NdRange {
    fn from(x: usize) -> Self {
        Self::with_dims([x, 1, 1], 1)
    }
}

impl From<[usize; 2]> for NdRange {
    fn from([x, y]: [usize; 2]) -> Self {
        Self::with_dims([x, y, 1], 2)
    }
}

impl From<[usize; 3]> for NdRange {
    fn from(size: [usize; 3]) -> Self {
        Self::with_dims(size, 3)
    }
}
