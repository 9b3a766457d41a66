//! Emits machine instructions, and improves them on the way.
//!
//! A pure instruction is folded if it can be, is emitted once however often it is asked for, and
//! lands outside every loop that it does not depend on. Those that nothing uses are dropped at the
//! end, so callers may emit a form of a value that turns out to be needless.

use super::function::{Function, Kind};
use super::instruction::{Class, General, Instruction, Label, Lanewise, Op, Reg, Scope};
use super::location::{Location, Ramp};
use kernite_ir::{Compare, Scalar, evaluate};
use std::collections::HashMap;

type Key = (Op, [Reg; 4]);

struct OpenScope {
    scope: Scope,
    code: Vec<Instruction>,
    numbered: Vec<Key>,
}

pub(crate) struct Builder {
    scopes: Vec<OpenScope>,
    registers: Vec<Kind>,
    /// For each register, the scope that defines it, and its instruction if that is pure.
    origins: Vec<(usize, Option<Key>)>,
    numbered: HashMap<Key, Reg>,
    constants: HashMap<Location, Reg>,
    labels: u32,
}

fn padded(operands: &[Reg]) -> [Reg; 4] {
    let mut all = [Reg::NONE; 4];
    all[..operands.len()].copy_from_slice(operands);
    all
}

impl Builder {
    pub fn new() -> Self {
        Self {
            scopes: vec![OpenScope { scope: Scope::Plain, code: vec![], numbered: vec![] }],
            registers: vec![Kind::Fixed(Location::Nowhere), Kind::Fixed(Location::Frame)],
            origins: vec![(0, None); 2],
            numbered: HashMap::new(),
            constants: HashMap::new(),
            labels: 0,
        }
    }

    pub fn finish(mut self) -> Function {
        let mut code = self.scopes.swap_remove(0).code;
        let mut used: Vec<_> =
            self.registers.iter().map(|kind| !matches!(kind, Kind::Temporary(_))).collect();
        code.reverse();
        code.retain(|instruction| {
            let needed = used[instruction.result.index()];
            instruction.operands.iter().for_each(|operand| used[operand.index()] |= needed);
            needed
        });
        code.reverse();
        Function { code, registers: self.registers, labels: self.labels as usize }
    }

    pub fn open(&mut self, scope: Scope) {
        self.scopes.push(OpenScope { scope, code: vec![], numbered: vec![] });
        if scope != Scope::Plain {
            self.effect(Op::Open(scope), &[]);
        }
    }

    pub fn close(&mut self) {
        let OpenScope { scope, code, numbered } = self.scopes.pop().expect("a scope is open");
        for key in numbered {
            self.numbered.remove(&key);
        }
        let depth = self.depth();
        self.scopes[depth].code.extend(code);
        if scope != Scope::Plain {
            self.effect(Op::Close(scope), &[]);
        }
    }

    fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    fn register(&mut self, kind: Kind, depth: usize) -> Reg {
        self.registers.push(kind);
        self.origins.push((depth, None));
        Reg(self.registers.len() as u32 - 1)
    }

    /// A register that [`Self::assign`] writes to. Pure instructions may read it only where it
    /// keeps its value for the rest of the scope.
    pub fn variable(&mut self, class: Class) -> Reg {
        self.register(Kind::Variable(class), self.depth())
    }

    /// A variable that starts as `first`, and changes at the end of the loop about to be opened.
    pub fn loop_variable(&mut self, first: Reg) -> Reg {
        let variable = self.register(Kind::Variable(self.class(first)), self.depth() + 1);
        self.assign(variable, Op::Move, &[first]);
        variable
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn constant(&mut self, location: Location) -> Reg {
        if let Some(&known) = self.constants.get(&location) {
            return known;
        }
        let register = self.register(Kind::Fixed(location), 0);
        self.constants.insert(location, register);
        register
    }

    pub fn immediate(&mut self, bits: u64) -> Reg {
        self.constant(Location::Immediate(bits))
    }

    /// A constant vector of lanes that hold a `ty`.
    pub fn ramp(&mut self, ty: Scalar, first: u64, step: u64) -> Reg {
        let lane = if ty.size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let (size, first, step) = (lane.size() as u8, lane.wrap(first), lane.wrap(step));
        self.constant(Location::Constant(Ramp { size, first, step }))
    }

    pub fn splat(&mut self, ty: Scalar, bits: u64) -> Reg {
        self.ramp(ty, bits, 0)
    }

    /// The bits of a general register, or of every lane of a vector, if they are constant.
    pub fn known(&self, register: Reg) -> Option<u64> {
        match self.registers[register.index()] {
            Kind::Fixed(Location::Immediate(bits)) => Some(bits),
            Kind::Fixed(Location::Constant(Ramp { first, step: 0, .. })) => Some(first),
            _ => None,
        }
    }

    fn lane_size(&self, register: Reg) -> Option<u8> {
        match self.registers[register.index()] {
            Kind::Fixed(Location::Constant(ramp)) => Some(ramp.size),
            _ => None,
        }
    }

    /// The pure instruction that has made `register`.
    pub(super) fn origin(&self, register: Reg) -> Option<Key> {
        self.origins[register.index()].1
    }

    pub fn class(&self, register: Reg) -> Class {
        self.registers[register.index()].class()
    }

    fn result_class(&self, op: Op, first_operand: Reg) -> Class {
        use Op::*;
        match op {
            Move => self.class(first_operand),
            General(_) | CountOnes | LeadingZeros | TrailingZeros | Extend(_) | Offset(_)
            | Test(..) | Choose(..) | Load(..) | First | Compare(..) => Class::General,
            _ => Class::Vector,
        }
    }

    pub fn assign(&mut self, result: Reg, op: Op, operands: &[Reg]) {
        let depth = self.depth();
        self.scopes[depth].code.push(Instruction { op, result, operands: padded(operands) });
    }

    pub fn effect(&mut self, op: Op, operands: &[Reg]) {
        self.assign(Reg::NONE, op, operands);
    }

    /// Emits, right here, an instruction whose result depends on when it runs.
    pub fn read(&mut self, op: Op, operands: &[Reg]) -> Reg {
        let class = self.result_class(op, operands[0]);
        let result = self.register(Kind::Temporary(class), self.depth());
        self.assign(result, op, operands);
        result
    }

    /// Emits an instruction with an effect, which stays even if its general result is not used.
    pub fn keep(&mut self, op: Op, operands: &[Reg]) -> Reg {
        let result = self.variable(Class::General);
        self.assign(result, op, operands);
        result
    }

    /// The result of an instruction that depends on its operands alone and cannot trap.
    pub fn pure(&mut self, op: Op, operands: &[Reg]) -> Reg {
        let key = (op, padded(operands));
        if let Some(known) = self.fold(key).or_else(|| self.numbered.get(&key).copied()) {
            return known;
        }
        let needs = operands.iter().map(|operand| self.origins[operand.index()].0).max();
        let mut depth = self.depth();
        for inner in (needs.unwrap_or(0) + 1..self.scopes.len()).rev() {
            match self.scopes[inner].scope {
                Scope::Loop => depth = inner - 1,
                Scope::Cold => break,
                Scope::Plain => {}
            }
        }
        let result = self.register(Kind::Temporary(self.result_class(op, operands[0])), depth);
        self.origins[result.index()].1 = Some(key);
        self.scopes[depth].code.push(Instruction { op, result, operands: key.1 });
        self.scopes[depth].numbered.push(key);
        self.numbered.insert(key, result);
        result
    }

    fn fold(&mut self, (op, [a, b, ..]): Key) -> Option<Reg> {
        use General::*;
        let bits = match (op, self.known(a), self.known(b)) {
            (Op::Extend(ty), ..) if ty.size() == 8 => return Some(a),
            (Op::ShiftLeft(_, 0) | Op::ShiftRight(_, 0), ..)
            | (Op::Offset(_), _, Some(0))
            | (Op::General(Add | Sub | Or | Xor | Shl | Shr { .. }), _, Some(0)) => return Some(a),
            (Op::Lanewise(Lanewise::Add, ty), _, Some(0)) if ty.is_integer() => return Some(a),
            (Op::Lanewise(Lanewise::Add, ty), Some(0), _) if ty.is_integer() => return Some(b),
            (Op::Lanewise(Lanewise::MulHalves, _), _, Some(0)) => return Some(b),
            (Op::ShiftRight(ty @ Scalar::U64, by), Some(bits), _)
                if self.lane_size(a) == Some(8) =>
            {
                return Some(self.splat(ty, bits >> by));
            }
            (Op::Broadcast(ty), Some(bits), _) => return Some(self.splat(ty, bits)),
            (Op::Extend(ty), Some(a), _) => ty.wrap(a),
            (Op::General(Add), Some(a), Some(b)) => a.wrapping_add(b),
            (Op::General(Sub), Some(a), Some(b)) => a.wrapping_sub(b),
            (Op::General(And), Some(a), Some(b)) => a & b,
            (Op::General(Xor), Some(a), Some(b)) => a ^ b,
            (Op::General(Shl), Some(a), Some(b)) => a << b,
            (Op::General(Shr { signed: false }), Some(a), Some(b)) => a >> b,
            (Op::Test(op, ty), Some(a), Some(b)) => evaluate::compare(op, ty, a, b).into(),
            _ => return None,
        };
        Some(self.immediate(bits))
    }

    pub fn general(&mut self, op: General, a: Reg, b: Reg) -> Reg {
        self.pure(Op::General(op), &[a, b])
    }

    /// `a op bits`, in general registers.
    pub fn general_by(&mut self, op: General, a: Reg, bits: u64) -> Reg {
        let b = self.immediate(bits);
        self.general(op, a, b)
    }

    pub fn lanewise(&mut self, op: Lanewise, ty: Scalar, a: Reg, b: Reg) -> Reg {
        self.pure(Op::Lanewise(op, ty), &[a, b])
    }

    /// `a op bits`, in every lane.
    pub fn lanewise_by(&mut self, op: Lanewise, ty: Scalar, a: Reg, bits: u64) -> Reg {
        let b = self.splat(ty, bits);
        self.lanewise(op, ty, a, b)
    }

    /// The comparison that tells whether a general register is non-zero.
    fn condition(&mut self, register: Reg) -> (Compare, Scalar, Reg, Reg) {
        match self.origin(register) {
            Some((Op::Test(op, ty), [a, b, ..])) => (op, ty, a, b),
            _ => (Compare::Ne, Scalar::U64, register, self.immediate(0)),
        }
    }

    /// `x` if a general register is non-zero, else `y`.
    pub fn choose(&mut self, register: Reg, x: Reg, y: Reg) -> Reg {
        let (op, ty, a, b) = self.condition(register);
        self.pure(Op::Choose(op, ty), &[a, b, x, y])
    }

    /// Jumps if a general register is non-zero, or, unless `set`, if it is zero.
    pub fn branch_if(&mut self, register: Reg, set: bool, label: Label) {
        let (op, ty, a, b) = self.condition(register);
        let (op, operands) = match op {
            _ if set => (op, [a, b]),
            Compare::Eq => (Compare::Ne, [a, b]),
            Compare::Ne => (Compare::Eq, [a, b]),
            Compare::Lt => (Compare::Le, [b, a]),
            Compare::Le => (Compare::Lt, [b, a]),
        };
        self.effect(Op::Branch(op, ty, label), &operands);
    }
}
