//! The state of the generator, and the fields that every program has.
//!
//! Programs have no races, and let nothing show that may differ between devices: the bits of a NaN,
//! the zero that `min` picks, the order of atomics, or an approximate function.

use crate::shrink::Omitted;
use fastrand::Rng;
use kernite_ir::{
    Binary, Builder, Field, FieldKind, Label, Layout, Location, Memory, MemoryId, Message,
    MessageId, Party, Program, Routine, Scalar, Space, Value,
};
use std::sync::Arc;

pub const NUMBERS: &[Scalar] = Scalar::ALL.split_at(1).1;
/// The elements of `own` that fall to each item.
pub const SHARE: usize = 6;

/// The counters that all items share.
pub const SHARED_COUNTERS: usize = 8;
/// The start of the cause of a barrier that some items miss.
pub const BARRIER: &str = "barrier";

/// The fields, in order. Each has the memory of the same position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// By value: a small `u64`, then one of each type in [`NUMBERS`], eight bytes apart.
    Numbers,
    /// Read-only, and a little longer than the range.
    Table,
    /// The same, of a struct of several types.
    Records,
    /// Each item's own position, which no proof can know.
    Places,
    /// [`SHARE`] elements for each item.
    Own,
    /// One element for each item, which is never read.
    Out,
    /// A hash of what each item has seen.
    Hashes,
    /// [`SHARED_COUNTERS`] that all items update atomically, and then one for each item.
    Counters,
    /// One number, which a single item updates.
    Total,
}

/// What one program is made of. Leaving features out lets the others meet more often, and some
/// forms exist only without them.
#[derive(Clone, Copy)]
pub struct Style {
    /// The dimensions of its range.
    pub rank: u8,
    pub groups: bool,
    /// Whether warps meet.
    pub warps: bool,
    /// The items that go their way together, and agree on what is uniform.
    pub party: Party,
    pub misses_barriers: bool,
    /// Whether nothing can fault until after a last loop with barriers, as if all earlier checks
    /// were proved. Only then may a driver get such barriers as they are, rather than in rounds.
    pub late_checks: bool,
    pub faults: bool,
    /// Whether indices come from data, so that their checks stay.
    pub indirection: bool,
    pub arrays: bool,
    pub divergent_loops: bool,
    pub atomics: bool,
    pub prints: bool,
    pub routines: bool,
    /// The one operation on the shared counters, so that their order does not show.
    pub update: Binary,
}

/// A value, and whether the items that run together agree on it.
#[derive(Clone, Copy)]
pub struct Known {
    pub value: Value,
    pub uniform: bool,
}

/// How the group may have used its memory since the last barrier.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Hazards {
    pub read: bool,
    pub written: bool,
}

/// An open block.
#[derive(Clone)]
pub struct Exit {
    pub label: Label,
    /// The type of each result, and whether it is uniform.
    pub results: Vec<(Scalar, bool)>,
    /// Whether the whole group must leave it together.
    pub together: bool,
    pub hazards: Hazards,
}

/// What the next statement can see.
#[derive(Default)]
pub struct Scope {
    pub values: Vec<Known>,
    /// Private memories, each with its length.
    pub arrays: Vec<(MemoryId, u64)>,
    pub exits: Vec<Exit>,
    /// Whether the whole group gets here, or none of it.
    pub together: bool,
    pub tile: Option<MemoryId>,
}

pub struct Generator<'o> {
    pub b: Builder,
    pub random: Rng,
    pub style: Style,
    pub scope: Scope,
    pub hazards: Hazards,
    /// Whether checks and assertions are written from here on.
    pub checks: bool,
    /// Each with the types of its parameters.
    pub routines: Vec<(Routine, Vec<Scalar>)>,
    pub parts: Vec<u64>,
    omitted: &'o Omitted,
    memories: Vec<MemoryId>,
}

impl<'o> Generator<'o> {
    pub fn new(seed: u64, omitted: &'o Omitted) -> Self {
        use FieldKind::{Exclusive, Shared};
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut number = || Layout::Scalar(NUMBERS[random.usize(..NUMBERS.len())]);
        let mut record = |count: usize| {
            let parts = (0..count).map(|part| (8 * part, number())).collect();
            Layout::Struct { size: 8 * count, parts }
        };
        let (records, [table, own, out]) = (record(2), [number(), number(), number()]);
        let numbers = [Scalar::U64].iter().chain(NUMBERS).enumerate();
        let parts: Vec<_> = numbers.map(|(part, &ty)| (8 * part, Layout::Scalar(ty))).collect();
        let wide = Vec::from_iter(NUMBERS.iter().filter(|ty| ty.size() >= 4));
        let counter = *wide[random.usize(..wide.len())];
        let fields = [
            ("numbers", Layout::Struct { size: 8 * parts.len(), parts }, FieldKind::Value),
            ("table", table, Shared),
            ("records", records, Shared),
            ("places", Layout::Scalar(Scalar::U32), Shared),
            ("own", own, Exclusive),
            ("out", out, Exclusive),
            ("hashes", Layout::Scalar(Scalar::U64), Exclusive),
            ("counters", Layout::Scalar(counter), Exclusive),
            ("total", Layout::Scalar(Scalar::U32), Exclusive),
        ];
        let fields = fields.map(|(name, element, kind)| Field { name: name.into(), element, kind });
        let mut b = Builder::new(&format!("seed{seed}"), fields.to_vec());
        let memory = |(position, Field { name, element, .. })| {
            b.memory(Memory { name: String::into(name), element, space: Space::Field(position) })
        };
        let memories = fields.into_iter().enumerate().map(memory).collect();

        use Binary::{Add, And, Max, Min, Or, Sub, Xor};
        let updates = [Add, Sub, Min, Max, And, Or, Xor];
        let update = updates[random.usize(..if counter.is_float() { 4 } else { 7 })];
        let (rank, mut one_in) =
            ([1, 1, 2, 2, 3][random.usize(..5)], |count| random.u8(..count) == 0);
        let groups = one_in(2);
        let late_checks = groups && one_in(4);
        let warps = groups && one_in(3);
        let style = Style {
            rank,
            groups,
            warps,
            party: if warps && !one_in(3) { Party::Warp } else { Party::Group },
            misses_barriers: !late_checks && one_in(16),
            late_checks,
            faults: one_in(6),
            indirection: late_checks || one_in(2),
            arrays: one_in(2),
            divergent_loops: one_in(2),
            atomics: one_in(3),
            prints: one_in(8),
            routines: one_in(4),
            update,
        };
        let (scope, hazards, routines, parts) = Default::default();
        let checks = !late_checks;
        Self { b, random, style, scope, hazards, checks, routines, parts, omitted, memories }
    }

    pub fn finish(self) -> Program {
        Program { uses_groups: self.style.groups, uses_warps: self.style.warps, ..self.b.finish() }
    }

    pub fn field(&self, slot: Slot) -> MemoryId {
        self.memories[slot as usize]
    }

    /// Runs `inner` unless it is omitted, on random numbers of its own, so that the rest of the
    /// program stays much the same without it.
    pub fn part(&mut self, inner: impl FnOnce(&mut Self)) {
        let part = self.random.u64(..);
        if !self.omitted.contains(&part) {
            self.parts.push(part);
            let outer = std::mem::replace(&mut self.random, Rng::with_seed(part));
            inner(self);
            self.random = outer;
        }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        // One draw whatever the length, for the same reason.
        choices[self.random.u32(..) as usize % choices.len()].clone()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    /// A message whose text is `word` and its arguments.
    pub fn message(&mut self, word: &'static str, arity: usize) -> MessageId {
        let line = self.b.program().messages.len() as u32;
        let format = Arc::new(move |arguments: &[u64]| format!("{word} {line} {arguments:?}\n"));
        self.b.message(Message::new(Location { file: "random", line }, arity, format))
    }
}
