//! One specialised program, the gangs that suit it, and its code for each.

use super::code::{Code, TARGETS};
use crate::limits::memory_size;
use crate::lower::{Gang, Shape, Shapes};
use crate::machine::Target;
use kernite_ir::{Address, Expr, Launch, MemoryId, NARROW, Program, Statement, Usage};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct Variant {
    program: Program,
    profile: Profile,
    codes: Mutex<Vec<Arc<Code>>>,
}

/// What decides the width of a gang.
#[derive(Default)]
struct Profile {
    statements: usize,
    /// The most 32-bit varying values that nested loops carry at once.
    carried: usize,
    private_bytes: usize,
    /// The memories that are accessed at varying indices.
    scattered: Vec<MemoryId>,
}

impl Variant {
    pub fn new(program: &Program) -> Self {
        Self::of(kernite_ir::flatten(&kernite_ir::unroll(program)))
    }

    fn of(program: Program) -> Self {
        let mut profile =
            Profile { private_bytes: Usage::of(&program).private_bytes, ..Profile::default() };
        profile.add(&program, &Shapes::of(&program, true), &program.body, 0);
        profile.scattered.sort_unstable();
        profile.scattered.dedup();
        Self { program, profile, codes: Mutex::default() }
    }

    /// The gangs for runs of `run` items: a wide and full one if that pays, and one for the rest.
    pub fn gangs(
        &self,
        widest: &'static Target,
        launch: &Launch,
        grouped: bool,
        run: usize,
    ) -> (Option<Gang>, Gang) {
        let run = if grouped { launch.group[0] } else { run };
        let narrowest = TARGETS[TARGETS.len() - 1];
        let too_large = |&memory: &MemoryId| {
            let unit = self.program[memory].element.only_scalar().map_or(1, |ty| ty.size());
            (memory_size(&self.program, memory, launch) / unit) as i128 > NARROW
        };
        if run <= 2 || self.profile.scattered.iter().any(too_large) {
            return (None, Gang { target: narrowest, lanes: 1, full: true, grouped });
        }
        let target = if run <= narrowest.vector_bytes / 4 { narrowest } else { widest };
        let vector = target.vector_bytes / 4;
        let mut lanes = vector * self.profile.vectors(target);
        while lanes > vector && (run < lanes || grouped && !run.is_multiple_of(lanes)) {
            lanes /= 2;
        }
        if grouped {
            return (None, Gang { target, lanes, full: run.is_multiple_of(lanes), grouped });
        }
        let bulk = Gang { target, lanes, full: true, grouped };
        let pays = run >= lanes && self.profile.statements < Profile::LARGE;
        (pays.then_some(bulk), Gang { lanes: vector, full: false, ..bulk })
    }

    pub fn code(&self, gang: Gang, compiled: &mut bool) -> io::Result<Arc<Code>> {
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(code) = codes.iter().find(|code| code.gang == gang) {
            return Ok(code.clone());
        }
        let code = Arc::new(Code::compile(&self.program, gang)?);
        codes.push(code.clone());
        *compiled = true;
        Ok(code)
    }
}

impl Profile {
    /// From this many statements, a second copy of the code costs more than it saves.
    const LARGE: usize = 1500;

    fn add(&mut self, program: &Program, shapes: &Shapes, body: &[Statement], carried: usize) {
        for statement in body {
            let mut carried = carried;
            let mut access = |at: Address| {
                if !matches!(shapes.get(at.index), Shape::Uniform | Shape::Linear(1)) {
                    self.scattered.push(at.memory);
                }
            };
            match statement {
                Statement::If(_, body) if Statement::always_faults(body) => {
                    self.add(program, shapes, body, carried);
                    self.statements -= body.len();
                    continue;
                }
                Statement::Store(at, _) => access(*at),
                Statement::Let(value) => {
                    if let Expr::Load(at) = program[*value].expr {
                        access(at);
                    }
                }
                Statement::Loop { carried: own, .. } => {
                    let varying = own.iter().filter(|c| shapes.get(c.value) == Shape::Varying);
                    carried +=
                        varying.map(|c| program[c.value].ty.size().div_ceil(4)).sum::<usize>();
                }
                _ => {}
            }
            self.statements += 1;
            self.carried = self.carried.max(carried);
            self.add(program, shapes, statement.body(), carried);
        }
    }

    /// Several vectors hide latency and share the uniform work, as long as registers last.
    fn vectors(&self, target: &Target) -> usize {
        let registers = target.registers[1].count_ones() as usize;
        let fits = |vectors: usize| {
            vectors * self.carried * 3 / 2 <= registers
                && vectors * self.statements < 2 * Self::LARGE
                && vectors * self.private_bytes <= 1024
        };
        [4, 2].into_iter().find(|&vectors| fits(vectors)).unwrap_or(1)
    }
}
