//! Opens and closes the bodies of branches, blocks and loops.

use super::Builder;
use super::scope::{Kind, Scope, Speculation};
use crate::{
    Binary, Carried, Expr, Label, Message, MessageId, Scalar, Statement, Unary, Value, fold,
};

/// The most operations that both sides of a branch may hold and still become a `Select`.
const SPECULATION_LIMIT: usize = 12;
/// Inside more bodies than this, a chain of `else if`s stops nesting, because passes recurse.
const NESTING_LIMIT: usize = 24;

impl Builder {
    /// Sets which of the blocks that close from now on become `Select`s.
    pub(crate) fn speculate(&mut self, speculation: Speculation) {
        self.speculation = speculation;
    }

    /// Whether any item can get to the next statement.
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// Opens the body of an `If`, which must not run off its end.
    pub fn begin_if(&mut self, test: Value) {
        let test = self.current(test);
        self.open(Kind::If(test));
        self.reachable &= self.program.constant(test) != Some(0);
        self.assume(test, true);
    }

    /// Closes the body of an `If`.
    pub fn end_if(&mut self) {
        assert!(!self.reachable, "the body of an `If` runs off its end");
        let scope = self.close(false);
        let Kind::If(test) = scope.kind else { panic!("no `If` is open") };
        match self.program.constant(test) {
            Some(0) => {}
            Some(_) => {
                self.splice(scope.statements);
                self.reachable = false;
            }
            None => {
                self.push(Statement::If(test, scope.statements));
                self.assume(test, false);
            }
        }
    }

    /// Opens a block, whose body must not run off its end.
    pub fn begin_block(&mut self) -> Label {
        let label = self.label();
        self.open(Kind::Block(label, Vec::new(), self.program.values.len()));
        label
    }

    /// Closes a block and gives its results, or nothing if no jump leaves it.
    pub fn end_block(&mut self) -> Option<Vec<Value>> {
        assert!(!self.reachable, "the body of a block runs off its end");
        let scope = self.scope();
        let Kind::Block(label, ref mut jumps, earlier) = scope.kind else {
            panic!("no block is open")
        };
        let mut jumps = std::mem::take(jumps);
        let straight = jumps.len() == 1
            && matches!(scope.statements.last(), Some(Statement::Jump(to, _)) if *to == label);
        let mut body = self.close(straight).statements;
        if straight || jumps.is_empty() {
            body.truncate(body.len() - usize::from(straight));
            self.splice(body);
            self.reachable &= straight;
            return jumps.pop();
        }
        // What comes ahead of the first exit runs in any case, as the load ahead of a `filter` does.
        let is_ahead =
            |it: &&Statement| self.speculation == Speculation::Values && it.exits().is_empty();
        let ahead = body.iter().take_while(is_ahead).count();
        if self.can_speculate(label, &body[ahead..]) {
            let branches = body.split_off(ahead);
            self.splice(body);
            return Some(self.select_between(branches));
        }
        // An argument that every jump agrees on, and that is visible outside, needs no result.
        let agreed = |(i, &first): (usize, &Value)| {
            let visible = first.index() < earlier || self.program[first].expr.is_ambient();
            (visible && jumps.iter().all(|jump| jump[i] == first)).then_some(first)
        };
        let agreed: Vec<_> = jumps[0].iter().enumerate().map(agreed).collect();
        let results: Vec<_> =
            jumps[0].iter().map(|&a| self.define(self.ty(a), Expr::Merge)).collect();
        let values = agreed.iter().zip(&results).map(|(a, &result)| a.unwrap_or(result)).collect();
        self.push(Statement::Block { label, results, body });
        Some(values)
    }

    /// Opens a loop and gives the values that it carries.
    pub fn begin_loop(&mut self, first: &[Value]) -> Vec<Value> {
        let values: Vec<_> = first.iter().map(|&a| self.define(self.ty(a), Expr::Merge)).collect();
        let carry = |(&value, &first)| Carried { value, first, next: value };
        self.open(Kind::Loop(values.iter().zip(first).map(carry).collect()));
        values
    }

    /// Closes a loop. `next` is ignored if the end of the body is unreachable.
    pub fn end_loop(&mut self, next: &[Value]) {
        let repeats = self.reachable;
        let scope = self.close(false);
        let Kind::Loop(mut carried) = scope.kind else { panic!("no loop is open") };
        if repeats {
            assert_eq!(carried.len(), next.len());
            carried.iter_mut().zip(next).for_each(|(carried, &next)| carried.next = next);
            self.push(Statement::Loop { carried, body: scope.statements });
        } else {
            if !carried.is_empty() {
                let label = self.label();
                let (results, first) = carried.iter().map(|c| (c.value, c.first)).unzip();
                let body = vec![Statement::Jump(label, first)];
                self.push(Statement::Block { label, results, body });
            }
            self.splice(scope.statements);
        }
        self.reachable = false;
    }

    /// Leaves the open block of this label, with its results.
    pub fn jump(&mut self, label: Label, arguments: Vec<Value>) {
        if !self.reachable {
            return;
        }
        // A block that only its end leaves will dissolve, and its values stay in use.
        let dissolves = matches!(&self.scope().kind, Kind::Block(open, known, _) if *open == label && known.is_empty());
        let (is_deep, mut jumps) = (self.scopes.len() > NESTING_LIMIT && !dissolves, Vec::new());
        let statements = &mut self.scope().statements;
        match statements.pop_if(|last| is_deep && matches!(last, Statement::Block { .. })) {
            // Whatever leaves that block goes on to leave this one, and can do so directly.
            Some(Statement::Block { label: inner, results, mut body }) => {
                redirect(&mut body, inner, &mut |given| {
                    let position = |a| results.iter().position(|&result| result == a);
                    let passed = Vec::from_iter(
                        arguments.iter().map(|&a| position(a).map_or(a, |i| given[i])),
                    );
                    jumps.push(passed.clone());
                    Statement::Jump(label, passed)
                });
                statements.append(&mut body);
            }
            _ => {
                jumps.push(arguments.clone());
                statements.push(Statement::Jump(label, arguments));
            }
        }
        let known = self.scopes.iter_mut().rev().find_map(|scope| match &mut scope.kind {
            Kind::Block(open, known, _) if *open == label => Some(known),
            _ => None,
        });
        known.expect("a jump leaves an open block").append(&mut jumps);
        self.reachable = false;
    }

    /// Leaves the open block of this label, which has no results, if `test` holds.
    pub fn jump_if(&mut self, test: Value, label: Label) {
        self.jump_with_if(test, label, &[]);
    }

    /// Leaves the open block of this label, with its results, if `test` holds.
    pub fn jump_with_if(&mut self, test: Value, label: Label, arguments: &[Value]) {
        self.begin_if(test);
        self.jump(label, arguments.to_vec());
        self.end_if();
    }

    /// Builds `body` in a block without results, which its end leaves too.
    pub fn block(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.begin_block();
        body(self, label);
        self.leave(label);
    }

    /// Closes the innermost block, which has this label and no results, at the end of its body.
    pub fn leave(&mut self, label: Label) {
        self.jump(label, Vec::new());
        self.end_block();
    }

    /// Builds `body` for the items of which `test` holds.
    pub fn when(&mut self, test: Value, body: impl FnOnce(&mut Self)) {
        self.block(|this, after| {
            this.begin_if(test);
            body(this);
            this.jump(after, Vec::new());
            this.end_if();
        });
    }

    /// Repeats `round` on the state for as long as `going` holds of it, and gives the last state.
    pub fn repeat<const N: usize>(
        &mut self,
        first: [Value; N],
        going: impl FnOnce(&mut Self, [Value; N]) -> Value,
        round: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let (done, state) = (self.begin_block(), self.begin_loop(&first));
        let going = going(self, std::array::from_fn(|i| state[i]));
        let over = self.unary(Unary::Not, going);
        self.jump_with_if(over, done, &state);
        let next = round(self, std::array::from_fn(|i| state[i]));
        self.end_loop(&next);
        self.end_block().map_or(first, |last| std::array::from_fn(|i| last[i]))
    }

    /// Fails the launch.
    pub fn fault(&mut self, mut message: MessageId, mut arguments: Vec<Value>) {
        if let Some(memory) = self.stood_for {
            for dim in 0..3 {
                let at = self.address(memory, dim);
                arguments.push(self.emit(Scalar::U64, Expr::Load(at)));
            }
            let own = self.program.messages[message.index()].clone();
            message = self.message(Message { arity: arguments.len(), names_item: true, ..own });
        }
        let item = usize::from(self.program.coarsening.is_some());
        assert_eq!(self.program.messages[message.index()].arity + item, arguments.len());
        self.push(Statement::Fault(message, arguments));
        self.reachable = false;
    }

    pub(super) fn open(&mut self, kind: Kind) {
        self.scopes.push(Scope { kind, entered: self.reachable, ..Scope::root() });
    }

    /// Closes the innermost scope. With `keep`, its values stay visible.
    pub(super) fn close(&mut self, keep: bool) -> Scope {
        let mut scope = self.scopes.pop().expect("a scope is open");
        if keep {
            self.scope().shadowed.append(&mut scope.shadowed);
        }
        for (key, before) in scope.shadowed.drain(..).rev() {
            match before {
                Some(value) => self.numbered.insert(key, value),
                None => self.numbered.remove(&key),
            };
        }
        self.reachable = scope.entered;
        scope
    }

    pub(super) fn label(&mut self) -> Label {
        self.program.labels += 1;
        Label(self.program.labels as u32 - 1)
    }

    fn splice(&mut self, statements: Vec<Statement>) {
        self.scope().statements.extend(statements);
    }

    /// Makes `test`, and what follows from it, a constant for the rest of the scope.
    fn assume(&mut self, test: Value, holds: bool) {
        let mut pending = Vec::from_iter(self.reachable.then_some((test, holds)));
        while let Some((test, holds)) = pending.pop() {
            let expr = self.program[self.current(test)].expr;
            if !expr.is_pure() || matches!(expr, Expr::Constant(_)) {
                continue;
            }
            let opposite = fold::opposite(&self.program, expr).map(|expr| (expr, !holds));
            for (expr, holds) in [(expr, holds)].into_iter().chain(opposite) {
                let constant = self.constant(Scalar::Bool, holds.into());
                self.number((Scalar::Bool, expr), constant);
            }
            match (expr, holds) {
                (Expr::Unary(Unary::Not, a), _) => pending.push((a, !holds)),
                (Expr::Binary(Binary::And, a, b), true)
                | (Expr::Binary(Binary::Or, a, b), false) => {
                    pending.extend([(a, holds), (b, holds)]);
                }
                _ => {}
            }
        }
    }

    fn can_speculate(&self, label: Label, body: &[Statement]) -> bool {
        let (mut cost, mut harmless) = (0, self.speculation != Speculation::None);
        Statement::walk(body, &mut |statement| match statement {
            Statement::Let(value) => {
                cost += 1;
                harmless &= match self.program[*value].expr {
                    // By a constant, it is a product and a shift.
                    Expr::Binary(Binary::Div | Binary::Rem, ..) => {
                        self.ty(*value).is_integer() && self.program.is_total(*value)
                    }
                    Expr::Binary(Binary::Pow | Binary::Atan2 | Binary::Hypot, ..)
                    | Expr::Unary(Unary::Math(_) | Unary::Sqrt, _) => false,
                    expr => expr.is_pure(),
                };
            }
            Statement::Jump(to, arguments) => {
                let wanted =
                    |&a| self.speculation == Speculation::Values || self.ty(a) == Scalar::Bool;
                harmless &= *to == label && arguments.iter().all(wanted);
            }
            Statement::If(..) => cost += 1,
            Statement::Note(_) => {}
            _ => harmless = false,
        });
        harmless && cost <= SPECULATION_LIMIT
    }

    /// Runs all of `body`, and selects the arguments of the jump that it would have taken.
    fn select_between(&mut self, body: Vec<Statement>) -> Vec<Value> {
        let (mut arms, mut results) = (Vec::new(), Vec::new());
        for statement in body {
            match statement {
                Statement::If(test, body) => arms.push((test, self.select_between(body))),
                Statement::Jump(_, arguments) => results = arguments,
                other => self.push(other),
            }
        }
        for (test, arguments) in arms.into_iter().rev() {
            for (result, argument) in results.iter_mut().zip(arguments) {
                *result = self.select(test, argument, *result);
            }
        }
        results
    }
}

/// Replaces each jump to `label` with what `replace` makes of its arguments.
fn redirect(body: &mut [Statement], label: Label, replace: &mut impl FnMut(&[Value]) -> Statement) {
    for statement in body {
        match statement {
            Statement::Jump(to, given) if *to == label => *statement = replace(given),
            Statement::If(_, body)
            | Statement::Block { body, .. }
            | Statement::Loop { body, .. } => {
                redirect(body, label, replace);
            }
            _ => {}
        }
    }
}
