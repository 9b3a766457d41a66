//! The programs that are set aside. Whoever tunes the compiler must not read them.

mod base64;
mod clusters;
mod kepler;
mod page_rank;
mod photons;
mod pressure;
mod range_count;
mod rotate;
mod sip_hash;
mod time_warp;
mod trimmed_mean;
mod wave;

use super::compare::{Entry, entries};

pub const PROGRAMS: &[Entry] = entries![
    base64::Base64,
    clusters::Clusters,
    kepler::Kepler,
    page_rank::PageRank,
    photons::Photons,
    pressure::Pressure,
    range_count::RangeCount,
    rotate::Rotate,
    sip_hash::SipHash,
    time_warp::TimeWarp,
    trimmed_mean::TrimmedMean,
    wave::Wave,
];
