//! The facts that a specialised program relies on.

use super::facts::{Fact, Facts};
use super::sources::Sources;
use super::uniformity::Uniformity;
use crate::{Binary, Compare, Expr, Id, Input, Launch, Program, Statement, Value};

/// What a backend wants of specialisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Fewer checks, and narrow indices.
    Checks,
    /// Also fewer clamps and guards on dimension 0, for items away from the ends of their row.
    Interior,
    /// As `Checks`, for a GPU. It may begin a round of a loop before the checks of earlier rounds
    /// have passed, so no proof may rest on those.
    Threads,
}

/// Facts about values, and the values of some inputs. The fewer, the more launches they hold of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claims {
    facts: Vec<Fact>,
    /// For each of [`Program::inputs`]. Among wanted claims, the bits mean nothing.
    inputs: Vec<Option<u64>>,
}

impl Claims {
    pub fn none(program: &Program) -> Self {
        let facts = vec![Fact::empty(); program.values.len()];
        Self { facts, inputs: vec![None; program.inputs.len()] }
    }

    /// The facts that would serve `goal`, and that a kernel's launches are likely to share.
    pub fn common(program: &Program, goal: Goal) -> Self {
        let (mut wanted, sources) = (Self::none(program), Sources::of(program));
        let across = Uniformity::of(program, |expr| expr == Expr::Id(Id::Global(0)));
        // 64 bits cost most in indices, in loop counters, in divisions and in casts to floats.
        let mut costly = sources.indices();
        Statement::walk(&program.body, &mut |statement| match *statement {
            Statement::If(test, ref body) if Statement::always_faults(body) => {
                wanted.facts[test.index()] |= Fact::NEVER_TAKEN;
            }
            Statement::Let(value) => {
                let wide = |a: Value| program[a].ty.is_integer() && program[a].ty.size() == 8;
                match program[value].expr {
                    Expr::Binary(Binary::Div | Binary::Rem, ..) if wide(value) => {
                        costly.push(value)
                    }
                    Expr::Cast(a) if wide(a) && program[value].ty.is_float() => costly.push(a),
                    Expr::Compare(_, a, b) if wide(a) => costly.extend([a, b]),
                    _ => {}
                }
                if tests_for_overflow(program, value) {
                    wanted.facts[value.index()] |= Fact::FALSE;
                }
                if goal == Goal::Interior && !across.is_uniform(value) {
                    wanted.facts[value.index()] |= OUTCOMES;
                }
            }
            _ => {}
        });
        let feeding = sources.closure(costly, |expr| expr == Expr::Merge || expr.is_pure());
        let loaded = Uniformity::of(program, |expr| expr.address().is_some());
        let placed = Uniformity::of(program, |expr| matches!(expr, Expr::Id(_)));
        for (value, definition) in (0..).map(Value).zip(&program.values) {
            let ty = definition.ty;
            if feeding[value.index()] && ty.is_integer() && ty.size() >= 4 {
                wanted.facts[value.index()] |= Fact::NARROW;
                // What comes of ids alone stays as it is, so that a CPU sees its stride.
                let is_counted = goal == Goal::Threads && !definition.expr.is_ambient();
                let may_shrink =
                    !loaded.is_uniform(value) || is_counted && placed.is_uniform(value);
                if ty.size() == 8 && may_shrink {
                    wanted.facts[value.index()] |= Fact::UNSIGNED;
                }
            }
        }
        wanted
    }

    /// These claims and all others that could make a program faster: the outcome of each comparison,
    /// and the value of each input on which an index, a condition or a division depends.
    pub fn and_particular(&self, program: &Program) -> Self {
        let (mut wanted, sources) = (self.clone(), Sources::of(program));
        let mut deciding = sources.indices();
        Statement::walk(&program.body, &mut |statement| match *statement {
            Statement::If(test, _) => {
                wanted.facts[test.index()] |= Fact::NEVER_TAKEN | Fact::ALWAYS_TAKEN;
                deciding.push(test);
            }
            Statement::Let(value) => {
                use Binary::{Div, Max, Min, Rem};
                let (ty, expr) = (program[value].ty, program[value].expr);
                match expr {
                    Expr::Select(test, ..) => deciding.push(test),
                    Expr::Compare(_, a, _) if !program[a].ty.is_float() => deciding.push(value),
                    Expr::Binary(Div | Rem | Min | Max, ..) if ty.is_integer() => {
                        deciding.push(value)
                    }
                    _ => {}
                }
                wanted.facts[value.index()] |= OUTCOMES;
            }
            _ => {}
        });
        let narrow = (0..).map(Value).zip(&self.facts).filter(|(_, it)| it.contains(Fact::NARROW));
        deciding.extend(narrow.map(|(value, _)| value));
        let decides = sources.closure(deciding, |expr| expr == Expr::Merge || expr.is_pure());
        for (definition, _) in program.values.iter().zip(decides).filter(|(_, decides)| *decides) {
            if let Expr::Input(input) = definition.expr {
                wanted.inputs[input] = Some(0).filter(|_| !definition.ty.is_float());
            }
        }
        for (input, wanted) in program.inputs.iter().zip(&mut wanted.inputs) {
            match input {
                Input::GlobalSize(_) => *wanted = Some(0),
                // A range that gives no group leaves it to the backend.
                Input::GroupSize(_) => *wanted = program.uses_groups.then_some(0),
                _ => {}
            }
        }
        wanted
    }

    /// Those of these claims that `facts` showed, with the inputs of `launch`.
    pub fn shown_by(&self, facts: &Facts, launch: &Launch) -> Self {
        let inputs = self.inputs.iter().zip(&launch.inputs).map(|(own, &bits)| own.and(Some(bits)));
        let facts = self.each().map(|(value, claim)| claim & facts.shown(value));
        Self { facts: facts.collect(), inputs: inputs.collect() }
    }

    /// Those of these claims about values that hold, given `facts`.
    pub fn upheld_by(&self, facts: &Facts) -> Self {
        let facts = self.each().map(|(value, claim)| claim & facts.holds(value)).collect();
        Self { facts, inputs: vec![None; self.inputs.len()] }
    }

    /// The same, with the inputs of `launch`.
    pub fn upheld_at(&self, facts: &Facts, launch: &Launch) -> Self {
        Self { inputs: self.shown_by(facts, launch).inputs, ..self.upheld_by(facts) }
    }

    /// Adds the claims about values that `other` makes.
    pub fn unite(&mut self, other: &Self) {
        self.facts.iter_mut().zip(&other.facts).for_each(|(own, other)| *own |= *other);
    }

    /// Adds what later launches are likely to have in common with one of which `shown` hold: the
    /// checks that pass, and the size of the group.
    pub fn expect_like(&mut self, program: &Program, shown: &Self, common: &Self) {
        for ((own, shown), common) in self.facts.iter_mut().zip(&shown.facts).zip(&common.facts) {
            *own |= *shown & *common & Fact::NEVER_TAKEN;
        }
        for ((own, shown), input) in self.inputs.iter_mut().zip(&shown.inputs).zip(&program.inputs)
        {
            *own = shown.filter(|_| matches!(input, Input::GroupSize(_)));
        }
    }

    /// Keeps only the claims that `other` makes too.
    pub fn intersect(&mut self, other: &Self) {
        self.facts.iter_mut().zip(&other.facts).for_each(|(own, other)| *own &= *other);
        let inputs = self.inputs.iter_mut().zip(&other.inputs);
        inputs.for_each(|(own, other)| *own = own.filter(|_| own == other));
    }

    pub fn hold(&self, facts: &Facts, launch: &Launch) -> bool {
        self.inputs.iter().zip(&launch.inputs).all(|(own, &bits)| own.is_none_or(|own| own == bits))
            && self.each().all(|(value, claim)| facts.holds(value).contains(claim))
    }

    pub fn has(&self, value: Value, fact: Fact) -> bool {
        self.facts[value.index()].contains(fact)
    }

    pub fn inputs(&self) -> &[Option<u64>] {
        &self.inputs
    }

    /// The number of claims, as a measure of how fast the specialised program is.
    pub fn count(&self) -> usize {
        let facts = self.facts.iter().map(|claim| claim.bits().count_ones() as usize);
        facts.sum::<usize>() + self.inputs.iter().flatten().count()
    }

    fn each(&self) -> impl Iterator<Item = (Value, Fact)> {
        (0..).map(Value).zip(self.facts.iter().copied())
    }
}

/// The facts that settle a comparison, a minimum, a maximum or a remainder.
const OUTCOMES: Fact = Fact::TRUE.union(Fact::FALSE).union(Fact::LEFT).union(Fact::RIGHT);

/// Whether `value` is `a + b < a`, with which a loop in steps looks out for the end of its type.
fn tests_for_overflow(program: &Program, value: Value) -> bool {
    matches!(program[value].expr, Expr::Compare(Compare::Lt, sum, a)
        if matches!(program[sum].expr, Expr::Binary(Binary::Add, first, _) if first == a))
}
