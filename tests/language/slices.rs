//! The methods of arrays and slices that the library supplies.

use kernite::kernel;
use std::array;

#[kernel]
fn digest(words: &[u32]) -> u32 {
    words.iter().fold(1, |hash, word| hash * 31 + word)
}

#[test]
fn slices_of_every_length_are_sorted() {
    agree!(|i, data| -> [u32; 4] {
        let all: [u32; 40] = data.try_into().unwrap();
        let (mut plain, mut falling, mut stable) = (all, all, all);
        plain[..i].sort_unstable();
        falling[i..].sort_unstable_by(|a, b| b.cmp(a));
        stable[..i].sort_by_key(|word| word % 4);
        let mut few: [f32; 5] = array::from_fn(|k| data[(i + 7 * k) % 40] as f32);
        few.sort_unstable_by(f32::total_cmp);
        [
            digest(&plain),
            digest(&falling),
            digest(&stable),
            few[2] as u32 + u32::from(few.is_sorted()),
        ]
    });
}

#[test]
fn searches_find_the_same_of_equal_elements() {
    const SORTED: [u32; 12] = [1, 1, 2, 4, 4, 4, 4, 7, 9, 9, 9, 12];
    agree!(|i, data| -> [usize; 4] {
        let (words, wanted) = (&SORTED[..i % 13], data[i] % 14);
        let (Ok(position) | Err(position)) =
            words.binary_search_by_key(&(wanted / 2), |word| word / 2);
        [
            words.binary_search(&wanted).unwrap_or_else(|position| 100 + position),
            position,
            words.partition_point(|&word| word < wanted),
            usize::from(words.contains(&wanted)),
        ]
    });
}

#[test]
fn slices_are_compared_turned_and_split() {
    agree!(|i, data| -> [u32; 5] {
        let mut words: [u32; 11] = array::from_fn(|k| data[k + i % 3] % 2);
        let tests = [
            words.starts_with(&words[i % 4..][..i % 3]),
            words.ends_with(&[1, 0]),
            words[..2] == words[i % 5..][..i % 4],
            words[..2] == [0, 1],
            words[1..] < words[..i % 11],
            words.get(i % 13..9).is_some(),
        ];
        words[i % 5..].reverse();
        words[1..].rotate_left(i % 11);
        for (k, chunk) in words.chunks_mut(1 + i % 4).enumerate() {
            *chunk.last_mut().unwrap() += k as u32;
        }
        words.chunks_exact_mut(3).for_each(|chunk| chunk.swap(0, 2));
        let pair: &[u32; 2] = data[i..i + 2].try_into().unwrap();
        let short: Result<[u32; 2], _> = data[..i % 4].try_into();
        let last = words.split_last().map_or(0, |(last, rest)| last + rest.len() as u32);
        [digest(&tests.map(u32::from)), digest(&words), pair[1], short.map_or(7, |it| it[1]), last]
    });
}

#[test]
fn slices_are_split_from_either_end_and_copied_within() {
    agree!(|i, data| -> [u32; 5] {
        let mut words: [u32; 9] = array::from_fn(|k| data[k + i % 31] % 3);
        let mut pieces = words[..i % 10].split(|&word| word == 0).map(digest);
        let ends =
            [pieces.next_back(), pieces.next(), pieces.next_back()].map(|it| it.unwrap_or(7));
        let rest = pieces.count() as u32 + digest(words.chunks_exact(1 + i % 11).remainder());
        words.copy_within(i % 4..=5, i % 3);
        words.copy_within(7.., i % 8);
        [ends[0], ends[1], ends[2], rest, digest(&words)]
    });
}
