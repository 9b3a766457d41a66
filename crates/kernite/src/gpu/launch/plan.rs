//! What one call asks of a device, whoever wrote the kernel.

use super::entry_point::EntryPoint;
use super::tuning::Way;
use super::variant::Variant;
use crate::NdRange;
use crate::drivers::Grid;
use crate::gpu::device::Allocation;
use kernite_ir::{Choice, Offsets, Program, Variants};
use std::sync::Arc;
use std::time::Duration;

/// What a pass takes however fast its kernel is, and so no better variant can save.
const LAUNCH_TIME: Duration = Duration::from_micros(10);

/// Given these parameters and this grid, the entry point stays within its memory and writes only to
/// the fields whose role says so. The translator sees to that, or whoever made an `OpenClSource`.
pub(super) struct Plan {
    pub entry_point: Arc<EntryPoint>,
    pub grid: Grid,
    /// How many launches each pass is cut into.
    pub parts: usize,
    pub parameters: Vec<Parameter>,
    /// One for each field; `None` if the kernel does not use it as memory.
    pub roles: Vec<Option<Role>>,
    /// `None` for a hand-written kernel.
    pub variant: Option<(&'static Variants<Variant>, Arc<Choice<Variant>>)>,
    /// How far into their memory the entry point lets fields start.
    pub offsets: Offsets,
    /// How the variant is launched, if the time of this call is to be compared with others.
    pub trial: Option<Way>,
}

impl Plan {
    /// The program whose messages a launch leaves.
    pub fn program(&self) -> &Program {
        &self.variant.as_ref().expect("only a translation leaves messages").1.build.program
    }

    /// Learns from a call whose passes have all run. `is_own` tells that `kernel` is their own
    /// time, and no share of several calls'.
    pub fn learn(&self, range: &NdRange, kernel: Duration, is_own: bool) {
        let Some((variants, choice)) = &self.variant else { return };
        let (passes, variant) = (range.passes as f64, &choice.build);
        let pass = kernel.div_f64(passes);
        if self.trial.is_some() || variant.usage.loops {
            variants.charge(choice, pass.saturating_sub(LAUNCH_TIME).mul_f64(passes));
        }
        if let Some(way) = self.trial.filter(|_| is_own) {
            variant.tuning.report([range.size, range.group_size()], way, pass);
        }
        variant.pace.iter().for_each(|pace| pace.note(&choice.launch, pass));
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
    /// Bytes that the kernel only reads.
    Table(Arc<Allocation>),
    /// This many bytes of group memory.
    Local(usize),
    /// The buffer for a fault.
    Fault,
    /// The buffer for what the kernel prints.
    Prints,
}
