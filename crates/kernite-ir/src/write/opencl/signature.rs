//! Names a program's memories and inputs, and makes each a parameter or a declaration.

use super::types::{literal, stored_type};
use super::writer::{Declared, Form, Writer};
use crate::write::interface::Parameter;
use crate::{
    Expr, FieldKind, Id, Input, Layout, MemoryId, Offsets, Scalar, Space, Statement, Uniformity,
    Value,
};
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

/// Larger tables are buffers, since constant memory is small.
const MAX_CONSTANT_BYTES: usize = 256;
/// OpenCL promises no more variables in constant memory.
const MAX_CONSTANT_TABLES: usize = 8;
/// What every device takes.
const PARAMETER_BYTES: usize = 1024;
const ALIGNED: &str = "__attribute__((aligned(16)))";

/// The declaration of each parameter, and what the host passes for it.
type Parameters = Vec<(String, Parameter)>;

/// The accesses to one memory.
#[derive(Default)]
struct Accesses {
    loads: usize,
    stores: usize,
    atomics: usize,
    is_in_loop: bool,
    indices: Vec<Value>,
    types: BTreeSet<&'static str>,
}

impl Writer<'_> {
    /// Writes the declarations, and gives the parameters. Lowerings added the memories after the
    /// first `declared`.
    pub fn signature(&mut self, declared: usize) -> Parameters {
        let (program, mut all) = (self.program, BTreeMap::<_, Accesses>::new());
        Statement::walk(&program.body, &mut |statement| {
            if let Statement::Loop { body, .. } = statement {
                Statement::walk(body, &mut |inner| {
                    let Some((at, _)) = program.access(inner) else { return };
                    all.entry(at.memory).or_default().is_in_loop = true;
                });
            }
            let Some((at, ty)) = program.access(statement) else { return };
            let accesses = all.entry(at.memory).or_default();
            accesses.indices.push(at.index);
            accesses.types.insert(stored_type(ty));
            match *statement {
                Statement::Let(value) if program[value].expr.has_effect() => accesses.atomics += 1,
                Statement::Let(_) => accesses.loads += 1,
                _ => accesses.stores += 1,
            }
        });
        // A compiler may move accesses through a `restrict` pointer across barriers and atomics.
        let synchronised = self.usage.barriers
            || all.iter().any(|(id, accesses)| id.index() < declared && accesses.atomics > 0);
        // The forms of a variant share their tables, so each picks from the same few.
        let small = program.each_memory().filter(|(_, memory)| {
            matches!(&memory.space, Space::Constant(bytes) if has_literal(bytes, &memory.element))
        });
        let constant: Vec<_> = small.map(|(id, _)| id).take(MAX_CONSTANT_TABLES).collect();
        // Constant memory serves items that are at different places one after the other.
        let varies = |expr| matches!(expr, Expr::Id(Id::Global(_) | Id::Local(_)));
        let items = LazyCell::new(|| Uniformity::of(program, varies));
        let is_uniform = |it: &Accesses| it.indices.iter().all(|&index| items.is_uniform(index));

        let mut parameters = Vec::new();
        for (&id, accesses) in &all {
            let name = self.namer.fresh(&program[id].name);
            let (address_space, form) = ("global", Form::Array);
            self.memories[id.index()] = Declared { name, address_space, form };
            match &program[id].space {
                &Space::Field(field) => {
                    let is_shared = synchronised || accesses.atomics > 0;
                    parameters.extend(self.field(id, field, accesses, is_shared));
                }
                Space::Constant(bytes) if constant.contains(&id) && is_uniform(accesses) => {
                    self.constant_table(id, bytes)
                }
                Space::Constant(bytes) => {
                    let (ty, name) = self.unit_and_name(id);
                    let declaration = format!("global const {ty} *restrict {name}");
                    parameters.push((declaration, Parameter::Table(bytes.clone())));
                }
                Space::Private => self.private(id, accesses),
                &Space::Group(len) => {
                    parameters.extend(self.local(id, program.constant(len), declared))
                }
            }
        }
        self.inputs(&mut parameters);
        parameters
    }

    fn field(
        &mut self,
        id: MemoryId,
        field: usize,
        accesses: &Accesses,
        synchronised: bool,
    ) -> Parameters {
        let (ty, name) = self.unit_and_name(id);
        let (constness, restrict) = match self.usage.access(id).written {
            true => ("", if synchronised { "" } else { "restrict " }),
            false => ("const ", "restrict "),
        };
        let mut declaration = format!("global {constness}{ty} *{restrict}{name}");
        let (extra, unit) = (self.program.extra(field), self.program[id].element.unit().size());
        let may_shift = extra.is_none() && self.program.fields[field].kind != FieldKind::Value;
        let offsets = if may_shift { self.options.offsets } else { Offsets::None };
        let shift = |size| (offsets != Offsets::None).then(|| format!("{name}offset / {size}"));
        // Only from a parameter's type does NVIDIA's compiler learn that it may merge accesses, and
        // it merges floats in fours only if that type is a vector of floats.
        let is_frequent = accesses.is_in_loop || accesses.loads.max(accesses.stores) >= 4;
        if is_frequent && extra.is_none() && offsets != Offsets::Any {
            let (pointer, lanes) = (format!("global {constness}{ty} *"), Offsets::ALIGNMENT / unit);
            let start = shift(Offsets::ALIGNMENT)
                .map_or(format!("{name}aligned"), |by| format!("({name}aligned + {by})"));
            self.line(&format!("{pointer}{name} = ({pointer}){start};"));
            declaration = format!("global {constness}{ty}{lanes} *{restrict}{name}aligned");
        } else if let Some(by) = shift(unit) {
            self.line(&format!("{name} += {by};"));
        }
        let offset =
            shift(1).map(|_| (format!("const ulong {name}offset"), Parameter::Offset(field)));
        let buffer = (declaration, extra.map_or(Parameter::Field(field), Parameter::from));
        [buffer].into_iter().chain(offset).collect()
    }

    fn constant_table(&mut self, id: MemoryId, bytes: &[u8]) {
        let (unit, (ty, name)) = (self.program[id].element.unit(), self.unit_and_name(id));
        let name = format!("{name}table{}", id.index());
        let entries: Vec<_> =
            bytes.chunks(unit.size()).map(|entry| literal(unit, unit.read(entry))).collect();
        let rows = Vec::from_iter(entries.chunks(8).map(|row| row.join(", "))).join(",\n    ");
        self.globals
            .insert(name.clone(), format!("constant {ty} {name}[] = {{\n    {rows}\n}};\n"));
        self.memories[id.index()] = Declared { name, address_space: "constant", form: Form::Array };
    }

    fn private(&mut self, id: MemoryId, accesses: &Accesses) {
        let (element, (ty, name)) = (&self.program[id].element, self.unit_and_name(id));
        let len = |unit: Scalar| element.size().div_ceil(unit.size()).max(1);
        let (form, declaration) = match (element, element.only_scalar()) {
            (Layout::Scalar(_), _) => (Form::Scalar, format!("{ty} {name} = 0;")),
            (_, Some(unit)) => (Form::Array, format!("{ty} {name}[{}] {ALIGNED};", len(unit))),
            (_, None) => {
                let members = Scalar::ALL.iter().filter(|&&unit| unit != Scalar::Bool);
                let members = members.map(|&unit| (stored_type(unit), len(unit)));
                let members = members.filter(|(ty, _)| accesses.types.contains(ty));
                let members: String =
                    members.map(|(ty, len)| format!("{ty} {ty}s[{len}]; ")).collect();
                (Form::Union, format!("union {{ {members}}} {name};"))
            }
        };
        self.line(&declaration);
        self.memories[id.index()] = Declared { name, address_space: "private", form };
    }

    fn local(
        &mut self,
        id: MemoryId,
        len: Option<u64>,
        declared: usize,
    ) -> Option<(String, Parameter)> {
        let (element, (ty, name)) = (&self.program[id].element, self.unit_and_name(id));
        self.memories[id.index()].address_space = "local";
        if let Some(len) = len {
            let scalars = len.saturating_mul((element.size() / element.unit().size()) as u64);
            self.line(&format!("local {ty} {name}[{}] {ALIGNED};", scalars.max(1)));
            return None;
        }
        // A `ulong` parameter is aligned for any scalar.
        self.line(&format!("local {ty} *{name} = (local {ty} *){name}words;"));
        let parameter =
            if id.index() < declared { Parameter::GroupMemory(id) } else { Parameter::Scratch };
        Some((format!("local ulong *{name}words"), parameter))
    }

    /// Gives each id and group size a variable. PoCL merges two queries in different branches into
    /// one with a computed dimension, and version 3.1 then aborts as it loads the kernel.
    pub fn ask_positions(&mut self) {
        for value in (0..self.program.values.len() as u32).map(Value) {
            let is_query = match self.program[value].expr {
                Expr::Id(id) => id != Id::Pass,
                Expr::Input(input) => matches!(self.program.inputs[input], Input::GroupSize(_)),
                _ => false,
            };
            if is_query && self.uses[value.index()] > 0 {
                let query = self.text(value);
                self.declare(value, "const ", Some(query));
            }
        }
    }

    fn unit_and_name(&self, id: MemoryId) -> (&'static str, String) {
        (stored_type(self.program[id].element.unit()), self.memories[id.index()].name.clone())
    }

    fn inputs(&mut self, parameters: &mut Parameters) {
        let (program, mut users, mut counts_passes) =
            (self.program, BTreeMap::<_, Vec<_>>::new(), false);
        for (value, definition) in
            program.values.iter().enumerate().filter(|(value, _)| self.uses[*value] > 0)
        {
            match definition.expr {
                Expr::Input(position) => users.entry(position).or_default().push(value),
                expr => counts_passes |= expr == Expr::Id(Id::Pass),
            }
        }
        for (position, values) in users {
            let (input, mut extra) = (program.inputs[position], None);
            let text = match input {
                Input::Field { field, .. } => {
                    extra = program.extra(field);
                    self.namer.fresh(&program.fields[field].name)
                }
                Input::Len(field) => {
                    self.namer.fresh(&format!("{}_len", program.fields[field].name))
                }
                Input::GlobalSize(dim) => format!("size{dim}"),
                Input::GroupCount(dim) => format!("group_count{dim}"),
                Input::Origin(dim) => format!("origin{dim}"),
                // Some drivers compile again for each size of a group, and then know this.
                Input::GroupSize(dim) => {
                    match program.coarsening.filter(|how| how.uses_groups && how.dim == dim.into())
                    {
                        Some(how) => format!("(ulong)get_local_size({dim}) * {}ul", how.factor),
                        None => format!("(ulong)get_local_size({dim})"),
                    }
                }
            };
            values.iter().for_each(|&value| self.texts[value] = Some(text.clone()));
            if !matches!(input, Input::GroupSize(_)) {
                let parameter =
                    extra.map_or(Parameter::Input(position, input.ty()), Parameter::from);
                parameters.push((format!("const {} {text}", stored_type(input.ty())), parameter));
            }
        }
        self.pack_inputs(parameters);
        if counts_passes {
            parameters.push(("const ulong pass".into(), Parameter::Pass));
        }
    }

    /// Moves the inputs to one buffer, if there is no room for them among the parameters.
    fn pack_inputs(&mut self, parameters: &mut Parameters) {
        // None takes more than a word, and one is left for the pass.
        if 8 * (parameters.len() + 1) <= PARAMETER_BYTES + self.options.spare_parameter_bytes {
            return;
        }
        let mut packed = Vec::new();
        parameters.retain(|(declaration, parameter)| {
            let &Parameter::Input(input, ty) = parameter else { return true };
            let word = format!("(global const {} *)(inputs + {})", stored_type(ty), packed.len());
            self.line(&format!("{declaration} = *{word};"));
            packed.push(input);
            false
        });
        parameters.push(("global const ulong *restrict inputs".into(), Parameter::Inputs(packed)));
    }
}

/// An initialiser has one type, at least one entry, and no literal for an infinity or a NaN.
fn has_literal(table: &[u8], element: &Layout) -> bool {
    let fits = (1..=MAX_CONSTANT_BYTES).contains(&table.len());
    let Some(ty) = element.only_scalar().filter(|_| fits) else { return false };
    !ty.is_float() || table.chunks(ty.size()).all(|entry| ty.float(ty.read(entry)).is_finite())
}
