//! Expressions and statements: one arm for each, and the rules of those that build or assign data.

use super::state::{Flow, Stop, Translator, Variable};
use super::value::{Subject, Value};
use crate::syntax::{self, Binding, Expr, FactId, Mutability, Pattern, Statement};
use crate::types::{Form, Type};
use kernite_ir as ir;

impl Translator {
    pub fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        self.outlines.size += usize::from(!self.is_in_library());
        match *expr {
            Expr::Constant(fact, name) => self.known_constant(fact, name),
            Expr::Local(_) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) => {
                let subject = self.locate(expr, Mutability::Shared)?;
                self.read(subject)
            }
            Expr::Discard => self.fail("`_` has no value"),
            Expr::Tuple(parts) => self.evaluate_all(parts).map(Value::tuple),
            Expr::Array(elements) => {
                self.evaluate_all(elements).and_then(|elements| self.array(elements))
            }
            Expr::Repeat(element, len) => self.filled(element, len),
            Expr::Struct(ty, name, fields, base) => self.structure((ty, name), fields, base),
            Expr::Range(range) => self.range(range),
            Expr::Borrow(place, mutability) => {
                self.locate(place, mutability).and_then(|subject| self.borrow(subject, mutability))
            }
            Expr::Cast(value, ty) => self.cast(value, ty),
            Expr::Unary(op, operand, target) => self.unary(op, operand, target),
            Expr::Binary(op, left, right, target, line) => {
                self.binary(op, [left, right], target, line)
            }
            Expr::And(left, right) => self.lazily(left, right, true),
            Expr::Or(left, right) => self.lazily(left, right, false),
            Expr::Assign(place, value, line) => {
                let value = self.evaluate(value)?;
                self.code.at(line);
                self.assign(place, value).map(|()| Value::unit())
            }
            Expr::Update(op, place, value, facts, line) => {
                self.update(op, place, value, facts, line)
            }
            Expr::Call(ref call) => self.evaluate_call(call, false),
            Expr::MethodCall(ref call) => self.evaluate_call(call, true),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Apply(callee, arguments, line) => {
                let callee = self.locate(callee, Mutability::Shared)?;
                let arguments = self.evaluate_all(arguments)?;
                self.code.at(line);
                self.apply(callee, arguments)
            }
            Expr::Try(value, from, line) => self.unwrap_or_return(value, from, line),
            Expr::Block(statements, tail) => self.block(statements, tail),
            Expr::Labelled(body) => self.labelled(body),
            Expr::If(conditions, then, otherwise) => self.if_else(conditions, then, otherwise),
            Expr::Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            Expr::While(conditions, body) => self.while_loop(conditions, body),
            Expr::For(pattern, source, body, into_iter, line) => {
                self.for_loop(pattern, [source, body], into_iter, line)
            }
            Expr::Break(level, value) => {
                let exit = self.frame().levels[level].exit;
                self.leave_with(exit, value)
            }
            Expr::Continue(level) => self.next_round(level),
            Expr::Return(value) => {
                let exit = self.frame().exit;
                self.leave_with(exit, value)
            }
            Expr::Panic(format, arguments, line) => self.panic(format, arguments, line),
            Expr::Print(format, arguments, line) => self.print(format, arguments, line),
        }
    }

    pub fn evaluate_all(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    pub fn evaluate_scalar(&mut self, expr: &Expr) -> Flow<ir::Value> {
        self.evaluate(expr).and_then(|value| self.scalar(value))
    }

    /// The value of `expr`, or `()` if there is none.
    pub fn evaluate_optional(&mut self, expr: Option<&Expr>) -> Flow<Value> {
        expr.map_or_else(|| Ok(Value::unit()), |expr| self.evaluate(expr))
    }

    /// Each element of an array.
    pub fn elements(&mut self, array: Value) -> Flow<Vec<Value>> {
        let slice = self.slice_of(Subject::Value(array), Mutability::Shared)?;
        let Some(len) = self.code.term(self.len(&slice)).bits() else {
            return self.fail("an array is needed here");
        };
        (0..len as usize)
            .map(|index| self.load(&slice.element(self.code.size(index).value)))
            .collect()
    }

    fn block(&mut self, statements: &[Statement], tail: Option<&Expr>) -> Flow<Value> {
        for statement in statements {
            match statement {
                Statement::Expr(expr) => drop(self.evaluate(expr)?),
                Statement::Let(pattern, None, _) => self.declare(pattern),
                Statement::Let(pattern, Some(value), otherwise) => {
                    self.initialise(pattern, value, otherwise.as_ref())?
                }
            }
            if !self.builder().is_reachable() {
                return Err(Stop::Diverged);
            }
        }
        self.evaluate_optional(tail)
    }

    fn initialise(
        &mut self,
        pattern: &Pattern,
        value: &Expr,
        otherwise: Option<&Expr>,
    ) -> Flow<()> {
        let subject = self.locate(value, Mutability::Shared)?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, &subject)?;
            self.guard((!self.code.term(matches)).value, |this| this.evaluate(otherwise))?;
        }
        // Nothing else sees the memory of an array literal, so the variable can be that memory.
        if let (
            &Pattern::Bind(slot, name, Binding::Variable, Pattern::Wild),
            Expr::Array(_) | Expr::Repeat(..),
        ) = (pattern, value)
            && let Subject::Value(Value::Array(place)) = &subject
        {
            self.name(&Value::Array(place.clone()), name);
            self.frame().variables[slot] = Variable::Bound(Subject::Place(place.clone()));
            return Ok(());
        }
        self.bind(pattern, subject)
    }

    fn assign(&mut self, target: &Expr, value: Value) -> Flow<()> {
        match *target {
            Expr::Discard => Ok(()),
            Expr::Tuple(targets) => {
                let whole = self.look_through(Subject::Value(value))?;
                targets.iter().zip(self.parts_of(&whole)).try_for_each(|(target, part)| {
                    self.read(part).and_then(|value| self.assign(target, value))
                })
            }
            Expr::Struct(_, _, fields, _) => fields
                .iter()
                .try_for_each(|(name, target)| self.assign_member(target, &value, name)),
            Expr::Array(targets) => targets
                .iter()
                .zip(self.elements(value)?)
                .try_for_each(|(target, value)| self.assign(target, value)),
            Expr::Local(slot)
                if self.captured(target).is_none()
                    && let Variable::Deferred(name) = self.frame().variables[slot] =>
            {
                self.frame().variables[slot] =
                    Variable::Bound(Subject::Place(self.spill(value, name)?));
                Ok(())
            }
            _ => match self.locate(target, Mutability::Mutable)? {
                Subject::Place(place) => {
                    self.end_loans(target, &place);
                    self.store(&place, value)
                }
                // References to references do not all survive; see `Value`.
                Subject::Value(_) if matches!(target, Expr::Deref(..)) => self.fail(
                    "this reference cannot be re-pointed through another; assign to it by its name",
                ),
                Subject::Value(_) => {
                    self.fail("a kernel cannot assign to this, only to its elements")
                }
            },
        }
    }

    fn assign_member(&mut self, target: &Expr, whole: &Value, name: &str) -> Flow<()> {
        let member = self.member(Subject::Value(whole.clone()), name, Mutability::Shared)?;
        self.read(member).and_then(|value| self.assign(target, value))
    }

    fn filled(&mut self, element: &Expr, len: FactId) -> Flow<Value> {
        let element = self.evaluate(element)?;
        let len = self.known_constant(len, "").and_then(|len| self.scalar(len))?;
        let len = self.code.term(len).bits().unwrap_or(0) as usize;
        let ty = Type::Array(self.type_of(&element).into(), len);
        let array = self.allocate(&ty, "");
        let slice = self.as_slice(array.clone())?;
        self.for_each_index(&slice, |this, index| {
            this.store(&slice.element(index), element.clone())
        })?;
        Ok(Value::Array(array))
    }

    fn range(&mut self, range: &syntax::Range) -> Flow<Value> {
        let start = self.evaluate_optional(range.start.as_ref())?;
        let end = self.evaluate_optional(range.end.as_ref())?;
        let can_end_at_maximum = range.start.is_some() && (range.inclusive || range.end.is_none());
        let done = if can_end_at_maximum { self.code.truth(false).into() } else { Value::unit() };
        let form = Form::Range { is_inclusive: range.inclusive, is_reversed: false };
        Ok(Value::record(form, [start, end, Value::unit(), done]))
    }

    fn cast(&mut self, value: &Expr, ty: FactId) -> Flow<Value> {
        let (value, ty) = (self.evaluate(value)?, self.known_type(ty)?);
        self.convert(value, &ty)
    }
}
