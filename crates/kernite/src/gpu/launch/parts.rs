//! Launches a long pass in parts, on a device that a watchdog would reset after some seconds.
//!
//! Groups do not wait for each other, so whole layers of them can run one after the other.

use crate::drivers::{Grid, Properties};
use kernite_ir::Launch;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// A tenth of what Windows allows, since the items of a pass may be unlike each other.
const PART_TIME: Duration = Duration::from_millis(200);
/// The parts of a pass whose time is not known yet.
const BLIND_PARTS: usize = 64;
/// Fewer threads than these would leave a GPU partly idle: in all, and for each compute unit.
const AMPLE_THREADS: [usize; 2] = [1 << 16, 4096];

/// The time of a pass in the latest call of one variant, and that call's launch.
#[derive(Default)]
pub(super) struct Pace(Mutex<Option<(Arc<Launch>, Duration)>>);

impl Pace {
    pub fn note(&self, launch: &Arc<Launch>, pass: Duration) {
        *self.0.lock() = Some((launch.clone(), pass));
    }

    /// How many parts a pass of `launch` should have.
    pub fn parts(&self, device: &Properties, launch: &Launch, grid: &Grid) -> usize {
        let needed = |pass: Duration| pass.div_duration_f64(PART_TIME).ceil() as usize;
        let ample = AMPLE_THREADS[0].max(AMPLE_THREADS[1] * device.compute_units);
        let blind = (grid.size.iter().product::<usize>() / ample).min(BLIND_PARTS);
        match &*self.0.lock() {
            Some((known, pass)) if **known == *launch => needed(*pass),
            // Any input may be a count of rounds.
            Some((_, pass)) => needed(*pass).max(blind),
            None => blind,
        }
    }
}

/// About `count` parts of `grid`, each of whole groups, across the dimension that has most.
pub(super) fn of(grid: Grid, count: usize) -> impl Iterator<Item = Grid> {
    let group = grid.group.unwrap_or(grid.size);
    let dim = (0..3).max_by_key(|&dim| grid.size[dim] / group[dim]).unwrap_or(0);
    // Generated code relies on offsets being even.
    let step = grid.size[dim].div_ceil(count.max(1)).next_multiple_of(2 * group[dim]);
    (0..grid.size[dim]).step_by(step).map(move |start| {
        let mut part = grid;
        part.size[dim] = step.min(grid.size[dim] - start);
        part.origin[dim] += start;
        part
    })
}

#[test]
fn parts_are_of_whole_groups_and_cover_the_grid() {
    let grid = Grid { origin: [0; 3], size: [32, 35, 1], group: Some([32, 5, 1]) };
    let rows = |count| Vec::from_iter(of(grid, count).map(|it| (it.origin[1], it.size[1])));
    assert_eq!([rows(0), rows(1)], [[(0, 35)]; 2]);
    assert_eq!(rows(2), [(0, 20), (20, 15)]);
    assert_eq!(rows(99), [(0, 10), (10, 10), (20, 10), (30, 5)]);
}
