//! Free functions whose meaning the translator knows.

/// Defines functions that the translator knows, each with the companion that holds its stub.
macro_rules! intrinsics {
    ($module:literal; $(
        $(#[$doc:meta])*
        pub fn $name:ident[$($generics:tt)*]($($argument:ident: $ty:ty),*) -> $result:ty $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline]
        #[allow(clippy::unused_unit)]
        pub fn $name<$($generics)*>($($argument: $ty),*) -> $result $body

        #[doc(hidden)]
        #[derive(Debug)]
        #[allow(non_camel_case_types)]
        pub struct $name {}

        #[doc(hidden)]
        impl $name {
            pub fn marked_as_kernel<$($generics)*>($(_: $ty),*) -> $crate::expansion::Resolution<$result, Self> {
                $crate::expansion::diverge()
            }
        }

        impl $crate::expansion::UsesLoopsInsteadOfRecursion for $name {}

        impl $crate::expansion::Callee for $name {
            fn target() -> $crate::expansion::Target {
                $crate::expansion::Target::Intrinsic($module, stringify!($name))
            }
        }
    )*};
}

pub(crate) use intrinsics;

/// Stands for the functions of `std::cmp` and `std::mem` in the copy of a body.
pub mod standard {
    use crate::Integer;

    intrinsics! {
        "std";

        /// `std::cmp::min`
        pub fn min[T: Integer](a: T, b: T) -> T { a.min(b) }
        /// `std::cmp::max`
        pub fn max[T: Integer](a: T, b: T) -> T { a.max(b) }
        /// `std::mem::swap`
        pub fn swap[T](a: &mut T, b: &mut T) -> () { std::mem::swap(a, b) }
        /// `std::mem::replace`
        pub fn replace[T](place: &mut T, value: T) -> T { std::mem::replace(place, value) }
    }
}
