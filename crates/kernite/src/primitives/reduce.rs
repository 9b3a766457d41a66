//! Reductions: each launch leaves the total of each tile, until there is one.

use super::reduction::{Monoid, Of, Reduction, Stored};
use super::staging;
use super::tile::Tile;
use crate::executor::Steps;
use crate::{Buffer, NdRange, Result, View, ViewMut, WorkItem, kernel};
use kernite_lang::expansion::primitive::as_item;

#[kernel(struct TileTotals)]
fn tile_totals<R: Reduction>(
    item: WorkItem,
    reduction: &mut R,
    size: [usize; 3],
    origin: [usize; 3],
    len: usize,
    mut totals: ViewMut<'_, R::Value>,
) {
    let mut tile = item.local_slice::<R::Value>(Tile::<Of<R>>::ROOM);
    let [width, height, _] = size;
    Tile::<Of<R>>::fill(item, &mut tile, len, |index| {
        let [x, y, z] = match width == len {
            true => [index, 0, 0],
            false => [index % width, index / width % height, index / width / height],
        };
        as_item([origin[0] + x, origin[1] + y, origin[2] + z], size, |item: WorkItem| {
            reduction.value(item)
        })
    });
    if let Some(total) = Tile::<Of<R>>::total(item, &tile) {
        totals[item.group_id(0)] = total;
    }
}

/// Writes the total of each tile of `range`.
pub(super) fn each_tile<R: Reduction>(
    steps: &mut Steps<'_>,
    reduction: &mut R,
    range: &NdRange,
    totals: ViewMut<'_, R::Value>,
) -> Result<()> {
    let (NdRange { size, origin, .. }, len) = (*range, range.size.iter().product());
    steps
        .launch(&mut TileTotals { reduction, size, origin, len, totals }, Tile::<Of<R>>::range(len))
}

pub(super) fn reduce<R: Reduction>(
    steps: &mut Steps<'_>,
    reduction: &mut R,
    range: &NdRange,
    result: ViewMut<'_, R::Value>,
) -> Result<()> {
    staging::writing_one(steps, result, |steps, result| {
        let tiles = Tile::<Of<R>>::count(range.size.iter().product());
        if tiles == 1 {
            return each_tile(steps, reduction, range, result).map(|()| steps.commit());
        }
        let mut totals = Buffer::scratch(tiles);
        each_tile(steps, reduction, range, (&mut totals).into())?;
        // `value` may have written to its fields.
        steps.commit();
        total::<Of<R>>(steps, (&totals).into(), result)
    })
}

pub(super) fn total<M: Monoid>(
    steps: &mut Steps<'_>,
    values: View<'_, M::Value>,
    result: ViewMut<'_, M::Value>,
) -> Result<()> {
    let (range, stored) = (&values.len().into(), &mut Stored::<M>(values));
    let mut totals = match Tile::<M>::count(values.len()) {
        1 => return each_tile(steps, stored, range, result),
        tiles => Buffer::scratch(tiles),
    };
    each_tile(steps, stored, range, (&mut totals).into())?;
    total::<M>(steps, (&totals).into(), result)
}
