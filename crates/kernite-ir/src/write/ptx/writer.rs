//! The writer's state, and the registers of values.

use super::address::{Anchors, Declared};
use super::code::{Code, define, literal};
use crate::analysis::{Affinity, Sources};
use crate::write::namer::Namer;
use crate::{Expr, Options, Program, Scalar, Usage, Value};

/// The name and definition of what comes ahead of the kernels, each after what it uses.
pub(super) type Functions = Vec<(String, String)>;

pub(super) struct Writer<'p> {
    pub program: &'p Program,
    pub options: Options,
    pub usage: Usage,
    pub affinity: Affinity,
    pub namer: Namer,
    pub code: Code,
    pub functions: &'p mut Functions,
    pub memories: Vec<Option<Declared>>,
    pub anchors: Anchors,
    /// The register of each value that has been written.
    pub registers: Vec<Option<String>>,
    pub results: Vec<&'p [Value]>,
    pub uses: Vec<u32>,
    /// The values that some index or branch depends on.
    pub steering: Vec<bool>,
}

impl<'p> Writer<'p> {
    pub fn new(program: &'p Program, options: Options, functions: &'p mut Functions) -> Self {
        Self {
            program,
            options,
            usage: Usage::of(program),
            affinity: Affinity::of(program),
            namer: Namer::default(),
            code: Code::default(),
            functions,
            memories: vec![None; program.memories.len()],
            anchors: Anchors::default(),
            registers: vec![None; program.values.len()],
            results: program.block_results(),
            uses: program.uses(),
            steering: Sources::of(program).steering(),
        }
    }

    /// The register of `value`, or its immediate.
    pub fn operand(&mut self, value: Value) -> String {
        match (self.program[value].ty, self.program[value].expr) {
            (Scalar::Bool, Expr::Constant(bits)) => {
                define!(self.code, Scalar::Bool, "mov.pred {bits}")
            }
            (ty, Expr::Constant(bits)) => literal(ty, bits),
            (ty, Expr::Id(id)) if id.is_of_item() => self.position(id, ty),
            _ => self.registers[value.index()].clone().expect("it has been written"),
        }
    }

    /// Gives `value` a register that several places write.
    pub fn declare(&mut self, value: Value) -> String {
        let register = self.code.register(self.program[value].ty);
        self.registers[value.index()].insert(register).clone()
    }
}
