//! Names a program's memories and inputs, and makes each a parameter or a declaration.

use super::expression::literal;
use super::writer::Writer;
use super::{Parameter, stored_type};
use crate::{Expr, Id, Input, Layout, Memory, MemoryId, Program, Scalar, Space, Statement, Value};

/// Larger tables are buffers: constant memory is small, and slow when items read different places.
const MAX_CONSTANT_BYTES: usize = 256;
/// OpenCL promises no more variables in constant memory.
const MAX_CONSTANT_TABLES: usize = 8;

/// The type as which memory of this layout is declared. Other scalars are reached through casts.
pub(super) fn unit(element: &Layout) -> Scalar {
    element.only_scalar().unwrap_or(Scalar::U8)
}

/// The address space of `memory`.
pub(super) fn address_space(program: &Program, memory: MemoryId) -> &'static str {
    let is_small = |(_, memory): &(_, &Memory)| matches!(&memory.space, Space::Constant(bytes) if can_be_written_out(bytes, &memory.element));
    let mut written_out = program.each_memory().filter(is_small).take(MAX_CONSTANT_TABLES);
    match program[memory].space {
        Space::Constant(_) if written_out.any(|(id, _)| id == memory) => "constant",
        Space::Field(_) | Space::Constant(_) => "global",
        Space::Private => "private",
        Space::Group(_) => "local",
    }
}

/// An initialiser has one type, and no literal for an infinity or a NaN.
fn can_be_written_out(table: &[u8], element: &Layout) -> bool {
    let Some(ty) = element.only_scalar().filter(|_| table.len() <= MAX_CONSTANT_BYTES) else {
        return false;
    };
    !ty.is_float() || table.chunks(ty.size()).all(|entry| ty.float(ty.read(entry)).is_finite())
}

impl Writer<'_> {
    pub fn signature(&mut self) {
        for (id, memory) in self.program.each_memory() {
            let name = if self.usage.access(id).is_used() {
                self.memory(id, memory)
            } else {
                String::new()
            };
            self.memories.push(name);
        }
        self.inputs();
        if !self.program.uses_groups {
            self.parameters.push(("const uint padded".into(), Parameter::Padded));
        }
        if self.usage.collectives {
            self.parameters.push(("local ulong *scratch".into(), Parameter::Scratch));
        }
        if self.can_fault() {
            self.parameters.push(("global ulong *fault".into(), Parameter::Fault));
        }
        if self.usage.prints {
            self.parameters.push(("global ulong *prints".into(), Parameter::Prints));
        }
    }

    fn memory(&mut self, id: MemoryId, memory: &Memory) -> String {
        let (name, unit) = (self.namer.fresh(&memory.name), unit(&memory.element));
        let (ty, scalars) = (stored_type(unit), memory.element.size() / unit.size());
        // A compiler may move accesses through a `restrict` pointer across barriers.
        let synchronised = self.usage.barriers || self.usage.atomics;
        let array = |len: u64| format!("{ty} {name}[{}] __attribute__((aligned(16)));", len.max(1));
        match &memory.space {
            &Space::Field(field) => {
                let (constness, restrict) = match self.usage.access(id).written {
                    true => ("", if synchronised { "" } else { "restrict " }),
                    false => ("const ", "restrict "),
                };
                let mut declared = format!("global {constness}{ty} *{restrict}{name}");
                // Only from a parameter's type does NVIDIA's compiler learn that it may merge accesses,
                // and it merges floats in fours only if that type is a vector of floats.
                if self.accesses(id) >= 4 && !restrict.is_empty() {
                    self.declarations.push(format!(
                        "global {constness}{ty} *{name} = (global {constness}{ty} *){name}aligned;"
                    ));
                    let lanes = 16 / unit.size();
                    declared = format!("global {constness}{ty}{lanes} *{restrict}{name}aligned");
                }
                self.parameters.push((declared, Parameter::Field(field)));
            }
            Space::Constant(bytes) if address_space(self.program, id) == "constant" => {
                let entries =
                    bytes.chunks(unit.size()).map(|bytes| literal(unit, unit.read(bytes)));
                // The kernels of one source share its tables, and may not name them alike.
                let name = format!("{name}table{}", id.index());
                let rows: Vec<_> =
                    entries.collect::<Vec<_>>().chunks(8).map(|row| row.join(", ")).collect();
                let table =
                    format!("constant {ty} {name}[] = {{\n    {}\n}};\n", rows.join(",\n    "));
                self.globals.insert((0, name.clone()), table);
                return name;
            }
            Space::Constant(bytes) => {
                self.parameters.push((
                    format!("global const {ty} *restrict {name}"),
                    Parameter::Table(bytes.clone()),
                ));
            }
            Space::Private => self.declarations.push(array(scalars as u64)),
            &Space::Group(len) => match self.program.constant(len) {
                Some(len) => self
                    .declarations
                    .push(format!("local {}", array(len.saturating_mul(scalars as u64)))),
                None => {
                    // A `ulong` parameter is aligned for any scalar.
                    self.parameters
                        .push((format!("local ulong *{name}words"), Parameter::GroupMemory(id)));
                    self.parameters
                        .push((format!("const uint {name}len"), Parameter::GroupLen(id)));
                    self.declarations
                        .push(format!("local {ty} *{name} = (local {ty} *){name}words;"));
                }
            },
        }
        name
    }

    /// The number of loads or of stores, whichever is greater.
    fn accesses(&self, memory: MemoryId) -> usize {
        let (mut loads, mut stores) = (0, 0);
        Statement::walk(&self.program.body, &mut |statement| match *statement {
            Statement::Let(value) => {
                loads += usize::from(
                    matches!(self.program[value].expr, Expr::Load(at) if at.memory == memory),
                );
            }
            Statement::Store(at, _) => stores += usize::from(at.memory == memory),
            _ => {}
        });
        loads.max(stores)
    }

    fn inputs(&mut self) {
        let program = self.program;
        let values = || (0..program.values.len() as u32).map(Value);
        let is_used = |expr| {
            values().any(|value| self.uses[value.index()] > 0 && program[value].expr == expr)
        };
        let used: Vec<_> =
            (0..program.inputs.len()).map(|input| is_used(Expr::Input(input))).collect();
        let counts_passes = is_used(Expr::Id(Id::Pass)) || self.can_fault();
        for (position, &input) in program.inputs.iter().enumerate() {
            let guards_padding = matches!(input, Input::GlobalSize(_)) && !program.uses_groups;
            if !guards_padding && !used[position] {
                continue;
            }
            let name = match input {
                Input::Field { field, .. } => self.namer.fresh(&program.fields[field].name),
                Input::Len(field) => {
                    self.namer.fresh(&format!("{}_len", program.fields[field].name))
                }
                Input::GlobalSize(dim) => format!("size{dim}"),
                Input::GroupSize(dim) => format!("group_size{dim}"),
                Input::GroupCount(dim) => format!("group_count{dim}"),
            };
            for value in values().filter(|&value| program[value].expr == Expr::Input(position)) {
                self.texts[value.index()] = Some(name.clone());
            }
            let declared = format!("const {} {name}", stored_type(input.ty()));
            self.parameters.push((declared, Parameter::Input(position, input.ty())));
        }
        if counts_passes {
            self.parameters.push(("const ulong pass".into(), Parameter::Pass));
        }
    }
}
