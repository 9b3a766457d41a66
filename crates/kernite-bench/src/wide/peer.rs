//! The launches of a program's hand-written OpenCL C: planned once, then run on resident data.
//!
//! The peer has its own copy of each `Buffer` that a launch names, and knows it by its address.
//! Elements have no padding, and any bytes are a valid one.
#![allow(unsafe_code)]

use crate::plain::{self, Plain};
use anyhow::{Context, Result};
use kernite::{Buffer, Element};
use ocl::{Event, SpatialDims};
use std::collections::HashMap;
use std::time::Duration;
use std::{ptr, slice};

type Memory = ocl::Buffer<u8>;

pub struct Peer {
    queue: ocl::Queue,
    program: ocl::Program,
    copies: HashMap<usize, Memory>,
    cleared: Vec<Memory>,
    launches: Vec<ocl::Kernel>,
}

impl Peer {
    pub fn new(plain: &Plain, source: &str) -> Result<Self> {
        Ok(Self {
            queue: plain.queue.clone(),
            program: plain.build(source, false)?,
            copies: HashMap::new(),
            cleared: Vec::new(),
            launches: Vec::new(),
        })
    }

    /// Has `buffer` zeroed before each run. Like `Buffer::fill`, that is no kernel time.
    pub fn clear<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<()> {
        let copy = self.copy_of(buffer)?;
        self.cleared.push(copy);
        Ok(())
    }

    /// Plans a launch of `size` items, rounded up to whole groups.
    pub fn launch<const N: usize>(
        &mut self,
        entry: &str,
        size: [usize; N],
        group: [usize; N],
        arguments: &[&dyn Argument],
    ) -> Result<()>
    where
        [usize; N]: Into<SpatialDims>,
    {
        let values = arguments.iter().map(|argument| argument.value(self));
        let values = values.collect::<Result<Vec<_>>>()?;
        let size: [usize; N] = std::array::from_fn(|dim| size[dim].next_multiple_of(group[dim]));
        let mut builder = ocl::Kernel::builder();
        builder.program(&self.program).name(entry).queue(self.queue.clone());
        builder.global_work_size(size).local_work_size(group);
        for value in &values {
            match value {
                Value::Memory(memory) => builder.arg(memory),
                Value::Word(bits) => builder.arg(*bits),
            };
        }
        // SAFETY: each scalar has the size of its parameter, and the buffers hold its elements.
        self.launches.push(unsafe { builder.disable_arg_type_check() }.build()?);
        Ok(())
    }

    /// Queues the launches back to back, and sums their times by the device's counters.
    pub fn run(&self) -> Result<Duration> {
        for memory in &self.cleared {
            memory.cmd().fill(0, None).enq()?;
        }
        let mut events = Vec::from_iter(self.launches.iter().map(|_| Event::empty()));
        for (kernel, event) in self.launches.iter().zip(&mut events) {
            // SAFETY: a program's buffers are as long as its hand-written kernels need.
            unsafe { kernel.cmd().enew(event).enq() }?;
        }
        events.iter().map(plain::duration).sum()
    }

    /// Reads the peer's copy of `buffer`.
    pub fn download<T: Element>(&self, buffer: &Buffer<T>, into: &mut [T]) -> Result<()> {
        let copy = self.copies.get(&address(buffer)).context("no launch names the output")?;
        // SAFETY: these are the bytes of `into`, whose elements may have any.
        let bytes =
            unsafe { slice::from_raw_parts_mut(into.as_mut_ptr().cast::<u8>(), size_of_val(into)) };
        Ok(copy.read(bytes).enq()?)
    }

    fn copy_of<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<Memory> {
        if let Some(copy) = self.copies.get(&address(buffer)) {
            return Ok(copy.clone());
        }
        let elements = buffer.read()?;
        // SAFETY: these are the bytes of `elements`, which have no padding.
        let bytes =
            unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
        let copy = Memory::builder().queue(self.queue.clone()).len(bytes.len()).build()?;
        copy.write(bytes).enq()?;
        self.copies.insert(address(buffer), copy.clone());
        Ok(copy)
    }
}

fn address<T>(buffer: &Buffer<T>) -> usize {
    ptr::from_ref(buffer).addr()
}

/// What a hand-written kernel can take.
pub trait Argument {
    fn value(&self, peer: &mut Peer) -> Result<Value>;
}

pub enum Value {
    Memory(Memory),
    Word(u32),
}

impl<T: Element> Argument for Buffer<T> {
    fn value(&self, peer: &mut Peer) -> Result<Value> {
        peer.copy_of(self).map(Value::Memory)
    }
}

/// As an `int`.
impl Argument for usize {
    fn value(&self, _: &mut Peer) -> Result<Value> {
        Ok(Value::Word(i32::try_from(*self)?.cast_unsigned()))
    }
}

impl Argument for f32 {
    fn value(&self, _: &mut Peer) -> Result<Value> {
        Ok(Value::Word(self.to_bits()))
    }
}
