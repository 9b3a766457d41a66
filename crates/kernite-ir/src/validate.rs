//! Checks that a program keeps the rules which its types do not enforce.
//!
//! It cannot tell whether accesses stay in bounds, or whether a claim of narrowness holds.

use crate::{Expr, Input, Label, MessageId, Program, Scalar, Space, Statement, Value, typing};

/// The first rule that a program breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    /// The rule.
    pub rule: &'static str,
    /// The number of statements before the one that breaks it, nested ones included.
    pub position: usize,
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at statement {}, it is not so that {}", self.position, self.rule)
    }
}

impl std::error::Error for Invalid {}

/// Checks `program`, in time proportional to its size.
pub fn validate(program: &Program) -> Result<(), Invalid> {
    let mut validator = Validator {
        program,
        values: vec![Visibility::Undefined; program.values.len()],
        visible: Vec::new(),
        labels: vec![Target::Undefined; program.labels],
        routine: None,
        position: 0,
    };
    let checked = validator.tables().and_then(|()| validator.body(&program.body, true));
    let position = validator.position.saturating_sub(1);
    checked.map(drop).map_err(|rule| Invalid { rule, position })
}

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Undefined,
    /// In this routine, or else in the program's own body.
    In(Option<Label>),
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
enum Target<'p> {
    Undefined,
    Block { results: &'p [Value], is_left: bool },
    Routine,
    Gone,
}

struct Validator<'p> {
    program: &'p Program,
    values: Vec<Visibility>,
    /// The values of the open bodies, oldest first.
    visible: Vec<Value>,
    labels: Vec<Target<'p>>,
    routine: Option<Label>,
    position: usize,
}

impl<'p> Validator<'p> {
    fn tables(&self) -> Checked {
        let program = self.program;
        require(program.extras.len() <= program.fields.len(), "each extra is a field")?;
        for input in &program.inputs {
            let exists = match *input {
                Input::Field { field, offset, ty } => (program.fields.get(field))
                    .is_some_and(|field| offset + ty.size() <= field.element.size()),
                Input::Len(field) => field < program.fields.len(),
                Input::GlobalSize(dim)
                | Input::GroupSize(dim)
                | Input::GroupCount(dim)
                | Input::Origin(dim) => dim < 3,
            };
            require(exists, "each input exists")?;
        }
        program.memories.iter().try_for_each(|memory| match &memory.space {
            &Space::Field(field) => require(
                program.fields.get(field).is_some_and(|field| field.element == memory.element),
                "a field's memory has its layout",
            ),
            Space::Constant(bytes) => {
                require(bytes.len() == memory.element.size(), "a table fills its layout")
            }
            Space::Private => Ok(()),
            &Space::Group(len) => require(program[len].ty == Scalar::U64, "a length is a u64"),
        })
    }

    /// Gives whether the end of `body` is reachable. Its values stay visible.
    fn body(&mut self, body: &'p [Statement], is_root: bool) -> Checked<bool> {
        body.iter().try_fold(true, |reachable, statement| {
            self.position += 1;
            require(reachable, "each statement is reachable")?;
            require(
                is_root || !matches!(statement, Statement::Routine(..)),
                "routines are not nested",
            )?;
            self.statement(statement)
        })
    }

    /// Gives whether the next statement is reachable.
    fn statement(&mut self, statement: &'p Statement) -> Checked<bool> {
        let program = self.program;
        if !matches!(statement, Statement::Loop { .. }) {
            let mut operands = Ok(());
            statement
                .operands(program, |value| operands = operands.and_then(|()| self.operand(value)));
            operands?;
        }
        let waits = program.is_barrier(statement);
        require(!waits || self.routine.is_none(), "no routine has a barrier")?;
        match statement {
            &Statement::Let(value) => {
                let (ty, expr) = (program[value].ty, program[value].expr);
                require(!expr.is_ambient() && expr != Expr::Merge, "a `Let` computes its value")?;
                require(typing::is_sound(program, ty, expr), "an operation suits its types")?;
                if let Expr::Collective(.., place) = expr {
                    self.message(place, &[])?;
                }
                self.define(value)?;
            }
            &Statement::Store(at, _, _) => {
                let writable = typing::is_address(program, at) && program.is_writable(at.memory);
                require(writable, "a store is to writable memory")?;
            }
            Statement::If(test, body) => {
                require(program[*test].ty == Scalar::Bool, "a condition is a bool")?;
                let falls = self.scoped(|this| this.body(body, false))?;
                require(!falls, "the body of an `If` does not run off its end")?;
            }
            Statement::Block { label, results, body } => {
                self.label(*label, Target::Block { results, is_left: false })?;
                let falls = self.scoped(|this| this.body(body, false))?;
                require(!falls, "the body of a block does not run off its end")?;
                results.iter().try_for_each(|&result| self.merge(result))?;
                let block = std::mem::replace(&mut self.labels[label.index()], Target::Gone);
                return Ok(matches!(block, Target::Block { is_left: true, .. }));
            }
            Statement::Loop { carried, body } => {
                carried.iter().try_for_each(|c| self.argument(c.value, c.first))?;
                self.scoped(|this| {
                    carried.iter().try_for_each(|c| this.merge(c.value))?;
                    require(this.body(body, false)?, "a loop repeats")?;
                    carried.iter().try_for_each(|c| this.argument(c.value, c.next))
                })?;
                return Ok(false);
            }
            Statement::Jump(label, arguments) => {
                let Some(&Target::Block { results, .. }) = self.labels.get(label.index()) else {
                    return Err("a jump leaves an enclosing block");
                };
                self.labels[label.index()] = Target::Block { results, is_left: true };
                require(results.len() == arguments.len(), "a jump gives each result")?;
                results.iter().zip(arguments).try_for_each(|(&r, &a)| self.argument(r, a))?;
                return Ok(false);
            }
            Statement::Fault(message, arguments) => {
                let own = arguments.get(usize::from(program.coarsening.is_some())..);
                return self
                    .message(*message, own.ok_or("a fault names its item")?)
                    .map(|()| false);
            }
            Statement::Print(message, arguments) => self.message(*message, arguments)?,
            Statement::Barrier(place) | Statement::WarpBarrier(place) => {
                self.message(*place, &[])?
            }
            Statement::Routine(label, body) => {
                self.routine = Some(*label);
                self.scoped(|this| this.body(body, false))?;
                self.routine = None;
                self.label(*label, Target::Routine)?;
            }
            Statement::Call(label) => require(
                self.labels.get(label.index()) == Some(&Target::Routine),
                "a call follows its routine",
            )?,
            Statement::Note(_) => {}
        }
        Ok(true)
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = self.visible.len();
        let result = inner(self);
        self.visible.drain(outer..).for_each(|value| self.values[value.index()] = Visibility::Gone);
        result
    }

    fn operand(&self, value: Value) -> Checked {
        let (ty, expr) = (self.program[value].ty, self.program[value].expr);
        match expr.is_ambient() {
            true => require(typing::is_sound(self.program, ty, expr), "an operand suits its type"),
            false => require(
                self.values[value.index()] == Visibility::In(self.routine),
                "each operand is visible",
            ),
        }
    }

    fn argument(&self, merged: Value, argument: Value) -> Checked {
        self.operand(argument)?;
        require(self.program[merged].ty == self.program[argument].ty, "an argument suits its type")
    }

    fn merge(&mut self, value: Value) -> Checked {
        require(self.program[value].expr == Expr::Merge, "results and parameters are merges")?;
        self.define(value)
    }

    fn define(&mut self, value: Value) -> Checked {
        self.visible.push(value);
        let before =
            std::mem::replace(&mut self.values[value.index()], Visibility::In(self.routine));
        require(before == Visibility::Undefined, "each value is defined once")
    }

    fn label(&mut self, label: Label, target: Target<'p>) -> Checked {
        let unused =
            self.labels.get_mut(label.index()).filter(|known| **known == Target::Undefined);
        *unused.ok_or("each label is defined once")? = target;
        Ok(())
    }

    fn message(&self, message: MessageId, arguments: &[Value]) -> Checked {
        let arity = self.program.messages.get(message.index()).map(|message| message.arity);
        require(arity == Some(arguments.len()), "a message gets its arguments")
    }
}
