//! The Game of Life in the background, with a progress bar. It is cancelled after two seconds.

use indicatif::ProgressBar;
use kernite::prelude::*;
use kernite::{ErrorKind, Status};
use std::time::Duration;

const SIDE: usize = 256;
const GENERATIONS: usize = 1_000_000;
const PATIENCE: Duration = Duration::from_secs(2);

/// Each pass is a generation, which reads one of the two worlds and writes the other.
#[derive(KernelArgs)]
struct Life {
    worlds: Buffer<bool>,
}

#[kernel]
impl Kernel for Life {
    fn run(&mut self, item: WorkItem) {
        let (x, y, now) = (item.global_id(0), item.global_id(1), item.pass() % 2);
        let around = |centre: usize| centre + SIDE - 1..centre + SIDE + 2;
        let cells = around(y).flat_map(|row| around(x).map(move |column| cell(now, column, row)));
        let alive = cells.filter(|&cell| self.worlds[cell]).count();
        self.worlds[cell(1 - now, x, y)] =
            alive == 3 || (alive == 4 && self.worlds[cell(now, x, y)]);
    }
}

/// The worlds are tori.
#[kernel]
fn cell(world: usize, x: usize, y: usize) -> usize {
    (world * SIDE + y % SIDE) * SIDE + x % SIDE
}

fn main() -> kernite::Result<()> {
    let mut worlds = vec![false; 2 * SIDE * SIDE];
    let glider = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)];
    glider.iter().for_each(|&(x, y)| worlds[cell(0, x, y)] = true);

    let range = NdRange::new([SIDE, SIDE]).passes(GENERATIONS);
    let pending = Executor::new()?.submit(Life { worlds: worlds.into() }, range);
    let bar = ProgressBar::new(GENERATIONS as u64);
    while !matches!(pending.status(), Status::Complete | Status::Error) {
        bar.set_position(pending.completed_passes() as u64);
        if bar.elapsed() > PATIENCE {
            pending.cancel();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    bar.abandon();

    // A cancelled run leaves whole passes, so the glider is intact.
    let generations = pending.completed_passes();
    let (life, result) = pending.wait();
    match result {
        Err(error) if error.kind() != ErrorKind::Cancelled => return Err(error),
        _ => println!("stopped after {generations} generations"),
    }
    let world = &life.worlds.read()?[cell(generations % 2, 0, 0)..][..SIDE * SIDE];
    assert_eq!(world.iter().filter(|&&alive| alive).count(), glider.len());
    Ok(())
}
