//! The portable engine: an interpreter that runs a gang of items in lockstep.
//!
//! If a kernel uses groups, a gang is a whole group, so a barrier only has to see that every lane
//! is active.

mod gang;
mod races;
mod slots;

use crate::Engine;
use crate::limits::memory_size;
use crate::runtime::{Arena, Pace, Pass, Region, Work, advance, position};
use gang::Gang;
use kernite_ir::{Fault, MemoryId, Space};
use races::Shadow;
use std::ops::Range;

pub(crate) use slots::Slots;

/// The lanes of a gang that is not a group.
const LANES: usize = 128;

pub(crate) fn run(pass: &Pass, slots: &Slots, engine: Engine, pace: &Pace) -> Result<(), Fault> {
    let items: usize = pass.launch.size.iter().product();
    let work = if slots.grouped {
        let group = pass.launch.group.iter().product();
        Work { units: items / group, items_per_unit: group, grain: 1 }
    } else {
        Work { units: items, items_per_unit: 1, grain: LANES }
    };
    let all = &mut std::iter::once(0..work.units);
    match engine {
        Engine::Lanes => {
            work.share(pace, |pieces| run_pieces(pass, slots, work, None, pieces)).map(drop)
        }
        Engine::OneThread => run_pieces(pass, slots, work, None, all),
        Engine::RaceChecker => run_pieces(pass, slots, work, Some(Shadow::default()), all),
    }
}

fn run_pieces(
    pass: &Pass,
    slots: &Slots,
    work: Work,
    shadow: Option<Shadow>,
    pieces: &mut dyn Iterator<Item = Range<usize>>,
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

    let mut gang = Gang::new(pass, slots, &regions, lanes, shadow)?;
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
