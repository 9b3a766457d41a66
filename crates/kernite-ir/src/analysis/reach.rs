//! Which indices each access takes in one launch.

use super::knowledge::Knowledge;
use super::prover;
use crate::{Expr, Launch, Program, Statement, Uniformity, Value};
use std::collections::HashMap;

/// The deepest index expression that is followed.
const DEPTH: u8 = 10;

/// The indices of one access, in all items.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub low: f64,
    pub high: f64,
    /// The most different ones, unless they come from memory.
    pub distinct: Option<f64>,
}

/// The reach of each access that some item may get to, by its statement's address.
pub(crate) fn reaches(program: &Program, launch: &Launch) -> HashMap<*const Statement, Reach> {
    let by_data = Uniformity::of(program, |expr| matches!(expr, Expr::Load(_)));
    let mut reaches = HashMap::<_, Reach>::new();
    prover::watch(program, launch, &mut |statement, known| {
        let Some((at, _)) = program.access(statement) else { return };
        let interval = known.interval(at.index);
        let (low, high) = (interval.low as f64, interval.high as f64);
        let distinct =
            by_data.is_uniform(at.index).then(|| distinct(program, known, at.index, DEPTH));
        // Some loops are followed round by round.
        let join = |earlier: &mut Reach| {
            let distinct = earlier.distinct.zip(distinct).map(|(a, b)| a + b);
            *earlier = Reach { low: earlier.low.min(low), high: earlier.high.max(high), distinct };
        };
        let own = Reach { low, high, distinct };
        reaches.entry(std::ptr::from_ref(statement)).and_modify(join).or_insert(own);
    });
    reaches
}

/// The most values that `value` takes.
fn distinct(program: &Program, known: &mut Knowledge, value: Value, depth: u8) -> f64 {
    let (interval, expr) = (known.interval(value), program[value].expr);
    let width = (interval.high - interval.low + 1) as f64;
    if depth == 0 || width == 1.0 || expr.is_ambient() || !expr.is_pure() {
        return width;
    }
    let mut product = 1.0;
    expr.operands(|operand| product *= distinct(program, known, operand, depth - 1));
    width.min(product)
}
