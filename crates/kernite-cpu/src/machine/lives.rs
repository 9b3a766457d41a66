//! The stretch of code in which each register needs a place.

use super::function::{Function, Kind};
use super::instruction::{Op, Reg, Scope};

/// An interval of *points*: instruction `i` reads at `2i` and writes at `2i + 1`, so a result may
/// share the place of an operand that dies there.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub start: usize,
    pub end: usize,
    /// How often it is expected to be read or written: in all, and by one instruction at most.
    pub weight: f32,
    pub peak: f32,
    /// A register whose place, if shared, saves a move.
    pub partner: Reg,
}

/// The life of each register that needs a place.
pub(super) fn lives(function: &Function) -> Vec<Option<Life>> {
    let mut lives: Vec<Option<Life>> = vec![None; function.registers.len()];
    // For each open loop, its first point and the outer registers that it uses.
    let mut loops: Vec<(usize, Vec<Reg>)> = Vec::new();
    for (position, (instruction, frequency)) in function.with_frequencies().enumerate() {
        let point = 2 * position;
        match instruction.op {
            Op::Open(Scope::Loop) => loops.push((point, Vec::new())),
            Op::Close(Scope::Loop) => {
                for register in loops.pop().expect("a loop is open").1 {
                    lives[register.index()].as_mut().expect("it has been used").end = point;
                }
            }
            _ => {}
        }
        let reads = instruction.operands.map(|operand| (operand, point));
        for (register, point) in reads.into_iter().chain([(instruction.result, point + 1)]) {
            if let Kind::Fixed(_) = function.registers[register.index()] {
                continue;
            }
            let born =
                Life { start: point, end: point, weight: 0.0, peak: 0.0, partner: Reg::NONE };
            let life = lives[register.index()].get_or_insert(born);
            life.end = point;
            (life.weight, life.peak) = (life.weight + frequency, life.peak.max(frequency));
            if let Some((_, outer)) = loops.iter_mut().find(|(start, _)| *start > life.start) {
                outer.push(register);
            }
            let partner = match instruction.op {
                Op::Move if register != instruction.result => instruction.result,
                Op::Move | Op::General(_) if register == instruction.result => reads[0].0,
                Op::MulAdd(_) if register == instruction.result => reads[0].0,
                Op::LoadRow(..) if register == instruction.result => reads[2].0,
                _ => continue,
            };
            life.partner = partner;
        }
    }
    lives
}
