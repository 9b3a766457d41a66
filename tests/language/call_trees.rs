//! Trees of calls that would be enormous if they were inlined whole.
#![allow(unused_braces, reason = "the macros take blocks")]

use crate::every_device;
use crate::support::{assert_error, on};
use kernite::ErrorKind;
use kernite::prelude::*;

/// Makes functions `level1` to `level16` with one body, in which `inner` is the function before.
macro_rules! tree {
    ($inner:ident; $parameters:tt -> $result:ty $body:block) => {
        tree!(@ $inner; $parameters -> $result $body
        level0 level1 level2 level3 level4 level5 level6 level7 level8
        level9 level10 level11 level12 level13 level14 level15 level16);
    };
    (@ $inner:ident; $parameters:tt -> $result:ty $body:block $last:ident) => {};
    (@ $inner:ident; $parameters:tt -> $result:ty $body:block $callee:ident $caller:ident $($rest:ident)*) => {
        #[kernel]
        #[allow(clippy::unused_unit)]
        fn $caller $parameters -> $result {
            use $callee as $inner;
            $body
        }
        tree!(@ $inner; $parameters -> $result $body $caller $($rest)*);
    };
}

/// Asserts that `level16` has a short translation, and that `level12`, which is quicker to run, gives what
/// it gives as written.
macro_rules! check {
    (|$f:ident, $i:ident, $data:ident| -> $ty:ty $body:block) => {
        #[test]
        fn is_translated_to_little_code() {
            #[kernel]
            fn deep($i: usize, $data: &[u32]) -> $ty {
                use level16 as $f;
                $body
            }

            #[derive(KernelArgs)]
            struct Deep(Vec<u32>, Vec<$ty>);

            #[kernel]
            impl Kernel for Deep {
                fn run(&mut self, item: WorkItem) {
                    self.1[item.global_id(0)] = deep(item.global_id(0), &self.0);
                }
            }
            let lines = kernite::opencl_source::<Deep>().unwrap().lines().count();
            assert!(lines < 10_000, "{lines} lines");
        }

        #[test]
        fn gives_what_it_gives_as_written() {
            use level12 as $f;
            agree!(|$i, $data| -> $ty $body);
        }
    };
}

mod a_tree_of_numbers {
    use super::*;

    #[kernel]
    fn level0(x: u32) -> u32 {
        x.wrapping_mul(1664525) ^ (x >> 7)
    }
    tree!(inner; (x: u32) -> u32 { inner(inner(x) + 1) });
    check!(|f, i, data| -> u32 { f(data[i]) });
}

mod a_tree_of_structs_and_arrays {
    use super::*;

    #[repr(C)]
    #[derive(Clone, Copy, Debug, Default, Element)]
    struct State {
        words: [u32; 2],
        count: u16,
    }

    #[kernel]
    fn level0(State { words: [a, b], count }: State, step: Option<u16>) -> State {
        State { words: [b, a * 31 + b], count: count + step.unwrap_or(1) }
    }
    tree!(inner; (state: State, step: Option<u16>) -> State {
        let first = inner(state, step);
        let second = inner(first, step.or(Some(state.count)));
        State { words: [first.words[0] ^ second.words[1], second.words[0] + state.words[1]], ..second }
    });
    check!(|f, i, data| -> State { f(State { words: [data[i], 1], count: 0 }, None) });
}

mod a_tree_of_references_to_variables {
    use super::*;

    #[kernel]
    fn level0(total: &mut u32, part: &mut [u32], table: &[u32]) {
        *total = *total * 31 + part[0] + table[*total as usize % 4];
        part[0] += 1;
    }
    tree!(inner; (total: &mut u32, part: &mut [u32], table: &[u32]) -> () {
        let (mut own, mut words) = (*total + 1, [1, part[0], 3]);
        inner(&mut own, &mut words[1..], table);
        inner(total, part, table);
        *total += own ^ words[1];
    });
    check!(|f, i, data| -> [u32; 2] {
        let (mut total, mut part) = (i as u32, [7; 100]);
        f(&mut total, &mut part[i..], &data[i..]);
        [total, part[i]]
    });
}

mod a_tree_that_gives_references {
    use super::*;

    #[kernel]
    fn level0<'a>(words: &'a [u32], other: &'a [u32]) -> &'a [u32] {
        if words.len() > 3 { &words[1 + words[0] as usize % 3..] } else { other }
    }
    tree!(inner; (words: &'static [u32], other: &'static [u32]) -> &'static [u32] {
        inner(inner(words, other), other)
    });

    static WORDS: [u32; 9] = [4, 8, 15, 16, 23, 42, 7, 5, 3];
    check!(|f, i, data| -> u32 { f(&[9, 9, 9, 1, 2], &WORDS[i % 5..])[0] + data[i] });
}

#[test]
fn a_fault_deep_in_a_tree_has_its_own_words() {
    #[kernel]
    fn level0(x: u32, limit: u32) -> u32 {
        assert!(x != limit, "got to {x}");
        x + 1
    }
    tree!(@ inner; (x: u32, limit: u32) -> u32 { inner(inner(x, limit), limit) }
        level0 level1 level2 level3 level4 level5 level6 level7 level8
        level9 level10 level11 level12);

    #[derive(KernelArgs)]
    struct Count(Vec<u32>);

    #[kernel]
    impl Kernel for Count {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] = level12(0, self.0[item.global_id(0)]);
        }
    }

    for device in every_device() {
        let result = on(&device).execute(&mut Count(vec![5000, 4000, 5000]), 3);
        assert_error(result, ErrorKind::KernelFault, &["[1, 0, 0]", "got to 4000"]);
    }
}

#[test]
fn a_large_function_that_waits_for_its_group_is_inlined() {
    #[kernel]
    fn level0(x: u32) -> u32 {
        x.wrapping_mul(1664525) ^ (x >> 7)
    }
    tree!(@ inner; (x: u32) -> u32 { inner(inner(x) + 1) }
        level0 level1 level2 level3 level4 level5 level6 level7 level8
        level9 level10 level11);

    #[derive(KernelArgs)]
    struct Mix(u32, Vec<u32>);

    #[kernel]
    impl Mix {
        fn step(&mut self, item: WorkItem) {
            self.1[item.global_id(0)] = level11(self.1[item.global_id(0)] + self.0);
        }

        fn sum(&mut self, item: WorkItem) {
            self.step(item);
            self.1[item.global_id(0)] = item.group_sum(self.1[item.global_id(0)]);
        }
    }

    #[kernel]
    impl Kernel for Mix {
        fn run(&mut self, item: WorkItem) {
            self.sum(item);
            self.sum(item);
        }
    }

    let first = level11(1 + 5) + level11(2 + 5);
    for device in every_device() {
        let mut kernel = Mix(5, vec![1, 2]);
        on(&device).execute(&mut kernel, NdRange::new(2).group(2)).unwrap();
        assert_eq!(kernel.1, [2 * level11(first + 5); 2], "on {device}");
    }
}
