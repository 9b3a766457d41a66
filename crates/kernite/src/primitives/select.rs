//! Selection: a scan of the flags tells each element that is kept where to go.

use super::reduction::{Addition, Reduction};
use super::tile::Tile;
use super::{reduce, scan, staging};
use crate::executor::Steps;
use crate::{
    Buffer, Element, Error, ErrorKind, KernelArgs, Result, View, ViewMut, WorkItem, kernel,
};

type Places = Tile<Addition<usize>>;

#[derive(KernelArgs)]
struct Kept<'a>(View<'a, bool>);

#[kernel]
impl Reduction for Kept<'_> {
    type Value = usize;
    const IDENTITY: usize = 0;

    fn value(&mut self, item: WorkItem) -> usize {
        usize::from(self.0[item.global_id(0)])
    }

    fn combine(left: usize, right: usize) -> usize {
        left + right
    }
}

#[kernel(struct SelectTiles)]
fn select_tiles<T: Element>(
    item: WorkItem,
    input: View<'_, T>,
    keep: View<'_, bool>,
    starts: View<'_, usize>,
    mut output: ViewMut<'_, T>,
) {
    let (mut places, start) = (item.local_slice::<usize>(Places::ROOM), starts[item.group_id(0)]);
    Places::fill(item, &mut places, keep.len(), |index| usize::from(keep[index]));
    Places::scan::<false>(item, &mut places, start);
    Places::each(item, keep.len(), |slot, index| {
        let Some(index) = index else { return };
        let element = input[index];
        if keep[index] {
            output[places[slot]] = element;
        }
    });
}

/// The error of an output that has no room for all that are kept.
pub(super) fn check_room(kept: usize, room: usize) -> Result<()> {
    let cause = || format!("{kept} elements are kept, but the output has room for {room}");
    if kept <= room { Ok(()) } else { Err(Error::new(ErrorKind::InvalidRange, cause())) }
}

pub(super) fn select<T: Element>(
    steps: &mut Steps<'_>,
    input: View<'_, T>,
    keep: View<'_, bool>,
    output: ViewMut<'_, T>,
) -> Result<usize> {
    staging::reading(steps, keep, |steps, keep| {
        let (tiles, mut kept) = (Places::count(keep.len()), [0]);
        let mut starts = Buffer::scratch(tiles + 1);
        reduce::each_tile(steps, &mut Kept(keep), [keep.len(), 1, 1], (&mut starts).into())?;
        scan::in_place::<Addition<usize>>(steps, (&mut starts).into(), 0)?;
        staging::copy(steps, View::from(&starts).slice(tiles..)?, (&mut kept).into())?;
        let [kept] = kept;
        check_room(kept, output.len())?;
        if kept > 0 {
            staging::writing(steps, output.slice(..kept)?, false, |steps, output| {
                let kernel = &mut SelectTiles { input, keep, starts: (&starts).into(), output };
                steps.launch(kernel, Places::range(keep.len()))
            })?;
        }
        Ok(kept)
    })
}
