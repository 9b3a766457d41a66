//! Gives each thread of a GPU several work-items.
//!
//! They run `together` where they go the same way. A condition on their ids alone, such as the test
//! for the edge of an image, is a *guard*: a thread finds at its start whether its items agree on all
//! guards, and if not runs them one after the other.

mod choices;
mod together;

pub(crate) use choices::coarsenings;

use crate::rewrite::{Copier, Pass};
use crate::{Address, MemoryId, Space, Statement, Usage, Value};
use crate::{Binary, Builder, Coarsening, Compare, Expr, Extra, Id, Input, Label, Program, Scalar};
use choices::Guards;
use std::collections::BTreeMap;
use together::Together;

/// The threads in a group of a serial program, which combines their atomic updates.
const SERIAL_GROUPS: [[u64; 3]; 2] = [[256, 1, 1], [32, 8, 1]];

/// `program` as one of its [`coarsenings`].
pub(crate) fn coarsen(program: &Program, how: Coarsening) -> Program {
    let sizes = (0..3).map(Input::GroupSize).zip(SERIAL_GROUPS[how.dim.min(1)]);
    let fixed = program.fixed.iter().copied().chain(sizes.filter(|_| how.is_serial));
    let mut copy = Copier::fixing(program, fixed.collect());
    copy.builder.program_mut().coarsening = Some(how);
    let (dealer, done) = (Dealer::new(&mut copy.builder, how), copy.builder.begin_block());
    if how.is_serial {
        for dim in (0..3).filter(|&dim| usize::from(dim) != how.dim) {
            let b = &mut copy.builder;
            let (id, size) = (b.id(Id::Global(dim)), b.input(Input::GlobalSize(dim)));
            let outside = b.compare(Compare::Le, size, id);
            b.jump_if(outside, done);
        }
        dealer.in_turn(&mut copy, done);
    } else {
        let guards = Guards::of(program, how);
        let numbers = Vec::from_iter(
            (0..how.factor).map(|item| copy.builder.constant(Scalar::I32, item as u64)),
        );
        let mut items =
            Vec::from_iter(numbers.iter().map(|&number| dealer.item(&mut copy, number)));
        let usage = Usage::of(program);
        for (id, memory) in program.each_memory() {
            if matches!(memory.space, Space::Private) && usage.access(id).is_used() {
                for item in &mut items[1..] {
                    item.own.memories.insert(id, copy.builder.memory(memory.clone()));
                }
            }
        }
        let mut apart = guards.disagree(&mut copy, &mut items);
        if how.is_ragged {
            let is_short = dealer.is_outside(&mut copy.builder, numbers[how.factor - 1]);
            apart = copy.builder.binary(Binary::Or, apart, is_short);
        }
        copy.builder.begin_if(apart);
        dealer.in_turn(&mut copy, done);
        copy.builder.end_if();
        Together::new(&mut copy, guards.uniformity, items).body(&program.body);
    }
    copy.builder.leave(done);
    copy.builder.finish()
}

/// A lowered program whose groups have fewer threads, or the same if its items would have to take
/// turns across a barrier.
pub(crate) fn fold_group(program: &Program, how: Coarsening) -> Program {
    match Guards::of(program, how).leave_apart(|statement| program.is_barrier(statement), program) {
        true => program.clone(),
        false => coarsen(program, how),
    }
}

/// One item of a thread.
struct Item {
    /// What the source's values are in it.
    values: Vec<Option<Value>>,
    own: Own,
}

/// What tells an item from the others of its thread.
struct Own {
    /// Its global id in the dimension that is dealt out.
    id: Value,
    /// Its copy of each private memory, if it shares its time with other items.
    memories: BTreeMap<MemoryId, MemoryId>,
}

impl Item {
    /// Copies statements for this item.
    fn run(&mut self, copy: &mut Copier, body: &[Statement]) {
        copy.with_values(&mut self.values, |copy| copy.body(&mut self.own, body));
    }
}

impl Pass for Own {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let access = copy.source.access(statement);
        let own = access.and_then(|(at, ty)| {
            let memory = *self.memories.get(&at.memory)?;
            Some((Address { memory, index: copy.value(at.index) }, ty))
        });
        match (statement, own) {
            (Statement::Fault(message, arguments), _) => {
                let mut arguments = copy.values(arguments.iter().copied());
                arguments.push(self.id);
                copy.builder.fault(*message, arguments);
            }
            (&Statement::Let(value), Some((at, ty))) => {
                let loaded = copy.builder.emit(ty, Expr::Load(at));
                copy.bind(value, loaded);
            }
            (&Statement::Store(_, value, _), Some((at, _))) => {
                let value = copy.value(value);
                copy.builder.store(at, value);
            }
            _ => copy.statement(self, statement),
        }
    }
}

/// Works out the ids of a thread's items, as `I32`s.
struct Dealer {
    how: Coarsening,
    factor: Value,
    /// The id of the first item, in its group if there is one, and the distance to the next.
    first: Value,
    spacing: Value,
    /// The global id at which the group starts.
    origin: Value,
}

impl Dealer {
    fn new(b: &mut Builder, how: Coarsening) -> Self {
        let dim = how.dim as u8;
        let factor = match how.is_serial {
            true => b.extra_input(Extra::Factor, "factor"),
            false => b.constant(Scalar::U32, how.factor as u64),
        };
        let thread = b.id(if how.uses_groups { Id::Local(dim) } else { Id::Global(dim) });
        let [factor, thread] = [factor, thread].map(|wide| b.cast(wide, Scalar::I32));
        let [mut spacing, mut origin] =
            [how.spacing() as u64, 0].map(|n| b.constant(Scalar::I32, n));
        let lane = b.binary_with(Binary::And, thread, how.spacing() as u64 - 1);
        let start = b.exact(Binary::Sub, thread, lane);
        let start = b.exact(Binary::Mul, start, factor);
        let mut first = b.exact(Binary::Add, start, lane);
        if how.uses_groups {
            let wide = [b.input(Input::GroupSize(dim)), b.id(Id::Group(dim))];
            let [extent, group] = wide.map(|wide| b.cast(wide, Scalar::I32));
            origin = b.exact(Binary::Mul, group, extent);
            if how.is_spread {
                (first, spacing) =
                    (thread, b.binary_with(Binary::Shr, extent, how.factor.ilog2().into()));
            }
        }
        Self { how, factor, first, spacing, origin }
    }

    fn position(&self, b: &mut Builder, number: Value) -> Value {
        let offset = b.exact(Binary::Mul, number, self.spacing);
        b.exact(Binary::Add, self.first, offset)
    }

    fn is_outside(&self, b: &mut Builder, number: Value) -> Value {
        let size = b.input(Input::GlobalSize(self.how.dim as u8));
        let (size, position) = (b.cast(size, Scalar::I32), self.position(b, number));
        b.compare(Compare::Le, size, position)
    }

    fn item(&self, copy: &mut Copier, number: Value) -> Item {
        let (b, dim) = (&mut copy.builder, self.how.dim as u8);
        let local = self.position(b, number);
        let global = b.exact(Binary::Add, self.origin, local);
        let [local, global] = [local, global].map(|id| b.emit(Scalar::U64, Expr::Widen(id)));
        let id = |definition: &crate::Definition| match definition.expr {
            Expr::Id(Id::Local(along)) if along == dim => Some(local),
            Expr::Id(Id::Global(along)) if along == dim => Some(global),
            _ => None,
        };
        let own = Own { id: global, memories: BTreeMap::new() };
        Item { values: copy.source.values.iter().map(id).collect(), own }
    }

    /// Runs those of the thread's items that are in the range one after the other, and leaves.
    fn in_turn(&self, copy: &mut Copier, done: Label) {
        let b = &mut copy.builder;
        if !b.is_reachable() {
            return;
        }
        let [zero, one] = [0, 1].map(|number| b.constant(Scalar::I32, number));
        let number = b.begin_loop(&[zero])[0];
        let (is_over, is_outside) =
            (b.compare(Compare::Le, self.factor, number), self.is_outside(b, number));
        let stops = b.binary(Binary::Or, is_over, is_outside);
        b.jump_if(stops, done);
        self.item(copy, number).run(copy, &copy.source.body);
        let next = copy.builder.exact(Binary::Add, number, one);
        copy.builder.end_loop(&[next]);
    }
}
