//! A registry's figures as plain data, which outlives the process.

mod advice;
mod columns;
mod comparison;
mod data;
mod json;
mod notes;
mod overview;
mod ranks;
mod table;

pub use comparison::Comparison;
pub use data::{Snapshot, with_bandwidths};
pub use json::{MAX_SNAPSHOT_BYTES, SnapshotError};
pub use overview::{Overview, RowView, SizeView};
pub use ranks::of_ranks;
pub use table::WithAdvice;
