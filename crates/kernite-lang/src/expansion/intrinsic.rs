//! Free functions whose meaning the translator knows.

/// Defines such functions, each with the companion that holds its stub.
macro_rules! intrinsics {
    ($module:literal; $(
        $(#[$attribute:meta])*
        pub fn $name:ident[$($T:ident $(: $bound:ident $(+ $more:ident)*)?),*]($($argument:ident: $ty:ty),*)
            -> $result:ty $(where [$($bounds:tt)*])? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[inline]
        #[allow(clippy::unused_unit)]
        pub fn $name<$($T $(: $bound $(+ $more)*)?),*>($($argument: $ty),*) -> $result $(where $($bounds)*)? $body

        #[doc(hidden)]
        #[derive(Debug)]
        #[allow(non_camel_case_types)]
        pub struct $name<$($T),*> {
            arguments: std::marker::PhantomData<($($T,)*)>,
        }

        #[doc(hidden)]
        impl<$($T $(: $bound $(+ $more)*)?),*> $name<$($T),*> $(where $($bounds)*)? {
            pub fn stub_in_kernel<Z>(self, _: ($($ty,)*), _: (Z, Z)) -> $crate::expansion::callee::Resolution<$result, Self> {
                $crate::expansion::probe::diverge()
            }
        }

        impl<$($T $(: $bound $(+ $more)*)?),*> $crate::expansion::callee::Callee for $name<$($T),*> $(where $($bounds)*)? {
            fn target(named: Option<std::any::TypeId>) -> $crate::facts::Target {
                let function = $crate::expansion::callee::function_id(&$name::<$($T),*>);
                $crate::facts::Target::Intrinsic($module, stringify!($name)).if_same(named, function)
            }
        }
    )*};
}

pub(crate) use intrinsics;
