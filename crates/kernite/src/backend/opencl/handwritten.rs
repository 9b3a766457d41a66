//! Plans a call of a kernel's own OpenCL C, after checking its parameters against the fields.

use super::entry::Entry;
use super::plan::{Parameter, Plan, Role};
use super::shape::Shape;
use super::{Device, driver};
use crate::arguments::{Arguments, Data};
use crate::blueprint::Blueprint;
use crate::call::Call;
use crate::kernel::Handwritten;
use crate::{Error, ErrorKind, Result};
use kernite_ir::opencl::stored_type;
use kernite_ir::{Field, FieldKind, Layout, Scalar};
use ocl::core::{self, Kernel, KernelArgAddressQualifier as Space, KernelInfo, KernelInfoResult};
use ocl::core::{KernelArgInfo, KernelArgInfoResult, OpenclVersion};
use ocl::core::{KernelWorkGroupInfo, KernelWorkGroupInfoResult};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The last source that one kernel type gave on one device; it may give another on each call.
#[derive(Default)]
pub(super) struct Cache {
    last: Mutex<Option<(Handwritten, Arc<Entry>)>>,
    /// How many builds have ended, which tells a call that it waited for one.
    builds: AtomicU64,
}

impl Cache {
    pub fn entry(
        &self,
        device: &Device,
        blueprint: &Blueprint,
        source: Handwritten,
        call: &mut Call<'_>,
    ) -> Result<Arc<Entry>> {
        let (waiting, builds) = (call.now(), self.builds.load(Relaxed));
        let mut last = self.last.lock();
        if self.builds.load(Relaxed) != builds {
            call.compiled_since(waiting);
        }
        if let Some((_, entry)) = last.as_ref().filter(|(known, _)| *known == source) {
            return Ok(entry.clone());
        }
        // Opening the device is not compiling.
        device.context()?;
        let build = || Entry::build(device, &source.text, source.entry, "-cl-kernel-arg-info");
        let outcome = call.compiling(build);
        self.builds.fetch_add(1, Relaxed);
        let entry = Arc::new(outcome?);
        let instance = entry.take_instance()?;
        check_parameters(&instance.kernel, source.entry, &blueprint.fields)?;
        check_local_memory(device, &instance.kernel)?;
        entry.return_instance(instance);
        *last = Some((source, entry.clone()));
        Ok(entry)
    }

    pub fn plan(
        &self,
        device: &Device,
        blueprint: &Blueprint,
        source: Handwritten,
        arguments: &Arguments<'_>,
        call: &mut Call<'_>,
    ) -> Result<Plan> {
        let entry = self.entry(device, blueprint, source, call)?;
        let shape = Shape::exact(&call.range, &device.properties, entry.max_chosen_items(device))?;
        let each = |(index, field): (usize, &Field)| match (field.kind, arguments.get(index)) {
            (FieldKind::Value, Data::Host { start, .. }) => {
                let bytes = std::ptr::slice_from_raw_parts(start, field.element.size());
                (Parameter::Value(bytes), None)
            }
            (kind, _) => {
                let role = Role { needs_contents: true, written: kind == FieldKind::Exclusive };
                (Parameter::Field(index), Some(role))
            }
        };
        let (parameters, roles) = blueprint.fields.iter().enumerate().map(each).unzip();
        Ok(Plan { entry, shape, parameters, roles, variant: None })
    }
}

fn check_parameters(kernel: &Kernel, entry: &str, fields: &[Field]) -> Result<()> {
    let answer =
        driver::call("clGetKernelInfo", || core::get_kernel_info(kernel, KernelInfo::NumArgs))?;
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

/// Not every driver checks this before it launches.
fn check_local_memory(device: &Device, kernel: &Kernel) -> Result<()> {
    let answer = driver::call("clGetKernelWorkGroupInfo", || {
        core::get_kernel_work_group_info(kernel, device.id, KernelWorkGroupInfo::LocalMemSize)
    })?;
    match answer {
        KernelWorkGroupInfoResult::LocalMemSize(bytes) => device.properties.fit_local_memory(bytes),
        _ => Ok(()),
    }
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
            driver::call("clGetKernelArgInfo", ask).ok()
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
