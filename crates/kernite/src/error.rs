//! What goes wrong, and where.

use std::fmt;

/// The result of anything in kernite that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, whose text names the kernel, the device and the cause.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Whether the caller's data may have changed, so that no other device may take over the call.
    touched_data: bool,
    /// Whether a `Buffer` could not be fetched, which says nothing of the device that wanted it.
    is_of_source: bool,
    /// Whether the message names a kernel and a device.
    is_blamed: bool,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No device could run this range, or an index is past the end of a `Buffer`.
    InvalidRange,
    /// No device answers to the name.
    UnknownDevice,
    /// The device cannot run this kernel, or not with Rust's results.
    Unsupported,
    /// The data is too large for the device.
    OutOfMemory,
    /// The device's compiler refused the kernel.
    Build,
    /// A work-item did what panics in Rust. What the kernel writes to holds unspecified values.
    KernelFault,
    /// The OpenCL or CUDA driver failed.
    Driver,
    /// The run was cancelled. The data holds whole passes.
    Cancelled,
}

impl Error {
    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            touched_data: false,
            is_of_source: false,
            is_blamed: false,
        }))
    }

    pub(crate) fn fault(kernite_ir::Fault { item, cause, location }: kernite_ir::Fault) -> Self {
        let place = location.map(|location| format!(" at {location}")).unwrap_or_default();
        Self::new(ErrorKind::KernelFault, format!("work-item {item:?} failed{place}: {cause}"))
    }

    /// The fault of a kernel that panicked in no known work-item.
    pub(crate) fn panicked(panic: Box<dyn std::any::Any + Send>) -> Self {
        Self::new(ErrorKind::KernelFault, kernite_profile::recording::panic_message(&*panic))
    }

    pub(crate) fn needs_opencl() -> Self {
        Self::new(
            ErrorKind::Unsupported,
            "it exists only as OpenCL C, so it needs an OpenCL device",
        )
    }

    pub(crate) fn cancelled(passes: usize) -> Self {
        Self::new(ErrorKind::Cancelled, format!("cancelled after {passes} passes"))
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Names the call that failed, unless that is done.
    pub(crate) fn blame(mut self, kernel: &str, device: impl fmt::Display) -> Self {
        match std::mem::replace(&mut self.0.is_blamed, true) {
            true => self,
            false => self.context(format_args!("{kernel} on {device}")),
        }
    }

    /// Adds a line to the message.
    pub(crate) fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n  {note}", self.0.message);
        self
    }

    /// Notes that the caller's data may have changed.
    pub(crate) fn having_touched_data(mut self) -> Self {
        self.0.touched_data = true;
        self
    }

    /// Notes that the failure lies where a `Buffer`'s contents were.
    pub(crate) fn of_source(mut self) -> Self {
        self.0.is_of_source = true;
        self
    }

    pub(crate) fn is_of_source(&self) -> bool {
        self.0.is_of_source
    }

    /// Whether the call may start again, here or on another device.
    pub(crate) fn allows_retry(&self) -> bool {
        use ErrorKind::{Build, Driver, OutOfMemory, Unsupported};
        matches!(self.kind(), Unsupported | OutOfMemory | Build | Driver) && !self.0.touched_data
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Unquoted, because this is what `unwrap` and `main` print, and it may hold a compiler's log.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
