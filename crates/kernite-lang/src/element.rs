//! The types that can lie in a kernel's memory.
#![allow(unsafe_code)]

use crate::facts::Type;
use kernite_ir::{Layout, Scalar};

/// Plain data that every device lays out as the host does.
///
/// The integers up to 64 bits, `f32`, `f64`, `bool` and arrays of elements are elements.
/// `#[derive(Clone, Copy, Element)]` makes one of a `#[repr(C)]` struct of elements, or of a
/// `#[repr(u32)]` enum without fields that has a variant 0.
///
/// # Safety
/// Derive it. The hidden description must match the type's layout, and any bytes that fit the
/// description, all zeroes among them, must be a valid value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element of a kernel's data",
    label = "not an `Element`",
    note = "use a number, `bool`, an array of these, or a type with `#[derive(Clone, Copy, Element)]`"
)]
pub unsafe trait Element: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn __type() -> Type;

    #[doc(hidden)]
    fn __layout() -> Layout {
        Self::__type().layout()
    }
}

macro_rules! scalars {
    ($($ty:ty => $scalar:ident),*) => {$(
        // SAFETY: the scalar has the type's size and valid values, on the hosts that we build on.
        #[diagnostic::do_not_recommend]
        unsafe impl Element for $ty {
            fn __type() -> Type {
                Type::Scalar(Scalar::$scalar)
            }
        }
    )*};
}

scalars!(
    bool => Bool, f32 => F32, f64 => F64,
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => I64,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => U64
);

// SAFETY: an array is its elements with nothing between them.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    fn __type() -> Type {
        Type::Array(T::__type().into(), N)
    }
}

/// Appends the canonical bits of each scalar of `element`.
pub(crate) fn encode<T: Element>(element: &T, bits: &mut Vec<u64>) {
    let start = std::ptr::from_ref(element).cast::<u8>();
    T::__layout().each_scalar(0, &mut |offset, scalar| {
        // SAFETY: by `Element`, an initialised scalar of this size lies at this offset.
        let bytes = unsafe { std::slice::from_raw_parts(start.add(offset), scalar.size()) };
        bits.push(scalar.read(bytes));
    });
}

/// The element with the next scalars of `bits`. One that is missing or invalid becomes zero.
pub(crate) fn decode<T: Element>(bits: &mut dyn Iterator<Item = u64>) -> T {
    fn fill(layout: &Layout, bytes: &mut [u8], bits: &mut dyn Iterator<Item = u64>) {
        let word = match layout {
            Layout::Scalar(scalar) => scalar.wrap(bits.next().unwrap_or(0)),
            Layout::Enum(valid) => {
                bits.next().filter(|&bits| valid.contains(&(bits as u32))).unwrap_or(0)
            }
            Layout::Array(element, len) => {
                return (0..*len)
                    .for_each(|i| fill(element, &mut bytes[i * element.size()..], bits));
            }
            Layout::Struct { parts, .. } => {
                return parts
                    .iter()
                    .for_each(|(offset, part)| fill(part, &mut bytes[*offset..], bits));
            }
        };
        bytes[..layout.size()].copy_from_slice(&word.to_le_bytes()[..layout.size()]);
    }
    let mut bytes = vec![0; size_of::<T>()];
    fill(&T::__layout(), &mut bytes, bits);
    // SAFETY: `bytes` has the size of a `T` and fits its description, which by `Element` is valid.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}
