//! Makes bytes from a device valid Rust values: C can leave anything in a `bool` or an enum.
#![allow(unsafe_code)]

use crate::{Error, ErrorKind, Result};
use kernite_ir::{Layout, Scalar};

/// Makes each `bool` that is not zero `true`, as C reads it. A number that is no variant of its
/// enum becomes variant 0, and is a fault.
///
/// # Safety
/// `elements` is a whole number of aligned elements of this layout, initialised but for padding,
/// and nothing else uses it.
pub(crate) unsafe fn restore(layout: &Layout, elements: *mut [u8]) -> Result<()> {
    if accepts_any_bits(layout) || elements.is_empty() {
        return Ok(());
    }
    let (size, mut first_invalid) = (layout.size(), None);
    for index in 0..elements.len() / size {
        let mut note = |number| _ = first_invalid.get_or_insert((index, number));
        // SAFETY: this is one of the elements.
        unsafe { restore_one(layout, elements.cast::<u8>().add(index * size), &mut note) };
    }
    first_invalid.map_or(Ok(()), |(index, number)| {
        let cause =
            format!("the device left {number} in element {index}, which is no variant of its enum");
        Err(Error::new(ErrorKind::KernelFault, cause))
    })
}

fn accepts_any_bits(layout: &Layout) -> bool {
    match layout {
        Layout::Scalar(scalar) => *scalar != Scalar::Bool,
        Layout::Enum(_) => false,
        Layout::Array(element, _) => accepts_any_bits(element),
        Layout::Struct { parts, .. } => parts.iter().all(|(_, part)| accepts_any_bits(part)),
    }
}

/// # Safety
/// As [`restore`], of one element.
unsafe fn restore_one(layout: &Layout, at: *mut u8, invalid: &mut impl FnMut(u32)) {
    // SAFETY: a layout's parts lie within it, aligned, and none is padding.
    unsafe {
        match layout {
            Layout::Scalar(Scalar::Bool) => *at = u8::from(*at != 0),
            Layout::Scalar(_) => {}
            Layout::Enum(variants) => {
                let number = at.cast::<u32>();
                if !variants.contains(&*number) {
                    invalid(number.replace(0));
                }
            }
            Layout::Array(element, len) => {
                (0..*len).for_each(|i| restore_one(element, at.add(i * element.size()), invalid));
            }
            Layout::Struct { parts, .. } => {
                parts.iter().for_each(|(offset, part)| restore_one(part, at.add(*offset), invalid));
            }
        }
    }
}
