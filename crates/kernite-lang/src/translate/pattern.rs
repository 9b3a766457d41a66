//! Patterns: whether one matches, and what it binds.

use super::compare::By;
use super::state::{Flow, Translator, Variable};
use super::value::{Subject, Value};
use super::wide;
use crate::facts::Fact;
use crate::syntax::{Binding, Literal, Mutability, Op, Pattern, Slot};
use crate::types::{Form, Nominal, Type};
use kernite_ir::{self as ir, Scalar};

/// A part of what is matched, with its pattern.
type Part<'p> = (&'p Pattern, Subject);

impl Translator {
    /// Whether `subject` matches. Nothing is bound.
    pub fn test(&mut self, pattern: &Pattern, subject: &Subject) -> Flow<ir::Value> {
        let always = self.code.truth(true).value;
        match *pattern {
            Pattern::Wild => Ok(always),
            Pattern::Bind(_, _, _, inner)
            | Pattern::Deref(inner)
            | Pattern::Coerced(inner)
            | Pattern::Declared(_, inner) => self.test(inner, subject),
            Pattern::Equals(literal) => self.compare_with(Op::Eq, subject, literal),
            Pattern::Range(low, high, inclusive) => {
                let bounds = [(Op::Ge, low), (if inclusive { Op::Le } else { Op::Lt }, high)];
                bounds.into_iter().filter_map(|(op, bound)| Some((op, bound?))).try_fold(
                    always,
                    |all, (op, bound)| {
                        let holds = self.compare_with(op, subject, bound)?;
                        Ok((self.code.term(all) & self.code.term(holds)).value)
                    },
                )
            }
            Pattern::Or(alternatives) => {
                alternatives.iter().try_fold(self.code.truth(false).value, |any, pattern| {
                    let holds = self.test(pattern, subject)?;
                    Ok((self.code.term(any) | self.code.term(holds)).value)
                })
            }
            Pattern::Parts(..) | Pattern::Struct(_) | Pattern::Named(..) => {
                let subject = self.look_through(subject.clone())?;
                let fits = self.fits(pattern, &subject)?;
                let rest = |this: &mut Self| {
                    this.parts(pattern, &subject)?.into_iter().try_fold(
                        always,
                        |all, (pattern, part)| {
                            let holds = this.test(pattern, &part)?;
                            Ok((this.code.term(all) & this.code.term(holds)).value)
                        },
                    )
                };
                if parts_always_match(pattern) {
                    return Ok(fits);
                }
                // The parts may not be there to be read unless the whole fits.
                let matches = self.choose(
                    fits,
                    |this| rest(this).map(Value::Scalar),
                    self.code.truth(false).into(),
                )?;
                self.scalar(matches)
            }
        }
    }

    /// Whether `subject` can be the variant that `pattern` starts with.
    pub fn can_match(&mut self, pattern: &Pattern, subject: &Subject) -> Flow<bool> {
        let Pattern::Named(..) = pattern else { return Ok(true) };
        let subject = self.look_through(subject.clone())?;
        let Some(nominal) = subject.form().and_then(Form::enumeration) else { return Ok(true) };
        self.named_variant(pattern, nominal).map(|variant| self.can_be(&subject, nominal, variant))
    }

    /// Binds the variables of a pattern that `subject` matches.
    pub fn bind(&mut self, pattern: &Pattern, subject: Subject) -> Flow<()> {
        self.bind_in_mode(pattern, subject, false)
    }

    /// Declares the variables of `let pattern;`.
    pub fn declare(&mut self, pattern: &Pattern) {
        for (slot, name, _) in variables(pattern) {
            self.frame().variables[slot] = Variable::Deferred(name);
        }
    }

    /// `borrowed` is Rust's default binding mode: whether a reference has been looked through.
    fn bind_in_mode(&mut self, pattern: &Pattern, subject: Subject, borrowed: bool) -> Flow<()> {
        match *pattern {
            _ if subject.is_absent() => self.unreachable(),
            Pattern::Wild | Pattern::Equals(_) | Pattern::Range(..) => Ok(()),
            Pattern::Bind(slot, name, binding, inner) => {
                self.bind_in_mode(inner, subject.clone(), borrowed)?;
                let value = match (binding, subject) {
                    (Binding::Reference(Mutability::Mutable), Subject::Value(_)) => {
                        return self.fail("`ref mut` needs a variable or an element to point to");
                    }
                    (Binding::Reference(mutability), subject) => {
                        self.borrow(subject, mutability)?
                    }
                    (Binding::Value, Subject::Place(place)) if borrowed => Value::Reference(place),
                    (_, subject) => self.read(subject)?,
                };
                self.define(slot, name, binding, value)
            }
            Pattern::Deref(inner) => {
                let subject = self.dereference(&subject)?.unwrap_or(subject);
                self.bind_in_mode(inner, subject, false)
            }
            Pattern::Coerced(inner) => {
                let reference = match self.read(subject)? {
                    Value::Reference(target) => Value::Reference(self.innermost(target)?),
                    value => value,
                };
                self.bind_in_mode(inner, Subject::Value(reference), false)
            }
            Pattern::Declared(ty, inner) => {
                self.check_argument(&subject, ty)?;
                // One function of the library serves an operator on values and on references.
                let is_data = matches!(
                    self.frame().function.facts[ty],
                    Fact::Type(Type::Record(_) | Type::Scalar(_))
                );
                let is_copied = is_data && self.is_in_library();
                let subject = if is_copied { self.look_through(subject)? } else { subject };
                self.bind_in_mode(inner, subject, borrowed)
            }
            Pattern::Or(alternatives) => self.bind_either(alternatives, &subject, borrowed),
            Pattern::Parts(..) | Pattern::Struct(_) | Pattern::Named(..) => {
                let borrowed = borrowed || self.dereference(&subject)?.is_some();
                let subject = self.look_through(subject)?;
                let parts = self.parts(pattern, &subject)?;
                parts
                    .into_iter()
                    .try_for_each(|(pattern, part)| self.bind_in_mode(pattern, part, borrowed))
            }
        }
    }

    fn define(
        &mut self,
        slot: Slot,
        name: &'static str,
        binding: Binding,
        value: Value,
    ) -> Flow<()> {
        let name = if self.is_in_library() { "" } else { name };
        let subject = if binding == Binding::Variable {
            if let Value::Reference(_) = value {
                self.name(&value, name);
            }
            Subject::Place(self.spill(value, name)?)
        } else {
            self.name(&value, name);
            Subject::Value(value)
        };
        self.frame().variables[slot] = Variable::Bound(subject);
        Ok(())
    }

    /// Gives the scalars and arrays of `value` the user's name.
    pub fn name(&mut self, value: &Value, name: &str) {
        match value {
            _ if name.is_empty() || self.is_in_library() => {}
            &Value::Scalar(scalar) => self.builder().name(scalar, name.into()),
            Value::Array(place) | Value::Reference(place) => {
                self.builder().name_memory(place.memories[0], name)
            }
            Value::Record(Form::Nominal(nominal), parts) if nominal.tag.is_none() => {
                let fields = nominal.variants[0].fields.iter().zip(parts.iter());
                fields.for_each(|(field, part)| self.name(part, &format!("{name}_{field}")));
            }
            Value::Record(Form::Closure(_) | Form::Counted | Form::Adapter, _) => {}
            Value::Record(_, parts) => parts.iter().for_each(|part| self.name(part, name)),
            _ => {}
        }
    }

    /// Binds by the first alternative that matches.
    fn bind_either(
        &mut self,
        alternatives: &[Pattern],
        subject: &Subject,
        borrowed: bool,
    ) -> Flow<()> {
        let mut possible = Vec::new();
        for pattern in alternatives {
            if self.can_match(pattern, subject)? {
                possible.push(pattern);
            }
        }
        let Some((&last, others)) = possible.split_last() else { return self.unreachable() };
        let variables = variables(last);
        if variables.is_empty() {
            return Ok(());
        }
        let bound = |this: &mut Self, pattern| {
            this.bind_in_mode(pattern, subject.clone(), borrowed)?;
            let values = variables
                .iter()
                .map(|&(slot, ..)| this.evaluate(&crate::syntax::Expr::Local(slot)));
            values.collect::<Flow<Vec<_>>>().map(Value::tuple)
        };
        let merged = self.merged(|this, exit| {
            for &pattern in others {
                let matches = this.test(pattern, subject)?;
                this.guard(matches, |this| {
                    bound(this, pattern).and_then(|values| this.leave(exit, values))
                })?;
            }
            bound(this, last)
        })?;
        let Value::Record(_, values) = merged else { unreachable!("a tuple was merged") };
        let mut bindings = variables.iter().zip(values.iter());
        bindings.try_for_each(|(&(slot, name, binding), value)| {
            self.define(slot, name, binding, value.clone())
        })
    }

    /// Whether `subject` has the variant or the length that `pattern` needs.
    fn fits(&mut self, pattern: &Pattern, subject: &Subject) -> Flow<ir::Value> {
        Ok(match (pattern, subject.form()) {
            (_, Some(Form::Nominal(nominal))) => {
                let variant = self.named_variant(pattern, nominal)?;
                self.is_variant(subject, variant)?
            }
            // An array may be standing in for a slice, since its coercion leaves no trace.
            (Pattern::Parts(before, rest, after), None) => {
                let slice = self.slice_of(subject.clone(), Mutability::Shared)?;
                let (len, needed) =
                    (self.code.term(self.len(&slice)), (before.len() + after.len()) as i128);
                if rest.is_some() { len.ge(needed) } else { len.eq(needed) }.value
            }
            _ => self.code.truth(true).value,
        })
    }

    fn named_variant(&mut self, pattern: &Pattern, nominal: &Nominal) -> Flow<usize> {
        match *pattern {
            Pattern::Named(name, Pattern::Struct(fields)) => {
                self.variant(nominal, name, fields.iter().map(|field| field.0).collect())
            }
            Pattern::Named(name, _) => self.variant(nominal, name, Vec::new()),
            _ => self.fail("a tuple is needed here"),
        }
    }

    /// The parts of a `subject` that fits `pattern`.
    fn parts<'p>(&mut self, pattern: &'p Pattern, subject: &Subject) -> Flow<Vec<Part<'p>>> {
        let nominal = subject.form().and_then(Form::enumeration);
        let variant = nominal.map(|it| Ok((it, self.named_variant(pattern, it)?))).transpose()?;
        let inner = if let Pattern::Named(_, inner) = *pattern { inner } else { pattern };
        match *inner {
            Pattern::Struct(fields) => {
                let field = |(name, pattern): &'p (&str, Pattern)| {
                    let position =
                        variant.and_then(|(nominal, variant)| nominal.position(variant, name));
                    match position.and_then(|position| self.part(subject, position)) {
                        Some(part) => Ok((pattern, part)),
                        None => {
                            Ok((pattern, self.member(subject.clone(), name, Mutability::Shared)?))
                        }
                    }
                };
                fields.iter().map(field).collect()
            }
            Pattern::Parts(before, _, after) if subject.form().is_some() => {
                let all = self.parts_of(subject);
                let parts =
                    variant.map_or(&all[..], |(nominal, variant)| &all[nominal.parts(variant)]);
                let from_end = after.iter().rev().zip(parts.iter().rev().cloned());
                Ok(before.iter().zip(parts.iter().cloned()).chain(from_end).collect())
            }
            Pattern::Parts(before, rest, after) => self.elements_of(before, rest, after, subject),
            _ => Ok(Vec::new()),
        }
    }

    fn elements_of<'p>(
        &mut self,
        before: &'p [Pattern],
        rest: Option<&'p Pattern>,
        after: &'p [Pattern],
        subject: &Subject,
    ) -> Flow<Vec<Part<'p>>> {
        let slice = self.slice_of(subject.clone(), Mutability::Shared)?;
        let code = &self.code;
        let (len, start) = (code.term(self.len(&slice)), code.size(before.len()));
        // It always holds of a pattern that rustc accepted; memory safety does not rest on that.
        code.forbid(
            len.lt((before.len() + after.len()) as i128),
            "a pattern is longer than its slice",
        );
        let end = len - after.len() as i128;
        let indices = (0..before.len())
            .map(|i| code.size(i))
            .chain((0..after.len()).map(|i| end + i as i128));
        let elements = indices.map(|index| Subject::Place(slice.element(index.value)));
        let mut parts: Vec<_> = before.iter().chain(after).zip(elements).collect();
        if let Some(rest) = rest {
            let middle = self.between(&slice, start.value, end.value);
            let is_slice = matches!(subject, Subject::Place(place) if place.len.is_some());
            let middle = match (end - start).bits().filter(|_| !is_slice) {
                Some(len) => middle.part(0, &Type::Array(slice.ty.clone().into(), len as usize)),
                None => middle,
            };
            parts.push((rest, Subject::Place(middle)));
        }
        Ok(parts)
    }

    fn compare_with(&mut self, op: Op, subject: &Subject, literal: Literal) -> Flow<ir::Value> {
        let subject = self.look_through(subject.clone())?;
        let constant = match (literal, self.scalar_type(&subject)) {
            (Literal::Path(fact), _) => self.known_constant(fact, "")?,
            (Literal::Integer(integer), Some(ty)) => self.code.constant(ty, integer as u64).into(),
            (Literal::Integer(integer), None) => match self.read(subject.clone())? {
                like @ Value::Record(Form::Wide, _) => wide::constant(&self.code, &like, integer),
                _ => self.code.constant(Scalar::U32, integer as u64).into(),
            },
            (Literal::Float(single, _), Some(Scalar::F32)) => {
                self.code.constant(Scalar::F32, single.to_bits().into()).into()
            }
            (Literal::Float(_, double), _) => {
                self.code.constant(Scalar::F64, double.to_bits()).into()
            }
        };
        self.compare(op, [subject, Subject::Value(constant)], By::Structure)
    }

    pub fn scalar_type(&mut self, subject: &Subject) -> Option<Scalar> {
        match subject {
            &Subject::Value(Value::Scalar(scalar)) => Some(self.builder().ty(scalar)),
            Subject::Place(place) if let Some(&Type::Scalar(ty)) = place.sized() => Some(ty),
            _ => None,
        }
    }
}

/// Whether `pattern` matches all that has its variant or its length.
fn parts_always_match(pattern: &Pattern) -> bool {
    fn is_name(pattern: &Pattern) -> bool {
        match *pattern {
            Pattern::Bind(.., inner) | Pattern::Deref(inner) => is_name(inner),
            _ => matches!(pattern, Pattern::Wild),
        }
    }
    match *pattern {
        Pattern::Named(_, inner) => parts_always_match(inner),
        Pattern::Parts(before, rest, after) => before.iter().chain(rest).chain(after).all(is_name),
        Pattern::Struct(fields) => fields.iter().all(|(_, field)| is_name(field)),
        _ => false,
    }
}

/// The variables that `pattern` binds.
pub(super) fn variables(pattern: &Pattern) -> Vec<(Slot, &'static str, Binding)> {
    match *pattern {
        Pattern::Bind(slot, name, binding, inner) => {
            [vec![(slot, name, binding)], variables(inner)].concat()
        }
        Pattern::Deref(inner)
        | Pattern::Coerced(inner)
        | Pattern::Declared(_, inner)
        | Pattern::Named(_, inner)
        | Pattern::Or([inner, ..]) => variables(inner),
        Pattern::Parts(before, rest, after) => {
            before.iter().chain(rest).chain(after).flat_map(variables).collect()
        }
        Pattern::Struct(fields) => {
            fields.iter().flat_map(|(_, pattern)| variables(pattern)).collect()
        }
        _ => Vec::new(),
    }
}
