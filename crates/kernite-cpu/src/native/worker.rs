//! Runs machine code on one thread: lays out its memory, enters it, and serves its callouts.
#![allow(unsafe_code)]

use super::code::Code;
use super::icache;
use crate::limits::memory_size;
use crate::lower::{OPERAND_BYTES, Site, TableEntry};
use crate::machine::Word;
use crate::runtime::lanes::{self, Lane};
use crate::runtime::{Arena, Pass, Print, Region, advance, partial, position};
use kernite_ir::Scalar::U64;
use kernite_ir::{
    Collective, Expr, Fault, MemoryId, MessageId, Reduction, Scalar, Space, WARP, evaluate,
};
use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Declares the two ends of the border with generated code, in the convention that it follows.
macro_rules! border {
    ($abi:literal) => {
        type Enter = unsafe extern $abi fn(frame: u64);

        /// # Safety
        /// `frame` is the running frame of a worker.
        unsafe extern $abi fn callout(frame: *const u64, site: usize, mask: u64) {
            // SAFETY: `Worker::enter` has left the address of its `Running` first in the table.
            let running: &Running = unsafe {
                let table = frame.add(Word::Table as usize).read() as usize;
                let address = std::ptr::with_exposed_provenance::<u64>(table).read();
                &*std::ptr::with_exposed_provenance(address as usize)
            };
            let Running { worker, code } = running;
            // A panic cannot unwind through generated code, so it waits until that has returned.
            let serve = AssertUnwindSafe(|| worker.serve(code.sites[site], mask));
            if let Err(panic) = catch_unwind(serve) {
                worker.panic.set(worker.panic.take().or(Some(panic)));
            }
        }
    };
}
#[cfg(target_arch = "x86_64")]
border!("sysv64");
#[cfg(not(target_arch = "x86_64"))]
border!("C");

struct Running<'a> {
    worker: &'a Worker<'a>,
    code: &'a Code,
}

/// The arena starts with the table; the other parts are at the offsets kept here.
pub(super) struct Worker<'a> {
    pass: &'a Pass<'a>,
    print: Print<'a>,
    arena: Arena,
    operands: Range<usize>,
    group_memory: Range<usize>,
    /// Each field that is combined, and where its copy is.
    copies: Vec<(&'a Reduction, Range<usize>)>,
    frames: usize,
    /// From one gang's frame, past its private arrays, to the next one's.
    stride: usize,
    gangs: usize,
    /// The number of gangs that run one after another without the driver: a warp's, or all.
    chained: usize,
    panic: Cell<Option<Box<dyn Any + Send>>>,
}

impl<'a> Worker<'a> {
    /// Prepares for `codes`: any number that run rows, or one that runs groups.
    pub fn new<'c>(
        pass: &'a Pass<'a>,
        codes: impl Iterator<Item = &'c Code> + Clone,
        reductions: &'a [Reduction],
        print: Print<'a>,
    ) -> Result<Self, Fault> {
        let Pass { program, launch, .. } = *pass;
        let most = |size: fn(&Code) -> usize| codes.clone().map(size).max().unwrap_or(0);
        let grouped = codes.clone().find(|code| code.gang.grouped);
        let (lanes, group) = grouped.map_or((1, [1; 3]), |code| (code.gang.lanes, launch.group));
        let gangs = [group[0].div_ceil(lanes), group[1], group[2]];
        let group_size = |id: MemoryId| match program[id].space {
            Space::Group(_) => memory_size(program, id, launch),
            _ => 0,
        };

        let mut used = 0;
        let mut reserve = |bytes: usize| {
            let start = used;
            used += bytes.next_multiple_of(64);
            start..used
        };
        reserve(8 * TableEntry::count(program));
        let rows = program.messages.iter().fold(3, |rows, message| message.arity.max(rows));
        let operands = reserve(rows * OPERAND_BYTES);
        let [exchange, wide_exchange] =
            [4, 8].map(|size| reserve(size * group.iter().product::<usize>()).start);
        let padded = program.each_memory().map(|(id, _)| group_size(id).next_multiple_of(64));
        let group_memory = reserve(padded.sum());
        // A whole vector may be read and written back, of which only a part is group memory.
        reserve(OPERAND_BYTES);
        let is_combined = |reduction: &&Reduction| matches!(program[reduction.memory].space, Space::Field(field) if codes.clone().all(|code| code.gang.combines(field)));
        let copy = |reduction: &'a Reduction| {
            let bytes = memory_size(program, reduction.memory, launch);
            let start = reserve(bytes).start;
            (reduction, start..start + bytes)
        };
        let copies = reductions.iter().filter(is_combined).map(copy).collect();
        let frame_size = most(|code| code.frame_size);
        // An odd number of cache lines keeps the gangs' frames out of each other's cache sets.
        let stride = (frame_size + most(|code| code.private_bytes)) | 64;
        let (gangs, per_row) = (gangs.iter().product(), gangs[0]);
        let warps_meet =
            |code: &&Code| code.sites.iter().any(|it| matches!(it, Site::WarpBarrier(..)));
        let chained = grouped.filter(warps_meet).map_or(gangs, |_| WARP / lanes);
        let frames = reserve(stride * gangs).start;
        let (arena, panic) = (Arena::new(used)?, Cell::new(None));
        let worker = Self {
            pass,
            print,
            arena,
            operands,
            group_memory,
            copies,
            frames,
            stride,
            gangs,
            chained,
            panic,
        };

        let address = |offset: usize| worker.arena.region().address() + offset as u64;
        worker.set(TableEntry::Pass, pass.number as u64);
        for (input, &bits) in launch.inputs.iter().enumerate() {
            worker.set(TableEntry::Input(input), bits);
        }
        let mut next = worker.group_memory.start;
        for (id, _) in program.each_memory() {
            worker.set(
                TableEntry::Address(id),
                pass.region(id).map_or(address(next), Region::address),
            );
            worker.set(
                TableEntry::Size(id),
                pass.region(id).map_or(group_size(id), Region::len) as u64,
            );
            next += group_size(id).next_multiple_of(64);
        }
        for (reduction, copy) in &worker.copies {
            partial::start(reduction, worker.arena.region().part(copy.start, copy.len()));
            worker.set(TableEntry::Address(reduction.memory), address(copy.start));
        }
        for gang in 0..gangs {
            let [column, y, z] = position(gang, [per_row, group[1], group[2]]);
            let (x, frame) = (column * lanes, frames + gang * stride);
            let item = x + group[0] * (y + group[1] * z);
            for (word, bits) in [
                (Word::Resume, grouped.map_or(0, Code::start)),
                (Word::Next, if (gang + 1) % chained > 0 { address(frame + stride) } else { 0 }),
                (Word::Ring, address(if gang + 1 < gangs { frame + stride } else { frames })),
                (Word::Site, 0),
                (Word::Lanes, u64::MAX >> (64 - lanes.min(group[0] - x))),
                (Word::X, x as u64),
                (Word::Y, y as u64),
                (Word::Z, z as u64),
                (Word::Table, address(0)),
                (Word::Operands, address(worker.operands.start)),
                (Word::Private, address(frame + frame_size)),
                (Word::Exchange, address(exchange + 4 * item)),
                (Word::WideExchange, address(wide_exchange + 8 * item)),
                (Word::Callout, (callout as *const ()).expose_provenance() as u64),
            ] {
                worker.set_word(gang, word, bits);
            }
        }
        icache::acquire();
        Ok(worker)
    }

    /// The size of the range.
    pub fn size(&self) -> [usize; 3] {
        self.pass.launch.size
    }

    /// Hands over what the worker's items have accumulated.
    pub fn finish(self) {
        for (reduction, copy) in &self.copies {
            let field = self.pass.region(reduction.memory).expect("a reduction is of a field");
            partial::merge(reduction, self.arena.region().part(copy.start, copy.len()), field);
        }
    }

    /// Runs the items from `first` to `end` in dimension 0. Full gangs must fit exactly.
    pub fn run_row(&self, code: &Code, first: [usize; 3], end: usize) -> Result<(), Fault> {
        for (word, id) in Word::POSITION.into_iter().zip(first) {
            self.set_word(0, word, id as u64);
        }
        self.set_word(0, Word::End, end as u64);
        self.set_word(0, Word::Resume, code.start());
        self.enter(&Running { worker: self, code }, 0);
        match self.site(code, 0) {
            Some(Site::Fault(message)) => Err(self.fault(message, 0, [0; 3])),
            _ => Ok(()),
        }
    }

    pub fn run_groups(&self, code: &Code, groups: Range<usize>) -> Result<(), Fault> {
        let launch = self.pass.launch;
        let counts = [0, 1, 2].map(|dim| launch.size[dim] / launch.group[dim]);
        let running = Running { worker: self, code };
        let mut group = position(groups.start, counts);
        for _ in groups {
            let origin = [0, 1, 2].map(|dim| group[dim] * launch.group[dim]);
            for dim in 0..3 {
                self.set(TableEntry::Group(dim), group[dim] as u64);
                self.set(TableEntry::Origin(dim), origin[dim] as u64);
            }
            self.arena.region().part(self.group_memory.start, self.group_memory.len()).clear();
            while self.run_phase(&running, origin)? {}
            advance(&mut group, counts);
        }
        Ok(())
    }

    /// Runs each gang of a group up to the next barrier that needs the driver, and tells whether
    /// there was one.
    fn run_phase(&self, running: &Running, origin: [usize; 3]) -> Result<bool, Fault> {
        for first in (0..self.gangs).step_by(self.chained) {
            self.run_chain(running, first..first + self.chained, origin)?;
        }
        match self.meeting(running.code, 0..self.gangs, origin)? {
            Some(Site::Barrier(_, Some((op, ty)))) => {
                let items = self.pass.launch.group.iter().product();
                let reduced = match ty.size() {
                    8 => self.exchange::<u64, _>(0, items, |all| combined(op, ty, all)),
                    _ => self.exchange::<u32, _>(0, items, |all| combined(op, ty, all)),
                };
                self.set(TableEntry::Reduced, reduced);
                Ok(true)
            }
            site => Ok(site.is_some()),
        }
    }

    /// Runs `gangs` past all the places at which only their warp meets.
    fn run_chain(
        &self,
        running: &Running,
        gangs: Range<usize>,
        origin: [usize; 3],
    ) -> Result<(), Fault> {
        loop {
            self.enter(running, gangs.start);
            if !self.pass.program.uses_warps {
                return Ok(());
            }
            let Some(Site::WarpBarrier(_, collective)) =
                self.meeting(running.code, gangs.clone(), origin)?
            else {
                return Ok(());
            };
            let first = gangs.start;
            match collective {
                Some((op, ty)) if ty.size() == 8 => {
                    self.exchange::<u64, _>(first, WARP, |all| {
                        lanes::combine_in_warp(op, ty, all, &[])
                    });
                }
                Some((op, ty)) => self.exchange::<u64, _>(first, WARP, |sources| {
                    self.exchange::<u32, _>(first, WARP, |all| {
                        lanes::combine_in_warp(op, ty, all, sources)
                    });
                }),
                None => {}
            }
        }
    }

    /// The barrier at which all items of `gangs` wait, or `None` if they are done.
    fn meeting(
        &self,
        code: &Code,
        gangs: Range<usize>,
        origin: [usize; 3],
    ) -> Result<Option<Site>, Fault> {
        let site = self.word(gangs.start, Word::Site);
        let is_there = |gang| {
            self.word(gang, Word::Site) == site
                && (site == 0 || self.word(gang, Word::Active) == self.word(gang, Word::Lanes))
        };
        let first = self.site(code, gangs.start);
        if !matches!(first, Some(Site::Fault(_))) && gangs.clone().all(is_there) {
            return Ok(first);
        }
        // The gangs after one that faulted have not run, so only a fault can be believed.
        let stops = gangs.filter_map(|gang| match self.site(code, gang)? {
            Site::Fault(message) => Some((false, gang, message)),
            Site::Barrier(message, _) | Site::WarpBarrier(message, _) => {
                Some((true, gang, message))
            }
            _ => None,
        });
        let (_, gang, message) = stops.min().expect("some gang is not done");
        Err(self.fault(message, gang, origin))
    }

    fn enter(&self, running: &Running, gang: usize) {
        self.set(TableEntry::Running, std::ptr::from_ref(running).expose_provenance() as u64);
        // SAFETY: The entry is a function of this type, for a target that the processor has, and
        // the frames are laid out for this code. It does what the program does, which the maker of
        // the pass vouches is in bounds. To other threads its accesses are relaxed atomic ones: it
        // reads each scalar once, writes whole scalars, and writes none outside its mask. Any other
        // byte that it reads lies in the same memory or in the same aligned word, and is dropped.
        unsafe {
            let enter = std::mem::transmute::<*const u8, Enter>(running.code.entry());
            enter(self.arena.region().address() + (self.frames + gang * self.stride) as u64);
        }
        if let Some(panic) = self.panic.take() {
            resume_unwind(panic);
        }
    }

    /// Lends the values of so many items, from the first of `gang` on. It may be called again inside
    /// `with` only for lanes of the other width.
    fn exchange<L: Lane, T>(
        &self,
        gang: usize,
        items: usize,
        with: impl FnOnce(&mut [L]) -> T,
    ) -> T {
        let word = if size_of::<L>() == 8 { Word::WideExchange } else { Word::Exchange };
        let start = std::ptr::with_exposed_provenance_mut(self.word(gang, word) as usize);
        // SAFETY: The arena has an aligned lane of each width for each item, and no code is running
        // on it.
        with(unsafe { std::slice::from_raw_parts_mut(start, items) })
    }

    fn serve(&self, site: Site, mask: u64) {
        let rows = self.arena.region().part(self.operands.start, self.operands.len());
        let operand = |row: usize, lane: usize| rows.load(U64, row * OPERAND_BYTES / 8 + lane);
        let active = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)))
            .take_while(|&mask| mask != 0)
            .map(|mask| mask.trailing_zeros() as usize);
        match site {
            Site::Evaluate { expr, from, ty } => active.for_each(|lane| {
                let (a, b) = (operand(0, lane), operand(1, lane));
                let result = match expr {
                    Expr::Unary(op, _) => evaluate::unary(op, ty, a),
                    Expr::Binary(op, ..) => evaluate::binary(op, ty, a, b),
                    Expr::Cast(_) => evaluate::cast(from, ty, a),
                    _ => unreachable!("generated code evaluates {expr:?} itself"),
                };
                rows.store(U64, lane, result);
            }),
            Site::Print(message) => {
                let format = &self.pass.program.messages[message.index()].format;
                active.for_each(|lane| (self.print)(format(&self.arguments(message, lane))));
            }
            Site::Fault(_) | Site::Barrier(..) | Site::WarpBarrier(..) => {
                unreachable!("generated code stops at these")
            }
        }
    }

    fn arguments(&self, message: MessageId, lane: usize) -> Vec<u64> {
        let index = |row| (self.operands.start + row * OPERAND_BYTES) / 8 + lane;
        let rows = 0..self.pass.program.messages[message.index()].arity;
        rows.map(|row| self.arena.region().load(U64, index(row))).collect()
    }

    /// The fault of the first item that is active where `gang` has stopped.
    fn fault(&self, message: MessageId, gang: usize, origin: [usize; 3]) -> Fault {
        let lane = self.word(gang, Word::Active).trailing_zeros() as usize;
        let mut item =
            [0, 1, 2].map(|dim| origin[dim] + self.word(gang, Word::POSITION[dim]) as usize);
        item[0] += lane;
        self.pass.program.messages[message.index()].fault(item, &self.arguments(message, lane))
    }

    fn site(&self, code: &Code, gang: usize) -> Option<Site> {
        Some(code.sites[(self.word(gang, Word::Site) as usize).checked_sub(1)?])
    }

    fn set(&self, entry: TableEntry, bits: u64) {
        self.arena.region().store(U64, entry.index(self.pass.program), bits);
    }

    fn word_index(&self, gang: usize, word: Word) -> usize {
        (self.frames + gang * self.stride) / 8 + word as usize
    }

    fn word(&self, gang: usize, word: Word) -> u64 {
        self.arena.region().load(U64, self.word_index(gang, word))
    }

    fn set_word(&self, gang: usize, word: Word, bits: u64) {
        self.arena.region().store(U64, self.word_index(gang, word), bits);
    }
}

/// Combines a group's values, and gives the first.
fn combined<L: Lane>(op: Collective, ty: Scalar, values: &mut [L]) -> u64 {
    lanes::combine(op, ty, values);
    values[0].into()
}
