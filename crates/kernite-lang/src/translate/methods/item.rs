//! The methods of [`crate::WorkItem`].

use crate::translate::state::{Flow, Translator};
use crate::translate::value::{Place, Value};
use crate::types::Type;
use kernite_ir::{
    self as ir, Binary, Collective, Definition, Expr, Id, Input, Memory, MessageId, Scalar, Space,
    Statement,
};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

impl Translator {
    pub(super) fn item_method(
        &mut self,
        name: &str,
        produces: Option<Type>,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let operands = self.scalars(arguments)?;
        let (asks_group, stood_for) = (
            !matches!(name, "global_id" | "global_size" | "index" | "pass"),
            self.builder().stood_for(),
        );
        if asks_group && stood_for.is_some() {
            return self.fail(format!("the items of a reduction have no groups, so no `{name}`"));
        }
        self.uses_groups |= asks_group;
        if matches!(name, "barrier" | "local" | "local_slice") || collective(name).is_some() {
            self.forbid_in_routines()?;
        }
        let id = |id: fn(u8) -> Id| {
            move |this: &mut Self, dim| this.builder().emit(Scalar::U64, Expr::Id(id(dim)))
        };
        let size =
            |size: fn(u8) -> Input| move |this: &mut Self, dim| this.builder().input(size(dim));
        let stored = |this: &mut Self, position: u8| {
            let at = this.builder().address(stood_for?, position.into());
            Some(this.builder().emit(Scalar::U64, Expr::Load(at)))
        };
        let global_id =
            |this: &mut Self, dim| stored(this, dim).unwrap_or_else(|| id(Id::Global)(this, dim));
        Ok(Some(match (name, &operands[..], produces) {
            ("global_id", &[dim], _) => self.along(dim, global_id),
            ("index", [], Some(Type::Array(_, axes @ 1..=3))) => {
                let ids = (0..axes as u8).rev().map(|dim| Value::Scalar(global_id(self, dim)));
                let ids = ids.collect();
                self.array(ids)?
            }
            ("subgroup", [], _) => self.subgroup(),
            ("local_id", &[dim], _) => self.along(dim, id(Id::Local)),
            ("group_id", &[dim], _) => self.along(dim, id(Id::Group)),
            ("global_size", &[dim], _) => self.along(dim, |this, dim| {
                stored(this, 3 + dim).unwrap_or_else(|| size(Input::GlobalSize)(this, dim))
            }),
            ("group_size", &[dim], _) => self.along(dim, size(Input::GroupSize)),
            ("group_count", &[dim], _) => self.along(dim, size(Input::GroupCount)),
            ("pass", [], _) => Value::Scalar(self.builder().emit(Scalar::U64, Expr::Id(Id::Pass))),
            ("barrier", [], _) => {
                let barrier = Statement::Barrier(self.divergence());
                self.builder().effect(barrier);
                Value::unit()
            }
            (_, &[x], _) if let Some(op) = collective(name) => self.collective(op, x),
            ("local", [], Some(array)) => {
                Value::Reference(self.group_memory(array, self.code.size(1).value)?)
            }
            ("local_slice", &[len], Some(element)) => {
                let len = self.at_launch(len)?;
                Value::Reference(Place { len: Some(len), ..self.group_memory(element, len)? })
            }
            _ => return Ok(None),
        }))
    }

    /// The one of three values that `dim` picks.
    fn along(&mut self, dim: ir::Value, value: impl Fn(&mut Self, u8) -> ir::Value) -> Value {
        self.check_index(dim, self.code.size(3).value);
        if let Some(dim @ 0..3) = self.code.term(dim).bits() {
            return Value::Scalar(value(self, dim as u8));
        }
        let [x, y, z] = [0, 1, 2].map(|dim| value(self, dim)).map(|value| self.code.term(value));
        let dim = self.code.term(dim);
        dim.eq(0).select(x, dim.eq(1).select(y, z)).into()
    }

    fn collective(&mut self, op: Collective, operand: ir::Value) -> Value {
        let (ty, message) = (self.builder().ty(operand), self.divergence());
        Value::Scalar(self.builder().emit(ty, Expr::Collective(op, operand, message)))
    }

    fn divergence(&self) -> MessageId {
        self.code
            .cause(0, Arc::new(|_| "only some work-items of the group reach this barrier".into()))
    }

    fn group_memory(&mut self, element: Type, len: ir::Value) -> Flow<Place> {
        if self.nesting > 0 {
            return self.fail("group memory must be declared outside loops and branches");
        }
        let memory =
            Memory { name: "".into(), element: element.layout(), space: Space::Group(len) };
        Ok(Place::whole(self.builder().memory(memory), element))
    }

    /// `len` as an expression of inputs and constants, which the host can evaluate.
    fn at_launch(&mut self, len: ir::Value) -> Flow<ir::Value> {
        let formulas = self.code.formulas.borrow().clone();
        let (mut needed, mut pending) = (BTreeSet::new(), vec![len]);
        while let Some(value) = pending.pop() {
            let Definition { ty, expr, .. } = self.builder().program()[value];
            match formulas.get(&value) {
                _ if !needed.insert(value) => {}
                Some(formula) => pending.extend(formula.operands),
                // Floats are out: the host allocates by its own result, and a device's may differ.
                None if expr.is_pure() && !matches!(expr, Expr::Id(_)) && !ty.is_float() => {
                    expr.operands(|operand| pending.push(operand))
                }
                None => return self.fail(
                    "the length of group memory must be integer arithmetic on by-value fields, constants and sizes",
                ),
            }
        }
        // Values are numbered in the order of their definitions, so operands come first.
        let mut rebuilt = HashMap::new();
        for value in needed {
            let Definition { ty, expr, .. } = self.builder().program()[value];
            let new = match formulas.get(&value) {
                Some(formula) => {
                    let [a, b] = formula.operands.map(|operand| self.code.term(rebuilt[&operand]));
                    (formula.apply)(a, b).value
                }
                None => self.builder().emit(ty, expr.map(|operand| rebuilt[&operand])),
            };
            rebuilt.insert(value, new);
        }
        Ok(rebuilt[&len])
    }
}

fn collective(name: &str) -> Option<Collective> {
    Some(match name {
        "group_sum" => Collective::Reduce(Binary::Add),
        "group_min" => Collective::Reduce(Binary::Min),
        "group_max" => Collective::Reduce(Binary::Max),
        "group_prefix_sum" => Collective::PrefixSum,
        _ => return None,
    })
}
