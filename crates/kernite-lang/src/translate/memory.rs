//! Moves values into and out of memory.

use super::state::{Flow, Stop, Translator};
use super::value::{Form, Place, Value};
use crate::facts::{FixedId, Kind, Type};
use kernite_ir::{self as ir, Address, Expr, Memory, Scalar, Space};

/// Work on arrays of up to this many scalars is written out; on larger ones it is a loop.
const MAX_UNROLLED_SCALARS: usize = 64;

impl Translator {
    /// New private memory that holds `value`.
    pub fn spill(&mut self, value: Value, name: &str) -> Flow<Place> {
        let ty = self.type_of(&value)?;
        let place = self.allocate(ty, name);
        self.store(&place, value)?;
        Ok(place)
    }

    /// New private memory, which the caller fills.
    pub fn allocate(&mut self, ty: Type, name: &str) -> Place {
        let memory = Memory { name: name.into(), element: ty.layout(), space: Space::Private };
        Place::whole(self.builder().memory(memory), ty)
    }

    /// The type of a variable that can hold `value`.
    pub fn type_of(&mut self, value: &Value) -> Flow<Type> {
        Ok(match value {
            &Value::Scalar(scalar) => Type::Scalar(self.builder().ty(scalar)),
            Value::Record(Form::Nominal(record), _) => Type::Record(record.clone()),
            Value::Record(form, parts) => {
                let kind = if matches!(form, Form::Option) { Kind::Option } else { Kind::Tuple };
                Type::packed(
                    kind,
                    parts.iter().map(|part| self.type_of(part)).collect::<Flow<Vec<_>>>()?,
                )
            }
            Value::Array(place) => place.ty.clone(),
            Value::Reference(place) => self.reference_type(place)?,
            Value::Item | Value::Arguments(_) | Value::Text(_) => {
                self.fixed.push(value.clone());
                Type::Fixed(FixedId(self.fixed.len() - 1))
            }
            Value::Range(_) | Value::Iterator(_) => {
                return self
                    .fail("a range or an iterator cannot be `mut`, stored or chosen by a branch");
            }
        })
    }

    /// The value that `place` holds now. A slice gives a reference to itself.
    pub fn load(&mut self, place: &Place) -> Flow<Value> {
        let Some(ty) = place.sized() else { return Ok(Value::Reference(place.clone())) };
        Ok(match ty {
            &Type::Scalar(scalar) => Value::Scalar(self.load_scalar(place, scalar)?),
            Type::Array(..) if self.is_writable(place) => {
                Value::Array(self.spill(Value::Array(place.clone()), "")?)
            }
            Type::Array(..) => Value::Array(place.clone()),
            Type::Record(record) => {
                let parts = record
                    .members
                    .iter()
                    .map(|member| self.load(&place.part(member.offset, &member.ty)));
                Value::Record(Form::of(record), parts.collect::<Flow<_>>()?)
            }
            &Type::Reference(id) => Value::Reference(self.load_reference(place, id)?),
            Type::Fixed(id) => self.fixed[id.0].clone(),
        })
    }

    /// Writes `value`, which must have the place's type but for references.
    pub fn store(&mut self, place: &Place, value: Value) -> Flow<()> {
        match (place.sized(), value) {
            (Some(&Type::Reference(id)), Value::Reference(target)) => self.store_reference(place, id, target),
            (Some(&Type::Reference(id)), value) => {
                let target = self.spill(value, "")?;
                self.store_reference(place, id, target)
            }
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
            // The references in a `None` point nowhere, and storing one may read through it.
            (Some(Type::Record(record)), Value::Record(Form::Option, parts)) if parts[1].holds_references() => {
                let [flag, payload] = &record.members[..] else { return self.fail("an `Option` is needed here") };
                let is_some = self.scalar(parts[0].clone())?;
                self.store(&place.part(flag.offset, &flag.ty), Value::Scalar(is_some))?;
                let payload = place.part(payload.offset, &payload.ty);
                // With no store here at all, a later loop would not carry the payload between rounds.
                let mut scalars = Vec::new();
                if self.builder().program().constant(is_some) == Some(0) {
                    payload.ty.layout().each_scalar(0, &mut |offset, ty| scalars.push((offset, ty)));
                }
                for (offset, ty) in scalars {
                    let zero = self.builder().constant(ty, 0);
                    self.store(&payload.part(offset, &Type::Scalar(ty)), Value::Scalar(zero))?;
                }
                let store = |this: &mut Self| this.store(&payload, parts[1].clone()).map(|()| Value::unit());
                self.choose(is_some, store, Value::unit()).map(drop)
            }
            (Some(Type::Record(record)), Value::Record(_, parts)) if record.members.len() == parts.len() => {
                let mut members = record.members.iter().zip(parts.iter());
                members.try_for_each(|(member, part)| self.store(&place.part(member.offset, &member.ty), part.clone()))
            }
            (Some(Type::Array(_, len)), Value::Array(source)) if matches!(source.ty, Type::Array(_, n) if n == *len) => {
                let (to, from) = (self.as_slice(place.clone())?, self.as_slice(source)?);
                self.copy(&to, &from)
            }
            (Some(Type::Fixed(id)), value) => match (&self.fixed[id.0], &value) {
                (Value::Item, Value::Item) => Ok(()),
                (Value::Arguments(a), Value::Arguments(b)) if std::rc::Rc::ptr_eq(a, b) => Ok(()),
                _ => self.fail("a variable cannot choose between structs of arguments; choose between their fields"),
            },
            _ => self.fail("a kernel cannot assign this; a field cannot be made to point elsewhere"),
        }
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

    /// The value of a constant, from the canonical bits of its scalars.
    pub fn constant(&mut self, ty: &Type, bits: &[u64], name: &str) -> Flow<Value> {
        let (layout, mut bits) = (ty.layout(), bits.iter());
        let mut bytes = vec![0; ty.size()];
        layout.each_scalar(0, &mut |offset, scalar| {
            let word = bits.next().map_or(0, |&bits| scalar.wrap(bits)).to_le_bytes();
            bytes[offset..][..scalar.size()].copy_from_slice(&word[..scalar.size()]);
        });
        self.assemble(ty, 0, &mut |this, ty, offset| match *ty {
            Type::Scalar(scalar) => {
                Some(this.code.constant(scalar, scalar.read(&bytes[offset..])).into())
            }
            Type::Array(..) => {
                Some(Value::Array(this.table(ty, &bytes[offset..][..ty.size()], name)))
            }
            _ => None,
        })
    }

    /// Puts a value of type `ty` together from the parts that `part` gives by type and offset. It
    /// must give every scalar, and may give larger parts.
    pub fn assemble(
        &mut self,
        ty: &Type,
        offset: usize,
        part: &mut dyn FnMut(&mut Self, &Type, usize) -> Option<Value>,
    ) -> Flow<Value> {
        if let Some(value) = part(self, ty, offset) {
            return Ok(value);
        }
        match ty {
            Type::Record(record) => {
                let parts = record
                    .members
                    .iter()
                    .map(|member| self.assemble(&member.ty, offset + member.offset, part));
                Ok(Value::Record(Form::of(record), parts.collect::<Flow<_>>()?))
            }
            Type::Array(element, len) => {
                let array = self.allocate(ty.clone(), "");
                for at in (0..*len).map(|index| index * element.size()) {
                    let value = self.assemble(element, offset + at, part)?;
                    self.store(&array.part(at, element), value)?;
                }
                Ok(Value::Array(array))
            }
            _ => self.fail("this is not data"),
        }
    }

    /// An array of `elements`, of which there is at least one.
    pub fn array(&mut self, elements: Vec<Value>) -> Flow<Value> {
        let Some(first) = elements.first() else {
            return self.fail("an empty array needs the form `[value; 0]`");
        };
        let element = self.type_of(first)?;
        let array = self.allocate(Type::Array(element.clone().into(), elements.len()), "");
        for (index, value) in elements.into_iter().enumerate() {
            self.store(&array.part(index * element.size(), &element), value)?;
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

    fn table(&mut self, ty: &Type, bytes: &[u8], name: &str) -> Place {
        let (element, known) = (ty.layout(), self.tables.entry(bytes.into()).or_default());
        let builder = self.code.builder();
        let memory =
            known.iter().copied().find(|&memory| builder.program()[memory].element == element);
        let memory = memory.unwrap_or_else(|| {
            let memory = builder.memory(Memory {
                name: name.into(),
                element,
                space: Space::Constant(bytes.into()),
            });
            known.push(memory);
            memory
        });
        Place::whole(memory, ty.clone())
    }
}
