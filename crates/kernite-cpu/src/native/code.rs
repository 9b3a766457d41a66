//! Compiles a program for one form of gang, into memory that can be run.

use super::cache;
use crate::lower::{Gang, Site, lower};
use crate::machine::{Target, allocate};
use crate::{arm, x86};
use kernite_ir::Program;
use memmap2::{Mmap, MmapMut};
use std::io;
use std::sync::LazyLock;

/// Machine code, with what running it takes.
pub(super) struct Code {
    pages: Mmap,
    entry: usize,
    start: usize,
    pub gang: Gang,
    pub sites: Vec<Site>,
    pub frame_size: usize,
    pub private_bytes: usize,
}

impl Code {
    pub fn compile(program: &Program, gang: Gang) -> io::Result<Self> {
        let lowered = lower(program, gang);
        let allocation = allocate(&lowered.function, gang.target);
        let image = (gang.target.emit)(&lowered.function, &allocation);
        Ok(Self {
            pages: executable(&image.bytes)?,
            entry: image.entry,
            start: image.start,
            gang,
            sites: lowered.sites,
            frame_size: allocation.frame_size,
            private_bytes: lowered.private_bytes,
        })
    }

    /// The function that resumes a frame.
    pub fn entry(&self) -> *const u8 {
        &self.pages[self.entry]
    }

    /// The address at which a new frame resumes.
    pub fn start(&self) -> u64 {
        (self.pages.as_ptr().expose_provenance() + self.start) as u64
    }
}

/// Pages that hold `bytes`, and are never writable and executable at once.
fn executable(bytes: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    pages.make_exec().inspect(|pages| cache::publish(pages))
}

/// The targets that this process can run, widest first.
pub(crate) static TARGETS: LazyLock<Vec<&'static Target>> = LazyLock::new(|| {
    let mut targets = [x86::targets(), arm::targets()].concat();
    targets.retain(|_| executable(&[0]).is_ok());
    targets
});

/// The widest target that `KERNITE_SIMD` allows.
pub(crate) fn target() -> Option<&'static Target> {
    static CHOSEN: LazyLock<Option<&'static Target>> = LazyLock::new(|| {
        let cap = std::env::var("KERNITE_SIMD").unwrap_or_default();
        let widest = match cap.trim().to_ascii_lowercase().as_str() {
            "portable" => 0,
            "avx2" => 32,
            _ => usize::MAX,
        };
        TARGETS.iter().copied().find(|target| target.vector_bytes <= widest)
    });
    *CHOSEN
}
