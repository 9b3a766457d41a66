//! Calls, which are inlined.

use super::state::{Flow, Frame, Translator, Variable};
use super::value::{Subject, Value};
use crate::facts::{Fact, Function, Target, Type};
use crate::syntax::{self, FactId, Mutability};
use kernite_ir::{Location, Statement};

/// Calls nested deeper than this are taken to be recursion.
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
            let borrows = match &target {
                Target::Function(function) => function.syntax.receiver,
                _ => super::methods::receiver(call.name),
            };
            let subject = self.locate(receiver, borrows.unwrap_or(Mutability::Shared))?;
            let subject = self.look_through(subject)?;
            arguments.push(match borrows {
                Some(mutability) => self.borrow(subject, mutability)?,
                None => self.read(subject)?,
            });
        }
        arguments.extend(self.evaluate_all(rest)?);
        self.code.at(call.line);
        self.call(target, call.name, arguments)
    }

    pub fn call(&mut self, target: Target, name: &str, arguments: Vec<Value>) -> Flow<Value> {
        match target {
            Target::Function(function) => self.inline(function, arguments),
            Target::Builtin(produces) => self.method(name, produces, arguments),
            Target::Intrinsic(module, name) => self.intrinsic(module, name, &arguments),
            Target::Deferred => self.fail(format!("`{name}` is not marked `#[kernel]`")),
        }
    }

    fn inline(
        &mut self,
        Function { syntax, facts }: Function,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if self.frames.len() >= MAX_DEPTH {
            return self.fail(format!(
                "`{}` is recursive, which a kernel cannot be; write a loop",
                syntax.name
            ));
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
        let result = self.merged(|this, exit| {
            let variables = vec![Variable::Deferred(""); syntax.slots];
            this.frames.push(Frame { facts: facts.into(), variables, levels: Vec::new(), exit });
            let mut parameters = syntax.parameters.iter().zip(arguments);
            let result = parameters
                .try_for_each(|(pattern, argument)| this.bind(pattern, Subject::Value(argument)))
                .and_then(|()| this.evaluate(&syntax.body));
            this.frames.pop();
            result
        });
        self.code.location.set(caller);
        result
    }
}
