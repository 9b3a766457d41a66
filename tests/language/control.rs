//! Branches, loops, patterns and names.
#![allow(clippy::never_loop, clippy::unnecessary_cast, clippy::needless_late_init)]

use kernite::kernel;

#[test]
fn ranges_count_as_std_does_up_to_the_limits_of_their_types() {
    agree!(|i, data| -> [i64; 8] {
        let (mut sums, edge) = ([0; 8], i as u8);
        for n in 250 - edge..=255 {
            sums[0] = 3 * sums[0] + n as i64;
        }
        for n in (i8::MIN..i8::MIN + edge as i8).rev() {
            sums[1] = 3 * sums[1] + n as i64;
        }
        for n in (-100_i8..=127).step_by(i + 90) {
            sums[2] = 3 * sums[2] + n as i64;
        }
        for n in (0..=255_u8).step_by(200 + 10 * i) {
            sums[3] = 3 * sums[3] + n as i64 + 1;
        }
        for n in (3..i).rev().step_by(4) {
            sums[4] = 3 * sums[4] + n as i64;
        }
        for n in (3..i).step_by(4).rev() {
            sums[5] = 3 * sums[5] + n as i64;
        }
        for (k, n) in (u64::MAX - 9 - i as u64..).take(3).enumerate() {
            sums[6] += (k as u64 ^ n) as i64;
        }
        for n in i as i32..=5 {
            sums[7] += n as i64;
        }
        sums
    });
}

#[test]
fn loops_run_over_arrays_and_slices_with_adapters() {
    agree!(|i, data| -> [u32; 5] {
        let mut sums = [0; 5];
        for (k, &word) in data[..i].iter().rev().enumerate().skip(2) {
            sums[0] += word ^ k as u32;
        }
        for (k, word) in data.iter().enumerate().rev().step_by(i + 1) {
            sums[1] = 3 * sums[1] + word + k as u32;
        }
        for (a, b) in data[i..].iter().zip(&data[..5]) {
            sums[2] += a * b;
        }
        for (step, weight) in [(1, 10), (2, 20), (i, 30)] {
            sums[3] += data[step] * weight;
        }
        for sum in sums.iter_mut().take(4) {
            *sum += 1;
        }
        for byte in b"text" {
            sums[4] += u32::from(*byte);
        }
        sums
    });
}

#[test]
fn labels_breaks_with_values_and_early_returns() {
    agree!(|i, data| -> [usize; 3] {
        let mut visited = 0;
        let found = 'search: loop {
            'rows: for row in 0..5 {
                for column in 0..5 {
                    visited += 1;
                    if column > row {
                        continue 'rows;
                    }
                    if row * 5 + column == i {
                        break 'search row * 10 + column;
                    }
                }
            }
            break 99;
        };
        let class = 'class: {
            if i < 3 {
                break 'class 0;
            }
            if i == 30 {
                return [7; 3];
            }
            1
        };
        [found, visited, class]
    });
}

#[test]
fn patterns_match_and_bind() {
    const SEVEN: usize = 7;
    agree!(|i, data| -> [u32; 6] {
        let a = match (i, data[i] & 1 == 0) {
            (0 | SEVEN, _) => 1,
            (n @ 1..=5, true) => n as u32,
            (n, false) if n > 30 => 3,
            (8..20, _) => 4,
            _ => 5,
        };
        let b = match (data[i], data[i + 1]) {
            (x, _) | (_, x) if x % 3 == 0 => x,
            (0..=9, y) | (y, _) => y + 1,
        };
        let c = match &data[i..i + i % 4] {
            [] => 0,
            [only] => *only,
            [first, .., 0] => first + 1,
            [_, rest @ ..] => rest[rest.len() - 1],
        };
        let [head, middle @ .., _] = [a, b, c, 9];
        let d = match i as f32 - 2.0 {
            ..-1.0 => -1_i32,
            0.0 => 0,
            _ => 1,
        };
        let e = matches!(i as i8 - 9, -3..=3 | 20) as u32 + (2..5).contains(&i) as u32;
        [
            head,
            middle[0],
            middle[1],
            d as u32,
            e,
            if let Some(x) = data.get(i + 20)
                && *x > 9
            {
                *x
            } else {
                0
            },
        ]
    });
}

#[kernel]
fn halve_twice(n: usize) -> Option<usize> {
    let half = n.is_multiple_of(2).then_some(n / 2)?;
    if half % 2 == 1 { None } else { Some(half / 2) }
}

#[test]
fn options_pass_through_variables_and_question_marks() {
    agree!(|i, data| -> [u32; 4] {
        let (mut best, mut left, mut rounds) = (None, Some(i), 0);
        for &word in &data[..i] {
            best = match best {
                Some((_, most)) if most >= word % 100 => best,
                _ => Some((word, word % 100)),
            };
        }
        while let Some(n) = left {
            (left, rounds) = (n.checked_sub(4), rounds + 1);
        }
        let Some((word, _)) = best else { return [1; 4] };
        let same = data.get(i + 10) == data.get(45) || halve_twice(i) > Some(3);
        [
            word,
            rounds,
            halve_twice(i).unwrap_or(77) as u32,
            same as u32 + data.get(2 * i).copied().unwrap_or(5),
        ]
    });
}

#[test]
fn operands_are_evaluated_in_rusts_order() {
    agree!(|i, data| -> [usize; 4] {
        let (mut at, mut slots) = (i % 2, [0; 4]);
        slots[at] += {
            at += 1;
            10
        };
        slots[{
            at += 1;
            at
        }] = at;
        let late;
        if i > 40 || {
            at *= 2;
            at > 5
        } {
            late = at;
        } else {
            late = 0;
        }
        let before = slots;
        (slots[0], slots[1], _) = (slots[1], slots[0], 0);
        [slots[0] + before[0] * 2, slots[1], slots[2] + slots[3], late]
    });
}

#[test]
fn names_follow_rusts_scopes_and_hygiene() {
    const STEP: usize = 1;
    macro_rules! with_own_x {
        ($x:ident, $use:expr) => {
            agree!(|i, data| -> [usize; 3] {
                let $x = i + 100;
                let x = i + STEP;
                let inner = {
                    const STEP: usize = 20;
                    let x = x + STEP;
                    x * 2
                };
                [$use * 2, x, inner]
            })
        };
    }
    with_own_x!(x, x + 1);
}

#[test]
fn a_cast_types_its_literal() {
    agree!(|i, data| -> [u64; 4] {
        let shifted = (1 << (i + 20)) + 1;
        [
            3_000_000_000 as u64 as u32 as u64,
            -1_i8 as u8 as u64,
            shifted,
            (0.1 as f32 as f64).to_bits(),
        ]
    });
}

#[test]
fn a_function_may_never_return() {
    #[kernite::kernel]
    fn give_up(i: usize) -> ! {
        panic!("no word {i}")
    }
    agree!(|i, data| -> u32 {
        let Some(&word) = data.get(i) else { give_up(i) };
        if i < 99 { word } else { give_up(i) }
    });
}

#[test]
#[rustfmt::skip]
#[allow(redundant_semicolons)]
fn stray_semicolons_are_ignored() {
    agree!(|i, data| -> u32 {
        ;let mut word = data[i];;
        if i < 9 { word /= 2;; };;
        word
    });
}
