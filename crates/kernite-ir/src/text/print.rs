//! Writes the text form. It takes invalid programs too, since those need to be read most.

use super::names::{self, IDS, Names, SIZES, with_dimension, word};
use crate::{
    Address, Atomic, Coarsening, Expr, Extra, Id, Input, Label, Layout, Program, Scalar, Soft,
    Space, Statement, Value,
};
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Formatter};

impl fmt::Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut names = Names::default();
        let fields = self.fields.iter().map(|field| names.fresh(&field.name)).collect();
        let (mut names, mut memories) = (Names::default(), BTreeMap::new());
        Statement::walk(&self.body, &mut |statement| {
            memories.extend(self.access(statement).map(|(at, _)| (at.memory, String::new())));
        });
        for extra in &self.extras {
            if let Extra::GroupLen(memory) = *extra {
                memories.insert(memory, String::new());
            }
        }
        memories.iter_mut().for_each(|(&id, name)| *name = names.fresh(&self[id].name));
        let (names, values, labels) = Default::default();
        let mut printer =
            Printer { program: self, out, fields, memories, names, values, labels, depth: 0 };
        printer.tables()?;
        printer.body(&self.body)
    }
}

struct Printer<'p, 'f> {
    program: &'p Program,
    out: &'p mut Formatter<'f>,
    fields: Vec<String>,
    memories: BTreeMap<crate::MemoryId, String>,
    names: Names,
    values: HashMap<Value, String>,
    labels: HashMap<Label, usize>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn tables(&mut self) -> fmt::Result {
        let program = self.program;
        let flags = flags([
            (program.fast_math, "fast_math"),
            (program.relaxed_math, "relaxed_math"),
            (program.uses_groups, "groups"),
            (program.uses_warps, "warps"),
        ]);
        writeln!(self.out, "kernel {}{flags}", quoted(&program.name))?;
        if let Some(how @ Coarsening { dim, factor, .. }) = program.coarsening {
            let flags = self::flags([
                (how.is_spread, "spread"),
                (how.is_serial, "serial"),
                (how.is_ragged, "ragged"),
                (how.reduces, "reduces"),
            ]);
            writeln!(self.out, "coarse {dim} by {factor}{flags}")?;
        }
        for (position, (field, name)) in program.fields.iter().zip(&self.fields).enumerate() {
            write!(self.out, "field {name}: {} {}", word(field.kind), layout(&field.element))?;
            match program.extra(position) {
                Some(Extra::GroupLen(memory)) => {
                    writeln!(self.out, " = len @{}", self.memories[&memory])
                }
                Some(extra) => writeln!(self.out, " = {}", word(extra)),
                None => writeln!(self.out),
            }?;
        }
        for &(input, bits) in &program.fixed {
            let input = self.input(input);
            writeln!(self.out, "fixed {input} = {bits}")?;
        }
        for (id, name) in self.memories.clone() {
            let space = match &program[id].space {
                Space::Field(field) => format!("field {}", self.fields[*field]),
                Space::Constant(bytes) => {
                    format!("constant [{}]", list(bytes.iter().map(u8::to_string)))
                }
                Space::Private => "private".into(),
                &Space::Group(len) => self.length(len),
            };
            writeln!(self.out, "memory @{name}: {} = {space}", layout(&program[id].element))?;
        }
        for (number, message) in program.messages.iter().enumerate() {
            let (file, line) = (quoted(message.location.file), message.location.line);
            writeln!(self.out, "message #{number}({}) at {file}:{line}", message.arity)?;
        }
        writeln!(self.out)
    }

    /// The length of group memory, whose values are its own.
    fn length(&mut self, len: Value) -> String {
        let program = self.program;
        let computed = program.with_operands(len).into_iter();
        let computed = computed.filter(|&value| !program[value].expr.is_ambient());
        let steps = list(computed.map(|value| self.evaluation(value)));
        self.values.clear();
        if steps.is_empty() {
            format!("group({})", self.value(len))
        } else {
            format!("group({{{steps}}})")
        }
    }

    fn body(&mut self, body: &[Statement]) -> fmt::Result {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> fmt::Result {
        let head = match statement {
            &Statement::Let(value) => self.evaluation(value),
            &Statement::Store(at, value, _) => {
                format!("store {} = {}", self.address(at), self.value(value))
            }
            &Statement::If(test, _) => format!("if {} {{", self.value(test)),
            Statement::Block { label, results, .. } => {
                let results = list(results.iter().map(|&result| self.definition(result)));
                let results = if results.is_empty() { results } else { format!(" -> ({results})") };
                format!("block {}{results} {{", self.label(*label))
            }
            Statement::Loop { carried, .. } if carried.is_empty() => "loop {".into(),
            Statement::Loop { carried, .. } => {
                let start = |c: &crate::Carried| {
                    format!("{} = {}", self.definition(c.value), self.value(c.first))
                };
                format!("loop ({}) {{", list(carried.iter().map(start)))
            }
            Statement::Jump(label, given) => {
                format!("jump {}{}", self.label(*label), self.arguments(given))
            }
            Statement::Fault(message, given) => {
                format!("fault #{}{}", message.index(), self.arguments(given))
            }
            Statement::Print(message, given) => {
                format!("print #{}{}", message.index(), self.arguments(given))
            }
            Statement::Barrier(place) => format!("barrier #{}", place.index()),
            Statement::WarpBarrier(place) => format!("warp_barrier #{}", place.index()),
            Statement::Routine(label, _) => format!("routine {} {{", self.label(*label)),
            Statement::Call(label) => format!("call {}", self.label(*label)),
            Statement::Note(function) => format!("note {}", quoted(function)),
        };
        self.line(&head)?;
        if !head.ends_with('{') {
            return Ok(());
        }
        self.depth += 1;
        self.body(statement.body())?;
        self.depth -= 1;
        match statement {
            Statement::Loop { carried, .. } if !carried.is_empty() => {
                let next = self.arguments(&Vec::from_iter(carried.iter().map(|c| c.next)));
                self.line(&format!("}} next {next}"))
            }
            _ => self.line("}"),
        }
    }

    fn evaluation(&mut self, value: Value) -> String {
        let (expr, mut operands) = (self.program[value].expr, Vec::new());
        expr.operands(|operand| operands.push(operand));
        let operation = match expr {
            Expr::Constant(_) | Expr::Input(_) | Expr::Id(_) => self.value(value),
            Expr::Merge => "merge".into(),
            Expr::Unary(op, _) => word(op),
            Expr::Binary(op, ..) => word(op),
            Expr::Exact(op, ..) => format!("exact {}", word(op)),
            Expr::Compare(op, ..) => word(op),
            Expr::MulAdd(..) => "muladd".into(),
            Expr::Soft(Soft::Binary(op, ..)) => format!("soft {}", word(op)),
            Expr::Soft(Soft::MulAdd(..)) => "soft muladd".into(),
            Expr::Soft(Soft::Sqrt(_)) => "soft sqrt".into(),
            Expr::Select(..) => "select".into(),
            Expr::Cast(_) => "cast".into(),
            Expr::Widen(_) => "widen".into(),
            Expr::Bitcast(_) => "bitcast".into(),
            Expr::Load(at) => {
                operands.clear();
                format!("load {}", self.address(at))
            }
            Expr::Atomic(op, at, _) => {
                operands.remove(usize::from(matches!(op, Atomic::CompareExchange(_))));
                format!("atomic {} {}", names::atomic(op), self.address(at))
            }
            Expr::Collective(op, _, place) => {
                format!("{} #{}", names::collective(op), place.index())
            }
        };
        let arguments = self.arguments(&operands);
        format!("{} = {operation}{arguments}", self.definition(value))
    }

    fn definition(&mut self, value: Value) -> String {
        format!("{}: {}", self.value(value), word(self.program[value].ty))
    }

    fn value(&mut self, value: Value) -> String {
        let definition = &self.program[value];
        match definition.expr {
            Expr::Constant(bits) => constant(definition.ty, bits),
            Expr::Id(id) => with_dimension(&IDS, id).unwrap_or_else(|| word(Id::Pass)),
            Expr::Input(input) => self.input(self.program.inputs[input]),
            _ => {
                let fresh = || self.names.fresh(definition.name.as_deref().unwrap_or(""));
                format!("%{}", self.values.entry(value).or_insert_with(fresh))
            }
        }
    }

    fn input(&self, input: Input) -> String {
        match input {
            Input::Field { field, offset, ty } => {
                format!("value({}, {offset}, {})", self.fields[field], word(ty))
            }
            Input::Len(field) => format!("len({})", self.fields[field]),
            size => with_dimension(&SIZES, size).unwrap_or_else(|| word(size)),
        }
    }

    fn arguments(&mut self, values: &[Value]) -> String {
        let values = list(values.iter().map(|&value| self.value(value)));
        if values.is_empty() { values } else { format!("({values})") }
    }

    fn address(&mut self, at: Address) -> String {
        let index = self.value(at.index);
        format!("@{}[{index}]", self.memories[&at.memory])
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("'l{}", self.labels.entry(label).or_insert(next))
    }

    fn line(&mut self, text: &str) -> fmt::Result {
        writeln!(self.out, "{:width$}{text}", "", width = 4 * self.depth)
    }
}

fn constant(ty: Scalar, bits: u64) -> String {
    let number = match ty {
        Scalar::Bool => return (bits != 0).to_string(),
        _ if ty.is_integer() => ty.integer(bits).to_string(),
        _ if ty.float(bits).is_nan() => format!("{bits:#x}"),
        Scalar::F32 => format!("{:?}", ty.float(bits) as f32),
        _ => format!("{:?}", ty.float(bits)),
    };
    format!("{number}_{}", word(ty))
}

fn layout(of: &Layout) -> String {
    match of {
        Layout::Scalar(ty) => word(ty),
        Layout::Enum { tag, variants } => {
            let variants = variants.iter().map(|(number, of)| format!("{number}: {}", layout(of)));
            format!("enum {} ({})", word(tag), list(variants))
        }
        Layout::Array(element, len) => format!("[{}; {len}]", layout(element)),
        Layout::Struct { size, parts } => {
            let parts = parts.iter().map(|(offset, part)| format!("{offset}: {}", layout(part)));
            format!("struct {size} ({})", list(parts))
        }
    }
}

fn flags<const N: usize>(flags: [(bool, &str); N]) -> String {
    flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| format!(" {flag}")).collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
