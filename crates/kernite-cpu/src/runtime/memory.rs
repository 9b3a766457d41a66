//! Every access that Rust code makes to a kernel's memory.
//!
//! Writable memory is touched by relaxed atomics alone, so racing items are not undefined
//! behaviour. Each access is checked, although a well-formed program never fails the check.
#![allow(unsafe_code)]

use crate::limits::memory_size;
use kernite_ir::{
    Atomic, Binary, Fault, FieldKind, Launch, MemoryId, Program, Scalar, Space, evaluate,
};
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// One pass of a launch, with the data that it works on.
pub(crate) struct Pass<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub number: usize,
    fields: &'a [*mut u8],
}

// SAFETY: The pointers are only handed out as `Region`s, which threads may use at once.
unsafe impl Sync for Pass<'_> {}

impl<'a> Pass<'a> {
    /// # Safety
    /// As for [`crate::Plan::run`], for all of `'a`.
    pub unsafe fn new(
        program: &'a Program,
        launch: &'a Launch,
        number: usize,
        fields: &'a [*mut u8],
    ) -> Self {
        assert_eq!(fields.len(), program.fields.len(), "each field needs one pointer");
        assert!(number < launch.passes, "the launch has no pass {number}");
        Self { program, launch, number, fields }
    }

    /// The memory, if it is a field or a table; the others belong to a worker.
    pub fn region(&self, memory: MemoryId) -> Option<Region<'a>> {
        let (start, len, access) = match &self.program[memory].space {
            &Space::Field(field) => {
                let access = match self.program.fields[field].kind {
                    FieldKind::Exclusive => Access::Contended,
                    FieldKind::Value | FieldKind::Shared | FieldKind::Local => Access::ReadOnly,
                };
                (self.fields[field], memory_size(self.program, memory, self.launch), access)
            }
            Space::Constant(bytes) => (bytes.as_ptr().cast_mut(), bytes.len(), Access::ReadOnly),
            Space::Private | Space::Group(_) => return None,
        };
        Some(Region { start, len, access, borrow: PhantomData })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Nothing writes to it. It need not be aligned.
    ReadOnly,
    /// Other threads may be using it.
    Contended,
    /// Only this thread uses it.
    Owned,
}

/// Bytes that stay valid for `'a`. An index counts scalars of the accessed type.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    start: *mut u8,
    len: usize,
    access: Access,
    borrow: PhantomData<&'a [u8]>,
}

/// Evaluates `$body` with `$cell` as the atomic integer of the size of `$ty` at `$place`.
macro_rules! with_cell {
    ($ty:expr, $place:expr, |$cell:ident| $body:expr) => {
        with_cell!($ty, $place, $cell, $body, 1 AtomicU8, 2 AtomicU16, 4 AtomicU32, _ AtomicU64)
    };
    ($ty:expr, $place:expr, $cell:ident, $body:expr, $($size:tt $atomic:ident),*) => {
        match $ty.size() {$(
            $size => {
                // SAFETY: The place is in bounds of writable memory, which is aligned, and every
                // access to a scalar is atomic and of that scalar's size.
                let $cell = unsafe { $atomic::from_ptr($place.cast()) };
                $body
            }
        )*}
    };
}

#[allow(clippy::useless_conversion, reason = "`with_cell!` repeats one body for every size")]
impl Region<'_> {
    pub fn address(self) -> u64 {
        self.start.expose_provenance() as u64
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// Whether items on other threads may write to it.
    pub fn is_contended(self) -> bool {
        self.access == Access::Contended
    }

    /// The `len` bytes from `offset`, which is a multiple of eight.
    pub fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset.is_multiple_of(8) && offset <= self.len && len <= self.len - offset);
        Self { start: self.start.wrapping_add(offset), len, ..self }
    }

    #[inline(always)]
    fn place(self, ty: Scalar, index: usize) -> *mut u8 {
        assert!(index < self.len / ty.size(), "the program lacks a bounds check");
        self.start.wrapping_add(index * ty.size())
    }

    #[inline(always)]
    pub fn load(self, ty: Scalar, index: usize) -> u64 {
        let place = self.place(ty, index);
        if self.access == Access::ReadOnly {
            // SAFETY: The scalar is in bounds, and nothing writes to this memory.
            return ty.wrap(unsafe {
                match ty.size() {
                    1 => place.read().into(),
                    2 => place.cast::<u16>().read_unaligned().into(),
                    4 => place.cast::<u32>().read_unaligned().into(),
                    _ => place.cast::<u64>().read_unaligned(),
                }
            });
        }
        ty.wrap(with_cell!(ty, place, |cell| cell.load(Relaxed).into()))
    }

    #[inline(always)]
    pub fn store(self, ty: Scalar, index: usize, bits: u64) {
        assert!(self.access != Access::ReadOnly, "the program writes to read-only memory");
        let place = self.place(ty, index);
        with_cell!(ty, place, |cell| cell.store(bits as _, Relaxed));
    }

    /// Applies `op` and gives the old value. Only `CompareExchange` reads `current`.
    #[inline(always)]
    pub fn atomic(self, op: Atomic, ty: Scalar, index: usize, operand: u64, current: u64) -> u64 {
        let next = |old| match op {
            Atomic::Update(op) => Some(evaluate::binary(op, ty, old, operand)),
            Atomic::Swap => Some(operand),
            Atomic::CompareExchange(_) => (old == current).then_some(operand),
            Atomic::Load => None,
        };
        if !self.is_contended() {
            let old = self.load(ty, index);
            if let Some(new) = next(old) {
                self.store(ty, index, new);
            }
            return old;
        }
        let place = self.place(ty, index);
        ty.wrap(with_cell!(ty, place, |cell| match op {
            Atomic::Update(Binary::Add) if ty.is_integer() => {
                cell.fetch_add(operand as _, Relaxed).into()
            }
            _ => {
                // Leaving out a store that changes nothing keeps the cache line shared.
                let changed = |old| next(old).filter(|&new| new != old);
                let (Ok(old) | Err(old)) = cell.fetch_update(Relaxed, Relaxed, |old| {
                    changed(ty.wrap(u64::from(old))).map(|new| new as _)
                });
                old.into()
            }
        }))
    }

    /// Fills a worker's own memory with zeroes.
    pub fn clear(self) {
        assert!(self.access == Access::Owned);
        // SAFETY: The bytes are valid, and only this thread uses them.
        unsafe { self.start.write_bytes(0, self.len) };
    }
}

#[repr(align(64))]
#[derive(Clone)]
struct Line(#[expect(dead_code, reason = "read through regions")] Cell<[u8; 64]>);

thread_local! {
    /// The thread's last arena, so that a tiny call need not allocate.
    static SPARE: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
}

/// A worker's own memory, aligned to a cache line, with unspecified contents.
pub(crate) struct Arena(Vec<Line>);

impl Arena {
    /// A thread keeps at most this many bytes between calls.
    const KEPT: usize = 1 << 20;

    pub fn new(bytes: usize) -> Result<Self, Fault> {
        let mut lines = SPARE.try_with(Cell::take).unwrap_or_default();
        let missing = bytes.div_ceil(size_of::<Line>()).saturating_sub(lines.len());
        lines.try_reserve_exact(missing).map_err(|_| Self::exhausted(bytes))?;
        lines.resize(lines.len() + missing, Line(Cell::new([0; 64])));
        Ok(Self(lines))
    }

    /// The fault of a worker that cannot get its memory.
    pub fn exhausted(bytes: usize) -> Fault {
        let cause = format!("memory allocation of {bytes} bytes failed");
        Fault { item: [0; 3], cause, location: None }
    }

    pub fn region(&self) -> Region<'_> {
        let (start, len) = (self.0.as_ptr().cast_mut().cast(), size_of_val(&self.0[..]));
        Region { start, len, access: Access::Owned, borrow: PhantomData }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        if size_of_val(&self.0[..]) <= Self::KEPT {
            let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
        }
    }
}
