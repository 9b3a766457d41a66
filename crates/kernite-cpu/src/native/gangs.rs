//! The gangs that can run a stretch of items, and which of them suit a program.

use super::cost::Cost;
use super::targets::TARGETS;
use crate::lower::Gang;
use crate::machine::Target;
use kernite_ir::WARP;
use std::fmt;

/// The gangs for one stretch.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gangs {
    /// For as many full gangs as fit, if that is faster than `any`.
    pub bulk: Option<Gang>,
    /// For any number of items, or for a group.
    pub any: Gang,
}

/// The items that could run side by side in dimension 0.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    /// The most that there are.
    pub items: usize,
    /// Whether they are a row of a group.
    pub grouped: bool,
    /// Whether warps meet, so that each gang must lie within one.
    pub warps: bool,
    /// See [`Gang::combined`].
    pub combined: u64,
}

impl Stretch {
    /// One stretch for all those that the same gangs can run.
    pub fn kind(self) -> Self {
        let items = if self.grouped { self.items } else { (1 << self.items.ilog2()).min(256) };
        Self { items, ..self }
    }

    /// The gangs that could be fastest, the likeliest first.
    pub fn plausible(self, cost: &Cost, widest: &'static Target) -> Vec<Gangs> {
        let mut all = vec![self.best(cost, widest), self.one_lane()];
        for (target, counts) in [(widest, &[1, 2, 4][..]), (narrowest(), &[1, 2])] {
            let fitting =
                counts.iter().filter(|&&count| self.fills(target, count) && cost.affords(count));
            all.extend(fitting.map(|&count| self.in_vectors(target, Some(count))));
        }
        if all.len() == 2 && self.items > 2 {
            all.push(self.in_vectors(widest, None));
        }
        (0..all.len()).filter(|&own| !all[..own].contains(&all[own])).map(|own| all[own]).collect()
    }

    /// The likeliest to be fastest, with vectors no wider than those of `widest`.
    pub fn best(self, cost: &Cost, widest: &'static Target) -> Gangs {
        if self.items <= 2 || !self.grouped && cost.prefers_one_lane() {
            return self.one_lane();
        }
        let target = if self.items <= lanes_of(narrowest()) { narrowest() } else { widest };
        let fitting =
            |&vectors: &usize| vectors <= cost.vectors(target) && self.fills(target, vectors);
        let vectors = [4, 2, 1].into_iter().find(fitting);
        self.in_vectors(target, vectors.filter(|_| self.grouped || !cost.is_large()))
    }

    /// All that [`Self::best`] could give, whatever the cost and the target.
    pub fn all(self) -> Vec<Gangs> {
        let mut all = vec![self.one_lane()];
        for &target in TARGETS.iter() {
            if !(self.grouped && self.fills(target, 1)) {
                all.push(self.in_vectors(target, None));
            }
            let filled = [1, 2, 4].into_iter().filter(|&vectors| self.fills(target, vectors));
            all.extend(filled.map(|vectors| self.in_vectors(target, Some(vectors))));
        }
        all
    }

    pub fn one_lane(self) -> Gangs {
        let any = Gang {
            target: narrowest(),
            lanes: 1,
            full: true,
            grouped: self.grouped,
            combined: self.combined,
        };
        Gangs { bulk: None, any }
    }

    /// Whether full gangs of this many vectors can take a part of a row, or all of a group.
    fn fills(self, target: &Target, vectors: usize) -> bool {
        let lanes = vectors * lanes_of(target);
        match self.grouped {
            true => self.items.is_multiple_of(lanes) && (!self.warps || lanes <= WARP),
            false => self.items >= lanes,
        }
    }

    /// Full gangs of this many vectors if that is given, and one masked vector for the rest.
    fn in_vectors(self, target: &'static Target, full: Option<usize>) -> Gangs {
        let masked = Gang {
            target,
            lanes: lanes_of(target),
            full: false,
            grouped: self.grouped,
            combined: self.combined,
        };
        let full = full.map(|vectors| Gang { lanes: vectors * masked.lanes, full: true, ..masked });
        match self.grouped {
            true if self.warps && full.is_none() => self.one_lane(),
            true => Gangs { bulk: None, any: full.unwrap_or(masked) },
            false => Gangs { bulk: full, any: masked },
        }
    }
}

fn narrowest() -> &'static Target {
    TARGETS[TARGETS.len() - 1]
}

fn lanes_of(target: &Target) -> usize {
    target.vector_bytes() / 4
}

/// Such as `AVX2, 32 lanes`.
impl fmt::Display for Gangs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Gang { target, lanes, full, .. } = self.bulk.unwrap_or(self.any);
        let (masked, plural) =
            (if full { "" } else { " masked" }, if lanes > 1 { "s" } else { "" });
        write!(f, "{}, {lanes}{masked} lane{plural}", target.name)
    }
}
