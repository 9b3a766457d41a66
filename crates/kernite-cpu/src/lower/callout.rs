//! Lowers what Rust code does for a gang, at a [`Site`].

use super::lowering::Lowering;
use super::site::{OPERAND_BYTES, Site};
use super::table::TableEntry;
use super::values::lane_type;
use crate::machine::{General, Op, Reg, Word};
use kernite_ir::{Collective, InWarp, MessageId, Scalar, Value};

impl Lowering<'_> {
    /// Fills a row for each value; `only_first` fills just lane 0, of values that are uniform.
    pub(super) fn leave_operands(&mut self, values: &[Value], only_first: bool) {
        let (rows, all) = (self.word(Word::Operands), self.code.immediate(u64::MAX));
        for (row, &value) in values.iter().enumerate() {
            let offset = (row * OPERAND_BYTES) as i32;
            if only_first || self.gang.lanes == 1 {
                let bits = self.scalar(value);
                self.code.effect(Op::Store(Scalar::U64, offset), &[rows, Reg::NONE, bits]);
            } else {
                let vectors = self.vectors(value);
                let wide = self.resize(self.ty(value), Scalar::U64, &vectors);
                self.store_lanes(Scalar::U64, (rows, offset), all, &wide);
            }
        }
    }

    pub(super) fn callout(&mut self, site: Site, mask: Reg) {
        self.code.effect(Op::Callout(self.sites.len() as u32), &[mask]);
        self.sites.push(site);
    }

    /// Hands control back to the driver by `op`.
    pub(super) fn stop_at(&mut self, site: Site, op: Op) {
        self.sites.push(site);
        let number = self.code.immediate(self.sites.len() as u64);
        self.set_word(Word::Site, number);
        self.set_word(Word::Active, self.mask);
        self.code.effect(op, &[]);
    }

    /// The vectors of `value`, right in the lanes of `mask`.
    pub(super) fn evaluate_in_rust(&mut self, value: Value, mut mask: Reg) -> Vec<Reg> {
        let (ty, expr, mut operands) = (self.ty(value), self.program[value].expr, Vec::new());
        expr.operands(|operand| operands.push(operand));
        if self.is_uniform(value) {
            mask = self.code.immediate(1);
        }
        self.leave_operands(&operands, self.is_uniform(value));
        self.callout(Site::Evaluate { expr, from: self.ty(operands[0]), ty }, mask);
        let (rows, all) = (self.word(Word::Operands), self.code.immediate(u64::MAX));
        if self.is_uniform(value) {
            return vec![
                self.code.read(Op::LoadBroadcast(lane_type(ty), 0), &[rows]);
                self.count(ty)
            ];
        }
        let wide = self.load_lanes(Scalar::U64, (rows, 0), all);
        self.resize(Scalar::U64, ty, &wide)
    }

    /// The `usual` vectors of `value`, but for the lanes of `rare`, which Rust code evaluates.
    pub(super) fn except(&mut self, rare: Reg, value: Value, mut usual: Vec<Reg>) -> Vec<Reg> {
        let (ty, uniform) = (self.ty(value), self.is_uniform(value));
        let rare = match uniform {
            true => self.code.general_by(General::And, rare, 1),
            false => self.active(rare),
        };
        usual.truncate(if uniform { 1 } else { usual.len() });
        let variables = self.variables_from(&usual);
        self.seldom(rare, |this| {
            let (exact, masks) = (this.evaluate_in_rust(value, rare), this.split(ty, rare));
            for ((&variable, exact), mask) in variables.iter().zip(exact).zip(masks) {
                match uniform {
                    true => this.code.assign(variable, Op::Move, &[exact]),
                    false => this.blend_into(ty, variable, mask, exact),
                }
            }
        });
        variables.into_iter().cycle().take(self.count(ty)).collect()
    }

    fn variables_from(&mut self, first: &[Reg]) -> Vec<Reg> {
        self.map(first, |this, first| {
            let variable = this.code.variable(this.code.class(first));
            this.code.assign(variable, Op::Move, &[first]);
            variable
        })
    }

    pub(super) fn collective(
        &mut self,
        value: Value,
        op: Collective,
        a: Value,
        place: MessageId,
    ) -> Vec<Reg> {
        let (ty, lane, vectors) = (self.ty(a), lane_type(self.ty(a)), self.vectors(a));
        let own = self.word(if ty.size() == 8 { Word::WideExchange } else { Word::Exchange });
        self.store_lanes(lane, (own, 0), self.mask, &vectors);
        if let Collective::Warp(InWarp::Shuffle(source)) = op {
            let (sources, narrow) = (self.word(Word::WideExchange), self.vectors(source));
            let wide = self.resize(Scalar::U32, Scalar::U64, &narrow);
            self.store_lanes(Scalar::U64, (sources, 0), self.mask, &wide);
        }
        let site = match op {
            Collective::Warp(op) => Site::WarpBarrier(place, Some((op, self.ty(value)))),
            _ => Site::Barrier(place, Some((op, ty))),
        };
        self.stop_at(site, Op::Suspend(Word::Next));
        if !matches!(op, Collective::Reduce(_)) {
            let results = self.load_lanes(lane, (own, 0), self.mask);
            return self.settle(value, results);
        }
        // The first gang may reach the next collective before the last has read this result.
        let (table, offset) = (self.word(Word::Table), TableEntry::Reduced.offset(self.program));
        self.load_uniform(ty, (table, offset), Reg::NONE)
    }
}
