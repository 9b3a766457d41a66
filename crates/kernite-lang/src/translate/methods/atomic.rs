//! The functions of [`crate::atomic`].

use crate::translate::state::{Flow, Stop, Translator};
use crate::translate::value::{Place, Value};
use crate::types::Type;
use kernite_ir::{Address, Atomic, Binary, Builder, Compare, Expr, Scalar, Space};

impl Translator {
    pub(super) fn atomic(&mut self, name: &str, place: &Place, operands: &[Value]) -> Flow<Value> {
        let place = self.innermost(place.clone())?;
        let Some(&Type::Scalar(ty)) = place.sized() else {
            return self.fail("an atomic operation needs a number");
        };
        let (op, operand) = match (name, &self.scalars(operands)?[..]) {
            ("add", &[x]) => (Atomic::Update(Binary::Add), x),
            ("sub", &[x]) => (Atomic::Update(Binary::Sub), x),
            ("min", &[x]) => (Atomic::Update(Binary::Min), x),
            ("max", &[x]) => (Atomic::Update(Binary::Max), x),
            ("and", &[x]) => (Atomic::Update(Binary::And), x),
            ("or", &[x]) => (Atomic::Update(Binary::Or), x),
            ("xor", &[x]) => (Atomic::Update(Binary::Xor), x),
            ("swap" | "store", &[x]) => (Atomic::Swap, x),
            ("compare_exchange", &[current, new]) => (Atomic::CompareExchange(current), new),
            ("load", []) => (Atomic::Load, self.code.constant(ty, 0).value),
            _ => return self.fail(format!("there is no `atomic::{name}`")),
        };
        let old = self.access(&place, ty, op != Atomic::Load, |this, at| {
            let builder = this.builder();
            let contended = builder.is_writable(at.memory)
                && !matches!(builder.program()[at.memory].space, Space::Private);
            Some(if contended {
                builder.emit(ty, Expr::Atomic(op, at, operand))
            } else {
                alone(builder, op, ty, at, operand)
            })
        })?;
        Ok(if name == "store" { Value::unit() } else { Value::Scalar(old.ok_or(Stop::Diverged)?) })
    }
}

/// An atomic operation on memory that no other item writes to.
fn alone(
    builder: &mut Builder,
    op: Atomic,
    ty: Scalar,
    at: Address,
    operand: kernite_ir::Value,
) -> kernite_ir::Value {
    let old = builder.emit(ty, Expr::Load(at));
    let new = match op {
        Atomic::Load => return old,
        Atomic::Swap => operand,
        Atomic::Update(op) => builder.binary(op, old, operand),
        Atomic::CompareExchange(current) => {
            let bits = if ty.is_float() { Expr::Bitcast } else { Expr::Cast };
            let [a, b] = [old, current].map(|value| builder.emit(ty.unsigned(), bits(value)));
            let same = builder.compare(Compare::Eq, a, b);
            builder.select(same, operand, old)
        }
    };
    builder.store(at, new);
    old
}
