//! A kernel's fields: their types, and their data, which a call supplies.
#![allow(unsafe_code)]

use crate::Element;
use crate::types::Type;
use kernite_ir::FieldKind;
use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

/// A struct whose fields a kernel can use.
///
/// | Field | What travels |
/// | --- | --- |
/// | `T`, `&T` | its value; writing to it in `run` is a compile error |
/// | a tuple or an `Option` of elements | the same |
/// | `&[T]` | uploaded; never downloaded |
/// | `&mut T`, `&mut [T]`, `Vec<T>` | uploaded unless provably overwritten whole; downloaded if the body writes to it |
/// | `&Buffer<T>`, `Arc<Buffer<T>>`, `&mut Buffer<T>`, `Buffer<T>` | stays on the device |
/// | `View<T, D>`, `ViewMut<T, D>` | as the slice or the `Buffer` that it is of, but only the part that it covers |
/// | `LocalMemory<T>` | nothing; it is the group memory of hand-written OpenCL C |
/// | another `KernelArgs` struct, a reference to one, `PhantomData` | its fields |
///
/// # Safety
/// Derive it. The hidden items must describe and bind the same fields in the same order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe its fields to kernite",
    note = "put `#[derive(KernelArgs)]` on it"
)]
pub unsafe trait KernelArgs {
    #[doc(hidden)]
    fn __field_type(hold: Hold) -> FieldType;
    #[doc(hidden)]
    fn __bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>);
    #[doc(hidden)]
    fn __bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>);
}

/// The fields of `K` in order, with those of nested structs in their place.
pub fn fields<K: KernelArgs>() -> Vec<kernite_ir::Field> {
    let mut fields = Vec::new();
    K::__field_type(Hold::Owned).flatten("", &mut fields);
    fields
}

/// The data of each of [`fields`].
#[inline]
pub fn arguments<K: KernelArgs>(kernel: &mut K) -> Vec<Argument<'_>> {
    let mut arguments = Vec::with_capacity(8);
    kernel.__bind_mut(&mut arguments);
    arguments
}

/// The data of one field, for the length of a call.
#[derive(Debug)]
pub enum Argument<'a> {
    /// Elements in host memory, which may be written if the field is [`FieldKind::Exclusive`].
    Host {
        /// The first element.
        start: *mut u8,
        /// The number of elements.
        len: usize,
    },
    /// What the [`Field`] implementation of a buffer supplies under a shared borrow, and the
    /// elements of it that the field covers.
    Resident(&'a dyn Any, std::ops::Range<usize>),
    /// What it supplies under an exclusive borrow.
    ResidentMut(&'a mut dyn Any, std::ops::Range<usize>),
    /// So many elements of group memory.
    Local(usize),
}

/// How a kernel reaches something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// As a field of a struct that it may change.
    Owned,
    /// Through a shared reference, at some point on the way.
    Shared,
    /// Through an exclusive reference.
    Exclusive,
}

impl Hold {
    /// How the fields of a struct that is held like this are held.
    #[must_use]
    fn of_fields(self) -> Self {
        if self == Self::Shared { self } else { Self::Owned }
    }
}

/// What a field is to the translator.
#[derive(Debug)]
pub enum FieldType {
    /// An element, by value.
    Value(Type),
    /// The same, behind a reference.
    Borrowed(Type),
    /// An element by value, or none.
    Optional(Type),
    /// Elements by value.
    Tuple(Vec<FieldType>),
    /// One element that may be written.
    Place(Type),
    /// Any number of elements.
    Slice(Type, FieldKind),
    /// A slice, and then the length of each of so many axes if that is not one. Their product is
    /// the slice's length.
    View(Box<FieldType>, usize),
    /// Group memory for a hand-written kernel.
    Local(Type),
    /// Named fields.
    Nested(Vec<(&'static str, FieldType)>),
}

impl FieldType {
    /// The type of a slice of `T` that is held like this.
    pub fn slice<T: Element>(hold: Hold) -> Self {
        Self::Slice(
            T::__type(),
            if hold == Hold::Shared { FieldKind::Shared } else { FieldKind::Exclusive },
        )
    }

    /// The fields that follow the slice of a view.
    pub(crate) fn shape(axes: usize) -> Self {
        let axis = |_| Self::Value(Type::Scalar(kernite_ir::Scalar::U64));
        Self::Tuple((0..if axes == 1 { 0 } else { axes }).map(axis).collect())
    }

    pub(crate) fn flatten(&self, path: &str, fields: &mut Vec<kernite_ir::Field>) {
        let (ty, kind) = match self {
            Self::Value(ty) | Self::Borrowed(ty) | Self::Optional(ty) => (ty, FieldKind::Value),
            Self::Place(ty) => (ty, FieldKind::Exclusive),
            Self::Local(ty) => (ty, FieldKind::Local),
            Self::Slice(ty, kind) => (ty, *kind),
            Self::Tuple(parts) => {
                let parts = parts.iter().enumerate();
                return parts.for_each(|(at, it)| it.flatten(&format!("{path}.{at}"), fields));
            }
            Self::View(elements, axes) => {
                elements.flatten(path, fields);
                return Self::shape(*axes).flatten(&format!("{path}.shape"), fields);
            }
            Self::Nested(inner) => {
                let dot = if path.is_empty() { "" } else { "." };
                return inner.iter().for_each(|(name, field)| {
                    field.flatten(&format!("{path}{dot}{name}"), fields)
                });
            }
        };
        fields.push(kernite_ir::Field { name: path.into(), element: ty.layout(), kind });
    }
}

/// A type that a kernel's field can have. `Marker` keeps the blanket implementations apart.
///
/// # Safety
/// Both `bind` and `bind_mut` must push one argument for each field in `ty`, with elements of
/// the described type. Those of `bind_mut` must be writable unless the hold is [`Hold::Shared`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a kernel",
    label = "kernite cannot take this to a device",
    note = "use an element `T` (a number, `bool`, an array or a type with `#[derive(Element)]`), \
            a tuple or `Option` of elements, `&T`, `&mut T`, a slice, `Vec`, `Buffer` or view of elements, or a `KernelArgs` struct"
)]
pub unsafe trait Field<Marker> {
    /// Its type.
    fn ty(hold: Hold) -> FieldType;

    /// Pushes its data, for reading.
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>);

    /// Pushes its data, for reading and writing.
    #[inline]
    fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
        (*self).bind(arguments);
    }
}

/// The markers of [`Field`].
#[derive(Debug)]
pub struct By<const KIND: char, Inner = ()>(PhantomData<Inner>);

// SAFETY: one field, which is the element itself.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Field<By<'v'>> for T {
    fn ty(hold: Hold) -> FieldType {
        if hold == Hold::Exclusive {
            FieldType::Place(T::__type())
        } else {
            FieldType::Value(T::__type())
        }
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        std::slice::from_ref(self).bind(arguments);
    }

    #[inline]
    fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
        std::slice::from_mut(self).bind_mut(arguments);
    }
}

// SAFETY: one field; the pointer of `bind_mut` comes from an exclusive borrow.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Field<By<'s'>> for [T] {
    fn ty(hold: Hold) -> FieldType {
        FieldType::slice::<T>(hold)
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        arguments.push(Argument::Host { start: self.as_ptr().cast_mut().cast(), len: self.len() });
    }

    #[inline]
    fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
        arguments.push(Argument::Host { start: self.as_mut_ptr().cast(), len: self.len() });
    }
}

// SAFETY: one field, of which a `None` has no elements.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Field<By<'o'>> for Option<T> {
    fn ty(_: Hold) -> FieldType {
        FieldType::Optional(T::__type())
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        self.as_slice().bind(arguments);
    }
}

macro_rules! tuples {
    ($(($($part:ident),*))*) => {$(
        // SAFETY: a field for each part, in order.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($part: Element),*> Field<By<'t'>> for ($($part,)*) {
            fn ty(_: Hold) -> FieldType {
                FieldType::Tuple(vec![$(FieldType::Value($part::__type())),*])
            }

            #[inline]
            #[allow(non_snake_case)]
            fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
                let ($($part,)*) = self;
                $(std::slice::from_ref($part).bind(arguments);)*
            }
        }
    )*};
}

tuples! {
    (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G)
    (A, B, C, D, E, F, G, H)
}

// SAFETY: `KernelArgs` promises the same.
#[diagnostic::do_not_recommend]
unsafe impl<K: KernelArgs> Field<By<'k'>> for K {
    fn ty(hold: Hold) -> FieldType {
        K::__field_type(hold.of_fields())
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        self.__bind(arguments);
    }

    #[inline]
    fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
        self.__bind_mut(arguments);
    }
}

// SAFETY: no fields and no arguments.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized> Field<By<'p'>> for PhantomData<T> {
    fn ty(_: Hold) -> FieldType {
        FieldType::Nested(Vec::new())
    }

    fn bind<'a>(&'a self, _: &mut Vec<Argument<'a>>) {}
}

/// Implements `Field` for a pointer to `$target`, which is then held as `$hold`.
macro_rules! pointers {
    ($([$($generics:tt)*] $pointer:ty => $target:ty, $marker:ty, $bind_mut:ident, $hold:expr;)*) => {$(
        // SAFETY: the target's arguments; where they are bound by `bind`, its hold is `Shared`.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Field<By<'*', $marker>> for $pointer {
            fn ty(hold: Hold) -> FieldType {
                match <$target as Field<$marker>>::ty(if hold == Hold::Shared { hold } else { $hold }) {
                    FieldType::Value(ty) => FieldType::Borrowed(ty),
                    field => field,
                }
            }

            #[inline]
            fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
                <$target as Field<$marker>>::bind(self, arguments);
            }

            #[inline]
            fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
                <$target as Field<$marker>>::$bind_mut(self, arguments);
            }
        }
    )*};
}

pointers! {
    [M, F: Field<M> + ?Sized] &F => F, M, bind, Hold::Shared;
    [M, F: Field<M> + ?Sized] Arc<F> => F, M, bind, Hold::Shared;
    [M, F: Field<M> + ?Sized] &mut F => F, M, bind_mut, Hold::Exclusive;
    [T: Element] Vec<T> => [T], By<'s'>, bind_mut, Hold::Exclusive;
    [T: Element] Box<[T]> => [T], By<'s'>, bind_mut, Hold::Exclusive;
}
