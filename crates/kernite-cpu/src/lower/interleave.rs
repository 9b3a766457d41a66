//! Lowers a [`Bundle`] to consecutive accesses and shuffles, for gangs whose lanes are all active.
//!
//! Loads also read the gaps between their scalars, and drop them. They read nothing before the
//! first scalar or after the last.

use super::bundle::{Bundle, Member};
use super::lowering::Lowering;
use super::memory::Start;
use super::table::TableEntry;
use crate::machine::Lanewise::{And, Or};
use crate::machine::{Class, General, Op, Reg, Scope};
use kernite_ir::Scalar::{self, U32, U64};

impl Lowering<'_> {
    pub(super) fn bundle(&mut self, bundle: &Bundle) {
        let Bundle { base, ty, span: stride, stores, .. } = *bundle;
        let mut members = bundle.members.clone();
        members.sort_unstable_by_key(|member| member.offset);
        if !bundle.is_interleaved {
            return self.rows(bundle, &members);
        }
        let idle = self.code.general_by(General::Xor, self.mask, self.all_lanes());
        let (memory, index) =
            (self.entry(TableEntry::Address(base.memory), U64), self.register(base.index));
        let pointer = self.code.pure(Op::Offset(ty), &[memory, index]);
        let start = |member: &Member| (pointer, member.offset * ty.size() as i32);
        let channels: Vec<_> =
            members.iter().map(|member| (member.offset - members[0].offset) as usize).collect();
        let indices = self.ramps(Scalar::I32, stride as i64);
        if stores {
            let values: Vec<_> = members.iter().map(|member| self.vectors(member.value)).collect();
            self.unless(idle, 0, |this, full| {
                if full {
                    this.store_interleaved(ty, start(&members[0]), &values);
                } else {
                    for (member, vectors) in members.iter().zip(&values) {
                        this.scatter(ty, start(member), &indices, vectors);
                    }
                }
                Vec::new()
            });
        } else {
            let vectors = self.unless(idle, members.len() * self.count(ty), |this, full| {
                if full {
                    return this.load_interleaved(ty, start(&members[0]), stride, &channels);
                }
                members.iter().flat_map(|m| this.gather(ty, start(m), &indices)).collect()
            });
            self.settle_members(&members, &vectors);
        }
    }

    /// Gives each member its share of `vectors`.
    pub(super) fn settle_members(&mut self, members: &[Member], vectors: &[Reg]) {
        for (member, own) in members.iter().zip(vectors.chunks(vectors.len() / members.len())) {
            self.registers[member.value.index()] = self.settle(member.value, own.to_vec());
        }
    }

    /// Emits code that gives `count` vectors: the usual way, and another for when `rare` is not zero.
    pub(super) fn unless(
        &mut self,
        rare: Reg,
        count: usize,
        emit: impl Fn(&mut Self, bool) -> Vec<Reg>,
    ) -> Vec<Reg> {
        if self.code.known(rare) == Some(0) {
            return emit(self, true);
        }
        let variables: Vec<_> = (0..count).map(|_| self.code.variable(Class::Vector)).collect();
        let (partial, done) = (self.code.label(), self.code.label());
        self.code.branch_if(rare, true, partial);
        for (full, next) in [(true, partial), (false, done)] {
            self.code.open(Scope::Plain);
            for (&variable, vector) in variables.iter().zip(emit(self, full)) {
                self.code.assign(variable, Op::Move, &[vector]);
            }
            self.code.close();
            self.code.effect(Op::Jump(done), &[]);
            self.code.effect(Op::Label(next), &[]);
        }
        variables
    }

    /// The vectors of each channel in turn. The channels ascend from zero.
    fn load_interleaved(
        &mut self,
        ty: Scalar,
        (pointer, offset): Start,
        stride: usize,
        channels: &[usize],
    ) -> Vec<Reg> {
        let all = self.code.immediate(self.all_lanes());
        let mut vectors = Vec::new();
        if channels.len() == stride && stride * ty.size() == 4 {
            let words = self.load_lanes(U32, (pointer, offset), all);
            for channel in channels {
                vectors.extend(self.map(&words, |this, word| {
                    let raw = this.shift_right(U32, word, (8 * channel * ty.size()) as u32);
                    this.wrap(ty, raw)
                }));
            }
            return vectors;
        }
        let (width, lanes) = (self.width(ty), self.gang.lanes);
        let len = (lanes - 1) * stride + channels[channels.len() - 1] + 1;
        // The last vector overlaps the one before it, rather than passing the end.
        let first_of = |source: usize| (source * width).min(len - width);
        let sources: Vec<_> = (0..len.div_ceil(width))
            .map(|source| offset + (first_of(source) * ty.size()) as i32)
            .map(|at| self.code.read(Op::LoadLanes(ty, at), &[pointer, all]))
            .collect();
        for channel in channels {
            for first in (0..lanes).step_by(width) {
                vectors.push(self.shuffle(ty, |lane| {
                    let scalar = (first + lane) * stride + channel;
                    (sources[scalar / width], scalar - first_of(scalar / width))
                }));
            }
        }
        vectors
    }

    fn store_interleaved(&mut self, ty: Scalar, start: Start, channels: &[Vec<Reg>]) {
        let (all, stride, width) =
            (self.code.immediate(self.all_lanes()), channels.len(), self.width(ty));
        if stride * ty.size() == 4 {
            let bits = 8 * ty.size() as u32;
            let words = channels.iter().rev().cloned().reduce(|high, low| {
                let high = self.map(&high, |this, high| this.shift_left(U32, high, bits));
                let low = self.lanewise_by(And, U32, &low, (1 << bits) - 1);
                self.lanewise(Or, U32, &high, &low)
            });
            return self.store_lanes(U32, start, all, &words.expect("a bundle has members"));
        }
        for first in (0..self.gang.lanes * stride).step_by(width) {
            let vector = self.shuffle(ty, |lane| {
                let (item, channel) = ((first + lane) / stride, (first + lane) % stride);
                (channels[channel][item / width], item % width)
            });
            let at = start.1 + (first * ty.size()) as i32;
            self.code.effect(Op::StoreLanes(ty, at), &[start.0, all, vector]);
        }
    }

    /// The vector whose every lane comes from the vector and lane that `origin` gives for it.
    fn shuffle(&mut self, ty: Scalar, origin: impl Fn(usize) -> (Reg, usize)) -> Reg {
        let (words, per_lane) = (self.width(U32), self.width(U32) / self.width(ty));
        let mut origins: Vec<_> = (0..words)
            .map(|word| (origin(word / per_lane), word % per_lane))
            .map(|((vector, lane), half)| (vector, lane * per_lane + half))
            .collect();
        // Each round merges one more source into the vector that holds the first word.
        loop {
            let a = origins[0].0;
            let b = origins.iter().map(|origin| origin.0).find(|&b| b != a).unwrap_or(a);
            let mut pattern = [0; 16];
            for (choice, &(vector, word)) in pattern.iter_mut().zip(&origins) {
                *choice = (if vector == a { word } else { words + word }) as u8;
            }
            let merged = self.code.pure(Op::Shuffle(pattern), &[a, b]);
            for (word, origin) in origins.iter_mut().enumerate() {
                if origin.0 == a || origin.0 == b {
                    *origin = (merged, word);
                }
            }
            if origins.iter().all(|origin| origin.0 == merged) {
                return merged;
            }
        }
    }
}
