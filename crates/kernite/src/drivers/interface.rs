//! What the GPU runtime needs of a driver.
//!
//! The objects are boxed, so that one `Buffer` can have copies under several drivers. The runtime
//! pools them, so a call makes none. A driver may panic if it is handed another driver's object.

use super::properties::Properties;
use crate::Result;
use crate::memory::{Destination, Lease, Source};
use crate::opencl_source::Handwritten;
use kernite_ir::interface::Text;
use kernite_ir::{Field, Options, Program};
use std::any::Any;
use std::sync::Arc;

/// One device, as its driver offers it.
pub(crate) trait Driver: Send + Sync {
    fn properties(&self) -> &Properties;

    /// Does the slow start-up that any other method would otherwise do first.
    fn open(&self) -> Result<()>;

    /// The same device with a context of its own, and these properties.
    fn anew(&self, properties: Properties) -> Box<dyn Driver>;

    /// Memory of unspecified contents. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn DeviceMemory>>;

    /// Memory that starts with `contents`, which is not empty.
    fn allocate_with(&self, contents: &[u8]) -> Result<Box<dyn DeviceMemory>>;

    /// Pins host memory where it lies, and keeps its owner until it has been unpinned.
    fn pin(&self, memory: Lease<'_>) -> Result<Pin>;

    fn stream(&self, clock: Clock) -> Result<Box<dyn Stream>>;

    /// A variant in the driver's language.
    fn write(&self, variant: &Program, options: Options) -> Text;

    /// Builds what [`Self::write`] gave.
    fn compile(&self, text: &Text) -> Result<Arc<dyn Module>>;

    /// Builds a kernel's own OpenCL C, and checks its parameters against the kernel's fields.
    fn compile_opencl(
        &self,
        source: &Handwritten,
        fields: &[Field],
    ) -> Result<(Arc<dyn Module>, Interface)>;
}

/// What a hand-written entry point asks for, beyond what its fields say.
pub(crate) struct Interface {
    /// Whether each parameter points to a buffer.
    pub takes_memory: Vec<bool>,
    /// The group memory that it declares itself.
    pub local_bytes: u64,
}

/// Memory on a device, which is given back once it is dropped and no command uses it.
pub(crate) trait DeviceMemory: Any + Send + Sync {}

/// Device memory, and an offset into it in bytes.
pub(crate) type Place<'a> = (&'a dyn DeviceMemory, usize);

/// Host memory stays pinned while this lives.
pub(crate) type Pin = Box<dyn Send + Sync>;

/// A built program.
pub(crate) trait Module: Send + Sync {
    /// The function of this name, with no argument set. Each result has arguments of its own.
    fn function(&self, name: &str) -> Result<Box<dyn Function>>;
}

/// A kernel of a [`Module`], with the arguments for its next launch.
pub(crate) trait Function: Any + Send {
    fn group_limits(&self) -> Result<GroupLimits>;

    /// Copies `argument`. Memory is not kept alive by this.
    ///
    /// # Safety
    /// The parameter at `index` is of the argument's sort.
    unsafe fn set(&mut self, index: usize, argument: Argument<'_>) -> Result<()>;
}

/// The most items in a group of one function, besides the device's own limit.
#[derive(Clone, Copy)]
pub(crate) struct GroupLimits {
    /// Up to this many are sure to fit.
    pub certain: usize,
    /// More than this many are sure not to.
    pub possible: usize,
}

pub(crate) enum Argument<'a> {
    Value(Source<'a>),
    Memory(&'a dyn DeviceMemory),
    /// This many bytes of group memory.
    Local(usize),
}

/// The threads of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Grid {
    /// The id of the first. A translation takes another than zero only if it was written for parts.
    pub origin: [usize; 3],
    pub size: [usize; 3],
    /// `None` leaves the choice to the driver, and is only for hand-written OpenCL C.
    pub group: Option<[usize; 3]>,
}

/// What times the commands of a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clock {
    Device,
    Host,
}

/// When a command was queued, submitted, started and ended, in the device's nanoseconds.
pub(crate) type Counters = [u64; 4];

/// Commands that run in order. They are numbered from zero, anew after each [`Stream::clear`].
///
/// `Ok` means that a command was accepted; whether it succeeded is known only after a wait. No
/// command is empty, and one that reaches past its device memory is an error.
///
/// A command that touches borrowed memory blocks. A driver that fails may fail every wait too, and
/// then nothing else could tell when the borrow is safe to end.
pub(crate) trait Stream: Send {
    fn write(&mut self, from: Source<'_>, to: Place<'_>) -> Result<()>;

    fn read(&mut self, from: Place<'_>, to: Destination<'_>) -> Result<()>;

    /// As [`Self::write`], but returns once the device has been told.
    ///
    /// # Safety
    /// `from` stays readable and unchanged until the command is known to have ended, even if this
    /// fails.
    unsafe fn start_write(&mut self, from: *const [u8], to: Place<'_>) -> Result<()>;

    /// As [`Self::read`], but returns once the device has been told.
    ///
    /// # Safety
    /// `to` stays writable and otherwise unused until the command is known to have ended, even if
    /// this fails.
    unsafe fn start_read(&mut self, from: Place<'_>, to: *mut [u8]) -> Result<()>;

    /// Repeats `pattern`, whose size is a power of two up to [`Properties::max_pattern`].
    fn fill(&mut self, pattern: &[u8], to: Place<'_>, bytes: usize) -> Result<()>;

    fn copy(&mut self, from: Place<'_>, to: Place<'_>, bytes: usize) -> Result<()>;

    /// # Safety
    /// With its present arguments and this grid, the function stays within its memory. None of
    /// that is dropped before the next wait.
    unsafe fn launch(&mut self, function: &dyn Function, grid: &Grid) -> Result<()>;

    /// Sees to it that the commands so far run without a wait for them.
    fn flush(&self) -> Result<()>;

    /// Waits for one transfer.
    fn wait_for(&mut self, command: usize) -> Result<()>;

    /// Waits for every command, and fails if any did.
    fn wait(&mut self) -> Result<()>;

    /// Lets every command end, whatever comes of it, and tells whether that is confirmed.
    fn drain(&mut self) -> bool;

    /// Of a command that has been waited for, if the stream has [`Clock::Device`].
    fn counters(&self, command: usize) -> Option<Counters>;

    /// Forgets the commands so far.
    fn clear(&mut self);
}
