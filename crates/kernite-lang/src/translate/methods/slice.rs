//! The methods of arrays and slices.

use crate::syntax::Mutability;
use crate::translate::state::{Flow, Translator};
use crate::translate::value::{Place, Subject, Value};

impl Translator {
    pub fn slice_method(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let slice = self.slice_of(Subject::Value(arguments[0].clone()), Mutability::Shared)?;
        let (len, first) = (self.len(&slice), self.code.size(0).value);
        Ok(Some(match (name, &arguments[1..]) {
            ("len", []) => Value::Scalar(len),
            ("iter" | "iter_mut", []) => {
                return self.iterator(Value::Reference(slice)).map(Some);
            }
            ("is_empty", []) => self.code.term(len).eq(0).into(),
            ("first" | "first_mut", []) => self.element_if_any(&slice, first),
            ("last" | "last_mut", []) => {
                self.element_if_any(&slice, (self.code.term(len) - 1).value)
            }
            ("get" | "get_mut", [range @ Value::Record(..)]) => {
                let ([start, end, _], misfits) = self.span(&slice, range.clone())?;
                let fits = !(self.code.term(misfits[0]) | self.code.term(misfits[1]));
                Value::option(fits.value, Value::Reference(self.between(&slice, start, end)))
            }
            ("get" | "get_mut", [index]) => {
                let index = self.scalar(index.clone())?;
                self.element_if_any(&slice, index)
            }
            ("split_at" | "split_at_mut", [middle]) => {
                let middle = self.scalar(middle.clone())?;
                self.code.forbid(self.code.term(middle).gt(self.code.term(len)), "mid > len");
                Value::tuple(
                    [(first, middle), (middle, len)]
                        .map(|(a, b)| Value::Reference(self.between(&slice, a, b))),
                )
            }
            ("swap", indices @ [_, _]) => {
                let indices = self.scalars(indices)?;
                self.swap(&self.index(&slice, indices[0]), &self.index(&slice, indices[1]))?
            }
            ("fill", [value]) => {
                self.for_each_index(&slice, |this, index| {
                    this.store(&slice.element(index), value.clone())
                })?;
                Value::unit()
            }
            ("copy_from_slice", [source]) => {
                let source = self.slice_of(Subject::Value(source.clone()), Mutability::Shared)?;
                let lens = [self.len(&source), len].map(|len| self.code.term(len));
                self.code.forbid_with(lens[0].ne(lens[1]), lens, |[source, destination]| {
                    format!(
                        "copy_from_slice: source slice length ({source}) does not match \
                         destination slice length ({destination})"
                    )
                });
                self.copy(&slice, &source)?;
                Value::unit()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn swap(&mut self, a: &Place, b: &Place) -> Flow<Value> {
        let (first, second) = (self.load(a)?, self.load(b)?);
        self.store(a, second)?;
        self.store(b, first)?;
        Ok(Value::unit())
    }

    /// The place in a `None` is out of bounds; only code that has matched `Some` reaches into it.
    fn element_if_any(&self, slice: &Place, index: kernite_ir::Value) -> Value {
        let is_some = self.code.term(index).lt(self.code.term(self.len(slice)));
        Value::option(is_some.value, Value::Reference(slice.element(index)))
    }
}
