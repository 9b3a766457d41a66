//! Plain Rust kernels on OpenCL GPUs and SIMD CPU threads, with every run profiled.
//!
//! A kernel is a struct that holds its data, and a `run` method that does one work-item's share.
//! An [`Executor`] runs it on the best [`Device`] that can, and keeps the times in a
//! [`ProfileRegistry`].
//!
//! ```
//! use kernite::prelude::*;
//!
//! #[derive(KernelArgs)]
//! struct Saxpy<'a> {
//!     a: f32,
//!     x: &'a [f32],
//!     y: &'a mut [f32],
//! }
//!
//! #[kernel]
//! impl Kernel for Saxpy<'_> {
//!     fn run(&mut self, item: WorkItem) {
//!         let i = item.global_id(0);
//!         self.y[i] += self.a * self.x[i];
//!     }
//! }
//!
//! let (x, mut y) = (vec![1.0; 1000], vec![2.0; 1000]);
//! let executor = Executor::new()?;
//! let report = executor.execute(&mut Saxpy { a: 3.0, x: &x, y: &mut y }, x.len())?;
//! assert_eq!(y, [5.0; 1000]);
//! println!("{report}\n{}", executor.registry());
//! # Ok::<(), kernite::Error>(())
//! ```
//!
//! When no two work-items race, every device gives what `run` gives in a release build, and what
//! would panic there is an [`ErrorKind::KernelFault`]. A program needs no OpenCL library to build
//! or start; without one, kernels run on [`Device::cpu`].

// `unsafe` is denied but in these modules, whose interfaces are safe or say what they need:
// - `memory`, `arguments`, `buffer::field` and `view::field` lend a kernel's data without its types;
// - `drivers` talks to GPUs, and `gpu::device::staging` lends memory to transfers in flight;
// - `gpu::launch::passes` and `host::cpu` run generated code;
// - `process` adds handlers for `exit` and `fork`.

// The primitives' expansions name this crate as those of users do.
extern crate self as kernite;

mod any_kernel;
mod arguments;
mod blueprint;
mod buffer;
mod catalog;
mod device;
mod dispatch;
mod drivers;
mod error;
mod executor;
mod gpu;
mod host;
mod kernel;
mod limits;
mod memory;
mod output;
mod primitives;
mod process;
mod range;
mod recorder;
mod source;
mod view;

pub use buffer::Buffer;
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use executor::{Executor, Pending, Policy, Queue, Status};
pub use kernel::{Kernel, OpenClSource};
pub use limits::Limits;
pub use primitives::{Primitives, Reduction};
pub use range::NdRange;
pub use source::opencl_source;
pub use view::{View, ViewMut};

#[doc(hidden)]
pub use kernite_lang::expansion as __private;
#[doc(inline)]
pub use kernite_lang::{
    Atomic, Element, Float, Integer, KernelArgs, Local, LocalSlice, Number, Rng, Subgroup,
    WorkItem, atomic,
};
#[doc(inline)]
pub use kernite_macros::{Element, KernelArgs, kernel};
#[doc(inline)]
pub use kernite_profile::{
    Choice, ChromeTrace, Command, CommandKind, DeviceInfo, DeviceKind, DeviceProfile, Fallback,
    KernelProfile, ObserverId, ProfileRegistry, ProfileReport, ReportObserver, Snapshot,
    SnapshotError, Stage, Totals,
};

/// What nearly every user of kernite needs: `use kernite::prelude::*;`.
pub mod prelude {
    pub use crate::{
        Buffer, Device, Element, Executor, Kernel, KernelArgs, NdRange, WorkItem, atomic, kernel,
    };
}
