//! Place expressions: variables, fields, indexing and `*`.

use super::capture::{is_same_path, prefixes};
use super::state::{Flow, Translator, Variable};
use super::value::{Place, Subject, Value};
use crate::facts::{Fact, Target};
use crate::syntax::{Expr, FactId, Mutability, Op};
use crate::types::{Form, Type};
use kernite_ir::{self as ir, Scalar};

impl Translator {
    /// What `expr` stands for, without reading it. A `Mutable` subject is going to be written.
    pub fn locate(&mut self, expr: &Expr, mutability: Mutability) -> Flow<Subject> {
        if let Some(subject) = self.captured(expr) {
            return self.usable(subject, mutability);
        }
        match *expr {
            Expr::Local(slot) => match self.frame().variables[slot].clone() {
                Variable::Bound(subject) => self.usable(subject, mutability),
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
            Expr::Deref(inner, depth) => {
                let inner = self.locate(inner, mutability)?;
                self.follow(inner, depth)
            }
            _ => self.evaluate(expr).map(Subject::Value),
        }
    }

    /// What `path` stands for, if the current closure has captured just that.
    pub fn captured(&mut self, path: &Expr) -> Option<Subject> {
        let found = self.frame().captures.iter().find(|(known, _)| is_same_path(known, path));
        found.map(|(_, subject)| subject.clone())
    }

    /// The part of a record at `position`.
    pub fn part(&mut self, subject: &Subject, position: usize) -> Option<Subject> {
        match subject {
            Subject::Value(Value::Record(_, parts)) => {
                parts.get(position).cloned().map(Subject::Value)
            }
            Subject::Value(Value::Arguments(fields)) => {
                fields.get(position).map(|(_, value)| Subject::Value(value.clone()))
            }
            Subject::Place(place @ Place { ty: Type::Record(record), len: None, .. }) => {
                let member = record.members.get(position)?;
                let part = place.part(member.offset, &member.ty);
                let Type::Apart(id) = member.ty else { return Some(Subject::Place(part)) };
                Some(self.apart(&part, id).map_or(Subject::Value(Value::Absent), Subject::Place))
            }
            _ => None,
        }
    }

    /// All parts of a record.
    pub fn parts_of(&mut self, subject: &Subject) -> Vec<Subject> {
        (0..).map_while(|position| self.part(subject, position)).collect()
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
            Subject::Value(view @ Value::Record(Form::View, _)) => {
                let copy = self.spill(view, "")?;
                self.borrowed_views.extend(&copy.memories);
                Value::Reference(copy)
            }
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
            Value::Record(form, parts)
                if form.enumeration().is_some() || matches!(form, Form::Char) =>
            {
                self.scalar(parts[0].clone())
            }
            _ => self.fail("a number is needed here"),
        }
    }

    /// The field `name` of a struct or a tuple.
    pub fn member(&mut self, base: Subject, name: &str, mutability: Mutability) -> Flow<Subject> {
        let base = self.look_through(base)?;
        let found = match &base {
            Subject::Value(Value::Arguments(fields)) => {
                match fields.iter().find(|(field, _)| *field == name) {
                    Some((_, value))
                        if mutability == Mutability::Mutable && !value.holds_references() =>
                    {
                        return self.fail(format!(
                            "`{name}` is held by value, so a kernel cannot write to it"
                        ));
                    }
                    found => found.map(|(_, value)| Subject::Value(value.clone())),
                }
            }
            _ => {
                base.form().and_then(|form| form.position(name)).and_then(|at| self.part(&base, at))
            }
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

    /// The start and the end of `range` in `slice`, the end as it is written, and two tests for
    /// whether it does not fit.
    pub fn span(&mut self, slice: &Place, range: Value) -> Flow<([ir::Value; 3], [ir::Value; 2])> {
        let Value::Record(Form::Range { is_inclusive, .. }, parts) = self.pointee(range)? else {
            return self.fail("a range is needed here");
        };
        let mut part =
            |at: usize| (!parts[at].is_unit()).then(|| self.scalar(parts[at].clone())).transpose();
        let (start, last, done) = (part(0)?, part(1)?, part(3)?);
        let code = &self.code;
        let len = code.term(self.len(slice));
        let start = start.map_or(code.size(0), |start| code.term(start));
        let last = last.map_or(len, |last| code.term(last));
        let (end, outside) =
            if is_inclusive { (last + 1, last.ge(len)) } else { (last, last.gt(len)) };
        let start = done.map_or(start, |done| code.term(done).select(end, start));
        Ok(([start, end, last].map(|it| it.value), [outside.value, start.gt(end).value]))
    }

    /// rustc lets a variable that is not `mut` be written only through a reference, so this one
    /// came from taking `self` apart.
    fn usable(&self, subject: Subject, mutability: Mutability) -> Flow<Subject> {
        match &subject {
            Subject::Value(value)
                if mutability == Mutability::Mutable && !value.holds_references() =>
            {
                self.fail("a kernel cannot write to a field that it holds by value")
            }
            _ => Ok(subject),
        }
    }

    /// `*pointer`, where the fact of `depth` says how many references rustc sees.
    fn follow(&mut self, pointer: Subject, depth: FactId) -> Flow<Subject> {
        let depth = self.with_fact(depth, |_, fact| match *fact {
            Fact::Depth(depth) => Some(Ok(depth)),
            _ => None,
        })?;
        if depth < 2 {
            let target = self.look_through(pointer)?;
            return match depth == 0 && target.form().and_then(Form::nominal).is_some() {
                true => self.fail("a kernel cannot use an `impl` of `Deref`; name the field"),
                false => Ok(target),
            };
        }
        match self.dereference(&pointer)? {
            Some(Subject::Place(place)) if matches!(place.sized(), Some(Type::Reference(_))) => {
                Ok(Subject::Place(place))
            }
            _ => self.read(pointer).map(Subject::Value),
        }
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
        let is_built_in = matches!(index, Value::Scalar(_)) && early.form().is_none();
        match has_moved && is_built_in {
            false => Ok((early, index)),
            true if matches!(prefixes(base).last(), Some(Expr::Local(_))) => {
                Ok((locate(self)?, index))
            }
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
        if let Some(Form::View) = base.form() {
            let view = self.view(base)?;
            return match index {
                Value::Array(_) => self.element_of_view(&view, index).map(Subject::Place),
                _ => self.subscript(Subject::Place(view.elements), index, target, mutability),
            };
        }
        if base.form().is_some() {
            return self.index_by_operator(base, index, mutability);
        }
        let slice = self.slice_of(base, mutability)?;
        let is_enum = matches!(&index, Value::Record(form, _) if form.enumeration().is_some());
        let target = target.filter(|_| is_enum).map(|target| self.target(target)).transpose()?;
        match index {
            _ if matches!(target, Some(Target::Builtin(_))) => {
                let position = self.scalar(index)?;
                let position = self.code.term(position).cast(Scalar::U64).value;
                Ok(Subject::Place(self.index(&slice, position)))
            }
            Value::Scalar(index) => Ok(Subject::Place(self.index(&slice, index))),
            Value::Record(Form::Range { .. }, _) => self.sub_slice(&slice, index).map(Subject::Place),
            _ => self.fail("a kernel can index an array or a slice only by a `usize`, a range, or an enum whose \
                 `Index` gives the element at its discriminant"),
        }
    }

    fn sub_slice(&mut self, slice: &Place, range: Value) -> Flow<Place> {
        let (bounds, misfits) = self.span(slice, range)?;
        let code = &self.code;
        let ([start, end, last], len) =
            (bounds.map(|it| code.term(it)), code.term(self.len(slice)));
        for wrong in misfits.map(|it| code.term(it)) {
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

    /// The field of a vector at `index`. They all have one type, and lie as an array's elements do.
    fn component(
        &mut self,
        vector: Subject,
        index: Value,
        mutability: Mutability,
    ) -> Flow<Subject> {
        let (vector, index) = (self.borrow(vector, mutability)?, self.scalar(index)?);
        let Some(place @ Place { ty: Type::Record(record), .. }) = vector.place() else {
            return self.fail("a vector is needed here");
        };
        let len = self.code.size(record.members.len());
        self.code.forbid(self.code.term(index).ge(len), "index out of bounds");
        Ok(Subject::Place(place.part(0, &record.members[0].ty).element(index)))
    }

    fn index_by_operator(
        &mut self,
        base: Subject,
        index: Value,
        mutability: Mutability,
    ) -> Flow<Subject> {
        let op = if mutability == Mutability::Mutable { Op::IndexMut } else { Op::Index };
        let target = self.operator_of(&base, op)?;
        if let Target::Builtin(_) = target {
            return self.component(base, index, mutability);
        }
        let base = self.borrow(base, mutability)?;
        let element = Subject::Value(self.call(target, "index", vec![base, index])?);
        Ok(self.dereference(&element)?.unwrap_or(element))
    }
}
