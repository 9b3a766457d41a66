//! The facts that a specialised program relies on.

use super::facts::{Fact, Facts};
use super::sources::Sources;
use super::uniformity::Uniformity;
use crate::{Binary, Expr, Id, Program, Statement, Value};

/// What a backend wants of specialisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Fewer checks, and narrow indices.
    Checks,
    /// Also fewer clamps and guards on dimension 0, for items away from the ends of their row.
    Interior,
}

/// A set of facts about values. The fewer there are, the more launches they hold of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claims(Vec<Fact>);

impl Claims {
    pub fn none(program: &Program) -> Self {
        Self(vec![Fact::empty(); program.values.len()])
    }

    /// Every fact that would serve `goal`.
    pub fn wanted(program: &Program, goal: Goal) -> Self {
        let (mut wanted, sources) = (Self::none(program), Sources::of(program));
        let across = Uniformity::of(program, |expr| expr == Expr::Id(Id::Global(0)));
        // 64 bits cost most in indices, in loop counters, in divisions and in casts to floats.
        let mut costly = sources.indices();
        Statement::walk(&program.body, &mut |statement| match *statement {
            Statement::If(test, ref body) if Statement::always_faults(body) => {
                wanted.0[test.index()] |= Fact::NEVER_TAKEN;
            }
            Statement::Let(value) => {
                let wide = |a: Value| program[a].ty.is_integer() && program[a].ty.size() == 8;
                let interior = goal == Goal::Interior && !across.is_uniform(value);
                match program[value].expr {
                    Expr::Binary(Binary::Div | Binary::Rem, ..) if wide(value) => {
                        costly.push(value)
                    }
                    Expr::Cast(a) if wide(a) && program[value].ty.is_float() => costly.push(a),
                    Expr::Compare(_, a, b) if wide(a) => costly.extend([a, b]),
                    _ => {}
                }
                if interior {
                    wanted.0[value.index()] |= Fact::TRUE | Fact::FALSE | Fact::LEFT | Fact::RIGHT;
                }
            }
            _ => {}
        });
        let feeding = sources.closure(costly, |expr| expr == Expr::Merge || expr.is_pure());
        for ((wanted, feeds), definition) in wanted.0.iter_mut().zip(feeding).zip(&program.values) {
            if feeds && definition.ty.is_integer() && definition.ty.size() >= 4 {
                *wanted |= Fact::NARROW;
            }
        }
        wanted
    }

    /// Those of these claims that `facts` showed.
    pub fn shown_by(&self, facts: &Facts) -> Self {
        Self(self.each().map(|(value, claim)| claim & facts.shown(value)).collect())
    }

    /// Those of these claims that hold, given `facts`.
    pub fn upheld_by(&self, facts: &Facts) -> Self {
        Self(self.each().map(|(value, claim)| claim & facts.holds(value)).collect())
    }

    pub fn hold(&self, facts: &Facts) -> bool {
        self.each().all(|(value, claim)| facts.holds(value).contains(claim))
    }

    pub fn has(&self, value: Value, fact: Fact) -> bool {
        self.0[value.index()].contains(fact)
    }

    /// The number of claims, as a measure of how fast the specialised program is.
    pub fn count(&self) -> u32 {
        self.0.iter().map(|claim| claim.bits().count_ones()).sum()
    }

    fn each(&self) -> impl Iterator<Item = (Value, Fact)> {
        (0..).map(Value).zip(self.0.iter().copied())
    }
}
