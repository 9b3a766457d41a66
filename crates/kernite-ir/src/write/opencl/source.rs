//! The outline of the text: pragmas, tables, functions, and a kernel for each form of the program.

use super::statement::Exits;
use super::writer::{Globals, Writer};
use crate::analysis::Sources;
use crate::write::interface::{Kernel, Text};
use crate::write::namer;
use crate::{Expr, Options, Pipeline, Program, Statement, Usage};

const FLUSH: &str = "-cl-denorms-are-zero";

/// The OpenCL C of a variant.
pub fn write(variant: &Program, options: Options) -> Text {
    let (usage, options) = (Usage::of(variant), options.for_program(variant));
    let mut text = format!("// {}\n", namer::stem(&variant.name));
    for (wanted, pragma) in [
        (variant.has_strict_math() || options.for_mesa && !variant.fast_math, "FP_CONTRACT OFF"),
        (usage.f64, "EXTENSION cl_khr_fp64 : enable"),
        (usage.atomics_64, "EXTENSION cl_khr_int64_base_atomics : enable"),
        (usage.atomics_64, "EXTENSION cl_khr_int64_extended_atomics : enable"),
    ] {
        if wanted {
            text += &format!("#pragma OPENCL {pragma}\n");
        }
    }
    let (forms, mut globals) = (Pipeline::default().for_gpu(variant, options), Globals::new());
    let write =
        |(number, form)| kernel(form, number, variant.memories.len(), options, &mut globals);
    let (kernels, definitions): (Vec<_>, Vec<_>) = forms.iter().enumerate().map(write).unzip();
    globals.values().chain(&definitions).for_each(|definition| text += &format!("\n{definition}"));
    let mut flags = match () {
        // Bounds must hold even for a NaN, which the other option lets a compiler assume away.
        () if variant.fast_math && steers_by_floats(variant) => {
            vec!["-cl-unsafe-math-optimizations"]
        }
        () if variant.fast_math => vec!["-cl-fast-relaxed-math"],
        () if variant.relaxed_math => vec![FLUSH],
        () if usage.f32_division && !options.flaws.is_loose => {
            vec!["-cl-fp32-correctly-rounded-divide-sqrt"]
        }
        () => Vec::new(),
    };
    // So a device that need not flush can stand in for one that does. Some would flush `f64`s too.
    flags.extend((options.flaws.flushes && (!usage.f64 || options.has_ptx)).then_some(FLUSH));
    // PoCL's optimiser cannot be trusted with the loop of linked calls inside that of the rounds.
    let has_calls = Statement::any(&variant.body, &|s| matches!(s, Statement::Call(_)));
    let is_fragile = options.for_pocl && has_calls && Usage::of(&forms[0]).barriers;
    flags.extend(is_fragile.then_some("-cl-opt-disable"));
    let nesting = forms.iter().map(|form| nesting(&form.body)).max().unwrap_or(0);
    Text { text, options: flags.join(" "), kernels, nesting }
}

/// The kernel of a lowered program, and the text of its definition.
fn kernel(
    form: &Program,
    number: usize,
    declared: usize,
    options: Options,
    globals: &mut Globals,
) -> (Kernel, String) {
    let mut writer = Writer::new(form, options, globals);
    let entry = writer.namer.entry(form, number);
    let (declarations, parameters): (Vec<_>, _) = writer.signature(declared).into_iter().unzip();
    if options.for_pocl {
        writer.ask_positions();
    }
    writer.statements(&form.body, &Exits::of_kernel());
    let (declarations, body) = (declarations.join(",\n    "), writer.body);
    let mut text = format!("kernel void {entry}(\n    {declarations})\n{{\n{body}}}\n");
    let group = form.fixed_threads();
    // Another compiler might refuse a group that is too large, rather than leave that to the launch.
    if let Some([x, y, z]) = group.filter(|_| options.has_ptx) {
        text.insert_str(0, &format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n"));
    }
    (Kernel { entry, parameters, coarsening: form.coarsening, group }, text)
}

/// Whether an index or a branch depends on a float that was cast to an integer.
fn steers_by_floats(program: &Program) -> bool {
    program.values.iter().zip(Sources::of(program).steering()).any(|(value, steers)| {
        let is_of_float = matches!(value.expr, Expr::Cast(from) if program[from].ty.is_float());
        steers && is_of_float && value.ty.is_integer()
    })
}

/// [`Text::nesting`] of these statements.
fn nesting(body: &[Statement]) -> usize {
    let (mut open, mut deepest) = (0, 0);
    for statement in body.iter().filter(|statement| !statement.body().is_empty()) {
        open += usize::from(matches!(statement, Statement::If(..) | Statement::Loop { .. }));
        deepest = deepest.max(open + nesting(statement.body()));
    }
    deepest
}
