//! Turns what one item does into machine instructions for a gang.
//!
//! How a value is held follows from its [`kernite_ir::Variability`]:
//!
//! | Variability | Integer | `bool` | Float |
//! | --- | --- | --- | --- |
//! | Uniform | a general register | 0 or 1 in a general register | one vector, in every lane |
//! | Linear | that of lane 0, in a general register | | |
//! | Varying | vectors | a mask | vectors |
//!
//! A uniform operation that general registers lack is lowered as a varying one. Its vectors are all
//! the same register, so the builder emits the work once.

mod atomic;
mod bundle;
mod callout;
mod cast;
mod control;
mod expression;
mod float;
mod function;
mod gang;
mod integer;
mod interleave;
mod lowering;
mod math;
mod memory;
mod rows;
mod site;
mod table;
mod values;

pub(crate) use bundle::Bundle;
pub(crate) use function::lower;
pub(crate) use gang::Gang;
pub(crate) use site::{OPERAND_BYTES, Site};
pub(crate) use table::TableEntry;
