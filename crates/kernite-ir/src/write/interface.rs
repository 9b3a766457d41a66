//! What the host needs to know to build a text and to launch its kernels.

use crate::{Coarsening, Extra, Launch, MemoryId, Program, Scalar, Usage};
use std::sync::Arc;

/// A program in the language of some driver.
///
/// A range that gives no group may be padded in any dimension: items outside it do nothing.
#[derive(Clone, Debug)]
pub struct Text {
    /// The OpenCL C or PTX.
    pub text: String,
    /// The build options that it needs.
    pub options: String,
    /// The kernel with a thread for each work-item, and then any coarse ones.
    pub kernels: Vec<Kernel>,
    /// How deep its branches nest, for a compiler that makes an `else` of all that follows a jump.
    pub nesting: usize,
}

/// One kernel of a [`Text`].
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name.
    pub entry: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// By how much its range is smaller than the user's, if it is.
    pub coarsening: Option<Coarsening>,
    /// The threads of its groups, if it runs in no others.
    pub group: Option<[usize; 3]>,
}

/// What the host passes for one parameter.
#[derive(Clone, Debug)]
pub enum Parameter {
    /// The low [`Scalar::size`] bytes of the entry of [`Launch::inputs`] at this position.
    Input(usize, Scalar),
    /// A buffer of the entries of [`Launch::inputs`] at these positions.
    Inputs(Vec<usize>),
    /// Whether the range is padded, as a `u32`. Most are not, and can skip the test of their ids.
    Padded,
    /// The number of items of each thread of a serial kernel, as a `u32`.
    Factor,
    /// The number by which a fault tells this launch from others, as a `u32`.
    Launch,
    /// The number of the pass, as a `u64`.
    Pass,
    /// A buffer with the bytes of the field at this position. It may be a by-value field.
    Field(usize),
    /// The bytes by which that field starts after its buffer does, as a `u64`.
    Offset(usize),
    /// A buffer with these bytes, which never change.
    Table(Arc<[u8]>),
    /// Local memory of [`local_bytes`] for this memory; pass at least one byte.
    GroupMemory(MemoryId),
    /// [`Program::group_memory_len`] of this memory, as a `u32`.
    GroupLen(MemoryId),
    /// Local memory of [`SCRATCH_BYTES`] for each item of the group.
    Scratch,
    /// A buffer of [`crate::report::fault_words`] `u64`s that start as zeroes. Once it
    /// holds a fault, later passes do nothing.
    Fault,
    /// A buffer of [`crate::report::PRINT_WORDS`] `u64`s that start as zeroes.
    Prints,
}

impl From<Extra> for Parameter {
    fn from(extra: Extra) -> Self {
        match extra {
            Extra::Padded => Self::Padded,
            Extra::Factor => Self::Factor,
            Extra::Launch => Self::Launch,
            Extra::GroupLen(memory) => Self::GroupLen(memory),
            Extra::Fault => Self::Fault,
            Extra::Prints => Self::Prints,
        }
    }
}

/// The local memory that collectives need for each item.
pub const SCRATCH_BYTES: usize = 8;

/// The bytes of a memory in group space, and zero for any other.
pub fn local_bytes(program: &Program, memory: MemoryId, launch: &Launch) -> u64 {
    program.group_memory_len(memory, launch).saturating_mul(program[memory].element.size() as u64)
}

/// The local memory that a group of `launch` needs in all.
pub fn total_local_bytes(program: &Program, usage: &Usage, launch: &Launch) -> u64 {
    let items = launch.group.iter().product::<usize>();
    let scratch = if usage.collectives { items.saturating_mul(SCRATCH_BYTES) } else { 0 };
    let used = program.each_memory().filter(|(id, _)| usage.access(*id).is_used());
    used.map(|(id, _)| local_bytes(program, id, launch)).fold(scratch as u64, u64::saturating_add)
}
