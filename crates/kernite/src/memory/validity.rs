//! Makes bytes from a device valid Rust values: C can leave anything in a `bool` or an enum.

use crate::{Error, ErrorKind};
use kernite_ir::{Layout, Scalar};

/// The first number among some elements that was no variant of its enum.
pub(crate) struct InvalidVariant {
    element: usize,
    number: u32,
}

impl From<InvalidVariant> for Error {
    fn from(InvalidVariant { element, number }: InvalidVariant) -> Self {
        let cause = format!(
            "the device left {number} in element {element}, which is no variant of its enum"
        );
        Self::new(ErrorKind::KernelFault, cause)
    }
}

/// Makes each `bool` that is not zero `true`, as C reads it. A number that is no variant of its
/// enum becomes variant 0, with zeroes for its fields.
///
/// # Safety
/// `start` points to `len` aligned elements of this layout, initialised but for padding, and
/// nothing else uses them.
pub(super) unsafe fn repair(layout: &Layout, start: *mut u8, len: usize) -> Option<InvalidVariant> {
    let (size, mut first) = (layout.size(), None);
    if accepts_any_bits(layout) || size == 0 {
        return None;
    }
    for element in 0..len {
        let mut note = |number| _ = first.get_or_insert(InvalidVariant { element, number });
        // SAFETY: this is one of the elements.
        unsafe { repair_one(layout, start.add(element * size), &mut note) };
    }
    first
}

fn accepts_any_bits(layout: &Layout) -> bool {
    match layout {
        Layout::Scalar(scalar) => *scalar != Scalar::Bool,
        Layout::Enum { .. } => false,
        Layout::Array(element, _) => accepts_any_bits(element),
        Layout::Struct { parts, .. } => parts.iter().all(|(_, part)| accepts_any_bits(part)),
    }
}

/// # Safety
/// As [`repair`], of one element.
unsafe fn repair_one(layout: &Layout, at: *mut u8, invalid: &mut dyn FnMut(u32)) {
    // SAFETY: a layout's parts lie within it, aligned, and none is padding.
    unsafe {
        match layout {
            Layout::Scalar(Scalar::Bool) => *at = u8::from(*at != 0),
            Layout::Scalar(_) => {}
            Layout::Enum { tag, variants } => {
                let number = tag.read(std::slice::from_raw_parts(at, tag.size())) as u32;
                match variants.iter().find(|(discriminant, _)| *discriminant == number) {
                    Some((_, fields)) => repair_one(fields, at, invalid),
                    None => {
                        at.write_bytes(0, layout.size());
                        invalid(number);
                    }
                }
            }
            Layout::Array(element, len) => {
                (0..*len).for_each(|i| repair_one(element, at.add(i * element.size()), invalid));
            }
            Layout::Struct { parts, .. } => {
                parts.iter().for_each(|(offset, part)| repair_one(part, at.add(*offset), invalid));
            }
        }
    }
}
