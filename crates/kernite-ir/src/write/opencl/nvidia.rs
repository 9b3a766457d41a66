//! Writes what only NVIDIA's compiler takes: inline PTX for what its OpenCL C lacks, and hints.

use super::types::type_name;
use super::writer::Writer;
use crate::{Address, Carried, Collective, InWarp, Scalar, Space, Statement, Value, passes};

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

    pub fn collective(&mut self, how: Collective, operand: Value) -> String {
        match how {
            Collective::Warp(InWarp::Shuffle(lane)) => {
                let code = r#""shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(result) : "r"(word), "r"(lane)"#;
                let function = self.assembly("uint", "warp_shuffle", "uint word, uint lane", code);
                format!("{function}({}, {})", self.text(operand), self.text(lane))
            }
            Collective::Warp(InWarp::Ballot) => {
                let code = r#""{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(result) : "r"(vote)"#;
                let function = self.assembly("uint", "warp_ballot", "uint vote", code);
                format!("{function}({})", self.text(operand))
            }
            _ => unreachable!("{how:?} has been lowered"),
        }
    }

    pub fn warp_barrier(&mut self) {
        self.line(r#"asm volatile("bar.warp.sync -1;" ::: "memory");"#);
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
