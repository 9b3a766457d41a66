//! References and sub-slices, into every kind of memory.

use crate::{every_device, support::on};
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
