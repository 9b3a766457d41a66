//! The program under construction, with Rust's operators on its scalars.

use kernite_ir::{
    self as ir, Binary, Builder, Compare, Expr, Formatter, Location, Message, MessageId, Program,
    Scalar, Unary,
};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

/// The builder, and the place in the user's source that is being translated.
pub(super) struct Code {
    builder: RefCell<Builder>,
    pub site: Cell<Site>,
    calls: RefCell<Vec<Call>>,
    /// The formulas of the results of loops that have one.
    pub formulas: RefCell<HashMap<ir::Value, Formula>>,
}

/// A place in the user's source.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub location: Location,
    /// Whether the code is the library's, and the place that of the user's call.
    pub is_in_library: bool,
    /// The position of the call that leads here.
    pub call: Option<usize>,
}

/// A call of the user's.
struct Call {
    /// The name of the function, or none for a closure.
    name: Option<&'static str>,
    from: Site,
}

/// A way to compute a value with no control flow, which the host can follow before a launch.
#[derive(Clone, Copy)]
pub(super) struct Formula {
    pub operands: [ir::Value; 2],
    pub apply: for<'c> fn(Term<'c>, Term<'c>) -> Term<'c>,
}

impl Code {
    pub fn new(builder: Builder, location: Location) -> Self {
        let site = Site { location, is_in_library: false, call: None }.into();
        Self {
            builder: builder.into(),
            site,
            calls: RefCell::default(),
            formulas: RefCell::default(),
        }
    }

    pub fn builder(&mut self) -> &mut Builder {
        let builder = self.builder.get_mut();
        builder.locate(Some(self.site.get().location));
        builder
    }

    pub fn finish(self) -> Program {
        self.builder.into_inner().finish()
    }

    pub fn at(&self, line: u32) {
        let site = self.site.get();
        if !site.is_in_library {
            self.site.set(Site { location: Location { line, ..site.location }, ..site });
        }
    }

    pub fn term(&self, value: ir::Value) -> Term<'_> {
        Term { code: self, value }
    }

    pub fn constant(&self, ty: Scalar, raw: u64) -> Term<'_> {
        self.emit(|builder| builder.constant(ty, raw))
    }

    pub fn size(&self, size: usize) -> Term<'_> {
        self.constant(Scalar::U64, size as u64)
    }

    pub fn truth(&self, holds: bool) -> Term<'_> {
        self.constant(Scalar::Bool, holds.into())
    }

    pub fn message(&self, arity: usize, format: Formatter) -> MessageId {
        self.builder.borrow_mut().message(Message::new(self.site.get().location, arity, format))
    }

    /// The site of `location`, in a function or a closure that is called from the current one.
    pub fn called(&self, name: Option<&'static str>, location: Location) -> Site {
        let (from, mut calls) = (self.site.get(), self.calls.borrow_mut());
        calls.push(Call { name, from });
        Site { location, is_in_library: false, call: Some(calls.len() - 1) }
    }

    /// The message of a fault, which also names the calls that lead here.
    pub fn cause(&self, arity: usize, format: Formatter) -> MessageId {
        let calls = self.calls.borrow();
        let chain = std::iter::successors(self.site.get().call, |&call| calls[call].from.call);
        let chain = Vec::from_iter(chain.map(|call| (calls[call].name, calls[call].from.location)));
        let line = |&(name, from): &(Option<&str>, Location)| match name {
            Some(name) => format!("\n  in `{name}`, called at {from}"),
            None => format!("\n  in a closure, called at {from}"),
        };
        self.message(
            arity,
            Arc::new(move |bits| format(bits) + &String::from_iter(chain.iter().map(line))),
        )
    }

    /// Faults with `cause` where `wrong` holds.
    pub fn forbid(&self, wrong: Term<'_>, cause: &'static str) {
        self.forbid_with(wrong, [], move |[]| cause.into());
    }

    /// Faults where `wrong` holds, with a cause made from the bits of `arguments`.
    pub fn forbid_with<const N: usize>(
        &self,
        wrong: Term<'_>,
        arguments: [Term<'_>; N],
        cause: impl Fn([u64; N]) -> String + Send + Sync + 'static,
    ) {
        if wrong.bits() == Some(0) {
            return;
        }
        let message = self.cause(N, Arc::new(move |bits| cause(std::array::from_fn(|i| bits[i]))));
        let mut builder = self.builder.borrow_mut();
        builder.begin_if(wrong.value);
        builder.fault(message, arguments.map(|argument| argument.value).into());
        builder.end_if();
    }

    /// Applies `round` to the state for as long as `going` holds of it, and gives the last state.
    pub fn iterate<'c, const N: usize>(
        &'c self,
        first: [Term<'c>; N],
        going: impl Fn([Term<'c>; N]) -> Term<'c>,
        round: impl Fn([Term<'c>; N]) -> [Term<'c>; N],
    ) -> [Term<'c>; N] {
        let values = |terms: [Term<'_>; N]| terms.map(|term| term.value).to_vec();
        let terms = |values: &[ir::Value]| std::array::from_fn(|i| self.term(values[i]));
        // Rounds whose test is a constant are written out; these loops all end within 64.
        let mut state = first;
        while let Some(going) = going(state).bits() {
            if going == 0 {
                return state;
            }
            state = round(state);
        }
        let done = self.builder.borrow_mut().begin_block();
        let carried = terms(&self.builder.borrow_mut().begin_loop(&values(state)));
        let over = !going(carried);
        self.builder.borrow_mut().begin_if(over.value);
        self.builder.borrow_mut().jump(done, values(carried));
        self.builder.borrow_mut().end_if();
        let next = values(round(carried));
        self.builder.borrow_mut().end_loop(&next);
        self.builder.borrow_mut().end_block().map_or(state, |results| terms(&results))
    }

    fn emit(&self, emit: impl FnOnce(&mut Builder) -> ir::Value) -> Term<'_> {
        let mut builder = self.builder.borrow_mut();
        builder.locate(Some(self.site.get().location));
        self.term(emit(&mut builder))
    }
}

/// A scalar of the program. Its operators wrap and never check.
#[derive(Clone, Copy)]
pub(super) struct Term<'c> {
    pub code: &'c Code,
    pub value: ir::Value,
}

/// A second operand: another term, or a number that takes the first one's type.
pub(super) trait Operand {
    fn like(self, first: Term<'_>) -> ir::Value;
}

impl Operand for Term<'_> {
    fn like(self, _: Term<'_>) -> ir::Value {
        self.value
    }
}

impl Operand for i128 {
    fn like(self, first: Term<'_>) -> ir::Value {
        first.code.constant(first.ty(), self as u64).value
    }
}

impl Operand for f64 {
    fn like(self, first: Term<'_>) -> ir::Value {
        let ty = first.ty();
        first.code.emit(|builder| builder.float(ty, self)).value
    }
}

impl Term<'_> {
    pub fn ty(self) -> Scalar {
        self.code.builder.borrow().ty(self.value)
    }

    /// Its canonical bits, if it is a constant.
    pub fn bits(self) -> Option<u64> {
        self.code.builder.borrow().program().constant(self.value)
    }

    /// `number` in this term's type.
    pub fn with(self, number: impl Operand) -> Self {
        self.code.term(number.like(self))
    }

    pub fn unary(self, op: Unary) -> Self {
        self.code.emit(|builder| builder.unary(op, self.value))
    }

    pub fn binary(self, op: Binary, other: impl Operand) -> Self {
        let other = other.like(self);
        self.code.emit(|builder| builder.binary(op, self.value, other))
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.binary(Binary::Min, other)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.binary(Binary::Max, other)
    }

    fn compare(self, op: Compare, other: impl Operand) -> Self {
        let other = other.like(self);
        self.code.emit(|builder| builder.compare(op, self.value, other))
    }

    pub fn eq(self, other: impl Operand) -> Self {
        self.compare(Compare::Eq, other)
    }

    pub fn ne(self, other: impl Operand) -> Self {
        self.compare(Compare::Ne, other)
    }

    pub fn lt(self, other: impl Operand) -> Self {
        self.compare(Compare::Lt, other)
    }

    pub fn le(self, other: impl Operand) -> Self {
        self.compare(Compare::Le, other)
    }

    pub fn gt(self, other: impl Operand) -> Self {
        self.with(other).lt(self)
    }

    pub fn ge(self, other: impl Operand) -> Self {
        self.with(other).le(self)
    }

    /// `if self { then } else { otherwise }`
    pub fn select(self, then: Self, otherwise: impl Operand) -> Self {
        let otherwise = otherwise.like(then);
        self.code.emit(|builder| builder.select(self.value, then.value, otherwise))
    }

    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        let ty = self.ty();
        self.code
            .emit(|builder| builder.emit(ty, Expr::MulAdd(self.value, factor.value, addend.value)))
    }

    pub fn cast(self, to: Scalar) -> Self {
        self.code.emit(|builder| builder.cast(self.value, to))
    }

    /// The same bits as a number of type `to`, which has the same size.
    pub fn reinterpret(self, to: Scalar) -> Self {
        if to.is_float() == self.ty().is_float() {
            return self.cast(to);
        }
        self.code.emit(|builder| builder.emit(to, Expr::Bitcast(self.value)))
    }

    /// The same bits as an unsigned integer.
    pub fn unsigned(self) -> Self {
        self.reinterpret(self.ty().unsigned())
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident,)*) => {$(
        impl<R: Operand> std::ops::$operator<R> for Term<'_> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr,
}

impl std::ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl std::ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}
