//! Finds the fields that a kernel only accumulates into: each access is an atomic update whose old
//! value is not used, and all updates of one place commute. No item can tell when they happen, so a
//! backend may combine them in a copy of its own, in any grouping.

use crate::{Atomic, Binary, Expr, MemoryId, Program, Scalar, Space, Statement, Value};
use std::collections::BTreeMap;

/// A field that is only accumulated into.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// The field's memory.
    pub memory: MemoryId,
    /// The bytes after which its places repeat.
    pub period: usize,
    /// What is accumulated in each period.
    pub places: Vec<Place>,
}

/// A scalar that is accumulated into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// In bytes, from the start of the period.
    pub offset: usize,
    /// Its type.
    pub ty: Scalar,
    /// What combines partial results with it. That of differences is `Add`.
    pub op: Binary,
    /// The canonical bits with which a partial result starts.
    pub identity: u64,
}

impl Place {
    /// The place at `offset` that a program updates by `update`.
    pub fn new(program: &Program, offset: usize, ty: Scalar, update: Binary) -> Self {
        let op = if update == Binary::Sub { Binary::Add } else { update };
        let float = |strict: f64, fast: f32| {
            let number = if program.fast_math { fast.into() } else { strict };
            crate::evaluate::cast(Scalar::F64, ty, f64::to_bits(number))
        };
        let extreme = |sign: f64| {
            if ty == Scalar::F64 && program.fast_math {
                (sign * f64::MAX).to_bits()
            } else {
                float(f64::NAN, sign as f32 * f32::MAX)
            }
        };
        let identity = match op {
            Binary::Add if ty.is_float() => float(-0.0, 0.0),
            Binary::Min if ty.is_float() => extreme(1.0),
            Binary::Max if ty.is_float() => extreme(-1.0),
            Binary::Min => ty.range().1 as u64,
            Binary::Max => ty.range().0 as u64,
            Binary::And => ty.wrap(u64::MAX),
            _ => 0,
        };
        Self { offset, ty, op, identity }
    }
}

/// The reductions of `program`.
pub fn reductions(program: &Program) -> Vec<Reduction> {
    let (uses, mut fields) = (program.uses(), BTreeMap::<_, Option<Vec<_>>>::new());
    Statement::walk(&program.body, &mut |statement| {
        let Some((at, ty)) = program.access(statement) else { return };
        let Space::Field(field) = program[at.memory].space else { return };
        let updates = fields.entry(field).or_insert(Some(Vec::new()));
        match (statement, updates.as_mut()) {
            (&Statement::Let(old), Some(updates))
                if let Expr::Atomic(Atomic::Update(op), ..) = program[old].expr
                    && uses[old.index()] == 0 =>
            {
                updates.push((at, ty, op));
            }
            _ => *updates = None,
        }
    });
    let own = fields.into_iter().filter(|(field, _)| program.extra(*field).is_none());
    let reduction = |updates: Vec<(crate::Address, Scalar, Binary)>| {
        let (memory, first) = (updates[0].0.memory, updates[0].1.size());
        updates.iter().all(|(at, ..)| at.memory == memory).then_some(())?;
        let end = |&(at, ty, _): &(crate::Address, Scalar, _)| {
            Some((program.constant(at.index)?.min(1 << 20) as usize + 1) * ty.size())
        };
        let extent = updates.iter().map(end).try_fold(0, |most, end| Some(end?.max(most)));
        let periods = [
            Some(first),
            Some(program[memory].element.size()),
            extent.map(|end| end.next_multiple_of(8)),
        ];
        periods.into_iter().flatten().find_map(|period| {
            let place = |&(at, ty, op): &(crate::Address, Scalar, _)| {
                let scalars = Some(period / ty.size())
                    .filter(|_| period > 0 && period.is_multiple_of(ty.size()))?;
                Some(Place::new(
                    program,
                    residue(program, at.index, scalars as u64, 6)? as usize * ty.size(),
                    ty,
                    op,
                ))
            };
            let mut places = updates.iter().map(place).collect::<Option<Vec<_>>>()?;
            places.sort_by_key(|place| place.offset);
            places.dedup();
            let are_apart =
                places.windows(2).all(|pair| pair[0].offset + pair[0].ty.size() <= pair[1].offset);
            are_apart.then_some(Reduction { memory, period, places })
        })
    };
    own.filter_map(|(_, updates)| reduction(updates?)).collect()
}

/// `index % modulus`, for an index that is spelled as that of a part of an element. The steps of such
/// an index do not wrap, since it is in bounds.
fn residue(program: &Program, index: Value, modulus: u64, depth: u8) -> Option<u64> {
    let inner = |value| residue(program, value, modulus, depth.checked_sub(1)?);
    match program[index].expr {
        _ if modulus == 1 => Some(0),
        Expr::Constant(bits) => Some(bits % modulus),
        Expr::Widen(a) => inner(a),
        Expr::Cast(a) if program[a].ty.is_integer() => inner(a),
        Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match (op, inner(b)?) {
            (Binary::Add, b) => Some((inner(a)? + b) % modulus),
            (Binary::Mul, 0) => Some(0),
            _ => None,
        },
        _ => None,
    }
}
