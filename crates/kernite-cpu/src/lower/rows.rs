//! Lowers a [`Bundle`] whose lanes lie far apart, such as the parts of elements at indices from
//! memory. Each lane's *row* of 16 bytes moves at once, and a transposition turns rows into lanes.
//!
//! A load also reads the rest of its row, if that lies within the memory, and drops it.

use super::bundle::{Bundle, Member, ROW_BYTES};
use super::lowering::Lowering;
use super::table::TableEntry;
use crate::machine::{General, Lanewise, Op, Reg, Word};
use kernite_ir::Scalar::{self, I32, U32, U64};
use kernite_ir::{Compare, Variability};

/// Where the row of one lane starts: a pointer, an index and a displacement.
type Row = (Reg, Reg, i32);

impl Lowering<'_> {
    /// `members` ascend.
    pub(super) fn rows(&mut self, bundle: &Bundle, members: &[Member]) {
        let (&Bundle { base, ty, stores, .. }, first) = (bundle, members[0].offset);
        let (memory, indices) =
            (self.entry(TableEntry::Address(base.memory), U64), self.indices(base.index));
        let start = |member: &Member| (memory, member.offset * ty.size() as i32);
        let idle = self.code.general_by(General::Xor, self.mask, self.all_lanes());
        if stores {
            let values = Vec::from_iter(members.iter().map(|member| self.vectors(member.value)));
            self.unless(idle, 0, |this, is_usual| {
                if is_usual {
                    let rows = this.locate(bundle, first, &indices, true);
                    this.store_rows(ty, &rows, &values);
                } else {
                    members
                        .iter()
                        .zip(&values)
                        .for_each(|(m, values)| this.scatter(ty, start(m), &indices, values));
                }
                Vec::new()
            });
            return;
        }

        // Idle lanes read the memory's first row.
        let mut safe = indices.clone();
        if !self.is_full() {
            let at_start = vec![self.code.splat(I32, -first as u64); indices.len()];
            safe = self.blend(I32, self.mask, &indices, &at_start);
        }
        let (span, mut overruns) = ((ROW_BYTES / ty.size()) as i32, self.code.immediate(0));
        if members[members.len() - 1].offset - first < span - 1 {
            let bytes = self.entry(TableEntry::Size(base.memory), U64);
            let scalars = self.code.general_by(
                General::Shr { signed: false },
                bytes,
                ty.size().ilog2().into(),
            );
            let last = self.code.general_by(General::Sub, scalars, i64::from(first + span) as u64);
            let last = vec![self.code.pure(Op::Broadcast(I32), &[last]); safe.len()];
            overruns = self.compare(Compare::Lt, I32, &last, &safe);
        }
        let vectors = self.unless(overruns, members.len() * self.count(ty), |this, is_usual| {
            if !is_usual {
                return members
                    .iter()
                    .flat_map(|m| this.gather(this.ty(m.value), start(m), &indices))
                    .collect();
            }
            let rows = this.locate(bundle, first, &safe, this.is_full());
            let columns = this.load_rows(ty, &rows);
            let part = |member: &Member| {
                let byte = (member.offset - first) as usize * ty.size();
                this.map(&columns[byte / ty.size().max(4)], |this, word| match ty.size() {
                    4 | 8 => word,
                    _ => {
                        let raw = this.shift_right(U32, word, 8 * (byte % 4) as u32);
                        this.wrap(ty, raw)
                    }
                })
            };
            members.iter().flat_map(part).collect()
        });
        self.settle_members(members, &vectors);
    }

    /// The row of each lane, which starts `first` scalars after its index.
    fn locate(&mut self, bundle: &Bundle, first: i32, indices: &[Reg], is_full: bool) -> Vec<Row> {
        let (&Bundle { base, ty, .. }, lanes) = (bundle, 0..self.gang.lanes as i32);
        let (memory, size) = (self.entry(TableEntry::Address(base.memory), U64), ty.size() as i32);
        if let (Variability::Linear(stride @ -0x10_0000..0x10_0000), true) =
            (self.divergence.get(base.index), is_full)
        {
            let index = self.register(base.index);
            let pointer = self.code.pure(Op::Offset(ty), &[memory, index]);
            return lanes
                .map(|lane| (pointer, Reg::NONE, (first + lane * stride as i32) * size))
                .collect();
        }
        let (spare, all) = (self.word(Word::Operands), self.code.immediate(u64::MAX));
        self.store_lanes(I32, (spare, 0), all, indices);
        lanes.map(|lane| (memory, self.code.immediate(lane as u64), first * size)).collect()
    }

    /// The operands that address a row. An index that is given is the number of the lane whose
    /// index `locate` has left in memory; fetching it no sooner spares registers.
    fn row_operands(&mut self, (pointer, lane, _): Row) -> [Reg; 2] {
        if lane == Reg::NONE {
            return [pointer, Reg::NONE];
        }
        let spare = self.word(Word::Operands);
        [pointer, self.code.read(Op::Load(I32, 0), &[spare, lane])]
    }

    /// For each word of the rows, or each half if `ty` has 64 bits, its vectors.
    fn load_rows(&mut self, ty: Scalar, rows: &[Row]) -> Vec<Vec<Reg>> {
        let per_row = ROW_BYTES / ty.size().max(4);
        let mut columns = vec![Vec::new(); per_row];
        for rows in rows.chunks(self.width(ty)) {
            let mut vectors = vec![Reg::NONE; per_row];
            for (lane, &row) in rows.iter().enumerate() {
                let ([pointer, index], vector) =
                    (self.row_operands(row), &mut vectors[lane % per_row]);
                let load = Op::LoadRow(ty, (lane / per_row) as u8, row.2);
                *vector = self.code.read(load, &[pointer, index, *vector]);
            }
            columns
                .iter_mut()
                .zip(self.transpose(&vectors))
                .for_each(|(column, vector)| column.push(vector));
        }
        columns
    }

    fn store_rows(&mut self, ty: Scalar, rows: &[Row], columns: &[Vec<Reg>]) {
        for (part, rows) in rows.chunks(self.width(ty)).enumerate() {
            let vectors =
                self.transpose(&Vec::from_iter(columns.iter().map(|column| column[part])));
            for (lane, &row) in rows.iter().enumerate() {
                let ([pointer, index], per_row) = (self.row_operands(row), vectors.len());
                let store = Op::StoreRow(ty, (lane / per_row) as u8, row.2);
                self.code.effect(store, &[pointer, index, vectors[lane % per_row]]);
            }
        }
    }

    /// Transposes the squares that two or four vectors make in each 16 bytes.
    fn transpose(&mut self, vectors: &[Reg]) -> Vec<Reg> {
        let mut unpack =
            |ty, a, b| [false, true].map(|high| self.code.pure(Op::Unpack(ty, high), &[a, b]));
        match *vectors {
            [a, b] => unpack(U64, a, b).into(),
            [a, b, c, d] => {
                let (left, right) = (unpack(U32, a, b), unpack(U32, c, d));
                [unpack(U64, left[0], right[0]), unpack(U64, left[1], right[1])].concat()
            }
            _ => unreachable!("a row has two or four scalars"),
        }
    }

    /// Gathers integers of 8 or 16 bits, for which no instruction does, by the aligned words that
    /// hold them. Such a word lies on the same page.
    pub(super) fn gather_parts(&mut self, ty: Scalar, pointer: Reg, indices: &[Reg]) -> Vec<Reg> {
        let (log, aligned) = (ty.size().ilog2(), self.code.general_by(General::And, pointer, !3));
        let lead = self.code.general_by(General::And, pointer, 3);
        let lead = self.code.general_by(General::Shr { signed: false }, lead, log.into());
        let lead = vec![self.code.pure(Op::Broadcast(I32), &[lead]); indices.len()];
        let indices = self.lanewise(Lanewise::Add, I32, indices, &lead);
        let word_indices = self.map(&indices, |this, index| this.shift_right(I32, index, 2 - log));
        let words = self.gather(U32, (aligned, 0), &word_indices);
        self.zip(&words, &indices, |this, word, index| {
            let bits = this.shift_left(U32, index, 3 + log);
            let bits = this.code.lanewise_by(Lanewise::And, U32, bits, 31);
            let raw = this.code.lanewise(Lanewise::Shr, U32, word, bits);
            this.wrap(ty, raw)
        })
    }
}
