//! Finds the accesses to neighbouring scalars that one instruction can make, which the assembler
//! cannot do for want of their alignment.
//!
//! Loads move up to the first of them, and stores down to the last.

use super::address::{Declared, Row, State};
use super::writer::Writer;
use crate::write::hazards;
use crate::{Expr, Offsets, Scalar, Statement, Value};

/// Bounds the time that a long body takes.
const MAX_OPEN: usize = 64;

/// What is written for a statement.
#[derive(Clone)]
pub(super) enum Role {
    Alone,
    Leads(Vector),
    /// Nothing, as another does its work.
    Joins,
}

#[derive(Clone)]
pub(super) struct Vector {
    /// What each lane loads or stores. A lane that is not wanted has none.
    pub lanes: Vec<Option<Value>>,
    /// The lane of the statement that leads.
    pub own: usize,
}

/// The accesses so far to one aligned stretch of a row.
#[derive(Clone)]
struct Chunk {
    row: Row,
    /// The constant of the index of its first lane.
    start: i64,
    stores: bool,
    /// The position in the body, and the value, of each lane's access.
    lanes: Vec<Option<(usize, Value)>>,
}

/// The role of each statement of `body`.
pub(super) fn roles(writer: &Writer<'_>, body: &[Statement]) -> Vec<Role> {
    let (program, mut open) = (writer.program, Vec::<Chunk>::new());
    let mut roles = vec![Role::Alone; body.len()];
    let is_written = |chunk: &Chunk| writer.usage.access(chunk.row.memory).written;
    let mut close = |chunk: Chunk| chunk.assign(&mut roles, is_written(&chunk));
    for (position, statement) in body.iter().enumerate() {
        let plain = match *statement {
            Statement::Store(_, value, _) => Some((value, true)),
            Statement::Let(value) if matches!(program[value].expr, Expr::Load(_)) => {
                Some((value, false))
            }
            Statement::Let(value) if program[value].expr.is_pure() => continue,
            Statement::Note(_) => continue,
            _ => None,
        };
        let (Some((value, stores)), Some((at, ty))) = (plain, program.access(statement)) else {
            open.extract_if(.., |chunk| is_written(chunk)).for_each(&mut close);
            continue;
        };
        let (row, constant) = writer.row(at, ty);
        open.extract_if(.., |chunk| chunk.ends_at(&row, constant, stores)).for_each(&mut close);

        let is_volatile =
            !stores && hazards::is_racy(program, &writer.usage, &writer.steering, value);
        let is_aligned = matches!(
            writer.declared(at.memory),
            Declared::Addressed { state: State::Global | State::Shared, is_aligned: true, .. }
        );
        let most = (Offsets::ALIGNMENT / ty.size())
            .min(1 << writer.affinity.alignment(writer.index(at, ty).0).min(2));
        if is_volatile || !is_aligned || ty == Scalar::Bool || most == 1 {
            continue;
        }
        let lane = constant.rem_euclid(most as i64);
        let start = constant - lane;
        let is_own =
            |chunk: &Chunk| chunk.row == row && chunk.start == start && chunk.stores == stores;
        let own = open.iter().position(is_own).unwrap_or_else(|| {
            open.push(Chunk { row, start, stores, lanes: vec![None; most] });
            open.len() - 1
        });
        open[own].lanes[lane as usize] = Some((position, value));
        if stores {
            let moved = open[own].clone();
            open.extract_if(.., |chunk| chunk.could_overtake(&moved)).for_each(&mut close);
        }
        open.drain(..open.len().saturating_sub(MAX_OPEN)).for_each(&mut close);
    }
    open.into_iter().for_each(close);
    roles
}

impl Chunk {
    /// Whether no access may join it after this one.
    fn ends_at(&self, row: &Row, constant: i64, stores: bool) -> bool {
        if *row != self.row {
            return row.memory == self.row.memory && (stores || self.stores);
        }
        let lane = usize::try_from(constant.wrapping_sub(self.start)).ok();
        match lane.and_then(|lane| self.lanes.get(lane)) {
            None => false,
            // A later load of this lane would move ahead of its store.
            Some(taken) if stores && !self.stores => taken.is_none(),
            Some(taken) => taken.is_some(),
        }
    }

    /// Whether a load that joined it would move up past one of `stores`, which have moved down.
    fn could_overtake(&self, stores: &Self) -> bool {
        let mut lanes = self.lanes.iter().zip(&stores.lanes);
        !self.stores
            && (&self.row, self.start) == (&stores.row, stores.start)
            && lanes.any(|(load, store)| load.is_none() && store.is_some())
    }

    fn assign(&self, roles: &mut [Role], is_written: bool) {
        // A scalar too many is read from the same 16 bytes, which the allocation holds whole.
        let spare = usize::from(!is_written && self.lanes.len() == 4);
        let is_whole = self.lanes.iter().filter(|lane| lane.is_none()).count() <= spare;
        for lanes in self.lanes.chunks(if is_whole { self.lanes.len() } else { 2 }) {
            if !is_whole && lanes.contains(&None) {
                continue;
            }
            let members =
                lanes.iter().enumerate().filter_map(|(lane, it)| Some((it.as_ref()?.0, lane)));
            members.clone().for_each(|(position, _)| roles[position] = Role::Joins);
            let (position, own) =
                if self.stores { members.max() } else { members.min() }.expect("it has two");
            let lanes = lanes.iter().map(|lane| lane.map(|(_, value)| value)).collect();
            roles[position] = Role::Leads(Vector { lanes, own });
        }
    }
}
