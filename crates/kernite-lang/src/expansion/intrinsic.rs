//! Free functions whose meaning the translator knows.

/// Defines such functions, each with the companion that holds its stub.
macro_rules! intrinsics {
    ($module:literal; $(
        $(#[$doc:meta])*
        pub fn $name:ident[$T:ident: $($bounds:tt)*]($($argument:ident: $ty:ty),*) -> $result:ty $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline]
        #[allow(clippy::unused_unit)]
        pub fn $name<$T: $($bounds)*>($($argument: $ty),*) -> $result $body

        #[doc(hidden)]
        #[derive(Debug)]
        #[allow(non_camel_case_types)]
        pub struct $name<$T> {
            argument: std::marker::PhantomData<$T>,
        }

        #[doc(hidden)]
        impl<$T: $($bounds)*> $name<$T> {
            pub fn stub_in_kernel<F>(self, _: ($($ty,)*), _: (F, F)) -> $crate::expansion::callee::Resolution<$result, Self> {
                $crate::expansion::probe::diverge()
            }
        }

        impl<$T: $($bounds)*> $crate::expansion::callee::Callee for $name<$T> {
            fn target(named: Option<std::any::TypeId>) -> $crate::facts::Target {
                let function = $crate::expansion::callee::function_id(&$name::<$T>);
                $crate::facts::Target::Intrinsic($module, stringify!($name)).if_same(named, function)
            }
        }
    )*};
}

pub(crate) use intrinsics;
