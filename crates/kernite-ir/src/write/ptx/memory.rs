//! Writes loads, stores and atomic accesses.

use super::address::{Declared, State};
use super::code::{define, emit, held, stored, untyped};
use super::vectors::Vector;
use super::writer::Writer;
use crate::write::hazards;
use crate::{Address, Atomic, Binary, Scalar, Statement, Unary, Value};

impl Writer<'_> {
    pub fn load(&mut self, value: Value, at: Address) -> String {
        let ty = self.program[value].ty;
        if let Some(register) = self.slot(at, ty) {
            return define!(self.code, ty, "mov.{} {register}", held(ty));
        }
        let (state, address) = self.address(at, ty, 0);
        let qualifiers = match hazards::is_racy(self.program, &self.usage, &self.steering, value) {
            true => format!("volatile.{state}"),
            false => self.cached(at, state),
        };
        self.read(ty, &qualifiers, &address)
    }

    pub fn read(&mut self, ty: Scalar, qualifiers: &str, address: &str) -> String {
        if ty != Scalar::Bool {
            return define!(self.code, ty, "ld.{qualifiers}.{} {address}", stored(ty));
        }
        let byte = self.read(Scalar::U8, qualifiers, address);
        define!(self.code, ty, "setp.ne.u32 {byte}, 0")
    }

    pub fn store(&mut self, at: Address, value: Value) {
        let ty = self.program[value].ty;
        if let Some(register) = self.slot(at, ty) {
            let value = self.operand(value);
            return self.code.copy(ty, &register, &value);
        }
        let value =
            if ty == Scalar::Bool { self.cast(value, Scalar::U8) } else { self.operand(value) };
        let (state, address) = self.address(at, ty, 0);
        emit!(self.code, "st.{state}.{} {address}, {value}", stored(ty));
    }

    /// Writes the accesses of `vector`, which `statement` leads.
    pub fn vector(&mut self, statement: &Statement, Vector { lanes, own }: &Vector) {
        let (at, ty) = self.program.access(statement).expect("only an access leads");
        let (state, address) = self.address(at, ty, -(*own as i64));
        let stores = matches!(statement, Statement::Store(..));
        let registers = Vec::from_iter(lanes.iter().map(|lane| match *lane {
            Some(value) if stores => self.in_register(value),
            Some(value) => self.declare(value),
            None => self.code.register(ty),
        }));
        let (shape, list) = (format!("v{}.{}", lanes.len(), stored(ty)), registers.join(", "));
        match stores {
            true => emit!(self.code, "st.{state}.{shape} {address}, {{{list}}}"),
            false => {
                let qualifiers = self.cached(at, state);
                emit!(self.code, "ld.{qualifiers}.{shape} {{{list}}}, {address}")
            }
        }
    }

    pub fn atomic(&mut self, value: Value, op: Atomic, at: Address, operand: Value) -> String {
        let ty = self.program[value].ty;
        let ((state, address), mut argument) = (self.address(at, ty, 0), self.operand(operand));
        // Only sums of 32 bits have a signed form, and they need none.
        let (bits, summed) = (untyped(ty), held(if ty.is_float() { ty } else { ty.unsigned() }));
        let operation = match op {
            // In PTX a volatile access is a relaxed atomic one.
            Atomic::Load => return self.read(ty, &format!("volatile.{state}"), &address),
            Atomic::Swap if self.uses[value.index()] == 0 => {
                emit!(self.code, "st.volatile.{state}.{} {address}, {argument}", stored(ty));
                return argument;
            }
            Atomic::Swap => format!("exch.{bits}"),
            Atomic::CompareExchange(current) => {
                argument = format!("{}, {argument}", self.operand(current));
                format!("cas.{bits}")
            }
            Atomic::Update(Binary::Add) => format!("add.{summed}"),
            Atomic::Update(Binary::Sub) => {
                argument = self.unary(Unary::Neg, operand);
                format!("add.{summed}")
            }
            Atomic::Update(op @ (Binary::Min | Binary::Max)) => format!("{op:?}.{}", held(ty)),
            Atomic::Update(op) => format!("{op:?}.{bits}"),
        };
        define!(self.code, ty, "atom.{state}.{} {address}, {argument}", operation.to_lowercase())
    }

    /// As [`Self::operand`], for a place that takes no immediate.
    fn in_register(&mut self, value: Value) -> String {
        let (ty, operand) = (self.program[value].ty, self.operand(value));
        match self.program.constant(value) {
            Some(_) => define!(self.code, ty, "mov.{} {operand}", held(ty)),
            None => operand,
        }
    }

    /// The qualifiers of a plain load, which may use the cache for what no item writes.
    fn cached(&self, at: Address, state: State) -> String {
        let is_constant = state == State::Global && !self.usage.access(at.memory).written;
        format!("{state}{}", if is_constant { ".nc" } else { "" })
    }

    /// The register that stands for `at`, if its memory is kept in those.
    fn slot(&self, at: Address, ty: Scalar) -> Option<String> {
        let Declared::Registers(slots) = self.declared(at.memory) else { return None };
        Some(slots[&self.program.constant(at.index)?.wrapping_mul(ty.size() as u64)].clone())
    }
}
