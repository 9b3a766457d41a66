//! The methods of operators' traits, for paths such as `Add::add` and `f32::add`.

use kernite_macros::library;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Sub};

macro_rules! operators {
    ($($name:ident $method:ident $sign:tt),*) => {
        #[library(Operators)]
        impl<T> T {
            fn neg(self) -> <T as Neg>::Output where T: Neg {
                -self
            }

            $(fn $method<U>(self, other: U) -> <T as $name<U>>::Output where T: $name<U> {
                self $sign other
            })*
        }

        /// The stubs for paths by a type, which count only if such a path leads to the operator.
        pub mod by_type {
            use super::*;
            use crate::expansion::{Callee, Resolution, Target, diverge, function_id};
            use std::{any::TypeId, marker::PhantomData};

            pastey::paste! {$(
                #[doc(hidden)]
                pub trait [<$name ByType>]<U>: $name<U> + Sized {
                    fn [<$method _marked_as_kernel>](self, _: U) -> Resolution<Self::Output, [<$name Of>]<Self, U>, Self> {
                        diverge()
                    }
                }

                impl<T: $name<U>, U> [<$name ByType>]<U> for T {}

                #[doc(hidden)]
                pub struct [<$name Of>]<T, U>(PhantomData<(T, U)>);

                impl<T: $name<U>, U> Callee for [<$name Of>]<T, U> {
                    fn target(named: Option<TypeId>) -> Target {
                        [<Operators_ $method>]::<T, U>::target(None).if_same(named, function_id(&T::$method))
                    }
                }
            )*}
        }
    };
}

operators!(Add add +, Sub sub -, Mul mul *, Div div /, BitAnd bitand &, BitOr bitor |, BitXor bitxor ^);
