//! Writes what only NVIDIA's compiler takes: inline PTX for what its OpenCL C lacks, and hints.

use super::types::type_name;
use super::writer::Writer;
use crate::{Address, Carried, Collective, Scalar, Space, Statement, Value, passes};

/// The most statements of a loop over a tile, in all its rounds, that are worth unrolling.
const MAX_UNROLLED: u64 = 8192;

impl Writer<'_> {
    pub fn atomic_sum(&mut self, at: Address, term: Value) -> String {
        let (ty, space) = (self.program[term].ty, self.memories[at.memory.index()].address_space);
        let (name, register) = (type_name(ty), if ty == Scalar::F32 { 'f' } else { 'd' });
        let (state, pointer) = match space {
            "local" => ("shared", r#""r"((uint)(size_t)place)"#),
            _ => ("global", r#""l"(place)"#),
        };
        let function = self.assembly(
            name,
            &format!("atomic_add_{space}_{name}"),
            &format!("{space} {name} *place, {name} term"),
            &format!(
                r#""atom.{state}.add.f{} %0, [%1], %2;" : "={register}"(result) : {pointer}, "{register}"(term) : "memory""#,
                ty.bits()
            ),
        );
        format!("{function}(&{}, {})", self.place(at, ty, ""), self.text(term))
    }

    pub fn shuffle(&mut self, how: Collective, word: Value) -> String {
        let (mode, by, edge) = match how {
            Collective::Butterfly(mask) => ("bfly", mask, 31),
            Collective::ShiftUp(distance) => ("up", distance, 0),
            _ => unreachable!("{how:?} has been lowered"),
        };
        let code = format!(
            r#""shfl.sync.{mode}.b32 %0, %1, %2, {edge}, -1;" : "=r"(result) : "r"(word), "r"(by)"#
        );
        let function =
            self.assembly("uint", &format!("shuffle_{mode}"), "uint word, uint by", &code);
        format!("{function}({}, {by})", self.text(word))
    }

    /// Whether a loop of a few rounds computes from group memory alone. The compiler leaves a long
    /// body rolled up, though few groups then share a core to hide the latency of its loads.
    pub fn works_on_tile(&self, carried: &[Carried], body: &[Statement]) -> bool {
        let program = self.program;
        let is_in_tile = |statement: &Statement| {
            let (at, _) = program.access(statement)?;
            Some(matches!(program[at.memory].space, Space::Group(_)))
        };
        let is_plain = |s: &Statement| {
            matches!(s.body(), [] | [Statement::Jump(..)]) && !program.is_barrier(s)
        };
        let is_short = |rounds| rounds <= 32 && rounds * body.len() as u64 <= MAX_UNROLLED;
        body.iter().all(is_plain)
            && body.iter().filter_map(is_in_tile).min() == Some(true)
            && !program.fixed.is_empty()
            && passes::constant_rounds(program, &self.usage, carried, body).is_some_and(is_short)
    }

    /// Adds a function ahead of the kernels whose `code` sets its `result`, and gives its name.
    fn assembly(&mut self, ty: &str, name: &str, parameters: &str, code: &str) -> String {
        let body = format!("    {ty} result;\n    asm volatile({code});\n    return result;\n");
        self.globals.insert(name.into(), format!("{ty} {name}({parameters}) {{\n{body}}}\n"));
        name.into()
    }
}
