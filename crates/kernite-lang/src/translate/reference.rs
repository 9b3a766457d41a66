//! References that are held in variables.

use super::pointee::Pointee;
use super::state::{Flow, Translator};
use super::value::{Place, Value};
use crate::facts::{PointeeId, Type};
use kernite_ir::{MemoryId, Scalar};

const WORD: Type = Type::Scalar(Scalar::U64);

impl Translator {
    /// Runs `body` as the body of a loop, in which a later store reaches an earlier read.
    pub fn repeatedly<T>(&mut self, body: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        let memories = self.builder().program().memories.len();
        self.references.loops.push((self.references.pointees.len(), memories));
        let result = self.conditionally(body);
        self.references.loops.pop();
        result
    }

    /// The type of a variable that can point to `target`.
    pub fn reference_type(&mut self, target: &Place) -> Flow<Type> {
        let (ty, len) = elements(&self.innermost(target.clone())?);
        let references = &mut self.references;
        let targets =
            references.learned.get(references.pointees.len()).cloned().unwrap_or_default();
        references.pointees.push(Pointee { ty, len, targets, read: false });
        Ok(Type::Reference(PointeeId(references.pointees.len() - 1)))
    }

    pub fn store_reference(&mut self, variable: &Place, id: PointeeId, target: Place) -> Flow<()> {
        let target = self.innermost(target)?;
        let (ty, len) = elements(&target);
        let outlived = self.references.loops.iter().find(|&&(pointees, _)| id.0 < pointees);
        let made_in_loop =
            |memory: &MemoryId| outlived.is_some_and(|&(_, memories)| memory.index() >= memories);
        let pointee = &mut self.references.pointees[id.0];
        if pointee.ty.layout() != ty.layout() || pointee.len.is_some() != len.is_some() {
            return self.fail("this reference points to things of different types");
        }
        if pointee.read && target.memories.iter().any(made_in_loop) {
            return self
                .fail("this reference outlives the round of its loop; take it before the loop");
        }
        self.references.stores.push(id);
        let before = pointee.targets.clone();
        pointee.targets.memories.extend(&target.memories);
        pointee.targets.sliced |= target.len.is_some() || len != pointee.len;
        self.references.stale |= pointee.read && pointee.targets != before;

        let selector =
            target.selector.unwrap_or_else(|| self.code.size(target.memories[0].index()).value);
        let len = target.len.unwrap_or_else(|| self.code.size(len.unwrap_or(0)).value);
        let words = [selector, self.offset(&target, ty.align()), len];
        (0..)
            .step_by(8)
            .zip(words)
            .try_for_each(|(at, word)| self.store(&variable.part(at, &WORD), Value::Scalar(word)))
    }

    pub fn load_reference(&mut self, variable: &Place, id: PointeeId) -> Flow<Place> {
        let mut word = |at| self.load_scalar(&variable.part(at, &WORD), Scalar::U64);
        let (selector, offset, len) = (word(0)?, word(8)?, word(16)?);
        self.references.loads.push(id);
        let existing = self.builder().program().memories.len();
        let pointee = &mut self.references.pointees[id.0];
        pointee.read = true;
        let memories =
            pointee.targets.memories.iter().copied().filter(|memory| memory.index() < existing);
        let (ty, len) = match pointee.len {
            Some(_) if pointee.targets.sliced => (pointee.ty.clone(), Some(len)),
            Some(len) => (Type::Array(pointee.ty.clone().into(), len), None),
            None => (pointee.ty.clone(), None),
        };
        let steps = vec![(offset, ty.align())];
        Ok(Place {
            memories: memories.collect(),
            selector: Some(selector),
            offset: 0,
            steps,
            ty,
            len,
        })
    }

    /// Follows the references that `place` holds to the place of something else.
    pub fn innermost(&mut self, mut place: Place) -> Flow<Place> {
        while let Some(&Type::Reference(id)) = place.sized() {
            place = self.load_reference(&place, id)?;
        }
        Ok(place)
    }
}

/// An array and a slice are alike, since one coerces to the other: an element type and a length.
fn elements(place: &Place) -> (Type, Option<usize>) {
    match place.sized() {
        None => (place.ty.clone(), Some(0)),
        Some(Type::Array(element, len)) => (Type::clone(element), Some(*len)),
        Some(ty) => (ty.clone(), None),
    }
}
