//! The methods of operators' traits, for paths such as `Add::add`.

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
    };
}

operators!(Add add +, Sub sub -, Mul mul *, Div div /, BitAnd bitand &, BitOr bitor |, BitXor bitxor ^);
