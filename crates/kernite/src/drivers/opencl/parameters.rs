//! Checks the parameters of hand-written OpenCL C against the fields of its kernel.
//!
//! A driver takes an argument for whatever its parameter is, and a number that it takes for an
//! image or a sampler ends the process.

use super::source::stored_type;
use super::status;
use super::typedefs::{self, Type};
use crate::{Error, ErrorKind, Result};
use kernite_ir::{Field, FieldKind, Layout, Scalar};
use ocl::core::Kernel;
use ocl::ffi;
use std::ffi::CStr;
use std::ptr::null_mut;

/// What a kernel says of one parameter.
pub(super) struct Declaration {
    name: String,
    /// As the source spells it, without qualifiers and the star of a pointer.
    pub ty: String,
    is_pointer: bool,
    space: u32,
    /// Whether it is an image or a pipe, which alone have an access qualifier.
    is_object: bool,
}

impl Declaration {
    /// Those of a kernel that was built with `-cl-kernel-arg-info`.
    pub fn all(kernel: &Kernel) -> Result<Vec<Self>> {
        let mut count = 0_u32;
        // SAFETY: the kernel is live, and `count` has the size that is given.
        status::check("clGetKernelInfo", unsafe {
            let (query, answer) = (ffi::CL_KERNEL_NUM_ARGS, (&raw mut count).cast());
            ffi::clGetKernelInfo(kernel.as_ptr(), query, size_of::<u32>(), answer, null_mut())
        })?;
        (0..count).map(|index| Self::of(kernel, index)).collect()
    }

    fn of(kernel: &Kernel, index: u32) -> Result<Self> {
        let ask = |query| {
            let mut answer = [0_u8; 1024];
            // SAFETY: as in `all`.
            let code = unsafe {
                let (room, to) = (answer.len() - 1, answer.as_mut_ptr().cast());
                ffi::clGetKernelArgInfo(kernel.as_ptr(), index, query, room, to, null_mut())
            };
            status::check("clGetKernelArgInfo", code).map(|()| answer)
        };
        let number = |query| ask(query).map(|it| u32::from_ne_bytes([it[0], it[1], it[2], it[3]]));
        let text = |query| -> Result<_> {
            let answer = ask(query)?;
            Ok(CStr::from_bytes_until_nul(&answer)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned())
        };
        let (name, ty) = (text(ffi::CL_KERNEL_ARG_NAME)?, text(ffi::CL_KERNEL_ARG_TYPE_NAME)?);
        let space = number(ffi::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?;
        Ok(Self {
            name,
            is_pointer: ty.contains('*'),
            ty: ty.trim().strip_suffix('*').unwrap_or(&ty).trim().into(),
            space,
            is_object: number(ffi::CL_KERNEL_ARG_ACCESS_QUALIFIER)?
                != ffi::CL_KERNEL_ARG_ACCESS_NONE,
        })
    }

    /// Whether it points to a buffer.
    pub fn takes_memory(&self) -> bool {
        [ffi::CL_KERNEL_ARG_ADDRESS_GLOBAL, ffi::CL_KERNEL_ARG_ADDRESS_CONSTANT]
            .contains(&self.space)
    }

    /// Whether its type is a pointer under another name.
    pub fn hides_pointer(&self) -> bool {
        self.space != ffi::CL_KERNEL_ARG_ADDRESS_PRIVATE && !self.is_pointer && !self.is_object
    }

    /// Whether only the compiler can tell what its type is.
    pub fn needs_resolving(&self) -> bool {
        !self.is_object && typedefs::built_in(&self.ty).is_none()
    }
}

/// Refuses an entry whose number of parameters is not that of the fields, or that takes an object.
pub(super) fn check_shape(entry: &str, parameters: &[Declaration], fields: &[Field]) -> Result<()> {
    if let Some(object) = parameters.iter().find(|parameter| parameter.is_object) {
        return Err(no_field_can_be(entry, object));
    }
    if parameters.len() != fields.len() {
        let names: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        let (count, wanted, names) = (parameters.len(), fields.len(), names.join(", "));
        let cause =
            format!("`{entry}` has {count} parameters, but there are {wanted} fields: {names}");
        return Err(Error::new(ErrorKind::Build, cause));
    }
    Ok(())
}

/// Refuses a parameter, whose real type is `ty`, that `field` certainly does not fit.
pub(super) fn check(entry: &str, parameter: &Declaration, ty: Type, field: &Field) -> Result<()> {
    if ty == Type::Object {
        return Err(no_field_can_be(entry, parameter));
    }
    let is_value = parameter.space == ffi::CL_KERNEL_ARG_ADDRESS_PRIVATE;
    let is_in_place = match field.kind {
        FieldKind::Value if matches!(field.element, Layout::Scalar(_)) => is_value,
        FieldKind::Value => is_value || parameter.takes_memory(),
        FieldKind::Shared | FieldKind::Exclusive => parameter.takes_memory(),
        FieldKind::Local => parameter.space == ffi::CL_KERNEL_ARG_ADDRESS_LOCAL,
    };
    if is_in_place && fits(&field.element, ty, is_value) {
        return Ok(());
    }
    let element = match field.element {
        Layout::Scalar(scalar) => stored_type(scalar).to_owned(),
        ref other => format!("<a type of {} bytes>", other.size()),
    };
    let wanted = match field.kind {
        FieldKind::Value => element,
        FieldKind::Shared | FieldKind::Exclusive => format!("global {element}*"),
        FieldKind::Local => format!("local {element}*"),
    };
    let real = if parameter.needs_resolving() {
        format!(", where `{}` is {ty},", parameter.ty)
    } else {
        String::new()
    };
    let cause = format!(
        "the parameter `{parameter}` of `{entry}`{real} does not match the field `{}`, which needs `{wanted}`",
        field.name
    );
    Err(Error::new(ErrorKind::Build, cause))
}

/// Whether `element` can be a `ty`, or elements like it the memory of `ty`s. People pass four floats
/// for a `float4`, and in vectors and arrays, integers for any integers and bytes for anything.
/// They do not mean floats as integers or as other floats.
fn fits(element: &Layout, ty: Type, is_value: bool) -> bool {
    let (own, is_scalar) = (element.only_scalar(), matches!(element, Layout::Scalar(_)));
    let is_numeric = match (own, ty) {
        (Some(own), Type::Numbers(theirs, lanes)) if stored_type(own) != stored_type(theirs) => {
            let is_packed = !is_scalar || lanes > 1;
            is_packed && (own == Scalar::U8 || !own.is_float() && !theirs.is_float())
        }
        // This rules out `half`.
        (Some(own), Type::Sized(size)) if own.is_float() => size.is_multiple_of(own.size()),
        _ => true,
    };
    let is_sized = ty.size().is_none_or(|size| match (is_value, own) {
        (true, _) => size == element.size(),
        // A run of numbers may be cut up in any way.
        (false, Some(_)) if is_scalar || matches!(ty, Type::Numbers(_, 1)) => true,
        (false, _) => {
            element.size().is_multiple_of(size)
                || own.is_some() && size.is_multiple_of(element.size())
        }
    });
    is_numeric && is_sized
}

fn no_field_can_be(entry: &str, parameter: &Declaration) -> Error {
    let cause = format!(
        "the parameter `{parameter}` of `{entry}` is an image, a sampler, a pipe or a queue, which \
         no field can be; pass the data as a `global` pointer"
    );
    Error::new(ErrorKind::Build, cause)
}

impl std::fmt::Display for Declaration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{} {}", self.ty, if self.is_pointer { "*" } else { "" }, self.name)
    }
}
