//! References that are held in variables.

use super::pointee::{Pointee, Targets};
use super::state::{Flow, Translator};
use super::value::{Place, Value};
use crate::types::{PointeeId, Type};
use kernite_ir::Scalar;

const WORD: Type = Type::Scalar(Scalar::U64);
const OUTLIVES: &str = "this reference outlives the round of its loop; take it before the loop";

impl Translator {
    /// A type like that of a variable that can point to `target`.
    pub fn reference_type(&mut self, target: &Place) -> Type {
        let (ty, has_len) = elements(target);
        let pointees = &mut self.references.pointees;
        pointees.push(Pointee { ty, has_len, targets: None, owner: usize::MAX, read_at: 0 });
        Type::Reference(PointeeId(pointees.len() - 1))
    }

    /// Makes `variable` point to `value`, or to what that points to if it is a reference.
    pub fn store_reference(&mut self, variable: &Place, id: PointeeId, value: Value) -> Flow<()> {
        let target = self.at_depth(variable, id, value)?;
        let ((ty, has_len), pointee) = (elements(&target), self.references.get(id).clone());
        if has_len != pointee.has_len || !self.unify(&pointee.ty, &ty)? {
            return self.fail("this reference cannot choose between these; choose between copies");
        }
        let offset = self.code.term(self.offset(&target, ty.align()));
        let len = match target.sized() {
            Some(&Type::Array(_, len)) => self.code.size(len),
            _ => target.len.map_or(self.code.size(0), |len| self.code.term(len)),
        };
        let targets = Targets {
            memories: target.memories.iter().copied().collect(),
            offset: offset
                .bits()
                .and_then(|it| u32::try_from(it).ok())
                .map(|it| it as usize * ty.align()),
            len: len.bits().map(|len| len as usize),
            is_array: target.len.is_none(),
        };
        let first = target.memories.first().map_or(0, |memory| memory.index());
        let selector = target.selector.unwrap_or_else(|| self.code.size(first).value);
        let words = [selector, offset.value, len.value];
        self.add_targets(id, &targets)?;
        self.references.stores.push(self.references.find(id));
        (0..)
            .step_by(8)
            .zip(words)
            .try_for_each(|(at, word)| self.store(&variable.part(at, &WORD), Value::Scalar(word)))
    }

    pub fn load_reference(&mut self, variable: &Place, id: PointeeId) -> Flow<Place> {
        self.references.loads.push(self.references.find(id));
        self.references.get_mut(id).read_at = self.references.loads.len();
        let Pointee { ty, has_len, targets, .. } = self.references.get(id).clone();
        let Some(targets) = targets else { return self.fail(OUTLIVES) };
        let word = |this: &mut Self, at| this.load_scalar(&variable.part(at, &WORD), Scalar::U64);
        let selector = (targets.memories.len() > 1).then(|| word(self, 0)).transpose()?;
        let step = targets.offset.is_none().then(|| word(self, 8)).transpose()?;
        let steps = Vec::from_iter(step.map(|step| (step, ty.align())));
        let (ty, len) = match targets.len {
            _ if !has_len => (ty, None),
            Some(len) if targets.is_array => (Type::Array(ty.into(), len), None),
            Some(len) => (ty, Some(self.code.size(len).value)),
            None => (ty, Some(word(self, 16)?)),
        };
        let (memories, offset) = (Vec::from_iter(targets.memories), targets.offset.unwrap_or(0));
        Ok(Place { memories, selector, offset, steps, ty, len })
    }

    /// Follows the references that `place` holds to the place of something else.
    pub fn innermost(&mut self, mut place: Place) -> Flow<Place> {
        while let Some(&Type::Reference(id)) = place.sized() {
            place = self.load_reference(&place, id)?;
        }
        Ok(place)
    }

    /// Whether storing `value` in a place of type `ty` reads through one of its references.
    pub fn reads_through(&self, ty: &Type, value: &Value) -> bool {
        match (ty, value) {
            (Type::Apart(id), _) => self.aparts[id.0]
                .contents
                .as_ref()
                .is_some_and(|(_, ty)| self.reads_through(ty, value)),
            (_, Value::Reference(target)) => {
                self.references.depth(target.sized()) >= self.references.depth(Some(ty))
            }
            (Type::Record(record), Value::Record(_, parts)) => {
                let mut members = record.members.iter().zip(parts.iter());
                members.any(|(member, part)| self.reads_through(&member.ty, part))
            }
            (_, Value::Array(array)) => !array.ty.is_plain(),
            _ => false,
        }
    }

    /// What `variable` must point to if it is to hold `value`, whose references may be fewer or
    /// more than its own; see [`Value`].
    fn at_depth(&mut self, variable: &Place, id: PointeeId, value: Value) -> Flow<Place> {
        let wanted = self.references.depth(variable.sized());
        let mut value = value;
        loop {
            let depth = match &value {
                Value::Reference(target) => 1 + self.references.depth(target.sized()),
                _ => 0,
            };
            value = match value {
                Value::Reference(target) if depth == wanted => return Ok(target),
                Value::Reference(target) if depth > wanted => self.load(&target)?,
                // The next round would overwrite the copy.
                _ if self.outlived(self.references.get(id).owner).next().is_some() => {
                    return self.fail(OUTLIVES);
                }
                value => Value::Reference(self.spill(value, "")?),
            };
        }
    }

    fn add_targets(&mut self, id: PointeeId, more: &Targets) -> Flow<()> {
        let pointee = self.references.get_mut(id);
        let all = Some(pointee.targets.as_ref().map_or(more.clone(), |known| known.join(more)));
        let (owner, read_at) = (pointee.owner, pointee.read_at);
        if std::mem::replace(&mut pointee.targets, all.clone()) == all {
            return Ok(());
        }
        let mut start = None;
        for open in self.outlived(owner).filter(|open| read_at > open.loads) {
            open.is_stale = true;
            start.get_or_insert(open.memories);
        }
        match start.is_some_and(|start| more.memories.iter().any(|&it| self.is_younger(it, start)))
        {
            true => self.fail(OUTLIVES),
            false => Ok(()),
        }
    }

    /// Lets one reference point to values of both types, if they lie alike.
    fn unify(&mut self, a: &Type, b: &Type) -> Flow<bool> {
        Ok(match (a, b) {
            (Type::Scalar(a), Type::Scalar(b)) => a == b,
            (Type::Array(a, n), Type::Array(b, m)) => n == m && self.unify(a, b)?,
            (Type::Record(a), Type::Record(b)) => {
                let shares =
                    |record: &crate::types::Record| record.is_union && record.members.len() > 1;
                let mut are_alike = a.form.is_like(&b.form)
                    && (a.size, a.members.len(), shares(a)) == (b.size, b.members.len(), shares(b));
                for (a, b) in a.members.iter().zip(&b.members) {
                    are_alike = are_alike && a.offset == b.offset && self.unify(&a.ty, &b.ty)?;
                }
                are_alike
            }
            (&Type::Reference(a), &Type::Reference(b)) => self.merge(a, b)?,
            (Type::Apart(a), Type::Apart(b)) => a == b,
            (Type::Fixed(a), Type::Fixed(b)) => is_same(&self.fixed[a.0], &self.fixed[b.0]),
            _ => false,
        })
    }

    /// Lets each of two references point to all that the other may.
    fn merge(&mut self, a: PointeeId, b: PointeeId) -> Flow<bool> {
        let (a, b) = (self.references.find(a), self.references.find(b));
        if a == b {
            return Ok(true);
        }
        let [first, second] = [a, b].map(|id| self.references.get(id).clone());
        if first.has_len != second.has_len || !self.unify(&first.ty, &second.ty)? {
            return Ok(false);
        }
        for (id, other) in [(a, &second), (b, &first)] {
            other.targets.iter().try_for_each(|targets| self.add_targets(id, targets))?;
        }
        self.references.merged.insert(b.0, a);
        let both = self.references.get_mut(a);
        (both.owner, both.read_at) =
            (first.owner.min(second.owner), first.read_at.max(second.read_at));
        Ok(true)
    }
}

/// Whether two values that take no memory are one.
pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Item, Value::Item) => true,
        (Value::Arguments(a), Value::Arguments(b)) => std::rc::Rc::ptr_eq(a, b),
        (Value::Sink(a), Value::Sink(b)) => std::rc::Rc::ptr_eq(a, b),
        _ => false,
    }
}

/// An array and a slice are alike, since one coerces to the other: an element type and a length.
fn elements(place: &Place) -> (Type, bool) {
    match place.sized() {
        None => (place.ty.clone(), true),
        Some(Type::Array(element, _)) => (Type::clone(element), true),
        Some(ty) => (ty.clone(), false),
    }
}
