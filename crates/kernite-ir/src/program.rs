//! A translated kernel: what one work-item does.
//!
//! Aggregates are taken apart, so every value is one [`Scalar`]. Each value is defined once and is
//! visible to the statements after its definition, nested ones included, apart from routines.
//! Control flow is structured: a jump leaves an enclosing block and gives it its results.

use crate::{
    Address, Binary, Coarsening, Collective, Definition, Expr, Extra, Field, FieldKind, Input,
    Label, Location, Memory, MemoryId, Message, MessageId, Party, Scalar, Space, Value, evaluate,
    formulas,
};
use std::collections::BTreeSet;

/// A kernel's body and the tables that it refers to. Passes keep the positions in `fields`,
/// `inputs`, `memories` and `messages`, so one [`crate::Launch`] serves every variant.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The kernel's name.
    pub name: String,
    /// Whether floats may trade Rust's arithmetic for speed.
    pub fast_math: bool,
    /// Whether a device may fuse a product into a sum, flush subnormals, and divide and take roots
    /// within OpenCL's bounds. `fast_math` allows all that anyway.
    pub relaxed_math: bool,
    /// Whether the body as written asks about its group, so that the range must give one.
    pub uses_groups: bool,
    /// Whether it asks about its warp too, so that the group must be of whole ones.
    pub uses_warps: bool,
    /// The kernel's fields in order, those of nested arguments in their place.
    pub fields: Vec<Field>,
    /// What the last of `fields` are, which lowerings add after the kernel's own.
    pub extras: Vec<Extra>,
    /// Set if each thread runs several work-items. Ids then count threads, and inputs still items.
    pub coarsening: Option<Coarsening>,
    /// The numbers that the host supplies to a launch.
    pub inputs: Vec<Input>,
    /// The inputs whose canonical bits are known. A builder makes constants of them.
    pub fixed: Vec<(Input, u64)>,
    /// Everything that can be addressed; [`crate::Usage`] tells which entries are in use.
    pub memories: Vec<Memory>,
    /// The texts of faults and of `println!`.
    pub messages: Vec<Message>,
    /// The definition of each value. Some may no longer occur in `body`.
    pub values: Vec<Definition>,
    /// The number of labels.
    pub labels: usize,
    /// The statements. An item that reaches their end is done.
    pub body: Vec<Statement>,
}

impl std::ops::Index<Value> for Program {
    type Output = Definition;

    fn index(&self, value: Value) -> &Definition {
        &self.values[value.index()]
    }
}

impl std::ops::Index<MemoryId> for Program {
    type Output = Memory;

    fn index(&self, memory: MemoryId) -> &Memory {
        &self.memories[memory.index()]
    }
}

impl Program {
    /// Whether floats must have Rust's own bits.
    pub fn has_strict_math(&self) -> bool {
        !self.fast_math && !self.relaxed_math
    }

    /// The canonical bits of `value`, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].expr {
            Expr::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The canonical bits of `input`, if they are the same in every launch of this program.
    pub fn fixed(&self, input: Input) -> Option<u64> {
        self.fixed.iter().find(|(known, _)| *known == input).map(|(_, bits)| *bits)
    }

    /// Whether `value` may be evaluated anywhere: it is pure, and no division that needs a check.
    pub fn is_total(&self, value: Value) -> bool {
        let Definition { ty, expr, .. } = self[value];
        match expr {
            Expr::Binary(Binary::Div | Binary::Rem, _, by) if ty.is_integer() => {
                self.constant(by).is_some_and(|by| ty.integer(by) > 0)
            }
            _ => expr.is_pure(),
        }
    }

    /// The bits of the factor that can replace a division by the float `divisor`: exactly, if that
    /// is a constant power of two.
    pub fn reciprocal(&self, divisor: Value) -> Option<u64> {
        let (ty, divisor) = (self[divisor].ty, self.constant(divisor)?);
        let factor = evaluate::binary(Binary::Div, ty, formulas::bits(ty, 1.0), divisor);
        let is_power = ty.float(divisor).to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        let is_moderate = (1e-30..1e30).contains(&ty.float(factor).abs());
        (is_moderate && (is_power || self.fast_math)).then_some(factor)
    }

    /// Roughly how many instructions the code for `value` has.
    pub(crate) fn weight(&self, value: Value) -> usize {
        use crate::{Binary::*, Math::*, Unary};
        let Definition { ty, expr, .. } = self[value];
        let in_f32 = match expr {
            _ if !ty.is_float() => return 1,
            Expr::Unary(Unary::Math(Sin | Cos | Tan), _) | Expr::Binary(Pow | Atan2 | Rem, ..) => {
                30
            }
            Expr::Unary(Unary::Math(_) | Unary::Sqrt, _) | Expr::Binary(Div | Hypot, ..) => 8,
            _ => return 1,
        };
        if ty == Scalar::F64 { 3 * in_f32 } else { in_f32 }
    }

    /// What the field at this position is, unless it is the kernel's own.
    pub fn extra(&self, field: usize) -> Option<Extra> {
        field.checked_sub(self.fields.len() - self.extras.len()).map(|extra| self.extras[extra])
    }

    /// Whether a kernel may store to `memory`.
    pub fn is_writable(&self, memory: MemoryId) -> bool {
        match self[memory].space {
            Space::Field(field) => self.fields[field].kind == FieldKind::Exclusive,
            Space::Constant(_) => false,
            Space::Private | Space::Group(_) => true,
        }
    }

    /// The place that `statement` reads or writes, and the type of the scalar there.
    pub fn access(&self, statement: &Statement) -> Option<(Address, Scalar)> {
        match *statement {
            Statement::Store(at, value, _) => Some((at, self[value].ty)),
            Statement::Let(value) => Some((self[value].expr.address()?, self[value].ty)),
            _ => None,
        }
    }

    /// Where the user wrote what `statement` computes, stores or reports.
    pub fn location(&self, statement: &Statement) -> Option<Location> {
        match *statement {
            Statement::Let(value) => self[value].location,
            Statement::Store(.., location) => location,
            Statement::Fault(message, _) | Statement::Print(message, _) => {
                Some(self.messages[message.index()].location)
            }
            _ => None,
        }
    }

    /// How many statements use each value.
    pub fn uses(&self) -> Vec<u32> {
        let mut uses = vec![0; self.values.len()];
        Statement::walk(&self.body, &mut |statement| {
            statement.operands(self, |value| uses[value.index()] += 1);
        });
        uses
    }

    /// Whether `statement` waits for other items.
    pub fn is_barrier(&self, statement: &Statement) -> bool {
        self.party(statement).is_some()
    }

    /// The items that `statement` waits for.
    pub fn party(&self, statement: &Statement) -> Option<Party> {
        match *statement {
            Statement::Let(value) => match self[value].expr {
                Expr::Collective(Collective::Warp(_), ..) => Some(Party::Warp),
                Expr::Collective(..) => Some(Party::Group),
                _ => None,
            },
            Statement::Barrier(_) => Some(Party::Group),
            Statement::WarpBarrier(_) => Some(Party::Warp),
            _ => None,
        }
    }

    /// The results of each block, by its label's index.
    pub fn block_results(&self) -> Vec<&[Value]> {
        let mut all = vec![&[][..]; self.labels];
        Statement::walk(&self.body, &mut |statement| {
            if let Statement::Block { label, results, .. } = statement {
                all[label.index()] = results;
            }
        });
        all
    }

    /// Every entry of `memories`, with its handle.
    pub fn each_memory(&self) -> impl Iterator<Item = (MemoryId, &Memory)> {
        (0..).map(MemoryId).zip(&self.memories)
    }
}

/// One step of a work-item.
///
/// The bodies of `If` and `Block` never run off their end: they finish with a `Jump`, a `Fault`, a
/// `Loop`, or a `Block` that no jump leaves. So `if c { a } else { b }` is
/// `Block(l) { If(c) { a; Jump(l) }; b; Jump(l) }`, and a bounds check is `If(outside) { Fault }`.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Evaluates the value's expression.
    Let(Value),
    /// Writes a value to memory, for this place in the user's source.
    Store(Address, Value, Option<Location>),
    /// Runs the body if the condition holds; the statements after it run if it does not.
    If(Value, Vec<Statement>),
    /// Runs the body; a jump to the label continues after the block.
    Block {
        /// What jumps call it.
        label: Label,
        /// Defined by the jump's arguments; visible after the block.
        results: Vec<Value>,
        /// The statements.
        body: Vec<Statement>,
    },
    /// Repeats the body until a jump or a fault leaves it.
    Loop {
        /// The values that are carried from one round to the next; visible in the body.
        carried: Vec<Carried>,
        /// The statements. Their end is reachable.
        body: Vec<Statement>,
    },
    /// Leaves the enclosing block of this label, with its results.
    Jump(Label, Vec<Value>),
    /// Fails the launch, with the message's arguments. In a coarse program one more follows: the
    /// item's global id in the dimension that is dealt out.
    Fault(MessageId, Vec<Value>),
    /// Prints a message, with its arguments.
    Print(MessageId, Vec<Value>),
    /// Waits for the group and orders its accesses. If the group's items do not all arrive at this
    /// same statement, the launch fails with the message.
    Barrier(MessageId),
    /// The same for the item's warp alone.
    WarpBarrier(MessageId),
    /// Defines code that several places share, and does nothing itself. It stands in the program's
    /// own body, ahead of its calls. It sees no value from outside, has no barrier, and returns by
    /// running off its end. Arguments and results pass through private memory.
    Routine(Label, Vec<Statement>),
    /// Runs the routine of this label.
    Call(Label),
    /// Tells a reader that the named function starts here.
    Note(&'static str),
}

/// A parameter of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    /// The parameter.
    pub value: Value,
    /// What it is in the first round.
    pub first: Value,
    /// What it is in the next round; all parameters change at once, at the end of the body.
    pub next: Value,
}

impl Statement {
    /// The statements nested directly in this one.
    pub fn body(&self) -> &[Statement] {
        match self {
            Self::If(_, body)
            | Self::Block { body, .. }
            | Self::Loop { body, .. }
            | Self::Routine(_, body) => body,
            _ => &[],
        }
    }

    /// The values that it makes visible to the statements after it.
    pub fn defined(&self) -> &[Value] {
        match self {
            Self::Let(value) => std::slice::from_ref(value),
            Self::Block { results, .. } => results,
            _ => &[],
        }
    }

    /// The blocks around this statement that it may jump to.
    pub fn exits(&self) -> BTreeSet<Label> {
        let (mut exits, mut own) = (BTreeSet::new(), BTreeSet::new());
        Self::walk(std::slice::from_ref(self), &mut |statement| match *statement {
            Self::Block { label, .. } => _ = own.insert(label),
            Self::Jump(label, _) if !own.contains(&label) => _ = exits.insert(label),
            _ => {}
        });
        exits
    }

    /// Calls `f` with each value that this statement uses, apart from those in its body.
    pub fn operands(&self, program: &Program, mut f: impl FnMut(Value)) {
        match self {
            Self::Let(value) => program[*value].expr.operands(f),
            Self::Store(at, value, _) => [at.index, *value].into_iter().for_each(f),
            Self::If(test, _) => f(*test),
            Self::Loop { carried, .. } => {
                carried.iter().flat_map(|c| [c.first, c.next]).for_each(f)
            }
            Self::Jump(_, arguments) | Self::Fault(_, arguments) | Self::Print(_, arguments) => {
                arguments.iter().copied().for_each(f);
            }
            Self::Block { .. }
            | Self::Barrier(_)
            | Self::WarpBarrier(_)
            | Self::Routine(..)
            | Self::Call(_)
            | Self::Note(_) => {}
        }
    }

    /// Calls `f` with each statement of `body`, at any depth, outer ones first.
    pub fn walk<'a>(body: &'a [Statement], f: &mut impl FnMut(&'a Statement)) {
        for statement in body {
            f(statement);
            Self::walk(statement.body(), f);
        }
    }

    /// Whether `test` holds of a statement of `body`, at any depth.
    pub fn any(body: &[Statement], test: &impl Fn(&Statement) -> bool) -> bool {
        body.iter().any(|s| test(s) || Self::any(s.body(), test))
    }

    /// Whether `test` holds of this statement or of one inside it.
    pub fn contains(&self, test: &impl Fn(&Statement) -> bool) -> bool {
        Self::any(std::slice::from_ref(self), test)
    }

    /// Whether every item that enters `body`, that of an `If`, faults in it.
    pub fn always_faults(body: &[Statement]) -> bool {
        let plain = |s: &Self| matches!(s, Self::Let(_) | Self::Note(_));
        matches!(body, [rest @ .., Self::Fault(..)] if rest.iter().all(plain))
    }
}
