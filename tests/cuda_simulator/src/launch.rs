//! Runs a launch: group by group, and each thread as far as its next barrier.

use crate::arithmetic::Type;
use crate::faults::Status;
use crate::parse::{Function, InWarp, Module, Op, SPECIAL, Space};
use std::ops::Range;

const ILLEGAL_ADDRESS: Status = 700;
const MISALIGNED_ADDRESS: Status = 716;
const LAUNCH_FAILED: Status = 719;

#[derive(Clone)]
pub struct Launch {
    pub module: &'static Module,
    pub function: &'static Function,
    pub groups: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: usize,
    pub parameters: Vec<u8>,
}

struct Thread {
    registers: Vec<u64>,
    local: Vec<u8>,
    next: usize,
}

/// What the threads of a group share.
struct Machine<'a> {
    launch: &'a mut Launch,
    global: Vec<Range<u64>>,
    shared: Vec<u8>,
}

fn each([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..z).flat_map(move |k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])))
}

impl Launch {
    /// `allocation` gives the memory that starts at an address.
    pub fn run(mut self, allocation: impl Fn(u64) -> Option<Range<u64>>) -> Result<(), Status> {
        let Self { function, groups, threads, .. } = self;
        let table = self.module.table.as_ptr_range();
        let words = self.parameters.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
        let global = words
            .filter_map(allocation)
            .chain(Some(table.start as u64..table.end as u64))
            .collect();
        let shared = vec![0; function.shared_bytes + self.shared_bytes];
        let mut machine = Machine { launch: &mut self, global, shared };
        let mut team = Vec::from_iter(each(threads).map(|_| Thread::new(function)));
        for group in each(groups) {
            machine.shared.fill(0xa5);
            for (thread, own) in team.iter_mut().zip(each(threads)) {
                let special = [own, threads, group];
                let special = special.as_flattened().iter().map(|&number| u64::from(number));
                thread.registers[..SPECIAL.len()]
                    .iter_mut()
                    .zip(special)
                    .for_each(|(to, it)| *to = it);
                thread.next = 0;
            }
            machine.group(&mut team)?;
        }
        Ok(())
    }
}

impl Thread {
    fn new(function: &Function) -> Self {
        Self {
            registers: function.registers.clone(),
            local: vec![0xa5; function.local_bytes],
            next: 0,
        }
    }
}

impl Machine<'_> {
    fn group(&mut self, team: &mut [Thread]) -> Result<(), Status> {
        let code = &self.launch.function.code;
        loop {
            team.chunks_mut(32).try_for_each(|warp| self.warp(warp))?;
            let mut waiting =
                team.iter_mut().filter(|it| matches!(code[it.next].op, Op::Barrier)).peekable();
            let Some(barrier) = waiting.peek().map(|first| first.next) else { return Ok(()) };
            for thread in waiting {
                (thread.next == barrier).then(|| thread.next += 1).ok_or(LAUNCH_FAILED)?;
            }
        }
    }

    /// Runs a warp until each thread has ended or waits for the group.
    fn warp(&mut self, warp: &mut [Thread]) -> Result<(), Status> {
        let function = self.launch.function;
        loop {
            warp.iter_mut().try_for_each(|thread| self.thread(function, thread))?;
            let meeting = |thread: &Thread| match function.code[thread.next].op {
                Op::InWarp(how) => Some((how, &function.code[thread.next].operands)),
                _ => None,
            };
            let Some((how, operands)) = warp.iter().find_map(meeting) else { return Ok(()) };
            if warp.iter().any(|thread| thread.next != warp[0].next) {
                return Err(LAUNCH_FAILED);
            }
            let operand = |thread: &Thread, position: usize| thread.registers[operands[position]];
            let results = Vec::from_iter(warp.iter().map(|own| match how {
                InWarp::Barrier => operand(own, 0),
                InWarp::Shuffle => {
                    warp.get(operand(own, 2) as usize % 32).map_or(0, |it| operand(it, 1))
                }
                InWarp::Ballot => {
                    warp.iter().rev().fold(0, |all, it| all << 1 | operand(it, 1) & 1)
                }
            }));
            for (thread, result) in warp.iter_mut().zip(results) {
                (thread.registers[operands[0]], thread.next) = (result, thread.next + 1);
            }
        }
    }

    /// Runs a thread up to its end or a meeting.
    fn thread(&mut self, function: &Function, thread: &mut Thread) -> Result<(), Status> {
        let (Thread { registers, local, next }, mut carry) = (thread, false);
        loop {
            let instruction = &function.code[*next];
            let operands = &instruction.operands[..];
            let get = |position: usize| operands.get(position).map_or(0, |&it| registers[it]);
            match instruction.op {
                _ if instruction
                    .guard
                    .is_some_and(|(test, is)| (registers[test] & 1 != 0) != is) => {}
                Op::Compute(ref it) => registers[operands[0]] = it.apply([get(1), get(2), get(3)]),
                Op::Carry { gives } => {
                    (registers[operands[0]], carry) = get(1).carrying_add(get(2), carry && !gives);
                }
                Op::Load(space, ty) => {
                    let lanes = operands.len() - 2;
                    let bytes =
                        self.place(space, local, [get(lanes), get(lanes + 1)], ty, lanes)?;
                    for (&to, bytes) in operands.iter().zip(bytes.chunks(ty.bits as usize / 8)) {
                        registers[to] = ty.integer(read(bytes)) as u64;
                    }
                }
                Op::Store(space, ty) => {
                    let bytes =
                        self.place(space, local, [get(0), get(1)], ty, operands.len() - 2)?;
                    (2..)
                        .zip(bytes.chunks_mut(ty.bits as usize / 8))
                        .for_each(|(it, to)| write(to, get(it)));
                }
                Op::Atomic(space, ty, ref update) => {
                    let bytes = self.place(space, local, [get(1), get(2)], ty, 1)?;
                    let old = read(bytes);
                    write(bytes, update.apply([old, get(3), get(4)]));
                    registers[operands[0]] = old;
                }
                Op::Branch => {
                    *next = get(0) as usize;
                    continue;
                }
                Op::Call(ref name) => {
                    let callee = &self.launch.module.functions[name];
                    let (mut frame, pairs) =
                        (Thread::new(callee), callee.interface.iter().zip(operands));
                    pairs
                        .clone()
                        .for_each(|(&inner, &outer)| frame.registers[inner] = registers[outer]);
                    self.thread(callee, &mut frame)?;
                    pairs.for_each(|(&inner, &outer)| registers[outer] = frame.registers[inner]);
                }
                Op::Return | Op::Barrier | Op::InWarp(_) => return Ok(()),
            }
            *next += 1;
        }
    }

    fn place<'a>(
        &'a mut self,
        space: Space,
        local: &'a mut [u8],
        [base, displacement]: [u64; 2],
        ty: Type,
        lanes: usize,
    ) -> Result<&'a mut [u8], Status> {
        let (address, size) = (base.wrapping_add(displacement), lanes * ty.bits as usize / 8);
        if address % size as u64 != 0 {
            return Err(MISALIGNED_ADDRESS);
        }
        let near = address as u32 as usize..address as u32 as usize + size;
        match space {
            Space::Parameter => self.launch.parameters.get_mut(near),
            Space::Shared => self.shared.get_mut(near),
            Space::Local => local.get_mut(near),
            Space::Global => {
                let holds =
                    |it: &Range<u64>| it.contains(&address) && address + size as u64 <= it.end;
                // SAFETY: it lies in a live allocation, and the driver runs one command at a time.
                let bytes = || unsafe { std::slice::from_raw_parts_mut(address as *mut u8, size) };
                self.global.iter().any(holds).then(bytes)
            }
        }
        .ok_or(ILLEGAL_ADDRESS)
    }
}

fn read(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn write(bytes: &mut [u8], number: u64) {
    bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(to, byte)| *to = byte);
}
