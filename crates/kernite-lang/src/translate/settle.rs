//! Translates a loop until what is known of its variables holds for every round.

use super::pointee::Loop;
use super::state::{Flow, Stop, Translator};
use super::value::{Place, Value};
use crate::types::Type;
use kernite_ir::{self as ir, MemoryId, Space};

/// Each further attempt knows more; real code needs one or two.
const MAX_ATTEMPTS: usize = 16;

impl Translator {
    /// A loop that carries values from `first` on, and that only exits leave. `round` gives the
    /// next values.
    pub fn repeat(
        &mut self,
        first: &[ir::Value],
        mut round: impl FnMut(&mut Self, &[ir::Value]) -> Flow<Vec<ir::Value>>,
    ) -> Flow<Value> {
        let (exits, frames, size) = (self.exits.clone(), self.frames.clone(), self.outlines.size);
        for _ in 0..MAX_ATTEMPTS {
            let (mark, memories) = (self.builder().mark(), self.memories());
            let loads = self.references.loads.len();
            self.loops.push(Loop { memories, loads, is_stale: false, gained: Vec::new() });
            let carried = self.builder().begin_loop(first);
            let next = self.conditionally(|this| round(this, &carried))?;
            self.builder().end_loop(next.as_deref().unwrap_or_default());
            let Loop { is_stale, gained, .. } = self.loops.pop().expect("it is open");
            if !is_stale || next.is_none() {
                return Err(Stop::Diverged);
            }
            self.builder().rewind(&mark);
            (self.exits, self.frames, self.outlines.size) = (exits.clone(), frames.clone(), size);
            self.forget_memories_from(memories);
            // With no store before the loop, nothing would carry their values between rounds.
            for (memory, ty) in gained {
                self.clear(&Place::whole(memory, ty))?;
            }
        }
        self.fail("a reference in this loop points to too many different things")
    }

    pub fn memories(&mut self) -> usize {
        self.builder().program().memories.len()
    }

    /// The open loops that the variable in the memory at `owner` outlives, outermost first.
    pub fn outlived(&mut self, owner: usize) -> impl Iterator<Item = &mut Loop> {
        self.loops.iter_mut().filter(move |open| owner < open.memories)
    }

    /// Whether `memory` is a variable that was declared when there were `count` memories, or later.
    pub fn is_younger(&mut self, memory: MemoryId, count: usize) -> bool {
        self.references.owner(memory) >= count
            && matches!(self.builder().program()[memory].space, Space::Private)
    }

    fn forget_memories_from(&mut self, count: usize) {
        for position in 0..self.references.pointees.len() {
            let Some(mut targets) = self.references.pointees[position].targets.take() else {
                continue;
            };
            targets.memories.retain(|&memory| !self.is_younger(memory, count));
            self.references.pointees[position].targets =
                Some(targets).filter(|targets| !targets.memories.is_empty());
        }
    }

    fn clear(&mut self, place: &Place) -> Flow<()> {
        match &place.ty {
            &Type::Scalar(ty) => self.store(place, self.code.constant(ty, 0).into()),
            Type::Array(..) => {
                let slice = self.as_slice(place.clone())?;
                self.for_each_index(&slice, |this, index| this.clear(&slice.element(index)))
            }
            Type::Record(record) => {
                let mut members = record.members.iter();
                members.try_for_each(|member| self.clear(&place.part(member.offset, &member.ty)))
            }
            Type::Reference(_) => {
                self.clear(&place.part(0, &Type::Array(Type::Scalar(ir::Scalar::U64).into(), 3)))
            }
            Type::Apart(_) | Type::Fixed(_) | Type::Open => Ok(()),
        }
    }
}
