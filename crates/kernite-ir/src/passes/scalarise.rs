//! Turns the few accesses to a small private array whose index varies into choices among all its
//! scalars. The array can then live in registers, as the best few of a search should.

use crate::rewrite::{Copier, Pass};
use crate::{Compare, Expr, Id, MemoryId, Program, Space, Statement, Uniformity};
use std::collections::{HashMap, HashSet};

const MAX_SCALARS: usize = 32;
/// The most choices that all accesses to one array may become, if it is mostly read at constants.
const MAX_CHOICES: usize = 96;
/// The same for any other array, such as a stack.
const FEW_CHOICES: usize = 16;

pub(crate) fn scalarise(program: &Program) -> Program {
    let uniformity =
        Uniformity::of(program, |expr| matches!(expr, Expr::Id(Id::Global(_) | Id::Local(_))));
    // For each array: its loads at constants, its accesses elsewhere, and whether one of those varies.
    let mut counts = HashMap::<_, (usize, usize, bool)>::new();
    Statement::walk(&program.body, &mut |statement| {
        if let Some((at, _)) = program.access(statement)
            && matches!(program[at.memory].space, Space::Private)
        {
            let (fixed, others, varies) = counts.entry(at.memory).or_default();
            let is_fixed = program.constant(at.index).is_some();
            *fixed += usize::from(is_fixed && matches!(statement, Statement::Let(_)));
            *others += usize::from(!is_fixed);
            *varies |= !uniformity.is_uniform(at.index);
        }
    });
    counts.retain(|&memory, &mut (fixed, others, varies)| {
        let len = scalars(program, memory);
        let most = if 2 * others <= fixed { MAX_CHOICES } else { FEW_CHOICES };
        varies && len <= MAX_SCALARS && len.saturating_mul(others) <= most
    });
    Copier::new(program).run(&mut Scalarise(counts.into_keys().collect()))
}

/// The number of scalars of an array, which counts as endless if their types differ.
fn scalars(program: &Program, memory: MemoryId) -> usize {
    let element = &program[memory].element;
    element.only_scalar().map_or(usize::MAX, |ty| element.size() / ty.size())
}

struct Scalarise(HashSet<MemoryId>);

impl Pass for Scalarise {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let program = copy.source;
        let access = program.access(statement).filter(|(at, _)| self.0.contains(&at.memory));
        let Some((at, ty)) = access.filter(|(at, _)| program.constant(at.index).is_none()) else {
            return copy.statement(self, statement);
        };
        let stored = if let Statement::Store(_, value, _) = *statement {
            Some(copy.value(value))
        } else {
            None
        };
        let (index, b, mut chosen) = (copy.value(at.index), &mut copy.builder, None);
        for position in 0..scalars(program, at.memory) {
            let place = b.address(at.memory, position);
            let (old, is_it) = (
                b.emit(ty, Expr::Load(place)),
                b.compare_with(Compare::Eq, index, position as u64),
            );
            match stored {
                Some(stored) => {
                    let new = b.select(is_it, stored, old);
                    b.store(place, new);
                }
                None => chosen = Some(chosen.map_or(old, |earlier| b.select(is_it, old, earlier))),
            }
        }
        if let Statement::Let(value) = *statement {
            let chosen = chosen.unwrap_or_else(|| copy.builder.constant(ty, 0));
            copy.bind(value, chosen);
        }
    }
}
