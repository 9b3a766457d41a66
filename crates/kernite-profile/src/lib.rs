//! The profile registry of kernite. Use it through the `kernite` crate, which exports what is stable.
//!
//! An executor hands each finished run to a [`ProfileRegistry`]. The registry numbers it, adds it
//! to the figures of its kernel and device, and shows the [`ProfileReport`] to the observers. This
//! crate times nothing and knows no device: it keeps what it is told, exactly.

mod choice;
mod command;
mod device;
mod device_profile;
mod diagnosis;
mod distribution;
mod environment;
mod experience;
mod fallback;
mod figures;
mod json;
mod kernel_profile;
mod observer;
mod per_thread;
#[doc(hidden)]
pub mod recording;
mod registry;
mod report;
mod run;
mod sizes;
mod snapshot;
mod stage;
mod statistics;
mod tallies;
mod text;
mod totals;
mod trace;

pub use choice::Choice;
pub use command::{Command, CommandKind};
pub use device::{DeviceInfo, DeviceKind};
pub use device_profile::DeviceProfile;
pub use fallback::Fallback;
pub use kernel_profile::KernelProfile;
pub use observer::{ObserverId, ReportObserver};
pub use registry::ProfileRegistry;
pub use report::ProfileReport;
pub use snapshot::{
    Comparison, MAX_SNAPSHOT_BYTES, Overview, RowView, SizeView, Snapshot, SnapshotError,
    WithAdvice, of_ranks, with_bandwidths,
};
pub use stage::Stage;
pub use text::{Bytes, Count, Time};
pub use totals::Totals;
pub use trace::ChromeTrace;
