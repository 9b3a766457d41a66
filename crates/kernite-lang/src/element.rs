//! The types that can lie in a kernel's memory.
#![allow(unsafe_code)]

use crate::expansion::Printable;
use crate::translate::write_constant;
use kernite_ir::Layout;

/// Plain data that every device lays out as the host does.
///
/// The integers up to 64 bits, `f32`, `f64`, `bool` and arrays of elements are elements.
/// `#[derive(Clone, Copy, Element)]` makes one of a `#[repr(C)]` or `#[repr(transparent)]` struct of
/// elements, or of a `#[repr(u8)]` or `#[repr(u32)]` enum that has a variant 0 and only elements in
/// its fields.
///
/// # Safety
/// Derive it. The hidden description must match the type's layout, and any bytes that fit the
/// description, all zeroes among them, must be a valid value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element of a kernel's data",
    label = "not an `Element`",
    note = "use a number, `bool`, an array of these, or a type with `#[derive(Clone, Copy, Element)]`"
)]
pub unsafe trait Element: Printable + Copy + Send + Sync + 'static {
    /// Where the derive has rustc check that each field is an element.
    #[doc(hidden)]
    fn __check_fields() {}

    #[doc(hidden)]
    fn __layout() -> Layout {
        Self::__type().layout()
    }
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        // SAFETY: its scalar has the type's size and valid values, on the hosts that we build on.
        #[diagnostic::do_not_recommend]
        unsafe impl Element for $ty {}
    )*};
}

scalars!(bool f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

// SAFETY: an array is its elements with nothing between them.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const N: usize> Element for [T; N] {}

/// The bytes of `element`, with zeroes for its padding.
pub fn bytes_of<T: Element>(element: &T) -> Vec<u8> {
    let mut bytes = vec![0; size_of::<T>()];
    write_constant(&T::__type(), &element.__constant(), &mut bytes);
    bytes
}
