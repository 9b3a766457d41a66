//! Atomics on integers, which generated code does itself.

use super::*;
use Scalar::{I32, I64, U32, U64};
use kernite_ir::{Atomic, Binary, Compare, Statement};

const ITEMS: usize = 100;

/// Each item whose `f3` is not zero applies `op` with its `f1` to `f0[id % cells]`, or to a copy
/// in group memory, and keeps the old value in `f2`. A comparison is with `f2`.
fn program(ty: Scalar, op: Option<Atomic>, cells: u64, in_group_memory: bool) -> Program {
    let (mut b, fields) = begin(&[ty, ty, ty, U32]);
    let (len, place) = (b.constant(U64, ITEMS as u64), message(&mut b, "barrier", 0));
    let tile = in_group_memory.then(|| memory(&mut b, Layout::Scalar(ty), Space::Group(len)));
    let [x, y] = [0, 1].map(|dim| id(&mut b, Id::Global(dim)));
    let index = b.binary(Binary::Add, x, y);
    if let Some(memory) = tile {
        let first = load(&mut b, fields[0], index);
        b.store(Address { memory, index }, first);
        b.effect(Statement::Barrier(place));
    }
    let [operand, current, takes_part] = [1, 2, 3].map(|field| load(&mut b, fields[field], index));
    let (end, zero) = (b.begin_block(), b.constant(U32, 0));
    let skips = b.compare(Compare::Eq, takes_part, zero);
    b.jump_if(skips, end);
    let cell =
        if cells == 1 { b.constant(U64, 0) } else { b.binary_with(Binary::Rem, index, cells) };
    let at = Address { memory: tile.unwrap_or(fields[0]), index: cell };
    let old = b.emit(ty, Expr::Atomic(op.unwrap_or(Atomic::CompareExchange(current)), at, operand));
    b.store(Address { memory: fields[2], index }, old);
    b.jump(end, vec![]);
    b.end_block();
    if let Some(memory) = tile {
        b.effect(Statement::Barrier(place));
        let last = load(&mut b, memory, index);
        b.store(Address { memory: fields[0], index }, last);
    }
    b.finish()
}

/// On one thread, every engine happens to take the items in order.
#[test]
fn atomics_give_each_item_what_those_before_it_left() {
    use Binary::{Add, And, Max, Min, Or, Sub, Xor};
    let updates = [Add, Sub, Min, Max, And, Or, Xor].map(|op| Some(Atomic::Update(op)));
    let ops = updates.into_iter().chain([Some(Atomic::Swap), Some(Atomic::Load), None]);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let mut random = Random(0);
    for (op, ty) in ops.flat_map(|op| [I32, U32, I64, U64].map(|ty| (op, ty))) {
        let numbers = [0, 7, u64::MAX, random.next(), random.next()].map(|bits| ty.wrap(bits));
        let mut field = |from: &[u64]| (0..ITEMS).map(|_| random.pick(from)).collect();
        let data: Data = vec![field(&numbers), field(&numbers), field(&numbers), field(&[0, 1, 1])];
        for (cells, in_group_memory) in [(1, false), (7, false), (1, true), (7, true)] {
            let mut expected = data.clone();
            for item in (0..ITEMS).filter(|&item| data[3][item] != 0) {
                let (old, operand) = (expected[0][item % cells], data[1][item]);
                expected[0][item % cells] = match op {
                    Some(Atomic::Update(op)) => evaluate::binary(op, ty, old, operand),
                    Some(Atomic::Swap) => operand,
                    None if old == data[2][item] => operand,
                    _ => old,
                };
                expected[2][item] = old;
            }
            for (name, kernel) in kernels(program(ty, op, cells as u64, in_group_memory)) {
                for size in [[ITEMS, 1, 1], [1, ITEMS, 1]] {
                    let group = if in_group_memory { size } else { [1; 3] };
                    let got = pool.install(|| run(&kernel, size, group, &data)).unwrap();
                    assert!(
                        got == expected,
                        "{op:?}, {cells} {ty:?}s, {size:?}, {group:?}, {name}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_value_may_be_exchanged_for_itself() {
    let (mut b, fields) = begin(&[U32, U32]);
    let index = id(&mut b, Id::Global(0));
    let own = load(&mut b, fields[1], index);
    let at = Address { memory: fields[0], index };
    b.emit(U32, Expr::Atomic(Atomic::CompareExchange(own), at, own));
    let data: Data = vec![vec![0; ITEMS], vec![7; ITEMS]];
    for (name, kernel) in kernels(b.finish()) {
        assert_eq!(run(&kernel, [ITEMS, 1, 1], [1; 3], &data).unwrap(), data, "{name}");
    }
}
