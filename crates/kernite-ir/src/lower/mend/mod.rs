//! Gives `f32`s Rust's bits on a device that flushes subnormals, or divides and takes roots loosely.
//!
//! Flushing changes nothing as long as no operand and no result is subnormal. So each *stretch* of
//! arithmetic without effects runs as it is, and tests those operands that its `bounds` do not
//! cover for being zero or not too small. If one is, the stretch is done again in software. That
//! costs one branch for a whole loop.
//!
//! Quotients and roots are put right where they stand, and what needs no rounding works on `bits`.

mod bits;
mod bounds;
mod fast;
mod quotients;
mod stretch;

use crate::rewrite::{Copier, Pass};
use crate::{Binary, Expr, Program, Scalar, Soft, Statement, Unary, Usage, Value};
use bounds::Bound;

/// How a device's `f32`s fall short of Rust's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flaws {
    /// It may take a subnormal operand or result for zero.
    pub flushes: bool,
    /// Its quotients and roots are only within OpenCL's bounds.
    pub is_loose: bool,
}

impl Flaws {
    /// Those of them that `program` would show.
    pub fn affecting(self, program: &Program) -> Self {
        let usage = Usage::of(program);
        let is_exposed = program.has_strict_math() && usage.f32;
        Self {
            flushes: self.flushes && is_exposed,
            is_loose: self.is_loose && is_exposed && usage.f32_division,
        }
    }

    /// Whether they make `value` cost more.
    pub(crate) fn weigh_on(self, program: &Program, value: Value) -> bool {
        rounded(program, value).is_some() && self.flushes
            || is_quotient(program, value) && self.is_loose
    }
}

pub(crate) fn mend(program: &Program, flaws: Flaws) -> Program {
    let (usage, uses) = (Usage::of(program), program.uses());
    Copier::new(program).run(&mut Mend { flaws, usage, uses })
}

struct Mend {
    flaws: Flaws,
    usage: Usage,
    uses: Vec<u32>,
}

impl Pass for Mend {
    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        let (program, mut rest) = (copy.source, body);
        while self.flaws.flushes
            && let Some(found) = stretch::next(program, rest)
        {
            copy.body(self, &rest[..found.start]);
            stretch::emit(self, copy, &rest[found.clone()]);
            rest = &rest[found.end..];
        }
        copy.body(self, rest);
    }

    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        match *statement {
            Statement::Let(value)
                if let Some(new) = in_place(copy, self.flaws, value, |_| None) =>
            {
                copy.bind(value, new);
            }
            _ => copy.statement(self, statement),
        }
    }
}

/// Copies statements with all their arithmetic in software.
struct Software(Flaws);

impl Pass for Software {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let &Statement::Let(value) = statement else { return copy.statement(self, statement) };
        let new = match rounded(copy.source, value) {
            Some(soft) => {
                let expr = Expr::Soft(soft).map(|operand| copy.value(operand));
                Some(copy.builder.emit(Scalar::F32, expr))
            }
            None => in_place(copy, self.0, value, |_| None),
        };
        match new {
            Some(new) => copy.bind(value, new),
            None => copy.statement(self, statement),
        }
    }
}

/// The copy of `value`, if it needs mending and can have that with no stretch around it.
fn in_place(
    copy: &mut Copier,
    flaws: Flaws,
    value: Value,
    known: impl Fn(Value) -> Option<Bound>,
) -> Option<Value> {
    let program = copy.source;
    let (ty, expr, mut is_normal) = (program[value].ty, program[value].expr, true);
    if !expr.is_pure() {
        return None;
    }
    expr.operands(|operand| {
        let bound = known(operand).unwrap_or_else(|| Bound::of_constant(program, operand));
        is_normal &= program[operand].ty != Scalar::F32 || bound.is_normal();
    });
    let expr = expr.map(|operand| copy.value(operand));
    match expr {
        _ if is_quotient(program, value) => quotients::mend(&mut copy.builder, flaws, expr),
        _ if flaws.flushes => bits::mend(&mut copy.builder, ty, expr, is_normal),
        _ => None,
    }
}

/// The operation of `value`, if it rounds an `f32` and must do so exactly.
fn rounded(program: &Program, value: Value) -> Option<Soft> {
    Soft::of(program[value].expr).filter(|_| program[value].ty == Scalar::F32)
}

fn is_quotient(program: &Program, value: Value) -> bool {
    program[value].ty == Scalar::F32
        && matches!(
            program[value].expr,
            Expr::Binary(Binary::Div | Binary::Rem, ..) | Expr::Unary(Unary::Sqrt, _)
        )
}

/// Whether `statement` is, or holds, arithmetic that only a stretch can mend.
fn needs_stretch(program: &Program, statement: &Statement) -> bool {
    statement.contains(&|inner| {
        matches!(*inner, Statement::Let(value)
            if rounded(program, value).is_some() && !is_quotient(program, value))
    })
}
