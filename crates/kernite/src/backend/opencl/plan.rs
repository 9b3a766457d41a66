//! What one call asks of a device, whoever wrote the kernel.

use super::Allocation;
use super::entry::Entry;
use super::shape::Shape;
use super::translated::Variant;
use std::sync::Arc;

/// Whoever makes one vouches that `entry`, given these parameters and this shape, stays within its
/// memory and writes only to the fields whose role says so, which are exclusive.
pub(super) struct Plan {
    pub entry: Arc<Entry>,
    pub shape: Shape,
    pub parameters: Vec<Parameter>,
    /// One for each field; `None` if the kernel does not use it as memory.
    pub roles: Vec<Option<Role>>,
    /// `None` for a hand-written kernel.
    pub variant: Option<Variant>,
}

/// What a kernel does with the memory of a field.
#[derive(Clone, Copy)]
pub(super) struct Role {
    /// Whether the old contents matter: they are read, or not all overwritten.
    pub needs_contents: bool,
    pub written: bool,
}

/// What to pass for one parameter.
pub(super) enum Parameter {
    /// This many low bytes of the bits.
    Scalar(u64, usize),
    /// These bytes of a by-value field, padding and all.
    Value(*const [u8]),
    /// The number of the pass.
    Pass,
    /// The memory of the field at this position, which has a role.
    Field(usize),
    /// A constant table.
    Table(Arc<Allocation>),
    /// This many bytes of local memory.
    Local(usize),
    /// The mailbox for a fault.
    Fault,
    /// The mailbox for what the kernel prints.
    Prints,
}
