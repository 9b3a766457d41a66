//! The functions of [`crate::library::native`].

use crate::library::sources::of_range;
use crate::syntax::{Mutability, Op};
use crate::translate::compare::By;
use crate::translate::counter::Counter;
use crate::translate::state::{Flow, Stop, Translator};
use crate::translate::value::{Place, Subject, Value};
use crate::types::{Form, Type};

/// The elements of longer arrays are made in a loop, which a pass may still unroll.
const MAX_WRITTEN_OUT: usize = 8;

impl Translator {
    pub(super) fn library_function(&mut self, name: &str, arguments: &[Value]) -> Flow<Value> {
        let subject = |position: usize| Subject::Value(arguments[position].clone());
        Ok(match (name, arguments) {
            ("disguise", [value]) => value.clone(),
            ("fail", [cause]) => {
                let cause = self.text(cause).unwrap_or_else(|| "an `expect` failed".into());
                self.code.forbid_with(self.code.truth(true), [], move |[]| cause.clone());
                return Err(Stop::Diverged);
            }
            ("is_greater", [_, _]) => match self.look_through(subject(0))?.is_scalar() {
                true => {
                    Value::Scalar(self.compare(Op::Gt, [subject(0), subject(1)], By::Operator)?)
                }
                false => {
                    let order = self.relate(Op::Cmp, [subject(0), subject(1)], By::Operator)?;
                    self.code.term(order).gt(0).into()
                }
            },
            ("adapter", _) => Value::record(Form::Adapter, arguments.to_vec()),
            ("counted" | "counted_with", _) => Value::record(Form::Counted, arguments.to_vec()),
            ("along", _) => Value::record(Form::Directed, arguments.to_vec()),
            ("remaining", [_]) => self.remaining(subject(0))?,
            ("as_counted", [iterator]) => {
                let (no, yes) = (self.code.truth(false).value, self.code.truth(true).value);
                match iterator {
                    Value::Record(Form::Counted, _) => {
                        Value::result(no, iterator.clone(), Value::Absent)
                    }
                    Value::Record(Form::Range { .. }, _) => {
                        let counted =
                            self.inline(of_range::of_range_kernel_twin(), arguments.to_vec())?;
                        Value::result(no, counted, Value::Absent)
                    }
                    _ => Value::result(yes, Value::Absent, iterator.clone()),
                }
            }
            ("leap", [_, count]) => {
                let count = self.scalar(count.clone())?;
                let is_counted = self.leap(subject(0), count)?;
                self.code.truth(is_counted).into()
            }
            ("count_at", [_, position]) => {
                let (counter, position) =
                    (self.counter(&subject(0))?, self.scalar(position.clone())?);
                Value::Scalar(counter.at(&self.code, position))
            }
            ("is_stepped", [_]) => {
                let is_stepped = self.counter(&subject(0))?.step.is_some();
                self.code.truth(is_stepped).into()
            }
            ("turned", [_]) => self.counter(&subject(0))?.turned(&self.code).value(&self.code),
            ("stepped", [_, step]) => {
                let step = Some(self.scalar(step.clone())?);
                Counter { step, ..self.counter(&subject(0))? }.value(&self.code)
            }
            ("element", [_, index]) => {
                let slice = self.slice_of(subject(0), Mutability::Shared)?;
                Value::Reference(slice.element(self.scalar(index.clone())?))
            }
            ("copy_of_element", [_, index]) => {
                let slice = self.slice_of(subject(0), Mutability::Shared)?;
                let index = self.scalar(index.clone())?;
                self.load(&slice.element(index))?
            }
            ("part", [_, start, len]) => {
                let slice = self.slice_of(subject(0), Mutability::Shared)?;
                let (start, len) = (self.scalar(start.clone())?, self.scalar(len.clone())?);
                Value::Reference(Place { len: Some(len), ..slice.element(start) })
            }
            ("start_of", [range]) => match self.pointee(range.clone())? {
                Value::Record(_, parts) if !parts[0].is_unit() => parts[0].clone(),
                _ => self.code.size(0).into(),
            },
            ("array_of", [len, make]) => self.array_of(len, make)?,
            ("components", [Value::Record(_, parts)]) => self.array(parts.to_vec())?,
            ("each_component", [Value::Record(form, a), Value::Record(_, b), combine]) => {
                let pairs = a.iter().zip(b.iter()).map(|(a, b)| vec![a.clone(), b.clone()]);
                let parts = pairs.map(|pair| self.apply(Subject::Value(combine.clone()), pair));
                Value::Record(form.clone(), parts.collect::<Flow<_>>()?)
            }
            ("fold_components", [Value::Record(_, parts), combine]) => {
                parts[1..].iter().try_fold(parts[0].clone(), |all, part| {
                    self.apply(Subject::Value(combine.clone()), vec![all, part.clone()])
                })?
            }
            _ => return self.fail(format!("a kernel cannot use `{name}` on this")),
        })
    }

    /// An array of what `make` gives for each index. Its first result tells the elements' type.
    fn array_of(&mut self, len: &Value, make: &Value) -> Flow<Value> {
        let len = self.scalar(len.clone())?;
        let len = self.code.term(len).bits().unwrap_or(0) as usize;
        let make = |this: &mut Self, index| {
            this.apply(Subject::Value(make.clone()), vec![Value::Scalar(index)])
        };
        if len == 0 {
            return Ok(Value::Array(self.allocate(&Type::Array(Type::Open.into(), 0), "")));
        }
        let (zero, one, end) =
            (self.code.size(0).value, self.code.size(1).value, self.code.size(len).value);
        let first = make(self, zero)?;
        let ty = Type::Array(self.type_of(&first).into(), len);
        let array = self.allocate(&ty, "");
        let slice = self.as_slice(array.clone())?;
        self.store(&slice.element(zero), first)?;
        let fill = |this: &mut Self, index| {
            make(this, index).and_then(|it| this.store(&slice.element(index), it))
        };
        if len <= MAX_WRITTEN_OUT {
            (1..len).try_for_each(|index| fill(self, self.code.size(index).value))?;
            return Ok(Value::Array(array));
        }
        self.merged(|this, exit| {
            this.repeat(&[one], |this, index| {
                this.leave_if(this.code.term(index[0]).ge(this.code.term(end)).value, exit)?;
                fill(this, index[0]).map(|()| vec![(this.code.term(index[0]) + 1).value])
            })
        })?;
        Ok(Value::Array(array))
    }
}
