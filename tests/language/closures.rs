//! Closures, paths to functions, and the methods of `Option`, `Result` and `Ordering`.
#![expect(clippy::unnecessary_lazy_evaluations, reason = "under test")]

use crate::support::{assert_error, on};
use kernite::ErrorKind::Unsupported;
use kernite::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, Mul};

#[kernel]
fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |x| g(f(x))
}

#[kernel]
fn running(mut total: u32) -> impl FnMut(u32) -> u32 {
    move |step| {
        total += step;
        total
    }
}

#[kernel]
fn twice(mut f: impl FnMut()) {
    f();
    f();
}

#[kernel]
fn half(x: u32) -> u32 {
    x / 2
}

#[test]
fn closures_capture_by_reference_and_by_move() {
    agree!(|i, data| -> [u32; 6] {
        let (mut base, mut seen) = (data[i], [0; 3]);
        let frozen = move |x: u32| x ^ base;
        base += 100;
        let mut note = |x: u32| {
            if x.is_multiple_of(5) {
                return;
            }
            seen[x as usize % 3] += x + base;
        };
        data[..i].iter().copied().for_each(&mut note);
        note(1);
        let (mut count, mut own) = (running(base), 3);
        twice(move || {
            own += 1;
            assert!(own > 3);
        });
        twice(|| own *= 2);
        [frozen(1), count(2) * 3 + count(4), own, seen[0], seen[1], seen[2]]
    });
}

#[test]
fn closures_capture_field_by_field() {
    #[kernel]
    struct Cursor<'a> {
        rest: &'a [u32],
        taken: u32,
    }

    agree!(|i, data| -> [u32; 4] {
        let mut cursor = Cursor { rest: &data[i..], taken: 0 };
        let first = || cursor.rest[0];
        let mut count = || cursor.taken += 1;
        cursor.rest = &data[..2];
        count();
        let mut rest = data;
        let mut pop = || {
            let (first, others) = rest.split_first().unwrap();
            rest = others;
            *first
        };
        let popped = (0..i).map(|_| pop()).fold(0, u32::wrapping_add);
        [first(), cursor.rest[0] + cursor.taken, popped, rest[0]]
    });
}

#[test]
fn a_closure_keeps_what_it_consumes_when_the_variable_changes() {
    agree!(|i, data| -> [usize; 2] {
        let mut range = 0..i;
        let count = || range.count();
        range = 0..data.len();
        [count(), range.len()]
    });
}

#[test]
fn closures_nest_and_lie_in_structs() {
    #[kernel]
    struct Scaled<F>(u32, F);

    #[kernel]
    impl<F: Fn(u32) -> u32> Scaled<F> {
        fn at(&self, x: u32) -> u32 {
            self.0 * (self.1)(x)
        }
    }

    agree!(|i, data| -> [u32; 3] {
        let table = [data[i], 2, 3];
        let adder = |a: u32| move |b: u32| a + b + table[b as usize % 3];
        let all = compose(compose(compose(adder(1), half), u32::count_ones), Some);
        [all(data[i]).unwrap(), Scaled(3, adder(5)).at(i as u32), Scaled(2, &half).at(data[i])]
    });
}

#[test]
#[allow(non_upper_case_globals)]
fn a_lower_case_constant_is_no_function() {
    const limit: u32 = 9;
    agree!(|i, data| -> u32 { half(limit) + data[i].min(limit) });
}

#[test]
fn options_have_their_methods() {
    agree!(|i, data| -> [u32; 12] {
        let [mut a, b] = [data[i], data[i + 1]].map(|x| (x % 3 > 0).then(|| x % 50));
        let mut late = None;
        [
            a.map(half).filter(|x| x % 2 == 0).unwrap_or_default(),
            a.and_then(|x| 99_u32.checked_div(x % 4)).map_or(77, |x| x + 1),
            u32::from(a.is_some_and(|x| x > 20)) + 2 * u32::from(b.is_none_or(|x| x > 20)),
            a.or_else(|| b.map(|x| x + 1)).unwrap_or_else(|| data[0]),
            a.zip(b).map_or_else(|| 5, |(x, y)| 100 * x + y),
            a.xor(b).and(b).or(a).unwrap_or(1),
            b.ok_or(3).map_err(|error| error * 2).unwrap_or_else(|error| error),
            *late.get_or_insert(i as u32) + *late.get_or_insert_with(|| 1000),
            a.as_mut().map_or(0, std::mem::take),
            a.replace(4).unwrap_or(9) + a.take().unwrap(),
            u32::from(a.is_none()) + u32::from(b > Some(20)),
            b.iter().chain(Some(&7)).sum(),
        ]
    });
}

#[test]
fn errors_pass_through_question_marks() {
    #[kernel]
    #[derive(Debug)]
    enum Problem {
        Zero,
        Large(u32),
    }

    #[kernel]
    impl From<u32> for Problem {
        fn from(size: u32) -> Self {
            Self::Large(size)
        }
    }

    #[kernel]
    fn ratio(a: u32, b: u32) -> Result<u8, Problem> {
        let ratio = a.checked_div(b % 4).ok_or(Problem::Zero)?;
        Ok(u8::try_from(ratio).map_err(|_| ratio)?)
    }

    agree!(|i, data| -> [u32; 5] {
        let both = || Ok::<_, Problem>(ratio(data[i], 1)? / 2 + ratio(600, data[i])? / 2);
        let text: Result<u32, &str> = data.get(2 * i).copied().ok_or("past the end");
        [
            match both() {
                Ok(sum) => sum.into(),
                Err(Problem::Zero) => 1000,
                Err(Problem::Large(size)) => size,
            },
            ratio(9, data[i])
                .or_else(|_| ratio(9, 2))
                .and_then(|x| ratio(x.into(), 1))
                .unwrap()
                .into(),
            u32::from(ratio(9, data[i]).is_ok_and(|x| x > 3)) + u32::from(ratio(1, 0).is_err()),
            i8::try_from(data[i] as i32).ok().map_or(300, |x| x as u32),
            text.unwrap_or_else(|error| error.len() as u32),
        ]
    });
}

#[test]
fn orderings_are_those_of_std() {
    agree!(|i, data| -> [i32; 6] {
        let floats = [0.0, -0.0, f32::NAN, -f32::NAN, 1.5, f32::NEG_INFINITY];
        let (x, y, first) = (floats[i % 6], floats[i / 6 % 6], (i % 3).cmp(&1));
        [
            x.total_cmp(&y) as i32,
            x.partial_cmp(&y).map_or(9, |order| order as i32),
            first.then_with(|| data[i].cmp(&data[i + 1])).reverse() as i32,
            data[i..i + 2].cmp(&data[i % 3..3]).then(first) as i32,
            i32::from(first == Ordering::Less) + 2 * i32::from((1, x) <= (1, y)),
            (i as i32 % 4, 1).max((2, 0)).clamp((0, 0), (2, 9)).1,
        ]
    });
}

#[test]
fn a_choice_between_functions_is_refused() {
    #[kernel(struct Choose)]
    fn choose(item: WorkItem, words: &mut [u32]) {
        words[0] = [half, u32::count_ones][item.global_id(0)](words[0]);
    }
    let result = on(&Device::cpu()).execute(&mut Choose { words: &mut [0] }, 1);
    assert_error(result, Unsupported, &["choose between functions", "closures.rs:"]);
}

#[kernel]
struct Ticket(u32);

#[kernel]
fn redeem(ticket: Ticket) -> u32 {
    ticket.0
}

#[test]
fn a_variable_may_get_a_new_value_once_its_closure_is_done() {
    agree!(|i, data| -> u32 {
        let mut ticket = Ticket(1);
        for round in 0..i as u32 {
            data[..3].iter().for_each(|word| ticket = Ticket(ticket.0 * 3 + word));
            ticket = Ticket(redeem(ticket) + round);
        }
        ticket.0
    });
}

#[test]
fn a_closure_that_may_own_what_is_replaced_is_refused() {
    #[kernel(struct Spend)]
    fn spend(_: WorkItem, word: &mut u32) {
        let mut ticket = Ticket(*word);
        let mut later = Some(|| {
            ticket.0 += 1;
            redeem(ticket)
        });
        for round in 0..*word {
            if round == 1 {
                *word += later.take().map_or(0, |later| later());
            }
            ticket = Ticket(round);
            *word += ticket.0;
        }
    }
    let result = on(&Device::cpu()).execute(&mut Spend { word: &mut 3 }, 1);
    assert_error(result, Unsupported, &["make it a `move` closure", "closures.rs:"]);
}

/// Its own `add` is not the operator's, and its own `mul` is not marked.
#[kernel]
#[derive(Clone, Copy)]
struct Odd(u32);

#[kernel]
impl Odd {
    fn add(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}

impl Odd {
    fn mul(self, _: Self) -> Self {
        self
    }
}

#[kernel]
impl Add for Odd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
impl Mul for Odd {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }
}

#[kernel]
fn product<T: Copy + Mul<Output = T>>(first: T, rest: [T; 2]) -> T {
    rest.into_iter().fold(first, T::mul)
}

#[test]
fn an_operator_may_be_named_by_its_type() {
    agree!(|i, data| -> [u32; 4] {
        let odd = [Odd(data[i]), Odd(data[i + 1])];
        let sum = data[..3].iter().fold(1, u32::add);
        [
            sum,
            odd.into_iter().fold(Odd(7), Odd::add).0,
            product(Odd(3), odd).0,
            product(3, [sum; 2]),
        ]
    });
}

#[test]
fn an_unmarked_method_is_not_taken_for_the_operator_of_its_name() {
    #[kernel(struct Fold)]
    fn fold(_: WorkItem, word: &mut u32) {
        *word = [Odd(*word)].into_iter().fold(Odd(2), Odd::mul).0;
    }
    let result = on(&Device::cpu()).execute(&mut Fold { word: &mut 3 }, 1);
    assert_error(result, Unsupported, &["mul", "closures.rs:"]);
}
