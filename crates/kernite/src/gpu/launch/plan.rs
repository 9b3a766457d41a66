//! What one call asks of a device, whoever wrote the kernel.

use super::entry_point::EntryPoint;
use super::tuning::Way;
use super::variant::Variant;
use crate::drivers::Grid;
use crate::gpu::device::Allocation;
use kernite_ir::{Choice, Offsets, Program};
use std::sync::Arc;

/// Given these parameters and this grid, the entry point stays within its memory and writes only to
/// the fields whose role says so. The translator sees to that, or whoever made an `OpenClSource`.
pub(super) struct Plan {
    pub entry_point: Arc<EntryPoint>,
    pub grid: Grid,
    pub parameters: Vec<Parameter>,
    /// One for each field; `None` if the kernel does not use it as memory.
    pub roles: Vec<Option<Role>>,
    /// `None` for a hand-written kernel.
    pub variant: Option<Arc<Choice<Variant>>>,
    /// How far into their memory the entry point lets fields start.
    pub offsets: Offsets,
    /// How the variant is launched, if the time of this call is to be compared with others.
    pub trial: Option<Way>,
}

impl Plan {
    /// The program whose messages a launch leaves.
    pub fn program(&self) -> &Program {
        &self.variant.as_ref().expect("only a translation leaves messages").build.program
    }

    pub fn has(&self, is_it: fn(&Parameter) -> bool) -> bool {
        self.parameters.iter().any(is_it)
    }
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
    /// The bytes of the by-value field at this position, padding and all.
    Value(usize),
    /// The number of the pass.
    Pass,
    /// The memory of the field at this position, which has a role.
    Field(usize),
    /// The bytes by which that field starts after its memory does, as a `u64`.
    Offset(usize),
    /// The number that a fault is to leave in its record, as a `u32`.
    Launch,
    /// A constant table.
    Table(Arc<Allocation>),
    /// This many bytes of group memory.
    Local(usize),
    /// The buffer for a fault.
    Fault,
    /// The buffer for what the kernel prints.
    Prints,
}
