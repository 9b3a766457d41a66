//! Makes programs. It folds and numbers values as they are emitted, and drops unreachable code.
//!
//! A misuse, such as operands of two types, is a bug in the caller and panics.

mod control;
mod mark;
pub(crate) mod routine;
pub(crate) mod scope;

use crate::fold::{self, Folded};
use crate::{
    Address, Binary, Compare, Definition, Expr, Field, Id, Input, Layout, Location, Memory,
    MemoryId, Message, MessageId, Program, Scalar, Space, Statement, Unary, Value, typing,
};
use scope::{Key, Numbering, Scope, Speculation, Variable};

/// A program under construction.
#[derive(Debug)]
pub struct Builder {
    program: Program,
    /// The open bodies, outermost first.
    scopes: Vec<Scope>,
    /// The visible value of each expression that has one.
    numbered: Numbering,
    /// The constants, inputs and ids, which every body sees.
    ambient: Numbering,
    location: Option<Location>,
    reachable: bool,
    speculation: Speculation,
    stood_for: Option<MemoryId>,
}

impl Builder {
    /// Starts an empty program. Its first inputs are the sizes of the range and of a group, which
    /// backends and passes may need even if the body does not.
    pub fn new(name: &str, fields: Vec<Field>) -> Self {
        let inputs = (0..3).map(Input::GlobalSize).chain((0..3).map(Input::GroupSize)).collect();
        Self::with_tables(Program { name: name.into(), fields, inputs, ..Program::default() })
    }

    pub(crate) fn with_tables(program: Program) -> Self {
        Self {
            program,
            scopes: vec![Scope::root()],
            numbered: Numbering::new(),
            ambient: Numbering::new(),
            location: None,
            reachable: true,
            speculation: Speculation::None,
            stood_for: None,
        }
    }

    /// The tables so far; the body is empty until [`Self::finish`].
    pub fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn program_mut(&mut self) -> &mut Program {
        &mut self.program
    }

    /// The finished program.
    pub fn finish(mut self) -> Program {
        assert_eq!(self.scopes.len(), 1, "a body is still open");
        self.program.body = self.scopes.remove(0).statements;
        self.program
    }

    /// Until this is `None` again, the thread stands in for the item whose id a private `memory` of
    /// `U64`s starts with, and faults name that.
    pub fn stand_in_for(&mut self, memory: Option<MemoryId>) {
        self.stood_for = memory;
    }

    /// What [`Self::stand_in_for`] was last given.
    pub fn stood_for(&self) -> Option<MemoryId> {
        self.stood_for
    }

    /// Adds a memory.
    pub fn memory(&mut self, memory: Memory) -> MemoryId {
        self.program.memories.push(memory);
        MemoryId(self.program.memories.len() as u32 - 1)
    }

    /// Adds a message.
    pub fn message(&mut self, message: Message) -> MessageId {
        self.program.messages.push(message);
        MessageId(self.program.messages.len() as u32 - 1)
    }

    /// Says where the user wrote the values and stores that are emitted from now on.
    pub fn locate(&mut self, location: Option<Location>) {
        self.location = location;
    }

    /// Gives `value` the user's name, unless it has one or is a constant.
    pub fn name(&mut self, value: Value, name: std::sync::Arc<str>) {
        let definition = &mut self.program.values[value.index()];
        if !matches!(definition.expr, Expr::Constant(_)) && !name.is_empty() {
            definition.name.get_or_insert(name);
        }
    }

    /// Gives `memory` the user's name, unless it has one.
    pub fn name_memory(&mut self, memory: MemoryId, name: &str) {
        let memory = &mut self.program.memories[memory.index()];
        if memory.name.is_empty() {
            memory.name = name.into();
        }
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Scalar {
        self.program[value].ty
    }

    /// The value of `expr`, which has type `ty`.
    pub fn emit(&mut self, ty: Scalar, expr: Expr) -> Value {
        assert!(typing::is_sound(&self.program, ty, expr), "{expr:?} is no {ty:?}");
        let expr = expr.map(|operand| self.current(operand));
        match fold::step(&self.program, ty, expr) {
            Some(Folded::Value(value)) => return value,
            Some(Folded::Expr(simpler)) => return self.emit(ty, simpler),
            None => {}
        }
        let repeatable =
            expr.is_pure() || matches!(expr, Expr::Load(at) if !self.is_writable(at.memory));
        if repeatable && let Some(&value) = self.numbered.get(&(ty, expr)) {
            return value;
        }
        if expr.is_ambient() {
            let value = self.ambient.get(&(ty, expr)).copied();
            let value = value.unwrap_or_else(|| self.define(ty, expr));
            self.ambient.insert((ty, expr), value);
            return value;
        }
        let value = self.define(ty, expr);
        if self.reachable {
            self.push(Statement::Let(value));
            if repeatable {
                self.number((ty, expr), value);
            }
        }
        value
    }

    /// The constant of type `ty` in the low bits of `raw`.
    pub fn constant(&mut self, ty: Scalar, raw: u64) -> Value {
        self.emit(ty, Expr::Constant(ty.wrap(raw)))
    }

    /// The float of type `ty` that is nearest to `value`.
    pub fn float(&mut self, ty: Scalar, value: f64) -> Value {
        self.constant(ty, crate::evaluate::cast(Scalar::F64, ty, value.to_bits()))
    }

    /// A number that the host supplies.
    pub fn input(&mut self, input: Input) -> Value {
        let inputs = &mut self.program.inputs;
        let position = inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            inputs.push(input);
            inputs.len() - 1
        });
        self.emit(input.ty(), Expr::Input(position))
    }

    /// A position of the work-item.
    pub fn id(&mut self, id: Id) -> Value {
        self.emit(Scalar::U64, Expr::Id(id))
    }

    /// `op a`
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(self.ty(a), Expr::Unary(op, a))
    }

    /// `a op b`
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(self.ty(a), Expr::Binary(op, a, b))
    }

    /// `a op raw`, where `raw` holds the bits of a constant of `a`'s type.
    pub fn binary_with(&mut self, op: Binary, a: Value, raw: u64) -> Value {
        let b = self.constant(self.ty(a), raw);
        self.binary(op, a, b)
    }

    /// `a op b` on `I32`s, where that cannot overflow.
    pub(crate) fn exact(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Scalar::I32, Expr::Exact(op, a, b))
    }

    /// Whether `a op b`.
    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.emit(Scalar::Bool, Expr::Compare(op, a, b))
    }

    /// Whether `a op raw`, where `raw` holds the bits of a constant of `a`'s type.
    pub fn compare_with(&mut self, op: Compare, a: Value, raw: u64) -> Value {
        let b = self.constant(self.ty(a), raw);
        self.compare(op, a, b)
    }

    /// `if test { a } else { b }`
    pub fn select(&mut self, test: Value, a: Value, b: Value) -> Value {
        // Folding knows the other two ways in which such a choice is a conjunction or a disjunction.
        let constants = [a, b].map(|side| self.program.constant(side));
        if self.ty(a) == Scalar::Bool && matches!(constants, [Some(0), _] | [_, Some(1)]) {
            let opposite = self.unary(Unary::Not, test);
            return self.emit(Scalar::Bool, Expr::Select(opposite, b, a));
        }
        self.emit(self.ty(a), Expr::Select(test, a, b))
    }

    /// `a as to`
    pub fn cast(&mut self, a: Value, to: Scalar) -> Value {
        self.emit(to, Expr::Cast(a))
    }

    /// The bits of `a` as a number of the same size.
    pub fn reinterpret(&mut self, a: Value, to: Scalar) -> Value {
        let is_cast = self.ty(a).is_float() == to.is_float();
        self.emit(to, if is_cast { Expr::Cast(a) } else { Expr::Bitcast(a) })
    }

    /// The scalar at a constant index of `memory`.
    pub fn address(&mut self, memory: MemoryId, index: usize) -> Address {
        Address { memory, index: self.constant(Scalar::I32, index as u64) }
    }

    /// Adds a private memory of one scalar.
    pub(crate) fn variable(&mut self, name: &str, ty: Scalar) -> Variable {
        let memory =
            Memory { name: name.into(), element: Layout::Scalar(ty), space: Space::Private };
        Variable { memory: self.memory(memory), ty }
    }

    pub(crate) fn read(&mut self, variable: Variable) -> Value {
        let at = self.address(variable.memory, 0);
        self.emit(variable.ty, Expr::Load(at))
    }

    pub(crate) fn write(&mut self, variable: Variable, value: Value) {
        assert_eq!(self.ty(value), variable.ty);
        let at = self.address(variable.memory, 0);
        self.store(at, value);
    }

    /// Writes `value` to memory.
    pub fn store(&mut self, at: Address, value: Value) {
        assert!(self.is_writable(at.memory), "a store to read-only memory");
        self.push(Statement::Store(at, value, self.location));
    }

    /// Appends a `Print`, a barrier, a `Call` or a `Note`.
    pub fn effect(&mut self, statement: Statement) {
        assert!(matches!(
            statement,
            Statement::Print(..)
                | Statement::Barrier(_)
                | Statement::WarpBarrier(_)
                | Statement::Call(_)
                | Statement::Note(_)
        ));
        self.push(statement);
    }

    /// Whether a kernel may store to `memory`.
    pub fn is_writable(&self, memory: MemoryId) -> bool {
        self.program.is_writable(memory)
    }

    /// A value with no statement.
    pub(crate) fn define(&mut self, ty: Scalar, expr: Expr) -> Value {
        self.program.values.push(Definition { ty, expr, name: None, location: self.location });
        Value(self.program.values.len() as u32 - 1)
    }

    /// `value`, or the constant that the conditions on the way here make it.
    fn current(&self, value: Value) -> Value {
        let Definition { ty, expr, .. } = self.program[value];
        if ty != Scalar::Bool || !expr.is_pure() {
            return value;
        }
        self.numbered.get(&(ty, expr)).copied().unwrap_or(value)
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the root is never closed")
    }

    fn number(&mut self, key: Key, value: Value) {
        let before = self.numbered.insert(key, value);
        self.scope().shadowed.push((key, before));
    }

    fn push(&mut self, statement: Statement) {
        if self.reachable {
            self.scope().statements.push(statement);
        }
    }
}
