//! Computes addresses, as few as will do.
//!
//! The assembler does not know that an index cannot wrap. Two indices that are both in bounds, and
//! that differ by a small constant modulo 2^32, differ by just that. So the later access can use the
//! earlier's address, its *anchor*, with a displacement. The same holds of the rounds of a loop.

use super::code::{define, held, literal};
use super::writer::Writer;
use crate::analysis::Affine;
use crate::{Address, Carried, Expr, Input, MemoryId, NARROW, Scalar, Space, Statement, Value};
use std::collections::{BTreeMap, HashMap};
use std::fmt;

/// In scalars. Its bytes fit a displacement.
const MAX_DISTANCE: u64 = 1 << 27;
/// Each takes two registers for the whole of its loop.
const MAX_CURSORS: usize = 6;

/// One of PTX's state spaces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Global,
    Shared,
    Local,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["global", "shared", "local"][*self as usize])
    }
}

/// Where a memory is.
#[derive(Clone)]
pub(super) enum Declared {
    Addressed {
        state: State,
        /// The register of its address, which has 64 bits only if it is global.
        base: String,
        /// Whether that is a multiple of 16.
        is_aligned: bool,
    },
    /// A register for each offset in bytes.
    Registers(BTreeMap<u64, String>),
}

/// What the accesses that are a constant apart have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Row {
    pub memory: MemoryId,
    pub ty: Scalar,
    index: Scalar,
    terms: Vec<(Value, i64)>,
}

/// An address in each row, and the constant of its index.
#[derive(Default)]
pub(super) struct Anchors {
    visible: HashMap<Row, (String, i64)>,
    order: Vec<Row>,
}

impl Anchors {
    pub fn mark(&self) -> usize {
        self.order.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.order.drain(mark..).for_each(|row| _ = self.visible.remove(&row));
    }

    fn add(&mut self, row: Row, address: String, constant: i64) {
        self.visible.insert(row.clone(), (address, constant));
        self.order.push(row);
    }
}

impl Writer<'_> {
    /// The row of an access, and the constant of its index.
    pub fn row(&self, at: Address, ty: Scalar) -> (Row, i64) {
        let (value, index) = self.index(at, ty);
        let Affine { terms, constant } = self.affinity.affine(value);
        // A register of full size takes any type.
        let ty = if ty.size() < 4 { ty } else { ty.unsigned() };
        (Row { memory: at.memory, ty, index, terms }, index.signed().wrap(constant as u64) as i64)
    }

    /// A value, and the type in which it is the index of an access: `I32` if the memory is so short
    /// that the low half of any index will do.
    pub fn index(&self, at: Address, ty: Scalar) -> (Value, Scalar) {
        let (program, memory) = (self.program, &self.program[at.memory]);
        let len = match memory.space {
            Space::Field(field) => program.fixed(Input::Len(field)),
            _ => Some(1),
        };
        let scalars = |len| i128::from(len) * (memory.element.size() / ty.size()) as i128;
        match program[at.index].expr {
            _ if len.is_none_or(|len| scalars(len) > NARROW) => (at.index, program[at.index].ty),
            Expr::Cast(low) | Expr::Widen(low)
                if matches!(program[low].ty, Scalar::I32 | Scalar::U32) =>
            {
                (low, Scalar::I32)
            }
            _ => (at.index, Scalar::I32),
        }
    }

    pub fn declared(&self, memory: MemoryId) -> &Declared {
        self.memories[memory.index()].as_ref().expect("the signature has every memory in use")
    }

    /// The state space and the address of the scalar that lies `beyond` others after `at`.
    pub fn address(&mut self, at: Address, ty: Scalar, beyond: i64) -> (State, String) {
        let ((row, constant), state) = (self.row(at, ty), self.base(at.memory).0);
        let is_near = |(_, from): &(String, i64)| constant.abs_diff(*from) < MAX_DISTANCE;
        let start = row.terms.is_empty().then(|| (self.base(at.memory).1.clone(), 0));
        let known = start.or_else(|| self.anchors.visible.get(&row).cloned());
        let (anchor, from) = known.filter(is_near).unwrap_or_else(|| {
            let address = match (self.program[at.index].expr, row.index) {
                (Expr::Cast(low), Scalar::U64) if self.program[low].ty == Scalar::U32 => {
                    let (low, base) = (self.operand(low), self.base(at.memory).1.clone());
                    define!(self.code, Scalar::U64, "mad.wide.u32 {low}, {}, {base}", ty.size())
                }
                _ => {
                    let index = self.cast(self.index(at, ty).0, row.index);
                    self.indexed(&row, &index)
                }
            };
            self.anchors.add(row, address.clone(), constant);
            (address, constant)
        });
        match (constant - from + beyond) * ty.size() as i64 {
            0 => (state, format!("[{anchor}]")),
            bytes => (state, format!("[{anchor}+{bytes}]")),
        }
    }

    fn base(&self, memory: MemoryId) -> (State, &String) {
        match self.declared(memory) {
            Declared::Addressed { state, base, .. } => (*state, base),
            Declared::Registers(_) => unreachable!("registers have no address"),
        }
    }

    fn indexed(&mut self, row: &Row, index: &str) -> String {
        let ((state, base), size) = (self.base(row.memory), row.ty.size());
        let (base, code) = (base.clone(), &mut self.code);
        match (state, row.index) {
            (State::Global, Scalar::I32) => {
                define!(code, Scalar::U64, "mad.wide.s32 {index}, {size}, {base}")
            }
            (State::Global, _) => define!(code, Scalar::U64, "mad.lo.s64 {index}, {size}, {base}"),
            _ => define!(code, Scalar::U32, "mad.lo.s32 {index}, {size}, {base}"),
        }
    }

    /// Anchors the rows that move by a constant in each round of a loop that is about to start. It
    /// gives each of those *cursors* with the bytes that it moves.
    ///
    /// Only an access that stands in the body itself is sure to have been made in every earlier round.
    pub fn start_cursors(&mut self, carried: &[Carried], body: &[Statement]) -> Vec<(String, i64)> {
        let (program, mut cursors) = (self.program, Vec::new());
        for (at, ty) in body.iter().filter_map(|statement| program.access(statement)) {
            let (row, constant) = self.row(at, ty);
            let is_global = matches!(
                self.declared(at.memory),
                Declared::Addressed { state: State::Global, .. }
            );
            let is_wanted = cursors.len() < MAX_CURSORS && !self.anchors.visible.contains_key(&row);
            let Some(stride) = self.stride(&row, carried).filter(|_| is_global && is_wanted) else {
                continue;
            };
            // The loop may end before this access, whose index could then wrap where a lower one
            // of its row does not.
            let lowest = self.evaluate(&row, constant.wrapping_sub(MAX_DISTANCE as i64));
            let (lowest, bytes) = (self.indexed(&row, &lowest), MAX_DISTANCE * ty.size() as u64);
            let cursor = define!(self.code, Scalar::U64, "add.s64 {lowest}, {bytes}");
            self.anchors.add(row, cursor.clone(), constant);
            cursors.push((cursor, stride * ty.size() as i64));
        }
        cursors
    }

    /// The scalars by which `row` moves in a round, if it does and they are few enough.
    fn stride(&self, row: &Row, carried: &[Carried]) -> Option<i64> {
        let stride = row.terms.iter().try_fold(0_i64, |stride, &(term, factor)| {
            let step = match carried.iter().find(|carried| carried.value == term) {
                Some(carried) => self.affinity.step(carried)?,
                None if self.program[term].expr.is_ambient() => 0,
                // Nothing of the body has been written yet.
                None => self.registers[term.index()].as_ref().map(|_| 0)?,
            };
            stride.checked_add(step.checked_mul(factor)?)
        });
        stride.filter(|stride| (1..MAX_DISTANCE).contains(&stride.unsigned_abs()))
    }

    fn evaluate(&mut self, row: &Row, constant: i64) -> String {
        let (ty, number) = (row.index, |it: i64| literal(row.index, row.index.wrap(it as u64)));
        row.terms.iter().fold(number(constant), |sum, &(term, factor)| {
            let term = self.cast(term, ty);
            define!(self.code, ty, "mad.lo.{} {term}, {}, {sum}", held(ty), number(factor))
        })
    }
}
