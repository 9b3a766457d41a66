//! Barriers, collectives, atomics, races and limits, against answers worked out by hand.

use super::*;
use crate::{LimitError, MAX_GROUP_MEMORY, MAX_GROUP_SIZE, MAX_PRIVATE_MEMORY};
use Scalar::{F32, F64, U32, U64};
use kernite_ir::{Atomic, Binary, Collective, Compare, Statement};

fn line(len: usize) -> [usize; 3] {
    [len, 1, 1]
}

/// Each item writes its element of `memory`, and then reads that of `index ^ distance`.
fn swap(in_group_memory: bool, distance: u64, barrier: bool) -> Program {
    let (mut b, fields) = begin(&[U64, U64]);
    let (len, place) = (b.constant(U64, 32), message(&mut b, "barrier", 0));
    let (global, local) = (id(&mut b, Id::Global(0)), id(&mut b, Id::Local(0)));
    let (memory, index) = match in_group_memory {
        true => (memory(&mut b, Layout::Scalar(U64), Space::Group(len)), local),
        false => (fields[0], global),
    };
    b.store(Address { memory, index }, global);
    if barrier {
        b.effect(Statement::Barrier(place));
    }
    let partner = b.binary_with(Binary::Xor, index, distance);
    let theirs = load(&mut b, memory, partner);
    b.store(Address { memory: fields[1], index: global }, theirs);
    b.finish()
}

fn check_races(program: Program) -> Result<Data, Fault> {
    let checker = Kernel::new(Arc::new(program), Engine::RaceChecker);
    run(&checker, line(64), line(32), &vec![vec![0; 64]; 2])
}

#[test]
fn a_barrier_orders_a_group_and_no_more() {
    for in_group_memory in [false, true] {
        let swapped: Vec<_> = (0..64).map(|item| item ^ 17).collect();
        assert_eq!(check_races(swap(in_group_memory, 17, true)).unwrap()[1], swapped);
        for (_, kernel) in kernels(swap(in_group_memory, 17, true)) {
            assert_eq!(
                run(&kernel, line(64), line(32), &vec![vec![0; 64]; 2]).unwrap()[1],
                swapped
            );
        }
    }
    assert_eq!(
        check_races(swap(true, 1, false)).unwrap_err().cause,
        "data race on `tile[1]`: work-item [0, 0, 0] reads it and work-item [1, 0, 0] writes it, \
         with no barrier between them"
    );
    let across_groups = check_races(swap(false, 32, true)).unwrap_err().cause;
    assert!(across_groups.starts_with("data race on `f0[32]`: work-item [32, 0, 0] writes"));
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    for also_reads in [false, true] {
        let (mut b, fields) = begin(&[U64, U64]);
        let (index, one) = (b.constant(U64, 3), b.constant(U64, 1));
        let at = Address { memory: fields[0], index };
        b.emit(U64, Expr::Atomic(Atomic::Update(Binary::Add), at, one));
        if also_reads {
            load(&mut b, fields[0], index);
        }
        assert_eq!(
            check_races(b.finish()).ok().map(|data| data[0][3]),
            (!also_reads).then_some(64)
        );
    }
}

#[test]
fn atomics_are_exact_across_threads() {
    const ITEMS: usize = 20_000;
    let (mut b, fields) = begin(&[U32, U32, F64, U64, U64]);
    let (item, index) = (id(&mut b, Id::Global(0)), b.constant(U64, 0));
    let mut atomic = |op, field: usize, operand: &dyn Fn(&mut Builder) -> Value| {
        let operand = operand(&mut b);
        b.emit(b.ty(operand), Expr::Atomic(op, Address { memory: fields[field], index }, operand))
    };
    atomic(Atomic::Update(Binary::Add), 2, &|b| b.float(F64, 0.5));
    atomic(Atomic::Update(Binary::Max), 3, &|_| item);
    atomic(Atomic::CompareExchange(index), 4, &|b| b.constant(U64, 9));
    let ticket = atomic(Atomic::Update(Binary::Add), 0, &|b| b.constant(U32, 1));
    b.store(Address { memory: fields[1], index: item }, ticket);
    for (_, kernel) in kernels(b.finish()) {
        let data = vec![vec![0], vec![0; ITEMS], vec![0], vec![0], vec![0]];
        let mut data = run(&kernel, line(ITEMS), [1; 3], &data).unwrap();
        data[1].sort_unstable();
        assert!(data[1].iter().copied().eq(0..ITEMS as u64));
        assert_eq!(data[2..], [[(ITEMS as f64 / 2.0).to_bits()], [ITEMS as u64 - 1], [9]]);
    }
}

#[test]
fn collectives_follow_the_fixed_trees() {
    let [a, b, c, d, e] = [1e8f32, 3.0, -1e8, 5.0, 0.25];
    let sum = ((a + e) + c) + (b + d);
    let prefixes = [0.0, a, a + b, a + (b + c), (a + b) + (c + d)];
    let bits = |numbers: [f32; 5]| vec![numbers.map(|x| u64::from(x.to_bits())).to_vec()];
    let data = bits([a, b, c, d, e]);
    for (op, expected) in
        [(Collective::Reduce(Binary::Add), [sum; 5]), (Collective::PrefixSum, prefixes)]
    {
        let (mut b, fields) = begin(&[F32]);
        let (index, place) = (id(&mut b, Id::Global(0)), message(&mut b, "barrier", 0));
        let own = load(&mut b, fields[0], index);
        let combined = b.emit(F32, Expr::Collective(op, own, place));
        b.store(Address { memory: fields[0], index }, combined);
        for (_, kernel) in kernels(b.finish()) {
            assert_eq!(run(&kernel, line(5), line(5), &data).unwrap(), bits(expected));
        }
    }
}

#[test]
fn collectives_follow_the_trees_in_groups_of_any_size() {
    let (mut b, fields) = begin(&[F32, F32]);
    let (index, place) = (id(&mut b, Id::Global(0)), message(&mut b, "barrier", 0));
    let own = load(&mut b, fields[0], index);
    for (op, memory) in
        [Collective::Reduce(Binary::Add), Collective::PrefixSum].into_iter().zip(fields)
    {
        let combined = b.emit(F32, Expr::Collective(op, own, place));
        b.store(Address { memory, index }, combined);
    }
    let (kernels, mut random) = (kernels(b.finish()), Random(0));
    let bits = |numbers: &[f32]| numbers.iter().map(|x| u64::from(x.to_bits())).collect();
    for len in (1..70).chain([255, 256, 1000]) {
        let numbers: Vec<_> = (0..len).map(|_| (random.next() as i32) as f32).collect();
        let (mut sums, mut prefixes) = (numbers.clone(), numbers.clone());
        for level in 0..10 {
            let (long, short) = (512 >> level, 1 << level);
            (long..len.min(2 * long)).for_each(|i| sums[i - long] += sums[i]);
            (short..len).rev().for_each(|i| prefixes[i] += prefixes[i - short]);
        }
        prefixes.insert(0, 0.0);
        let expected: Data = vec![bits(&vec![sums[0]; len]), bits(&prefixes[..len])];
        for (name, kernel) in &kernels {
            let got = run(kernel, line(len), line(len), &vec![bits(&numbers); 2]).unwrap();
            assert!(got == expected, "{len} items on {name}");
        }
    }
}

#[test]
fn a_barrier_that_some_items_miss_is_a_fault() {
    for (dim, first_to_wait) in [(0, 5), (0, 64), (1, 1)] {
        let (mut b, _) = begin(&[]);
        let (place, local) = (message(&mut b, "barrier", 0), id(&mut b, Id::Local(dim)));
        let (label, bound) = (b.begin_block(), b.constant(U64, first_to_wait));
        let skips = b.compare(Compare::Lt, local, bound);
        b.jump_if(skips, label);
        b.effect(Statement::Barrier(place));
        b.jump(label, vec![]);
        b.end_block();
        for (name, kernel) in kernels(b.finish()) {
            let fault = run(&kernel, [128, 2, 1], [128, 2, 1], &vec![]).unwrap_err();
            assert_eq!(fault.cause, "barrier []", "{name}");
            assert_eq!(fault.item[usize::from(dim)], first_to_wait as usize, "{name}");
        }
    }
}

#[test]
fn limits_are_errors() {
    let plan = |group: usize, shared: usize, private: usize| {
        let (mut b, _) = begin(&[]);
        let (len, index) = (b.constant(U64, shared as u64), b.constant(U64, 0));
        let byte = Layout::Scalar(Scalar::U8);
        memory(&mut b, byte.clone(), Space::Group(len));
        let array = memory(&mut b, Layout::Array(Box::new(byte), private), Space::Private);
        load(&mut b, array, index);
        let kernel = Kernel::new(Arc::new(b.finish()), Engine::Lanes);
        kernel.plan(&launch(kernel.program(), line(group), line(group), &vec![])).err()
    };
    assert_eq!(plan(MAX_GROUP_SIZE, MAX_GROUP_MEMORY, MAX_PRIVATE_MEMORY), None);
    assert_eq!(plan(2048, 1, 1), Some(LimitError::GroupSize(2048)));
    assert_eq!(plan(1, usize::MAX, 1), Some(LimitError::GroupMemory(usize::MAX)));
    assert_eq!(plan(1, 1, 1 << 30), Some(LimitError::PrivateMemory(1 << 30)));
}
