//! Runs kernite on the ranks of an MPI job: a [`device`] and a [`share`] of the range for each
//! rank, and one profile of them all from [`gather`]. Messages are the business of the [`mpi`] crate.
//!
//! ```no_run
//! use kernite::Executor;
//! use kernite_mpi::mpi;
//!
//! let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
//! let world = universe.world();
//! let executor = Executor::on(kernite_mpi::device(&world)?);
//! let items = kernite_mpi::share(&world, 1_000_000);
//! // Run kernels on `items.len()` work-items here.
//! if let Some(snapshot) = kernite_mpi::gather(&world, executor.registry())? {
//!     println!("{snapshot}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use mpi;

use kernite::{Device, DeviceKind, ProfileRegistry, Snapshot, SnapshotError};
use mpi::traits::{Communicator, Destination, Source};
use std::ops::Range;

/// The device of this rank. Every rank of `world` must call this.
///
/// The ranks of a node take its GPUs and accelerators in turn, and share them if there are too few.
/// With none they get [`Device::cpu`]. A rank whose `KERNITE_DEVICE` is set gets exactly that.
///
/// # Errors
/// If `KERNITE_DEVICE` names no device.
pub fn device(world: &impl Communicator) -> kernite::Result<Device> {
    // First, so that a rank that fails or has a variable of its own leaves nobody waiting.
    let rank_on_node = world.split_shared(world.rank()).rank() as usize;
    if let Some(device) = Device::__requested()? {
        return Ok(device);
    }
    let mut cards = Device::all();
    cards.retain(|device| device.as_ref().kind() != DeviceKind::Cpu);
    Ok(in_turn(cards, rank_on_node).unwrap_or_else(Device::cpu))
}

fn in_turn<T>(choices: Vec<T>, turn: usize) -> Option<T> {
    let index = turn.checked_rem(choices.len())?;
    choices.into_iter().nth(index)
}

/// This rank's part of `0..len`. The parts are in order of rank and differ in length by at most
/// one, so the last are empty if `len` is less than the number of ranks.
pub fn share(world: &impl Communicator, len: usize) -> Range<usize> {
    part(len, world.rank() as usize, world.size() as usize)
}

fn part(len: usize, index: usize, parts: usize) -> Range<usize> {
    let start = |index: usize| index * (len / parts) + index.min(len % parts);
    start(index)..start(index + 1)
}

/// Gives rank 0 the figures of every rank's `registry`, and the others `None`. Every rank of
/// `world` must call this.
///
/// Device names carry the rank, as in `rank 2: cpu`, so each rank keeps its own rows.
/// [`Snapshot::advice`] names a rank that holds up the others.
///
/// # Errors
/// On rank 0, if a rank's snapshot is too large or of a newer version.
pub fn gather(
    world: &impl Communicator,
    registry: &ProfileRegistry,
) -> Result<Option<Snapshot>, SnapshotError> {
    // On a communicator of their own, these messages cannot be taken for the program's.
    let (world, own) = (world.duplicate(), registry.snapshot());
    if world.rank() != 0 {
        world.process_at_rank(0).send(own.to_json().as_bytes());
        return Ok(None);
    }
    let receive = |rank| {
        let (bytes, _) = world.process_at_rank(rank).receive_vec::<u8>();
        Snapshot::from_json(&String::from_utf8_lossy(&bytes))
    };
    // All are received before any error is returned, or their senders would wait for ever.
    let others: Vec<_> = (1..world.size()).map(receive).collect();
    let ranks = [Ok(own)].into_iter().chain(others).collect::<Result<_, _>>()?;
    Ok(Some(kernite_profile::of_ranks(ranks)))
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/mpi.md")]
struct Manual;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_the_range_evenly_and_in_order() {
        for len in [0, 1, 2, 7, 100, 101, usize::MAX] {
            for count in 1..=9 {
                let parts: Vec<_> = (0..count).map(|index| part(len, index, count)).collect();
                assert_eq!((parts[0].start, parts[count - 1].end), (0, len));
                assert!(parts.windows(2).all(|pair| pair[0].end == pair[1].start));
                assert!(parts.iter().all(|part| parts[0].len() - part.len() <= 1));
            }
        }
    }

    #[test]
    fn ranks_take_the_cards_of_their_node_in_turn() {
        let taken = [0, 1, 2].map(|rank| in_turn(vec!['a', 'b'], rank));
        assert_eq!(taken, [Some('a'), Some('b'), Some('a')]);
        assert_eq!(in_turn(Vec::<char>::new(), 1), None);
    }
}
