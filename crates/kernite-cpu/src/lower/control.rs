//! Lowers statements.
//!
//! Where all active lanes go the same way, control flow is ordinary branches. Where they may part,
//! those that jump write their results into the block's variables under the mask and become idle,
//! and control moves on to the nearest place at which other lanes wait. A lane that has left a loop
//! never reads what the loop carries, so carried values need no mask.

use super::bundle::Bundle;
use super::lowering::{Exit, Lowering};
use super::site::Site;
use crate::machine::{Class, General, Label, Op, Reg, Scope, Word};
use kernite_ir::{Carried, Scalar, Statement, Value, Variability};
use std::collections::{HashMap, HashSet};

impl Lowering<'_> {
    /// Lowers `body`, after which other lanes wait at `end`.
    pub(super) fn until(&mut self, end: Label, body: &[Statement]) {
        self.waiting.push(end);
        self.scoped(Scope::Plain, body);
        self.waiting.pop();
        self.code.effect(Op::Label(end), &[]);
    }

    fn scoped(&mut self, scope: Scope, body: &[Statement]) {
        self.code.open(scope);
        self.body(body);
        self.code.close();
    }

    fn body(&mut self, body: &[Statement]) {
        let (bundles, mut bundled) =
            (Bundle::all(self.program, self.divergence, body), HashMap::new());
        for bundle in &bundles {
            bundled.extend(bundle.members.iter().map(|member| (member.position, bundle)));
        }
        for (position, statement) in body.iter().enumerate() {
            match statement {
                _ if let Some(bundle) = bundled.get(&position) => {
                    if position == bundle.position() {
                        self.bundle(bundle);
                    }
                }
                Statement::Let(value) => self.registers[value.index()] = self.expression(*value),
                Statement::Store(at, value, _) => self.store(*at, *value),
                Statement::If(test, body) => self.branch(*test, body),
                Statement::Block { label, results, body } => self.block(*label, results, body),
                Statement::Loop { carried, body } => self.repeat(carried, body),
                Statement::Jump(label, arguments) => self.jump(*label, arguments),
                Statement::Fault(message, arguments) => {
                    self.leave_operands(arguments, false);
                    self.set_word(Word::X, self.x);
                    self.stop_at(Site::Fault(*message), Op::Exit);
                }
                Statement::Print(message, arguments) => {
                    self.leave_operands(arguments, false);
                    self.callout(Site::Print(*message), self.mask);
                }
                Statement::Barrier(_) if self.converges => {
                    self.code.effect(Op::Suspend(Word::Ring), &[]);
                }
                Statement::Barrier(place) => {
                    self.stop_at(Site::Barrier(*place, None), Op::Suspend(Word::Next));
                }
                Statement::WarpBarrier(place) => {
                    self.stop_at(Site::WarpBarrier(*place, None), Op::Suspend(Word::Next));
                }
                Statement::Routine(..) | Statement::Call(_) => {
                    unreachable!("the program is linked")
                }
                Statement::Note(_) => {}
            }
        }
    }

    fn branch(&mut self, test: Value, body: &[Statement]) {
        let (entered, uniform, label) = (self.mask, self.is_uniform(test), self.code.label());
        let mut taken = self.register(test);
        if !uniform {
            taken = self.active(taken);
            self.mask = taken;
        }
        // With its exit out of line, a round of a loop takes one jump instead of two.
        if Statement::always_faults(body) || uniform && self.only_ends_loop(body) {
            self.seldom(taken, |this| this.body(body));
            self.mask = entered;
        } else if uniform {
            self.code.branch_if(taken, false, label);
            self.scoped(Scope::Plain, body);
            self.code.effect(Op::Label(label), &[]);
            self.mask = entered;
        } else {
            let (rest, after) =
                (self.code.general(General::Xor, entered, taken), self.code.label());
            self.code.branch_if(taken, false, label);
            self.until(after, body);
            self.resume(rest);
            self.code.effect(Op::Label(label), &[]);
        }
    }

    fn only_ends_loop(&self, body: &[Statement]) -> bool {
        let is_outside = |exit: &Exit| exit.loops < self.loops;
        matches!(body, [Statement::Jump(to, _)] if self.exits[to.index()].as_ref().is_some_and(is_outside))
    }

    /// Emits code, out of line, that runs if `condition` is not zero.
    pub(super) fn seldom(&mut self, condition: Reg, emit: impl FnOnce(&mut Self)) {
        let (start, back) = (self.code.label(), self.code.label());
        self.code.branch_if(condition, true, start);
        self.code.open(Scope::Cold);
        self.code.effect(Op::Label(start), &[]);
        emit(self);
        self.code.effect(Op::Jump(back), &[]);
        self.code.close();
        self.code.effect(Op::Label(back), &[]);
    }

    /// Goes on with the lanes of `mask`, or with those that wait if it is empty.
    fn resume(&mut self, mask: Reg) {
        self.mask = mask;
        self.code.branch_if(mask, false, self.waiting[self.waiting.len() - 1]);
    }

    /// Whether some lanes may leave `body` for a block around it while others stay.
    fn loses_lanes(&self, body: &[Statement]) -> bool {
        Statement::any(body, &|statement| match *statement {
            Statement::Jump(to, _) => {
                self.exits[to.index()].is_some() && self.divergence.is_divergent(to)
            }
            _ => false,
        })
    }

    fn block(&mut self, label: kernite_ir::Label, results: &[Value], body: &[Statement]) {
        let (entered, end) = (self.mask, self.code.label());
        let arrived = self.loses_lanes(body).then(|| self.code.variable(Class::General));
        for &result in results {
            let classes = self.classes(result).into_iter();
            self.registers[result.index()] = classes.map(|c| self.code.variable(c)).collect();
        }
        let is_divergent = self.divergence.is_divergent(label);
        let defaults = match is_divergent {
            true => defaults(label, results.len(), body),
            false => vec![None; results.len()],
        };
        self.exits[label.index()] = Some(Exit {
            end,
            results: results.iter().copied().zip(defaults.iter().copied()).collect(),
            arrived,
            loops: self.loops,
        });
        if is_divergent {
            let none = self.code.immediate(0);
            arrived.into_iter().for_each(|arrived| self.code.assign(arrived, Op::Move, &[none]));
            let started = results.iter().zip(defaults).map(|(&it, first)| self.start(it, first));
            let lent = Vec::from_iter(started.flatten());
            self.until(end, body);
            lent.into_iter().rev().for_each(|(value, own)| self.registers[value.index()] = own);
            self.mask = entered;
            arrived.into_iter().for_each(|arrived| self.resume(arrived));
        } else {
            self.scoped(Scope::Plain, body);
            self.code.effect(Op::Label(end), &[]);
            self.mask = arrived.unwrap_or(entered);
        }
        self.exits[label.index()] = None;
    }

    /// Starts the variables of a `result`, of which each jump writes only some lanes.
    ///
    /// They hold its `default` for as long as a lane is active, so they stand in for that, whose own
    /// registers are given back. Nothing is then copied for state that a round leaves as it is.
    fn start(&mut self, result: Value, default: Option<Value>) -> Option<(Value, Vec<Reg>)> {
        let variables = self.registers[result.index()].clone();
        // A mask may have no bits beyond the gang's lanes.
        let empty = (self.ty(result) == Scalar::Bool).then(|| vec![self.code.immediate(0)]);
        let Some(first) = default.map(|default| self.as_merged(default, result)).or(empty) else {
            variables.into_iter().for_each(|variable| self.code.assign(variable, Op::Declare, &[]));
            return None;
        };
        for (&variable, first) in variables.iter().zip(first) {
            self.code.assign(variable, Op::Move, &[first]);
        }
        // A `bool` may become the mask, which must not change during a jump.
        let default = default.filter(|&default| {
            self.divergence.get(default) == Variability::Varying && self.ty(default) != Scalar::Bool
        })?;
        Some((default, std::mem::replace(&mut self.registers[default.index()], variables)))
    }

    /// Copies those of `values` that would be overwritten before they are read, if each were
    /// assigned to its variable in turn.
    fn read_ahead(&mut self, variables: &[Reg], values: &mut [Reg]) {
        for (position, value) in values.iter_mut().enumerate() {
            if variables[..position].contains(value) {
                *value = self.code.read(Op::Move, &[*value]);
            }
        }
    }

    fn jump(&mut self, label: kernite_ir::Label, arguments: &[Value]) {
        let exit = self.exits[label.index()].clone().expect("a jump is in its block");
        let divergent = self.divergence.is_divergent(label);
        let (mut variables, mut values, mut lanes) = (Vec::new(), Vec::new(), Vec::new());
        for (&(result, default), &argument) in exit.results.iter().zip(arguments) {
            if default != Some(argument) {
                let (ty, own) = (self.ty(result), self.as_merged(argument, result));
                let masks = self.split(ty, self.mask).into_iter().take(own.len());
                lanes.extend(masks.map(|mask| (ty, mask)));
                variables.extend(&self.registers[result.index()]);
                values.extend(own);
            }
        }
        self.read_ahead(&variables, &mut values);
        for ((variable, value), (ty, mask)) in variables.into_iter().zip(values).zip(lanes) {
            if !divergent {
                self.code.assign(variable, Op::Move, &[value]);
            } else if ty == Scalar::Bool {
                let differences = self.code.read(Op::General(General::Xor), &[variable, value]);
                let changes = self.code.general(General::And, differences, mask);
                self.code.assign(variable, Op::General(General::Xor), &[variable, changes]);
            } else {
                self.blend_into(ty, variable, mask, value);
            }
        }
        match exit.arrived {
            Some(arrived) if divergent => {
                self.code.assign(arrived, Op::General(General::Or), &[arrived, self.mask]);
            }
            Some(arrived) => self.code.assign(arrived, Op::Move, &[self.mask]),
            None => {}
        }
        let next = if divergent { self.waiting[self.waiting.len() - 1] } else { exit.end };
        self.code.effect(Op::Jump(next), &[]);
    }

    fn repeat(&mut self, carried: &[Carried], body: &[Statement]) {
        let mut variables = Vec::new();
        for carried in carried {
            let first = self.as_merged(carried.first, carried.value);
            let own = self.map(&first, |this, first| this.code.loop_variable(first));
            variables.extend(&own);
            self.registers[carried.value.index()] = own;
        }
        let shrinks = self.loses_lanes(body);
        if shrinks {
            self.mask = self.code.loop_variable(self.mask);
            variables.push(self.mask);
        }
        let again = self.code.label();
        self.code.open(Scope::Loop);
        self.code.effect(Op::Label(again), &[]);
        self.loops += 1;
        self.body(body);
        self.loops -= 1;

        let mut next: Vec<_> =
            carried.iter().flat_map(|c| self.as_merged(c.next, c.value)).collect();
        next.extend(shrinks.then_some(self.mask));
        self.read_ahead(&variables, &mut next);
        for (variable, next) in variables.into_iter().zip(next) {
            self.code.assign(variable, Op::Move, &[next]);
        }
        self.code.effect(Op::Jump(again), &[]);
        self.code.close();
    }
}

/// For each of the `count` results of a block, the value from outside that most jumps give it.
fn defaults(label: kernite_ir::Label, count: usize, body: &[Statement]) -> Vec<Option<Value>> {
    let (mut inner, mut jumps) = (HashSet::<Value>::new(), Vec::new());
    Statement::walk(body, &mut |statement| match statement {
        Statement::Jump(to, arguments) if *to == label => jumps.push(arguments),
        Statement::Loop { carried, .. } => inner.extend(carried.iter().map(|c| c.value)),
        _ => inner.extend(statement.defined()),
    });
    let commonest = |position: usize| {
        let mut given = Vec::from_iter(jumps.iter().map(|arguments| arguments[position]));
        given.retain(|value| !inner.contains(value));
        given.sort_unstable();
        given.chunk_by(Value::eq).max_by_key(|run| run.len()).map(|run| run[0])
    };
    (0..count).map(commonest).collect()
}
