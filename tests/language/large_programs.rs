//! Large values, long bodies and deep calls, on a thread with the stack that threads usually have.

use crate::every_device;
use crate::support::{assert_error, on};
use kernite::prelude::*;

fn on_a_usual_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn long_arrays_are_compared_by_a_loop() {
    // rustc takes quadratic time over a constant pattern.
    const PAGE: usize = 2048;

    #[derive(KernelArgs)]
    struct Compare(Vec<[u8; PAGE]>, Vec<[bool; 5]>);

    #[kernel]
    impl Kernel for Compare {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            self.1[i] = [
                self.0[i] == self.0[0],
                self.0[i] < self.0[0],
                (1, &self.0[i]) >= (1, &self.0[0]),
                self.0.get(i + 1) != Some(&[7; PAGE]),
                matches!(self.0[i], SEVENS),
            ];
        }
    }
    const SEVENS: [u8; PAGE] = [7; PAGE];

    on_a_usual_stack(|| {
        assert!(kernite::opencl_source::<Compare>().unwrap().lines().count() < 2000);
        let mut pages = vec![SEVENS; 4];
        (pages[1][0], pages[3][PAGE - 1]) = (8, 6);
        for device in every_device() {
            let mut kernel = Compare(pages.clone(), vec![[false; 5]; 4]);
            on(&device).execute(&mut kernel, 4).unwrap();
            let expected = [[1, 0, 1, 1, 1], [0, 0, 1, 0, 0], [1, 0, 1, 1, 1], [0, 1, 0, 1, 0]];
            assert_eq!(kernel.1, expected.map(|row| row.map(|bit| bit == 1)), "on {device}");
        }
    });
}

#[test]
fn an_assertion_on_long_arrays_leaves_out_their_values() {
    #[derive(KernelArgs)]
    struct Check(Vec<[u8; 16384]>);

    #[kernel]
    impl Kernel for Check {
        fn run(&mut self, item: WorkItem) {
            assert_eq!(self.0[item.global_id(0)], self.0[0]);
        }
    }

    for device in every_device() {
        let result = on(&device).execute(&mut Check(vec![[1; 16384], [1; 16384], [2; 16384]]), 3);
        assert_error(result, kernite::ErrorKind::KernelFault, &["[2, 0, 0]", "assertion"]);
    }
}

#[test]
#[allow(clippy::op_ref, reason = "slices are compared by reference")]
fn slices_and_nested_values_are_compared_part_by_part() {
    agree!(|i, data| -> [bool; 5] {
        let (a, b) = (&data[..i % 4], &data[i % 2..i % 2 + i % 3]);
        let (x, y) = (([i as f32, f32::NAN], Some(i % 3)), ([3.0, 1.0], Some(1)));
        [a == b, a < b, &a >= &b, x <= y, (x.1, [i % 2; 2]) > (y.1, [0, 1])]
    });
}

#[test]
fn the_length_of_group_memory_may_be_a_long_formula() {
    #[derive(KernelArgs)]
    struct Lengths(usize, u32, Vec<[usize; 3]>);

    #[kernel]
    impl Kernel for Lengths {
        fn run(&mut self, item: WorkItem) {
            let root = item.local_slice::<u8>(self.0.pow(self.1 + 1).isqrt());
            let power = item.local_slice::<u8>(self.0.pow(self.1));
            let capped = item.local_slice::<u8>((self.0 as u8).saturating_pow(2 * self.1).into());
            self.2[item.global_id(0)] = [root.len(), power.len(), capped.len()];
        }
    }

    on_a_usual_stack(|| {
        for device in every_device() {
            let mut kernel = Lengths(5, 3, vec![[0; 3]; 4]);
            on(&device).execute(&mut kernel, NdRange::new(4).group(2)).unwrap();
            assert_eq!(kernel.2, [[25, 125, 255]; 4], "on {device}");
        }
    });
}

#[test]
fn a_length_that_differs_between_items_is_refused_as_such() {
    #[derive(KernelArgs)]
    struct Ragged(Vec<u8>);

    #[kernel]
    impl Kernel for Ragged {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] = item.local_slice::<u8>(item.local_id(0) + 1)[0];
        }
    }

    for device in every_device() {
        let result = on(&device).execute(&mut Ragged(vec![0; 4]), NdRange::new(4).group(2));
        let text = result.unwrap_err().to_string();
        assert!(text.contains("length") && !text.contains("needs #[kernel]"), "{text}");
    }
}

/// Repeats `statements` twice for each token before them.
macro_rules! long_body {
    (|$x:ident, $data:ident| [] $($statements:tt)*) => {
        agree!(|$x, $data| -> usize {
            let mut $x = $x;
            $($statements)*
            $x
        })
    };
    (|$x:ident, $data:ident| [$first:tt $($rest:tt)*] $($statements:tt)*) => {
        long_body!(|$x, $data| [$($rest)*] $($statements)* $($statements)*)
    };
}

#[test]
fn a_body_may_have_a_thousand_statements() {
    on_a_usual_stack(|| {
        long_body!(|x, data| [2 4 8 16 32 64 128 256]
            x = x.wrapping_mul(31) ^ (x >> 7);
            let y = x & 0xffff;
            x += y * 3;
            x ^= data.len();
        );
    });
}
