//! Heat spreads through a plate whose rows are shared among the ranks. Before each step, neighbours
//! swap their edge rows. The result is checked, bit for bit, against one plain loop.
//!
//! `cargo build --release -p kernite-mpi --example heat && mpirun -n 2 target/release/examples/heat`

use kernite::prelude::*;
use kernite_mpi::mpi::{self, point_to_point::send_receive_into, traits::*};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

const WIDTH: usize = 256;
/// A prime, so that the shares differ.
const HEIGHT: usize = 251;
const STEPS: usize = 200;

/// Both fields hold some rows of the plate between two more: a neighbour's, or the cold rim.
#[derive(KernelArgs)]
struct Step<'a> {
    old: &'a [f32],
    new: &'a mut [f32],
}

#[kernel]
impl Kernel for Step<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = (item.global_id(1) + 1) * WIDTH + item.global_id(0) + 1;
        self.new[i] = relax(self.old, i);
    }
}

#[kernel]
fn relax(plate: &[f32], i: usize) -> f32 {
    0.2 * (plate[i] + plate[i - 1] + plate[i + 1] + plate[i - WIDTH] + plate[i + WIDTH])
}

/// These rows at the start, between two rows of zeroes. It is uneven everywhere, so that any
/// mistake at a seam shows.
fn initial(rows: Range<usize>) -> Vec<f32> {
    let cells = (rows.start * WIDTH..rows.end * WIDTH).map(|i| (i * 7919 % 101) as f32);
    [0.0; WIDTH].into_iter().chain(cells).chain([0.0; WIDTH]).collect()
}

fn swap_edges(world: &impl Communicator, plate: &mut [f32]) {
    let (above, rest) = plate.split_at_mut(WIDTH);
    let (own, below) = rest.split_at_mut(rest.len() - WIDTH);
    let (first, last) = (&own[..WIDTH], &own[own.len() - WIDTH..]);
    let mut swaps = [(world.rank() - 1, first, above), (world.rank() + 1, last, below)];
    // Pairs meet at once, rather than in a chain from rank 0.
    swaps.rotate_left(world.rank() as usize % 2);
    for (rank, edge, halo) in swaps {
        if (0..world.size()).contains(&rank) {
            let neighbour = world.process_at_rank(rank);
            send_receive_into(edge, &neighbour, halo, &neighbour);
        }
    }
}

fn by_one_loop() -> Vec<f32> {
    let mut plate = initial(0..HEIGHT);
    for _ in 0..STEPS {
        let old = plate.clone();
        let inner = (1..=HEIGHT).flat_map(|y| (1..WIDTH - 1).map(move |x| y * WIDTH + x));
        inner.for_each(|i| plate[i] = relax(&old, i));
    }
    plate[WIDTH..][..HEIGHT * WIDTH].to_vec()
}

fn simulate(world: &impl Communicator) -> Result<(), Box<dyn std::error::Error>> {
    let executor = Executor::on(kernite_mpi::device(world)?);
    let rows = kernite_mpi::share(world, HEIGHT);
    if rows.is_empty() {
        return Err("there are more ranks than rows".into());
    }
    let (mut old, mut new) = (initial(rows.clone()), initial(rows.clone()));
    executor.compile::<Step>()?;
    for _ in 0..STEPS {
        swap_edges(world, &mut old);
        executor.execute(&mut Step { old: &old, new: &mut new }, [WIDTH - 2, rows.len()])?;
        std::mem::swap(&mut old, &mut new);
    }

    let mut plate = old[WIDTH..][..rows.len() * WIDTH].to_vec();
    let Some(snapshot) = kernite_mpi::gather(world, executor.registry())? else {
        world.process_at_rank(0).send(&plate[..]);
        return Ok(());
    };
    for rank in 1..world.size() {
        plate.extend(world.process_at_rank(rank).receive_vec::<f32>().0);
    }
    let bits = |plate: Vec<f32>| Vec::from_iter(plate.into_iter().map(f32::to_bits));
    let (plate, mut hasher) = (bits(plate), DefaultHasher::new());
    assert!(plate == bits(by_one_loop()), "the ranks and the plain loop disagree");
    plate.hash(&mut hasher);
    println!("checksum {:016x}\n{snapshot}", hasher.finish());
    snapshot.advice().iter().for_each(|advice| println!("advice: {advice}"));
    Ok(())
}

fn main() {
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    if let Err(error) = simulate(&universe.world()) {
        eprintln!("heat: {error}");
        // Returning would wait for the other ranks, which wait for this one.
        universe.world().abort(1);
    }
}
