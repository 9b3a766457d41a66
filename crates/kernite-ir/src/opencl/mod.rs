//! Writes a program as OpenCL C 1.2 that keeps Rust's arithmetic.
//!
//! The text is deterministic, so the driver's own cache can keep its builds. Nothing of the user's
//! reaches it but identifiers, which `namer` makes safe; the texts of messages stay on the host.

mod expression;
mod helpers;
mod mailbox;
mod namer;
mod rounds;
mod signature;
mod statement;
mod writer;

pub use mailbox::{PRINT_WORDS, Printed, decode_fault, decode_prints, fault_words};

use crate::analysis::Sources;
use crate::passes::coarsen;
use crate::{Coarsening, Expr, Launch, MemoryId, Program, Scalar, Usage};
use std::sync::Arc;

/// An OpenCL program.
///
/// A range that gives no group may be padded in any dimension: items outside it do nothing.
#[derive(Clone, Debug)]
pub struct Source {
    /// The OpenCL C.
    pub text: String,
    /// The build options that it needs. Unless it is `fast_math`, a program with
    /// [`Usage::f32_division`] needs `-cl-fp32-correctly-rounded-divide-sqrt`, which is among them.
    pub options: &'static str,
    /// The kernel with a thread for each work-item, and then perhaps a coarse one.
    pub kernels: Vec<Kernel>,
}

/// One kernel of a [`Source`].
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name.
    pub entry: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// By how much its range is smaller than the user's, if it is.
    pub coarsening: Option<Coarsening>,
}

/// What the host passes for one parameter.
#[derive(Clone, Debug)]
pub enum Parameter {
    /// The low [`Scalar::size`] bytes of the entry of [`Launch::inputs`] at this position.
    Input(usize, Scalar),
    /// Whether the range is padded, as a `u32`. Most are not, and can skip the test of their ids.
    Padded,
    /// The number of the pass, as a `u64`.
    Pass,
    /// A buffer with the bytes of the field at this position. It may be a by-value field.
    Field(usize),
    /// A buffer with these bytes, which never change.
    Table(Arc<[u8]>),
    /// Local memory of [`local_bytes`] for this memory; pass at least one byte.
    GroupMemory(MemoryId),
    /// [`Program::group_memory_len`] of this memory, as a `u32`.
    GroupLen(MemoryId),
    /// Local memory of [`SCRATCH_BYTES`] for each item of the group.
    Scratch,
    /// A buffer of [`fault_words`] `u64`s that start as zeroes; [`decode_fault`] reads it. Once it
    /// holds a fault, later passes do nothing.
    Fault,
    /// A buffer of [`PRINT_WORDS`] `u64`s that start as zeroes; [`decode_prints`] reads it.
    Prints,
}

/// The local memory that collectives need for each item.
pub const SCRATCH_BYTES: usize = 8;

/// The bytes of a memory in group space, and zero for any other.
pub fn local_bytes(program: &Program, memory: MemoryId, launch: &Launch) -> u64 {
    program.group_memory_len(memory, launch).saturating_mul(program[memory].element.size() as u64)
}

/// The local memory that a group of `launch` needs in all.
pub fn total_local_bytes(program: &Program, usage: &Usage, launch: &Launch) -> u64 {
    let items = launch.group.iter().product::<usize>();
    let scratch = if usage.collectives { items.saturating_mul(SCRATCH_BYTES) } else { 0 };
    let used = program.each_memory().filter(|(id, _)| usage.access(*id).is_used());
    used.map(|(id, _)| local_bytes(program, id, launch)).fold(scratch as u64, u64::saturating_add)
}

/// What a device wants of a text, beyond what people need to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to add the program's coarse form, if it has one.
    pub coarse: bool,
    /// Whether a kernel without barriers starts with a branch on which items seem to differ. PoCL 7
    /// puts barriers into the loops that it thinks all items reach, and often thinks so wrongly.
    pub feign_divergence: bool,
}

/// The OpenCL C of `program`.
pub fn write(program: &Program, options: Options) -> Source {
    let usage = Usage::of(program);
    let mut text = format!("// {}\n", namer::stem(&program.name));
    for (wanted, pragma) in [
        (!program.fast_math, "FP_CONTRACT OFF"),
        (usage.f64, "EXTENSION cl_khr_fp64 : enable"),
        (usage.atomics_64, "EXTENSION cl_khr_int64_base_atomics : enable"),
        (usage.atomics_64, "EXTENSION cl_khr_int64_extended_atomics : enable"),
    ] {
        if wanted {
            text += &format!("#pragma OPENCL {pragma}\n");
        }
    }
    let coarse = options.coarse.then(|| coarsen(program)).flatten();
    let forms = [(program, None)]
        .into_iter()
        .chain(coarse.iter().map(|(how, program)| (program, Some(*how))));
    let mut globals = writer::Globals::new();
    let write = |(program, coarsening)| {
        writer::Writer::new(program, coarsening, &mut globals).finish(options)
    };
    let (kernels, definitions): (Vec<_>, Vec<_>) = forms.map(write).unzip();
    globals.values().chain(&definitions).for_each(|definition| text += &format!("\n{definition}"));
    let options = match (program.fast_math, usage.f32_division) {
        // Bounds must hold even for a NaN, which the other option lets a compiler assume away.
        (true, _) if steers_by_floats(program) => "-cl-unsafe-math-optimizations",
        (true, _) => "-cl-fast-relaxed-math",
        (false, true) => "-cl-fp32-correctly-rounded-divide-sqrt",
        (false, false) => "",
    };
    Source { text, options, kernels }
}

/// Whether an index or a branch depends on a float that was cast to an integer.
fn steers_by_floats(program: &Program) -> bool {
    program.values.iter().zip(Sources::of(program).steering()).any(|(value, steers)| {
        let is_of_float = matches!(value.expr, Expr::Cast(from) if program[from].ty.is_float());
        steers && is_of_float && value.ty.is_integer()
    })
}

/// The OpenCL C type that holds `ty` in memory and in parameters.
pub fn stored_type(ty: Scalar) -> &'static str {
    if ty == Scalar::Bool { "uchar" } else { type_name(ty) }
}

fn type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::I8 => "char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::U8 => "uchar",
        Scalar::U16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}
