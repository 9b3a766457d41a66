//! The state of one lowering, which the other files extend.

use super::gang::Gang;
use super::site::Site;
use crate::machine::{Builder, Label, Op, Reg, Word};
use kernite_ir::{Divergence, Program, Scalar, Value};

pub(super) struct Lowering<'a> {
    pub program: &'a Program,
    pub divergence: &'a Divergence,
    pub gang: Gang,
    /// How many statements use each value.
    pub uses: Vec<u32>,
    /// Whether the items of a group are sure to meet at each barrier.
    pub converges: bool,
    pub code: Builder,
    /// The registers of each value that a statement has defined.
    pub registers: Vec<Vec<Reg>>,
    /// The id in dimension 0 of lane 0: local in a group, else global.
    pub x: Reg,
    /// The active lanes. No code runs while there are none.
    pub mask: Reg,
    /// Where other lanes are waiting, the nearest last: control goes there when none is active.
    pub waiting: Vec<Label>,
    /// The number of open loops.
    pub loops: usize,
    /// The open blocks, by label.
    pub exits: Vec<Option<Exit>>,
    /// Where each private memory starts among the gang's.
    pub private_offsets: Vec<usize>,
    pub sites: Vec<Site>,
}

impl Lowering<'_> {
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.gang.lanes)
    }

    /// Whether all lanes are sure to be active.
    pub fn is_full(&self) -> bool {
        self.code.known(self.mask) == Some(self.all_lanes())
    }

    /// A word of the frame that stays the same until the gang is done.
    pub fn word(&mut self, word: Word) -> Reg {
        self.code.pure(Op::Load(Scalar::U64, word.offset()), &[Reg::FRAME])
    }

    pub fn set_word(&mut self, word: Word, value: Reg) {
        self.code.effect(Op::Store(Scalar::U64, word.offset()), &[Reg::FRAME, Reg::NONE, value]);
    }
}

/// A block that jumps can leave.
#[derive(Clone)]
pub(super) struct Exit {
    pub end: Label,
    /// Each with the value that its variables start as, which no jump needs to write.
    pub results: Vec<(Value, Option<Value>)>,
    /// The lanes that have jumped to it, unless all that enter it must do so.
    pub arrived: Option<Reg>,
    /// The number of loops around it.
    pub loops: usize,
}
