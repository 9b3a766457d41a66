//! Random statements: branches and loops with any number of exits, barriers, calls and faults.

use super::generator::{BARRIER, Exit, Generator, Hazards, Known, NUMBERS};
use kernite_ir::{
    Binary, Builder, Collective, Compare, Expr, Id, InWarp, Input, Party, Scalar, Statement, Value,
};

impl Generator<'_> {
    /// The whole body. With `only`, it runs just that item, or that item's group.
    pub fn kernel(&mut self, only: Option<[usize; 3]>) {
        self.ambient();
        self.scope.tile = self.style.groups.then(|| self.tile());
        let end = self.b.begin_block();
        for (dim, id) in (0..).zip(only.into_iter().flatten()) {
            let (own, mut wanted) =
                (self.b.id(Id::Global(dim)), self.b.constant(Scalar::U64, id as u64));
            let side = if self.style.groups {
                self.b.input(Input::GroupSize(dim))
            } else {
                self.b.constant(Scalar::U64, 1)
            };
            let own = self.b.binary(Binary::Div, own, side);
            wanted = self.b.binary(Binary::Div, wanted, side);
            let is_other = self.b.compare(Compare::Ne, own, wanted);
            self.b.jump_if(is_other, end);
        }
        self.scope.together = true;
        self.scope.exits.push(Exit {
            label: end,
            results: Vec::new(),
            together: true,
            hazards: self.hazards,
        });
        self.part(Self::output);
        let depth = self.pick(&[1, 2, 2, 3]);
        if self.style.late_checks {
            self.part(|this| this.statements(depth - 1));
            self.part(|this| this.repetition(true, depth / 2));
        } else if self.style.party == Party::Warp {
            for _ in 0..2 {
                // Two blocks deep, no warp leaves for the end while the others wait for it.
                self.block(true, |this| this.block(true, |this| this.statements(depth)));
                self.part(Self::observe);
                self.part(Self::collective);
            }
        } else {
            (0..2).for_each(|_| self.statements(depth));
            self.part(Self::observe);
        }
        // No barrier follows, so from here items may return alone.
        (self.scope.together, self.scope.exits[0].together) = (false, false);
        self.checks = true;
        if self.style.late_checks {
            self.part(Self::conclusion);
        }
        if !self.style.late_checks || self.one_in(3) {
            self.statements(depth.min(2));
            self.part(Self::observe);
        }
        if !self.style.groups && self.one_in(6) {
            self.part(Self::rereads);
        }
        if self.one_in(6) {
            self.part(Self::search);
        }
        self.b.leave(end);
    }

    /// Checked accesses by the items that the latest condition picks, which may be a loop's result.
    fn conclusion(&mut self) {
        let test = self.latest_condition();
        self.block(false, |this| {
            let is_left_out = this.b.compare_with(Compare::Eq, test, 0);
            this.leave_when(is_left_out, this.scope.exits.len() - 1, None);
            this.part(Self::output);
            this.part(Self::observe);
            this.part(|this| this.statements(0));
        });
    }

    fn latest_condition(&mut self) -> Value {
        let mut values = self.scope.values.iter().map(|known| known.value);
        let latest = values.rfind(|&value| self.b.ty(value) == Scalar::Bool);
        latest.unwrap_or_else(|| self.test(false))
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(2..6) {
            self.part(|this| this.statement(depth));
        }
    }

    fn statement(&mut self, depth: u32) {
        let (together, inner) = (self.scope.together, depth.saturating_sub(1));
        let (tile, uniform) = (self.scope.tile, together && self.one_in(2));
        match self.random.u8(..28) {
            0..3 if depth > 0 => self.block(uniform, |this| this.statements(inner)),
            3..6 if depth > 0 && (uniform || self.style.divergent_loops) => {
                self.repetition(uniform, inner)
            }
            6 | 7 if depth > 0 => self.block(uniform, |this| {
                this.leave_if(this.scope.exits.len() - 1, Some(inner));
                this.part(|this| this.statements(0));
            }),
            8 | 9 => {
                let open = |&exit: &usize| together || !self.scope.exits[exit].together;
                let exits = Vec::from_iter((0..self.scope.exits.len()).filter(open));
                let exit = self.pick(&exits[exits.len().saturating_sub(2)..]);
                let first = self.one_in(3).then_some(inner).filter(|_| depth > 0);
                self.leave_if(exit, first);
            }
            10 => self.observe(),
            11 | 12 => self.access(),
            13 => self.declare(),
            25 if depth > 0 && self.one_in(6) => self.sums(),
            26 if self.style.arrays && self.one_in(2) => self.stack(),
            24 if self.style.arrays => self.scratch_work(),
            14 if self.style.atomics => self.atomic(),
            15 if self.style.prints => self.print(),
            15 if self.style.atomics && self.style.indirection => self.tally(),
            16 if self.style.faults && self.checks => self.assertion(),
            17 | 18 if self.style.routines => self.call(depth),
            19 | 20 if let Some(tile) = tile => self.share(tile),
            21 | 22 if tile.is_some() && (together || self.style.misses_barriers) => self.barrier(),
            23 if tile.is_some() && together && self.style.party == Party::Group => {
                self.collective()
            }
            2 | 7 | 23 | 27 if self.style.warps && tile.is_some() && together => self.in_warp(),
            choice => {
                let (ty, uniform) = (self.any_type(), self.one_in(3));
                let value = if choice % 3 == 0 {
                    self.look_up(uniform)
                } else {
                    self.operation(ty, uniform)
                };
                self.show(&[value], uniform);
            }
        }
    }

    /// A block around `body`. Unless it is `together`, items may leave it alone.
    fn block(&mut self, together: bool, body: impl FnOnce(&mut Self)) {
        let result = |_| (self.any_type(), together && self.one_in(3));
        let mut results: Vec<_> = (0..2).map(result).collect();
        if self.style.late_checks {
            results.push((Scalar::Bool, false));
        }
        let (label, hazards) = (self.b.begin_block(), Hazards::default());
        let was_together = std::mem::replace(&mut self.scope.together, together);
        self.scope.exits.push(Exit { label, results, together, hazards });
        self.nested(|this| {
            body(this);
            this.leave(this.scope.exits.len() - 1);
        });
        let exit = self.scope.exits.pop().expect("the block is open");
        (self.scope.together, self.hazards) = (was_together, exit.hazards);
        let results = self.b.end_block().into_iter().flatten().zip(exit.results);
        self.scope.values.extend(results.map(|(value, (_, uniform))| Known { value, uniform }));
    }

    /// Runs `body`, and forgets what that declares.
    fn nested(&mut self, body: impl FnOnce(&mut Self)) {
        let (values, arrays) = (self.scope.values.len(), self.scope.arrays.len());
        body(self);
        self.scope.values.truncate(values);
        self.scope.arrays.truncate(arrays);
    }

    /// Fills an array, reads from it and forgets it, as an inlined function would.
    fn scratch_work(&mut self) {
        self.declare();
        let at = self.element(self.scope.arrays.len() - 1);
        let loaded = self.load(at);
        self.show(&[loaded], false);
        self.observe();
        self.scope.arrays.pop();
    }

    fn arguments(&mut self, wanted: &[(Scalar, bool)]) -> Vec<Value> {
        let argument = |&(ty, uniform): &(Scalar, bool)| match (ty, uniform) {
            (Scalar::Bool, false) if self.style.late_checks => self.latest_condition(),
            _ => self.value(ty, uniform),
        };
        wanted.iter().map(argument).collect()
    }

    fn leave(&mut self, exit: usize) {
        let Exit { label, results, hazards, .. } = self.scope.exits[exit].clone();
        let arguments = self.arguments(&results);
        self.b.jump(label, arguments);
        let Hazards { read, written } = self.hazards;
        self.scope.exits[exit].hazards =
            Hazards { read: hazards.read || read, written: hazards.written || written };
    }

    /// Leaves by `exit` on some condition, after statements of this `depth` if there is one.
    fn leave_if(&mut self, exit: usize, depth: Option<u32>) {
        let test = self.condition();
        self.leave_when(test, exit, depth);
    }

    fn leave_when(&mut self, test: Value, exit: usize, depth: Option<u32>) {
        let before = self.hazards;
        self.b.begin_if(test);
        self.nested(|this| {
            depth.into_iter().for_each(|depth| this.statements(depth));
            this.leave(exit);
        });
        self.b.end_if();
        // Items that part ways are still in each other's way.
        if self.scope.together {
            self.hazards = before;
        }
    }

    fn condition(&mut self) -> Value {
        if self.scope.together && self.style.groups && self.checks && self.one_in(8) {
            // The group agrees on this, and no analysis can tell.
            let (id, side) = (self.b.id(Id::Global(0)), self.b.input(Input::GroupSize(0)));
            let group = self.b.binary(Binary::Div, id, side);
            return self.b.compare_with(Compare::Eq, group, self.random.u64(..2));
        }
        self.value(Scalar::Bool, self.scope.together)
    }

    /// A loop of a few rounds, whose counter is tested at the start, at the end, or at both.
    fn repetition(&mut self, together: bool, depth: u32) {
        self.block(together, |this| {
            let exit = this.scope.exits.len() - 1;
            let (ty, step) = (
                this.pick(&[Scalar::U64, Scalar::U64, Scalar::I32, Scalar::U8]),
                this.random.u64(1..3),
            );
            let start =
                if this.one_in(3) { this.value(ty, together) } else { this.b.constant(ty, 0) };
            let start = this.b.binary_with(Binary::And, start, 63);
            let span =
                if this.one_in(3) { this.b.constant(ty, 3) } else { this.value(ty, together) };
            let span = this.b.binary_with(Binary::And, span, 3);
            let end = this.b.binary(Binary::Add, start, span);

            let wanted = this.scope.exits[exit].results.clone();
            let first = [this.arguments(&wanted), vec![start]].concat();
            let (carried, assumed) = (this.b.begin_loop(&first), this.hazards);
            let known = |(&value, uniform)| Known { value, uniform };
            let uniform = wanted.iter().map(|&(_, uniform)| uniform).chain([together]);
            this.scope.values.extend(carried.iter().zip(uniform).map(known));

            let (counter, tests) = (carried[wanted.len()], this.random.u8(..4));
            if tests != 0 {
                let is_over = this.b.compare(Compare::Le, end, counter);
                this.leave_when(is_over, exit, None);
            }
            if together && this.scope.tile.is_some() && this.one_in(2) {
                this.part(|this| this.stage(counter));
            }
            let has_barriers = together && this.style.late_checks;
            this.statements(depth);
            if has_barriers {
                this.part(|this| this.part_ways(counter));
                this.part(Self::barrier);
            }
            let counter = this.b.binary_with(Binary::Add, counter, step);
            if tests <= 1 {
                let op = if tests == 0 { Compare::Le } else { Compare::Eq };
                let is_last = this.b.compare(op, end, counter);
                this.leave_when(is_last, exit, None);
                this.part(|this| this.statements(0));
                if has_barriers {
                    this.part(Self::barrier);
                }
            }
            if together && this.hazards != assumed && this.hazards != Hazards::default() {
                this.barrier();
            }
            let next = [this.arguments(&wanted), vec![counter]].concat();
            this.b.end_loop(&next);
        });
    }

    /// A loop that carries more sums than there are registers.
    fn sums(&mut self) {
        let (term, rounds) = (self.value(Scalar::U32, false), self.value(Scalar::U32, false));
        let rounds = self.b.binary_with(Binary::And, rounds, 3);
        let first: [_; 34] = std::array::from_fn(|sum| self.b.constant(Scalar::U32, sum as u64));
        let going = |b: &mut Builder, state: [Value; 34]| b.compare(Compare::Lt, state[0], rounds);
        let last = self.b.repeat(first, going, |b, state| {
            let mut next = state.map(|sum| {
                let tripled = b.binary_with(Binary::Mul, sum, 3);
                b.binary(Binary::Add, tripled, term)
            });
            next[0] = b.binary_with(Binary::Add, state[0], 1);
            next
        });
        let mixed = last.into_iter().reduce(|a, b| self.b.binary(Binary::Xor, a, b));
        self.show(mixed.as_slice(), false);
        self.observe();
    }

    /// A loop that is too long to write out, and that most items leave early.
    fn search(&mut self) {
        let (seed, rounds) = (self.value(Scalar::U32, false), self.random.u64(34..43));
        let b = &mut self.b;
        let (done, zero) = (b.begin_block(), b.constant(Scalar::U32, 0));
        let state = b.begin_loop(&[zero, seed]);
        let (end, scaled) =
            (b.constant(Scalar::U32, rounds), b.binary_with(Binary::Mul, state[1], 5));
        let is_over = b.compare(Compare::Le, end, state[0]);
        b.jump_with_if(is_over, done, &state);
        let low = b.binary_with(Binary::And, scaled, 63);
        let is_found = b.compare_with(Compare::Eq, low, 7);
        b.jump_with_if(is_found, done, &state);
        let next = [state[0], scaled].map(|value| b.binary_with(Binary::Add, value, 1));
        b.end_loop(&next);
        let last = b.end_block().unwrap_or_default();
        self.show(&last, false);
        self.observe();
    }

    /// Shows a condition on which a group's items differ, and in another way each round.
    fn part_ways(&mut self, counter: Value) {
        let (lane, round) = (self.b.id(Id::Local(0)), self.b.cast(counter, Scalar::U64));
        let op = self.pick(&Compare::ALL);
        let test = self.b.compare(op, round, lane);
        self.show(&[test], false);
    }

    fn collective(&mut self) {
        use Collective::{PrefixSum, Reduce};
        let op =
            self.pick(&[Reduce(Binary::Add), Reduce(Binary::Min), Reduce(Binary::Max), PrefixSum]);
        let ty = self.pick(NUMBERS);
        let (operand, place) = (self.storable(ty), self.message(BARRIER, 0));
        let result = self.b.emit(ty, Expr::Collective(op, operand, place));
        let result = self.without_negative_zero(result);
        self.show(&[result], op != PrefixSum);
        self.hazards = Hazards::default();
    }

    fn in_warp(&mut self) {
        use InWarp::{Ballot, PrefixSum, Reduce};
        let (ty, place) = (self.pick(NUMBERS), self.message(BARRIER, 0));
        let (operand, is_lane_uniform) = (self.storable(ty), self.one_in(2));
        let ops =
            [Reduce(Binary::Add), Reduce(Binary::Min), Reduce(Binary::Max), PrefixSum, Ballot];
        let op = ops.get(self.random.usize(..ops.len() + 2)).copied();
        let (result, is_uniform) = match op {
            Some(Ballot) => {
                let vote = Expr::Collective(
                    Collective::Warp(Ballot),
                    self.value(Scalar::Bool, false),
                    place,
                );
                (self.b.emit(Scalar::U32, vote), true)
            }
            Some(op) => {
                let result =
                    self.b.emit(ty, Expr::Collective(Collective::Warp(op), operand, place));
                (self.without_negative_zero(result), op != PrefixSum)
            }
            None => {
                let lane = self.value(Scalar::U32, is_lane_uniform);
                (self.b.shuffle(operand, lane, place), is_lane_uniform)
            }
        };
        self.show(&[result], is_uniform && self.style.party == Party::Warp);
    }

    fn call(&mut self, depth: u32) {
        if depth > 0 && self.b.is_reachable() && (self.routines.is_empty() || self.one_in(3)) {
            self.routine(depth - 1);
        }
        if !self.routines.is_empty() {
            let (routine, parameters) = self.pick(&self.routines.clone());
            let arguments = Vec::from_iter(parameters.into_iter().map(|ty| self.value(ty, false)));
            let results = self.b.call(&routine, &arguments);
            self.show(&results, false);
        }
    }

    fn routine(&mut self, depth: u32) {
        let (parameters, hazards) = (vec![self.any_type(), self.any_type()], self.hazards);
        let outer = std::mem::take(&mut self.scope);
        let arguments = self.b.begin_routine(&parameters);
        self.ambient();
        self.show(&arguments, false);
        let before = self.scope.values.len();
        self.block(false, |this| this.statements(depth));
        let results = Vec::from_iter(self.scope.values[before..].iter().map(|known| known.value));
        self.routines.push((self.b.end_routine(&results), parameters));
        (self.scope, self.hazards) = (outer, hazards);
    }

    fn reported(&mut self) -> Vec<Value> {
        let argument = |_| {
            let ty = self.any_type();
            self.storable(ty)
        };
        (0..2).map(argument).collect()
    }

    fn print(&mut self) {
        let (arguments, message) = (self.reported(), self.message("print", 2));
        self.b.effect(Statement::Print(message, arguments));
    }

    fn assertion(&mut self) {
        let (mut fails, item) = (self.condition(), self.item());
        if !self.one_in(4) {
            let is_victim = self.b.compare_with(Compare::Eq, item, 21);
            fails = self.b.binary(Binary::And, fails, is_victim);
        }
        self.b.begin_if(fails);
        let (arguments, message) = (self.reported(), self.message("assertion", 2));
        self.b.fault(message, arguments);
        self.b.end_if();
    }
}
