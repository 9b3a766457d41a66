//! Which values and branches are alike in a set of items that run together.

use crate::{Carried, Collective, Expr, InWarp, Label, Party, Program, Space, Statement, Value};

/// The values that may differ between the items of a set, such as a gang or a group.
///
/// A *uniform* value is the same in all items that evaluate it together; a loop's counter stays
/// uniform while items drop out of the loop. A block is *divergent* if items that enter it together
/// may leave it by different jumps or at different times; its results then vary.
#[derive(Clone, Debug)]
pub struct Uniformity {
    varying: Vec<bool>,
    divergent: Vec<bool>,
}

impl Uniformity {
    /// Analyses `program`. `varies` picks the ids, and any loads, that differ within the set even
    /// if their operands do not; private loads, atomics and prefix sums always do.
    pub fn of(program: &Program, varies: impl Fn(Expr) -> bool) -> Self {
        Self::sharing(program, &[], varies)
    }

    /// As [`Self::of`], for a set of items that is known to agree on `shared`.
    pub(crate) fn sharing(
        program: &Program,
        shared: &[Value],
        varies: impl Fn(Expr) -> bool,
    ) -> Self {
        Self::within(Party::Group, program, shared, varies)
    }

    /// As [`Self::sharing`], for items that are known to be of one `party`.
    pub(super) fn within(
        party: Party,
        program: &Program,
        shared: &[Value],
        varies: impl Fn(Expr) -> bool,
    ) -> Self {
        let seed = |expr| match expr {
            Expr::Collective(Collective::Warp(op), ..) if party == Party::Warp => {
                op == InWarp::PrefixSum
            }
            Expr::Load(at) if matches!(program[at.memory].space, Space::Private) => true,
            Expr::Collective(Collective::Reduce(_), ..) => varies(expr),
            Expr::Atomic(..) | Expr::Collective(..) => true,
            _ => varies(expr),
        };
        let mut spread = Spread {
            program,
            shared,
            results: program.block_results(),
            path: Vec::new(),
            changed: true,
            known: Self {
                varying: program.values.iter().map(|value| seed(value.expr)).collect(),
                divergent: vec![false; program.labels],
            },
        };
        while std::mem::take(&mut spread.changed) {
            spread.body(&program.body);
        }
        spread.known
    }

    /// Whether `value` is uniform.
    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varying[value.index()]
    }

    /// Whether the block of this label is divergent.
    pub fn is_divergent(&self, label: Label) -> bool {
        self.divergent[label.index()]
    }
}

enum Enclosing {
    VaryingIf,
    Block(Label),
}

struct Spread<'p> {
    program: &'p Program,
    shared: &'p [Value],
    results: Vec<&'p [Value]>,
    path: Vec<Enclosing>,
    changed: bool,
    known: Uniformity,
}

impl Spread<'_> {
    fn body(&mut self, body: &[Statement]) {
        for statement in body {
            match statement {
                &Statement::Let(value) => match self.program[value].expr {
                    Expr::Collective(Collective::Warp(InWarp::Shuffle(lane)), word, _) => {
                        if !self.known.is_uniform(word) {
                            self.flow(lane, value);
                        }
                    }
                    Expr::Collective(..) => {}
                    expr => expr.operands(|operand| self.flow(operand, value)),
                },
                Statement::If(test, body) if self.known.is_uniform(*test) => self.body(body),
                Statement::If(_, body) => self.within(Enclosing::VaryingIf, body),
                Statement::Block { label, body, .. } => self.within(Enclosing::Block(*label), body),
                Statement::Loop { carried, body } => {
                    carried.iter().for_each(|c| self.flow(c.first, c.value));
                    // Settled here, so that a chain of loops does not cost a sweep for each.
                    loop {
                        self.body(body);
                        let lags = |c: &Carried| {
                            self.known.is_uniform(c.value) && !self.known.is_uniform(c.next)
                        };
                        if !carried.iter().any(lags) {
                            break;
                        }
                        carried.iter().for_each(|c| self.flow(c.next, c.value));
                    }
                }
                Statement::Jump(label, arguments) => self.jump(*label, arguments),
                Statement::Routine(_, body) => self.body(body),
                _ => {}
            }
        }
    }

    fn within(&mut self, enclosing: Enclosing, body: &[Statement]) {
        self.path.push(enclosing);
        self.body(body);
        self.path.pop();
    }

    fn jump(&mut self, label: Label, arguments: &[Value]) {
        let inside = |e: &&Enclosing| !matches!(e, Enclosing::Block(open) if *open == label);
        let partial = self.path.iter().rev().take_while(inside).any(|enclosing| match enclosing {
            Enclosing::VaryingIf => true,
            Enclosing::Block(inner) => self.known.is_divergent(*inner),
        });
        if partial && !self.known.is_divergent(label) {
            self.known.divergent[label.index()] = true;
            self.changed = true;
        }
        for (&result, &argument) in self.results[label.index()].iter().zip(arguments) {
            if partial { self.vary(result) } else { self.flow(argument, result) }
        }
    }

    fn flow(&mut self, from: Value, to: Value) {
        if !self.known.is_uniform(from) && !self.shared.contains(&to) {
            self.vary(to);
        }
    }

    fn vary(&mut self, value: Value) {
        self.changed |= !std::mem::replace(&mut self.known.varying[value.index()], true);
    }
}
