//! The writer's state, and the frame of the text: pragmas, helpers and the kernel's outline.

use super::helpers::{self, Helper};
use super::namer::Namer;
use super::rounds::Rounds;
use super::{Kernel, Options, Parameter, type_name};
use crate::analysis::Sources;
use crate::{Coarsening, Expr, Id, Label, Program, Space, Statement, Uniformity, Usage, Value};
use std::collections::BTreeMap;

/// The longest text of an unnamed value that is written in the place of its only use.
const INLINE_LIMIT: usize = 72;

/// Tables and functions ahead of the kernels, in an order in which each follows what it calls.
pub(super) type Globals = BTreeMap<(u8, String), String>;

pub(super) struct Writer<'p> {
    pub program: &'p Program,
    coarsening: Option<Coarsening>,
    pub usage: Usage,
    pub namer: Namer,
    pub memories: Vec<String>,
    /// The identifier, or the inlined expression, of each value that has been written.
    pub texts: Vec<Option<String>>,
    pub results: Vec<&'p [Value]>,
    /// For a loop's value, the result of its block whose variable it shares.
    pub stand_ins: BTreeMap<Value, Value>,
    pub uses: Vec<u32>,
    /// The values that some index or branch depends on.
    pub steering: Vec<bool>,
    /// The blocks that a `goto` leaves.
    pub targeted: Vec<bool>,
    /// If the kernel is written in rounds.
    pub rounds: Option<Rounds>,
    /// Declarations for the start of the kernel.
    pub declarations: Vec<String>,
    pub parameters: Vec<(String, Parameter)>,
    pub globals: &'p mut Globals,
    pub body: String,
    pub indent: usize,
}

impl<'p> Writer<'p> {
    pub fn new(
        program: &'p Program,
        coarsening: Option<Coarsening>,
        globals: &'p mut Globals,
    ) -> Self {
        let (usage, mut uses) = (Usage::of(program), vec![0; program.values.len()]);
        Statement::walk(&program.body, &mut |statement| {
            statement.operands(program, |value| uses[value.index()] += 1);
        });
        let within_group = Uniformity::of(program, |expr| match expr {
            Expr::Load(at) => usage.access(at.memory).written,
            _ => matches!(expr, Expr::Id(Id::Global(_) | Id::Local(_))),
        });
        Self {
            program,
            namer: Namer::default(),
            memories: Vec::new(),
            texts: vec![None; program.values.len()],
            results: program.block_results(),
            stand_ins: BTreeMap::new(),
            uses,
            steering: Sources::of(program).steering(),
            targeted: vec![false; program.labels],
            rounds: (!within_group.barriers_converge(program)).then(Rounds::default),
            declarations: Vec::new(),
            parameters: Vec::new(),
            globals,
            coarsening,
            body: String::new(),
            indent: 1,
            usage,
        }
    }

    /// The kernel, and the text of its definition.
    pub fn finish(mut self, options: Options) -> (Kernel, String) {
        let (program, coarsening) = (self.program, self.coarsening);
        let name = program.name.split('<').next().and_then(|path| path.rsplit("::").next());
        let suffix = if coarsening.is_some() { "coarse" } else { "" };
        let entry = self.namer.fresh(name.unwrap_or("")) + suffix;
        self.signature();
        self.prologue(options);
        if self.rounds.is_some() {
            self.in_rounds();
        } else {
            self.statements(&program.body, &Default::default());
        }
        let (declared, parameters): (Vec<_>, _) = self.parameters.into_iter().unzip();
        let mut text = format!("kernel void {entry}(\n    {})\n{{\n", declared.join(",\n    "));
        self.declarations.iter().for_each(|declaration| text += &format!("    {declaration}\n"));
        (Kernel { entry, parameters, coarsening }, format!("{text}{}}}\n", self.body))
    }

    /// Sends away the items that have nothing to do, and zeroes group memory.
    fn prologue(&mut self, options: Options) {
        let program = self.program;
        let zeroed: Vec<_> = program
            .each_memory()
            .filter_map(|(id, memory)| match memory.space {
                Space::Group(len) if self.usage.access(id).is_used() => Some((id, memory, len)),
                _ => None,
            })
            .collect();
        if options.feign_divergence && !self.usage.barriers && zeroed.is_empty() {
            self.line("if (get_local_id(0) >= get_local_size(0)) return;");
        }
        if !program.uses_groups {
            let outside = [0, 1, 2].map(|dim| match self.coarsening.filter(|how| how.dim == dim) {
                Some(how) => format!("get_global_id({dim}) >= size{dim} / {}", how.factor),
                None => format!("get_global_id({dim}) >= size{dim}"),
            });
            self.line(&format!("if (padded && ({})) return;", outside.join(" || ")));
        }
        if self.usage.faults && self.rounds.is_none() {
            self.line("if (faulted_earlier(fault, pass)) return;");
        }
        for &(id, memory, len) in &zeroed {
            self.helper(helpers::local_index());
            let scalars = memory.element.size() / super::signature::unit(&memory.element).size();
            let count = match program.constant(len) {
                Some(len) => {
                    format!("{}u", len.saturating_mul(scalars as u64).min(u32::MAX.into()))
                }
                None => format!("{}len * {scalars}u", self.memories[id.index()]),
            };
            let name = self.memories[id.index()].clone();
            self.line(&format!(
                "for (uint i = local_index(); i < {count}; i += local_count()) {name}[i] = 0;"
            ));
        }
        if !zeroed.is_empty() {
            self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        }
    }

    pub fn can_fault(&self) -> bool {
        self.usage.faults || self.rounds.is_some()
    }

    pub fn line(&mut self, text: &str) {
        self.body += &format!("{:width$}{text}\n", "", width = 4 * self.indent);
    }

    /// Adds a function ahead of the kernel, and gives its name.
    pub fn helper(&mut self, (name, text): Helper) -> String {
        let calls_others = name.starts_with("group_");
        self.globals.insert((1 + u8::from(calls_others), name.clone()), text);
        name
    }

    /// Gives `value` the expression `text`: in a variable, or in the place of its use.
    pub fn define(&mut self, value: Value, text: String, movable: bool) {
        let named = self.program[value].name.is_some();
        match self.uses[value.index()] {
            0 if !movable => self.line(&format!("{text};")),
            1 if movable && !named && text.len() <= INLINE_LIMIT => {
                self.texts[value.index()] = Some(text)
            }
            _ => self.declare(value, "const ", Some(text)),
        }
    }

    /// Gives `value` a variable. In rounds they all lie outside the loop, to outlast the vote.
    pub fn declare(&mut self, value: Value, qualifier: &str, first: Option<String>) {
        let definition = &self.program[value];
        let (name, ty) =
            (self.namer.fresh(definition.name.as_deref().unwrap_or("")), type_name(definition.ty));
        if self.rounds.is_some() {
            self.declarations.push(format!("{ty} {name} = 0;"));
        }
        match (first, self.rounds.is_some()) {
            (Some(first), true) => self.line(&format!("{name} = {first};")),
            (Some(first), false) => self.line(&format!("{qualifier}{ty} {name} = {first};")),
            (None, false) => self.line(&format!("{ty} {name};")),
            (None, true) => {}
        }
        self.texts[value.index()] = Some(name);
    }
}

pub(super) fn label_name(label: Label) -> String {
    format!("end{}", label.index())
}
