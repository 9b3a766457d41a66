//! The places at which generated code turns to Rust code.
//!
//! Operands are left in rows behind `Word::Operands`, as canonical bits for each lane, and a result
//! comes back in the first row.

use kernite_ir::{Collective, Expr, InWarp, MessageId, Scalar};

/// The size of a row, which has room for the widest gang.
pub(crate) const OPERAND_BYTES: usize = 64 * 8;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    /// A callout that evaluates an expression whose first operand has the type `from`. The operands
    /// are in the order of [`Expr::operands`].
    Evaluate { expr: Expr, from: Scalar, ty: Scalar },
    /// A callout that prints.
    Print(MessageId),
    /// The gang has returned for good.
    Fault(MessageId),
    /// The gang is suspended, with its values behind `Word::Exchange` if there is a collective.
    Barrier(MessageId, Option<(Collective, Scalar)>),
    /// The same where only its warp meets. A shuffle's lanes are behind `Word::WideExchange`.
    WarpBarrier(MessageId, Option<(InWarp, Scalar)>),
}
