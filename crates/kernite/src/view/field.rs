//! Makes views fields that a kernel can have, and gives it their methods.
#![allow(unsafe_code)]

use super::{Source, Target, View, ViewMut};
use crate::{Buffer, Element};
use kernite_lang::args::{Argument, By, Field, FieldType, Hold};
use kernite_lang::expansion::operator::{self, Marked, Operator};
use kernite_lang::expansion::view::{Lent, RowMethods, RowMutMethods, ViewMethods, ViewMutMethods};
use kernite_lang::expansion::{self, Resolution, diverge};

fn bind_shape<'a, const D: usize>(shape: &'a [usize; D], arguments: &mut Vec<Argument<'a>>) {
    if D != 1 {
        shape.iter().for_each(|len| Field::<By<'v'>>::bind(len, arguments));
    }
}

// SAFETY: the elements, which are only read, and then the shape, whose product is their number.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const D: usize> Field<By<'w'>> for View<'_, T, D> {
    fn ty(_: Hold) -> FieldType {
        FieldType::View(FieldType::slice::<T>(Hold::Shared).into(), D)
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        self.data.bind(arguments);
        bind_shape(&self.shape, arguments);
    }
}

// SAFETY: the same; the elements of `bind_mut` come from an exclusive borrow.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const D: usize> Field<By<'w'>> for ViewMut<'_, T, D> {
    fn ty(hold: Hold) -> FieldType {
        FieldType::View(FieldType::slice::<T>(hold).into(), D)
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        self.view().data.bind(arguments);
        bind_shape(&self.shape, arguments);
    }

    #[inline]
    fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
        match self.data.reborrow() {
            Target::Host(elements) => Field::<By<'s'>>::bind_mut(elements, arguments),
            Target::Resident(storage, part) => arguments.push(Argument::ResidentMut(storage, part)),
        }
        bind_shape(&self.shape, arguments);
    }
}

impl<'a, T: Element> Source<'a, T> {
    #[inline]
    fn bind(self, arguments: &mut Vec<Argument<'a>>) {
        match self {
            Self::Host(elements) => Field::<By<'s'>>::bind(elements, arguments),
            Self::Resident(storage, start, end) => {
                arguments.push(Argument::Resident(storage, start..end))
            }
        }
    }
}

impl<'a, T: Element, const D: usize> ViewMethods<'a, T, D> for View<'a, T, D> {}
impl<'a, T: Element> RowMethods<'a, T> for View<'a, T, 2> {}
impl<T: Element> RowMutMethods<T> for ViewMut<'_, T, 2> {}

impl<T: Element, const D: usize> ViewMutMethods<T, D> for ViewMut<'_, T, D> {
    type Shared<'a>
        = View<'a, T, D>
    where
        Self: 'a;
}

#[doc(hidden)]
impl<T: Element, const D: usize> ViewMut<'_, T, D> {
    #[inline]
    pub fn lend_in_kernel(&mut self) -> ViewMut<'_, T, D> {
        self.into()
    }

    pub fn lend_in_kernel_marked_as_kernel(
        &mut self,
    ) -> Resolution<ViewMut<'_, T, D>, Lent, &mut Self, true> {
        diverge()
    }
}

/// Lets a kernel use these implementations of `From`.
macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $view:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> Operator<operator::From, $from, Marked> for $view {
            fn target() -> expansion::Target {
                expansion::Target::Intrinsic("view", "from")
            }
        }
    )*};
}

conversions! {
    [] &[T] => View<'_, T>;
    [] &Vec<T> => View<'_, T>;
    [] &Buffer<T> => View<'_, T>;
    [const N: usize] &[T; N] => View<'_, T>;
    [const D: usize] &ViewMut<'_, T, D> => View<'_, T, D>;
    [] &mut [T] => ViewMut<'_, T>;
    [] &mut Vec<T> => ViewMut<'_, T>;
    [] &mut Buffer<T> => ViewMut<'_, T>;
    [const N: usize] &mut [T; N] => ViewMut<'_, T>;
    [const D: usize] &mut ViewMut<'_, T, D> => ViewMut<'_, T, D>;
}
