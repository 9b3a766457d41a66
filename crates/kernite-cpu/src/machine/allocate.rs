//! Gives each register one place for its whole life: a real register, or a slot in the frame.
//!
//! A life is an interval of *points*: instruction `i` reads at `2i` and writes at `2i + 1`, so a
//! result may share the place of an operand that dies there. The most valuable lives choose first.

use super::frame::Frame;
use super::function::{Function, Kind};
use super::instruction::{Class, Op, Reg, Scope};
use super::location::{GeneralReg, Location, VectorReg};
use super::occupancy::Occupancy;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The real registers that may be allocated, one bit each.
#[derive(Debug)]
pub(crate) struct RegisterFile {
    pub generals: u32,
    pub vectors: u32,
    pub vector_bytes: usize,
}

pub(crate) struct Allocation {
    locations: Vec<Location>,
    busy: [Occupancy; 2],
    pub frame_size: usize,
}

impl Allocation {
    pub fn location(&self, register: Reg) -> Location {
        self.locations[register.index()]
    }

    /// The real registers whose values are needed after the instruction at `position`.
    pub fn live_after(&self, position: usize) -> (Vec<GeneralReg>, Vec<VectorReg>) {
        let live = |class: Class| {
            let busy = self.busy[class as usize].during(2 * position + 1, 2 * position + 1);
            (0..32).filter(move |register| busy >> register & 1 != 0)
        };
        (
            live(Class::General).map(GeneralReg).collect(),
            live(Class::Vector).map(VectorReg).collect(),
        )
    }
}

#[derive(Clone, Copy)]
struct Life {
    start: usize,
    end: usize,
    /// How often it is expected to be read or written.
    weight: f32,
    /// A register whose place, if shared, saves a move.
    partner: Reg,
}

pub(crate) fn allocate(function: &Function, file: &RegisterFile) -> Allocation {
    let lives = lives(function);
    let suspensions: Vec<_> = (function.code.iter().enumerate())
        .filter(|(_, instruction)| matches!(instruction.op, Op::Suspend(_)))
        .map(|(position, _)| 2 * position)
        .collect();
    let mut locations = vec![Location::Nowhere; lives.len()];
    let mut queue = Vec::new();
    for (register, (&kind, life)) in function.registers.iter().zip(&lives).enumerate() {
        match (kind, life) {
            (Kind::Fixed(location), _) => locations[register] = location,
            (Kind::Temporary(class) | Kind::Variable(class), &Some(life)) => {
                let priority = life.weight / ((life.end - life.start + 1) as f32).sqrt();
                queue.push((Reverse(priority.to_bits()), register, class, life));
            }
            _ => {}
        }
    }
    queue.sort_unstable_by_key(|&(priority, register, ..)| (priority, register));

    let mut busy = [(); 2].map(|()| Occupancy::new(2 * function.code.len()));
    let mut spilled = Vec::new();
    for (_, register, class, life) in queue {
        let busy = &mut busy[class as usize];
        let all = if class == Class::General { file.generals } else { file.vectors };
        let free = all & !busy.during(life.start, life.end);
        let next_suspension = suspensions.get(suspensions.partition_point(|&at| at < life.start));
        if free == 0 || next_suspension.is_some_and(|&at| at < life.end) {
            spilled.push((register, class, life));
            continue;
        }
        let real = match locations[life.partner.index()] {
            Location::General(GeneralReg(real)) | Location::Vector(VectorReg(real))
                if free >> real & 1 != 0 =>
            {
                real
            }
            _ => free.trailing_zeros() as u8,
        };
        busy.take(life.start, life.end, 1 << real);
        locations[register] = match class {
            Class::General => Location::General(GeneralReg(real)),
            Class::Vector => Location::Vector(VectorReg(real)),
        };
    }

    spilled.sort_unstable_by_key(|&(register, _, life)| (life.start, register));
    let mut frame_size = Frame::HEADER;
    for (class, size) in [(Class::Vector, file.vector_bytes), (Class::General, 8)] {
        let mut slots = BinaryHeap::new();
        for &(register, _, life) in spilled.iter().filter(|spill| spill.1 == class) {
            let offset = match slots.peek() {
                Some(&(Reverse(end), offset)) if end < life.start => {
                    slots.pop();
                    offset
                }
                _ => {
                    frame_size += size;
                    frame_size - size
                }
            };
            slots.push((Reverse(life.end), offset));
            locations[register] = Location::Slot(offset as i32);
        }
    }
    Allocation { locations, busy, frame_size: frame_size.next_multiple_of(64) }
}

fn lives(function: &Function) -> Vec<Option<Life>> {
    let mut lives: Vec<Option<Life>> = vec![None; function.registers.len()];
    // For each open loop, its first point and the outer registers that it uses.
    let mut loops: Vec<(usize, Vec<Reg>)> = Vec::new();
    let mut frequencies = vec![1.0f32];
    for (position, instruction) in function.code.iter().enumerate() {
        let (point, frequency) = (2 * position, frequencies[frequencies.len() - 1]);
        match instruction.op {
            Op::Open(Scope::Loop) => {
                loops.push((point, Vec::new()));
                frequencies.push((frequency * 8.0).min(1e20));
            }
            Op::Open(_) => frequencies.push(frequency / 256.0),
            Op::Close(scope) => {
                frequencies.pop();
                let outer = loops.pop_if(|_| scope == Scope::Loop).unwrap_or_default().1;
                for register in outer {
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
            let born = Life { start: point, end: point, weight: 0.0, partner: Reg::NONE };
            let life = lives[register.index()].get_or_insert(born);
            life.end = point;
            life.weight += frequency;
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
