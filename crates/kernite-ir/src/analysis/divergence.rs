//! Works out how each value differs between the active lanes of a gang, which are neighbours in
//! dimension 0, and where lanes part.

use crate::{
    Atomic, Binary, Collective, Expr, Id, InWarp, Label, Program, Space, Statement, Value,
};

/// The greatest stride at which no lane of a narrow integer can wrap, whichever lanes are active.
pub const SHORT_STRIDE: u64 = 256;

/// How a value differs between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variability {
    /// Not at all.
    Uniform,
    /// Each lane is this much more than the one before, wrapping. Only of 32- and 64-bit integers.
    Linear(i64),
    /// In any way.
    Varying,
}

impl Variability {
    /// What each lane adds to the one before, if all add the same.
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Linear(stride) => Some(stride),
            Self::Varying => None,
        }
    }
}

/// The [`Variability`] of each value of a program.
#[derive(Debug)]
pub struct Divergence {
    /// `None` for a merge that nothing reaches.
    values: Vec<Option<Variability>>,
    divergent: Vec<bool>,
    counts_up: Vec<bool>,
}

impl Divergence {
    /// Stands in [`Self::likely_strides`] for a factor that only a launch or its data gives.
    pub const UNKNOWN_STRIDE: i64 = 1 << 40;

    /// In a gang of one lane, which is not `wide`, everything is uniform.
    pub fn of(program: &Program, wide: bool) -> Self {
        let along_x = |expr| wide && matches!(expr, Expr::Id(Id::Global(0) | Id::Local(0)));
        let values =
            program.values.iter().map(|d| along_x(d.expr).then_some(Variability::Linear(1)));
        let (divergent, counts_up) = (vec![false; program.labels], vec![false; values.len()]);
        let divergence = Self { values: values.collect(), divergent, counts_up };
        let mut analysis = Analysis { program, divergence, open: Vec::new(), changed: false };
        if wide {
            analysis.body(&program.body);
        }
        analysis.divergence
    }

    /// How `value` differs between lanes.
    pub fn get(&self, value: Value) -> Variability {
        self.values[value.index()].unwrap_or(Variability::Uniform)
    }

    /// Whether a value is made in a way that often gives consecutive lanes, such as a clamp. This
    /// is a guess, which only speed may depend on.
    pub fn may_count_up(&self, value: Value) -> bool {
        self.get(value).stride().map_or(self.counts_up[value.index()], |stride| stride == 1)
    }

    /// For each value, what most lanes add to the one before, unless that follows from their data.
    /// It looks through the remainders and clamps that make a value [`Variability::Varying`].
    pub fn likely_strides(&self, program: &Program) -> Vec<Option<i64>> {
        use Binary::{Add, And, Div, Max, Min, Mul, Rem, Shl, Shr, Sub};
        let mut strides = vec![None; program.values.len()];
        let mut starts = vec![None; program.values.len()];
        Statement::walk(&program.body, &mut |statement| {
            let Statement::Loop { carried, .. } = statement else { return };
            for c in carried {
                if let Expr::Binary(Add | Sub, a, b) | Expr::Exact(Add | Sub, a, b) =
                    program[c.next].expr
                    && a == c.value
                    && self.get(b) == Variability::Uniform
                {
                    starts[c.value.index()] = Some(c.first);
                }
            }
        });
        for value in (0..program.values.len() as u32).map(Value) {
            let of = |operand: Value| -> Option<i64> { strides[operand.index()] };
            let factor =
                |by: Value| program.constant(by).map_or(Self::UNKNOWN_STRIDE, |bits| bits as i64);
            let guess = || match program[value].expr {
                Expr::Merge => of(starts[value.index()]?),
                Expr::Cast(a) | Expr::Widen(a) if program[a].ty.is_integer() => of(a),
                Expr::Select(_, a, b) => Some(of(a)?.max(of(b)?)),
                Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match (op, of(a)?, of(b)?) {
                    (Add, a, b) => Some(a.saturating_add(b)),
                    (Sub, a, b) => Some(a.saturating_sub(b)),
                    (Mul, stride, 0) => Some(stride.saturating_mul(factor(b))),
                    (Mul, 0, stride) => Some(stride.saturating_mul(factor(a))),
                    (Div, stride, 0) => stride.checked_div(factor(b)),
                    (Shl, stride, 0) => stride.checked_shl(program.constant(b)? as u32),
                    (Shr, stride, 0) => stride.checked_shr(program.constant(b)? as u32),
                    (Rem, stride, 0) => stride.checked_rem(factor(b)),
                    (And, stride, 0) => Some(stride & factor(b)),
                    (Min | Max, stride, 0) | (Min | Max, 0, stride) => Some(stride),
                    _ => None,
                },
                _ => None,
            };
            strides[value.index()] = self.get(value).stride().or_else(guess);
        }
        strides
    }

    /// Whether the lanes that enter a block may leave it at different times.
    pub fn is_divergent(&self, label: Label) -> bool {
        self.divergent[label.index()]
    }
}

enum Open<'p> {
    Block(Label, &'p [Value]),
    VaryingIf,
}

struct Analysis<'p> {
    program: &'p Program,
    divergence: Divergence,
    open: Vec<Open<'p>>,
    /// Whether something that had been relied on turned out otherwise.
    changed: bool,
}

impl<'p> Analysis<'p> {
    fn body(&mut self, body: &'p [Statement]) {
        for statement in body {
            match statement {
                Statement::Let(value) => {
                    self.divergence.values[value.index()] = Some(self.derive(*value));
                    self.divergence.counts_up[value.index()] = self.keeps_counting(*value);
                }
                Statement::If(test, body) if self.divergence.get(*test) == Variability::Uniform => {
                    self.body(body);
                }
                Statement::If(_, body) => self.within(Open::VaryingIf, body),
                Statement::Block { label, results, body } => {
                    self.until_stable(|this| this.within(Open::Block(*label, results), body));
                }
                Statement::Loop { carried, body } => {
                    carried.iter().for_each(|c| self.merge(c.value, c.first, false));
                    self.until_stable(|this| {
                        this.body(body);
                        carried.iter().for_each(|c| this.merge(c.value, c.next, false));
                    });
                }
                Statement::Jump(label, arguments) => self.jump(*label, arguments),
                _ => {}
            }
        }
    }

    /// Settles a block or a loop before anything after it is looked at. Walking the whole program
    /// again instead would take a walk for each loop in a chain.
    fn until_stable(&mut self, walk: impl Fn(&mut Self)) {
        let mut has_changed = std::mem::take(&mut self.changed);
        walk(self);
        while std::mem::take(&mut self.changed) {
            has_changed = true;
            walk(self);
        }
        self.changed = has_changed;
    }

    fn within(&mut self, open: Open<'p>, body: &'p [Statement]) {
        self.open.push(open);
        self.body(body);
        self.open.pop();
    }

    /// A jump diverges if it passes a place at which other lanes may be waiting.
    fn jump(&mut self, label: Label, arguments: &[Value]) {
        let mut diverges = self.divergence.is_divergent(label);
        let results = self.open.iter().rev().find_map(|open| {
            match *open {
                Open::Block(own, results) if own == label => return Some(results),
                Open::Block(inner, _) => diverges |= self.divergence.is_divergent(inner),
                Open::VaryingIf => diverges = true,
            }
            None
        });
        self.changed |= diverges != self.divergence.is_divergent(label);
        self.divergence.divergent[label.index()] = diverges;
        for (&result, &argument) in results.expect("a jump is in its block").iter().zip(arguments) {
            self.merge(result, argument, diverges);
        }
    }

    fn merge(&mut self, value: Value, argument: Value, diverges: bool) {
        let variability =
            if diverges { Variability::Varying } else { self.divergence.get(argument) };
        self.divergence.counts_up[value.index()] |= self.divergence.may_count_up(argument);
        let known = &mut self.divergence.values[value.index()];
        if *known.get_or_insert(variability) != variability && *known != Some(Variability::Varying)
        {
            *known = Some(Variability::Varying);
            self.changed = true;
        }
    }

    fn keeps_counting(&self, value: Value) -> bool {
        use Binary::{Add, And, Max, Min, Rem, Sub};
        let of = |operand| self.divergence.may_count_up(operand);
        match self.program[value].expr {
            Expr::Cast(a) | Expr::Widen(a) => self.program[value].ty.is_integer() && of(a),
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => {
                matches!(op, Add | Sub | Min | Max | Rem | And) && (of(a) || of(b))
            }
            Expr::Select(_, a, b) => of(a) || of(b),
            _ => false,
        }
    }

    fn derive(&self, value: Value) -> Variability {
        let (ty, expr) = (self.program[value].ty, self.program[value].expr);
        let mut uniform = true;
        expr.operands(|operand| uniform &= self.divergence.get(operand) == Variability::Uniform);
        match expr {
            // A gang never spans warps that meet.
            Expr::Collective(
                Collective::Reduce(_) | Collective::Warp(InWarp::Reduce(_) | InWarp::Ballot),
                ..,
            ) => Variability::Uniform,
            Expr::Collective(Collective::Warp(InWarp::Shuffle(lane)), ..)
                if self.divergence.get(lane) == Variability::Uniform =>
            {
                Variability::Uniform
            }
            Expr::Atomic(op, ..) if op != Atomic::Load => Variability::Varying,
            Expr::Collective(..) => Variability::Varying,
            Expr::Load(at) if matches!(self.program[at.memory].space, Space::Private) => {
                Variability::Varying
            }
            _ if uniform => Variability::Uniform,
            _ if !ty.is_integer() || ty.size() < 4 => Variability::Varying,
            _ => match self.stride(value).map(|stride| ty.signed().wrap(stride as u64) as i64) {
                Some(0) => Variability::Uniform,
                Some(stride) => Variability::Linear(stride),
                None => Variability::Varying,
            },
        }
    }

    fn stride(&self, value: Value) -> Option<i64> {
        let (program, ty) = (self.program, self.program[value].ty);
        let of = |operand| self.divergence.get(operand).stride();
        match program[value].expr {
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match op {
                Binary::Add => Some(of(a)?.wrapping_add(of(b)?)),
                Binary::Sub => Some(of(a)?.wrapping_sub(of(b)?)),
                Binary::Mul => Some(of(a)?.wrapping_mul(program.constant(b)? as i64)),
                Binary::Shl => Some(of(a)? << (program.constant(b)? % u64::from(ty.bits()))),
                _ => None,
            },
            Expr::Cast(a) if ty.size() <= program[a].ty.size() => of(a),
            Expr::Widen(a) => of(a).filter(|stride| stride.unsigned_abs() <= SHORT_STRIDE),
            _ => None,
        }
    }
}
