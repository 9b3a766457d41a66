//! What the expansions of `#[kernel]` and the derives call. Nothing else should.
//!
//! A macro sees no types, so a twin asks rustc. It holds a copy of the body in a closure that is
//! never called, in which each literal, cast, operator and call passes through a [`Probe`]. rustc
//! types the copy exactly as it types the original, and so types the probes; the rest of the twin
//! then turns each probe into one of its [`Facts`].
//!
//! In the copy, a call of `f` becomes a call of its *stub* `f_marked_as_kernel`. The stub has the
//! signature of `f`, so rustc resolves it in the same way, and its result names the twin of `f`.
//! What has no stub cannot be called, which is a compile error at the user's own tokens.

mod collect;
mod data;
pub(crate) mod intrinsic;
mod methods;
pub mod operator;
mod probe;
mod twin;
mod write;

pub use crate::args::{Argument, Field, FieldType, Hold};
pub use crate::facts::{Function, Member, Nominal, Target, Type};
pub use crate::syntax;
pub use collect::*;
pub use data::{Copied, Data};
pub use intrinsic::standard;
pub use methods::*;
pub use probe::*;
pub use twin::Twin;
pub use write::*;
