//! Runs programs on the interpreter and on every instruction set that the host has.
#![allow(unsafe_code)]

mod atomics;
mod forms;
mod groups;
mod interleaved;
mod math;
mod memory;
mod operations;
mod scaling;
mod threads;

use crate::native::TARGETS;
use crate::{Engine, Kernel};
use kernite_ir::{
    Address, Builder, Expr, Fault, Field, FieldKind, Id, Launch, Layout, Location, Memory,
    MemoryId, Message, MessageId, Program, Scalar, Space, Value, evaluate,
};
use std::sync::Arc;

/// The canonical bits of each field's elements.
type Data = Vec<Vec<u64>>;

/// Starts a program with a writable field, `f0`, `f1` and so on, of each type.
fn begin(types: &[Scalar]) -> (Builder, Vec<MemoryId>) {
    let field = |(position, &ty)| Field {
        name: format!("f{position}"),
        element: Layout::Scalar(ty),
        kind: FieldKind::Exclusive,
    };
    let mut b = Builder::new("test", types.iter().enumerate().map(field).collect());
    let memories = (types.iter().enumerate())
        .map(|(field, &ty)| memory(&mut b, Layout::Scalar(ty), Space::Field(field)))
        .collect();
    (b, memories)
}

fn memory(b: &mut Builder, element: Layout, space: Space) -> MemoryId {
    b.memory(Memory { name: "tile".into(), element, space })
}

fn message(b: &mut Builder, text: &'static str, arity: usize) -> MessageId {
    let format = Arc::new(move |bits: &[u64]| format!("{text} {bits:?}"));
    b.message(Message::new(Location { file: "kernel.rs", line: 1 }, arity, format))
}

fn id(b: &mut Builder, id: Id) -> Value {
    b.emit(Scalar::U64, Expr::Id(id))
}

fn load(b: &mut Builder, memory: MemoryId, index: Value) -> Value {
    let ty = b.program()[memory].element.only_scalar().unwrap();
    b.emit(ty, Expr::Load(Address { memory, index }))
}

/// The program on the interpreter, and then on each instruction set.
fn kernels(program: Program) -> Vec<(&'static str, Kernel)> {
    let program = Arc::new(program);
    let targets = [None].into_iter().chain(TARGETS.iter().copied().map(Some));
    let kernel = |target| Kernel::for_target(program.clone(), Engine::Lanes, target);
    targets.map(|target| (target.map_or("portable", |t| t.name), kernel(target))).collect()
}

fn launch(program: &Program, size: [usize; 3], group: [usize; 3], data: &Data) -> Launch {
    Launch::new(program, size, group, 1, data.iter().map(Vec::len).collect(), |_, _, _| 0)
}

/// Runs one pass, and checks that the bytes around each field are left alone.
fn run(kernel: &Kernel, size: [usize; 3], group: [usize; 3], data: &Data) -> Result<Data, Fault> {
    const GUARD: usize = 512;
    const UNTOUCHED: u8 = 0xa5;
    let program = kernel.program();
    let types: Vec<_> = program.fields.iter().map(|f| f.element.only_scalar().unwrap()).collect();
    let mut buffers = Vec::new();
    for (elements, ty) in data.iter().zip(&types) {
        let mut bytes = vec![UNTOUCHED; 2 * GUARD + 8 + elements.len() * ty.size()];
        let start = GUARD + bytes.as_ptr().align_offset(8);
        for (place, bits) in bytes[start..].chunks_mut(ty.size()).zip(elements) {
            place.copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
        }
        buffers.push((bytes, start..start + elements.len() * ty.size()));
    }
    let fields: Vec<_> = buffers.iter_mut().map(|(b, own)| b[own.clone()].as_mut_ptr()).collect();
    let launch = launch(program, size, group, data);
    // SAFETY: The tests' programs stay in bounds, and each pointer is to a buffer of its own.
    unsafe { kernel.plan(&launch).unwrap().run(0, &fields, &drop) }?;
    let read = |((bytes, own), ty): (&(Vec<u8>, std::ops::Range<usize>), &Scalar)| {
        assert!(bytes[..own.start].iter().chain(&bytes[own.end..]).all(|&b| b == UNTOUCHED));
        bytes[own.clone()].chunks(ty.size()).map(|bytes| ty.read(bytes)).collect()
    };
    Ok(buffers.iter().zip(&types).map(read).collect())
}

const NUMBERS: [Scalar; 10] = {
    use Scalar::*;
    [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.below(from.len())].clone()
    }
}

/// How often a seeded test tries, which `KERNITE_TEST_SCALE` multiplies.
fn tries(usual: usize) -> usize {
    usual * std::env::var("KERNITE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
