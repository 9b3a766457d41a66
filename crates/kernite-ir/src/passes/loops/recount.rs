//! Counts from zero in a loop such as `for k in i * 8..(i + 1) * 8`, whose ends differ between items
//! while its length is a constant. All items are then seen to leave it together.

use crate::rewrite::{Copier, Pass};
use crate::{Binary, Carried, Compare, Expr, Program, Scalar, Statement, Value};

/// Less than this from a narrow end, nothing wraps, so the wrapping difference is the true one.
const MAX_DISTANCE: u64 = 1 << 16;

pub(crate) fn count_from_zero(program: &Program) -> Program {
    Copier::new(program).run(&mut Recount)
}

struct Recount;

/// A test that ends a loop once its counter has come as far as a bound.
struct Exit {
    test: Value,
    /// The position of the counter among the carried values.
    counter: usize,
    /// How the counter moves.
    step: (Binary, Value),
    bound: Value,
}

impl Pass for Recount {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let (program, Statement::Loop { carried, body }) = (copy.source, statement) else {
            return copy.statement(self, statement);
        };
        let mut exits = body.iter().filter_map(|statement| Exit::of(program, carried, statement));
        let found = exits.find_map(|exit| Some((exit.distance(copy, carried)?, exit)));
        let Some((distance, Exit { test, counter, step: (op, step), bound })) = found else {
            return copy.statement(self, statement);
        };
        let mut first = copy.values(carried.iter().map(|c| c.first));
        let start = std::mem::replace(&mut first[counter], copy.builder.constant(Scalar::I32, 0));
        let mut state = copy.builder.begin_loop(&first);
        let count = state[counter];
        state[counter] = copy.builder.exact(Binary::Add, start, count);
        copy.bind_all(carried.iter().map(|c| c.value), &state);

        let is_over = program[test].expr.map(|side| if side == bound { distance } else { count });
        let is_over = copy.builder.emit(Scalar::Bool, is_over);
        copy.bind(test, is_over);
        let rest = body.iter().filter(|it| !matches!(it, Statement::Let(value) if *value == test));
        copy.body(self, &Vec::from_iter(rest.cloned()));

        let (mut next, step) = (copy.next(carried), copy.value(step));
        if let Some(own) = next.get_mut(counter) {
            *own = copy.builder.exact(op, count, step);
        }
        copy.builder.end_loop(&next);
    }
}

impl Exit {
    fn of(program: &Program, carried: &[Carried], statement: &Statement) -> Option<Self> {
        let Statement::If(test, _) = *statement else { return None };
        let Expr::Compare(Compare::Le | Compare::Lt, low, high) = program[test].expr else {
            return None;
        };
        carried.iter().enumerate().find_map(|(counter, own)| {
            let Expr::Exact(op, from, step) = program[own.next].expr else { return None };
            let bound = match op {
                Binary::Add if high == own.value => low,
                Binary::Sub if low == own.value => high,
                _ => return None,
            };
            let is_steady =
                from == own.value && (1..MAX_DISTANCE).contains(&program.constant(step)?);
            // What is older than the loop's values does not change in it.
            let is_fixed = carried.iter().all(|c| bound < c.value);
            // The counter may be narrow only in the rounds that pass the test.
            let is_narrow =
                [own.first, bound].iter().any(|&end| matches!(program[end].expr, Expr::Exact(..)));
            (is_steady && is_fixed && is_narrow).then_some(Self {
                test,
                counter,
                step: (op, step),
                bound,
            })
        })
    }

    /// The constant from the counter's start to the bound, unless the start is one too.
    fn distance(&self, copy: &mut Copier, carried: &[Carried]) -> Option<Value> {
        let [start, bound] = [carried[self.counter].first, self.bound].map(|it| copy.value(it));
        let distance = copy.builder.binary(Binary::Sub, bound, start);
        let program = copy.builder.program();
        let is_short = (program.constant(distance)? as i64).unsigned_abs() < MAX_DISTANCE;
        (is_short && program.constant(start).is_none()).then_some(distance)
    }
}
