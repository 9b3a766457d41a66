//! Lets private arrays that are never in use together share one memory.
//!
//! An array is in use from its first access to its last in the program's text, and throughout any
//! loop that holds some of its accesses but not all.

use crate::rewrite::{Copier, Pass};
use crate::{Address, Expr, Layout, Memory, MemoryId, Program, Space, Statement};
use std::collections::BTreeMap;
use std::ops::Range;

/// Smaller arrays stay apart, because a later pass or a driver may still keep them in registers.
const MIN_BYTES: usize = 257;

pub(crate) fn overlay(program: &Program) -> Program {
    // Each pool has the position at which it is free again, and its arrays.
    let mut pools: Vec<(usize, Vec<MemoryId>)> = Vec::new();
    for (array, span) in lifetimes(program) {
        let size = |memory: MemoryId| program[memory].element.size();
        let free = pools.iter_mut().filter(|(end, _)| *end <= span.start);
        match free.min_by_key(|(_, arrays)| size(arrays[0]).abs_diff(size(array))) {
            Some((end, arrays)) => {
                *end = span.end;
                // The largest stays first.
                let place = if size(array) > size(arrays[0]) { 0 } else { arrays.len() };
                arrays.insert(place, array);
            }
            None => pools.push((span.end, vec![array])),
        }
    }

    let (mut copy, mut moves) = (Copier::new(program), Moves::default());
    for (_, arrays) in pools.iter().filter(|(_, arrays)| arrays.len() > 1) {
        let mut parts: Vec<_> = arrays.iter().map(|&id| (0, program[id].element.clone())).collect();
        parts.dedup();
        let largest = &program[arrays[0]];
        // Rounded up, so that it holds a whole number of any scalar.
        let element = Layout::Struct { size: largest.element.size().next_multiple_of(8), parts };
        let pool = copy.builder.memory(Memory { element, ..largest.clone() });
        moves.0.extend(arrays.iter().map(|&array| (array, pool)));
    }
    copy.run(&mut moves)
}

/// The positions at which each array that may share is in use, earliest first.
fn lifetimes(program: &Program) -> Vec<(MemoryId, Range<usize>)> {
    let mut survey = Survey { program, position: 0, ends: BTreeMap::new(), calls: Vec::new() };
    survey.body(&program.body, &mut Vec::new(), false);
    let span = |[first, last]: [Path; 2]| {
        let apart = first.iter().zip(&last).find(|(first, last)| first != last);
        apart.map(|(first, last)| first.start..last.end)
    };
    // While one item is in a call, others of its gang run on, and their lanes overlap its own.
    let has_call = |span: &Range<usize>| {
        let next = survey.calls.get(survey.calls.partition_point(|&call| call < span.start));
        next.is_some_and(|call| span.contains(call))
    };
    let spans = survey.ends.into_iter().filter_map(|(array, ends)| Some((array, span(ends)?)));
    let mut spans: Vec<_> = spans.filter(|(_, span)| !has_call(span)).collect();
    spans.sort_by_key(|(_, span)| span.start);
    spans
}

/// The positions that the loops around an access cover, outermost first, and then its own.
type Path = Vec<Range<usize>>;

struct Survey<'p> {
    program: &'p Program,
    position: usize,
    /// The first and the last access to each array.
    ends: BTreeMap<MemoryId, [Path; 2]>,
    /// The positions of calls, and of the statements in routines.
    calls: Vec<usize>,
}

impl Survey<'_> {
    fn body(&mut self, body: &[Statement], loops: &mut Path, in_routine: bool) {
        for statement in body {
            self.position += 1;
            let mut covered = self.position..self.position + 1;
            if in_routine || matches!(statement, Statement::Call(_)) {
                self.calls.push(self.position);
            }
            if let Some((at, _)) = self.program.access(statement)
                && let Memory { space: Space::Private, element, .. } = &self.program[at.memory]
                && element.size() >= MIN_BYTES
            {
                let path = [&loops[..], &[covered]].concat();
                self.ends.entry(at.memory).or_insert_with(|| [path.clone(), Path::new()])[1] =
                    path.clone();
            } else if let Statement::Loop { body, .. } = statement {
                Statement::walk(body, &mut |_| covered.end += 1);
                loops.push(covered);
                self.body(body, loops, in_routine);
                loops.pop();
            } else {
                let in_routine = in_routine || matches!(statement, Statement::Routine(..));
                self.body(statement.body(), loops, in_routine);
            }
        }
    }
}

/// The memory to which each array moves.
#[derive(Default)]
struct Moves(BTreeMap<MemoryId, MemoryId>);

impl Pass for Moves {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let access = copy.source.access(statement);
        let Some((at, ty)) = access.filter(|(at, _)| self.0.contains_key(&at.memory)) else {
            return copy.statement(self, statement);
        };
        let at = Address { memory: self.0[&at.memory], index: copy.value(at.index) };
        if let Statement::Store(_, value, _) = *statement {
            let value = copy.value(value);
            copy.builder.store(at, value);
        } else if let Statement::Let(value) = *statement {
            let loaded = copy.builder.emit(ty, Expr::Load(at));
            copy.bind(value, loaded);
        }
    }
}
