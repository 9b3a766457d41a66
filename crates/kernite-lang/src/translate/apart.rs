//! Variables, and their members that have memory of their own.
//!
//! A variable that starts as `None` has no type for its `Some` until one is stored. And an array
//! that a closure owns would keep the counter beside it in memory. Both lie *apart*.

use super::pointee::{Apart, Pointee};
use super::state::{Flow, Translator};
use super::value::{Place, Value};
use crate::types::{ApartId, FixedId, Form, PointeeId, Type};
use kernite_ir::{Memory, MemoryId, Space};

impl Translator {
    /// New private memory that holds `value`.
    pub fn spill(&mut self, value: Value, name: &str) -> Flow<Place> {
        let ty = self.type_of(&value);
        let place = self.allocate(&ty, name);
        self.store(&place, value)?;
        Ok(place)
    }

    /// New private memory for a value like those of type `ty`, which the caller fills.
    pub fn allocate(&mut self, ty: &Type, name: &str) -> Place {
        let owner = self.memories();
        self.allocate_for(owner, ty, name)
    }

    /// A type like that of a variable that can hold `value`.
    pub fn type_of(&mut self, value: &Value) -> Type {
        match value {
            &Value::Scalar(scalar) => Type::Scalar(self.builder().ty(scalar)),
            Value::Record(form, parts) => {
                let types = parts.iter().map(|part| match (form, part) {
                    (Form::Closure(_), Value::Array(_)) => Type::Open,
                    _ => self.type_of(part),
                });
                Type::record(form.clone(), types.collect())
            }
            Value::Array(place) => place.ty.clone(),
            Value::Reference(place) => self.reference_type(place),
            Value::Absent => Type::Open,
            Value::Item | Value::Arguments(_) | Value::Sink(_) => {
                self.fixed.push(value.clone());
                Type::Fixed(FixedId(self.fixed.len() - 1))
            }
        }
    }

    /// The place of the member that lies apart from `place`, if it has ever been written.
    pub fn apart(&mut self, place: &Place, id: ApartId) -> Option<Place> {
        let Apart { spacing, contents, .. } = self.aparts[id.0].clone();
        let whole = contents.map(|(memory, ty)| Place::whole(memory, ty))?;
        let Some((_, stride)) = spacing else { return Some(whole) };
        // Each step is a whole number of strides, unless a reference has blurred them into one.
        let index = match place.steps.iter().all(|(_, bytes)| bytes.is_multiple_of(stride)) {
            true => self.offset(place, stride),
            false => (self.code.term(self.offset(place, 1)) / stride as i128).value,
        };
        Some(whole.element(index))
    }

    /// [`Self::apart`], with memory that fits `value` if it has none yet.
    pub fn apart_for(&mut self, place: &Place, id: ApartId, value: &Value) -> Place {
        let Apart { owner, spacing, contents } = self.aparts[id.0].clone();
        if contents.is_none() {
            let one = self.type_of(value);
            let count = spacing.map(|(bytes, stride)| bytes / stride);
            let all = count.map_or(one.clone(), |count| Type::Array(one.into(), count));
            let Place { memories, ty, .. } = self.allocate_for(owner, &all, "");
            self.references.owners.insert(memories[0], owner);
            self.note_gain(owner, memories[0], &ty);
            let one = match (spacing, ty) {
                (Some(_), Type::Array(element, _)) => Type::clone(&element),
                (_, ty) => ty,
            };
            self.aparts[id.0].contents = Some((memories[0], one));
        }
        self.apart(place, id).expect("it has contents")
    }

    /// `ty` as it lies in private memory and in tables, with each part that is not plain open.
    pub fn private_type(ty: &Type) -> Type {
        rebuild(ty, &mut |part, _| if part.is_plain() { part.clone() } else { Type::Open }, None)
    }

    fn note_gain(&mut self, owner: usize, memory: MemoryId, ty: &Type) {
        // An exit's result is read only after the loops that the store leaves.
        let is_result = |place: &Place| place.memories[0].index() == owner;
        if self.exits.iter().filter_map(|exit| exit.result.as_ref()).any(is_result) {
            return;
        }
        for open in self.outlived(owner) {
            open.is_stale = true;
            open.gained.push((memory, ty.clone()));
        }
    }

    fn allocate_for(&mut self, owner: usize, ty: &Type, name: &str) -> Place {
        let bytes = rebuild(ty, &mut |part, _| part.clone(), None).size();
        let mut fresh = |part: &Type, stride: Option<usize>| match *part {
            Type::Reference(id) => {
                let like = self.references.get(id).clone();
                self.references.pointees.push(Pointee { targets: None, owner, read_at: 0, ..like });
                Type::Reference(PointeeId(self.references.pointees.len() - 1))
            }
            Type::Apart(_) | Type::Open => {
                let spacing = stride.map(|stride| (bytes, stride));
                self.aparts.push(Apart { owner, spacing, contents: None });
                Type::Apart(ApartId(self.aparts.len() - 1))
            }
            _ => part.clone(),
        };
        let ty = rebuild(ty, &mut fresh, None);
        let memory = Memory { name: name.into(), element: ty.layout(), space: Space::Private };
        Place::whole(self.builder().memory(memory), ty)
    }
}

/// `ty` for private memory, with what `leaf` makes of each part that is no array and no record.
/// `leaf` is also told the size of the elements of the innermost array around the part.
fn rebuild(
    ty: &Type,
    leaf: &mut dyn FnMut(&Type, Option<usize>) -> Type,
    stride: Option<usize>,
) -> Type {
    match ty {
        Type::Array(element, len) => {
            let stride = (!element.is_plain())
                .then(|| rebuild(element, &mut |part, _| part.clone(), None).size().max(1));
            Type::Array(rebuild(element, leaf, stride).into(), *len)
        }
        Type::Record(record) => {
            let members = record.members.iter().map(|member| rebuild(&member.ty, leaf, stride));
            Type::record(record.form.clone(), members.collect())
        }
        _ => leaf(ty, stride),
    }
}
