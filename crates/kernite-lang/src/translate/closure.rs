//! Closures, and calls of values.

use super::capture::{Uses, captures, is_same_path, prefixes};
use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::syntax::{self, Expr, Mutability};
use crate::types::{Capture, Closure, Form, Type};
use kernite_ir::{MemoryId, Space};
use std::rc::Rc;

/// A variable, or a field of one, that a closure reaches through its place.
///
/// rustc may have moved it into the closure, which depends on what is `Copy`. That shows only if it
/// then gets a new value and the closure is still called, which a borrow would forbid.
pub(super) struct Loan {
    closure: Rc<Closure>,
    path: &'static Expr,
    memories: Vec<MemoryId>,
    /// The number of loops around the closure.
    loops: usize,
}

impl Translator {
    pub fn closure(&mut self, syntax: &'static syntax::Closure) -> Flow<Value> {
        let function = self.frame().function.clone();
        let (mut modes, mut parts) = (Vec::new(), Vec::new());
        for (path, uses) in captures(syntax, &function) {
            let (mode, part) = self.capture(path, uses, syntax.is_move)?;
            modes.push((path, mode));
            parts.push(part);
        }
        let closure = Rc::new(Closure {
            syntax,
            function,
            captures: modes,
            is_stale: false.into(),
            is_running: false.into(),
        });
        for (&(path, mode), part) in closure.captures.iter().zip(&parts) {
            if let (Capture::Place, Value::Reference(place)) = (mode, part)
                && !matches!(place.ty, Type::Scalar(_))
            {
                let (closure, memories) = (closure.clone(), place.memories.clone());
                self.loans.push(Loan { closure, path, memories, loops: self.loops.len() });
            }
        }
        Ok(Value::record(Form::Closure(closure), parts))
    }

    /// Notes that `target`, which is at `place`, gets a new value.
    pub fn end_loans(&mut self, target: &Expr, place: &Place) {
        for Loan { closure, path, memories, loops } in &self.loans {
            if *memories == place.memories
                && prefixes(path).any(|it| is_same_path(it, target))
                && !closure.is_running.get()
                && !closure.is_stale.replace(true)
            {
                // The next round may call it.
                self.loops.iter_mut().skip(*loops).take(1).for_each(|open| open.is_stale = true);
            }
        }
    }

    /// `callee(arguments)`
    pub fn apply(&mut self, callee: Subject, arguments: Vec<Value>) -> Flow<Value> {
        let callee = self.look_through(callee)?;
        match (callee.form().cloned(), &callee, &arguments[..]) {
            (Some(Form::Closure(closure)), ..) => self.call_closure(&closure, callee, arguments),
            (Some(Form::Function(link, name)), ..) => {
                self.follow_link(link, link.follow(), name, arguments)
            }
            (_, Subject::Value(Value::Sink(sink)), [item]) => {
                self.give(sink, item.clone()).map(|()| Value::unit())
            }
            _ => self.fail("a kernel can call only closures and marked functions"),
        }
    }

    fn capture(&mut self, path: &Expr, uses: Uses, is_move: bool) -> Flow<(Capture, Value)> {
        let place = match self.locate(path, Mutability::Shared)? {
            Subject::Value(Value::Array(array)) if !is_move && !uses.consumes => array,
            Subject::Value(Value::Array(table)) if !self.is_writable(&table) => table,
            Subject::Value(value) => return Ok((Capture::Value, value)),
            Subject::Place(place) => {
                let program = self.builder().program();
                let is_private =
                    place.memories.iter().all(|&it| matches!(program[it].space, Space::Private));
                let mode = match place.sized() {
                    Some(Type::Reference(_) | Type::Fixed(_)) if !uses.assigns => Capture::Value,
                    _ if is_move => Capture::Variable,
                    // rustc moves in what is consumed, unless it is `Copy`. A copy of that will do
                    // as well, as long as it never changes; and no iterator is `Copy`.
                    Some(Type::Record(record)) if uses.consumes && is_private => {
                        match record.form {
                            Form::Range { .. } | Form::Counted | Form::Adapter => Capture::Variable,
                            _ if uses.mutates => Capture::Place,
                            _ => Capture::Value,
                        }
                    }
                    _ => Capture::Place,
                };
                if mode != Capture::Place {
                    let mode = if uses.mutates { mode } else { Capture::Value };
                    return Ok((mode, self.load(&place)?));
                }
                place
            }
        };
        Ok((Capture::Place, Value::Reference(place)))
    }

    fn call_closure(
        &mut self,
        closure: &Closure,
        mut holder: Subject,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if let Subject::Value(value) = &holder
            && closure.captures.iter().any(|&(_, mode)| mode == Capture::Variable)
        {
            holder = Subject::Place(self.spill(value.clone(), "")?);
        }
        let mut captures = Vec::new();
        for (position, &(path, mode)) in closure.captures.iter().enumerate() {
            let part = self.part(&holder, position).expect("each capture is a part");
            captures.push(match mode {
                Capture::Place => (path, self.dereference(&part)?.unwrap_or(part)),
                Capture::Value | Capture::Variable => (path, part),
            });
        }
        let syntax::Closure { parameters, body, line, .. } = closure.syntax;
        if closure.is_stale.get() {
            return self.fail("a variable that this closure took has had a new value since; make it a `move` closure");
        }
        let was_running = closure.is_running.replace(true);
        let result =
            self.enter(&closure.function, Some(captures), (parameters, body, *line), arguments);
        closure.is_running.set(was_running);
        result
    }
}
