//! Gives each register one place for its whole life: a real register, or a slot in the frame.
//!
//! The most valuable lives choose first.

use super::frame::Frame;
use super::function::{Function, Kind};
use super::instruction::{Class, Op, Reg};
use super::lives::lives;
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
