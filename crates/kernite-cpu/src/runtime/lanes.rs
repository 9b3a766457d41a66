//! Loops that apply one operation of [`evaluate`] to every lane.
//!
//! Each loop is repeated for every operation and type, so that the compiler sees constants in it
//! and can vectorise it.

use kernite_ir::{Binary, Collective, Compare, InWarp, Scalar, Unary, WARP, evaluate};

/// Evaluates `$body` with `$name` a constant, where it is one of the listed variants.
macro_rules! specialise {
    ($name:ident: Scalar => $body:expr) => {
        specialise!($name: Scalar[U8, I32, U32, I64, U64, F32, F64] => $body)
    };
    ($name:ident: $kind:ident[$($variant:ident),*] => $body:expr) => {
        match $name {
            $($kind::$variant => {
                let $name = $kind::$variant;
                $body
            })*
            #[allow(unreachable_patterns, reason = "a list may name every variant")]
            _ => $body,
        }
    };
}
pub(crate) use specialise;

#[inline(always)]
fn map(out: &mut [u64], a: &[u64], f: impl Fn(u64) -> u64) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = f(a);
    }
}

#[inline(always)]
fn zip(out: &mut [u64], a: &[u64], b: &[u64], f: impl Fn(u64, u64) -> u64) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = f(a, b);
    }
}

pub(crate) fn unary(op: Unary, ty: Scalar, out: &mut [u64], a: &[u64]) {
    specialise!(op: Unary[Neg, Not, Abs, Sqrt] => specialise!(ty: Scalar[Bool, U32, F32, F64] => {
        map(out, a, |a| evaluate::unary(op, ty, a))
    }));
}

pub(crate) fn binary(op: Binary, ty: Scalar, out: &mut [u64], a: &[u64], b: &[u64]) {
    specialise!(op: Binary[Add, Sub, Mul, Div, And, Or, Xor, Shl, Shr, Min, Max] => {
        specialise!(ty: Scalar => zip(out, a, b, |a, b| evaluate::binary(op, ty, a, b)))
    });
}

pub(crate) fn compare(op: Compare, ty: Scalar, out: &mut [u64], a: &[u64], b: &[u64]) {
    specialise!(op: Compare[Eq, Ne, Lt, Le] => specialise!(ty: Scalar => {
        zip(out, a, b, |a, b| evaluate::compare(op, ty, a, b).into())
    }));
}

pub(crate) fn cast(from: Scalar, to: Scalar, out: &mut [u64], a: &[u64]) {
    specialise!(from: Scalar[I32, U32, U64, F32] => specialise!(to: Scalar => {
        map(out, a, |a| evaluate::cast(from, to, a))
    }));
}

pub(crate) fn bitcast(to: Scalar, out: &mut [u64], a: &[u64]) {
    specialise!(to: Scalar[I32, U32, F32] => map(out, a, |a| to.wrap(a)));
}

pub(crate) fn mul_add(ty: Scalar, out: &mut [u64], [a, b, c]: [&[u64]; 3]) {
    let lanes = out.iter_mut().zip(a).zip(b).zip(c);
    specialise!(ty: Scalar[F32] => for (((out, &a), &b), &c) in lanes {
        *out = evaluate::mul_add(ty, a, b, c);
    });
}

pub(crate) fn select(out: &mut [u64], [condition, a, b]: [&[u64]; 3]) {
    for (((out, &condition), &a), &b) in out.iter_mut().zip(condition).zip(a).zip(b) {
        *out = b ^ ((a ^ b) & condition.wrapping_neg());
    }
}

/// A lane that holds the low bits of a value.
pub(crate) trait Lane: Copy + Into<u64> {
    fn truncate(bits: u64) -> Self;
}

impl Lane for u32 {
    fn truncate(bits: u64) -> Self {
        bits as u32
    }
}

impl Lane for u64 {
    fn truncate(bits: u64) -> Self {
        bits
    }
}

#[inline(always)]
fn apply<L: Lane>(op: Binary, ty: Scalar, a: L, b: L) -> L {
    L::truncate(evaluate::binary(op, ty, ty.wrap(a.into()), ty.wrap(b.into())))
}

/// The values that a step of a tree handles at once, so that the compiler makes vectors of them.
const BLOCK: usize = 16;

/// Follows the tree of [`Collective`] over a group's values. A reduction ends up in the first.
pub(crate) fn combine<L: Lane>(collective: Collective, ty: Scalar, values: &mut [L]) {
    match collective {
        Collective::Reduce(op) => specialise!(op: Binary[Add, Min, Max] => {
            specialise!(ty: Scalar => reduce(op, ty, values))
        }),
        Collective::PrefixSum if ty.is_float() => {
            specialise!(ty: Scalar[F32, F64] => prefix_sum(ty, values))
        }
        // Every tree gives the same sums of integers.
        Collective::PrefixSum => specialise!(ty: Scalar => {
            let mut sum = L::truncate(0);
            for value in values {
                sum = apply(Binary::Add, ty, sum, std::mem::replace(value, sum));
            }
        }),
        Collective::Warp(_) => unreachable!("only a warp meets"),
    }
}

/// Replaces each of a warp's values by its lane's result. Only a shuffle reads `sources`.
pub(crate) fn combine_in_warp<L: Lane>(op: InWarp, ty: Scalar, values: &mut [L], sources: &[u64]) {
    match op {
        InWarp::Reduce(op) => {
            combine(Collective::Reduce(op), ty, values);
            values.fill(values[0]);
        }
        InWarp::PrefixSum => combine(Collective::PrefixSum, ty, values),
        InWarp::Ballot => {
            let votes = values.iter().rfold(0, |later, &vote| later << 1 | vote.into());
            values.fill(L::truncate(votes));
        }
        InWarp::Shuffle(_) => {
            let moved: [L; WARP] =
                std::array::from_fn(|lane| values[sources[lane] as usize % WARP]);
            values.copy_from_slice(&moved);
        }
    }
}

#[inline(always)]
fn reduce<L: Lane>(op: Binary, ty: Scalar, mut values: &mut [L]) {
    while values.len() > 1 {
        // The last steps are short, and are fastest in registers.
        if let Ok(mut last) = <[L; BLOCK]>::try_from(&*values) {
            for level in (0..BLOCK.ilog2()).rev() {
                halve(op, ty, &mut last[..2 << level], 1 << level);
            }
            values[0] = last[0];
            return;
        }
        let step = values.len().next_power_of_two() / 2;
        halve(op, ty, values, step);
        values = &mut values[..step];
    }
}

#[inline(always)]
fn halve<L: Lane>(op: Binary, ty: Scalar, values: &mut [L], step: usize) {
    let (low, high) = values.split_at_mut(step);
    for (a, &b) in low.iter_mut().zip(&*high) {
        *a = apply(op, ty, *a, b);
    }
}

#[inline(always)]
fn prefix_sum<L: Lane>(ty: Scalar, values: &mut [L]) {
    for step in (0..values.len().next_power_of_two().ilog2()).map(|level| 1 << level) {
        let mut end = values.len();
        while let Some(&earlier) = values[..end - step].last_chunk::<BLOCK>() {
            for (own, &earlier) in values[end - BLOCK..end].iter_mut().zip(&earlier) {
                *own = apply(Binary::Add, ty, earlier, *own);
            }
            end -= BLOCK;
        }
        for i in (step..end).rev() {
            values[i] = apply(Binary::Add, ty, values[i - step], values[i]);
        }
    }
    values.rotate_right(1);
    values[0] = L::truncate(0);
}
