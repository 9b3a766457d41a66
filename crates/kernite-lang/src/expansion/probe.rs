//! Catches types in the copy of a body, and turns them into facts.

use super::operator::Operator;
use super::{Data, Target};
use crate::ty::Type;
use std::marker::PhantomData;
use std::sync::Arc;

/// Opens the copy of a body. rustc types what follows it, but leaves it out of the borrow check.
pub fn diverge() -> ! {
    unreachable!("the copy of a kernel's body is only there to be type-checked")
}

/// What rustc knows about one place in a function.
pub enum Fact {
    /// A type.
    Type(Type),
    /// A constant, as the canonical bits of its scalars.
    Constant(Type, Vec<u64>),
    /// A reference to a constant array.
    Borrowed(Type, Vec<u64>),
    /// What a call or an operator stands for; made on demand, since functions may recur.
    Target(fn() -> Target),
    /// The text of a `println!` or a `panic!`.
    Format(kernite_ir::Formatter),
}

impl std::fmt::Debug for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Fact")
    }
}

/// Holds the type that passes through it.
///
/// The value comes back in a tuple. Otherwise rustc would take the type that is expected of the
/// result for that of the argument, and coerce it before the probe sees it.
pub struct Probe<T>(PhantomData<fn() -> T>);

impl<T> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Probe<T> {}

/// A probe of a type that is still to be inferred.
#[inline(always)]
pub fn probe<T>() -> Probe<T> {
    Probe(PhantomData)
}

impl<T> Probe<T> {
    /// Catches the type of a value.
    pub fn is(self, value: T) -> (T,) {
        (value,)
    }
}

impl<A, B> Probe<(A, B)> {
    /// Catches the type of an operator's first operand.
    pub fn left(self, value: A) -> (A,) {
        (value,)
    }

    /// Catches the type of the place of a compound assignment.
    pub fn place(self, place: &mut A) -> &mut A {
        place
    }

    /// Catches the type of an operator's second operand.
    pub fn right(self, value: B) -> B {
        value
    }
}

impl<C> Probe<C> {
    /// Catches the callee of a call.
    pub fn call<R, const WRITES: bool>(self, _: Call<R, C, WRITES>) -> (R,) {
        diverge()
    }
}

/// The result of a stub: a call of `C` that gives an `R`, and that `WRITES` to its receiver or not.
pub struct Call<R, C, const WRITES: bool = false>(PhantomData<fn() -> (R, C)>);

/// The body of a stub, which settles its callee.
pub fn call_of<R, C, const WRITES: bool>() -> Call<R, C, WRITES> {
    diverge()
}

/// A type that stands for one instance of a function.
pub trait Callee {
    /// That function.
    fn target() -> Target;
}

/// A constant that a path in a body can name: data, or a reference to a table.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "use numbers, `bool`, arrays, tuples, `Option`, and types with `#[derive(Clone, Copy, Element)]`"
)]
pub trait Constant<Marker> {
    /// Its fact.
    fn fact(&self) -> Fact;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Constant<()> for T {
    fn fact(&self) -> Fact {
        let mut bits = Vec::new();
        self.encode(&mut bits);
        Fact::Constant(T::ty(), bits)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Constant<[(); 0]> for &[T] {
    fn fact(&self) -> Fact {
        table(self, Fact::Borrowed)
    }
}

fn table<T: Data>(entries: &[T], fact: fn(Type, Vec<u64>) -> Fact) -> Fact {
    let mut bits = Vec::new();
    entries.iter().for_each(|entry| entry.encode(&mut bits));
    fact(Type::Array(T::ty().into(), entries.len()), bits)
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Constant<[(); 1]> for &[T; N] {
    fn fact(&self) -> Fact {
        table(*self, Fact::Borrowed)
    }
}

/// Arrays of tuples and of `Option`s, which are not elements.
macro_rules! tables {
    ($([$($part:ident),*] $entry:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Data,)* const N: usize> Constant<[(); 2]> for [$entry; N] {
            fn fact(&self) -> Fact {
                table(self, Fact::Constant)
            }
        }
    )*};
}

tables! {
    [A] Option<A>;
    [A, B] (A, B);
    [A, B, C] (A, B, C);
    [A, B, C, D] (A, B, C, D);
}

/// The facts of a function, in the order of their ids. The methods stay out of line, so that a
/// large body costs the user's build little.
#[derive(Debug, Default)]
pub struct Facts(pub(super) Vec<Fact>);

impl Facts {
    /// Adds the type that `probe` caught.
    #[inline(never)]
    pub fn ty<T: Data>(&mut self, _: Probe<T>) {
        self.0.push(Fact::Type(T::ty()));
    }

    /// Adds a constant of the type that `probe` caught.
    #[inline(never)]
    pub fn constant<M, T: Constant<M>>(&mut self, _: Probe<T>, value: &T) {
        self.0.push(value.fact());
    }

    /// Adds the callee that `probe` caught.
    #[inline(never)]
    pub fn call<C: Callee>(&mut self, _: Probe<C>) {
        self.target(C::target);
    }

    /// Adds operator `O` on the types that `probe` caught.
    #[inline(never)]
    pub fn operator<O, M, A: Operator<O, B, M>, B>(&mut self, _: O, _: Probe<(A, B)>) {
        self.target(A::target);
    }

    /// Adds a target.
    #[inline(never)]
    pub fn target(&mut self, target: fn() -> Target) {
        self.0.push(Fact::Target(target));
    }

    /// Adds a text of the tuple of values that `probe` caught.
    pub fn format<T: Data + 'static>(&mut self, _: Probe<T>, format: fn(T) -> String) {
        self.0
            .push(Fact::Format(Arc::new(move |bits| format(T::decode(&mut bits.iter().copied())))));
    }
}

/// What no function without `#[kernel]` is.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called in a kernel",
    label = "not marked `#[kernel]`",
    note = "put `#[kernel]` on its definition; of std's functions, a kernel can call \
            `std::cmp::{{min, max}}` and `std::mem::{{swap, replace}}`, by those paths"
)]
pub trait Marked {}

/// The companion of a function that never calls itself. The name gives the remedy, because rustc's
/// error for a cycle takes no message.
pub trait UsesLoopsInsteadOfRecursion {}

impl UsesLoopsInsteadOfRecursion for Unmarked0 {}

macro_rules! unmarked {
    ($($name:ident($($argument:ident)*))*) => {$(
        /// Takes the place of a missing companion, to say what is missing.
        #[derive(Debug)]
        pub struct $name {}

        #[doc(hidden)]
        impl $name {
            #[allow(clippy::too_many_arguments)]
            pub fn marked_as_kernel<R, $($argument),*>($(_: $argument),*) -> Call<R, super::Builtin>
            where
                for<'a> &'a R: Marked,
            {
                diverge()
            }
        }
    )*};
}

unmarked! {
    Unmarked0() Unmarked1(A) Unmarked2(A B) Unmarked3(A B C) Unmarked4(A B C D) Unmarked5(A B C D E)
    Unmarked6(A B C D E F) Unmarked7(A B C D E F G) Unmarked8(A B C D E F G H)
}
