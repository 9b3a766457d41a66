//! Iterators as values: sources, adapters and consumers.
#![expect(clippy::double_ended_iterator_last, clippy::manual_repeat_n, reason = "under test")]

use kernite::{Float, Number, kernel};
use std::iter;

/// Depends on every item and on their order.
#[kernel]
fn digest(items: impl Iterator<Item = u32>) -> u32 {
    items.fold(1, |hash, item| hash * 31 + item)
}

/// Takes items from both ends in turn, by the bits of `order`, and asks for the length in between.
#[kernel]
fn from_both_ends(
    mut items: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator,
    order: u32,
) -> u32 {
    let mut hash = 0;
    for round in 0..5 {
        let item = if order >> round & 1 == 0 { items.next() } else { items.next_back() };
        hash = hash * 31 + item.unwrap_or(77) + items.len() as u32;
    }
    hash + digest(items.rev())
}

/// The same items from an iterator that is not counted.
#[kernel]
fn lazy(words: &[u32]) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
    words.iter().map(|word| word % 100)
}

#[test]
fn counted_iterators_go_on_from_either_end() {
    agree!(|i, data| -> [u32; 6] {
        let (words, order) = (&data[..i % 13], data[i]);
        [
            from_both_ends(words.iter().copied().skip(2).take(7), order),
            from_both_ends((3..i as u32).step_by(4), order),
            from_both_ends((3..i as u32).rev().step_by(1 + i % 3), order),
            from_both_ends((230 + i as u8 / 2..=255).step_by(1 + i % 4).map(u32::from), order),
            from_both_ends((0..=i as u8 % 7).rev().map(u32::from), order),
            from_both_ends(
                words.chunks(3).zip(words.windows(2)).map(|(a, b)| a.len() as u32 + b[1]),
                order,
            ),
        ]
    });
}

#[test]
fn adapters_go_on_from_either_end() {
    agree!(|i, data| -> [u32; 6] {
        let (words, order) = (&data[..i % 13], data[i]);
        [
            from_both_ends(lazy(words).enumerate().map(|(k, word)| k as u32 * word), order),
            from_both_ends(lazy(words).take(i % 9), order),
            from_both_ends(lazy(words).skip(i % 5), order),
            from_both_ends(lazy(words).step_by(1 + i % 3), order),
            from_both_ends(lazy(words).zip(&data[30..]).map(|(a, b)| a ^ b), order),
            from_both_ends(lazy(words).rev().peekable(), order),
        ]
    });
}

#[test]
fn adapters_without_a_length_keep_their_place() {
    agree!(|i, data| -> [u32; 6] {
        let words = lazy(&data[..i % 13]);
        let mut flat = words.clone().flat_map(|count| 0..count % 4);
        let mut chained = words.clone().filter(|word| word % 3 > 0).chain([5, 6]);
        let ends = [flat.next(), flat.next_back(), chained.next_back(), chained.nth(1)];
        [
            digest(ends.into_iter().flatten()),
            digest(flat.zip(chained).map(|(a, b)| 100 * a + b)),
            digest(words.clone().skip_while(|&word| word < 30).take_while(|&word| word != 48)),
            digest(words.clone().filter_map(|word| word.checked_sub(40)).rev()),
            digest(words.clone().flat_map(|word| [word, !word]).skip(1).step_by(3)),
            digest(words.scan(0, |sum, word| {
                *sum += word;
                (*sum < 300).then_some(*sum)
            })),
        ]
    });
}

#[test]
fn consumers_break_ties_as_std_does() {
    agree!(|i, data| -> [usize; 14] {
        let words = &data[i..i + i % 4];
        let (keyed, mut rest) = (words.iter().map(|word| word % 2).enumerate(), lazy(&data[i..]));
        [
            keyed.clone().min_by_key(|&(_, key)| key).map(|(k, _)| k),
            keyed.clone().max_by_key(|&(k, key)| (key, k < 9)).map(|(k, _)| k),
            keyed.clone().min_by(|a, b| b.1.cmp(&a.1)).map(|(k, _)| k),
            keyed.clone().max_by(|a, b| a.1.cmp(&b.1)).map(|(k, _)| k),
            words.iter().min().map(|&word| word as usize),
            keyed.clone().max().map(|(k, _)| k),
            keyed.clone().last().map(|(k, _)| k),
            keyed.map(|(k, _)| k).reduce(|a, b| 2 * a + b),
            words.iter().rposition(|word| word % 2 == 0),
            Some(words.iter().map(|&word| word as f32).sum::<f32>().to_bits() as usize),
            // Each of the others goes on where the one before it stopped.
            Some(usize::from(rest.any(|word| word > 50)) + usize::from(rest.all(|word| word > 9))),
            rest.position(|word| word % 2 == 0),
            rest.find_map(|word| (word as usize).checked_sub(30)),
            Some(rest.filter(|word| word % 2 == 0).count()),
        ]
        .map(|found| found.unwrap_or(99))
    });
}

#[test]
fn adapters_are_lazy_and_take_each_item_through_the_whole_chain() {
    agree!(|i, data| -> [u32; 3] {
        let (log, mut pulled) = (&mut [0], 0);
        let counted = data[i..].iter().map(|word| {
            pulled += 1;
            word % 16 * pulled
        });
        let logged =
            counted.inspect(|word| log[0] = log[0] * 31 + word).filter(|word| word % 3 > 0);
        [digest(logged.skip(1).step_by(2).take(3)), log[0], pulled]
    });
}

#[test]
fn the_functions_of_iter_are_sources() {
    agree!(|i, data| -> [u32; 4] {
        let collatz = |&n: &u32| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        let mut left = data[i];
        let digits = iter::from_fn(|| (left > 0).then(|| std::mem::replace(&mut left, 0) % 10));
        let mut state = 1;
        let powers = iter::repeat_with(|| {
            state *= 3;
            state
        });
        [
            digest(iter::successors(Some(i as u32), collatz)),
            digest(iter::once(4).chain(digits).chain(iter::repeat(2).take(i % 3)))
                ^ digest(iter::repeat_n(7, i % 4).rev()),
            digest(iter::zip(powers, &data[..i]).map(|(a, b)| a ^ b)),
            digest((data[i] % 9..).take_while(|n| n * n < 50)),
        ]
    });
}

#[test]
fn a_peeked_item_stays() {
    agree!(|i, data| -> u32 {
        let (mut words, mut hash) = (data[..i].iter().map(|word| word % 3).peekable(), 0);
        while let Some(word) = words.next() {
            let mut run = 1;
            while words.next_if(|&next| next == word).is_some() {
                run += 1;
            }
            hash = hash * 31 + run + words.peek().map_or(9, |next| 2 * next);
        }
        hash
    });
}

/// Its `Iterator` asks more of `T` than it does itself.
#[kernel]
#[derive(Clone)]
struct Halves<T> {
    next: T,
    left: usize,
}

#[kernel]
impl<T> Halves<T> {
    fn new(first: T, count: usize) -> Self {
        Self { next: first, left: count }
    }
}

#[kernel]
impl<T: Float> Iterator for Halves<T> {
    type Item = T;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        self.next /= 2.cast::<T>();
        Some(self.next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

#[test]
fn a_marked_iterator_takes_every_adapter() {
    agree!(|i, data| -> [f32; 3] {
        let mut halves = Halves::new(data[i] as f32, i % 9);
        let head = halves.by_ref().take(2).product();
        let mut total = 0.0;
        for (k, half) in halves.clone().enumerate().skip(1) {
            total += k as f32 * half;
        }
        [head, total, halves.zip(1..).map(|(half, k)| half / k as f32).sum()]
    });
}

#[test]
fn a_cycle_of_nothing_ends_and_a_failed_fold_keeps_its_place() {
    agree!(|i, data| -> [u32; 4] {
        let mut ring = data[..i % 5].iter().copied().filter(|word| word % 2 == 1).cycle();
        let (first, more) = (ring.next().unwrap_or(9), digest(ring.take(i)));
        let mut words = data[i / 2..i].iter();
        let total = words.try_fold(0_u32, |total, &word| total.checked_add(word));
        [first, more, total.unwrap_or(5), words.len() as u32]
    });
}

#[test]
fn nth_leaves_what_follows() {
    agree!(|i, data| -> [u32; 6] {
        let (mut parts, mut plain) = (data[..7].chunks(2), 3..i as u32);
        let (mut last, mut back) = (250..=u8::MAX, (1..=i as u32).rev().step_by(3));
        let mut signed = (-128..127_i8).step_by(50);
        [
            parts.nth(i % 6).map_or(0, |part| part[0]) ^ digest(parts.map(|part| part[0])),
            plain.nth(i % 4).unwrap_or(9) + digest(plain),
            last.nth(i % 8).map_or(9, u32::from) + digest(last.map(u32::from)),
            back.nth(i % 3).unwrap_or(9) + back.nth(1).unwrap_or(9) * 7 + digest(back),
            signed.nth(i % 8).unwrap_or(9) as u32 + digest(signed.map(|it| it as u32)),
            // No loop would end.
            (0..u64::MAX).nth(1 << 60 | i).unwrap() as u32,
        ]
    });
}
