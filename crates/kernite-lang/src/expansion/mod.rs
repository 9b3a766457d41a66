//! What the expansions of `#[kernel]` and the derives call. Nothing else should.
//!
//! A macro sees no types, so a twin asks rustc. It holds a copy of the body in a closure that is
//! never called, in which each literal, cast, operator and call passes through a [`Probe`]. rustc
//! types the copy exactly as it types the original, and so types the probes; the rest of the twin
//! then turns each probe into one of its [`Facts`].
//!
//! Each function `f` that a kernel can call has a *stub* `f_marked_as_kernel` with its signature,
//! whose result names the twin of `f`. What has no stub cannot be called, which is a compile error
//! at the user's own tokens. rustc finds a stub by the rules by which it finds `f`, but sees only
//! the functions that have one. So the copy also shows that it has not passed over an unmarked `f`:
//! by the function's own type for a path (see [`Callee`]), and by [`Steps`] for a method.

pub(crate) mod callee;
mod collect;
mod data;
mod hiding;
mod index;
pub(crate) mod intrinsic;
mod lookup;
mod methods;
mod nominal;
pub mod operator;
mod overload;
mod path;
pub mod primitive;
pub(crate) mod probe;
mod refusal;
pub(crate) mod stand_in;
mod traits;
mod twin;
mod unproved;
pub mod view;
mod write;

pub use crate::args::{Argument, Field, FieldType, Hold};
pub use crate::facts::{Constant, Function, Hidden, Target};
pub use crate::library::{Operators, by_type};
pub use crate::syntax;
pub use crate::types::{Nominal, Placement, Type, Variant};
pub use callee::*;
pub use collect::*;
pub use data::{Bits, Data, Printable};
pub use hiding::*;
pub use index::Enumeration;
pub use kernite_ir::Scalar;
pub use kernite_macros::Marked;
pub use lookup::*;
pub use methods::*;
pub use nominal::{Described, Generic};
pub use path::*;
pub use probe::*;
pub use refusal::*;
pub use stand_in::*;
pub use traits::*;
pub use twin::{Math, Twin};
pub use write::*;

/// The traits that the copy of a body needs in scope.
pub mod in_scope {
    pub use super::collect::{Converts as _, DeclaredNominal as _, NotData as _};
    pub use super::data::Copied as _;
    pub use super::index::{NotByEnum as _, OnlyRead as _};
    pub use super::lookup::{
        Further as _, NamedArguments as _, NoFurther as _, ToElements as _, Unnamed as _,
    };
    pub use super::methods::{
        BoundedRangeMethods as _, BufferMethods as _, ByteMethods as _, FloatBitMethods as _,
        FloatMethods as _, InclusiveRangeMethods as _, IntegerMethods as _, OptionVariants as _,
        PlainIntegerMethods as _, RangeMethods as _, ResultVariants as _, SignedMethods as _,
        SliceMethods as _, SubgroupMethods as _, UnsignedMethods as _, WideMethods as _,
        WorkItemMethods as _,
    };
    pub use super::operator::{
        Known as _, KnownComparison as _, NotFound as _, NotGeneric as _, Unknown as _,
    };
    pub use super::path::{
        IsConstant as _, IsFunction as _, NamedConstructor as _, NamedVariant as _, NoSamples as _,
        NoVariant as _, SpelledFunction as _,
    };
    pub use super::refusal::{
        AllowedInBranches as _, RefusedBox as _, RefusedCollection as _, RefusedIterator as _,
        RefusedSlice as _, RefusedText as _,
    };
    pub use super::stand_in::StructConstructor as _;
    pub use super::traits::{
        CloneMethods as _, ConversionMethods as _, ExactSizeMethods as _, IntoIteratorMethods as _,
        OrdMethods as _, PartialOrdMethods as _, TotalMethods as _,
    };
    pub use super::unproved::NotProved as _;
    pub use super::view::{
        Lend as _, RowMethods as _, RowMutMethods as _, ToIter as _, ViewMethods as _,
        ViewMutMethods as _,
    };
    pub use crate::library::in_scope::*;
}

/// The macros of std that a body may use. With these imported by a glob, any other macro of the
/// same name is ambiguous.
pub mod std_macros {
    pub use std::{
        assert, assert_eq, assert_ne, cfg, column, debug_assert, debug_assert_eq, debug_assert_ne,
        line, matches, print, println, todo, unimplemented, unreachable,
    };
}
