//! The stubs of the functions that are called by a plain name and have no `#[kernel]`: constructors,
//! and a few of std's.
//!
//! The copy matches a value against `name { .. }`, which gives it the type of the function's
//! companion, of the tuple struct or of the enum. The stub is a method of that value. It takes the
//! arguments as a tuple, and the function twice: as it is called, and with its generics left open.

use super::callee::{Callee, Resolution, function_id};
use super::data::Data;
use super::nominal::Described;
use super::probe::diverge;
use crate::facts::Target;
use crate::library::sources::{
    array_from_fn, from_fn, once, repeat, repeat_n, repeat_with, successors, take, zip,
};
use std::any::TypeId;
use std::marker::PhantomData;
use std::rc::Rc;
use std::{array, cmp, convert, iter, mem};

/// The callee that makes the tuple struct `T`, or one of the variants of `T`.
pub struct Construct<T>(PhantomData<T>);

impl<T: Described> Callee for Construct<T> {
    fn target(named: Option<TypeId>) -> Target {
        let nominal = Rc::new(T::__nominal());
        let variant = named.and_then(|named| nominal.made_by(named));
        variant.map_or(Target::Unmarked, |variant| Target::Constructor(nominal, variant))
    }
}

/// Applies to whatever has no stub of its own.
pub trait StructConstructor: Sized {
    /// The stub of a tuple struct or variant.
    fn stub_in_kernel<A, F>(&self, _: A, _: (F, F)) -> Resolution<Self, Construct<Self>> {
        diverge()
    }
}

impl<T> StructConstructor for T {}

/// Takes the place of a missing companion.
#[derive(Debug)]
pub struct NoCompanion {}

/// The same, for a call that gives a type argument.
pub struct NoGenericCompanion<T> {
    argument: PhantomData<T>,
}

macro_rules! stand_ins {
    ($($name:ident $(<$parameter:ident>)?),*) => {$(
        impl$(<$parameter>)? $name$(<$parameter>)? {
            /// The stub of any function without a companion.
            pub fn stub_in_kernel<A, F, G, M, R>(self, _: A, _: (F, G)) -> Resolution<R, Standard<A, R, G, M>> {
                diverge()
            }
        }
    )*};
}

stand_ins!(NoCompanion, NoGenericCompanion<T>);

/// Takes the place of the companion of `array::from_fn::<T, N, A>`.
pub struct NoArrayCompanion<T, const N: usize, A> {
    arguments: PhantomData<(T, A)>,
}

impl<T, const N: usize, A> NoArrayCompanion<T, N, A> {
    /// Its stub.
    #[expect(clippy::type_complexity, reason = "every stub has this shape")]
    pub fn stub_in_kernel<F, G, M>(
        self,
        _: (A,),
        _: (F, G),
    ) -> Resolution<[T; N], Standard<(A,), [T; N], G, M>> {
        diverge()
    }
}

/// The companion and the callee of `size_of::<T>` and `align_of::<T>`, whose signatures leave out `T`.
pub struct Measure<T> {
    measured: PhantomData<T>,
}

impl<T> Measure<T> {
    /// Their stub.
    pub fn stub_in_kernel<F>(self, _: (), _: (F, F)) -> Resolution<usize, Self> {
        diverge()
    }
}

impl<T> Callee for Measure<T> {
    fn target(named: Option<TypeId>) -> Target {
        let on_host: fn() -> _ = match named {
            Some(named) if named == function_id(&size_of::<T>) => || size_of::<T>().__constant(),
            Some(named) if named == function_id(&align_of::<T>) => || align_of::<T>().__constant(),
            _ => return Target::Unmarked,
        };
        Target::Default(usize::__type(), on_host)
    }
}

/// The callee of the function of std that takes the arguments `A` and gives an `R`; `G` is another
/// instance of it.
pub struct Standard<A, R, G, M>(PhantomData<(A, R, G, M)>);

impl<A: Callable<R, G, M>, R, G, M> Callee for Standard<A, R, G, M> {
    fn target(named: Option<TypeId>) -> Target {
        named.and_then(A::find).unwrap_or(Target::Unmarked)
    }
}

/// A type that no function of the user's mentions.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Witness;

/// The arguments of the functions of other crates that a kernel can call.
///
/// A function's identity is known only when the kernel is translated. But one that does not also
/// take a [`Witness`] is not as generic as std's, so nearly every other is refused by rustc.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called in a kernel",
    label = "not marked `#[kernel]`",
    note = "put `#[kernel]` on its definition; a kernel can also call `cmp::{{min, max}}`, \
            `mem::{{swap, replace, take}}`, `array::from_fn` and most functions of `std::iter`"
)]
pub trait Callable<R, G, Marker> {
    /// What the function of this type stands for, if it is one of those.
    fn find(function: TypeId) -> Option<Target>;
}

/// Lists such functions: a signature, that of an instance with witnesses, and each one's target.
macro_rules! callable {
    ($(
        [$($generics:tt)*] $arguments:ty => $result:ty, [$($witnessed:tt)*]:
        $($function:expr => $target:expr),+;
    )*) => {$(
        #[diagnostic::do_not_recommend]
        impl<G: Fn $($witnessed)*, $($generics)*> $crate::expansion::Callable<$result, G, fn $($witnessed)*> for $arguments {
            fn find(function: std::any::TypeId) -> Option<$crate::facts::Target> {
                $(if function == $crate::expansion::function_id(&$function) {
                    return Some($target);
                })+
                None
            }
        }
    )*};
}

/// The target of a function of the library.
macro_rules! twin {
    ($name:ident $(<$($argument:tt),*>)?) => {
        pastey::paste!($crate::facts::Target::Function($name $(::<$($argument),*>)? ::[<$name _kernel_twin>]()))
    };
}

#[allow(unused_imports, reason = "only some features need them")]
pub(crate) use {callable, twin};

type W = Witness;

callable! {
    [T: Ord] (T, T) => T, [(W, W) -> W]:
        cmp::min::<T> => Target::Intrinsic("std", "min"), cmp::max::<T> => Target::Intrinsic("std", "max");
    [T] (T,) => T, [(W) -> W]: convert::identity::<T> => Target::Intrinsic("std", "identity");
    [T] (T,) => (), [(W)]: drop::<T> => Target::Intrinsic("std", "drop");
    [T] (&mut T, &mut T) => (), [(&'static mut W, &'static mut W)]:
        mem::swap::<T> => Target::Intrinsic("std", "swap");
    [T] (&mut T, T) => T, [(&'static mut W, W) -> W]: mem::replace::<T> => Target::Intrinsic("std", "replace");
    [T: Data + Default] (&mut T,) => T, [(&'static mut W) -> W]: mem::take::<T> => twin!(take<T>);
    [T, F: FnMut(usize) -> T, const N: usize] (F,) => [T; N], [(fn(usize) -> W) -> [W; 1]]:
        array::from_fn::<T, N, F> => twin!(array_from_fn<N>);
    [T] (T,) => iter::Once<T>, [(W) -> iter::Once<W>]: iter::once::<T> => twin!(once);
    [T: Clone] (T,) => iter::Repeat<T>, [(W) -> iter::Repeat<W>]: iter::repeat::<T> => twin!(repeat<T>);
    [T: Copy] (T, usize) => iter::RepeatN<T>, [(W, usize) -> iter::RepeatN<W>]:
        iter::repeat_n::<T> => twin!(repeat_n<T>);
    [T, F: FnMut() -> T] (F,) => iter::RepeatWith<F>, [(fn() -> W) -> iter::RepeatWith<fn() -> W>]:
        iter::repeat_with::<T, F> => twin!(repeat_with);
    [T, F: FnMut() -> Option<T>] (F,) => iter::FromFn<F>, [(fn() -> Option<W>) -> iter::FromFn<fn() -> Option<W>>]:
        iter::from_fn::<T, F> => twin!(from_fn);
    [T, F: FnMut(&T) -> Option<T>] (Option<T>, F) => iter::Successors<T, F>,
        [(Option<W>, fn(&W) -> Option<W>) -> iter::Successors<W, fn(&W) -> Option<W>>]:
        iter::successors::<T, F> => twin!(successors);
    [A: IntoIterator, B: IntoIterator] (A, B) => iter::Zip<A::IntoIter, B::IntoIter>,
        [(iter::Once<W>, iter::Once<W>) -> iter::Zip<iter::Once<W>, iter::Once<W>>]:
        iter::zip::<A, B> => twin!(zip<A, B>);
}

/// What no function is.
pub trait Impossible {}

/// With a second candidate, rustc gives the trait's own message and not a mismatch of signatures.
#[diagnostic::do_not_recommend]
impl<A, R, G: Impossible> Callable<R, G, ()> for A {
    fn find(_: TypeId) -> Option<Target> {
        None
    }
}
