//! Moves values into and out of memory.

use super::reference::is_same;
use super::state::{Flow, Stop, Translator};
use super::value::{Place, Value};
use crate::types::{Form, Record, Type};
use kernite_ir::{self as ir, Address, Expr, Scalar};

/// Work on arrays of up to this many scalars is written out; on larger ones it is a loop.
const MAX_UNROLLED_SCALARS: usize = 64;

impl Translator {
    /// The value that `place` holds now. A slice gives a reference to itself.
    pub fn load(&mut self, place: &Place) -> Flow<Value> {
        let Some(ty) = place.sized() else { return Ok(Value::Reference(place.clone())) };
        Ok(match ty {
            &Type::Scalar(scalar) => Value::Scalar(self.load_scalar(place, scalar)?),
            Type::Array(..) if self.is_writable(place) => {
                Value::Array(self.spill(Value::Array(place.clone()), "")?)
            }
            Type::Array(..) => Value::Array(place.clone()),
            Type::Record(record) if record.is_union && record.members.len() > 1 => {
                self.load_union(place, record)?
            }
            Type::Record(record) => {
                let parts = record
                    .members
                    .iter()
                    .map(|member| self.load(&place.part(member.offset, &member.ty)));
                Value::Record(record.form.clone(), parts.collect::<Flow<_>>()?)
            }
            &Type::Reference(id) => Value::Reference(self.load_reference(place, id)?),
            &Type::Apart(id) => match self.apart(place, id) {
                Some(place) => self.load(&place)?,
                None => Value::Absent,
            },
            Type::Fixed(id) => self.fixed[id.0].clone(),
            Type::Open => Value::Absent,
        })
    }

    /// Writes `value`, which must have the place's type but for references.
    pub fn store(&mut self, place: &Place, value: Value) -> Flow<()> {
        match (place.sized(), value) {
            (_, Value::Absent) => Ok(()),
            (Some(&Type::Apart(id)), value) => {
                let place = self.apart_for(place, id, &value);
                self.store(&place, value)
            }
            (Some(&Type::Reference(id)), value) => self.store_reference(place, id, value),
            (Some(_), Value::Reference(source)) if source.len.is_none() => {
                let value = self.load(&source)?;
                self.store(place, value)
            }
            (Some(&Type::Scalar(ty)), Value::Scalar(value)) if self.builder().ty(value) == ty => {
                self.access(place, ty, true, |this, at| {
                    this.builder().store(at, value);
                    None
                })?;
                Ok(())
            }
            (_, Value::Record(Form::View, _))
                if place.memories.iter().any(|it| self.borrowed_views.contains(it)) =>
            {
                self.fail("a kernel cannot assign this; a field cannot be made to point elsewhere")
            }
            (Some(Type::Record(record)), Value::Record(form, parts)) => {
                if !record.form.is_like(&form) || record.members.len() != parts.len() {
                    return self.fail("a kernel cannot choose between functions, or between iterators that are made in different ways; choose by a `match` where they are used");
                }
                match form.enumeration() {
                    Some(nominal) => self.store_enum(place, record, nominal, &parts),
                    None => self.store_members(place, record, &parts, 0..parts.len()),
                }
            }
            (Some(Type::Array(_, len)), Value::Array(source)) if matches!(source.ty, Type::Array(_, n) if n == *len) => {
                let (to, from) = (self.as_slice(place.clone())?, self.as_slice(source)?);
                self.copy(&to, &from)
            }
            (Some(Type::Fixed(id)), value) if is_same(&self.fixed[id.0], &value) => Ok(()),
            (Some(Type::Fixed(_)), _) => self.fail(
                "a variable cannot choose between structs of arguments; choose between their fields",
            ),
            _ => self.fail("a kernel cannot assign this; a field cannot be made to point elsewhere"),
        }
    }

    /// Writes those of a record's `parts` that have these positions.
    pub fn store_members(
        &mut self,
        place: &Place,
        record: &Record,
        parts: &[Value],
        mut positions: std::ops::Range<usize>,
    ) -> Flow<()> {
        positions.try_for_each(|position| {
            let member = &record.members[position];
            self.store(&place.part(member.offset, &member.ty), parts[position].clone())
        })
    }

    /// Copies the elements of one slice to another that is as long.
    pub fn copy(&mut self, to: &Place, from: &Place) -> Flow<()> {
        self.for_each_index(to, |this, index| {
            this.copy_value(&to.element(index), from.element(index))
        })
    }

    /// Copies one value. An array goes straight across, without the copy that a value of it needs.
    pub fn copy_value(&mut self, to: &Place, from: Place) -> Flow<()> {
        let is_array = matches!(from.ty, Type::Array(..));
        let value = if is_array { Value::Array(from) } else { self.load(&from)? };
        self.store(to, value)
    }

    /// The length of `slice`, if it is a constant and small enough for work on it to be written out.
    pub fn unrolled_len(&self, slice: &Place) -> Option<usize> {
        let len = self.code.term(self.len(slice)).bits()? as usize;
        (len.saturating_mul(slice.ty.scalars().max(1)) <= MAX_UNROLLED_SCALARS).then_some(len)
    }

    /// Runs `visit` with each index of `slice`.
    pub fn for_each_index(
        &mut self,
        slice: &Place,
        mut visit: impl FnMut(&mut Self, ir::Value) -> Flow<()>,
    ) -> Flow<()> {
        let len = self.len(slice);
        if let Some(len) = self.unrolled_len(slice) {
            return (0..len).try_for_each(|index| visit(self, self.code.size(index).value));
        }
        let (done, first) = (self.builder().begin_block(), self.code.size(0).value);
        let index = self.builder().begin_loop(&[first])[0];
        let over = self.code.term(index).ge(self.code.term(len)).value;
        self.builder().jump_if(over, done);
        self.attempt(|this| visit(this, index))?;
        let next = (self.code.term(index) + 1).value;
        self.builder().end_loop(&[next]);
        self.builder().end_block();
        Ok(())
    }

    /// An array of `elements`, of which there is at least one.
    pub fn array(&mut self, elements: Vec<Value>) -> Flow<Value> {
        let Some(first) = elements.first() else {
            return self.fail("an empty array needs the form `[value; 0]`");
        };
        let ty = Type::Array(self.type_of(first).into(), elements.len());
        let array = self.allocate(&ty, "");
        let slice = self.as_slice(array.clone())?;
        for (index, value) in elements.into_iter().enumerate() {
            self.store(&slice.part(index * slice.ty.size(), &slice.ty), value)?;
        }
        Ok(Value::Array(array))
    }

    pub fn load_scalar(&mut self, place: &Place, ty: Scalar) -> Flow<ir::Value> {
        let loaded = self
            .access(place, ty, false, |this, at| Some(this.builder().emit(ty, Expr::Load(at))))?;
        loaded.ok_or(Stop::Diverged)
    }

    /// Runs `access` on the scalar of type `ty` at `place`, in whichever memory that lies.
    pub fn access(
        &mut self,
        place: &Place,
        ty: Scalar,
        writes: bool,
        access: impl Fn(&mut Self, Address) -> Option<ir::Value>,
    ) -> Flow<Option<ir::Value>> {
        let index = self.offset(place, ty.size());
        let mut memories = place.memories.clone();
        memories.retain(|&memory| !writes || self.builder().is_writable(memory));
        let Some((&last, others)) = memories.split_last() else {
            return self
                .fail("a kernel cannot write to a constant or to a field that it holds by value");
        };
        let Some(selector) = place.selector.filter(|_| !others.is_empty()) else {
            return Ok(access(self, Address { memory: last, index }));
        };
        let done = self.builder().begin_block();
        for &memory in others {
            let here = self.code.term(selector).eq(memory.index() as i128).value;
            self.builder().begin_if(here);
            let result = access(self, Address { memory, index });
            self.builder().jump(done, result.into_iter().collect());
            self.builder().end_if();
        }
        let result = access(self, Address { memory: last, index });
        self.builder().jump(done, result.into_iter().collect());
        Ok(self.builder().end_block().and_then(|results| results.first().copied()))
    }

    /// The offset of `place` in units of `unit` bytes, which divide its alignment.
    pub fn offset(&self, place: &Place, unit: usize) -> ir::Value {
        let steps = place
            .steps
            .iter()
            .map(|&(count, bytes)| self.code.term(count) * (bytes / unit) as i128);
        (steps.fold(self.code.size(0), |sum, step| sum + step) + (place.offset / unit) as i128)
            .value
    }

    pub fn is_writable(&mut self, place: &Place) -> bool {
        place.memories.iter().any(|&memory| self.builder().is_writable(memory))
    }
}
