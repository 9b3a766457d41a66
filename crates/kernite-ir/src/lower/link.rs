//! Calls become jumps within a loop that holds both the callers and the routines.
//!
//! No backend then needs calls of its own, and no driver can inline them again. Nothing recurses,
//! so each routine has one variable for the place to which it returns. Items go round the loop at
//! their own pace, so it never holds a barrier: the code between two barriers gets its own.

use super::resume::{Resumable, dispatch, set};
use crate::rewrite::{Copier, Pass};
use crate::{Label, Program, Scalar, Statement};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn link(program: &Program) -> Program {
    let routine = |statement| match statement {
        &Statement::Routine(label, ref body) => Some((label, &body[..])),
        _ => None,
    };
    let routines: BTreeMap<_, _> = program.body.iter().filter_map(routine).collect();
    if routines.is_empty() {
        return program.clone();
    }
    let body = program.body.iter().filter(|statement| routine(statement).is_none());
    let (body, mut copy) = (Vec::from_iter(body.cloned()), Copier::new(program));
    Link { routines, uses: program.uses() }.body(&mut copy, &body);
    copy.builder.finish()
}

fn is_call(statement: &Statement) -> bool {
    matches!(statement, Statement::Call(_))
}

struct Link<'p> {
    routines: BTreeMap<Label, &'p [Statement]>,
    uses: Vec<u32>,
}

impl Pass for Link<'_> {
    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        let program = copy.source;
        let waits = |statement: &Statement| statement.contains(&|s| program.is_barrier(s));
        let calls = |statement: &Statement| statement.contains(&is_call);
        for run in body.chunk_by(|a, b| !waits(a) && !waits(b)) {
            match (run.iter().position(calls), run.iter().rposition(calls)) {
                // Calls that all lie in one statement leave that as it is.
                (Some(first), Some(last)) if first < last || is_call(&run[first]) => {
                    copy.body(&mut (), &run[..first]);
                    self.callers(copy, &run[first..=last]);
                    copy.body(&mut (), &run[last + 1..]);
                }
                _ => copy.body(self, run),
            }
        }
    }
}

impl Link<'_> {
    fn callers(&self, copy: &mut Copier, callers: &[Statement]) {
        if !copy.builder.is_reachable() {
            return;
        }
        let mut code = Resumable::new(copy, &self.uses, is_call);
        let (state, callees) = (code.state, self.reachable(callers));
        // A routine's entry takes the number before those of its own calls.
        let (mut entries, mut bodies) = (vec![0], vec![callers]);
        for callee in &callees {
            entries.push(entries[entries.len() - 1] + code.count(bodies[bodies.len() - 1]) + 1);
            bodies.push(self.routines[callee]);
        }
        let returns: Vec<_> =
            callees.iter().map(|_| copy.builder.variable("caller", Scalar::I32)).collect();

        let done = copy.builder.begin_block();
        copy.builder.begin_loop(&[]);
        let again = copy.builder.begin_block();
        dispatch(copy, state, &entries, 0..bodies.len(), &mut |copy, part| {
            code.stops = entries[part];
            code.body(copy, bodies[part], &mut |b, call, stop| {
                let Statement::Call(label) = call else { unreachable!("only calls stop") };
                let callee = callees.partition_point(|callee| callee < label);
                set(b, returns[callee], stop);
                set(b, state, entries[callee + 1]);
                b.jump(again, Vec::new());
            });
            let b = &mut copy.builder;
            if let Some(routine) = part.checked_sub(1) {
                let caller = b.read(returns[routine]);
                b.write(state, caller);
            }
            b.jump(if part == 0 { done } else { again }, Vec::new());
        });
        copy.builder.end_block();
        copy.builder.end_loop(&[]);
        copy.builder.end_block();
        code.recall(copy, callers);
    }

    /// The routines that `callers` may lead to, in order.
    fn reachable(&self, callers: &[Statement]) -> Vec<Label> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![callers]);
        while let Some(body) = pending.pop() {
            Statement::walk(body, &mut |statement| {
                if let Statement::Call(label) = *statement
                    && found.insert(label)
                {
                    pending.push(self.routines[&label]);
                }
            });
        }
        found.into_iter().collect()
    }
}
