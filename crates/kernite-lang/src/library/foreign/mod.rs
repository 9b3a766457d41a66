//! The types of other crates, each behind the feature of its crate's name.
//!
//! The formulas keep the order of those crates' operations, so that results agree to the bit.
#![allow(unsafe_code, unused_macros, reason = "each feature needs only some of the macros")]

/// Makes elements of structs whose fields lie in order, with nothing between them. The operators
/// in `derives` work on them field by field.
macro_rules! elements {
    ($($ty:ty { $($field:ident),* }: $part:ty, derives $derived:pat,
        |$this:ident| $parts:expr, $join:expr;)*) => {$(
        const _: () = {
            use $crate::expansion::{self as __kernite, Bits, Constant, Data, Described, Nominal, Printable, Type, syntax::Op};

            const FIELDS: &[&str] = &[$(stringify!($field)),*];
            assert!(size_of::<$ty>() == FIELDS.len() * size_of::<$part>());

            #[diagnostic::do_not_recommend]
            impl Described for $ty {
                fn __nominal() -> Nominal {
                    let offsets = (0..FIELDS.len()).map(|field| field * size_of::<$part>()).collect();
                    Nominal {
                        name: stringify!($ty),
                        id: __kernite::id_of::<Self>(),
                        tag: None,
                        variants: vec![__kernite::Variant { name: "", discriminant: 0, fields: FIELDS, constructor: None }],
                        placement: Some(__kernite::Placement { size: size_of::<Self>(), offsets }),
                        derives: |op| { use Op::*; matches!(op, Clone | $derived) },
                        provided: Vec::new,
                        overloads: __kernite::operator::overloads!(of $ty),
                    }
                }

                fn __variant(&self) -> usize {
                    0
                }
            }

            #[diagnostic::do_not_recommend]
            impl Data for $ty {
                fn __type() -> Type {
                    Type::nominal(Self::__nominal(), vec![<$part>::__type(); FIELDS.len()])
                }

                fn __constant(&self) -> Constant {
                    let $this = self;
                    Constant::Record(0, $parts.iter().map(Data::__constant).collect())
                }
            }

            impl Printable for $ty {
                fn __decode(bits: Bits<'_>) -> Self {
                    $(let $field = <$part>::__decode(bits);)*
                    $join($($field),*)
                }
            }

            // SAFETY: its crate gives it the layout of an array of these fields, whose size is
            // checked above, and any numbers in them are valid.
            #[diagnostic::do_not_recommend]
            unsafe impl $crate::Element for $ty {}
        };
    )*};
}

/// Gives types these operators, on values and on references. Without a `$target`, the translator
/// applies one field by field.
macro_rules! operators {
    ($left:ty, $right:ty: $($name:ident $(=> $target:expr)?),*) => {$(
        operators!(@one $name: $left, $right, operator::Marked $(, $target)?);
        operators!(@one $name: $left, &$right, operator::Own<0, 1> $(, $target)?);
        operators!(@one $name: &$left, $right, operator::Own<1, 0> $(, $target)?);
        operators!(@one $name: &$left, &$right, operator::Own<1, 1> $(, $target)?);
    )*};
    (@one $name:ident: $left:ty, $right:ty, $marker:ty $(, $target:expr)?) => {
        const _: () = {
            use $crate::expansion::operator::{self, Operator};

            #[diagnostic::do_not_recommend]
            impl Operator<operator::$name, $right, $marker> for $left {
                $(fn target() -> $crate::facts::Target {
                    $target
                })?
            }
        };
    };
}

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "half")]
mod half;

/// The traits that hold the stubs.
pub mod in_scope {
    #[cfg(feature = "num-complex")]
    pub use super::complex::ComplexMethods as _;
    #[cfg(feature = "glam")]
    pub use super::glam::in_scope::*;
    #[cfg(feature = "half")]
    pub use super::half::HalfMethods as _;
}
