//! Patterns: whether one matches, and what it binds.

use super::compare::By;
use super::place::{form, part};
use super::state::{Flow, Translator, Variable};
use super::value::{Form, Subject, Value};
use crate::facts::Type;
use crate::syntax::{Binding, Literal, Mutability, Op, Pattern, Slot};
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
            Pattern::Parts(..) | Pattern::Struct(_) => {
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
                if fits == always {
                    return rest(self);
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

    /// The two parts of an `Option`.
    pub fn option(&mut self, option: Value) -> Flow<(ir::Value, Value)> {
        match self.pointee(option)? {
            Value::Record(Form::Option, parts) => {
                Ok((self.scalar(parts[0].clone())?, parts[1].clone()))
            }
            _ => self.fail("an `Option` is needed here"),
        }
    }

    /// `borrowed` is Rust's default binding mode: whether a reference has been looked through.
    fn bind_in_mode(&mut self, pattern: &Pattern, subject: Subject, borrowed: bool) -> Flow<()> {
        match *pattern {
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
                let reference = self
                    .read(subject)
                    .and_then(|value| self.look_through(Subject::Value(value)))?;
                let reference = self.borrow(reference, Mutability::Shared)?;
                self.bind_in_mode(inner, Subject::Value(reference), false)
            }
            Pattern::Declared(ty, inner) => {
                self.check_argument(&subject, ty)?;
                self.bind_in_mode(inner, subject, borrowed)
            }
            Pattern::Or(alternatives) => self.bind_either(alternatives, &subject, borrowed),
            Pattern::Parts(..) | Pattern::Struct(_) => {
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

    fn name(&mut self, value: &Value, name: &str) {
        match value {
            &Value::Scalar(scalar) => self.builder().name(scalar, name.into()),
            Value::Array(place) | Value::Reference(place) => {
                self.builder().name_memory(place.memories[0], name)
            }
            Value::Record(Form::Nominal(record), parts) => {
                let mut members = record.members.iter().zip(parts.iter());
                members
                    .by_ref()
                    .for_each(|(member, part)| self.name(part, &format!("{name}_{}", member.name)));
            }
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
        let Some((last, others)) = alternatives.split_last() else { return Ok(()) };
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
            for pattern in others {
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
        Ok(match (pattern, form(subject)) {
            (Pattern::Parts(..), Some(Form::Option)) => self.is_some(subject)?,
            (Pattern::Struct(_), Some(form)) if form.is_enum() || matches!(form, Form::Option) => {
                return self.fail("a kernel cannot match a variant with braces; leave them out");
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

    pub fn is_some(&mut self, option: &Subject) -> Flow<ir::Value> {
        let flag = self.member(option.clone(), "0", Mutability::Shared)?;
        self.read(flag).and_then(|flag| self.scalar(flag))
    }

    /// The parts of a `subject` that fits `pattern`.
    fn parts<'p>(&mut self, pattern: &'p Pattern, subject: &Subject) -> Flow<Vec<Part<'p>>> {
        let mut member =
            |pattern, name| Ok((pattern, self.member(subject.clone(), name, Mutability::Shared)?));
        match *pattern {
            Pattern::Struct(fields) => {
                fields.iter().map(|(name, pattern)| member(pattern, name)).collect()
            }
            Pattern::Parts(before, _, after) if let Some(form) = form(subject) => {
                let first = usize::from(matches!(form, Form::Option));
                let parts: Vec<_> =
                    (first..).map_while(|position| part(subject, position)).collect();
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
        let constant = match literal {
            Literal::Path(fact) => self.known_constant(fact, "")?,
            Literal::Integer(integer) => {
                let ty = self.scalar_type(&subject)?;
                self.code.constant(ty, integer as u64).into()
            }
            Literal::Float(single, double) => match self.scalar_type(&subject)? {
                Scalar::F32 => self.code.constant(Scalar::F32, single.to_bits().into()).into(),
                ty => self.code.constant(ty, double.to_bits()).into(),
            },
        };
        // A `None` has no value to compare, and may not know the type of one.
        if let Value::Record(Form::Option, parts) = &constant
            && self.scalar(parts[0].clone()).map(|flag| self.code.term(flag).bits())? == Some(0)
        {
            return self.is_some(&subject).map(|is_some| (!self.code.term(is_some)).value);
        }
        self.compare(op, [subject, Subject::Value(constant)], By::Structure)
    }

    fn scalar_type(&mut self, subject: &Subject) -> Flow<Scalar> {
        match subject {
            &Subject::Value(Value::Scalar(scalar)) => Ok(self.builder().ty(scalar)),
            Subject::Place(place) if let Some(&Type::Scalar(ty)) = place.sized() => Ok(ty),
            _ => self.fail("a number is needed here"),
        }
    }
}

/// The variables that `pattern` binds.
fn variables(pattern: &Pattern) -> Vec<(Slot, &'static str, Binding)> {
    match *pattern {
        Pattern::Bind(slot, name, binding, inner) => {
            [vec![(slot, name, binding)], variables(inner)].concat()
        }
        Pattern::Deref(inner)
        | Pattern::Coerced(inner)
        | Pattern::Declared(_, inner)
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
