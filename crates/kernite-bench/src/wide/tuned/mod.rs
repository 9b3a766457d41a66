//! The programs on which the compiler is tuned.

mod asian_options;
mod bounce;
mod box_blur;
mod breadth_first;
mod cell_density;
mod chacha;
mod compact;
mod csr_product;
mod edit_distance;
mod forest;
mod great_circle;
mod hash_probe;
mod heat;
mod histogram;
mod knapsack;
mod lower_bound;
mod median;
mod nearest;
mod neighbour_forces;
mod poisson;
mod reaction;
mod sharpen;
mod tiled_product;
mod word_hash;

use super::compare::{Entry, entries};

pub const PROGRAMS: &[Entry] = entries![
    asian_options::AsianOptions,
    bounce::Bounce,
    box_blur::BoxBlur,
    breadth_first::BreadthFirst,
    cell_density::CellDensity,
    chacha::ChaCha,
    compact::Compact,
    csr_product::CsrProduct,
    edit_distance::EditDistance,
    forest::Forest,
    great_circle::GreatCircle,
    hash_probe::HashProbe,
    heat::Heat,
    histogram::Histogram,
    knapsack::Knapsack,
    lower_bound::LowerBound,
    median::Median,
    nearest::Nearest,
    neighbour_forces::NeighbourForces,
    poisson::Poisson,
    reaction::Reaction,
    sharpen::Sharpen,
    tiled_product::TiledProduct,
    word_hash::WordHash,
];
