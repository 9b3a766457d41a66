//! Finds the lines that cost more than they need to, and weighs them against the rest of an item.

use super::frequency::frequencies;
use crate::{
    Address, Atomic, Divergence, Expr, Flaws, Launch, Location, MemoryId, Pipeline, Program,
};
use crate::{Scalar, Space, Statement, Uniformity};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Rough costs for one item, in units of an addition.
const ACCESS: f64 = 4.0;
const CHECK: f64 = 3.0;
const STRIDED: f64 = 28.0;
const PER_LANE: f64 = 12.0;
const CONTENDED: f64 = 400.0;
/// From this many bytes apart, neighbours share no sector of a GPU's cache.
const FAR: u64 = 32;
/// Up to this many bytes apart they share a line, which costs little if they use most of it.
const LINE: u64 = 128;
/// An update that fewer items make than this share does not have them queue.
const CROWD: f64 = 0.1;

/// What a backend has decided about a variant.
#[derive(Debug, Default)]
pub struct Backend {
    /// The memories whose atomic updates it combines.
    pub combined: BTreeSet<MemoryId>,
    /// The places at which it takes one lane after the other.
    pub per_lane: Vec<Location>,
    /// What it mends of the device's `f32`s.
    pub flaws: Flaws,
}

/// One line's cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// What costs there.
    pub cause: Cause,
    /// Where the user wrote it.
    pub location: Location,
    /// How often an item gets there, by estimate.
    pub times: f64,
    /// The share of the kernel's time that it would save to be rid of it, by estimate.
    pub share: f64,
}

/// Why a line costs. The names are those of fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A check is left.
    Check,
    /// Neighbouring items access this field so many bytes apart, if that is a constant.
    Strided(Arc<str>, Option<u64>),
    /// SIMD lanes take turns.
    PerLane,
    /// All items update one place of this field.
    Contended(Arc<str>),
    /// Arithmetic on `f32`s is mended. One remark stands for all of it.
    Mended,
}

/// The remarks on a variant that is tailored to `launch`, costliest first.
pub fn remarks(variant: &Program, launch: &Launch, backend: &Backend) -> Vec<Remark> {
    let program = &Pipeline::default().unroll(variant);
    let statements = frequencies(program);
    let strides = Divergence::of(program, launch.size[0] > 1).likely_strides(program);
    let apart = Uniformity::of(program, |expr| matches!(expr, Expr::Id(id) if id.is_of_item()));
    let name = |at: Address| program[at.memory].name.clone();

    // The bytes of a stride that an item's accesses use between them.
    let mut used = BTreeMap::<_, u64>::new();
    let stride = |at: Address, ty: Scalar| {
        Some(strides[at.index.index()]?.unsigned_abs().saturating_mul(ty.size() as u64))
    };
    for (at, ty) in statements.iter().filter_map(|(statement, _)| program.access(statement)) {
        *used.entry((at.memory, stride(at, ty))).or_default() += ty.size() as u64;
    }

    let (mut remarks, mut total) = (Vec::<Remark>::new(), 0.0);
    for &(statement, frequency) in &statements {
        let (location, times) = (program.location(statement), frequency.times);
        let access = program.access(statement);
        let access = access.filter(|(at, _)| matches!(program[at.memory].space, Space::Field(_)));
        let is_update = matches!(*statement, Statement::Let(value)
            if matches!(program[value].expr, Expr::Atomic(op, ..) if op != Atomic::Load));
        let found = match (statement, access) {
            (Statement::Fault(..), _) => Some((Cause::Check, CHECK)),
            (&Statement::Let(value), _) if backend.flaws.weigh_on(program, value) => {
                Some((Cause::Mended, program.weight(value) as f64))
            }
            (_, Some((at, _))) if is_update && apart.is_uniform(at.index) => (times >= CROWD
                && !backend.combined.contains(&at.memory))
            .then(|| (Cause::Contended(name(at)), CONTENDED)),
            (_, Some((at, ty)))
                if let Some(bytes @ FAR..) = stride(at, ty)
                    && (bytes > LINE || 2 * used[&(at.memory, Some(bytes))] <= bytes) =>
            {
                let is_constant = bytes < Divergence::UNKNOWN_STRIDE.unsigned_abs();
                Some((Cause::Strided(name(at), is_constant.then_some(bytes)), STRIDED))
            }
            (Statement::Print(..), _) | (_, Some(_))
                if location.is_some_and(|location| backend.per_lane.contains(&location))
                    && access.is_none_or(|(at, _)| strides[at.index.index()].is_none()) =>
            {
                Some((Cause::PerLane, PER_LANE))
            }
            _ => None,
        };
        total += times * (cost(program, statement) + found.as_ref().map_or(0.0, |it| it.1));
        let (Some((cause, extra)), Some(location)) = (found, location) else { continue };
        let new = Remark { cause, location, times: 0.0, share: 0.0 };
        let remark = match remarks.iter().position(|it| it.is_like(&new)) {
            Some(known) => &mut remarks[known],
            None => remarks.push_mut(new),
        };
        remark.times += times;
        remark.share += times * extra;
    }
    remarks.iter_mut().for_each(|remark| remark.share /= total.max(f64::MIN_POSITIVE));
    remarks.sort_by(|a, b| b.share.total_cmp(&a.share));
    remarks
}

impl Remark {
    /// Whether both are of the same kind, and on the same line if that matters.
    pub fn is_like(&self, other: &Self) -> bool {
        use std::mem::discriminant;
        (self.location == other.location || self.cause == Cause::Mended)
            && discriminant(&self.cause) == discriminant(&other.cause)
    }
}

/// What a statement costs at best, apart from its body.
fn cost(program: &Program, statement: &Statement) -> f64 {
    match *statement {
        _ if program.access(statement).is_some() || program.is_barrier(statement) => ACCESS,
        Statement::Let(value) => program.weight(value) as f64,
        Statement::If(..) | Statement::Print(..) => 1.0,
        _ => 0.0,
    }
}
