//! Generating code takes time in proportion to a body's length, and no stack for it.

use super::*;
use crate::lower::{Gang, lower};
use crate::machine::allocate;
use kernite_ir::{Binary, Compare};
use std::time::{Duration, Instant};

/// Adds one step to a body, and gives the value that later steps use. It is given the field, the
/// step's number and the last value.
type Step = fn(&mut Builder, MemoryId, u64, Value) -> Value;

fn strided_load(b: &mut Builder, field: MemoryId, number: u64, _: Value) -> Value {
    let item = id(b, Id::Global(0));
    let base = b.constant(Scalar::U64, number << 20);
    let spread = b.binary_with(Binary::Mul, item, 3);
    let index = b.binary(Binary::Add, spread, base);
    load(b, field, index)
}

fn branch(b: &mut Builder, field: MemoryId, number: u64, last: Value) -> Value {
    let (test, index) = (b.compare_with(Compare::Lt, last, number + 1), id(b, Id::Global(0)));
    b.when(test, |b| b.store(Address { memory: field, index }, last));
    b.binary(Binary::Mul, last, last)
}

/// The loop's sum starts uniform, and varies only because the last one's does.
fn summing_loop(b: &mut Builder, _: MemoryId, _: u64, last: Value) -> Value {
    let (zero, done) = (b.constant(Scalar::U64, 0), b.begin_block());
    let [count, sum] = b.begin_loop(&[zero, zero])[..] else { unreachable!() };
    let is_over = b.compare_with(Compare::Eq, count, 100);
    b.begin_if(is_over);
    b.jump(done, vec![sum]);
    b.end_if();
    let next = [b.binary_with(Binary::Add, count, 1), b.binary(Binary::Xor, sum, last)];
    b.end_loop(&next);
    b.end_block().unwrap()[0]
}

fn arithmetic(b: &mut Builder, _: MemoryId, _: u64, last: Value) -> Value {
    b.binary(Binary::Mul, last, last)
}

/// Every step's value lives until the end, where all are stored.
fn body(step: Step, steps: u64) -> Program {
    let (mut b, fields) = begin(&[Scalar::U64]);
    let index = id(&mut b, Id::Global(0));
    let mut values = vec![load(&mut b, fields[0], index)];
    for number in 0..steps {
        values.push(step(&mut b, fields[0], number, values[values.len() - 1]));
    }
    values.into_iter().for_each(|value| b.store(Address { memory: fields[0], index }, value));
    b.finish()
}

fn time_to_generate(program: &Program, gang: Gang) -> Duration {
    let once = |_| {
        let start = Instant::now();
        let function = lower(program, gang).function;
        (gang.target.emit)(&function, &allocate(&function, &gang.target.registers));
        start.elapsed()
    };
    (0..3).map(once).min().unwrap()
}

#[test]
fn sixteen_times_the_statements_take_far_less_than_256_times_as_long() {
    let steps: [(&str, Step); 4] = [
        ("arithmetic", arithmetic),
        ("branches", branch),
        ("loops", summing_loop),
        ("strided loads", strided_load),
    ];
    let check = move || {
        for (&target, (name, step)) in TARGETS.iter().flat_map(|t| steps.map(|step| (t, step))) {
            let gang = Gang {
                target,
                lanes: target.vector_bytes() / 4,
                full: true,
                grouped: false,
                combined: 0,
            };
            let [short, long] = [125, 2000].map(|steps| time_to_generate(&body(step, steps), gang));
            assert!(long < 100 * short, "{name} for {}: {short:?}, then {long:?}", target.name);
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}
