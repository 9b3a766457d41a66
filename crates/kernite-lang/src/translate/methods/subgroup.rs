//! The methods of [`crate::Subgroup`].

use crate::translate::state::{Flow, Translator};
use crate::translate::value::{Subject, Value};
use crate::types::Form;
use kernite_ir::{
    self as ir, Binary, Collective, Expr, Id, InWarp, Input, MessageId, Scalar, Statement, WARP,
};
use std::sync::Arc;

impl Translator {
    pub(super) fn subgroup(&mut self) -> Value {
        self.uses_subgroups = true;
        let mut position = self.code.size(0).value;
        for dim in [2, 1, 0] {
            let (id, size) =
                (self.builder().id(Id::Local(dim)), self.builder().input(Input::GroupSize(dim)));
            position = (self.code.term(position) * self.code.term(size) + self.code.term(id)).value;
        }
        Value::record(Form::Subgroup, [Value::Scalar(position)])
    }

    pub(super) fn subgroup_method(
        &mut self,
        name: &str,
        subgroup: Subject,
        rest: &[Value],
    ) -> Flow<Option<Value>> {
        if let "id" | "lane" = name {
            let Value::Record(_, parts) = self.read(subgroup)? else { return Ok(None) };
            let position = self.scalar(parts[0].clone())?;
            let op = if name == "id" { Binary::Div } else { Binary::Rem };
            return Ok(Some(self.code.term(position).binary(op, WARP as i128).into()));
        }
        self.forbid_in_routines()?;
        let cause = format!("only some work-items of the sub-group reach this `{name}`");
        let place = self.code.cause(0, Arc::new(move |_| cause.clone()));
        let op = match (name, rest) {
            ("barrier", []) => {
                self.builder().effect(Statement::WarpBarrier(place));
                return Ok(Some(Value::unit()));
            }
            ("shuffle", [value, lane]) => {
                let (value, lane) = (self.pointee(value.clone())?, self.scalar(lane.clone())?);
                let lane = self.code.term(lane).cast(Scalar::U32).value;
                return self.shuffle(value, lane, place).map(Some);
            }
            ("ballot", [_]) => InWarp::Ballot,
            ("sum", [_]) => InWarp::Reduce(Binary::Add),
            ("min", [_]) => InWarp::Reduce(Binary::Min),
            ("max", [_]) => InWarp::Reduce(Binary::Max),
            ("prefix_sum", [_]) => InWarp::PrefixSum,
            _ => return Ok(None),
        };
        let operand = self.scalar(rest[0].clone())?;
        let builder = self.builder();
        let ty = if op == InWarp::Ballot { Scalar::U32 } else { builder.ty(operand) };
        Ok(Some(Value::Scalar(
            builder.emit(ty, Expr::Collective(Collective::Warp(op), operand, place)),
        )))
    }

    fn shuffle(&mut self, value: Value, lane: ir::Value, place: MessageId) -> Flow<Value> {
        match value {
            Value::Scalar(scalar) => Ok(Value::Scalar(self.builder().shuffle(scalar, lane, place))),
            Value::Record(form, parts) => {
                let parts = parts.iter().map(|part| self.shuffle(part.clone(), lane, place));
                Ok(Value::Record(form, parts.collect::<Flow<_>>()?))
            }
            Value::Array(own) => {
                let moved = self.allocate(&own.ty, "");
                let (from, to) = (self.as_slice(own)?, self.as_slice(moved.clone())?);
                self.for_each_index(&from, |this, index| {
                    let element = this.load(&from.element(index))?;
                    this.shuffle(element, lane, place)
                        .and_then(|it| this.store(&to.element(index), it))
                })?;
                Ok(Value::Array(moved))
            }
            absent => Ok(absent),
        }
    }
}
