//! Random runs of strided loads and stores, in place or not, against the items run one by one.

use super::*;
use Scalar::U64;
use kernite_ir::{Binary, Compare};

const ITEMS: usize = 150;

/// Pushes one of the item's scalars on a stack, or pops a number and stores a function of it.
#[derive(Clone, Copy, Debug)]
struct Step {
    stores: bool,
    field: usize,
    channel: usize,
}

/// Sweeps over some or all channels in any order, shuffled into each other here and there.
fn steps(random: &mut Random, stride: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for sweep in 0..2 + random.below(4) {
        let (field, first) = (random.below(2), random.below(stride));
        let channels = (first..first + stride).map(|channel| channel % stride);
        let count = if random.below(4) == 0 { 1 + random.below(stride) } else { stride };
        let stores = sweep % 2 == 1;
        steps.extend(channels.take(count).map(|channel| Step { stores, field, channel }));
    }
    for _ in 0..random.below(3) * stride {
        let at = random.below(steps.len() - 1);
        steps.swap(at, at + 1);
    }
    steps
}

fn program(ty: Scalar, stride: usize, steps: &[Step], first_item: usize) -> Program {
    let (mut b, fields) = begin(&[ty, ty, U64]);
    let (item, end) = (id(&mut b, Id::Global(0)), b.begin_block());
    if first_item > 0 {
        let (own, first) = (load(&mut b, fields[2], item), b.constant(U64, first_item as u64));
        let skips = b.compare(Compare::Lt, own, first);
        b.jump_if(skips, end);
    }
    let base = b.binary_with(Binary::Mul, item, stride as u64);
    let mut stack = Vec::new();
    for step in steps {
        let index = b.binary_with(Binary::Add, base, step.channel as u64);
        if step.stores {
            let top = stack.pop().unwrap_or_else(|| b.constant(ty, 0));
            let (top, one) = (b.binary_with(Binary::Min, top, limit(ty)), b.constant(ty, 1));
            let value = b.binary(Binary::Sub, one, top);
            b.store(Address { memory: fields[step.field], index }, value);
        } else {
            stack.push(load(&mut b, fields[step.field], index));
        }
    }
    b.jump(end, vec![]);
    b.end_block();
    b.finish()
}

/// Few numbers exceed it, unless their sign has been extended wrongly.
fn limit(ty: Scalar) -> u64 {
    if ty.is_float() { evaluate::cast(U64, ty, 1 << 31) } else { ty.range().1 as u64 - 1 }
}

#[test]
fn interleaved_accesses_keep_their_order_and_their_scalars() {
    for seed in 0..tries(200) as u64 {
        let mut random = Random(seed);
        let (ty, stride) = (random.pick(&NUMBERS), random.pick(&[2, 2, 3, 3, 4, 4, 5, 8]));
        let (steps, first_item) = (steps(&mut random, stride), random.pick(&[0, 0, 21]));
        let mut field = || {
            let number = |_| evaluate::cast(Scalar::I32, ty, Scalar::I32.wrap(random.next()));
            (0..ITEMS * stride).map(number).collect()
        };
        let data: Data = vec![field(), field(), (0..ITEMS as u64).collect()];
        let mut expected = data.clone();
        for item in first_item..ITEMS {
            let mut stack = Vec::new();
            for step in &steps {
                let scalar = &mut expected[step.field][item * stride + step.channel];
                if step.stores {
                    let top =
                        evaluate::binary(Binary::Min, ty, stack.pop().unwrap_or(0), limit(ty));
                    *scalar = evaluate::binary(Binary::Sub, ty, 1, top);
                } else {
                    stack.push(*scalar);
                }
            }
        }
        for (name, kernel) in kernels(program(ty, stride, &steps, first_item)) {
            let got = run(&kernel, [ITEMS, 1, 1], [1; 3], &data).unwrap();
            assert!(got == expected, "seed {seed} on {name}: {ty:?}, {steps:?}");
        }
    }
}
