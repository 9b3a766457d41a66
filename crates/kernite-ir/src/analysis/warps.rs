//! What the lanes of a warp have in common, though they compute it from their own ids.

use super::linear::Linear;
use crate::{Binary, Expr, Id, Input, Program, Scalar, Statement, Value, WARP};

/// Indices that are made in more steps are given up.
const MAX_DEPTH: usize = 8;

fn group_size(program: &Program) -> Option<[i128; 3]> {
    let [x, y, z] = [0, 1, 2].map(|dim| program.fixed(Input::GroupSize(dim)).map(i128::from));
    Some([x?, y?, z?])
}

/// Whether the lanes of a warp may lie at different positions along `dim`.
pub(super) fn span(program: &Program, dim: u8) -> bool {
    group_size(program).is_none_or(|group| {
        let stride: i128 = group[..dim.into()].iter().product();
        group[usize::from(dim)] > 1 && stride % WARP as i128 != 0
    })
}

/// The values, such as `id / 32` or `id - id % 32`, that drop all by which the lanes differ.
pub(super) fn shared(program: &Program) -> Vec<Value> {
    let Some(size) = group_size(program) else { return Vec::new() };
    let groups = Groups { program, size };
    let is_multiple = |value| program.constant(value).is_some_and(|it| it % WARP as u64 == 0);
    let is_lane_of = |value: Value, index| match program[value].expr {
        Expr::Binary(Binary::Rem, a, by) => a == index && is_multiple(by),
        Expr::Binary(Binary::And, a, mask) => {
            a == index && program.constant(mask).is_some_and(|mask| !mask % WARP as u64 == 0)
        }
        _ => false,
    };
    let mut shared = Vec::new();
    Statement::walk(&program.body, &mut |statement| {
        let Statement::Let(value) = *statement else { return };
        let (Expr::Binary(op, index, by) | Expr::Exact(op, index, by)) = program[value].expr else {
            return;
        };
        let ty = program[value].ty;
        let drops_lane = match op {
            _ if !ty.is_integer() => false,
            Binary::Div | Binary::And => is_multiple(by),
            Binary::Shr => program
                .constant(by)
                .is_some_and(|by| by % u64::from(ty.bits()) >= WARP.ilog2().into()),
            Binary::Sub => is_lane_of(by, index),
            _ => false,
        };
        // A signed quotient rounds towards zero, so below that it steps between other lanes.
        let is_signed = ty.is_signed() && matches!(op, Binary::Div | Binary::Sub);
        let is_safe = |sum: &Linear| !is_signed || groups.is_position(sum, ty);
        if drops_lane
            && groups
                .linear(index, MAX_DEPTH)
                .is_some_and(|sum| groups.is_run(&sum) && is_safe(&sum))
        {
            shared.push(value);
        }
    });
    shared
}

/// The groups of a program that is specialised to their size.
struct Groups<'p> {
    program: &'p Program,
    size: [i128; 3],
}

impl Groups<'_> {
    /// What `sum` is for each item of the first group, without its inputs.
    fn values(&self, sum: &Linear) -> Vec<i128> {
        let [x, y, z] = self.size;
        let of_item = |item: i128| {
            let local = [item % x, item / x % y, item / (x * y)];
            let term = |&(value, factor): &(Value, i128)| match self.program[value].expr {
                Expr::Id(Id::Local(dim) | Id::Global(dim)) => factor * local[usize::from(dim)],
                _ => 0,
            };
            sum.constant + sum.terms.iter().map(term).sum::<i128>()
        };
        (0..x * y * z).map(of_item).collect()
    }

    /// Whether the lanes of each warp have `sum` within one aligned run of [`WARP`] numbers.
    fn is_run(&self, sum: &Linear) -> bool {
        let keeps_alignment = |&(value, factor): &(Value, i128)| match self.program[value].expr {
            Expr::Id(Id::Local(_)) => true,
            Expr::Id(Id::Global(dim)) => factor * self.size[usize::from(dim)] % WARP as i128 == 0,
            _ => factor % WARP as i128 == 0,
        };
        let run = |number: &i128| number.div_euclid(WARP as i128);
        sum.terms.iter().all(keeps_alignment)
            && self
                .values(sum)
                .chunks(WARP)
                .all(|warp| warp.iter().all(|it| run(it) == run(&warp[0])))
    }

    /// Whether `sum` is the same in every group, and never negative as a `ty`.
    fn is_position(&self, sum: &Linear, ty: Scalar) -> bool {
        sum.terms.iter().all(|term| matches!(self.program[term.0].expr, Expr::Id(Id::Local(_))))
            && self.values(sum).iter().all(|it| (0..=ty.range().1).contains(it))
    }

    /// `value` as a sum of multiples of ids and inputs, but for what wrapping adds to a whole warp.
    fn linear(&self, value: Value, depth: usize) -> Option<Linear> {
        let (program, ty) = (self.program, self.program[value].ty);
        let of = |operand| self.linear(operand, depth.checked_sub(1)?);
        let constant = |value| Some(ty.integer(program.constant(value)?));
        match program[value].expr {
            _ if !ty.is_integer() => None,
            Expr::Constant(_) => constant(value).map(Linear::constant),
            Expr::Id(_) | Expr::Input(_) => Some(Linear::of(value)),
            Expr::Cast(a) | Expr::Widen(a) if ty.size() >= 4 => {
                let is_id = matches!(program[a].expr, Expr::Id(_));
                of(a).filter(|sum| is_id || self.is_run(sum))
            }
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match op {
                Binary::Add => of(a)?.combine(1, &of(b)?, 1),
                Binary::Sub => of(a)?.minus(&of(b)?),
                Binary::Mul => of(a)?.scale(constant(b)?),
                Binary::Shl => of(a)?.scale(1 << constant(b)?.rem_euclid(ty.bits().into())),
                _ => None,
            },
            _ => None,
        }
    }
}
