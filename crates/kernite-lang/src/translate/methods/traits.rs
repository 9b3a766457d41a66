//! The methods of std's traits that work on values of many forms, and those of ranges.

use crate::syntax::{Mutability, Op};
use crate::translate::compare::{By, UNORDERED};
use crate::translate::state::{Flow, Translator};
use crate::translate::value::{Subject, Value};
use crate::types::{Form, Type};
use kernite_ir as ir;
use std::cmp::Ordering;

impl Translator {
    /// `this` is the first of `arguments`, behind any references.
    pub(super) fn trait_method(
        &mut self,
        name: &str,
        this: &Subject,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let with = |other: &Value| [this.clone(), Subject::Value(other.clone())];
        let ordering = |order| Value::record(Form::of::<Ordering>(), [Value::Scalar(order)]);
        Ok(Some(match (name, arguments) {
            ("clone", [_]) => self.duplicate(this.clone())?,
            ("into_iter", [source]) => self.iterator(source.clone())?,
            ("cmp", [_, other]) => ordering(self.relate(Op::Cmp, with(other), By::Operator)?),
            ("partial_cmp", [_, other]) => {
                let order = self.relate(Op::PartialCmp, with(other), By::Operator)?;
                Value::option(self.code.term(order).ne(UNORDERED).value, ordering(order))
            }
            ("total_cmp", [a, b]) => {
                let mut keys = Vec::new();
                for float in self.scalars(&[a.clone(), b.clone()])? {
                    // Negative floats fall as their bits rise.
                    let bits =
                        self.code.term(float).reinterpret(self.code.term(float).ty().signed());
                    keys.push(Subject::Value(
                        bits.lt(0).select(bits ^ bits.ty().range().1, bits).into(),
                    ));
                }
                ordering(self.relate(Op::Cmp, [keys[0].clone(), keys[1].clone()], By::Operator)?)
            }
            _ if arguments.first().is_none_or(|first| matches!(first, Value::Scalar(_))) => {
                return Ok(None);
            }
            ("min" | "max", [a, b]) => {
                let (kept, other) = if name == "min" { (b, a) } else { (a, b) };
                let is_less = self.is_less(b, a)?;
                self.choose(is_less, |_| Ok(kept.clone()), other.clone())?
            }
            ("clamp", [value, min, max]) => {
                let bounds = [min, max].map(|bound| Subject::Value(bound.clone()));
                let are_ordered = self.compare(Op::Le, bounds, By::Operator)?;
                self.code.forbid(!self.code.term(are_ordered), "assertion failed: min <= max");
                let (is_low, is_high) = (self.is_less(value, min)?, self.is_less(max, value)?);
                let upper = self.choose(is_high, |_| Ok(max.clone()), value.clone())?;
                self.choose(is_low, |_| Ok(min.clone()), upper)?
            }
            _ => return Ok(None),
        }))
    }

    /// The methods of ranges, and `len` of any iterator.
    pub(super) fn iterator_method(
        &mut self,
        name: &str,
        this: Subject,
        rest: &[Value],
    ) -> Flow<Option<Value>> {
        let (Some(&Form::Range { is_inclusive, .. }), [start, end, _, done]) =
            (this.form(), &self.parts_of(&this)[..])
        else {
            return (name == "len").then(|| self.remaining(this)).transpose();
        };
        let (start, end, done) =
            (self.read(start.clone())?, self.read(end.clone())?, self.read(done.clone())?);
        let done = if done.is_unit() { self.code.truth(false).value } else { self.scalar(done)? };
        let mut holds = (!self.code.term(done)).value;
        let below = if is_inclusive { Op::Le } else { Op::Lt };
        let tests = match (name, rest) {
            ("len", []) => return self.remaining(this).map(Some),
            ("start", []) => {
                return self.borrow(Subject::Value(start), Mutability::Shared).map(Some);
            }
            ("end", []) => return self.borrow(Subject::Value(end), Mutability::Shared).map(Some),
            ("contains", [value]) => vec![(Op::Le, &start, value), (below, value, &end)],
            ("is_empty", []) => vec![(below, &start, &end)],
            _ => return Ok(None),
        };
        for (op, a, b) in tests.into_iter().filter(|(_, a, b)| !a.is_unit() && !b.is_unit()) {
            let within =
                self.compare(op, [a, b].map(|it| Subject::Value(it.clone())), By::Operator)?;
            holds = (self.code.term(holds) & self.code.term(within)).value;
        }
        let holds = self.code.term(holds);
        Ok(Some(if name == "is_empty" { !holds } else { holds }.into()))
    }

    /// `try_from`: of an integer that `ty` can hold, or of a slice that is as long as `ty`. A type
    /// that is a record around an array stands for a reference to that.
    pub(super) fn convert_exactly(&mut self, value: Value, ty: &Type) -> Flow<Value> {
        let (array, is_borrowed) = match ty {
            Type::Record(record) if matches!(record.form, Form::Tuple) => {
                (&record.members[0].ty, true)
            }
            _ => (ty, false),
        };
        let &Type::Array(_, len) = array else {
            let (given, converted) = (self.type_of(&value), self.convert(value.clone(), ty)?);
            let back = self.convert(converted.clone(), &given)?;
            let is_same =
                self.compare(Op::Eq, [back, value.clone()].map(Subject::Value), By::Structure)?;
            let signs = [self.is_negative(&value)?, self.is_negative(&converted)?]
                .map(|it| self.code.term(it));
            let fails = !self.code.term(is_same) | (signs[0] ^ signs[1]);
            return Ok(Value::result(fails.value, converted, Value::unit()));
        };
        let slice = self.slice_of(Subject::Value(value), Mutability::Shared)?;
        let fits = self.code.term(self.len(&slice)).eq(len as i128);
        let (fails, fits) = ((!fits).value, fits.value);
        let array = slice.part(0, &Type::Array(slice.ty.clone().into(), len));
        if is_borrowed || !self.is_writable(&array) && self.code.term(fits).bits() == Some(1) {
            let value = if is_borrowed { Value::Reference(array) } else { Value::Array(array) };
            return Ok(Value::result(fails, value, Value::unit()));
        }
        let copy = self.allocate(&array.ty, "");
        let fill = |this: &mut Self| this.copy_value(&copy, array).map(|()| Value::unit());
        self.choose(fits, fill, Value::unit())?;
        Ok(Value::result(fails, Value::Array(copy), Value::unit()))
    }

    fn is_negative(&mut self, integer: &Value) -> Flow<ir::Value> {
        match integer {
            Value::Record(_, words) => self.is_negative(&words[0]),
            _ => self.scalar(integer.clone()).map(|it| self.code.term(it).lt(0).value),
        }
    }

    fn is_less(&mut self, a: &Value, b: &Value) -> Flow<ir::Value> {
        self.compare(Op::Lt, [a, b].map(|it| Subject::Value(it.clone())), By::Operator)
    }

    /// `subject.clone()`
    fn duplicate(&mut self, subject: Subject) -> Flow<Value> {
        if let Some(clone) = self.overload_of(&subject, Op::Clone, None) {
            let subject = self.borrow(subject, Mutability::Shared)?;
            return self.call(clone, "clone", vec![subject]);
        }
        if subject.form().and_then(Form::nominal).is_some_and(|it| !(it.derives)(Op::Clone)) {
            return self.lacks(&subject, Op::Clone);
        }
        let value = self.read(subject)?;
        let ty = self.type_of(&value);
        match &value {
            _ if self.clones_by_copy(&ty) => Ok(value),
            Value::Record(form, parts) if form.enumeration().is_none() => {
                let parts = parts.iter().map(|part| self.duplicate(Subject::Value(part.clone())));
                Ok(Value::Record(form.clone(), parts.collect::<Flow<_>>()?))
            }
            _ => self.fail("in an enum or an array, a kernel can clone only what derives `Clone`"),
        }
    }

    fn clones_by_copy(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => self.clones_by_copy(element),
            Type::Record(record) => {
                record.form.nominal().is_none_or(|nominal| (nominal.derives)(Op::Clone))
                    && self.overload_in(&record.form, Op::Clone, None).is_none()
                    && record.members.iter().all(|member| self.clones_by_copy(&member.ty))
            }
            Type::Apart(id) => {
                self.aparts[id.0].contents.as_ref().is_none_or(|(_, ty)| self.clones_by_copy(ty))
            }
            _ => true,
        }
    }
}
