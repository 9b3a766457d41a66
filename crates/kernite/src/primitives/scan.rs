//! Scans: the tiles' totals, a scan of those, and then each tile from its own start.
//!
//! That reads the input twice, but no group waits for another, which OpenCL need not allow.

use super::reduction::{Addition, Monoid, Of, Reduction, Stored};
use super::tile::Tile;
use super::{reduce, staging};
use crate::executor::Steps;
use crate::{Buffer, KernelArgs, Number, Result, View, ViewMut, WorkItem, kernel};

#[kernel(struct ScanTiles)]
fn scan_tiles<M: Monoid>(
    item: WorkItem,
    input: View<'_, M::Value>,
    starts: View<'_, M::Value>,
    mut output: ViewMut<'_, M::Value>,
) {
    let mut tile = item.local_slice::<M::Value>(Tile::<M>::ROOM);
    let start = starts.get([item.group_id(0)]).copied().unwrap_or(M::FIRST);
    Tile::<M>::fill(item, &mut tile, input.len(), |index| input[index]);
    Tile::<M>::scan::<false>(item, &mut tile, start);
    drain::<M>(item, &tile, output.as_mut_slice());
}

#[kernel(struct ScanTilesInPlace)]
fn scan_tiles_in_place<M: Monoid, const INCLUSIVE: bool>(
    item: WorkItem,
    starts: View<'_, M::Value>,
    mut values: ViewMut<'_, M::Value>,
) {
    let mut tile = item.local_slice::<M::Value>(Tile::<M>::ROOM);
    let start = starts.get([item.group_id(0)]).copied().unwrap_or(M::FIRST);
    Tile::<M>::fill(item, &mut tile, values.len(), |index| values[index]);
    Tile::<M>::scan::<INCLUSIVE>(item, &mut tile, start);
    drain::<M>(item, &tile, values.as_mut_slice());
}

#[kernel]
fn drain<M: Monoid>(item: WorkItem, tile: &[M::Value], output: &mut [M::Value]) {
    Tile::<M>::each(item, output.len(), |slot, index| {
        if let Some(index) = index {
            output[index] = tile[slot];
        }
    });
}

/// A reduction that also stores each value, which may be asked for only once.
#[derive(KernelArgs)]
struct Keeping<'a, R: Reduction> {
    reduction: &'a mut R,
    kept: ViewMut<'a, R::Value>,
}

#[kernel]
impl<R: Reduction> Reduction for Keeping<'_, R> {
    type Value = R::Value;
    const IDENTITY: R::Value = R::IDENTITY;

    fn value(&mut self, item: WorkItem) -> R::Value {
        let value = self.reduction.value(item);
        self.kept[item.global_id(0)] = value;
        value
    }

    fn combine(left: R::Value, right: R::Value) -> R::Value {
        R::combine(left, right)
    }
}

pub(super) fn inclusive<R: Reduction>(
    steps: &mut Steps<'_>,
    reduction: &mut R,
    output: ViewMut<'_, R::Value>,
) -> Result<()> {
    let len = output.len();
    if len == 0 {
        return Ok(());
    }
    staging::writing(steps, output, false, |steps, mut values| {
        let mut starts = Buffer::scratch(Tile::<Of<R>>::count(len));
        let keeping = &mut Keeping { reduction, kept: (&mut values).into() };
        reduce::each_tile(steps, keeping, &len.into(), (&mut starts).into())?;
        // `value` may have written to its fields.
        steps.commit();
        in_place::<Of<R>>(steps, (&mut starts).into())?;
        let kernel = &mut ScanTilesInPlace::<Of<R>, true> { starts: (&starts).into(), values };
        steps.launch(kernel, Tile::<Of<R>>::range(len))
    })
}

pub(super) fn prefix_sum<T: Number>(
    steps: &mut Steps<'_>,
    input: View<'_, T>,
    output: ViewMut<'_, T>,
) -> Result<()> {
    let len = output.len();
    if len == 0 {
        return Ok(());
    }
    staging::reading(steps, input, |steps, input| {
        staging::writing(steps, output, false, |steps, output| {
            let starts = starts::<Addition<T>>(steps, input, len)?;
            let kernel = &mut ScanTiles::<Addition<T>> { input, starts: (&starts).into(), output };
            steps.launch(kernel, Tile::<Addition<T>>::range(len))
        })
    })
}

/// Replaces each of `values` by `M::FIRST` joined with all that precede it.
pub(super) fn in_place<M: Monoid>(
    steps: &mut Steps<'_>,
    values: ViewMut<'_, M::Value>,
) -> Result<()> {
    let len = values.len();
    let starts = starts::<M>(steps, values.view(), len)?;
    steps.launch(
        &mut ScanTilesInPlace::<M, false> { starts: (&starts).into(), values },
        Tile::<M>::range(len),
    )
}

/// What comes before each tile of `len` values, of which only the last may be missing from `input`.
/// It is empty for a single tile.
fn starts<M: Monoid>(
    steps: &mut Steps<'_>,
    input: View<'_, M::Value>,
    len: usize,
) -> Result<Buffer<M::Value>> {
    let tiles @ 2.. = Tile::<M>::count(len) else { return Ok(Buffer::default()) };
    // The last tile's total comes before none.
    let (mut starts, whole) = (Buffer::scratch(tiles), (tiles - 1) * Tile::<M>::LEN);
    let totals = (&mut starts).into();
    reduce::each_tile(steps, &mut Stored::<M>(input.slice(..whole)?), &whole.into(), totals)?;
    in_place::<M>(steps, (&mut starts).into()).map(|()| starts)
}
