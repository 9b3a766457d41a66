//! Runs the statements for the active lanes of a gang.
//!
//! Pure operations run on every lane between the first and the last active one. That does no harm:
//! they are total, and an idle lane keeps what it will need in the results of a block.

use super::races::{Access, Shadow};
use super::slots::Slots;
use crate::runtime::lanes::{self, specialise};
use crate::runtime::{Arena, Pass, Print, Region};
use kernite_ir::{
    Address, Atomic, Carried, Collective, Expr, Fault, Id, InWarp, MessageId, Program, Scalar,
    Soft, Space, Statement, Unary, Value, WARP,
};
use std::ops::Range;

/// The active lanes, in order.
type Active = Vec<u16>;

pub(super) struct Gang<'a> {
    pass: &'a Pass<'a>,
    program: &'a Program,
    slots: &'a Slots,
    regions: &'a [Region<'a>],
    lanes: usize,
    /// The global id of each lane's item.
    items: Vec<[usize; 3]>,
    /// Canonical bits, a row of `lanes` for each slot.
    rows: Vec<Vec<u64>>,
    /// For each label, the results of its block and the lanes that have jumped to it.
    exits: Vec<(&'a [Value], Active)>,
    /// For each label of a routine, its body.
    routines: Vec<&'a [Statement]>,
    /// Holds the next values of a loop while they change at once.
    staged: Vec<u64>,
    shadow: Option<Shadow>,
    print: Print<'a>,
}

impl<'a> Gang<'a> {
    pub fn new(
        pass: &'a Pass<'a>,
        slots: &'a Slots,
        regions: &'a [Region<'a>],
        lanes: usize,
        shadow: Option<Shadow>,
        print: Print<'a>,
    ) -> Result<Self, Fault> {
        let program = pass.program;
        let mut rows = vec![Vec::new(); slots.count];
        for row in &mut rows {
            row.try_reserve_exact(lanes).map_err(|_| Arena::exhausted(8 * lanes * slots.count))?;
            row.resize(lanes, 0);
        }
        for &value in &slots.ambient {
            rows[slots.row(value)].fill(match program[value].expr {
                Expr::Constant(bits) => bits,
                Expr::Input(input) => pass.launch.inputs[input],
                Expr::Id(Id::Pass) => pass.number as u64,
                _ => continue,
            });
        }
        let exits = vec![(&[][..], Vec::new()); program.labels];
        let (items, staged, routines) = (Vec::new(), Vec::new(), vec![&[][..]; program.labels]);
        Ok(Self {
            pass,
            program,
            slots,
            regions,
            lanes,
            items,
            rows,
            exits,
            routines,
            staged,
            shadow,
            print,
        })
    }

    /// Runs the items of these global ids to their end.
    pub fn run(&mut self, items: impl Iterator<Item = [usize; 3]>) -> Result<(), Fault> {
        self.items.clear();
        self.items.extend(items);
        let group = |dim: u8| self.pass.launch.group[usize::from(dim)];
        for &value in &self.slots.ambient {
            let Expr::Id(id) = self.program[value].expr else { continue };
            for (bits, item) in self.rows[self.slots.row(value)].iter_mut().zip(&self.items) {
                *bits = match id {
                    Id::Global(dim) => item[usize::from(dim)],
                    Id::Local(dim) => item[usize::from(dim)] % group(dim),
                    Id::Group(dim) => item[usize::from(dim)] / group(dim),
                    Id::Pass => break,
                } as u64;
            }
        }
        for (memory, region) in self.program.memories.iter().zip(self.regions) {
            if let Space::Group(_) = memory.space {
                region.clear();
            }
        }
        if let Some(shadow) = &mut self.shadow {
            shadow.start_group();
        }
        self.body(&self.program.body, &mut (0..self.items.len() as u16).collect())
    }

    /// Leaves in `active` the lanes that run off the end of `body`.
    fn body(&mut self, body: &'a [Statement], active: &mut Active) -> Result<(), Fault> {
        for statement in body {
            if active.is_empty() {
                break;
            }
            self.statement(statement, active)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement, active: &mut Active) -> Result<(), Fault> {
        match statement {
            Statement::Let(value) => {
                let mut out = std::mem::take(&mut self.rows[self.slots.row(*value)]);
                self.evaluate(*value, active, &mut out)?;
                self.rows[self.slots.row(*value)] = out;
            }
            Statement::Store(at, value, _) => self.store(*at, *value, active)?,
            Statement::If(condition, body) => {
                let row = self.row(*condition);

                if row[span(active)].iter().fold(0, |any, bit| any | bit) != 0 {
                    let mut taken = extract(active, row);
                    self.body(body, &mut taken)?;
                }
            }
            Statement::Block { label, results, body } => {
                self.exits[label.index()].0 = results;
                self.body(body, active)?;
                std::mem::swap(active, &mut self.exits[label.index()].1);
                active.sort();
            }
            Statement::Loop { carried, body } => {
                self.carry(carried, |carried| carried.first, active);
                while !active.is_empty() {
                    self.body(body, active)?;
                    self.carry(carried, |carried| carried.next, active);
                }
            }
            Statement::Jump(label, arguments) => {
                for (&result, &argument) in self.exits[label.index()].0.iter().zip(arguments) {
                    let (to, from) = (self.slots.row(result), self.slots.row(argument));
                    for lane in each(active) {
                        self.rows[to][lane] = self.rows[from][lane];
                    }
                }
                self.exits[label.index()].1.append(active);
            }
            Statement::Fault(message, arguments) => {
                return Err(self.fault(*message, arguments, active[0].into()));
            }
            Statement::Print(message, arguments) => {
                let format = &self.program.messages[message.index()].format;
                each(active).for_each(|lane| (self.print)(format(&self.bits(arguments, lane))));
            }
            Statement::Barrier(message) => self.meet(*message, active)?,
            Statement::WarpBarrier(message) => {
                self.meet_in_warps(*message, active)?;
                if let Some(shadow) = &mut self.shadow {
                    shadow.pass_warp_barrier(each(active).step_by(WARP).map(|lane| lane / WARP));
                }
            }
            Statement::Routine(label, body) => self.routines[label.index()] = body,
            Statement::Call(label) => self.body(self.routines[label.index()], active)?,
            Statement::Note(_) => {}
        }
        Ok(())
    }

    /// Apart from `statement`, which recurses: unoptimised, its loops take kilobytes of stack.
    fn store(&mut self, at: Address, value: Value, active: &[u16]) -> Result<(), Fault> {
        let ty = self.program[value].ty;
        self.watch(Access::Write, at, ty, active)?;
        let (region, row) = (self.regions[at.memory.index()], self.row(value));
        specialise!(ty: Scalar => for (lane, index) in self.indices(at, active) {
            region.store(ty, index, row[lane]);
        });
        Ok(())
    }

    fn evaluate(&mut self, value: Value, active: &[u16], out: &mut [u64]) -> Result<(), Fault> {
        let (ty, span) = (self.program[value].ty, span(active));
        let of = |value| &self.row(value)[span.clone()];
        let part = &mut out[span.clone()];
        match self.program[value].expr {
            Expr::Constant(_) | Expr::Input(_) | Expr::Id(_) | Expr::Merge => {
                unreachable!("such a value has no `Let`")
            }
            Expr::Soft(Soft::Sqrt(a)) => lanes::unary(Unary::Sqrt, ty, part, of(a)),
            Expr::Unary(op, a) => lanes::unary(op, ty, part, of(a)),
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) | Expr::Soft(Soft::Binary(op, a, b)) => {
                lanes::binary(op, ty, part, of(a), of(b));
            }
            Expr::Compare(op, a, b) => lanes::compare(op, self.program[a].ty, part, of(a), of(b)),
            Expr::MulAdd(a, b, c) | Expr::Soft(Soft::MulAdd(a, b, c)) => {
                lanes::mul_add(ty, part, [a, b, c].map(of))
            }
            Expr::Select(condition, a, b) => lanes::select(part, [condition, a, b].map(of)),
            Expr::Cast(a) | Expr::Widen(a) => lanes::cast(self.program[a].ty, ty, part, of(a)),
            Expr::Bitcast(a) => lanes::bitcast(ty, part, of(a)),
            Expr::Load(at) => {
                self.watch(Access::Read, at, ty, active)?;
                let region = self.regions[at.memory.index()];
                specialise!(ty: Scalar => for (lane, index) in self.indices(at, active) {
                    out[lane] = region.load(ty, index);
                });
            }
            Expr::Atomic(op, at, operand) => {
                let (access, current) = match op {
                    Atomic::Load => (Access::AtomicRead, operand),
                    Atomic::CompareExchange(current) => (Access::AtomicWrite, current),
                    _ => (Access::AtomicWrite, operand),
                };
                self.watch(access, at, ty, active)?;
                let region = self.regions[at.memory.index()];
                let (operand, current) = (self.row(operand), self.row(current));
                for (lane, index) in self.indices(at, active) {
                    out[lane] = region.atomic(op, ty, index, operand[lane], current[lane]);
                }
            }
            Expr::Collective(Collective::Warp(op), a, place) => {
                self.meet_in_warps(place, active)?;
                let sources = self.row(if let InWarp::Shuffle(lane) = op { lane } else { a });
                for warp in each(active).step_by(WARP).map(|first| first..first + WARP) {
                    out[warp.clone()].copy_from_slice(&self.row(a)[warp.clone()]);
                    lanes::combine_in_warp(op, ty, &mut out[warp.clone()], &sources[warp]);
                }
            }
            Expr::Collective(op, a, place) => {
                self.meet(place, active)?;
                out.copy_from_slice(self.row(a));
                lanes::combine(op, ty, out);
                if let Collective::Reduce(_) = op {
                    out.fill(out[0]);
                }
            }
        }
        Ok(())
    }

    fn row(&self, value: Value) -> &[u64] {
        &self.rows[self.slots.row(value)]
    }

    /// Each active lane, with the index in the region of the scalar that it addresses.
    fn indices(&self, at: Address, active: &[u16]) -> impl Iterator<Item = (usize, usize)> {
        let private = matches!(self.program[at.memory].space, Space::Private);
        let (row, scale) = (self.row(at.index), if private { self.lanes } else { 1 });
        each(active)
            .map(move |lane| (lane, row[lane] as usize * scale + lane * usize::from(private)))
    }

    fn carry(&mut self, carried: &[Carried], source: fn(&Carried) -> Value, active: &[u16]) {
        if active.is_empty() {
            return;
        }
        let span = span(active);
        self.staged.clear();
        for carried in carried {
            self.staged.extend(&self.rows[self.slots.row(source(carried))][span.clone()]);
        }
        for (carried, bits) in carried.iter().zip(self.staged.chunks(span.len())) {
            self.rows[self.slots.row(carried.value)][span.clone()].copy_from_slice(bits);
        }
    }

    fn meet(&mut self, place: MessageId, active: &[u16]) -> Result<(), Fault> {
        if active.len() < self.items.len() {
            return Err(self.fault(place, &[], active[0].into()));
        }
        if let Some(shadow) = &mut self.shadow {
            shadow.pass_barrier();
        }
        Ok(())
    }

    fn meet_in_warps(&self, place: MessageId, active: &[u16]) -> Result<(), Fault> {
        let mut warps = active.chunk_by(|a, b| a / WARP as u16 == b / WARP as u16);
        let partial = warps.find(|warp| warp.len() < WARP);
        partial.map_or(Ok(()), |warp| Err(self.fault(place, &[], warp[0].into())))
    }

    fn watch(&mut self, access: Access, at: Address, ty: Scalar, on: &[u16]) -> Result<(), Fault> {
        let Some(shadow) = &mut self.shadow else { return Ok(()) };
        let row = &self.rows[self.slots.row(at.index)];
        let touches = each(on).map(|lane| (self.items[lane], row[lane] as usize));
        shadow.record(self.pass, access, at.memory, ty, touches)
    }

    fn bits(&self, values: &[Value], lane: usize) -> Vec<u64> {
        values.iter().map(|&value| self.row(value)[lane]).collect()
    }

    fn fault(&self, message: MessageId, arguments: &[Value], lane: usize) -> Fault {
        let (message, mut item) = (&self.program.messages[message.index()], self.items[lane]);
        let bits = self.bits(arguments, lane);
        if let Some((how, &id)) = self.program.coarsening.zip(bits.get(message.arity)) {
            item[how.dim] = id as usize;
        }
        message.fault(item, &bits[..message.arity])
    }
}

/// Takes the lanes whose condition holds out of `active`, with no branch to mispredict.
fn extract(active: &mut Active, conditions: &[u64]) -> Active {
    let (mut taken, mut count) = (vec![0; active.len()], 0);
    for position in 0..active.len() {
        let lane = active[position];
        (taken[count], active[position - count]) = (lane, lane);
        count += usize::from(conditions[usize::from(lane)] != 0);
    }
    taken.truncate(count);
    active.truncate(active.len() - count);
    taken
}

fn each(active: &[u16]) -> impl Iterator<Item = usize> {
    active.iter().map(|&lane| lane.into())
}

fn span(active: &[u16]) -> Range<usize> {
    usize::from(active[0])..usize::from(active[active.len() - 1]) + 1
}
