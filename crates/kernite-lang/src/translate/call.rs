//! Calls, and the inlining of marked functions.

use super::methods::{self, Receiver};
use super::state::{Flow, Frame, Translator, Variable};
use super::value::{Form, Subject, Value};
use crate::facts::{Fact, Function, Record, Target, Type};
use crate::syntax::{self, Expr, FactId, Mutability};
use kernite_ir::{Location, Statement};

/// Calls nested deeper than this would strain the stacks of the passes.
const MAX_DEPTH: usize = 48;
/// The most values that a kernel may have once its calls are inlined.
const MAX_VALUES: usize = 1 << 20;

impl Translator {
    /// Runs `inner` with a fact of the current function.
    pub fn with_fact<T>(
        &mut self,
        id: FactId,
        inner: impl FnOnce(&mut Self, &Fact) -> Option<Flow<T>>,
    ) -> Flow<T> {
        let facts = self.frame().facts.clone();
        facts
            .get(id)
            .and_then(|fact| inner(self, fact))
            .unwrap_or_else(|| self.fail("the twin lacks a fact"))
    }

    pub fn target(&mut self, id: FactId) -> Flow<Target> {
        self.with_fact(
            id,
            |_, fact| if let Fact::Target(target) = fact { Some(Ok(target())) } else { None },
        )
    }

    pub fn known_type(&mut self, id: FactId) -> Flow<Type> {
        self.with_fact(
            id,
            |_, fact| if let Fact::Type(ty) = fact { Some(Ok(ty.clone())) } else { None },
        )
    }

    pub fn known_constant(&mut self, id: FactId, name: &str) -> Flow<Value> {
        self.with_fact(id, |this, fact| match fact {
            Fact::Constant(ty, bits) => Some(this.constant(ty, bits, name)),
            Fact::Borrowed(ty, bits) => Some(
                this.constant(ty, bits, name)
                    .and_then(|table| this.borrow(Subject::Value(table), Mutability::Shared)),
            ),
            _ => None,
        })
    }

    /// `function(arguments)` or, with `has_receiver`, `first.function(rest)`.
    pub fn evaluate_call(&mut self, call: &syntax::Call, has_receiver: bool) -> Flow<Value> {
        let target = self.target(call.target)?;
        let (receiver, rest) = call.arguments.split_at(usize::from(has_receiver));
        let mut arguments = Vec::new();
        if let [receiver] = receiver {
            let taken = match &target {
                Target::Function(function) => {
                    function.syntax.receiver.map_or(Receiver::Copied, Receiver::Borrowed)
                }
                _ => methods::receiver(call.name),
            };
            arguments.push(self.receiver(receiver, taken)?);
        }
        arguments.extend(self.evaluate_all(rest)?);
        self.code.at(call.line);
        self.call(target, call.name, arguments)
    }

    pub fn call(&mut self, target: Target, name: &str, arguments: Vec<Value>) -> Flow<Value> {
        match target {
            Target::Function(function)
                if self.frames.iter().any(|open| open.function == function.id) =>
            {
                let name = function.syntax.name;
                self.fail(format!("`{name}` is recursive, which a kernel cannot be; write a loop"))
            }
            Target::Function(function)
                if self.outlines.prefers_routine(function.id) && self.builder().is_reachable() =>
            {
                self.call_routine(function, arguments)
            }
            Target::Function(function) => self.inline(function, arguments),
            Target::Builtin(produces) => self.method(name, produces, arguments),
            Target::Intrinsic(module, name) => self.intrinsic(module, name, &arguments),
            Target::Constructor(Type::Record(record))
                if record.members.len() == arguments.len() =>
            {
                Ok(Value::Record(Form::of(&record), arguments.into()))
            }
            Target::Constructor(_) | Target::Deferred | Target::Unmarked => {
                self.fail(format!("the `{name}` that this calls is not marked `#[kernel]`"))
            }
        }
    }

    /// Checks an argument against the fact of its parameter's type. They differ where rustc has
    /// gone through a `Deref`, or an `Index` for another type, that the translator cannot see.
    pub fn check_argument(&mut self, argument: &Subject, declared: FactId) -> Flow<()> {
        let facts = self.frame().facts.clone();
        let (Some(Fact::Type(declared)), Subject::Value(value)) = (facts.get(declared), argument)
        else {
            return Ok(());
        };
        match self.may_be(value, declared) {
            true => Ok(()),
            false => self.fail(
                "an argument of this function has another type; a kernel cannot use an `impl` of \
                 `Deref`, or a second one of `Index`",
            ),
        }
    }

    fn may_be(&self, value: &Value, declared: &Type) -> bool {
        let id = |record: &Record| record.kind.nominal().map(|nominal| nominal.id);
        match (value, declared) {
            (&Value::Scalar(scalar), &Type::Scalar(ty)) => self.code.term(scalar).ty() == ty,
            (Value::Record(Form::Nominal(given), _), Type::Record(record)) => {
                id(given) == id(record)
            }
            (Value::Record(_, parts), Type::Record(record)) => {
                let mut members = parts.iter().zip(&record.members);
                id(record).is_none()
                    && parts.len() == record.members.len()
                    && members.all(|(part, member)| self.may_be(part, &member.ty))
            }
            (Value::Array(place) | Value::Reference(place), _) => match (place.sized(), declared) {
                (Some(Type::Record(given)), Type::Record(record)) => id(given) == id(record),
                (Some(Type::Scalar(given)), Type::Scalar(ty)) => given == ty,
                (Some(Type::Array(..)) | None, Type::Array(..)) => true,
                (given, _) => matches!(given, Some(Type::Reference(_))),
            },
            _ => false,
        }
    }

    fn receiver(&mut self, receiver: &Expr, taken: Receiver) -> Flow<Value> {
        let mutability = match taken {
            Receiver::AsItIs => return self.evaluate(receiver),
            Receiver::Borrowed(mutability) => mutability,
            Receiver::Copied => Mutability::Shared,
        };
        let subject = self.locate(receiver, mutability)?;
        let subject = self.look_through(subject)?;
        match taken {
            Receiver::Borrowed(_) => self.borrow(subject, mutability),
            _ => self.read(subject),
        }
    }

    pub fn inline(
        &mut self,
        Function { id, syntax, facts, .. }: Function,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if self.frames.len() >= MAX_DEPTH {
            return self.fail(format!("calls are nested more than {MAX_DEPTH} deep"));
        }
        if self.builder().program().values.len() > MAX_VALUES {
            return self.fail(format!(
                "with its calls inlined, the kernel has over {MAX_VALUES} operations"
            ));
        }
        if arguments.len() != syntax.parameters.len() {
            return self.fail(format!("`{}` has another number of parameters", syntax.name));
        }
        if !self.frames.is_empty() {
            self.builder().effect(Statement::Note(syntax.name));
        }
        let caller = self.code.location.replace(Location { file: syntax.file, line: syntax.line });
        let size = self.outlines.size;
        let result = self.merged(|this, exit| {
            let variables = vec![Variable::Deferred(""); syntax.slots];
            this.frames.push(Frame {
                function: id,
                facts: facts.into(),
                variables,
                levels: Vec::new(),
                exit,
            });
            let mut parameters = syntax.parameters.iter().zip(arguments);
            let result = parameters
                .try_for_each(|(pattern, argument)| this.bind(pattern, Subject::Value(argument)))
                .and_then(|()| this.evaluate(&syntax.body));
            this.frames.pop();
            result
        });
        self.code.location.set(caller);
        let history = self.outlines.functions.entry(id).or_default();
        history.size = history.size.max(self.outlines.size - size);
        history.gives_references |= result.as_ref().is_ok_and(Value::holds_references);
        result
    }
}
