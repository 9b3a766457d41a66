//! Finds neighbouring accesses, such as those to the channels of a pixel, that can be done as one.
//!
//! A bundle's loads happen at its first member and its stores at its last, so nothing between the
//! members may see the difference. Only one item's view matters: items that could see it race.

use kernite_ir::{
    Address, Binary, Divergence, Expr, Program, Scalar, Space, Statement, Value, Variability,
};

/// The greatest stride at which shuffling whole vectors beats a gather.
const LONGEST_STRIDE: i64 = 8;
/// What one lane moves at once, where lanes lie further apart than this.
pub(super) const ROW_BYTES: usize = 16;
/// Each access is compared with the bundles that it may still join, so there are only this many.
const MAX_OPEN: usize = 128;

/// Loads, or stores, at distinct offsets from one index, all within one span.
pub(crate) struct Bundle {
    pub base: Address,
    /// Of a member; all have its size.
    pub ty: Scalar,
    /// In scalars: the stride if the lanes are interleaved, and else a row.
    pub span: usize,
    pub is_interleaved: bool,
    /// Stores leave no gaps: they have a member for every offset.
    pub stores: bool,
    /// In the order of the statements.
    pub members: Vec<Member>,
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// The position of the statement in its body.
    pub position: usize,
    pub offset: i32,
    /// What is loaded or stored.
    pub value: Value,
}

impl Bundle {
    /// The bundles among the statements of `body` itself.
    pub fn all(program: &Program, divergence: &Divergence, body: &[Statement]) -> Vec<Self> {
        let (mut open, mut closed) = (Vec::<Self>::new(), Vec::new());
        for (position, statement) in body.iter().enumerate() {
            let (at, value, stores) = match *statement {
                Statement::Store(at, value, _) => (at, value, true),
                Statement::Let(value) if let Expr::Load(at) = program[value].expr => {
                    (at, value, false)
                }
                Statement::Let(value) if program[value].expr.is_pure() => continue,
                Statement::Note(_) => continue,
                _ => {
                    closed.append(&mut open);
                    continue;
                }
            };
            let (index, offset) = without_constant(program, at.index);
            let (base, own) = (Address { index, ..at }, program[value].ty);
            let ty = if own.size() < 4 { own } else { own.unsigned() };
            let shares_memory = |bundle: &Self| may_overlap(program, bundle.base, base);
            let is_alike = |bundle: &Self| bundle.base == base && bundle.ty == ty;
            closed.extend(open.extract_if(.., |bundle| {
                // Stores that wait must not be of this scalar, and nor must loads yet to join.
                let is_apart = is_alike(bundle) && bundle.has(offset) != bundle.stores;
                shares_memory(bundle) && (bundle.stores || stores) && !is_apart
            }));

            let row = ROW_BYTES / ty.size();
            let (span, is_interleaved) = match divergence.get(index) {
                Variability::Linear(stride @ 2..=LONGEST_STRIDE) if (stride as usize) < row => {
                    (stride as usize, true)
                }
                Variability::Uniform => continue,
                _ if divergence.may_count_up(index) || stores && ty.size() < 4 => continue,
                _ => (row, false),
            };
            if matches!(program[at.memory].space, Space::Private) {
                continue;
            }
            let fits = |bundle: &Self| {
                is_alike(bundle) && bundle.stores == stores && bundle.has_room_for(offset)
            };
            let own = open.iter().position(fits).unwrap_or_else(|| {
                closed.extend((open.len() == MAX_OPEN).then(|| open.remove(0)));
                open.push(Self { base, ty, span, is_interleaved, stores, members: Vec::new() });
                open.len() - 1
            });
            open[own].members.push(Member { position, offset, value });
            if stores && open[own].is_complete() {
                closed.extend(open.extract_if(.., |bundle| shares_memory(bundle)));
            }
        }
        closed.into_iter().chain(open).filter(Self::pays).collect()
    }

    fn pays(&self) -> bool {
        if self.stores { self.is_complete() } else { self.is_interleaved || self.members.len() > 1 }
    }

    fn is_complete(&self) -> bool {
        self.members.len() == self.span
    }

    /// The position of the statement at which all members happen.
    pub fn position(&self) -> usize {
        self.members[if self.stores { self.members.len() - 1 } else { 0 }].position
    }

    fn has(&self, offset: i32) -> bool {
        self.members.iter().any(|member| member.offset == offset)
    }

    fn has_room_for(&self, offset: i32) -> bool {
        let distance = |member: &Member| member.offset.abs_diff(offset) as usize;
        self.members.iter().all(|member| (1..self.span).contains(&distance(member)))
    }
}

fn may_overlap(program: &Program, a: Address, b: Address) -> bool {
    match (&program[a.memory].space, &program[b.memory].space) {
        (Space::Field(a), Space::Field(b)) => a == b,
        _ => a.memory == b.memory,
    }
}

/// Splits a small constant off an index, so that neighbouring accesses share one pointer. What
/// is left is close enough to a narrow integer not to have wrapped.
pub(super) fn without_constant(program: &Program, index: Value) -> (Value, i32) {
    const SMALL: i64 = 1 << 14;
    let (mut rest, mut total) = (index, 0i64);
    while let Expr::Binary(op, a, b) | Expr::Exact(op, a, b) = program[rest].expr {
        let sum = match (op, program.constant(b)) {
            (Binary::Add, Some(bits)) => total.wrapping_add(bits as i64),
            (Binary::Sub, Some(bits)) => total.wrapping_sub(bits as i64),
            _ => break,
        };
        if !(-SMALL..SMALL).contains(&sum) {
            break;
        }
        (rest, total) = (a, sum);
    }
    (rest, total as i32)
}
