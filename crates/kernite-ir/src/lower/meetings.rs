//! Chooses how a GPU's threads wait for each other.

use super::votes;
use crate::analysis::Convergence;
use crate::{Memory, Options, Party, Program, Space, Usage};

/// How the barriers and collectives of one program are lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meetings {
    /// Groups and warps each meet by the device's own instructions.
    InHardware,
    /// The whole group meets at a real barrier, even where only a warp need.
    AtBarriers,
    /// In [rounds](super::rounds), which find out whether all have come.
    InRounds,
}

impl Meetings {
    /// The fastest way that cannot hang a linked program.
    pub fn choose(program: &Program, options: Options) -> Self {
        let usage = Usage::of(program);
        let is_shared = |(id, memory): (_, &Memory)| {
            matches!(memory.space, Space::Group(_)) && usage.access(id).is_used()
        };
        // Neither a branch nor a fault keeps some items away.
        let holds = |convergence: Convergence| {
            convergence.holds() && votes::are_possible(&convergence, &program.body, false)
        };
        let groups_meet = || !usage.barriers || holds(Convergence::of(program));
        let each_meets = || match usage.warps {
            false => groups_meet(),
            true => {
                holds(Convergence::of(program).apart_from_warps())
                    && holds(Convergence::within(Party::Warp, program))
            }
        };
        match options {
            // Group memory is cleared ahead of a barrier.
            Options { for_pocl: true, .. }
                if usage.barriers || program.each_memory().any(is_shared) =>
            {
                Self::InRounds
            }
            Options { has_ptx: true, .. } if each_meets() => Self::InHardware,
            Options { has_ptx: false, .. } if groups_meet() => Self::AtBarriers,
            _ => Self::InRounds,
        }
    }
}
