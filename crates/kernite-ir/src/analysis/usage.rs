//! What a program touches, and what it needs of a device.

use crate::{Atomic, Binary, Expr, MemoryId, Party, Program, Scalar, Space, Statement, Unary};

/// How a program uses a memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// Whether some item may load from it.
    pub read: bool,
    /// Whether some item may store to it.
    pub written: bool,
}

impl Access {
    /// Whether the memory is used at all.
    pub fn is_used(self) -> bool {
        self.read || self.written
    }
}

/// A summary of a program's statements.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The use of each of [`Program::memories`].
    pub memories: Vec<Access>,
    /// The use as memory of each of [`Program::fields`].
    pub fields: Vec<Access>,
    /// Whether any value is an `f64`.
    pub f64: bool,
    /// Whether it has a fused product, a remainder or a transcendental function of `f64`s.
    pub f64_functions: bool,
    /// Whether any value is an `f32`.
    pub f32: bool,
    /// Whether it divides `f32`s or takes their square roots.
    pub f32_division: bool,
    /// Whether it has atomic accesses.
    pub atomics: bool,
    /// Whether it has atomic accesses of 64 bits.
    pub atomics_64: bool,
    /// Whether it has barriers or collectives.
    pub barriers: bool,
    /// Whether only a warp meets at some of those.
    pub warps: bool,
    /// Whether it has collectives.
    pub collectives: bool,
    /// Whether it has loops.
    pub loops: bool,
    /// Whether it can fault, other than at a barrier.
    pub faults: bool,
    /// Whether it prints.
    pub prints: bool,
    /// The bytes of private memory of one item.
    pub private_bytes: usize,
}

impl Usage {
    /// Summarises `program`.
    pub fn of(program: &Program) -> Self {
        let mut usage = Self {
            memories: vec![Access::default(); program.memories.len()],
            fields: vec![Access::default(); program.fields.len()],
            ..Self::default()
        };
        Statement::walk(&program.body, &mut |statement| usage.add(program, statement));
        for (memory, &access) in program.memories.iter().zip(&usage.memories) {
            match memory.space {
                Space::Field(field) => {
                    usage.fields[field].read |= access.read;
                    usage.fields[field].written |= access.written;
                }
                Space::Private if access.is_used() => {
                    usage.private_bytes = usage.private_bytes.saturating_add(memory.element.size());
                }
                _ => {}
            }
        }
        usage
    }

    /// The use of `memory`.
    pub fn access(&self, memory: MemoryId) -> Access {
        self.memories[memory.index()]
    }

    fn add(&mut self, program: &Program, statement: &Statement) {
        statement.operands(program, |value| self.add_type(program[value].ty));
        self.barriers |= program.is_barrier(statement);
        self.warps |= program.party(statement) == Some(Party::Warp);
        match *statement {
            Statement::Store(at, _, _) => self.memories[at.memory.index()].written = true,
            Statement::Loop { .. } => self.loops = true,
            Statement::Fault(..) => self.faults = true,
            Statement::Print(..) => self.prints = true,
            Statement::Let(value) => {
                let ty = program[value].ty;
                self.add_type(ty);
                self.f64_functions |= ty == Scalar::F64
                    && matches!(
                        program[value].expr,
                        Expr::MulAdd(..)
                            | Expr::Unary(Unary::Math(_), _)
                            | Expr::Binary(
                                Binary::Rem | Binary::Pow | Binary::Atan2 | Binary::Hypot,
                                ..
                            )
                    );
                match program[value].expr {
                    Expr::Load(at) => self.memories[at.memory.index()].read = true,
                    Expr::Atomic(op, at, _) => {
                        let access = &mut self.memories[at.memory.index()];
                        access.read = true;
                        access.written |= op != Atomic::Load;
                        self.atomics = true;
                        self.atomics_64 |= ty.size() == 8;
                    }
                    Expr::Collective(..) => self.collectives = true,
                    Expr::Binary(Binary::Div | Binary::Rem, ..) | Expr::Unary(Unary::Sqrt, _) => {
                        self.f32_division |= ty == Scalar::F32;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn add_type(&mut self, ty: Scalar) {
        self.f32 |= ty == Scalar::F32;
        self.f64 |= ty == Scalar::F64;
    }
}
