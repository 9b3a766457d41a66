//! The portable engine: an interpreter that runs a gang of items in lockstep.
//!
//! If a kernel uses groups, a gang is a whole group, so a barrier only has to see that every lane
//! is active.

mod gang;
mod races;
mod slots;

use crate::Engine;
use crate::limits::memory_size;
use crate::runtime::{Arena, Pace, Pass, Pieces, Print, Region, Work, advance, position};
use gang::Gang;
use kernite_ir::{Fault, MemoryId, Space};
use races::Shadow;

pub(crate) use slots::Slots;

/// The lanes of a gang that is not a group.
const LANES: usize = 128;

pub(crate) fn run(
    pass: &Pass,
    slots: &Slots,
    engine: Engine,
    pace: &Pace,
    print: Option<Print>,
) -> Result<(), Fault> {
    let work =
        if slots.grouped { Work::groups(pass.launch) } else { Work::items(pass.launch, LANES) };
    let shadow = match engine {
        Engine::Lanes => {
            let worker =
                |pieces: Pieces, print: Print| run_pieces(pass, slots, work, None, pieces, print);
            return work.share(pace, print, worker).map(drop);
        }
        Engine::OneThread => None,
        Engine::RaceChecker => Some(Shadow::default()),
    };
    let all = &mut std::iter::once(0..work.units);
    run_pieces(pass, slots, work, shadow, all, print.unwrap_or(&drop))
}

fn run_pieces(
    pass: &Pass,
    slots: &Slots,
    work: Work,
    shadow: Option<Shadow>,
    pieces: Pieces,
    print: Print,
) -> Result<(), Fault> {
    let Pass { program, launch, .. } = *pass;
    let lanes = if slots.grouped { work.items_per_unit } else { LANES.min(work.units) };
    let own_size = |id: MemoryId| match program[id].space {
        Space::Private if slots.usage.access(id).is_used() => {
            memory_size(program, id, launch) * lanes
        }
        Space::Group(_) => memory_size(program, id, launch),
        _ => 0,
    };
    let padded = |id| own_size(id).next_multiple_of(8);
    let arena = Arena::new(program.each_memory().map(|(id, _)| padded(id)).sum())?;
    let mut used = 0;
    let regions: Vec<Region> = (program.each_memory())
        .map(|(id, _)| {
            let own = arena.region().part(used, own_size(id));
            used += padded(id);
            pass.region(id).unwrap_or(own)
        })
        .collect();

    let mut gang = Gang::new(pass, slots, &regions, lanes, shadow, print)?;
    for piece in pieces {
        if slots.grouped {
            let counts = [0, 1, 2].map(|dim| launch.size[dim] / launch.group[dim]);
            for group in piece.map(|group| position(group, counts)) {
                let origin = [0, 1, 2].map(|dim| group[dim] * launch.group[dim]);
                let ids = points([0; 3], launch.group).take(lanes);
                gang.run(ids.map(|local| [0, 1, 2].map(|dim| origin[dim] + local[dim])))?;
            }
        } else {
            for first in piece.clone().step_by(lanes) {
                let ids = points(position(first, launch.size), launch.size);
                gang.run(ids.take(lanes.min(piece.end - first)))?;
            }
        }
    }
    Ok(())
}

/// The points of a box, from `next` on.
fn points(mut next: [usize; 3], size: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    std::iter::repeat_with(move || {
        let point = next;
        advance(&mut next, size);
        point
    })
}
