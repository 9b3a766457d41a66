//! How the values of each type lie in memory.

use crate::types::{Form, Member, Nominal, Placement, Record, Type};
use kernite_ir::{Layout, Scalar};
use std::rc::Rc;

impl Type {
    /// A struct or an enum with fields of these types, as the host lays it out if it is an element.
    /// Panics if it is then packed.
    pub fn nominal(nominal: Nominal, fields: Vec<Type>) -> Self {
        let types = Vec::from_iter(nominal.tag.map(Self::Scalar).into_iter().chain(fields));
        let nominal = Rc::new(nominal);
        let Some(placement) = &nominal.placement else {
            return Self::packed(Form::Nominal(nominal), types);
        };
        let fits = |(ty, &offset): (&Type, &usize)| ty.fits(offset, placement.size, placement.size);
        assert!(types.iter().zip(&placement.offsets).all(fits), "{} is packed", nominal.name);
        Self::placed(Form::Nominal(nominal.clone()), placement, types, nominal.tag.is_some())
    }

    /// A record in private memory. A struct lies as it does on the host, so that a reference can
    /// point to either. Variants never share bytes there, because SIMD lanes would then.
    pub(crate) fn record(form: Form, types: Vec<Type>) -> Self {
        if let Form::Nominal(nominal) = &form
            && let (None, Some(placement)) = (nominal.tag, &nominal.placement)
        {
            let ends = placement.offsets.iter().skip(1).chain([&placement.size]);
            let mut slots = types.iter().zip(placement.offsets.iter().zip(ends));
            if slots.all(|(ty, (&offset, &end))| ty.fits(offset, end, placement.size)) {
                return Self::placed(form.clone(), placement, types, false);
            }
        }
        Self::packed(form, types)
    }

    /// A record that lays its members out in order, as C does.
    pub(crate) fn packed(form: Form, types: impl IntoIterator<Item = Type>) -> Self {
        let (mut size, mut align, mut least) = (0_usize, 1, 0);
        let place = |ty: Type| {
            let offset = size.next_multiple_of(ty.align());
            (size, align) = (offset + ty.size(), align.max(ty.align()));
            // Members that lie apart are told from their like in an array by their offsets.
            least = least.max(usize::from(matches!(ty, Self::Open | Self::Apart(_))));
            Member { offset, ty }
        };
        let members = types.into_iter().map(place).collect();
        let size = size.next_multiple_of(align).max(least);
        Self::Record(Rc::new(Record { form, size, members, is_union: false }))
    }

    fn placed(form: Form, placement: &Placement, types: Vec<Type>, is_union: bool) -> Self {
        let members =
            placement.offsets.iter().zip(types).map(|(&offset, ty)| Member { offset, ty });
        let members = members.collect();
        Self::Record(Rc::new(Record { form, size: placement.size, members, is_union }))
    }

    /// Whether it can lie between two offsets of a record of this size.
    fn fits(&self, start: usize, end: usize, size: usize) -> bool {
        [start, size].iter().all(|bytes| bytes.is_multiple_of(self.align()))
            && start.saturating_add(self.size()) <= end
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Record(record) => record.size,
            Self::Reference(_) => 24,
            Self::Apart(_) | Self::Fixed(_) | Self::Open => 0,
        }
    }

    /// The size of the largest scalar, of which every offset of such a value is a multiple.
    pub(crate) fn align(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.members.iter().map(|m| m.ty.align()).max().unwrap_or(1),
            Self::Reference(_) => 8,
            Self::Apart(_) | Self::Fixed(_) | Self::Open => 1,
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        match self {
            Self::Scalar(scalar) => Layout::Scalar(*scalar),
            Self::Array(element, len) => Layout::Array(Box::new(element.layout()), *len),
            Self::Record(record) => record.layout(),
            Self::Reference(_) => Layout::Array(Box::new(Layout::Scalar(Scalar::U64)), 3),
            Self::Apart(_) | Self::Fixed(_) | Self::Open => {
                Layout::Struct { size: 0, parts: Vec::new() }
            }
        }
    }

    /// Whether its bytes say all about a value.
    pub(crate) fn is_plain(&self) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Array(element, _) => element.is_plain(),
            Self::Record(record) => record.members.iter().all(|member| member.ty.is_plain()),
            Self::Reference(_) | Self::Apart(_) | Self::Fixed(_) | Self::Open => false,
        }
    }

    /// The number of scalars in a value.
    pub(crate) fn scalars(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Array(element, len) => element.scalars().saturating_mul(*len),
            Self::Record(record) => record.members.iter().map(|m| m.ty.scalars()).sum(),
            Self::Reference(_) => 3,
            Self::Apart(_) | Self::Fixed(_) | Self::Open => 0,
        }
    }
}

impl Record {
    fn layout(&self) -> Layout {
        let of = |members: &[Member]| {
            let stored = members.iter().filter(|member| member.ty.size() > 0);
            let parts = stored.map(|member| (member.offset, member.ty.layout())).collect();
            Layout::Struct { size: self.size, parts }
        };
        match &self.form {
            Form::Nominal(nominal) if let (true, Some(tag)) = (self.is_union, nominal.tag) => {
                let variants = nominal.variants.iter().enumerate().map(|(position, variant)| {
                    (variant.discriminant as u32, of(&self.members[nominal.parts(position)]))
                });
                Layout::Enum { tag, variants: variants.collect() }
            }
            _ => of(&self.members),
        }
    }
}

impl Placement {
    /// That of an enum of `size` bytes whose `repr` is an integer: each variant is a `#[repr(C)]`
    /// struct of the `tag` and its fields.
    pub fn of_enum(size: usize, tag: usize, variants: &[&[std::alloc::Layout]]) -> Self {
        let mut offsets = vec![0];
        for fields in variants {
            let mut end = tag;
            for field in *fields {
                offsets.push(end.next_multiple_of(field.align()));
                end = end.next_multiple_of(field.align()) + field.size();
            }
        }
        Self { size, offsets }
    }
}
