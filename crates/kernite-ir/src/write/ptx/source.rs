//! The outline of the text: its target, functions, and a kernel for each form of the program.

use super::writer::{Functions, Writer};
use crate::write::interface::{Kernel, Text};
use crate::write::namer;
use crate::{Options, Pipeline, Program};

/// The PTX of a variant. A driver of CUDA 10.0 takes it.
pub fn write(variant: &Program, options: Options) -> Text {
    let options = Options { is_assembled: true, ..options }.for_program(variant);
    let (name, target) = (namer::stem(&variant.name), if options.has_ptx { 70 } else { 50 });
    let mut text = format!("// {name}\n.version 6.3\n.target sm_{target}\n.address_size 64\n");
    let (forms, mut functions) = (Pipeline::default().for_gpu(variant, options), Functions::new());
    let write =
        |(number, form)| kernel(form, number, variant.memories.len(), options, &mut functions);
    let (kernels, definitions): (Vec<_>, Vec<_>) = forms.iter().enumerate().map(write).unzip();
    let functions = functions.iter().map(|(_, definition)| definition);
    functions.chain(&definitions).for_each(|definition| text += &format!("\n{definition}"));
    Text { text, options: String::new(), kernels, nesting: 0 }
}

/// The kernel of a lowered program, and the text of its definition.
fn kernel(
    form: &Program,
    number: usize,
    declared: usize,
    options: Options,
    functions: &mut Functions,
) -> (Kernel, String) {
    let mut writer = Writer::new(form, options, functions);
    let entry = writer.namer.entry(form, number);
    let (names, parameters) = writer.signature(declared);
    writer.statements(&form.body);
    let list = Vec::from_iter(names.iter().map(|name| format!("    .param .b64 {name}")));
    let group = form.fixed_threads();
    // The assembler must leave registers for every thread of a group that the user chooses.
    let limit = match group {
        Some([x, y, z]) => format!("\n.reqntid {x}, {y}, {z}"),
        None if form.uses_groups => "\n.maxntid 1024, 1, 1".into(),
        None => String::new(),
    };
    let text =
        writer.code.finish(&format!(".visible .entry {entry}(\n{}){limit}", list.join(",\n")));
    (Kernel { entry, parameters, coarsening: form.coarsening, group }, text)
}
