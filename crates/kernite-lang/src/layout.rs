//! How the values of each type lie in memory.

use crate::facts::{Comparison, Kind, Member, Nominal, Record, Type};
use kernite_ir::{Layout, Scalar};
use std::rc::Rc;

impl Type {
    /// A `#[repr(C)]` struct. Panics unless every member lies within it, aligned.
    pub fn structure(nominal: Nominal, size: usize, members: Vec<Member>) -> Self {
        for Member { offset, ty, .. } in &members {
            let aligned = offset.is_multiple_of(ty.align()) && size.is_multiple_of(ty.align());
            assert!(
                aligned && offset.saturating_add(ty.size()) <= size,
                "{} is packed",
                nominal.name
            );
        }
        Self::Record(Rc::new(Record { kind: Kind::Struct(nominal), size, members }))
    }

    /// A `#[repr(u32)]` enum without fields.
    pub fn enumeration(
        nominal: Nominal,
        discriminants: &'static [u32],
        compare: Comparison,
    ) -> Self {
        Self::packed(Kind::Enum(nominal, discriminants, compare), [Self::Scalar(Scalar::U32)])
    }

    /// A record that lays its members out in order, as C does.
    pub(crate) fn packed(kind: Kind, types: impl IntoIterator<Item = Type>) -> Self {
        let (mut size, mut align) = (0_usize, 1);
        let place = |ty: Type| {
            let offset = size.next_multiple_of(ty.align());
            (size, align) = (offset + ty.size(), align.max(ty.align()));
            Member { name: "", offset, ty }
        };
        let members = types.into_iter().map(place).collect();
        Self::Record(Rc::new(Record { kind, size: size.next_multiple_of(align), members }))
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Record(record) => record.size,
            Self::Reference(_) => 24,
            Self::Fixed(_) => 0,
        }
    }

    /// The size of the largest scalar, of which every offset of such a value is a multiple.
    pub(crate) fn align(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.members.iter().map(|m| m.ty.align()).max().unwrap_or(1),
            Self::Reference(_) => 8,
            Self::Fixed(_) => 1,
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        match self {
            Self::Scalar(scalar) => Layout::Scalar(*scalar),
            Self::Array(element, len) => Layout::Array(Box::new(element.layout()), *len),
            Self::Record(record) => match record.kind {
                Kind::Enum(_, discriminants, _) => Layout::Enum(discriminants),
                _ => Layout::Struct {
                    size: record.size,
                    parts: record.members.iter().map(|m| (m.offset, m.ty.layout())).collect(),
                },
            },
            Self::Reference(_) => Layout::Array(Box::new(Layout::Scalar(Scalar::U64)), 3),
            Self::Fixed(_) => Layout::Struct { size: 0, parts: Vec::new() },
        }
    }

    pub(crate) fn holds_references(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Array(element, _) => element.holds_references(),
            Self::Record(record) => record.members.iter().any(|m| m.ty.holds_references()),
            Self::Reference(_) | Self::Fixed(_) => true,
        }
    }

    /// The number of scalars in a value.
    pub(crate) fn scalars(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Array(element, len) => element.scalars().saturating_mul(*len),
            Self::Record(record) => record.members.iter().map(|m| m.ty.scalars()).sum(),
            Self::Reference(_) => 3,
            Self::Fixed(_) => 0,
        }
    }
}
