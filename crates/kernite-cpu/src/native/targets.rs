//! The instruction sets that this process can run.

use super::code::executable;
use crate::machine::Target;
use crate::{arm, x86};
use std::io;
use std::sync::LazyLock;

/// Those of the processor, widest first.
pub(crate) static TARGETS: LazyLock<Vec<&'static Target>> =
    LazyLock::new(|| [x86::targets(), arm::targets()].concat());

/// The widest target that `KERNITE_SIMD` allows.
pub(crate) fn target() -> Option<&'static Target> {
    static CHOSEN: LazyLock<Option<&'static Target>> = LazyLock::new(|| {
        let cap = std::env::var("KERNITE_SIMD").unwrap_or_default();
        let widest = match cap.trim().to_ascii_lowercase().as_str() {
            "portable" => 0,
            "avx2" => 32,
            _ => usize::MAX,
        };
        TARGETS.iter().copied().find(|target| target.vector_bytes() <= widest)
    });
    *CHOSEN
}

/// Fails if the system forbids this process generated code. It is asked once.
pub(crate) fn check_executable_memory() -> io::Result<()> {
    static REFUSAL: LazyLock<Option<io::Error>> = LazyLock::new(|| executable(&[0]).err());
    REFUSAL.as_ref().map_or(Ok(()), |refusal| Err(io::Error::new(refusal.kind(), refusal)))
}
