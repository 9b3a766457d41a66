//! Random programs without races give the same on every engine.

use super::operations::{binary_operations, unary_operations};
use super::*;
use Scalar::{Bool, U32, U64};
use kernite_ir::{Atomic, Binary, Collective, Compare, Input, Label, Statement};

/// The elements of each table.
const TABLE: usize = 256;
const PRIVATE: usize = 4;

/// The fields are a table of each number type, an array of each with one element for each item,
/// a hash for each item, and some counters.
struct Generator {
    b: Builder,
    random: Random,
    fields: Vec<MemoryId>,
    private: MemoryId,
    /// Group memory with an element for each item.
    shared: Option<MemoryId>,
    item: Value,
    visible: Vec<Value>,
    exits: Vec<(Label, Vec<Scalar>)>,
    may_fault: bool,
}

fn field_types() -> Vec<Scalar> {
    [&NUMBERS[..], &NUMBERS, &[U64, U32]].concat()
}

/// The position of an item in a box, from its ids and the box's sizes.
fn linear(b: &mut Builder, of: fn(u8) -> Id, size: fn(u8) -> Input) -> Value {
    (0..2).rev().fold(id(b, of(2)), |outer, dim| {
        let (size, inner) = (b.input(size(dim)), id(b, of(dim)));
        let start = b.binary(Binary::Mul, outer, size);
        b.binary(Binary::Add, start, inner)
    })
}

impl Generator {
    fn program(seed: u64, grouped: bool) -> Program {
        let (mut b, fields) = begin(&field_types());
        let mut random = Random(seed);
        let ty = random.pick(&NUMBERS);
        let array = Layout::Array(Box::new(Layout::Scalar(ty)), PRIVATE);
        let private = memory(&mut b, array, Space::Private);
        let len = b.constant(U64, 1024);
        let shared = grouped.then(|| memory(&mut b, Layout::Scalar(ty), Space::Group(len)));
        let item = linear(&mut b, Id::Global, Input::GlobalSize);
        let mut visible = vec![item, b.input(Input::GlobalSize(0))];
        visible.extend([Id::Global(0), Id::Global(1)].map(|own| id(&mut b, own)));
        if grouped {
            visible.extend([Id::Local(0), Id::Local(1), Id::Group(0)].map(|own| id(&mut b, own)));
        }
        let (exits, may_fault) = (Vec::new(), random.below(8) == 0);
        let mut this = Self { b, random, fields, private, shared, item, visible, exits, may_fault };
        for index in 0..PRIVATE as u64 {
            let (index, value) = (this.b.constant(U64, index), this.value(ty));
            this.b.store(Address { memory: private, index }, value);
        }
        for _ in 0..3 {
            this.statements(3);
            if grouped {
                this.rounds_together();
            }
        }
        this.observe();
        this.b.finish()
    }

    fn any_type(&mut self) -> Scalar {
        if self.random.below(8) == 0 { Bool } else { self.random.pick(&NUMBERS) }
    }

    fn value(&mut self, ty: Scalar) -> Value {
        let own: Vec<_> = self.visible.iter().copied().filter(|&v| self.b.ty(v) == ty).collect();
        let other = self.random.pick(&self.visible);
        match self.random.below(8) {
            0..5 if !own.is_empty() => self.random.pick(&own),
            _ if ty == Bool => self.test(),
            5 => {
                let small = self.b.constant(Scalar::I32, self.random.below(12) as u64);
                self.b.cast(small, ty)
            }
            _ => self.b.cast(other, ty),
        }
    }

    fn test(&mut self) -> Value {
        let ty = self.random.pick(&NUMBERS);
        let (mut a, mut b) = (self.value(ty), self.value(ty));
        if ty.is_integer() && self.random.below(2) == 0 {
            (a, b) = (self.b.binary_with(Binary::And, a, 5), self.b.constant(ty, 1));
        }
        self.b.compare(
            self.random.pick(&[Compare::Eq, Compare::Ne, Compare::Lt, Compare::Le]),
            a,
            b,
        )
    }

    fn index(&mut self, len: usize) -> Value {
        if len == TABLE && self.random.below(3) == 0 {
            let x = id(&mut self.b, Id::Global(0));
            let strided = self.b.binary_with(Binary::Mul, x, 1 + self.random.below(2) as u64);
            let shifted = self.b.binary_with(Binary::Add, strided, self.random.below(9) as u64);
            return self.b.binary_with(Binary::Min, shifted, len as u64 - 1);
        }
        let any = self.value(U64);
        self.b.binary_with(self.random.pick(&[Binary::And, Binary::Min]), any, len as u64 - 1)
    }

    fn expression(&mut self) -> Value {
        let ty = self.any_type();
        let (a, mut b) = (self.value(ty), self.value(ty));
        match self.random.below(8) {
            0 => self.b.unary(self.random.pick(unary_operations(ty)), a),
            1 => {
                let test = self.value(Bool);
                self.b.select(test, a, b)
            }
            2 | 3 => {
                let (table, index) = (self.random.pick(&self.fields[..10]), self.index(TABLE));
                load(&mut self.b, table, index)
            }
            4 => {
                let index = self.index(PRIVATE);
                load(&mut self.b, self.private, index)
            }
            _ => {
                // The sign of a NaN, and of the zero that `Min` and `Max` pick, is unspecified.
                let ops = binary_operations(ty);
                let op = self.random.pick(if ty.is_float() { &ops[..5] } else { ops });
                if ty.is_integer() && matches!(op, Binary::Div | Binary::Rem) {
                    b = self.b.binary_with(Binary::Max, b, 1);
                }
                self.b.binary(op, a, b)
            }
        }
    }

    /// A value to store, with every NaN made zero.
    fn storable(&mut self, memory: MemoryId) -> Value {
        let ty = self.b.program()[memory].element.only_scalar().unwrap();
        let (value, zero) = (self.value(ty), self.b.constant(ty, 0));
        let is_number = self.b.compare(Compare::Eq, value, value);
        self.b.select(is_number, value, zero)
    }

    /// Mixes the latest values into the item's hash.
    fn observe(&mut self) {
        let mut hash = load(&mut self.b, self.fields[20], self.item);
        for &value in self.visible.iter().rev().take(8) {
            let ty = if self.b.ty(value).is_float() { Scalar::I64 } else { U64 };
            let whole = self.b.cast(value, ty);
            let (bits, scaled) =
                (self.b.cast(whole, U64), self.b.binary_with(Binary::Mul, hash, 31));
            hash = self.b.binary(Binary::Add, scaled, bits);
        }
        self.b.store(Address { memory: self.fields[20], index: self.item }, hash);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..2 + self.random.below(6) {
            match self.random.below(16) {
                0..3 if depth > 0 => self.block(depth - 1, false),
                3 | 4 if depth > 0 => self.block(depth - 1, true),
                5 | 6 if !self.exits.is_empty() => self.leave_if(depth.saturating_sub(1)),
                7 => self.observe(),
                8 => {
                    let memory = self.random.pick(&self.fields[10..20]);
                    let value = self.storable(memory);
                    // The clamp changes nothing, but hides that the lanes are consecutive.
                    let hidden = self.b.binary_with(Binary::Min, self.item, 1 << 20);
                    let index = self.random.pick(&[self.item, hidden]);
                    self.b.store(Address { memory, index }, value);
                }
                9 => {
                    let (index, value) = (self.index(PRIVATE), self.storable(self.private));
                    self.b.store(Address { memory: self.private, index }, value);
                }
                10 if self.may_fault => self.fault_of_one_item(),
                11 if self.random.below(3) == 0 => {
                    let at = Address { memory: self.fields[21], index: self.index(TABLE) };
                    let amount = self.value(U32);
                    self.b.emit(U32, Expr::Atomic(Atomic::Update(Binary::Add), at, amount));
                }
                _ => {
                    let value = self.expression();
                    self.visible.push(value);
                }
            }
        }
    }

    /// Only one item ever faults, so every engine must name the same.
    fn fault_of_one_item(&mut self) {
        let (victim, text) = (self.b.constant(U64, 21), message(&mut self.b, "fault", 2));
        let test = self.b.compare(Compare::Eq, self.item, victim);
        self.b.begin_if(test);
        let arguments = vec![self.value(Scalar::I16), self.value(Bool)];
        self.b.fault(text, arguments);
        self.b.end_if();
    }

    fn values(&mut self, types: &[Scalar]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn leave(&mut self, (label, types): (Label, Vec<Scalar>)) {
        let arguments = self.values(&types);
        self.b.jump(label, arguments);
    }

    fn leave_if(&mut self, depth: u32) {
        let (test, visible) = (self.value(Bool), self.visible.len());
        self.b.begin_if(test);
        if self.random.below(2) == 0 {
            self.statements(depth);
        }
        let exit = self.random.pick(&self.exits);
        self.leave(exit);
        self.b.end_if();
        self.visible.truncate(visible);
    }

    fn block(&mut self, depth: u32, repeats: bool) {
        let types: Vec<_> = (0..self.random.below(4)).map(|_| self.any_type()).collect();
        let (exit, visible) = ((self.b.begin_block(), types.clone()), self.visible.len());
        self.exits.push(exit.clone());
        if repeats {
            let (rounds, mut first) = (self.index(4), self.values(&types));
            first.push(self.b.constant(U64, 0));
            let carried = self.b.begin_loop(&first);
            self.visible.extend(&carried);
            let is_over = self.b.compare(Compare::Le, rounds, carried[types.len()]);
            self.b.begin_if(is_over);
            self.b.jump(exit.0, carried[..types.len()].to_vec());
            self.b.end_if();
            self.statements(depth);
            let mut next = self.values(&types);
            next.push(self.b.binary_with(Binary::Add, carried[types.len()], 1));
            self.b.end_loop(&next);
        } else {
            self.statements(depth);
            self.leave(exit);
        }
        self.exits.pop();
        self.visible.truncate(visible);
        self.visible.extend(self.b.end_block().unwrap_or_default());
    }

    /// A loop that the whole group takes, in which items swap values and combine them.
    fn rounds_together(&mut self) {
        let (shared, place) = (self.shared.unwrap(), message(&mut self.b, "barrier", 0));
        let ty = self.b.program()[shared].element.only_scalar().unwrap();
        let first = [self.b.constant(U64, 0), self.value(ty)];
        let (label, visible) = (self.b.begin_block(), self.visible.len());
        let carried = self.b.begin_loop(&first);
        let two = self.b.constant(U64, 2);
        let is_over = self.b.compare(Compare::Eq, carried[0], two);
        self.b.begin_if(is_over);
        self.b.jump(label, vec![carried[1]]);
        self.b.end_if();
        self.visible.extend(&carried);
        self.statements(1);
        let (index, value) =
            (linear(&mut self.b, Id::Local, Input::GroupSize), self.storable(shared));
        self.b.store(Address { memory: shared, index }, value);
        self.b.effect(Statement::Barrier(place));
        let index = self.index(64);
        let theirs = load(&mut self.b, shared, index);
        let extreme = if ty.is_float() { Binary::Add } else { Binary::Max };
        let ops =
            [Collective::Reduce(Binary::Add), Collective::Reduce(extreme), Collective::PrefixSum];
        let combined = self.b.emit(ty, Expr::Collective(self.random.pick(&ops), theirs, place));
        let round = self.b.binary_with(Binary::Add, carried[0], 1);
        self.b.end_loop(&[round, combined]);
        self.visible.truncate(visible);
        self.visible.extend(self.b.end_block().unwrap_or_default());
    }
}

fn compare_engines(seed: u64, grouped: bool, launches: &[([usize; 3], [usize; 3])]) {
    let program = Generator::program(seed, grouped);
    let checker = Kernel::new(Arc::new(program.clone()), Engine::RaceChecker);
    let (kernels, mut random) = (kernels(program), Random(!seed));
    for _ in 0..2 {
        let (size, group) = random.pick(launches);
        let fill = |(field, ty): (usize, Scalar)| {
            let len = if (10..21).contains(&field) { size.iter().product() } else { TABLE };
            let mut element = || match (random.next() >> random.below(64), ty.is_float()) {
                (bits, true) => kernite_ir::evaluate::cast(Scalar::I16, ty, Scalar::I16.wrap(bits)),
                (bits, false) => ty.wrap(bits),
            };
            (0..len).map(|_| element()).collect()
        };
        let data: Data = field_types().into_iter().enumerate().map(fill).collect();
        let expected = run(&checker, size, group, &data);
        for (name, kernel) in &kernels {
            let got = run(kernel, size, group, &data);
            let context = format!("seed {seed} on {name}, {size:?} in groups of {group:?}");
            assert_eq!(got.as_ref().err(), expected.as_ref().err(), "{context}");
            assert!(got == expected, "{context}");
        }
    }
}

#[test]
fn divergent_programs_agree() {
    let sizes = [[150, 2, 1], [64, 1, 1], [23, 2, 2], [7, 5, 1], [1, 30, 1], [129, 1, 1]];
    for seed in 0..tries(30) as u64 {
        compare_engines(seed, false, &sizes.map(|size| (size, [1; 3])));
    }
}

#[test]
fn programs_with_barriers_agree() {
    let launches = [
        ([256, 1, 1], [128, 1, 1]),
        ([32, 8, 1], [16, 4, 1]),
        ([42, 2, 2], [21, 2, 2]),
        ([10, 6, 1], [5, 3, 1]),
        ([4, 12, 1], [2, 6, 1]),
    ];
    for seed in 0..tries(15) as u64 {
        compare_engines(seed, true, &launches);
    }
}
