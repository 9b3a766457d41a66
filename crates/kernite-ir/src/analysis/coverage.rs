//! Which fields a launch overwrites whole, so that their old contents need not travel.
//!
//! A field is overwritten if nothing reads it and every item stores to its own equal share, in the
//! order of the range. Faults are ignored: nothing is downloaded after one.

use super::facts::{Fact, Facts};
use super::interval::Interval;
use super::usage::Usage;
use crate::{Binary, Expr, Id, Launch, Program, Scalar, Space, Statement, Value};
use std::collections::BTreeSet;

/// Larger shares are not examined.
const MAX_SHARE: usize = 4096;
/// The deepest index expression that is followed.
const DEPTH: u8 = 12;

/// Scalars that every item has stored to, each a field and an offset in the item's share.
type Stored = BTreeSet<(usize, usize)>;

/// Whether `launch` overwrites each field whole.
pub(crate) fn overwritten(
    program: &Program,
    usage: &Usage,
    launch: &Launch,
    facts: &Facts,
) -> Vec<bool> {
    let items = launch.size.iter().try_fold(1, |items: usize, &size| items.checked_mul(size));
    let share = |((field, len), access): ((&crate::Field, &usize), &crate::Access)| {
        let elements = items.filter(|&items| len.is_multiple_of(items)).map(|items| len / items)?;
        Some(elements * field.element.size())
            .filter(|&bytes| access.written && !access.read && bytes <= MAX_SHARE)
    };
    let shares: Vec<_> =
        program.fields.iter().zip(&launch.lens).zip(&usage.fields).map(share).collect();
    if shares.iter().all(Option::is_none) {
        return vec![false; shares.len()];
    }
    let mut walk = Walk { program, launch, facts, shares, arrivals: vec![None; program.labels] };
    let stored = walk.body(&program.body, Stored::new()).unwrap_or_default();
    let covered = |(position, (field, share)): (usize, (&crate::Field, &Option<usize>))| {
        let Some(share) = share.filter(|&share| share > 0) else { return false };
        let mut covered = true;
        for start in (0..share).step_by(field.element.size()) {
            field.element.each_scalar(start, &mut |offset, _| {
                covered &= stored.contains(&(position, offset))
            });
        }
        covered
    };
    program.fields.iter().zip(&walk.shares).enumerate().map(covered).collect()
}

struct Walk<'p> {
    program: &'p Program,
    launch: &'p Launch,
    facts: &'p Facts,
    /// The bytes of each candidate field that fall to one item.
    shares: Vec<Option<usize>>,
    arrivals: Vec<Option<Stored>>,
}

impl Walk<'_> {
    /// What has been stored at the end of `body`, if that is reachable.
    fn body(&mut self, body: &[Statement], mut stored: Stored) -> Option<Stored> {
        for statement in body {
            match statement {
                Statement::Store(at, value, _) => {
                    if let Space::Field(field) = self.program[at.memory].space {
                        let offset = self.offset_in_share(field, at.index, self.program[*value].ty);
                        stored.extend(offset.map(|offset| (field, offset)));
                    }
                }
                Statement::If(test, body) => {
                    let holds = self.facts.holds(*test);
                    if !holds.contains(Fact::NEVER_TAKEN) {
                        self.body(body, stored.clone());
                        if holds.contains(Fact::ALWAYS_TAKEN) {
                            return None;
                        }
                    }
                }
                Statement::Block { label, body, .. } => {
                    self.body(body, stored);
                    stored = self.arrivals[label.index()].take()?;
                }
                Statement::Loop { body, .. } => return self.body(body, stored).and(None),
                Statement::Jump(label, _) => {
                    let arrivals = &mut self.arrivals[label.index()];
                    *arrivals = Some(
                        arrivals.take().map_or_else(|| stored.clone(), |other| &other & &stored),
                    );
                    return None;
                }
                Statement::Fault(..) => return None,
                _ => {}
            }
        }
        Some(stored)
    }

    fn offset_in_share(&self, field: usize, index: Value, ty: Scalar) -> Option<usize> {
        let mut stride = self.shares[field]? as i128;
        let [offset, steps @ ..] = self.affine(index, DEPTH)?.map(|term| term * ty.size() as i128);
        for (step, size) in steps.into_iter().zip(self.launch.size) {
            if size > 1 && step != stride {
                return None;
            }
            stride *= size as i128;
        }
        offset.try_into().ok()
    }

    /// `value` as a constant plus a multiple of each global id.
    fn affine(&self, value: Value, depth: u8) -> Option<[i128; 4]> {
        let ty = Some(self.program[value].ty).filter(|ty| ty.is_integer())?;
        let operand = |a| self.affine(a, depth.checked_sub(1)?);
        let scale = |a: [i128; 4], by: i128| a.map(|term| term.saturating_mul(by));
        let terms = match self.program[value].expr {
            Expr::Constant(bits) => [ty.integer(bits), 0, 0, 0],
            Expr::Input(input) => [ty.integer(self.launch.inputs[input]), 0, 0, 0],
            Expr::Id(Id::Global(dim)) => {
                std::array::from_fn(|i| (i == usize::from(dim) + 1).into())
            }
            Expr::Cast(a) => operand(a)?,
            Expr::Binary(op, a, b) => match (op, operand(a)?, operand(b)?) {
                (Binary::Add, a, b) => std::array::from_fn(|i| a[i] + b[i]),
                (Binary::Sub, a, b) => std::array::from_fn(|i| a[i] - b[i]),
                (Binary::Mul, a, [by, 0, 0, 0]) | (Binary::Mul, [by, 0, 0, 0], a) => scale(a, by),
                _ => return None,
            },
            _ => return None,
        };
        let mut span = Interval::at(terms[0]);
        for (&step, size) in terms[1..].iter().zip(self.launch.size) {
            let reach = Some(step)
                .filter(|step| step.unsigned_abs() <= u64::MAX.into())?
                .checked_mul(size as i128 - 1)?;
            span = Interval::new(
                span.low.checked_add(reach.min(0))?,
                span.high.checked_add(reach.max(0))?,
            );
        }
        span.is_within(Interval::of(ty)).then_some(terms)
    }
}
