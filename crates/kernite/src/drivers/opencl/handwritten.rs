//! Builds a kernel's own OpenCL C, and checks it against the kernel's fields.

use super::device::Device;
use super::parameters::{self, Declaration};
use super::program::Program;
use super::typedefs::{self, Type};
use crate::Result;
use crate::drivers::{Argument, Clock, Driver, Function, Grid, Interface, Module};
use crate::opencl_source::Handwritten;
use kernite_ir::Field;
use std::sync::Arc;

impl Device {
    pub(super) fn build_handwritten(
        &self,
        source: &Handwritten,
        fields: &[Field],
    ) -> Result<(Arc<dyn Module>, Interface)> {
        let program = self.build_with(source, "")?;
        let (kernel, entry) = (program.kernel(source.entry)?, source.entry);
        let declared = Declaration::all(kernel.handle())?;
        parameters::check_shape(entry, &declared, fields)?;
        let unknown = Vec::from_iter(declared.iter().filter(|it| it.needs_resolving()));
        let mut resolved = self.resolve(source, &unknown)?.into_iter();
        for (parameter, field) in declared.iter().zip(fields) {
            let ty = typedefs::built_in(&parameter.ty).or_else(|| resolved.next());
            parameters::check(entry, parameter, ty.expect("each name is resolved"), field)?;
        }
        let takes_memory = declared.iter().map(Declaration::takes_memory).collect();
        let interface = Interface { takes_memory, local_bytes: kernel.local_bytes()? };
        Ok((Arc::new(program), interface))
    }

    /// Builds `source` with `addition` at its end, so that its lines keep their numbers.
    fn build_with(&self, source: &Handwritten, addition: &str) -> Result<Program> {
        let options = format!("{} -cl-kernel-arg-info", source.options.join(" "));
        let headers =
            Vec::from_iter(source.headers.iter().map(|(name, text)| (*name, clean(text))));
        self.build(&(clean(&source.text) + addition), &options, &headers)
    }

    fn resolve(&self, source: &Handwritten, parameters: &[&Declaration]) -> Result<Vec<Type>> {
        if parameters.is_empty() {
            return Ok(Vec::new());
        }
        let kernel = typedefs::kernel(parameters, self.properties().limits.f64);
        let program = self.build_with(source, &kernel);
        let program =
            program.map_err(|error| error.context("finding the types of its parameters"))?;
        let mut words = vec![0_u64; parameters.len()];
        let (memory, mut stream) =
            (self.allocate(size_of_val(&*words))?, self.stream(Clock::Host)?);
        let mut function = program.kernel(typedefs::ENTRY)?;
        let grid = Grid { origin: [0; 3], size: [1; 3], group: Some([1; 3]) };
        // SAFETY: the kernel takes a buffer, and writes eight bytes for each parameter.
        unsafe {
            function.set(0, Argument::Memory(&*memory))?;
            stream.launch(&function, &grid)?;
        }
        stream.read((&*memory, 0), words.as_mut_slice().into())?;
        stream.wait()?;
        Ok(Vec::from_iter(words.iter().map(|&it| typedefs::decode([it as u32, (it >> 32) as u32]))))
    }
}

/// Some compilers stumble over a byte-order mark, a carriage return or a last line without its end.
fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n") + "\n"
}
