//! A thread's place in its group, and the fields through which it hears from the host.

use crate::{
    Binary, Builder, Collective, Compare, Expr, Extra, Field, FieldKind, Id, InWarp, Input, Label,
    Layout, Location, Memory, MemoryId, Message, MessageId, Scalar, Space, Value,
};
use std::sync::Arc;

impl Builder {
    /// The number of threads, given the input that counts work-items in the same dimension.
    pub(super) fn threads(&mut self, items: fn(u8) -> Input, dim: u8) -> Value {
        let coarse = self.program().coarsening.filter(|how| how.dim == usize::from(dim));
        // A range that gives no group has only groups of threads.
        let coarse = coarse.filter(|how| how.uses_groups || items(dim) == Input::GlobalSize(dim));
        let items = self.input(items(dim));
        self.binary_with(Binary::Div, items, coarse.map_or(1, |how| how.factor as u64))
    }

    /// The number of threads in a group, as an `I32`.
    pub(crate) fn local_count(&mut self) -> Value {
        let [x, y, z] = [0, 1, 2].map(|dim| self.local_size(dim));
        let plane = self.exact(Binary::Mul, x, y);
        self.exact(Binary::Mul, plane, z)
    }

    /// The same as a length of group memory, which the host can evaluate.
    pub(super) fn group_items(&mut self) -> Value {
        let [x, y, z] = [0, 1, 2].map(|dim| self.input(Input::GroupSize(dim)));
        let threads = self.local_count();
        if let Some(threads) = self.program().constant(threads) {
            return self.constant(Scalar::U64, threads);
        }
        let plane = self.define(Scalar::U64, Expr::Binary(Binary::Mul, x, y));
        self.define(Scalar::U64, Expr::Binary(Binary::Mul, plane, z))
    }

    /// The `value` of another lane of the warp, which a `U32` names. It moves 32 bits at a time.
    pub fn shuffle(&mut self, value: Value, lane: Value, place: MessageId) -> Value {
        let (ty, how) = (self.ty(value), Collective::Warp(InWarp::Shuffle(lane)));
        if ty == Scalar::Bool {
            let word = self.cast(value, Scalar::U32);
            let word = self.shuffle(word, lane, place);
            return self.compare_with(Compare::Ne, word, 0);
        }
        let bits = self.reinterpret(value, ty.unsigned());
        let mut moved = self.constant(ty.unsigned(), 0);
        for shift in (0..ty.bits().into()).step_by(32) {
            let word = self.binary_with(Binary::Shr, bits, shift);
            let word = self.cast(word, Scalar::U32);
            let word = self.emit(Scalar::U32, Expr::Collective(how, word, place));
            let word = self.cast(word, ty.unsigned());
            let word = self.binary_with(Binary::Shl, word, shift);
            moved = self.binary(Binary::Or, moved, word);
        }
        self.reinterpret(moved, ty)
    }

    /// The thread's number in its group, dimension 0 fastest, as an `I32`.
    pub(crate) fn local_index(&mut self) -> Value {
        let mut index = self.constant(Scalar::I32, 0);
        for dim in [2, 1, 0] {
            let (id, size) = (self.id(Id::Local(dim)), self.local_size(dim));
            let (id, before) = (self.cast(id, Scalar::I32), self.exact(Binary::Mul, index, size));
            index = self.exact(Binary::Add, before, id);
        }
        self.name(index, "local_index".into());
        index
    }

    fn local_size(&mut self, dim: u8) -> Value {
        let size = self.threads(Input::GroupSize, dim);
        self.cast(size, Scalar::I32)
    }

    /// Emits a jump that no item takes, though it seems that some might. PoCL puts barriers into
    /// the loops that it thinks all items reach, and often thinks so wrongly.
    pub(super) fn feign_exit(&mut self, label: Label) {
        let (id, size) = (self.id(Id::Local(0)), self.threads(Input::GroupSize, 0));
        let never = self.compare(Compare::Le, size, id);
        self.jump_if(never, label);
    }

    /// The message of a barrier that no item can miss.
    pub(crate) fn certain_barrier(&mut self) -> MessageId {
        let location = Location { file: file!(), line: line!() };
        let format = Arc::new(|_: &[u64]| "a barrier of kernite's own was missed".into());
        self.message(Message::new(location, 0, format))
    }

    /// The `u32` that the host supplies as `extra`.
    pub(crate) fn extra_input(&mut self, extra: Extra, name: &str) -> Value {
        let field = self.extra_field(extra, name, Scalar::U32, FieldKind::Value);
        self.input(Input::Field { field, offset: 0, ty: Scalar::U32 })
    }

    /// The `u64`s that the host supplies as `extra`.
    pub(super) fn extra_memory(&mut self, extra: Extra, name: &str) -> MemoryId {
        let program = self.program();
        let known = program.each_memory().find(|(_, memory)| {
            matches!(memory.space, Space::Field(field) if program.extra(field) == Some(extra))
        });
        known.map(|(id, _)| id).unwrap_or_else(|| {
            let field = self.extra_field(extra, name, Scalar::U64, FieldKind::Exclusive);
            let (element, space) = (Layout::Scalar(Scalar::U64), Space::Field(field));
            self.memory(Memory { name: name.into(), element, space })
        })
    }

    fn extra_field(&mut self, extra: Extra, name: &str, ty: Scalar, kind: FieldKind) -> usize {
        let program = self.program_mut();
        if let Some(known) = (0..program.fields.len()).find(|&it| program.extra(it) == Some(extra))
        {
            return known;
        }
        program.extras.push(extra);
        program.fields.push(Field { name: name.into(), element: Layout::Scalar(ty), kind });
        program.fields.len() - 1
    }

    /// The canonical bits of `value`, as a `U64`.
    pub(super) fn canonical(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let integer = if ty.is_float() { self.reinterpret(value, ty.unsigned()) } else { value };
        self.cast(integer, Scalar::U64)
    }
}
