//! What is known about one kernel type apart from any device: its fields and its translation.

use crate::opencl_source::Handwritten;
use crate::recorder::Recorder;
use crate::{Error, ErrorKind, Kernel, Result};
use kernite_ir::{Field, Pipeline, Program, Usage};
use kernite_profile::recording::short_name;
use std::any::TypeId;
use std::sync::{Arc, OnceLock};

/// There is one for each kernel type in use, and another if that gets a range with an offset.
/// It is never freed, so reports can borrow its names.
pub(crate) struct Blueprint {
    /// As profiles give it.
    pub name: &'static str,
    /// As messages give it.
    pub short_name: String,
    pub fields: Vec<Field>,
    pub opencl_source: fn() -> Option<Handwritten>,
    has_host_algorithm: fn() -> bool,
    kernel: TypeId,
    /// Whether its translation is for ranges with an offset.
    is_shifted: bool,
    /// `None` without `#[kernel]`.
    translate: Option<fn(&str) -> Result<Program>>,
    translation: OnceLock<Result<Translation>>,
}

pub(crate) struct Translation {
    pub program: Arc<Program>,
    /// The same without the checks for lost updates, which `sequential` does not make.
    pub sequential: Arc<Program>,
    pub usage: Usage,
}

impl Blueprint {
    pub fn new<K: Kernel>() -> Self {
        let name = std::any::type_name::<K>();
        let translate: fn(&str) -> Result<Program> = |name| {
            let program = K::__twin().ok_or_else(unmarked)?.translate(name);
            program.map_err(|error| Error::new(ErrorKind::Unsupported, error))
        };
        Self {
            name,
            short_name: short_name(name),
            fields: kernite_lang::args::fields::<K>(),
            opencl_source: || K::opencl_source().map(|source| source.code),
            has_host_algorithm: || K::host_algorithm().is_some(),
            kernel: typeid::of::<K>(),
            is_shifted: false,
            translate: K::__twin().map(|_| translate),
            translation: OnceLock::new(),
        }
    }

    /// The same kernel, for ranges with an offset.
    pub fn shifted(&self) -> Self {
        let (short_name, fields) = (self.short_name.clone(), self.fields.clone());
        Self { short_name, fields, is_shifted: true, translation: OnceLock::new(), ..*self }
    }

    /// A host algorithm cannot learn a range's offset, and so gets no range that has one.
    pub fn has_host_algorithm(&self) -> bool {
        !self.is_shifted && (self.has_host_algorithm)()
    }

    /// Whether only OpenCL devices can run the kernel.
    pub fn needs_opencl(&self) -> bool {
        (self.opencl_source)().is_some_and(|source| source.is_only)
    }

    /// Whether this is the blueprint of `K`.
    pub fn describes<K>(&self) -> bool {
        self.kernel == typeid::of::<K>()
    }

    /// Whether the kernel has `#[kernel]`.
    pub fn is_marked(&self) -> bool {
        self.translate.is_some()
    }

    /// The kernel's program. The calls that make it or wait for it count that as `Translate`.
    pub fn translation(&self, recorder: &mut Recorder) -> Result<&Translation> {
        let translate = self.translate.ok_or_else(unmarked)?;
        let make = || {
            let mut sequential = Arc::new(translate(&self.short_name)?);
            if self.is_shifted {
                sequential = Pipeline::default().shift(&sequential).into();
            }
            let program = Arc::new(Pipeline::default().for_parallel(&sequential));
            Ok(Translation { usage: Usage::of(&program), program, sequential })
        };
        let known = self.translation.get();
        let translation =
            known.unwrap_or_else(|| recorder.translating(|| self.translation.get_or_init(make)));
        translation.as_ref().map_err(Error::clone)
    }
}

fn unmarked() -> Error {
    let cause = "its `impl Kernel` lacks the #[kernel] attribute, so it runs only as written, on \
                 `cpu` or `sequential`";
    Error::new(ErrorKind::Unsupported, cause)
}
