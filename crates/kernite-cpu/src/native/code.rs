//! Compiles a program for one form of gang, into memory that can be run.

use super::icache;
use crate::lower::{Gang, Site, lower};
use crate::machine::{allocate, coalesce};
use kernite_ir::Program;
use memmap2::{Mmap, MmapMut};
use std::io;
use std::sync::Arc;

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

/// The code for one stretch of items.
pub(super) struct Codes {
    /// For as many full gangs as fit, if that is faster than `any`.
    pub bulk: Option<Arc<Code>>,
    /// For any number of items, or for a group.
    pub any: Arc<Code>,
}

impl Codes {
    pub fn each(&self) -> impl Iterator<Item = &Code> + Clone {
        self.bulk.iter().chain([&self.any]).map(|code| &**code)
    }
}

impl Code {
    pub fn compile(program: &Program, gang: Gang) -> io::Result<Self> {
        let mut lowered = lower(program, gang);
        coalesce(&mut lowered.function);
        let allocation = allocate(&lowered.function, &gang.target.registers);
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
pub(super) fn executable(bytes: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    pages.make_exec().inspect(|pages| icache::publish(pages))
}
