//! Calls, and the inlining of marked functions.

use super::code::Site;
use super::state::{Flow, Frame, Translator, Variable};
use super::value::{Subject, Value};
use crate::facts::{Fact, Function, Hidden, Link, Target};
use crate::syntax::{self, Expr, FactId, Line, Mutability, Op, Pattern};
use crate::types::{Form, Type};
use kernite_ir::{Location, Statement};
use std::rc::Rc;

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
        let function = self.frame().function.clone();
        (function.facts)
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

    /// The value of a literal, or of a path to a constant or a function.
    pub fn known_constant(&mut self, id: FactId, name: &'static str) -> Flow<Value> {
        self.with_fact(id, |this, fact| match *fact {
            Fact::Constant(ref ty, ref constant) => Some(this.constant(ty, constant, name)),
            Fact::Link(link) => Some(Ok(Value::record(Form::Function(link, name), []))),
            _ => Some(this.fail(format!("a kernel cannot hold what is in `{name}`"))),
        })
    }

    /// `function(arguments)` or, with `has_receiver`, `first.function(rest)`.
    pub fn evaluate_call(&mut self, call: &syntax::Call, has_receiver: bool) -> Flow<Value> {
        let link = self.with_fact(call.target, |_, fact| match *fact {
            Fact::Link(link) => Some(Ok(link)),
            _ => None,
        })?;
        let (target, mut arguments) = (link.follow(), Vec::new());
        let (receiver, rest) = call.arguments.split_at(usize::from(has_receiver));
        if let [receiver] = receiver {
            arguments.push(self.receiver(receiver, link, &target)?);
        }
        arguments.extend(self.evaluate_all(rest)?);
        self.code.at(call.line);
        self.follow_link(link, target, call.name, arguments)
    }

    /// Calls the `target` of `link`, unless that is a method of one of std's traits, and an unmarked
    /// method of the receiver's type comes before it.
    pub fn follow_link(
        &mut self,
        link: Link,
        target: Target,
        name: &str,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let is_of_std = match &target {
            Target::Function(function) => function.syntax.is_library,
            target => matches!(target, Target::Builtin(None)),
        };
        // A path may well start with the type's name.
        let tolerates =
            if link.named.is_some() { Hidden::OutsideGenericCode } else { link.tolerates };
        let receiver = match arguments.first().filter(|_| is_of_std && !self.is_in_library()) {
            Some(Value::Reference(place)) => Subject::Place(place.clone()),
            first => Subject::Value(first.cloned().unwrap_or(Value::Absent)),
        };
        let is_hidden = receiver.form().is_some_and(|form| self.hiding(form, name) > tolerates);
        self.call(if is_hidden { Target::Unmarked } else { target }, name, arguments)
    }

    /// How far a type hides the method `name` of one of std's traits.
    fn hiding(&self, form: &Form, name: &str) -> Hidden {
        let Some(nominal) = form.nominal() else { return Hidden::Never };
        let mut provided = (nominal.provided)();
        for op in
            [Op::Clone, Op::PartialCmp, Op::Cmp, Op::IntoIter, Op::Next, Op::NextBack, Op::Len]
        {
            if let Some(Target::Function(function)) = self.overload_in(form, op, None) {
                provided.extend(function.provided);
            }
        }
        provided.iter().filter(|it| it.0 == name).map(|it| it.1).max().unwrap_or(Hidden::Never)
    }

    pub fn call(&mut self, target: Target, name: &str, arguments: Vec<Value>) -> Flow<Value> {
        match target {
            Target::Function(function) if function.syntax.is_library => {
                self.inline(function, arguments)
            }
            Target::Function(function) if self.is_open(&function) => {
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
            Target::Constructor(nominal, variant)
                if nominal.parts(variant).len() == arguments.len() =>
            {
                Ok(self.construct(&nominal, variant, arguments))
            }
            Target::Default(ty, on_host) => {
                let Type::Record(record) = &ty else { return self.constant(&ty, &on_host(), name) };
                match self.overload_in(&record.form, Op::Default, None) {
                    Some(marked) => self.call(marked, name, arguments),
                    None => self.constant(&ty, &on_host(), name),
                }
            }
            Target::Refused(reason) => self.fail(reason),
            Target::Assigned(_) | Target::Constructor(..) | Target::Deferred | Target::Unmarked => {
                self.fail(format!("the `{name}` that this calls is not marked `#[kernel]`"))
            }
        }
    }

    /// Checks an argument against the fact of its parameter's type. They differ where rustc has
    /// gone through a `Deref`, or an `Index` for another type, that the translator cannot see.
    pub fn check_argument(&mut self, argument: &Subject, declared: FactId) -> Flow<()> {
        let function = self.frame().function.clone();
        let (Some(Fact::Type(declared)), Subject::Value(value)) =
            (function.facts.get(declared), argument)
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

    pub fn inline(&mut self, function: Function, arguments: Vec<Value>) -> Flow<Value> {
        let (function, size) = (Rc::new(function), self.outlines.size);
        let syntax = function.syntax;
        if !self.frames.is_empty() && !syntax.is_library {
            self.builder().effect(Statement::Note(syntax.name));
        }
        self.learn_overloads(&function);
        let result =
            self.enter(&function, None, (syntax.parameters, &syntax.body, syntax.line), arguments);
        let history = self.outlines.functions.entry(function.id).or_default();
        history.size = history.size.max(self.outlines.size - size);
        history.gives_references |= result.as_ref().is_ok_and(Value::holds_references);
        result
    }

    /// Runs a body in a new frame: that of `function`, or with `captures` that of a closure in it.
    pub fn enter(
        &mut self,
        function: &Rc<Function>,
        captures: Option<Vec<(&'static Expr, Subject)>>,
        (parameters, body, line): (&[Pattern], &Expr, Line),
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let syntax = function.syntax;
        if self.frames.iter().filter(|it| !it.function.syntax.is_library).count() >= MAX_DEPTH {
            return self.fail(format!("calls are nested more than {MAX_DEPTH} deep"));
        }
        if self.builder().program().values.len() > MAX_VALUES {
            return self.fail(format!(
                "with its calls inlined, the kernel has over {MAX_VALUES} operations"
            ));
        }
        if arguments.len() != parameters.len() {
            return self.fail(format!("`{}` has another number of parameters", syntax.name));
        }
        let (caller, site) = (self.active, self.code.site.get());
        let location = Location { file: syntax.file, line };
        // Nobody wrote the call of `run`, nor that of a function by the kernel that it declares.
        // The calls that a primitive makes mean nothing to the user either.
        let is_primitive = |it: &Frame| it.function.syntax.module.starts_with("kernite::");
        let is_entry =
            self.frames.get(caller).is_none_or(is_primitive) || location == site.location;
        self.code.site.set(match syntax.is_library {
            true => Site { is_in_library: true, ..site },
            false if is_entry => Site { location, is_in_library: false, ..site },
            false => self.code.called(captures.is_none().then_some(syntax.name), location),
        });
        let result = self.merged(|this, exit| {
            this.active = this.frames.len();
            this.frames.push(Frame {
                function: function.clone(),
                is_closure: captures.is_some(),
                variables: vec![Variable::Deferred(""); syntax.slots],
                captures: captures.unwrap_or_default(),
                levels: Vec::new(),
                exit,
            });
            let mut parameters = parameters.iter().zip(arguments);
            let result = parameters
                .try_for_each(|(pattern, argument)| this.bind(pattern, Subject::Value(argument)))
                .and_then(|()| this.evaluate(body));
            this.frames.pop();
            this.active = caller;
            result
        });
        self.code.site.set(site);
        result
    }

    fn is_open(&self, function: &Function) -> bool {
        self.frames.iter().any(|open| !open.is_closure && open.function.id == function.id)
    }

    fn may_be(&self, value: &Value, declared: &Type) -> bool {
        match (value, declared) {
            (Value::Absent, _) | (_, Type::Open) => true,
            (&Value::Scalar(scalar), &Type::Scalar(ty)) => self.code.term(scalar).ty() == ty,
            (Value::Record(form, _), Type::Record(record)) => form.is_like(&record.form),
            (Value::Array(place) | Value::Reference(place), _) => match (place.sized(), declared) {
                (Some(Type::Record(given)), Type::Record(record)) => {
                    given.form.is_like(&record.form)
                }
                (Some(Type::Scalar(given)), Type::Scalar(ty)) => given == ty,
                (Some(Type::Array(..)) | None, Type::Array(..)) => true,
                (given, _) => matches!(given, Some(Type::Reference(_) | Type::Fixed(_))),
            },
            _ => false,
        }
    }

    fn receiver(&mut self, receiver: &Expr, link: Link, target: &Target) -> Flow<Value> {
        let subject = self.locate(receiver, link.receiver.unwrap_or(Mutability::Shared))?;
        match (link.receiver, self.look_through(subject)?) {
            // What is built in needs no address, and a value knows which of its parts are constant.
            (
                Some(Mutability::Shared),
                Subject::Value(value @ (Value::Scalar(_) | Value::Record(..))),
            ) if matches!(target, Target::Builtin(_)) => Ok(value),
            (Some(mutability), subject) => self.borrow(subject, mutability),
            (None, subject) => self.read(subject),
        }
    }
}
