//! Makes one register of the two ends of a move, unless they hold different values at some point.
//!
//! Allocation sees only intervals, and so gives a loop's variable and its next value two places.
//! Here the true liveness of those registers shows that they can share one.

use super::function::Function;
use super::instruction::{Op, Reg, Scope};
use super::lives::lives;
use fixedbitset::FixedBitSet;

/// Keeps the time in proportion to the length of the code.
const MAX_MOVES: usize = 1024;
/// The points of a life that adds nothing to speak of to another.
const BRIEF: usize = 16;

pub(crate) fn coalesce(function: &mut Function) {
    let moves = candidates(function);
    let mut ends = moves.concat();
    ends.sort_unstable_by_key(|register| register.index());
    ends.dedup();
    let mut numbers = vec![None; function.registers.len()];
    ends.iter().enumerate().for_each(|(number, end)| numbers[end.index()] = Some(number));

    let mut conflicts = conflicts(function, &numbers, ends.len());
    let mut leaders = Vec::from_iter(0..ends.len());
    for pair in moves {
        let [a, b] = pair.map(|end| leaders[numbers[end.index()].expect("it is numbered")]);
        let meets = |a: usize, b| conflicts[a].ones().any(|other| leaders[other] == b);
        if a != b && !meets(a, b) && !meets(b, a) {
            let joined = std::mem::take(&mut conflicts[b]);
            conflicts[a].union_with(&joined);
            leaders.iter_mut().filter(|leader| **leader == b).for_each(|leader| *leader = a);
        }
    }
    function.code.retain_mut(|instruction| {
        for register in instruction.operands.iter_mut().chain([&mut instruction.result]) {
            *register = numbers[register.index()].map_or(*register, |own| ends[leaders[own]]);
        }
        instruction.op != Op::Move || instruction.result != instruction.operands[0]
    });
}

/// The ends of the moves that allocation could not remove, the most frequent first.
fn candidates(function: &Function) -> Vec<[Reg; 2]> {
    let (lives, mut moves) = (lives(function), Vec::new());
    for (instruction, frequency) in function.with_frequencies() {
        let ends = [instruction.result, instruction.operands[0]];
        let (Op::Move, [Some(a), Some(b)]) = (instruction.op, ends.map(|end| lives[end.index()]))
        else {
            continue;
        };
        // What an inner loop works on must not be spilled along with a longer life.
        let shorter = if a.end - a.start < b.end - b.start { a } else { b };
        let overlaps = a.start < b.end && b.start < a.end;
        if (overlaps || shorter.end - shorter.start <= BRIEF) && shorter.peak <= frequency {
            moves.push((frequency, ends));
        }
    }
    moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    moves.into_iter().take(MAX_MOVES).map(|(_, ends)| ends).collect()
}

/// For each of the `count` registers that have numbers, those that are live where it is written.
fn conflicts(function: &Function, numbers: &[Option<usize>], count: usize) -> Vec<FixedBitSet> {
    let none = FixedBitSet::with_capacity(count);
    let (mut conflicts, mut at_labels) =
        (vec![none.clone(); count], vec![none.clone(); function.labels]);
    // Each walk backwards carries what is live round one more loop.
    let mut has_grown = count > 0;
    while std::mem::take(&mut has_grown) {
        let (mut live, mut after_cold) = (none.clone(), Vec::new());
        for instruction in function.code.iter().rev() {
            match instruction.op {
                Op::Label(label) if at_labels[label.0 as usize] != live => {
                    at_labels[label.0 as usize].clone_from(&live);
                    has_grown = true;
                }
                Op::Jump(label) => live.clone_from(&at_labels[label.0 as usize]),
                Op::Branch(.., label) => live.union_with(&at_labels[label.0 as usize]),
                Op::Exit => live.clear(),
                Op::Close(Scope::Cold) => after_cold.push(live.clone()),
                Op::Open(Scope::Cold) => live = after_cold.pop().expect("it has been closed"),
                _ => {}
            }
            let operands = instruction.operands.map(|operand| numbers[operand.index()]);
            if let Some(written) = numbers[instruction.result.index()] {
                live.remove(written);
                // A move leaves the same value in both.
                let source = operands[0].filter(|_| instruction.op == Op::Move);
                source.into_iter().for_each(|source| live.remove(source));
                conflicts[written].union_with(&live);
            }
            live.extend(operands.into_iter().flatten());
        }
    }
    conflicts
}
