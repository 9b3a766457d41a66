//! Gives each value a row of lanes, and reuses rows so that a large program stays in the cache.

use kernite_ir::{Expr, Program, Space, Statement, Usage, Value};

const NONE: usize = usize::MAX;

/// What the interpreter works out once for a program.
pub(crate) struct Slots {
    pub usage: Usage,
    /// Whether a group's items must run together.
    pub grouped: bool,
    /// The constants, inputs and ids in use.
    pub ambient: Vec<Value>,
    pub count: usize,
    rows: Vec<usize>,
    free: Vec<usize>,
}

impl Slots {
    pub fn new(program: &Program) -> Self {
        let usage = Usage::of(program);
        let grouped = usage.barriers
            || program.memories.iter().any(|memory| matches!(memory.space, Space::Group(_)));
        let rows = vec![NONE; program.values.len()];
        let mut slots =
            Self { usage, grouped, ambient: Vec::new(), count: 0, rows, free: Vec::new() };
        slots.assign(program, &program.body);
        slots
    }

    pub fn row(&self, value: Value) -> usize {
        self.rows[value.index()]
    }

    /// Walks backwards: a value takes a row at its last use and gives it up at its definition.
    fn assign(&mut self, program: &Program, body: &[Statement]) {
        for statement in body.iter().rev() {
            if let Statement::Let(value) = *statement {
                self.take(program, value);
                program[value].expr.operands(|operand| self.take(program, operand));
                self.free.push(self.row(value));
                continue;
            }
            if let Statement::Routine(..) = statement {
                // A row that is free here may be in use around a call.
                self.free.clear();
            }
            if let Statement::Loop { .. } = statement {
                // A later round needs every outer value again, so those get their rows first.
                let mut defined = std::collections::HashSet::new();
                Statement::walk(statement.body(), &mut |inner| {
                    if let Statement::Let(value) = inner {
                        defined.insert(*value);
                    }
                    mentions(program, inner, |value| {
                        if !defined.contains(&value) {
                            self.take(program, value);
                        }
                    });
                });
            }
            mentions(program, statement, |value| self.take(program, value));
            self.assign(program, statement.body());
        }
    }

    fn take(&mut self, program: &Program, value: Value) {
        if self.row(value) != NONE {
            return;
        }
        let expr = program[value].expr;
        // These are written before, or between, the statements that use them.
        let reused = if expr.is_ambient() || expr == Expr::Merge { None } else { self.free.pop() };
        self.rows[value.index()] = reused.unwrap_or(self.count);
        self.count += usize::from(reused.is_none());
        if expr.is_ambient() {
            self.ambient.push(value);
        }
    }
}

/// Calls `f` with each value that the statement itself reads, and with the merges that it defines.
fn mentions(program: &Program, statement: &Statement, mut f: impl FnMut(Value)) {
    match statement {
        Statement::Let(value) => program[*value].expr.operands(f),
        Statement::Store(at, value, _) => [at.index, *value].into_iter().for_each(f),
        Statement::If(condition, _) => f(*condition),
        Statement::Loop { carried, .. } => {
            carried.iter().flat_map(|c| [c.value, c.first, c.next]).for_each(f);
        }
        Statement::Block { results: values, .. }
        | Statement::Jump(_, values)
        | Statement::Fault(_, values)
        | Statement::Print(_, values) => values.iter().copied().for_each(f),
        Statement::Barrier(_)
        | Statement::WarpBarrier(_)
        | Statement::Routine(..)
        | Statement::Call(_)
        | Statement::Note(_) => {}
    }
}
