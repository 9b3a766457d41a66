//! The writer's state, and the variables of values.

use super::types::type_name;
use crate::analysis::Sources;
use crate::write::namer::Namer;
use crate::{Definition, Expr, Options, Program, Usage, Value};
use std::collections::{BTreeMap, BTreeSet};

/// The longest text of an unnamed value that is written in the place of its only use.
const INLINE_LIMIT: usize = 72;

/// The definitions of the tables and functions ahead of the kernels, by name.
pub(super) type Globals = BTreeMap<String, String>;

/// How a memory has been declared.
#[derive(Clone, Default)]
pub(super) struct Declared {
    pub name: String,
    pub address_space: &'static str,
    pub form: Form,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Form {
    /// An array of its layout's unit, or a pointer to one. Other scalars are reached through casts.
    #[default]
    Array,
    /// A plain variable.
    Scalar,
    /// A union of an array of each type, since C lets only that change the type of its bytes.
    Union,
}

/// How the text leaves a block, where running off the end of some statements does not.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// So far, it need not.
    Unneeded,
    Goto,
    /// Nothing comes after the block.
    Return,
}

pub(super) struct Writer<'p> {
    pub program: &'p Program,
    pub options: Options,
    pub usage: Usage,
    pub namer: Namer,
    pub memories: Vec<Declared>,
    /// The identifier, or the inlined expression, of each value that has been written.
    pub texts: Vec<Option<String>>,
    pub results: Vec<&'p [Value]>,
    /// For a loop's value, the result of its block whose variable it shares.
    pub stand_ins: BTreeMap<Value, Value>,
    pub uses: Vec<u32>,
    /// The values that a `Select` chooses between. Written in its place, they would be branches.
    pub arms: BTreeSet<Value>,
    /// The values that some index or branch depends on.
    pub steering: Vec<bool>,
    pub endings: Vec<Ending>,
    pub globals: &'p mut Globals,
    pub body: String,
    pub indent: usize,
}

impl<'p> Writer<'p> {
    pub fn new(program: &'p Program, options: Options, globals: &'p mut Globals) -> Self {
        let arms = |definition: &Definition| match definition.expr {
            Expr::Select(_, a, b) => Some([a, b]),
            _ => None,
        };
        Self {
            program,
            options,
            usage: Usage::of(program),
            namer: Namer::default(),
            memories: vec![Declared::default(); program.memories.len()],
            texts: vec![None; program.values.len()],
            results: program.block_results(),
            stand_ins: BTreeMap::new(),
            uses: program.uses(),
            arms: program.values.iter().filter_map(arms).flatten().collect(),
            steering: Sources::of(program).steering(),
            endings: vec![Ending::Unneeded; program.labels],
            globals,
            body: String::new(),
            indent: 1,
        }
    }

    pub fn line(&mut self, text: &str) {
        self.body += &format!("{:width$}{text}\n", "", width = 4 * self.indent);
    }

    /// Adds a function ahead of the kernels that returns `result`, and gives its name.
    pub fn function(&mut self, ty: &str, name: &str, parameters: &str, result: &str) -> String {
        let text = format!("{ty} {name}({parameters}) {{\n    return {result};\n}}\n");
        self.globals.insert(name.into(), text);
        name.into()
    }

    /// Gives `value` the expression `text`: in a variable, or in the place of its use.
    pub fn define(&mut self, value: Value, text: String, movable: bool) {
        let stands_alone = self.program[value].name.is_some() || self.arms.contains(&value);
        match self.uses[value.index()] {
            0 if !movable => self.line(&format!("{text};")),
            1 if movable && !stands_alone && text.len() <= INLINE_LIMIT => {
                self.texts[value.index()] = Some(text)
            }
            _ => self.declare(value, "const ", Some(text)),
        }
    }

    /// Gives `value` a variable.
    pub fn declare(&mut self, value: Value, qualifier: &str, first: Option<String>) {
        let definition = &self.program[value];
        let (name, ty) =
            (self.namer.fresh(definition.name.as_deref().unwrap_or("")), type_name(definition.ty));
        match first {
            Some(first) => self.line(&format!("{qualifier}{ty} {name} = {first};")),
            None => self.line(&format!("{ty} {name};")),
        }
        self.texts[value.index()] = Some(name);
    }
}
