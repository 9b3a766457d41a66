//! The buffers of `u64`s in which a lowered program reports to the host.
//!
//! A fault is two `u32`s, the message's number plus one and that of the launch; the item's global
//! id; two `u32` flags; then the arguments. The first item to claim the number writes the rest.
//! The flags stop the even and the odd passes: each pass reads one and writes the other, so that
//! none races.
//!
//! Word 0 of the prints counts the words that items have asked for; each record after it is the
//! message's number plus one, then the arguments.

use crate::{Fault, Program};

/// The word of a fault at which its item starts.
pub(crate) const FAULT_ITEM: usize = 1;
/// The word of a fault that holds its flags.
pub(crate) const FAULT_STOPS: usize = 4;
/// The word of a fault at which its arguments start.
pub(crate) const FAULT_ARGUMENTS: usize = 5;

/// The number of `u64`s in the buffer of prints.
pub const PRINT_WORDS: usize = 1 << 20;

/// The number of `u64`s in the buffer of a fault.
pub fn fault_words(program: &Program) -> usize {
    FAULT_ARGUMENTS + program.messages.iter().map(|message| message.arity).max().unwrap_or(0)
}

/// The number of the launch whose fault `words` hold, if they hold one.
pub fn faulty_launch(words: &[u64]) -> Option<u32> {
    (words[0] as u32 != 0).then_some((words[0] >> 32) as u32)
}

/// The fault that `words` hold, if any.
pub fn decode_fault(program: &Program, words: &[u64]) -> Option<Fault> {
    let item = std::array::from_fn(|dim| words[FAULT_ITEM + dim] as usize);
    Some(match program.messages.get((words[0] as u32 as usize).checked_sub(1)?) {
        Some(message) => message.fault(item, &words[FAULT_ARGUMENTS..]),
        None => Fault {
            item,
            cause: "the device reported a fault of an unknown kind".into(),
            location: None,
        },
    })
}

/// What a launch printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    /// The text.
    pub text: String,
    /// Whether more was printed than the buffer holds.
    pub truncated: bool,
}

/// The text that `words` hold. They need reach no further than `words[0]` words after the first.
pub fn decode_prints(program: &Program, words: &[u64]) -> Printed {
    let asked = words[0] as usize;
    let mut records = &words[1..words.len().min(asked.saturating_add(1))];
    let mut text = String::new();
    while let Some((&number, rest)) = records.split_first()
        && let Some(message) = program.messages.get((number as usize).wrapping_sub(1))
        && let Some((arguments, rest)) = rest.split_at_checked(message.arity)
    {
        text += &(message.format)(arguments);
        records = rest;
    }
    Printed { text, truncated: asked >= PRINT_WORDS }
}
