//! Panics, assertions and `println!`.

use crate::every_device;
use crate::support::{assert_error, isolated, on};
use kernite::ErrorKind;
use kernite::prelude::*;
use std::panic::catch_unwind;

const CASES: u32 = 17;

/// Panics in the way that `case` picks.
#[kernel]
fn fail(case: u32, data: &[i32]) -> i32 {
    let (x, two, width) = (data[0], data.len(), 7);
    match case {
        0 => assert!(x > 0 && data[1] < 0),
        1 => assert!(
            x > 0,
            "{{x}} is {x:>width$}, {:#x} and {half:.2}",
            data[1],
            half = x as f32 * 0.5
        ),
        2 => assert_eq!((x, Some(true)), (1, None)),
        3 => assert_ne!([x; 2], [-5; 2], "after {CASES} cases"),
        4 => panic!(),
        5 => unreachable!("{}", "\"text\" */ \\ stays text"),
        6 => return data[two..two + 1].len() as i32,
        7 => return data[two..two - 1].len() as i32,
        8 => return data[two + 1..].len() as i32,
        9 => return (x + 5 + i32::MIN) / (x + 4),
        10 => return x % (x + 5),
        11 => return x.checked_ilog2().unwrap() as i32,
        12 => return x.checked_mul(i32::MAX).expect("too large"),
        13 => return x.isqrt(),
        14 => return (x as f32).clamp(1.5, x as f32) as i32,
        15 => return x.clamp(1, x),
        _ => {
            for step in (0..5).step_by(two - 2) {
                println!("{step}");
            }
        }
    }
    0
}

#[derive(KernelArgs)]
struct Fail<'a>(u32, &'a [i32], &'a mut i32);

#[kernel]
impl Kernel for Fail<'_> {
    fn run(&mut self, item: WorkItem) {
        if item.global_id(1) == 2 && item.global_id(0) == 1 {
            *self.2 = fail(self.0, self.1);
        }
    }
}

#[test]
fn a_fault_has_the_words_of_the_panic_that_it_stands_for() {
    for case in 0..CASES {
        let payload = catch_unwind(|| fail(case, &[-5, 255])).unwrap_err();
        let cause = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        for device in every_device() {
            let place = if device == Device::sequential() { "" } else { "debugging.rs:" };
            let result = on(&device).execute(&mut Fail(case, &[-5, 255], &mut 0), [3, 4]);
            assert_error(
                result,
                ErrorKind::KernelFault,
                &["Fail", "[1, 2, 0]", cause.unwrap(), place],
            );
        }
    }
}

#[test]
fn println_is_formatted_on_the_host() {
    #[derive(KernelArgs)]
    struct Talk(f64);

    #[kernel]
    impl Kernel for Talk {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            if i != 1 {
                println!(
                    "pass {} item {i:02}: {:e} %d {} {:?}",
                    item.pass(),
                    self.0 * i as f64,
                    -(i as i8),
                    i == 0
                );
            }
        }
    }

    let talk = || {
        for device in every_device() {
            on(&device).execute(&mut Talk(0.125), NdRange::new(3).passes(2)).unwrap();
        }
    };
    let Some(output) = isolated(&[], talk) else { return };
    for line in ["pass 0 item 00: 0e0 %d 0 true\n", "pass 1 item 02: 2.5e-1 %d -2 false\n"] {
        assert_eq!(output.matches(line).count(), every_device().len(), "{output}");
    }
    assert!(!output.contains("item 01"));
}

#[test]
fn recursion_through_a_trait_is_refused_at_its_place() {
    #[kernel]
    trait Countdown {
        fn down(n: u32) -> u32 {
            if n == 0 { 0 } else { 1 + Self::down(n - 1) }
        }
    }

    #[derive(KernelArgs)]
    struct Recur(Vec<u32>);

    #[kernel]
    impl Countdown for Recur {}

    #[kernel]
    impl Kernel for Recur {
        fn run(&mut self, _: WorkItem) {
            self.0[0] = Self::down(self.0[0]);
        }
    }

    let result = on(&Device::cpu()).execute(&mut Recur(vec![3]), 1);
    assert_error(result, ErrorKind::Unsupported, &["`down` is recursive", "debugging.rs:"]);
}

#[test]
fn mutual_recursion_is_refused_at_its_place() {
    #[kernel]
    fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }

    #[kernel]
    fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }

    #[derive(KernelArgs)]
    struct Parity(u32, Vec<bool>);

    #[kernel]
    impl Kernel for Parity {
        fn run(&mut self, _: WorkItem) {
            self.1[0] = is_even(self.0);
        }
    }

    let result = on(&Device::cpu()).execute(&mut Parity(3, vec![false]), 1);
    assert_error(result, ErrorKind::Unsupported, &["`is_even` is recursive", "debugging.rs:"]);
}

#[test]
fn a_nan_indexes_within_bounds_even_in_fast_math() {
    #[derive(KernelArgs)]
    struct Mark(Vec<f32>, Vec<u32>);
    #[kernel(fast_math)]
    impl Kernel for Mark {
        fn run(&mut self, item: WorkItem) {
            self.1[self.0[item.global_id(0)] as usize] = 1;
        }
    }
    for device in crate::every_device() {
        let mut kernel = Mark(vec![f32::NAN, 2.5], vec![0; 3]);
        crate::support::on(&device).execute(&mut kernel, 2).unwrap();
        assert_eq!(kernel.1, [1, 0, 1], "on {device}");
    }
}

#[test]
fn a_fault_names_the_calls_that_lead_to_it() {
    const FIRST: u32 = line!();
    #[kernel]
    fn ratio(a: u32, b: u32) -> u32 {
        a / b
    }

    #[kernel(struct Total)]
    fn total(_: WorkItem, words: &[u32], total: &mut u32) {
        let inverse = |&word: &u32| ratio(60, word);
        *total = words.iter().map(inverse).max().unwrap();
    }

    let [division, closure, chain] = [3, 8, 9].map(|line| format!("{}:{}", file!(), FIRST + line));
    let text = |words| {
        on(&Device::cpu()).execute(&mut Total { words, total: &mut 0 }, 1).unwrap_err().to_string()
    };
    let expected = format!(
        "{division}: attempt to divide by zero\n  in `ratio`, called at {closure}\n  in a closure, called at {chain}"
    );
    assert!(text(&[1, 0]).ends_with(&expected), "{}", text(&[1, 0]));
    assert!(text(&[]).ends_with(&format!("{chain}: called `Option::unwrap()` on a `None` value")));
}
