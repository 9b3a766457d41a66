//! Branches, loops and the ways out of them.

use super::state::{Exit, Flow, Level, Stop, Translator};
use super::value::{Subject, Value};
use crate::syntax::{Arm, Condition, Expr, Mutability, Pattern};
use kernite_ir as ir;

impl Translator {
    /// The value of `body`, which may also be left early by the exit that it is given.
    pub fn merged(&mut self, body: impl FnOnce(&mut Self, usize) -> Flow<Value>) -> Flow<Value> {
        let (label, exit) = (self.builder().begin_block(), self.exits.len());
        self.exits.push(Exit { label, taken: false, result: None });
        let mut only = self.attempt(|this| body(this, exit))?;
        if self.exits[exit].taken {
            only.take().map(|value| self.attempt(|this| this.leave(exit, value))).transpose()?;
        }
        self.builder().jump(label, Vec::new());
        let result = self.exits.pop().and_then(|exit| exit.result);
        self.builder().end_block().ok_or(Stop::Diverged)?;
        match (only, result) {
            (Some(value), _) => Ok(value),
            (None, Some(result)) => self.load(&result),
            (None, None) => Ok(Value::unit()),
        }
    }

    /// Takes `exit` with `value`.
    pub fn leave(&mut self, exit: usize, value: Value) -> Flow<Value> {
        match self.exits[exit].result.clone() {
            _ if value.is_unit() || !self.builder().is_reachable() => {}
            Some(result) => self.store(&result, value)?,
            None => self.exits[exit].result = Some(self.spill(value, "")?),
        }
        self.exits[exit].taken |= self.code.builder().is_reachable();
        self.code.builder().jump(self.exits[exit].label, Vec::new());
        Err(Stop::Diverged)
    }

    pub fn leave_with(&mut self, exit: usize, value: Option<&Expr>) -> Flow<Value> {
        self.evaluate_optional(value).and_then(|value| self.leave(exit, value))
    }

    /// Runs `body`, which does not come back, in the items in which `test` holds.
    pub fn guard(
        &mut self,
        test: ir::Value,
        body: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<()> {
        self.builder().begin_if(test);
        if self.builder().is_reachable() && self.conditionally(body)?.is_some() {
            return self.fail("this branch must not fall through");
        }
        self.builder().end_if();
        if self.builder().is_reachable() { Ok(()) } else { Err(Stop::Diverged) }
    }

    /// [`Self::attempt`], for code that only some items may run.
    pub fn conditionally<T>(&mut self, body: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        self.nesting += 1;
        let result = self.attempt(body);
        self.nesting -= 1;
        result
    }

    /// `if test { then } else { otherwise }`
    pub fn choose(
        &mut self,
        test: ir::Value,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: Value,
    ) -> Flow<Value> {
        if let Some(holds) = self.code.term(test).bits() {
            return if holds == 1 { then(self) } else { Ok(otherwise) };
        }
        self.merged(|this, exit| {
            this.guard(test, |this| then(this).and_then(|value| this.leave(exit, value)))?;
            Ok(otherwise)
        })
    }

    /// `left && right` if `needed` is true, else `left || right`.
    pub fn lazily(&mut self, left: &Expr, right: &Expr, needed: bool) -> Flow<Value> {
        let left = self.evaluate_scalar(left)?;
        let test = if needed { left } else { (!self.code.term(left)).value };
        let settled = self.code.truth(!needed).into();
        self.choose(test, |this| this.evaluate_scalar(right).map(Value::Scalar), settled)
    }

    pub fn if_else(
        &mut self,
        conditions: &[Condition],
        then: &Expr,
        otherwise: Option<&Expr>,
    ) -> Flow<Value> {
        self.merged(|this, exit| {
            match conditions {
                [Condition::Holds(test)] => {
                    let test = this.evaluate_scalar(test)?;
                    // What the library chooses by a constant need not have one type.
                    if let (Some(holds), true) = (this.code.term(test).bits(), this.is_in_library())
                    {
                        return this.evaluate_optional(if holds == 1 {
                            Some(then)
                        } else {
                            otherwise
                        });
                    }
                    this.guard(test, |this| this.leave_with(exit, Some(then)))?;
                }
                [Condition::Matches(pattern, value)] => {
                    let subject = this.locate(value, Mutability::Shared)?;
                    this.arm(pattern, &subject, &[], then, exit)?;
                }
                _ => this.provided(|this, skip| {
                    this.require(conditions, skip).and_then(|()| this.leave_with(exit, Some(then)))
                })?,
            }
            this.conditionally(|this| this.evaluate_optional(otherwise))?.ok_or(Stop::Diverged)
        })
    }

    pub fn match_arms(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Flow<Value> {
        let subject = self.locate(scrutinee, Mutability::Shared)?;
        let mut possible = Vec::new();
        for arm in arms {
            if self.can_match(&arm.pattern, &subject)? {
                possible.push(arm);
            }
        }
        let Some((last, arms)) = possible.split_last() else { return self.unreachable() };
        self.merged(|this, exit| {
            for arm in arms {
                // A guard is tried again with the bindings of each alternative.
                let alternatives = match &arm.pattern {
                    Pattern::Or(alternatives) if !arm.guard.is_empty() => alternatives,
                    pattern => std::slice::from_ref(pattern),
                };
                for pattern in alternatives {
                    this.arm(pattern, &subject, arm.guard, &arm.body, exit)?;
                }
            }
            // rustc has shown that whatever gets past the others matches the last arm.
            let last = |this: &mut Self| {
                this.bind(&last.pattern, subject).and_then(|()| this.evaluate(&last.body))
            };
            if arms.is_empty() {
                last(this)
            } else {
                this.conditionally(last)?.ok_or(Stop::Diverged)
            }
        })
    }

    /// Ends a path that rustc, or the variants that have been made, show no item to take.
    pub fn unreachable<T>(&mut self) -> Flow<T> {
        self.code.forbid(self.code.truth(true), "internal error: entered unreachable code");
        Err(Stop::Diverged)
    }

    pub fn labelled(&mut self, body: &Expr) -> Flow<Value> {
        self.merged(|this, exit| this.within(Level { exit, round: None }, body))
    }

    pub fn while_loop(&mut self, conditions: &[Condition], body: &Expr) -> Flow<Value> {
        self.merged(|this, exit| {
            this.repeat(&[], |this, _| {
                this.round(exit, |this| this.require(conditions, exit), body).map(|()| Vec::new())
            })
        })
    }

    /// One round of the loop with this exit: `start`, then `body`.
    pub fn round(
        &mut self,
        exit: usize,
        start: impl FnOnce(&mut Self) -> Flow<()>,
        body: &Expr,
    ) -> Flow<()> {
        start(self)?;
        let round = self.builder().begin_block();
        self.attempt(|this| this.within(Level { exit, round: Some(round) }, body))?;
        self.builder().jump(round, Vec::new());
        self.builder().end_block().map(drop).ok_or(Stop::Diverged)
    }

    pub fn next_round(&mut self, level: usize) -> Flow<Value> {
        let Some(round) = self.frame().levels[level].round else {
            return self.fail("only a loop can be continued");
        };
        self.builder().jump(round, Vec::new());
        Err(Stop::Diverged)
    }

    /// Takes `exit`, with no value, in the items in which `test` holds.
    pub fn leave_if(&mut self, test: ir::Value, exit: usize) -> Flow<()> {
        self.guard(test, |this| this.leave(exit, Value::unit()))
    }

    fn within(&mut self, level: Level, body: &Expr) -> Flow<Value> {
        self.frame().levels.push(level);
        let result = self.evaluate(body);
        self.frame().levels.pop();
        result
    }

    /// Takes `exit` with the value of `body` in the items in which the pattern and the guard hold.
    fn arm(
        &mut self,
        pattern: &Pattern,
        subject: &Subject,
        guard: &[Condition],
        body: &Expr,
        exit: usize,
    ) -> Flow<()> {
        let matches = self.test(pattern, subject)?;
        if guard.is_empty() {
            return self.guard(matches, |this| {
                this.bind(pattern, subject.clone()).and_then(|()| this.leave_with(exit, Some(body)))
            });
        }
        self.provided(|this, skip| {
            this.leave_if((!this.code.term(matches)).value, skip)?;
            this.bind(pattern, subject.clone())?;
            this.require(guard, skip)?;
            this.leave_with(exit, Some(body))
        })
    }

    /// Runs `body`, which comes back only by the exit that it is given.
    fn provided(&mut self, body: impl FnOnce(&mut Self, usize) -> Flow<Value>) -> Flow<()> {
        self.merged(|this, skip| this.conditionally(|this| body(this, skip))?.ok_or(Stop::Diverged))
            .map(drop)
    }

    /// Takes `exit` unless all conditions hold, and binds their patterns.
    fn require(&mut self, conditions: &[Condition], exit: usize) -> Flow<()> {
        conditions.iter().try_for_each(|condition| match condition {
            Condition::Holds(test) => {
                let test = self.evaluate_scalar(test)?;
                self.leave_if((!self.code.term(test)).value, exit)
            }
            Condition::Matches(pattern, value) => {
                let subject = self.locate(value, Mutability::Shared)?;
                let matches = self.test(pattern, &subject)?;
                self.leave_if((!self.code.term(matches)).value, exit)?;
                self.bind(pattern, subject)
            }
        })
    }
}
