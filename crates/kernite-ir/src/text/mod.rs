//! The text form of a program, which [`Program`](crate::Program) displays as and parses from.
//!
//! ```
//! let text = r#"kernel "Total"
//! field x: shared f32
//! field total: exclusive f32
//! memory @x: f32 = field x
//! memory @total: f32 = field total
//!
//! block 'l0 -> (%sum: f32) {
//!     loop (%i: u64 = 0_u64, %sum.2: f32 = 0.0_f32) {
//!         %0: bool = le(len(x), %i)
//!         if %0 {
//!             jump 'l0(%sum.2)
//!         }
//!         %1: f32 = load @x[%i]
//!         %2: f32 = add(%sum.2, %1)
//!         %3: u64 = add(%i, 1_u64)
//!     } next (%3, %2)
//! }
//! store @total[global_id(0)] = %sum
//! "#;
//! let program: kernite_ir::Program = text.parse()?;
//! assert_eq!(program.to_string(), text);
//! # Ok::<(), kernite_ir::text::SyntaxError>(())
//! ```
//!
//! Tables come first, then the statements. `%` starts a value, `@` a memory, `#` a message and `'`
//! a label. Constants, inputs and ids are written where they are used. The text leaves out unused
//! memories, the wording of messages and the locations of values.

mod names;
mod parse;
mod print;
mod tables;
mod tokens;

pub use tokens::SyntaxError;
