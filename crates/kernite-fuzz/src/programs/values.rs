//! Random values. Those asked for as `uniform` are the same in the whole group or range.

use super::generator::{Generator, Known, NUMBERS, Slot};
use kernite_ir::{Binary, Compare, Expr, Id, Input, Party, Scalar, Unary, Value, WARP};

impl Generator<'_> {
    pub fn any_type(&mut self) -> Scalar {
        // Indices are what proofs are about.
        match self.random.u8(..8) {
            0 => Scalar::Bool,
            1 | 2 => Scalar::U64,
            3 => Scalar::I32,
            _ => self.pick(NUMBERS),
        }
    }

    /// Makes the constants of a launch and the ids visible.
    pub fn ambient(&mut self) {
        let small = self.b.input(Input::Field {
            field: Slot::Numbers as usize,
            offset: 0,
            ty: Scalar::U64,
        });
        let part = self.random.usize(..NUMBERS.len());
        let any =
            Input::Field { field: Slot::Numbers as usize, offset: 8 + 8 * part, ty: NUMBERS[part] };
        let mut uniform =
            vec![small, self.b.input(any), self.b.input(Input::GlobalSize(0)), self.b.id(Id::Pass)];
        let mut varying =
            Vec::from_iter((0..self.style.rank).map(|dim| self.b.id(Id::Global(dim))));
        if self.style.groups {
            let dim = self.random.u8(..self.style.rank);
            let size = self.pick(&[Input::GroupSize(dim), Input::GroupCount(dim)]);
            uniform.extend([self.b.id(Id::Group(dim)), self.b.input(size)]);
            varying.push(self.b.id(Id::Local(dim)));
        }
        if self.style.party == Party::Warp {
            let (index, op) =
                (self.local_index(), self.pick(&[Binary::Div, Binary::Shr, Binary::And]));
            let by = match op {
                Binary::Div => WARP as u64,
                Binary::Shr => WARP.ilog2().into(),
                _ => !(WARP as u64 - 1),
            };
            uniform.push(self.b.binary_with(op, index, by));
            // These only look as if a warp agreed on them.
            let shifted = self.b.binary_with(Binary::Add, varying[0], self.random.u64(..3) * 16);
            varying.push(self.b.binary_with(op, shifted, by));
        }
        self.show(&uniform, true);
        self.show(&varying, false);
    }

    pub fn show(&mut self, values: &[Value], uniform: bool) {
        self.scope.values.extend(values.iter().map(|&value| Known { value, uniform }));
    }

    /// The position of the item in its range, or in its group.
    pub fn linear(&mut self, id: fn(u8) -> Id, size: fn(u8) -> Input) -> Value {
        let outermost = self.b.id(id(self.style.rank - 1));
        (0..self.style.rank - 1).rev().fold(outermost, |outer, dim| {
            let (size, inner) = (self.b.input(size(dim)), self.b.id(id(dim)));
            let start = self.b.binary(Binary::Mul, outer, size);
            self.b.binary(Binary::Add, start, inner)
        })
    }

    pub fn item(&mut self) -> Value {
        self.linear(Id::Global, Input::GlobalSize)
    }

    /// A value that is at hand, or a constant.
    pub fn value(&mut self, ty: Scalar, uniform: bool) -> Value {
        let fitting = self.scope.values.iter().filter(|known| known.uniform || !uniform);
        let all = Vec::from_iter(fitting.map(|known| known.value));
        let alike = Vec::from_iter(all.iter().copied().filter(|&value| self.b.ty(value) == ty));
        match self.random.u8(..8) {
            0..2 if !alike.is_empty() => self.pick(&alike[alike.len().saturating_sub(2)..]),
            0..4 if !alike.is_empty() => self.pick(&alike),
            _ if ty == Scalar::Bool => self.test(uniform),
            4 | 5 => self.constant(ty),
            _ => {
                let other = self.pick(&all);
                self.b.cast(other, ty)
            }
        }
    }

    fn constant(&mut self, ty: Scalar) -> Value {
        if ty.is_float() {
            let number =
                self.pick(&[0.0, -0.0, 0.1, 1.0, -2.5, 1e-40, 3e9, f64::INFINITY, f64::NAN]);
            return self.b.float(ty, number);
        }
        let (least, greatest) = ty.range();
        let edge = self.pick(&[least, greatest, -1, 1 << 31, 255, 64]);
        let number = if self.one_in(4) { edge } else { self.random.i128(0..9) };
        self.b.constant(ty, number as u64)
    }

    pub fn test(&mut self, uniform: bool) -> Value {
        let any = self.pick(NUMBERS);
        let ty = self.pick(&[Scalar::U64, any]);
        let (mut a, mut b) = (self.value(ty, uniform), self.value(ty, uniform));
        if ty.is_integer() && self.one_in(2) {
            (a, b) = (self.b.binary_with(Binary::And, a, 5), self.b.constant(ty, 1));
        }
        let op = self.pick(&Compare::ALL);
        self.b.compare(op, a, b)
    }

    /// An operation on values that are at hand.
    pub fn operation(&mut self, ty: Scalar, uniform: bool) -> Value {
        let [a, b, c] = [(); 3].map(|()| self.value(ty, uniform));
        match self.random.u8(..10) {
            0 => {
                let exact = |op: &Unary| op.takes(ty) && !matches!(op, Unary::Math(_));
                let op = self.pick(&Vec::from_iter(Unary::all().filter(exact)));
                self.b.unary(op, a)
            }
            1 => {
                let test = self.value(Scalar::Bool, uniform);
                self.b.select(test, a, b)
            }
            2 if ty.is_float() => self.b.emit(ty, Expr::MulAdd(a, b, c)),
            2 if ty.size() >= 4 => {
                let float =
                    self.value(if ty.size() == 4 { Scalar::F32 } else { Scalar::F64 }, uniform);
                let float = self.settled(float);
                self.b.reinterpret(float, ty)
            }
            3 if ty.is_float() => {
                let bits = self.value(ty.unsigned(), uniform);
                let float = self.b.reinterpret(bits, ty);
                self.settled(float)
            }
            _ => self.binary(a, b),
        }
    }

    fn binary(&mut self, a: Value, mut b: Value) -> Value {
        use Binary::{Add, Atan2, Copysign, Div, Hypot, Max, Min, Mul, Pow, Rem, Sub};
        let (ty, usual) = (self.b.ty(a), [Add, Sub, Mul, Min, Max]);
        let exact = |op: &Binary| op.takes(ty) && !matches!(op, Pow | Atan2 | Hypot);
        let op = self.pick(&Vec::from_iter(Binary::ALL.into_iter().chain(usual).filter(exact)));
        match op {
            Div | Rem if ty.is_integer() => b = self.b.binary_with(Max, b, 1),
            Copysign => b = self.settled(b),
            _ => {}
        }
        let result = self.b.binary(op, a, b);
        if matches!(op, Min | Max) { self.without_negative_zero(result) } else { result }
    }

    pub fn without_negative_zero(&mut self, value: Value) -> Value {
        self.b.binary_with(Binary::Add, value, 0)
    }

    /// `value`, with every NaN made zero.
    pub fn settled(&mut self, value: Value) -> Value {
        let (is_number, zero) =
            (self.b.compare(Compare::Eq, value, value), self.b.constant(self.b.ty(value), 0));
        self.b.select(is_number, value, zero)
    }

    /// A value whose bits are the same on every device.
    pub fn storable(&mut self, ty: Scalar) -> Value {
        let value = self.value(ty, false);
        self.settled(value)
    }
}
