//! References and sub-slices, into every kind of memory.
#![expect(clippy::explicit_auto_deref, reason = "under test")]

use crate::every_device;
use crate::support::{assert_error, on};
use kernite::ErrorKind::Unsupported;
use kernite::prelude::*;

const TABLE: [u32; 5] = [9, 8, 7, 6, 5];
static SHORT: &[u32] = &[1, 2];

#[kernel]
fn total(words: &[u32]) -> u32 {
    let mut total = 0;
    for word in words {
        total += word;
    }
    total
}

#[kernel]
fn pop_front(words: &mut &[u32]) -> u32 {
    let first = words[0];
    *words = &words[1..];
    first
}

#[kernel]
fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if *a > *b { a } else { b }
}

#[test]
fn a_reference_may_point_into_any_of_several_memories() {
    agree!(|i, data| -> [u32; 3] {
        let own = [i as u32, 2, 3];
        let chosen: &[u32] = match i % 4 {
            0 => &own,
            1 => &TABLE[1..],
            2 => SHORT,
            _ => &data[i..=i + 1],
        };
        let (mut a, mut b) = (data[i] % 9, 4);
        *larger(&mut a, &mut b) += 100;
        [total(chosen), a, b]
    });
}

#[kernel]
fn table() -> &'static [u32; 5] {
    &TABLE
}

#[test]
fn references_coerce_as_they_do_in_rust() {
    const BORROWED: &[u32; 5] = &TABLE;
    agree!(|i, data| -> [u32; 3] {
        let word = &&data[i];
        let negated: i32 = -&(**word as i32);
        [total(table()), total(BORROWED), negated as u32 ^ word.count_ones()]
    });
}

#[test]
fn references_in_variables_change_from_round_to_round() {
    agree!(|i, data| -> [u32; 3] {
        let (mut ping, mut pong) = ([1, 2, 3], [0; 3]);
        let (mut from, mut to) = (&mut ping, &mut pong);
        let (mut rest, mut popped) = (&data[i..], 0);
        for round in 0..i % 5 {
            for k in 0..3 {
                to[k] = from[k] + from[(k + 1) % 3];
            }
            std::mem::swap(&mut from, &mut to);
            popped += pop_front(&mut rest) + round as u32;
        }
        [total(from), popped, rest.len() as u32]
    });
}

#[test]
fn arrays_are_copied_and_slices_have_their_methods() {
    agree!(|i, data| -> [u32; 4] {
        let mut big = [[i as u32; 100]; 2];
        let copy = big[1];
        big[1][i] += 1;
        big[0][..40].copy_from_slice(data);
        big[0].swap(i, 99 - i);
        let (low, high) = big[1].split_at_mut(i);
        high[1..].fill(low.len() as u32 + 1);
        let old = std::mem::replace(&mut big[0][3], 0);
        let ends = *data[i..].first().unwrap() + data[..i].last().copied().unwrap_or(1);
        [total(&copy), total(&big[0][..50]), total(&big[1]), old + ends]
    });
}

#[test]
fn fields_of_every_shape_are_read_and_written() {
    #[derive(KernelArgs)]
    struct Inner<'a>(&'a [u32], [u8; 40], Vec<u32>);

    #[kernel]
    impl Inner<'_> {
        fn record(&mut self, i: usize, factor: u32) {
            self.2[i] = factor * self.0[i] + u32::from(self.1[i]);
        }
    }

    #[derive(KernelArgs)]
    struct Outer<'a> {
        inner: Inner<'a>,
        factor: &'a u32,
        small: [u32; 2],
        flags: &'a mut [bool; 3],
        last: &'a mut u32,
    }

    #[kernel]
    impl Kernel for Outer<'_> {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            let factor = if i == 1 { self.factor } else { &self.small[i / 2] };
            self.inner.record(i, *factor);
            self.flags[i] ^= i > 0;
            if i == 2 {
                *self.last += self.inner.2[i];
            }
        }
    }

    for device in every_device() {
        let (mut flags, mut last) = ([true, true, false], 1);
        let inner = Inner(&[1, 2, 3], std::array::from_fn(|i| i as u8), vec![0; 3]);
        let mut kernel =
            Outer { inner, factor: &10, small: [100, 1000], flags: &mut flags, last: &mut last };
        on(&device).execute(&mut kernel, 3).unwrap();
        assert_eq!(kernel.inner.2, [100, 21, 3002], "on {device}");
        assert_eq!((flags, last), ([true, false, true], 3003), "on {device}");
    }
}

#[kernel]
fn ends(words: &[u32]) -> u32 {
    match words {
        [] => 0,
        [only] => *only,
        [first, _, _, _, .., last] => first + last,
        _ => 9,
    }
}

#[kernel]
fn overwrite(pair: &mut [u32; 2]) -> u32 {
    let old = *pair;
    pair[0] = 5;
    old[0]
}

#[test]
#[allow(clippy::needless_borrow, reason = "the coercion is what is tested")]
fn coerced_references_and_those_set_in_loops_keep_their_meaning() {
    agree!(|i, data| -> [u32; 5] {
        let (mut pair, a, b) = ([i as u32, 1], data[i], data[i + 1]);
        let (mut indirect, mut chosen, mut last) = (&mut pair, &a, false.then_some(&data[0]));
        for word in &data[..i] {
            (chosen, last) = (&b, Some(word));
        }
        let class = match a as f32 * 1e-9 {
            0f32..1f32 => 1,
            _ => 0,
        };
        let lengths = ends(&[1, 2, 3]) + 10 * ends(&[4]) + 100 * ends(&TABLE);
        [lengths, overwrite(&mut indirect), *chosen, last.copied().unwrap_or(7), class]
    });
}

#[test]
fn a_shared_field_stays_a_reference() {
    #[derive(KernelArgs)]
    struct Switch<'a>(&'a [u32; 2], &'a [u32; 2], Vec<u32>);

    #[kernel]
    impl Kernel for Switch<'_> {
        fn run(&mut self, _: WorkItem) {
            let mut words: &[u32] = self.0;
            let first = &words[0];
            words = &self.1[1..];
            self.2[0] = 10 * *first + words[0];
        }
    }

    for device in every_device() {
        let mut kernel = Switch(&[1, 2], &[3, 4], vec![0]);
        on(&device).execute(&mut kernel, 1).unwrap();
        assert_eq!(kernel.2, [14], "on {device}");
    }
}

#[test]
fn what_would_be_mistranslated_is_refused() {
    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Metres<const SCALE: u32>(u32);

    #[kernel]
    impl<const OURS: u32, const THEIRS: u32> std::ops::Add<Metres<THEIRS>> for Metres<OURS> {
        type Output = u32;

        fn add(self, other: Metres<THEIRS>) -> u32 {
            OURS * self.0 + THEIRS * other.0
        }
    }

    #[kernel]
    fn sum<A: std::ops::Add<B, Output = u32>, B>(a: A, b: B) -> u32 {
        a + b
    }

    #[derive(KernelArgs)]
    struct Odd<const CASE: u8>([u32; 2], Vec<u32>);

    #[kernel]
    impl<const CASE: u8> Kernel for Odd<CASE> {
        fn run(&mut self, _: WorkItem) {
            let Self(own, out) = self;
            match CASE {
                0 => own[0] = 1,
                _ => out[0] = sum(Metres::<1>(out[0]), Metres::<2>(out[1])),
            }
        }
    }

    let cpu = on(&Device::cpu());
    assert_error(cpu.execute(&mut Odd::<0>([0; 2], vec![0; 2]), 1), Unsupported, &["by value"]);
    assert_error(cpu.execute(&mut Odd::<1>([0; 2], vec![0; 2]), 1), Unsupported, &["one type"]);
}

#[test]
fn an_option_that_starts_as_a_known_none_keeps_its_reference_between_rounds() {
    agree!(|i, data| -> u32 {
        let (mut last, mut sum) = (data.get(usize::MAX), 0u32);
        for word in &data[i % 5..] {
            if word % 3 == 0 {
                last = Some(word);
            }
            if let Some(hit) = last {
                sum = sum.wrapping_add(*hit);
            }
        }
        sum
    });
}

#[test]
fn a_reference_is_re_pointed_through_one_that_a_branch_chose() {
    agree!(|i, data| -> [u32; 2] {
        let (mut p, mut q) = (&data[0], &data[1]);
        *(if i.is_multiple_of(2) { &mut p } else { &mut q }) = &TABLE[i % 5];
        [*p, *q]
    });
}

#[test]
fn references_to_references_keep_what_they_point_to() {
    #[kernel]
    fn bump(word: &mut u32) -> u32 {
        std::mem::replace(word, *word + 1)
    }

    agree!(|i, data| -> [u32; 4] {
        let (mut a, mut b, mut sum) = (data[i], 7, 0);
        let mut both = [&mut a, &mut b];
        for each in both.iter_mut().filter(|each| ***each % 2 == 1) {
            let before = **each;
            sum += bump(each) + bump(*each) + before;
        }
        let words = [&data[1], &data[i]];
        [a, b, sum, **words.iter().max().unwrap()]
    });
}
