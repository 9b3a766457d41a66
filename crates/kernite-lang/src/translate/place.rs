//! Place expressions: variables, fields, indexing and `*`.

use super::state::{Flow, Translator, Variable};
use super::value::{Form, Place, Range, Subject, Value};
use crate::facts::{Target, Type};
use crate::syntax::{Expr, FactId, Mutability, Op};
use kernite_ir::{self as ir, Scalar};

impl Translator {
    /// What `expr` stands for, without reading it. A `Mutable` subject is going to be written.
    pub fn locate(&mut self, expr: &Expr, mutability: Mutability) -> Flow<Subject> {
        match *expr {
            Expr::Local(slot) => match &self.frame().variables[slot] {
                // rustc allows that only of a reference, so this came from taking `self` apart.
                Variable::Bound(Subject::Value(value))
                    if mutability == Mutability::Mutable && !value.holds_references() =>
                {
                    self.fail("a kernel cannot write to a field that it holds by value")
                }
                Variable::Bound(subject) => Ok(subject.clone()),
                Variable::Deferred(_) => self.fail("a variable is read before it is set"),
            },
            Expr::Field(base, name) => {
                let base = self.locate(base, mutability)?;
                self.member(base, name, mutability)
            }
            Expr::Index(base, index, target, line) => {
                let (base, index) = self.base_and_index(base, index, mutability)?;
                self.code.at(line);
                self.subscript(base, index, target, mutability)
            }
            Expr::Deref(inner) => {
                let inner = self.locate(inner, mutability)?;
                Ok(self.dereference(&inner)?.unwrap_or(inner))
            }
            _ => self.evaluate(expr).map(Subject::Value),
        }
    }

    pub fn read(&mut self, subject: Subject) -> Flow<Value> {
        match subject {
            Subject::Value(value) => Ok(value),
            Subject::Place(place) => self.load(&place),
        }
    }

    pub fn borrow(&mut self, subject: Subject, mutability: Mutability) -> Flow<Value> {
        let shared = mutability == Mutability::Shared;
        Ok(match subject {
            Subject::Place(place) if matches!(place.sized(), Some(Type::Fixed(_))) => {
                self.load(&place)?
            }
            Subject::Place(place) if shared => Value::Reference(self.innermost(place)?),
            Subject::Place(place) => Value::Reference(place),
            Subject::Value(Value::Array(place)) if shared => Value::Reference(place),
            Subject::Value(value @ (Value::Reference(_) | Value::Item | Value::Arguments(_))) => {
                value
            }
            Subject::Value(value @ Value::Range(_)) if shared => value,
            Subject::Value(value) => Value::Reference(self.spill(value, "")?),
        })
    }

    /// What `subject` points to, if it is a reference.
    pub fn dereference(&mut self, subject: &Subject) -> Flow<Option<Subject>> {
        Ok(match subject {
            Subject::Value(Value::Reference(place)) => Some(Subject::Place(place.clone())),
            Subject::Place(place) => match place.sized() {
                Some(&Type::Reference(id)) => Some(Subject::Place(self.load_reference(place, id)?)),
                Some(Type::Fixed(_)) => Some(Subject::Value(self.load(place)?)),
                _ => None,
            },
            Subject::Value(_) => None,
        })
    }

    /// `subject` behind any number of references.
    pub fn look_through(&mut self, mut subject: Subject) -> Flow<Subject> {
        while let Some(inner) = self.dereference(&subject)? {
            subject = inner;
        }
        Ok(subject)
    }

    /// `value` behind any number of references; a slice stays a reference.
    pub fn pointee(&mut self, value: Value) -> Flow<Value> {
        let subject = self.look_through(Subject::Value(value))?;
        self.read(subject)
    }

    /// The number, `bool` or discriminant that `value` is or points to.
    pub fn scalar(&mut self, value: Value) -> Flow<ir::Value> {
        match self.pointee(value)? {
            Value::Scalar(scalar) => Ok(scalar),
            Value::Record(form, parts) if form.is_enum() => self.scalar(parts[0].clone()),
            _ => self.fail("a number is needed here"),
        }
    }

    /// The field `name` of a struct or a tuple.
    pub fn member(&mut self, base: Subject, name: &str, mutability: Mutability) -> Flow<Subject> {
        let base = self.look_through(base)?;
        let found = match &base {
            Subject::Value(Value::Arguments(fields)) => {
                match fields.iter().find(|(field, _)| *field == name) {
                    Some((_, Value::Scalar(_) | Value::Record(..) | Value::Array(_)))
                        if mutability == Mutability::Mutable =>
                    {
                        return self.fail(format!(
                            "`{name}` is held by value, so a kernel cannot write to it"
                        ));
                    }
                    found => found.map(|(_, value)| Subject::Value(value.clone())),
                }
            }
            Subject::Value(Value::Range(range)) => {
                (if name == "start" { &range.start } else { &range.end })
                    .clone()
                    .map(Subject::Value)
            }
            _ => form(&base).and_then(|form| part(&base, form.position(name)?)),
        };
        found.map_or_else(|| self.fail(format!("there is no field `{name}` here")), Ok)
    }

    /// The elements of an array or a slice, behind any references.
    pub fn slice_of(&mut self, subject: Subject, mutability: Mutability) -> Flow<Place> {
        let subject = self.look_through(subject)?;
        match self.borrow(subject, mutability)? {
            Value::Reference(place) => self.as_slice(place),
            _ => self.fail("an array or a slice is needed here"),
        }
    }

    pub fn as_slice(&mut self, place: Place) -> Flow<Place> {
        match place.sized() {
            None => Ok(place),
            Some(Type::Array(element, len)) => {
                Ok(Place { len: Some(self.code.size(*len).value), ..place.part(0, element) })
            }
            Some(_) => self.fail("an array or a slice is needed here"),
        }
    }

    pub fn len(&self, slice: &Place) -> ir::Value {
        slice.len.expect("the place is a slice")
    }

    /// `slice[index]`
    pub fn index(&self, slice: &Place, index: ir::Value) -> Place {
        self.check_index(index, self.len(slice));
        slice.element(index)
    }

    pub fn check_index(&self, index: ir::Value, len: ir::Value) {
        let (index, len) = (self.code.term(index), self.code.term(len));
        self.code.forbid_with(index.ge(len), [len, index], |[len, index]| {
            format!("index out of bounds: the len is {len} but the index is {index}")
        });
    }

    /// The elements of `slice` from `start` to `end`, which the caller has checked.
    pub fn between(&self, slice: &Place, start: ir::Value, end: ir::Value) -> Place {
        Place {
            len: Some((self.code.term(end) - self.code.term(start)).value),
            ..slice.element(start)
        }
    }

    /// One end of a range of integers.
    pub fn bound(&mut self, bound: &Option<Value>) -> Flow<Option<ir::Value>> {
        bound.clone().map(|bound| self.scalar(bound)).transpose()
    }

    /// The operands of `base[index]`. Where indexing is built in, Rust follows the references in
    /// `base` only after it has evaluated `index`, which may re-point them.
    fn base_and_index(
        &mut self,
        base: &Expr,
        index: &Expr,
        mutability: Mutability,
    ) -> Flow<(Subject, Value)> {
        let locate = |this: &mut Self| {
            this.locate(base, mutability).and_then(|base| this.look_through(base))
        };
        let loads = self.references.loads.len();
        let early = locate(self)?;
        let (loads, stores) = (loads..self.references.loads.len(), self.references.stores.len());
        let index = self.evaluate(index)?;
        let stored = &self.references.stores[stores..];
        let has_moved = self.references.loads[loads].iter().any(|id| stored.contains(id));
        let is_built_in = matches!(index, Value::Scalar(_)) && self.nominal(&early).is_none();
        match has_moved && is_built_in {
            false => Ok((early, index)),
            true if is_path(base) => Ok((locate(self)?, index)),
            true => self.fail("this index re-points what it indexes; put the index in a `let`"),
        }
    }

    /// `base[index]`
    fn subscript(
        &mut self,
        base: Subject,
        index: Value,
        target: Option<FactId>,
        mutability: Mutability,
    ) -> Flow<Subject> {
        if self.nominal(&base).is_some() {
            return self.index_by_operator(base, index, mutability);
        }
        let slice = self.slice_of(base, mutability)?;
        let is_enum = matches!(&index, Value::Record(form, _) if form.is_enum());
        let target = target.filter(|_| is_enum).map(|target| self.target(target)).transpose()?;
        match index {
            _ if matches!(target, Some(Target::Builtin(_))) => {
                let position = self.scalar(index)?;
                let position = self.code.term(position).cast(Scalar::U64).value;
                Ok(Subject::Place(self.index(&slice, position)))
            }
            Value::Scalar(index) => Ok(Subject::Place(self.index(&slice, index))),
            Value::Range(range) => self.sub_slice(&slice, &range).map(Subject::Place),
            _ => self.fail("a kernel can index an array or a slice only by a `usize`, a range, or an enum whose \
                 `Index` gives the element at its discriminant"),
        }
    }

    fn sub_slice(&mut self, slice: &Place, range: &Range) -> Flow<Place> {
        let (start, last) = (self.bound(&range.start)?, self.bound(&range.end)?);
        let code = &self.code;
        let len = code.term(self.len(slice));
        let start = start.map_or(code.constant(Scalar::U64, 0), |start| code.term(start));
        let last = last.map_or(len, |last| code.term(last));
        let (end, outside) =
            if range.inclusive { (last + 1, last.ge(len)) } else { (last, last.gt(len)) };
        for wrong in [outside, start.gt(end)] {
            code.forbid_with(wrong, [start, last, len], |[start, end, len]| match () {
                () if start > len => {
                    format!("range start index {start} out of range for slice of length {len}")
                }
                () if start > end && end <= len => {
                    format!("slice index starts at {start} but ends at {end}")
                }
                () => format!("range end index {end} out of range for slice of length {len}"),
            });
        }
        Ok(self.between(slice, start.value, end.value))
    }

    fn index_by_operator(
        &mut self,
        base: Subject,
        index: Value,
        mutability: Mutability,
    ) -> Flow<Subject> {
        let op = if mutability == Mutability::Mutable { Op::IndexMut } else { Op::Index };
        let target = self.operator_of(&base, op)?;
        let base = self.borrow(base, mutability)?;
        let element = Subject::Value(self.call(target, "index", vec![base, index])?);
        Ok(self.dereference(&element)?.unwrap_or(element))
    }
}

/// Whether `place` has no operands, so that locating it has no effects.
fn is_path(place: &Expr) -> bool {
    match *place {
        Expr::Field(base, _) | Expr::Deref(base) => is_path(base),
        _ => matches!(place, Expr::Local(_)),
    }
}

/// What kind of record `subject` is, if it is one.
pub(super) fn form(subject: &Subject) -> Option<Form> {
    match subject {
        Subject::Value(Value::Record(form, _)) => Some(form.clone()),
        Subject::Value(Value::Arguments(_)) => Some(Form::Tuple),
        Subject::Place(Place { ty: Type::Record(record), len: None, .. }) => Some(Form::of(record)),
        _ => None,
    }
}

/// The part of a record at `position`.
pub(super) fn part(subject: &Subject, position: usize) -> Option<Subject> {
    match subject {
        Subject::Value(Value::Record(_, parts)) => parts.get(position).cloned().map(Subject::Value),
        Subject::Value(Value::Arguments(fields)) => {
            fields.get(position).map(|(_, value)| Subject::Value(value.clone()))
        }
        Subject::Place(place @ Place { ty: Type::Record(record), len: None, .. }) => record
            .members
            .get(position)
            .map(|member| Subject::Place(place.part(member.offset, &member.ty))),
        _ => None,
    }
}
