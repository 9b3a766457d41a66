//! Random accesses to memory, with the checks that a translation would have.

use super::generator::{BARRIER, Generator, NUMBERS, SHARE, SHARED_COUNTERS, Slot};
use crate::number;
use kernite_ir::{
    Address, Atomic, Binary, Builder, Compare, Expr, Id, Input, Layout, Memory, MemoryId, Party,
    Scalar, Space, Statement, Value, WARP,
};

/// The most items in a group.
const MAX_GROUP: u64 = 128;

impl Generator<'_> {
    /// An index for `len` elements, checked. Only in a style with faults can the check fail.
    fn index(&mut self, len: Value, uniform: bool) -> Value {
        let raw = match self.random.u8(..4) {
            0 | 1 if !uniform => {
                let id = if self.one_in(2) { self.item() } else { self.b.id(Id::Global(0)) };
                let strided = self.b.binary_with(Binary::Mul, id, self.random.u64(1..3));
                let op = self.pick(&[Binary::Add, Binary::Add, Binary::Sub]);
                self.b.binary_with(op, strided, self.random.u64(..4))
            }
            _ => self.value(Scalar::U64, uniform),
        };
        let last = self.b.binary_with(Binary::Sub, len, 1);
        let index = match self.random.u8(..8) {
            0 if self.style.faults && self.checks => raw,
            0..3 => self.b.binary(Binary::Rem, raw, len),
            3 => self.b.binary(Binary::And, raw, last),
            _ => self.b.binary(Binary::Min, raw, last),
        };
        self.checked(index, len)
    }

    fn checked(&mut self, index: Value, len: Value) -> Value {
        if !self.checks {
            return index;
        }
        let (outside, message) =
            (self.b.compare(Compare::Le, len, index), self.message("index", 2));
        self.b.begin_if(outside);
        self.b.fault(message, vec![len, index]);
        self.b.end_if();
        index
    }

    fn index_below(&mut self, len: u64, uniform: bool) -> Value {
        let len = self.b.constant(Scalar::U64, len);
        self.index(len, uniform)
    }

    /// The `part` of the item's `share` of a field.
    fn own(&mut self, slot: Slot, share: usize, part: Value) -> Address {
        let mut item = self.item();
        if self.style.indirection && self.one_in(2) {
            let place = self.load(Address { memory: self.field(Slot::Places), index: item });
            item = self.b.cast(place, Scalar::U64);
        }
        let start = self.b.binary_with(Binary::Mul, item, share as u64);
        let (index, len) =
            (self.b.binary(Binary::Add, start, part), self.b.input(Input::Len(slot as usize)));
        Address { memory: self.field(slot), index: self.checked(index, len) }
    }

    fn only(&mut self, slot: Slot) -> Address {
        let first = self.b.constant(Scalar::U64, 0);
        self.own(slot, 1, first)
    }

    fn scalar(&self, memory: MemoryId) -> Scalar {
        self.b.program()[memory].element.unit()
    }

    pub fn load(&mut self, at: Address) -> Value {
        self.b.emit(self.scalar(at.memory), Expr::Load(at))
    }

    fn store(&mut self, at: Address) {
        let value = self.storable(self.scalar(at.memory));
        self.b.store(at, value);
    }

    /// Reads memory that nothing writes.
    pub fn look_up(&mut self, uniform: bool) -> Value {
        if self.one_in(5) {
            let (ty, len) = (self.pick(NUMBERS), self.pick(&[3, 80]));
            let mut entry =
                |_| number::random(&mut self.random, ty).to_le_bytes()[..ty.size()].to_vec();
            let space = Space::Constant((0..len).flat_map(&mut entry).collect());
            let element = Layout::Array(Layout::Scalar(ty).into(), len);
            let memory = self.b.memory(Memory { name: "constants".into(), element, space });
            let index = self.index_below(len as u64, uniform);
            return self.load(Address { memory, index });
        }
        let slot = self.pick(&[Slot::Table, Slot::Table, Slot::Records]);
        let (memory, len) = (self.field(slot), self.b.input(Input::Len(slot as usize)));
        let (element, mut parts) = (self.b.program()[memory].element.clone(), Vec::new());
        element.each_scalar(0, &mut |offset, ty| parts.push((offset, ty)));
        let ((offset, ty), index) = (self.pick(&parts), self.index(len, uniform));
        let start = self.b.binary_with(Binary::Mul, index, (element.size() / ty.size()) as u64);
        let index = self.b.binary_with(Binary::Add, start, (offset / ty.size()) as u64);
        self.b.emit(ty, Expr::Load(Address { memory, index }))
    }

    /// Reads the item's part of the tile that a loop's `counter` names, and waits for the group.
    pub fn stage(&mut self, counter: Value) {
        let (round, item) = (self.b.cast(counter, Scalar::U64), self.item());
        let (raw, len) = (
            self.b.binary(Binary::Add, round, item),
            self.b.input(Input::Len(Slot::Table as usize)),
        );
        let index = self.b.binary(Binary::Rem, raw, len);
        let at = Address { memory: self.field(Slot::Table), index: self.checked(index, len) };
        let loaded = self.load(at);
        self.show(&[loaded], false);
        self.barrier();
        self.observe();
    }

    /// Reads a long row of the item's in each round of a loop.
    pub fn rereads(&mut self) {
        let (memory, rounds) = (self.field(Slot::Table), self.random.u64(33..40));
        let (ty, item, len) =
            (self.scalar(memory), self.item(), self.b.input(Input::Len(Slot::Table as usize)));
        let (zero, last) =
            (self.b.constant(Scalar::U64, 0), self.b.binary_with(Binary::Sub, len, 1));
        let below = |end| {
            move |b: &mut Builder, [counter, _]: [Value; 2]| {
                b.compare_with(Compare::Lt, counter, end)
            }
        };
        let read = |b: &mut Builder, [counter, hash]: [Value; 2]| {
            let index = b.binary(Binary::Add, item, counter);
            let index = b.binary(Binary::Min, index, last);
            let loaded = b.emit(ty, Expr::Load(Address { memory, index }));
            let bits = b.reinterpret(loaded, ty.unsigned());
            let (bits, scaled) = (b.cast(bits, Scalar::U64), b.binary_with(Binary::Mul, hash, 31));
            [b.binary_with(Binary::Add, counter, 1), b.binary(Binary::Add, scaled, bits)]
        };
        let [_, hash] = self.b.repeat([zero; 2], below(2), |b, [counter, hash]| {
            let [_, hash] = b.repeat([zero, hash], below(rounds), read);
            [b.binary_with(Binary::Add, counter, 1), hash]
        });
        self.show(&[hash], false);
        self.observe();
    }

    /// Reads or writes what belongs to the item alone.
    pub fn access(&mut self) {
        let at = match self.random.u8(..8) {
            0 => return self.output(),
            7 => return self.neighbours(),
            1..5 if !self.scope.arrays.is_empty() => {
                let array = self.random.u32(..) as usize % self.scope.arrays.len();
                self.element(array)
            }
            _ => {
                let part = self.index_below(SHARE as u64, false);
                self.own(Slot::Own, SHARE, part)
            }
        };
        if self.one_in(2) {
            let loaded = self.load(at);
            self.show(&[loaded], false);
        }
        if self.one_in(2) {
            self.store(at);
        }
    }

    /// Loads and stores the scalars of the item's share in any order, which a writer may join.
    fn neighbours(&mut self) {
        let last = self.b.constant(Scalar::U64, SHARE as u64 - 1);
        let end = self.own(Slot::Own, SHARE, last);
        let (mut value, mut loaded) = (self.storable(self.scalar(end.memory)), Vec::new());
        for _ in 0..6 {
            let index = self.b.binary_with(Binary::Sub, end.index, self.random.u64(..SHARE as u64));
            if self.one_in(2) {
                self.b.store(Address { index, ..end }, value);
            } else {
                value = *loaded.push_mut(self.load(Address { index, ..end }));
            }
        }
        self.show(&loaded, false);
        self.observe();
    }

    /// An element of the private memory at this position in the scope.
    pub fn element(&mut self, array: usize) -> Address {
        let (memory, len) = self.scope.arrays[array];
        let fixed = self.b.constant(Scalar::U64, self.random.u64(..) % len);
        let is_fixed = len == 1 || self.one_in(2);
        Address { memory, index: if is_fixed { fixed } else { self.index_below(len, false) } }
    }

    pub fn output(&mut self) {
        let at = self.only(Slot::Out);
        self.store(at);
    }

    /// Mixes the latest values into the item's hash.
    pub fn observe(&mut self) {
        let at = self.only(Slot::Hashes);
        let mut hash = self.load(at);
        for known in Vec::from_iter(self.scope.values.iter().rev().take(4).copied()) {
            let (value, ty) = (self.settled(known.value), self.b.ty(known.value));
            let bits = self.b.reinterpret(value, ty.unsigned());
            let (bits, scaled) =
                (self.b.cast(bits, Scalar::U64), self.b.binary_with(Binary::Mul, hash, 31));
            hash = self.b.binary(Binary::Add, scaled, bits);
        }
        self.b.store(at, hash);
    }

    /// Declares a variable or an array, and fills it.
    pub fn declare(&mut self) {
        let (ty, lens) =
            (self.pick(NUMBERS), if self.style.arrays { &[1, 4, 70, 260][..] } else { &[1] });
        let len = self.pick(lens);
        let element = if len == 1 {
            Layout::Scalar(ty)
        } else {
            Layout::Array(Layout::Scalar(ty).into(), len)
        };
        let memory =
            self.b.memory(Memory { name: "private".into(), element, space: Space::Private });
        let (first, value) = (self.b.constant(Scalar::U64, 0), self.storable(ty));
        if len == 1 {
            self.b.store(Address { memory, index: first }, value);
        } else {
            let going = |b: &mut Builder, [index]: [Value; 1]| {
                b.compare_with(Compare::Lt, index, len as u64)
            };
            self.b.repeat([first], going, |b, [index]| {
                b.store(Address { memory, index }, value);
                [b.binary_with(Binary::Add, index, 1)]
            });
        }
        self.scope.arrays.push((memory, len as u64));
    }

    /// Fills an array with a constant, and uses a few of its scalars in a loop that does not count.
    pub fn stack(&mut self) {
        const LEN: u64 = 40;
        let element = Layout::Array(Layout::Scalar(Scalar::U64).into(), LEN as usize);
        let memory = self.b.memory(Memory { name: "stack".into(), element, space: Space::Private });
        let (seed, b) = (self.value(Scalar::U64, false), &mut self.b);
        let [zero, filler] = [0, self.random.u64(..3)].map(|bits| b.constant(Scalar::U64, bits));
        let going = |b: &mut Builder, [index]: [Value; 1]| b.compare_with(Compare::Lt, index, LEN);
        b.repeat([zero], going, |b, [index]| {
            b.store(Address { memory, index }, filler);
            [b.binary_with(Binary::Add, index, 1)]
        });
        let going = |b: &mut Builder, [left, _]: [Value; 2]| b.compare_with(Compare::Ne, left, 0);
        let [_, sum] = b.repeat([seed, zero], going, |b, [left, sum]| {
            let [to, from] = [LEN, 7].map(|len| b.binary_with(Binary::Rem, left, len));
            b.store(Address { memory, index: to }, left);
            let held = b.emit(Scalar::U64, Expr::Load(Address { memory, index: from }));
            [b.binary_with(Binary::Shr, left, 9), b.binary(Binary::Add, sum, held)]
        });
        self.show(&[sum], false);
        self.observe();
    }

    pub fn atomic(&mut self) {
        let memory = self.field(Slot::Counters);
        let (ty, any) = (self.scalar(memory), self.value(Scalar::U8, false));
        // Small and whole, so that floats add up alike in any order.
        let operand = self.b.cast(any, ty);
        if self.one_in(2) {
            let at = Address { memory, index: self.index_below(SHARED_COUNTERS as u64, false) };
            self.b.emit(ty, Expr::Atomic(Atomic::Update(self.style.update), at, operand));
            return;
        }
        let part = self.b.constant(Scalar::U64, SHARED_COUNTERS as u64);
        let at = self.own(Slot::Counters, 1, part);
        let (held, update) =
            (self.b.emit(ty, Expr::Atomic(Atomic::Load, at, operand)), self.style.update);
        let expected = self.pick(&[held, operand]);
        let op =
            self.pick(&[Atomic::Swap, Atomic::CompareExchange(expected), Atomic::Update(update)]);
        let old = self.b.emit(ty, Expr::Atomic(op, at, operand));
        self.show(&[held, old], false);
    }

    /// Lets one item, which only the data picks, update the total.
    pub fn tally(&mut self) {
        let (item, total) = (self.item(), self.b.address(self.field(Slot::Total), 0));
        let place = self.load(Address { memory: self.field(Slot::Places), index: item });
        let (is_picked, amount) =
            (self.b.compare_with(Compare::Eq, place, 5), self.value(Scalar::U32, false));
        self.b.when(is_picked, |b| {
            let old = b.emit(Scalar::U32, Expr::Load(total));
            let new = b.binary(Binary::Add, old, amount);
            b.store(total, new);
        });
    }

    /// Declares group memory with at least an element for each item.
    pub fn tile(&mut self) -> MemoryId {
        let element = Layout::Scalar(self.pick(NUMBERS));
        let len = if self.one_in(2) {
            self.b.constant(Scalar::U64, MAX_GROUP)
        } else {
            self.group_items()
        };
        self.b.memory(Memory { name: "tile".into(), element, space: Space::Group(len) })
    }

    fn group_items(&mut self) -> Value {
        (0..self.style.rank).fold(self.b.constant(Scalar::U64, 1), |items, dim| {
            let side = self.b.input(Input::GroupSize(dim));
            self.b.binary(Binary::Mul, items, side)
        })
    }

    /// Writes the item's element of the tile or reads any, after a barrier if that needs one.
    pub fn share(&mut self, memory: MemoryId) {
        let writes = self.one_in(2);
        if if writes { self.hazards.read } else { self.hazards.written } {
            if !self.scope.together {
                return;
            }
            self.barrier();
        }
        if writes {
            let index = self.local_index();
            self.store(Address { memory, index });
            self.hazards.written = true;
        } else {
            let len = self.group_items();
            let any = self.value(Scalar::U64, false);
            let index = if self.style.party == Party::Warp {
                let (own, other) =
                    (self.local_index(), self.b.binary_with(Binary::Rem, any, WARP as u64));
                self.b.binary(Binary::Xor, own, other)
            } else if self.style.indirection {
                self.index(len, false)
            } else {
                self.b.binary(Binary::Rem, any, len)
            };
            let loaded = self.load(Address { memory, index });
            self.show(&[loaded], false);
            self.hazards.read = true;
        }
    }

    pub fn local_index(&mut self) -> Value {
        self.linear(Id::Local, Input::GroupSize)
    }

    pub fn barrier(&mut self) {
        let place = self.message(BARRIER, 0);
        self.b.effect(match self.style.party {
            Party::Group => Statement::Barrier(place),
            Party::Warp => Statement::WarpBarrier(place),
        });
        // One that items may miss may also be skipped by all.
        if self.scope.together {
            self.hazards = Default::default();
        }
    }
}
