//! Checks the parameters of hand-written OpenCL C against the fields of its kernel.

use super::source::stored_type;
use super::status;
use crate::{Error, ErrorKind, Result};
use kernite_ir::{Field, FieldKind, Layout, Scalar};
use ocl::core::{self, Kernel, KernelArgAddressQualifier as Space, KernelInfo, KernelInfoResult};
use ocl::core::{KernelArgInfo, KernelArgInfoResult, OpenclVersion};

/// `kernel`, which is named `entry`, was built with `-cl-kernel-arg-info`.
pub(super) fn check(kernel: &Kernel, entry: &str, fields: &[Field]) -> Result<()> {
    let answer =
        status::call("clGetKernelInfo", || core::get_kernel_info(kernel, KernelInfo::NumArgs))?;
    if let KernelInfoResult::NumArgs(count) = answer
        && count as usize != fields.len()
    {
        let names: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        let (wanted, names) = (fields.len(), names.join(", "));
        let cause =
            format!("`{entry}` has {count} parameters, but there are {wanted} fields: {names}");
        return Err(Error::new(ErrorKind::Build, cause));
    }
    for (index, field) in (0..).zip(fields) {
        // A driver need not describe parameters.
        let Some(Declaration { name, ty, space }) = Declaration::of(kernel, index) else {
            continue;
        };
        if let Some(wanted) = mismatch(field, &ty, space) {
            let field = &field.name;
            let cause = format!(
                "the parameter `{ty} {name}` of `{entry}` does not match the field `{field}`, \
                 which needs {wanted}"
            );
            return Err(Error::new(ErrorKind::Build, cause));
        }
    }
    Ok(())
}

struct Declaration {
    name: String,
    ty: String,
    space: Space,
}

impl Declaration {
    fn of(kernel: &Kernel, index: u32) -> Option<Self> {
        use KernelArgInfoResult::{AddressQualifier, Name, TypeName};
        // Stating the version spares `ocl` parsing the driver's, which it may refuse.
        let version = [OpenclVersion::new(1, 2)];
        let ask = |query| {
            let ask = || core::get_kernel_arg_info(kernel, index, query, Some(&version));
            status::call("clGetKernelArgInfo", ask).ok()
        };
        let queries =
            [KernelArgInfo::Name, KernelArgInfo::TypeName, KernelArgInfo::AddressQualifier];
        match queries.map(ask) {
            [Some(Name(name)), Some(TypeName(ty)), Some(AddressQualifier(space))] => {
                Some(Self { name, ty, space })
            }
            _ => None,
        }
    }
}

/// What `field` needs, if this is certainly not it. Vectors, structs and typedefs are let through.
fn mismatch(field: &Field, ty: &str, space: Space) -> Option<String> {
    let by_value = field.kind == FieldKind::Value;
    let wanted = match field.element {
        Layout::Scalar(scalar) => Some(stored_type(scalar)),
        _ => None,
    };
    let given = ty.trim_end_matches(['*', ' ']);
    let is_scalar = Scalar::ALL.map(stored_type).contains(&given);
    let wrong_type = is_scalar && wanted.is_some_and(|name| name != given);
    let wrong_space = match space {
        Space::Private => !by_value,
        Space::Global | Space::Constant => by_value,
        Space::Local => true,
    };
    (wrong_type || wrong_space).then(|| match (wanted, by_value) {
        (Some(name), true) => format!("`{name}`"),
        (Some(name), false) => format!("`global {name}*`"),
        (None, true) => "a value".into(),
        (None, false) => "a `global` pointer".into(),
    })
}
