//! Plain Rust kernels on GPUs and SIMD CPU threads, with every run profiled.
//!
//! A *kernel* is a function that runs once for each index of a range. Write it in safe Rust and mark
//! it [`#[kernel]`](macro@kernel). An [`Executor`] runs it on the best [`Device`] that can: a GPU
//! through OpenCL or CUDA, or else the SIMD lanes of all CPU cores.
//!
//! ```
//! use kernite::prelude::*;
//!
//! #[kernel(struct Saxpy)]
//! fn saxpy(item: WorkItem, a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = item.global_id(0);
//!     y[i] += a * x[i];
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
//! When no two work-items race, every device gives what the body gives in a release build, and what
//! would panic there is an [`ErrorKind::KernelFault`]. A body may use closures, iterators, enums,
//! generics and other marked functions, but no heap, recursion or `dyn`.
//!
//! A program needs no driver or toolkit to build or start. A call that its first device cannot take
//! goes to the next, and its [`ProfileReport`] says where it ran and why.
//!
//! # Where to look
//!
//! | To | See |
//! | --- | --- |
//! | Write a kernel that owns its data or has methods | [`Kernel`], [`KernelArgs`](macro@KernelArgs) |
//! | Use your own structs as data | [`Element`](macro@Element) |
//! | Keep data on a device between calls | [`Buffer`] |
//! | Give data a shape, or take a part of it | [`View`], [`ViewMut`] |
//! | Run in several dimensions, in groups or in passes | [`NdRange`], [`WorkItem`], [`Subgroup`] |
//! | Update one place from many items | [`atomic`] |
//! | Sum, scan, sort or select | [`Primitives`] |
//! | Draw random numbers | [`Rng`] |
//! | Launch without waiting | [`Queue`], [`Executor::submit`] |
//! | Learn where the time went, and why | [`ProfileRegistry`], [`Executor::explain`] |
//! | Find a race | [`Device::race_checker`] |
//! | Run OpenCL C that you already have | [`OpenClSource`] |
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `glam` | its vectors, matrices and quaternions as elements, with their operators and methods |
//! | `half` | `f16` and `bf16`, likewise |
//! | `num-complex` | `Complex`, likewise |
//! | `ndarray` | `TryFrom` its array views for [`View`] and [`ViewMut`] |
//!
//! # Environment
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `KERNITE_DEVICE` | The only device of [`Executor::new`], as [`Device::find`] takes it |
//! | `KERNITE_PROFILE` | `table` prints the profiles at exit, and a path saves them as a [`Snapshot`] |
//! | `KERNITE_TRACE` | A path for a [timeline](ChromeTrace) of every run |
#![cfg_attr(docsrs, feature(doc_cfg))]

// `unsafe` is denied but in these modules, whose interfaces are safe or say what they need:
// - `memory`, `arguments`, `buffer::field`, `view::field` and `opencl_source` lend a kernel's data
//   without its types;
// - `drivers` talks to GPUs, and `gpu::device::staging` lends memory to transfers in flight;
// - `gpu::launch::passes`, `gpu::bare` and `host::cpu` run generated code;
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
mod explanation;
mod gpu;
mod host;
mod kernel;
mod limits;
mod memory;
mod opencl_source;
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
pub use explanation::{Explanation, Remark, RemarkKind};
pub use kernel::Kernel;
pub use limits::Limits;
pub use opencl_source::{LocalMemory, OpenClSource};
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

#[doc(hidden)]
pub use gpu::bare as __bare;
