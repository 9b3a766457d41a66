//! Makes a program's memories and inputs parameters or declarations, and reads them and its ids.

use super::address::{Declared, State};
use super::code::{define, emit, held, literal};
use super::writer::Writer;
use crate::write::interface::Parameter;
use crate::{Expr, FieldKind, Id, Input, MemoryId, Offsets, Scalar, Space, Statement, Value};
use Scalar::{U32, U64};
use std::collections::BTreeMap;

/// The parameters ahead of those that a kernel lists. CUDA has no offset of a launch, so they give
/// the first thread and the first group. The last is a zero that the assembler cannot know.
pub const PRELUDE: [&str; 7] =
    ["thread0", "thread1", "thread2", "group0", "group1", "group2", "zero"];

/// The [`PRELUDE`] of a launch whose first thread is `origin`.
pub fn prelude(origin: [usize; 3], group: [usize; 3]) -> [u64; PRELUDE.len()] {
    let [x, y, z] = origin;
    [x, y, z, x / group[0], y / group[1], z / group[2], 0].map(|word| word as u64)
}

/// What every card takes.
const MAX_PARAMETERS: usize = 4096 / 8;
const AXES: [char; 3] = ['x', 'y', 'z'];

#[derive(Default)]
struct Parameters {
    names: Vec<String>,
    listed: Vec<Parameter>,
}

impl Parameters {
    /// Gives its address.
    fn add(&mut self, name: String, parameter: Parameter) -> String {
        self.listed.push(parameter);
        format!("[{}]", self.names.push_mut(name))
    }
}

impl Writer<'_> {
    /// Writes the declarations, and gives the names of all parameters and what the host passes after
    /// the prelude. Lowerings added the memories after the first `declared`.
    pub fn signature(&mut self, declared: usize) -> (Vec<String>, Vec<Parameter>) {
        let mut parameters = Parameters { names: PRELUDE.map(String::from).into(), listed: vec![] };
        for (id, slots) in self.accessed_slots() {
            self.memories[id.index()] = Some(self.memory(id, slots, declared, &mut parameters));
        }
        let used = (0..self.program.values.len() as u32).map(Value);
        let used = Vec::from_iter(used.filter(|value| self.uses[value.index()] > 0));
        let is_input = |value: &&Value| matches!(self.program[**value].expr, Expr::Input(_));
        let is_packed =
            parameters.names.len() + used.iter().filter(is_input).count() >= MAX_PARAMETERS;
        let pack = is_packed.then(|| self.pointer("[inputs]"));
        let mut packed = Vec::new();
        for value in used {
            let register = match self.program[value].expr {
                Expr::Id(Id::Pass) => {
                    self.read(U64, "param", &parameters.add("pass".into(), Parameter::Pass))
                }
                Expr::Input(position) => match (self.input(position), &pack) {
                    (Err(dim), _) => self.group_size(dim),
                    (Ok((_, Parameter::Input(_, ty))), Some(pack)) => {
                        packed.push(position);
                        self.read(ty, "global.nc", &format!("[{pack}+{}]", 8 * (packed.len() - 1)))
                    }
                    (Ok((name, parameter)), _) => {
                        self.read(self.program[value].ty, "param", &parameters.add(name, parameter))
                    }
                },
                _ => continue,
            };
            self.registers[value.index()] = Some(register);
        }
        if is_packed {
            parameters.add("inputs".into(), Parameter::Inputs(packed));
        }
        (parameters.names, parameters.listed)
    }

    /// Each memory in use. If all its indices are constants, with the type at each offset in bytes.
    fn accessed_slots(&self) -> BTreeMap<MemoryId, Option<BTreeMap<u64, Scalar>>> {
        let (program, mut all) = (self.program, BTreeMap::new());
        Statement::walk(&program.body, &mut |statement| {
            let Some((at, ty)) = program.access(statement) else { return };
            let slots = all.entry(at.memory).or_insert_with(|| Some(BTreeMap::new()));
            let offset =
                program.constant(at.index).map(|index| index.wrapping_mul(ty.size() as u64));
            let fits = offset.zip(slots.as_mut()).is_some_and(|(offset, slots)| {
                *slots.entry(offset).or_insert(ty) == ty && !program[at.memory].element.overlaps()
            });
            slots.take_if(|_| !fits);
        });
        all
    }

    fn memory(
        &mut self,
        id: MemoryId,
        slots: Option<BTreeMap<u64, Scalar>>,
        declared: usize,
        parameters: &mut Parameters,
    ) -> Declared {
        let (memory, name) = (&self.program[id], self.namer.fresh(&self.program[id].name));
        let size = memory.element.size() as u64;
        let aligned = |state, base| Declared::Addressed { state, base, is_aligned: true };
        match (&memory.space, slots.filter(are_apart)) {
            (&Space::Field(field), _) => self.field(field, name, parameters),
            (Space::Constant(bytes), _) => {
                let table = parameters.add(name, Parameter::Table(bytes.clone()));
                aligned(State::Global, self.pointer(&table))
            }
            (Space::Private, Some(slots)) => {
                let cleared = slots.into_iter().map(|(offset, ty)| {
                    let register = self.code.register(ty);
                    self.code.copy(ty, &register, &literal(ty, 0));
                    (offset, register)
                });
                Declared::Registers(cleared.collect())
            }
            (Space::Private, None) => aligned(State::Local, self.array(State::Local, &name, size)),
            (&Space::Group(len), _) => match self.program.constant(len) {
                Some(len) => aligned(
                    State::Shared,
                    self.array(State::Shared, &name, len.saturating_mul(size)),
                ),
                // The host passes its offset into the one array whose size a launch gives.
                None => {
                    let is_own = id.index() < declared;
                    let parameter =
                        if is_own { Parameter::GroupMemory(id) } else { Parameter::Scratch };
                    let offset = self.read(U32, "param", &parameters.add(name, parameter));
                    self.require("launched", |_| {
                        ".extern .shared .align 16 .b8 launched[];\n".into()
                    });
                    let start = define!(self.code, U32, "mov.u32 launched");
                    aligned(State::Shared, define!(self.code, U32, "add.s32 {start}, {offset}"))
                }
            },
        }
    }

    fn field(&mut self, field: usize, name: String, parameters: &mut Parameters) -> Declared {
        let extra = self.program.extra(field);
        let may_shift = extra.is_none() && self.program.fields[field].kind != FieldKind::Value;
        let offsets = if may_shift { self.options.offsets } else { Offsets::None };
        let parameter = extra.map_or(Parameter::Field(field), Parameter::from);
        let mut base = self.pointer(&parameters.add(name.clone(), parameter));
        if offsets != Offsets::None {
            let offset =
                self.read(U64, "param", &parameters.add(name + "offset", Parameter::Offset(field)));
            base = define!(self.code, U64, "add.s64 {base}, {offset}");
        }
        Declared::Addressed { state: State::Global, base, is_aligned: offsets != Offsets::Any }
    }

    fn pointer(&mut self, parameter: &str) -> String {
        let generic = self.read(U64, "param", parameter);
        define!(self.code, U64, "cvta.to.global.u64 {generic}")
    }

    fn array(&mut self, state: State, name: &str, bytes: u64) -> String {
        emit!(self.code, ".{state} .align 16 .b8 {name}[{}]", bytes.max(1));
        define!(self.code, U32, "mov.u32 {name}")
    }

    /// The parameter of an input and its name, or else the dimension whose group size it is.
    fn input(&mut self, position: usize) -> Result<(String, Parameter), usize> {
        let (program, input) = (self.program, self.program.inputs[position]);
        let mut parameter = Parameter::Input(position, input.ty());
        let name = match input {
            Input::Field { field, .. } => {
                parameter = program.extra(field).map_or(parameter, Parameter::from);
                self.namer.fresh(&program.fields[field].name)
            }
            Input::Len(field) => self.namer.fresh(&format!("{}_len", program.fields[field].name)),
            Input::GlobalSize(dim) => format!("size{dim}"),
            Input::GroupCount(dim) => format!("group_count{dim}"),
            Input::Origin(dim) => format!("origin{dim}"),
            Input::GroupSize(dim) => return Err(dim.into()),
        };
        Ok((name, parameter))
    }

    fn group_size(&mut self, dim: usize) -> String {
        let dealt = self.program.coarsening.filter(|how| how.uses_groups && how.dim == dim);
        let threads = define!(self.code, U32, "mov.u32 %ntid.{}", AXES[dim]);
        define!(self.code, U64, "mul.wide.u32 {threads}, {}", dealt.map_or(1, |how| how.factor))
    }

    /// A position, or its low half if `ty` has 32 bits. It is read at each use, since most threads
    /// need no more than that half, and the rest only in a launch that is padded.
    pub fn position(&mut self, id: Id, ty: Scalar) -> String {
        let (Id::Global(dim) | Id::Local(dim) | Id::Group(dim)) = id else {
            unreachable!("{id:?}")
        };
        let (name, axis) = (held(ty.unsigned()), AXES[usize::from(dim)]);
        let mut special = |register| {
            let low = define!(self.code, U32, "mov.u32 %{register}.{axis}");
            if ty.size() == 8 { define!(self.code, ty, "cvt.u64.u32 {low}") } else { low }
        };
        let (own, first) = match id {
            Id::Local(_) => return special("tid"),
            Id::Group(_) => (special("ctaid"), "group"),
            _ => {
                let [groups, threads, own] = ["ctaid", "ntid", "tid"].map(special);
                (define!(self.code, ty, "mad.lo.{name} {groups}, {threads}, {own}"), "thread")
            }
        };
        let first = self.read(ty, "param", &format!("[{first}{dim}]"));
        define!(self.code, ty, "add.{name} {own}, {first}")
    }
}

/// Whether no two of these scalars share a byte.
fn are_apart(slots: &BTreeMap<u64, Scalar>) -> bool {
    let ends = slots.iter().map(|(offset, ty)| offset.saturating_add(ty.size() as u64));
    ends.zip(slots.keys().skip(1)).all(|(end, &next)| end <= next)
}
