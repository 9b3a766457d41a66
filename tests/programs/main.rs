//! Whole algorithms, each checked on every device against a published value or against std.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_is_multiple_of,
    clippy::question_mark,
    clippy::manual_map,
    reason = "the longer forms are part of what is tested"
)]

#[path = "../support/mod.rs"]
mod support;

mod black_scholes;
mod conjugate_gradient;
mod crc32;
mod cross_crate;
mod halo_stencil;
mod heat;
mod life;
mod matmul;
mod median_filter;
mod philox;
mod primes;
mod quadrature;
mod radix_sort;
mod sparse_search;
mod token_classes;
mod vector_algebra;
