//! Builds and launches any variant, with no runtime to choose it. The fuzzer reaches in this way the
//! forms that an executor would only come to in time.
#![allow(unsafe_code)]

use super::device::Gpu;
use crate::drivers::{self, Clock, Grid, Module};
use crate::{Device, Result};
use kernite_ir::interface::Text;
use kernite_ir::{Options, Program};
use std::sync::Arc;

/// The kernels of one variant on one device.
pub struct Build {
    /// What the driver was given.
    pub text: Text,
    gpu: &'static Gpu,
    module: Arc<dyn Module>,
}

/// What a launch gives one parameter.
#[derive(Debug)]
pub enum Argument {
    /// These bytes.
    Value(Vec<u8>),
    /// Memory with these bytes, which are read back afterwards. They are not empty.
    Memory(Vec<u8>),
    /// So many bytes of group memory.
    Local(usize),
    /// The number of the pass.
    Pass,
}

impl Build {
    /// `None` for a device of the host.
    pub fn new(device: &Device, variant: &Program, options: Options) -> Option<Result<Self>> {
        let gpu = device.gpu()?;
        let text = gpu.driver.write(variant, options);
        let checked = super::launch::check_text(gpu.properties, &text);
        Some(checked.and_then(|()| gpu.driver.compile(&text)).map(|module| Self {
            text,
            gpu,
            module,
        }))
    }

    /// Runs `passes` launches of `size` threads, in groups of `group`.
    ///
    /// # Safety
    /// The arguments are those that the entry lists, and its variant is proved of them.
    pub unsafe fn run(
        &self,
        entry: &str,
        arguments: &mut [Argument],
        [size, group]: [[usize; 3]; 2],
        passes: usize,
    ) -> Result<()> {
        let (driver, grid) = (self.gpu.driver, Grid { origin: [0; 3], size, group: Some(group) });
        let (mut function, mut stream) =
            (self.module.function(entry)?, driver.stream(Clock::Host)?);
        let allocate = |argument: &Argument| match argument {
            Argument::Memory(bytes) => driver.allocate_with(bytes).map(Some),
            _ => Ok(None),
        };
        let memories = arguments.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        let _admission = self.gpu.admit(grid);
        for pass in (0..passes as u64).map(u64::to_le_bytes) {
            for (index, (argument, memory)) in arguments.iter().zip(&memories).enumerate() {
                let argument = match (argument, memory) {
                    (_, Some(memory)) => drivers::Argument::Memory(&**memory),
                    (Argument::Value(bytes), _) => drivers::Argument::Value(bytes[..].into()),
                    (Argument::Local(bytes), _) => drivers::Argument::Local(*bytes),
                    _ => drivers::Argument::Value(pass[..].into()),
                };
                // SAFETY: as the caller promises.
                unsafe { function.set(index, argument) }?;
            }
            // SAFETY: as above, and the memory lasts until the end.
            unsafe { stream.launch(&*function, &grid) }?;
        }
        stream.wait()?;
        for (argument, memory) in arguments.iter_mut().zip(&memories) {
            if let (Argument::Memory(bytes), Some(memory)) = (argument, memory) {
                stream.read((&**memory, 0), bytes[..].as_mut().into())?;
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Build").field("text", &self.text).finish_non_exhaustive()
    }
}
