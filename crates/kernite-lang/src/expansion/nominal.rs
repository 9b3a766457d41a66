//! Structs and enums, and the descriptions of those of std.

use crate::types::{Form, Nominal, Type};
use kernite_macros::library;
use std::cmp::{Ordering, Reverse};
use std::rc::Rc;

/// A struct or an enum that a kernel can make and take apart, whatever its fields are.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not marked `#[kernel]`",
    note = "put `#[kernel]` on the definition of a struct or an enum, before its derives"
)]
pub trait Described {
    #[doc(hidden)]
    fn __nominal() -> Nominal;
    #[doc(hidden)]
    fn __variant(&self) -> usize;
}

/// A described type with type parameters, whose operators may depend on them.
pub trait Generic {}

impl Form {
    pub(crate) fn of<T: Described>() -> Self {
        Self::Nominal(Rc::new(T::__nominal()))
    }
}

impl Type {
    /// `T`, with fields of no known types.
    pub(crate) fn described<T: Described>() -> Self {
        let nominal = Nominal { placement: None, ..T::__nominal() };
        let fields = nominal.variants.iter().flat_map(|it| it.fields).map(|_| Self::Open).collect();
        Self::nominal(nominal, fields)
    }
}

#[library]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Option<T> {
    None,
    Some(T),
}

#[library]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[library]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Ordering {
    Less = -1,
    Equal,
    Greater,
}

#[library]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
struct Reverse<T>(T);
