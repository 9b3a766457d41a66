//! How much a launch may ask of the CPU.

use kernite_ir::{Launch, MemoryId, Program, Space, Usage};

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: usize = 1024;
/// The most bytes of group memory that a kernel may declare.
pub const MAX_GROUP_MEMORY: usize = 4 << 20;
/// The most bytes of private arrays that a work-item may have.
pub const MAX_PRIVATE_MEMORY: usize = 1 << 20;

/// A launch asks for more than the CPU engines give. Nothing has run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LimitError {
    /// The number of items in a group, which is above [`MAX_GROUP_SIZE`].
    #[error("a group of {0} work-items is larger than the limit of {MAX_GROUP_SIZE}")]
    GroupSize(usize),
    /// The bytes of group memory, which are above [`MAX_GROUP_MEMORY`].
    #[error("{0} bytes of group memory are more than the limit of {MAX_GROUP_MEMORY}")]
    GroupMemory(usize),
    /// The bytes of private arrays, which are above [`MAX_PRIVATE_MEMORY`].
    #[error(
        "{0} bytes of private arrays for each work-item are more than the limit of \
         {MAX_PRIVATE_MEMORY}"
    )]
    PrivateMemory(usize),
}

/// The bytes of a memory; of a private one, those of one item.
pub(crate) fn memory_size(program: &Program, memory: MemoryId, launch: &Launch) -> usize {
    let len = match program[memory].space {
        Space::Field(field) => {
            return launch.lens[field].saturating_mul(program.fields[field].element.size());
        }
        Space::Constant(_) | Space::Private => 1,
        Space::Group(_) => program.group_memory_len(memory, launch),
    };
    usize::try_from(len).unwrap_or(usize::MAX).saturating_mul(program[memory].element.size())
}

pub(crate) fn check(program: &Program, usage: &Usage, launch: &Launch) -> Result<(), LimitError> {
    let items = launch.group.iter().fold(1, |items: usize, &size| items.saturating_mul(size));
    let shared = program.each_memory().filter(|(_, m)| matches!(m.space, Space::Group(_)));
    let group =
        shared.map(|(id, _)| memory_size(program, id, launch)).fold(0, usize::saturating_add);

    if items > MAX_GROUP_SIZE {
        Err(LimitError::GroupSize(items))
    } else if group > MAX_GROUP_MEMORY {
        Err(LimitError::GroupMemory(group))
    } else {
        check_program(usage)
    }
}

/// Checks the limits that hold whatever the launch.
pub(crate) fn check_program(usage: &Usage) -> Result<(), LimitError> {
    match usage.private_bytes {
        0..=MAX_PRIVATE_MEMORY => Ok(()),
        bytes => Err(LimitError::PrivateMemory(bytes)),
    }
}
