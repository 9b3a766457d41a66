//! Makes a fault of an update that several items make to one place, such as `*sum += x[i]`.
//!
//! *Peers* are items that differ in one respect. If peers agree on the place and on every branch
//! on the way, an item faults as soon as it has a peer. If they agree on the place alone, the store
//! becomes a compare-exchange, and faults if another item's update would be lost.

use crate::analysis::{Enclosing, Update, updates};
use crate::rewrite::{Copier, Pass};
use crate::{
    Address, Atomic, Binary, Compare, Expr, Id, Input, Location, Message, Program, Scalar, Space,
    Statement, Uniformity, Usage, Value,
};
use std::collections::HashMap;
use std::sync::Arc;

/// The most kinds of peers that are analysed, which keeps the pass linear.
const MAX_ANALYSES: usize = 16;

pub(crate) fn catch_lost_updates(program: &Program) -> Program {
    let (usage, mut analyses, mut checks) = (Usage::of(program), HashMap::new(), HashMap::new());
    let dimensions = program.dimensions();
    for update in updates(program) {
        let mut check = Check { old: update.old, peers: Vec::new(), exchanges: false };
        for peers in Peers::candidates(program, update.at) {
            if analyses.len() == MAX_ANALYSES && !analyses.contains_key(&peers) {
                continue;
            }
            let among = analyses.entry(peers).or_insert_with(|| peers.analyse(program, &usage));
            if !collides(&update, among) || !peers.are_well_defined(program, among) {
                continue;
            }
            if update.path.iter().all(|&enclosing| is_entered_alike(enclosing, among)) {
                check.peers.push(peers);
            } else if peers.are_likely(program, &dimensions)
                && !peers.are_told_apart(program, &update, among)
            {
                check.exchanges |= program[update.old].ty.size() >= 4 && update.is_undisturbed;
            }
        }
        if check.exchanges || !check.peers.is_empty() {
            checks.insert(std::ptr::from_ref(update.store), check);
        }
    }
    Copier::new(program).run(&mut Checks(checks))
}

/// Whether an update is lost if two of the peers make it at once.
fn collides(update: &Update, among: &Uniformity) -> bool {
    among.is_uniform(update.at.index)
        && (update.accumulates || update.operands.iter().any(|&operand| !among.is_uniform(operand)))
}

fn is_entered_alike(enclosing: Enclosing, among: &Uniformity) -> bool {
    match enclosing {
        Enclosing::If(test) => among.is_uniform(test),
        Enclosing::Block(label) => !among.is_divergent(label),
        Enclosing::Routine => false,
    }
}

/// Items that differ in one dimension only.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Peers {
    /// Anywhere in the range.
    Range(u8),
    /// In one group.
    Group(u8),
    /// At the same place in their groups.
    Across(u8),
    /// With the same value of something like `id / n` or `id % n`.
    Bucket(u8, Value),
}

impl Peers {
    /// The kinds that could meet at `at`.
    fn candidates(program: &Program, at: Address) -> Vec<Self> {
        let is_field = matches!(program[at.memory].space, Space::Field(_));
        let kinds: &[fn(u8) -> Self] = match (program.uses_groups, is_field) {
            (false, _) => &[Self::Range],
            (true, true) => &[Self::Group, Self::Across],
            (true, false) => &[Self::Group],
        };
        let mut all: Vec<_> = kinds.iter().flat_map(|kind| (0..3).map(kind)).collect();
        if is_field {
            buckets(program, at.index, 4, &mut all);
        }
        all
    }

    fn analyse(self, program: &Program, usage: &Usage) -> Uniformity {
        let (Self::Range(dim) | Self::Group(dim) | Self::Across(dim) | Self::Bucket(dim, _)) = self;
        let shared = if let Self::Bucket(_, value) = self { Some(value) } else { None };
        Uniformity::sharing(program, shared.as_slice(), |expr| match expr {
            Expr::Id(Id::Global(along)) => along == dim,
            Expr::Id(Id::Local(along)) => along == dim && !matches!(self, Self::Across(_)),
            Expr::Id(Id::Group(along)) => along == dim && !matches!(self, Self::Group(_)),
            Expr::Collective(..) => !matches!(self, Self::Group(_)),
            Expr::Load(at) => usage.access(at.memory).written,
            _ => false,
        })
    }

    /// Whether such peers are likely enough to pay for an exchange. A guard is what keeps an index
    /// such as `id % len` from wrapping round, so that one is left alone.
    fn are_likely(self, program: &Program, dimensions: &[bool; 3]) -> bool {
        match self {
            Self::Range(dim) | Self::Group(dim) | Self::Across(dim) => dimensions[usize::from(dim)],
            Self::Bucket(_, bucket) => {
                matches!(program[bucket].expr, Expr::Binary(Binary::Div | Binary::Shr, ..))
            }
        }
    }

    /// Whether a condition on the way seems to pick one of the peers, as `lane == 0` does.
    fn are_told_apart(self, program: &Program, update: &Update, among: &Uniformity) -> bool {
        let picks = |position, other| {
            !among.is_uniform(position)
                && among.is_uniform(other)
                && self.is_position(program, position, 4)
        };
        update.equal.iter().any(|&[a, b]| picks(a, b) || picks(b, a))
    }

    /// Whether `value` seems to number the peers.
    fn is_position(self, program: &Program, value: Value, depth: u8) -> bool {
        let inner = |value| depth > 0 && self.is_position(program, value, depth - 1);
        match program[value].expr {
            Expr::Id(id) => id != Id::Pass,
            Expr::Cast(a) => inner(a),
            Expr::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b) => inner(a) || inner(b),
            Expr::Binary(Binary::Rem | Binary::And, a, _) => {
                matches!(self, Self::Bucket(..)) && inner(a)
            }
            _ => false,
        }
    }

    /// Whether the items of a bucket agree on its size.
    fn are_well_defined(self, program: &Program, among: &Uniformity) -> bool {
        let Self::Bucket(_, bucket) = self else { return true };
        matches!(program[bucket].expr, Expr::Binary(_, _, by) if among.is_uniform(by))
    }

    /// Emits a test that holds only of items that have a peer, and of one of any two.
    fn exist(self, copy: &mut Copier) -> Value {
        let count = match self {
            Self::Range(dim) => Input::GlobalSize(dim),
            Self::Group(dim) => Input::GroupSize(dim),
            Self::Across(dim) => Input::GroupCount(dim),
            Self::Bucket(_, bucket) => {
                let Expr::Binary(op, id, by) = copy.source[bucket].expr else {
                    unreachable!("see `buckets`")
                };
                let [bucket, id, by] = [bucket, id, by].map(|value| copy.value(value));
                let first = match op {
                    Binary::Div => copy.builder.binary(Binary::Mul, bucket, by),
                    Binary::Shr => copy.builder.binary(Binary::Shl, bucket, by),
                    _ => bucket,
                };
                return copy.builder.compare(Compare::Lt, first, id);
            }
        };
        let count = copy.builder.input(count);
        copy.builder.compare_with(Compare::Ne, count, 1)
    }
}

/// Finds the operations in `index` that give several global ids one result.
fn buckets(program: &Program, index: Value, depth: u8, found: &mut Vec<Peers>) {
    let uncast = |value: Value| match program[value].expr {
        Expr::Cast(inner) if program[value].ty.is_integer() => program[inner].expr,
        expr => expr,
    };
    let (ty, expr) = (program[index].ty, program[index].expr);
    if let Expr::Binary(op, id, _) = expr
        && let Expr::Id(Id::Global(dim)) = uncast(id)
        && (matches!(op, Binary::Div | Binary::Rem)
            || matches!(op, Binary::Shr | Binary::And | Binary::Min) && !ty.is_signed())
    {
        found.push(Peers::Bucket(dim, index));
    } else if depth > 0 && expr.is_pure() {
        expr.operands(|operand| buckets(program, operand, depth - 1, found));
    }
}

struct Check {
    old: Value,
    /// The peers that are sure to lose an update.
    peers: Vec<Peers>,
    /// Whether others might.
    exchanges: bool,
}

struct Checks(HashMap<*const Statement, Check>);

impl Pass for Checks {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let (Some(check), &Statement::Store(at, new, _)) =
            (self.0.get(&std::ptr::from_ref(statement)), statement)
        else {
            return copy.statement(self, statement);
        };
        let has_peer =
            check.peers.iter().fold(copy.builder.constant(Scalar::Bool, 0), |any, peers| {
                let exist = peers.exist(copy);
                copy.builder.binary(Binary::Or, any, exist)
            });
        fault_if(copy, has_peer, check.old);
        if !check.exchanges {
            return copy.statement(self, statement);
        }
        let bits = copy.source[new].ty.unsigned();
        let [old, new] = [check.old, new].map(|value| copy.value(value));
        let (at, b) = (Address { index: copy.value(at.index), ..at }, &mut copy.builder);
        let [old, new] = [old, new].map(|value| b.reinterpret(value, bits));
        let seen = b.emit(bits, Expr::Atomic(Atomic::CompareExchange(old), at, new));
        let lost = b.compare(Compare::Ne, seen, old);
        fault_if(copy, lost, check.old);
    }
}

fn fault_if(copy: &mut Copier, test: Value, load: Value) {
    let (load, b) = (&copy.source[load], &mut copy.builder);
    if b.program().constant(test) == Some(0) {
        return;
    }
    let name = load.expr.address().map_or("", |at| &copy.source[at.memory].name);
    let cause = format!(
        "data race on `{}`: several work-items update one place, and lose each other's updates; \
         use an `atomic` function such as `atomic::add`, or reduce with `group_sum` first",
        if name.is_empty() { "group memory" } else { name }
    );
    let location = load.location.unwrap_or(Location { file: "", line: 0 });
    let message = b.message(Message::new(location, 0, Arc::new(move |_| cause.clone())));
    b.begin_if(test);
    b.fault(message, Vec::new());
    b.end_if();
}
