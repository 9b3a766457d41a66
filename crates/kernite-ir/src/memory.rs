//! The data that a kernel works on: its fields, its inputs and its memories.

use crate::{MemoryId, Scalar, Value};
use std::sync::Arc;

/// How the host lays out one element. Each scalar lies at a multiple of its size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A number, or a `bool`, which is a byte of 0 or 1.
    Scalar(Scalar),
    /// A discriminant, and the fields of the variant that it names. Those of other variants are
    /// padding, and may overlap them.
    Enum {
        /// The type of the discriminant, which comes first.
        tag: Scalar,
        /// Each discriminant, zero among them, with a `Struct` that covers the whole enum.
        variants: Vec<(u32, Layout)>,
    },
    /// Elements with nothing between them.
    Array(Box<Layout>, usize),
    /// Parts at byte offsets. The bytes between them are padding, which may be uninitialised. In
    /// private memory, parts that are never in use together may overlap.
    Struct {
        /// In bytes, padding included.
        size: usize,
        /// Each part with its offset.
        parts: Vec<(usize, Layout)>,
    },
}

impl Layout {
    /// The size in bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Enum { variants, .. } => variants[0].1.size(),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Struct { size, .. } => *size,
        }
    }

    /// The type of all its scalars, if they share one.
    pub fn only_scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            Self::Enum { tag, .. } => {
                let mut is_uniform = true;
                self.each_scalar(0, &mut |_, scalar| is_uniform &= scalar == *tag);
                is_uniform.then_some(*tag)
            }
            Self::Array(element, _) => element.only_scalar(),
            Self::Struct { parts, .. } => {
                let mut scalars = parts.iter().map(|(_, part)| part.only_scalar());
                let first = scalars.next()?;
                first.filter(|_| scalars.all(|scalar| scalar == first))
            }
        }
    }

    /// Whether several variants of an enum in it have fields, which then share their bytes.
    pub fn overlaps(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Enum { variants, .. } => {
                let has_fields =
                    |of: &Self| matches!(of, Self::Struct { parts, .. } if !parts.is_empty());
                variants.iter().filter(|(_, fields)| has_fields(fields)).count() > 1
                    || variants.iter().any(|(_, fields)| fields.overlaps())
            }
            Self::Array(element, _) => element.overlaps(),
            Self::Struct { parts, .. } => parts.iter().any(|(_, part)| part.overlaps()),
        }
    }

    /// The scalar as a run of which a memory is declared and cleared.
    pub fn unit(&self) -> Scalar {
        self.only_scalar().unwrap_or(Scalar::U8)
    }

    /// Calls `f` with the offset from `start` and the type of each scalar, of every variant.
    pub fn each_scalar(&self, start: usize, f: &mut dyn FnMut(usize, Scalar)) {
        match self {
            Self::Scalar(scalar) => f(start, *scalar),
            Self::Enum { tag, variants } => {
                f(start, *tag);
                variants.iter().for_each(|(_, fields)| fields.each_scalar(start, f));
            }
            Self::Array(element, len) => {
                let stride = element.size();
                (0..*len).for_each(|i| element.each_scalar(start + i * stride, f));
            }
            Self::Struct { parts, .. } => {
                parts.iter().for_each(|(offset, part)| part.each_scalar(start + offset, f));
            }
        }
    }
}

/// A field of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name; that of a nested field is a path such as `graph.columns`.
    pub name: String,
    /// The layout of each element. A by-value field and a `&mut T` have one.
    pub element: Layout,
    /// How the kernel holds it.
    pub kind: FieldKind,
}

/// How a kernel holds a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// `T` or `&T`. It is read through inputs or, if it holds arrays, as memory too.
    Value,
    /// Elements that the kernel may only read. Several such fields may be the same memory.
    Shared,
    /// Elements that the kernel may write, and that no other field overlaps.
    Exclusive,
    /// It only says how much group memory a hand-written kernel gets.
    Local,
}

/// A field that a lowering adds, for the host to supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// A `u32`: whether there are more threads than the range needs.
    Padded,
    /// A `u32`: the number of items of each thread of a serial program.
    Factor,
    /// A `u32`: the number by which a fault tells its launch from others that share the record.
    Launch,
    /// A `u32`: [`crate::Program::group_memory_len`] of this memory.
    GroupLen(MemoryId),
    /// [`crate::report::fault_words`] `u64`s that start as zeroes, and outlast a pass.
    Fault,
    /// [`crate::report::PRINT_WORDS`] `u64`s that start as zeroes.
    Prints,
}

/// A number that is the same for all items of a launch. All but `Field` are `U64`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A scalar of a by-value field.
    Field {
        /// The position in [`crate::Program::fields`].
        field: usize,
        /// In bytes, from the field's start.
        offset: usize,
        /// Its type.
        ty: Scalar,
    },
    /// The number of elements of the field at this position.
    Len(usize),
    /// The size of the range in a dimension.
    GlobalSize(u8),
    /// The size of a group in a dimension.
    GroupSize(u8),
    /// The number of groups in a dimension.
    GroupCount(u8),
    /// What the user adds to the global ids in a dimension.
    Origin(u8),
}

impl Input {
    /// Its type.
    pub fn ty(self) -> Scalar {
        match self {
            Self::Field { ty, .. } => ty,
            _ => Scalar::U64,
        }
    }
}

/// A run of elements that loads and stores can address.
#[derive(Clone, Debug)]
pub struct Memory {
    /// The user's name for it; may be empty.
    pub name: Arc<str>,
    /// The layout of each element.
    pub element: Layout,
    /// Where it lives.
    pub space: Space,
}

/// Where a memory lives, and how many elements it has.
#[derive(Clone, Debug)]
pub enum Space {
    /// The field at this position in [`crate::Program::fields`].
    Field(usize),
    /// One element, a read-only table with these bytes; padding is zeroes.
    Constant(Arc<[u8]>),
    /// One element for each work-item, which writes every scalar before it uses the value. Until
    /// a program is linked, a loop or routine that holds all accesses to a scalar writes it anew
    /// in each round or call.
    Private,
    /// Elements for each group, which start as zeroes. Their number is a `U64` that depends on
    /// constants and inputs alone; [`crate::Program::group_memory_len`] evaluates it.
    Group(Value),
}
