//! Structs and enums: making them, telling their variants, and `?`.

use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::facts::{Fact, Target};
use crate::syntax::{Expr, FactId, Line, Mutability, Name};
use crate::types::{Form, Nominal, Record, Type};
use kernite_ir as ir;
use std::rc::Rc;

impl Translator {
    /// The variant at this position, with these fields.
    pub fn construct(&self, nominal: &Rc<Nominal>, variant: usize, fields: Vec<Value>) -> Value {
        let discriminant = nominal.variants[variant].discriminant as u64;
        let tag = nominal.tag.map(|ty| self.code.constant(ty, discriminant).into());
        let mut parts = Vec::from_iter(tag);
        parts.resize(nominal.parts(variant).start, Value::Absent);
        parts.extend(fields);
        parts.resize(nominal.parts(nominal.variants.len() - 1).end, Value::Absent);
        Value::record(Form::Nominal(nominal.clone()), parts)
    }

    /// `Name { fields, ..base }`
    pub fn structure(
        &mut self,
        (ty, name): (FactId, Name),
        fields: &[(&str, Expr)],
        base: Option<&Expr>,
    ) -> Flow<Value> {
        let Type::Record(record) = self.known_type(ty)? else {
            return self.fail("this is not a struct");
        };
        let Form::Nominal(nominal) = &record.form else {
            return self.fail("write a range as `a..b`");
        };
        let variant = self.variant(nominal, name, Vec::from_iter(fields.iter().map(|it| it.0)))?;
        let given = fields.iter().map(|(name, value)| Ok((*name, self.evaluate(value)?)));
        let given = given.collect::<Flow<Vec<_>>>()?;
        let base = base.map(|base| self.locate(base, Mutability::Shared)).transpose()?;
        let field = |field: &&str| match (given.iter().find(|(name, _)| name == field), &base) {
            (Some((_, value)), _) => Ok(value.clone()),
            (None, Some(base)) => {
                self.member(base.clone(), field, Mutability::Shared).and_then(|it| self.read(it))
            }
            (None, None) => self.fail(format!("`{field}` has no value")),
        };
        let fields = nominal.variants[variant].fields.iter().map(field).collect::<Flow<_>>()?;
        Ok(self.construct(nominal, variant, fields))
    }

    /// The position of the variant that `name` stands for, in front of braces with these `fields`.
    pub fn variant(&mut self, nominal: &Nominal, name: Name, fields: Vec<&str>) -> Flow<usize> {
        let variants = || nominal.variants.iter().enumerate();
        let found = match name {
            _ if nominal.tag.is_none() => Some(0),
            Name::Exact(name) => variants().find(|(_, it)| it.name == name).map(|it| it.0),
            Name::Constructor(fact) => self.known_variant(fact)?,
            Name::Imported(_, Some(fact)) if let Some(variant) = self.known_variant(fact)? => {
                Some(variant)
            }
            Name::Imported(..) => {
                let mut fitting =
                    variants().filter(|(_, it)| fields.iter().all(|name| it.fields.contains(name)));
                fitting.next().filter(|_| fitting.next().is_none()).map(|it| it.0)
            }
        };
        let (Name::Exact(name) | Name::Imported(name, _)) = name else {
            return found.map_or_else(|| self.fail("this is no variant of its enum"), Ok);
        };
        let advice =
            format!("a kernel cannot tell which variant this is; write `{}::{name}`", nominal.name);
        found.map_or_else(|| self.fail(advice), Ok)
    }

    fn known_variant(&mut self, id: FactId) -> Flow<Option<usize>> {
        self.with_fact(id, |_, fact| {
            Some(Ok(if let &Fact::Variant(at) = fact { Some(at) } else { None }))
        })
    }

    /// Whether an enum is the variant at this position.
    pub fn is_variant(&mut self, subject: &Subject, variant: usize) -> Flow<ir::Value> {
        let Some(nominal) = subject.form().and_then(Form::enumeration) else {
            return Ok(self.code.truth(true).value);
        };
        if !self.can_be(subject, nominal, variant) {
            return Ok(self.code.truth(false).value);
        }
        let tag = self.part(subject, 0).map(|tag| self.read(tag)).transpose()?;
        let tag = self.scalar(tag.unwrap_or(Value::Absent))?;
        Ok(self.tells(tag, nominal, variant))
    }

    /// Whether anything that has been stored or chosen makes an enum this variant.
    pub fn can_be(&mut self, subject: &Subject, nominal: &Nominal, variant: usize) -> bool {
        nominal.parts(variant).all(|at| self.part(subject, at).is_some_and(|it| !it.is_absent()))
    }

    /// `value?`
    pub fn unwrap_or_return(&mut self, value: &Expr, from: FactId, line: Line) -> Flow<Value> {
        let subject = Subject::Value(self.evaluate(value).and_then(|value| self.pointee(value))?);
        self.code.at(line);
        let Subject::Value(Value::Record(Form::Nominal(nominal), parts)) = &subject else {
            return self.fail("`?` needs an `Option` or a `Result`");
        };
        let (failure, exit) = (usize::from(parts.len() == 3), self.frame().exit);
        let has_failed = match parts[1] {
            Value::Absent => self.code.truth(true).value,
            _ => self.is_variant(&subject, failure)?,
        };
        self.guard(has_failed, |this| {
            let error = match (parts.get(2).cloned(), this.target(from)?) {
                (Some(error), from @ (Target::Function(_) | Target::Builtin(Some(_)))) => {
                    Some(this.call(from, "from", vec![error])?)
                }
                (error, _) => error,
            };
            this.leave(exit, this.construct(nominal, failure, Vec::from_iter(error)))
        })?;
        Ok(parts[1].clone())
    }

    pub fn store_enum(
        &mut self,
        place: &Place,
        record: &Record,
        nominal: &Nominal,
        parts: &[Value],
    ) -> Flow<()> {
        self.store_members(place, record, parts, 0..1)?;
        let tag = self.scalar(parts[0].clone())?;
        for variant in nominal.with_fields() {
            let mut own = nominal.parts(variant);
            let store = |this: &mut Self| {
                this.store_members(place, record, parts, nominal.parts(variant))
                    .map(|()| Value::unit())
            };
            // The references of another variant point nowhere.
            if record.is_union
                || own.any(|at| self.reads_through(&record.members[at].ty, &parts[at]))
            {
                self.choose(self.tells(tag, nominal, variant), store, Value::unit())?;
            } else {
                store(self)?;
            }
        }
        Ok(())
    }

    /// An enum that the host has laid out. It has initialised only the fields of its own variant.
    pub fn load_union(&mut self, place: &Place, record: &Record) -> Flow<Value> {
        let copy = Subject::Place(self.allocate(&place.ty, ""));
        let transfer = |this: &mut Self, mut positions: std::ops::Range<usize>| {
            positions.try_for_each(|position| {
                let member = &record.members[position];
                let Some(Subject::Place(to)) = this.part(&copy, position) else { return Ok(()) };
                this.copy_value(&to, place.part(member.offset, &member.ty))
            })?;
            Ok(Value::unit())
        };
        transfer(self, 0..1)?;
        let nominal = record.form.nominal().expect("a union is an enum");
        for variant in nominal.with_fields() {
            let is_it = self.is_variant(&copy, variant)?;
            self.choose(is_it, |this| transfer(this, nominal.parts(variant)), Value::unit())?;
        }
        self.read(copy)
    }

    fn tells(&self, tag: ir::Value, nominal: &Nominal, variant: usize) -> ir::Value {
        let (tag, discriminant) = (self.code.term(tag), nominal.variants[variant].discriminant);
        match tag.ty() {
            ir::Scalar::Bool if discriminant == 0 => !tag,
            ir::Scalar::Bool => tag,
            _ => tag.eq(discriminant),
        }
        .value
    }
}
