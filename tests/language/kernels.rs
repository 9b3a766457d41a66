//! Kernels that are one function, their options and fields, and `Rng`.
#![deny(unused)]

use crate::every_device;
use crate::support::{assert_error, on};
use kernite::prelude::*;
use kernite::{ErrorKind, Number, Rng, opencl_source};

mod blas {
    /// Adds `a * x` to `y`, `TIMES` times, with `a` doubled each time.
    #[kernite::kernel(struct Axpy)]
    pub fn axpy<T: kernite::Number, const TIMES: usize>(
        item: kernite::WorkItem,
        mut a: T,
        x: &[T],
        y: &mut [T],
    ) {
        let i = item.global_id(0);
        for _ in 0..TIMES {
            y[i] += a * x[i];
            a += a;
        }
    }
}

#[test]
fn a_function_declares_its_struct_and_stays_callable() {
    #[kernel(struct Twice)]
    fn twice<T: Number>(item: WorkItem, x: &[T], y: &mut [T]) {
        blas::axpy::<T, 2>(item, T::ONE, x, y);
    }
    for device in every_device() {
        let mut kernel = blas::Axpy::<_, 2> { a: 10, x: &[1, 2], y: &mut [0; 2] };
        on(&device).execute(&mut kernel, 2).unwrap();
        on(&device).execute(&mut Twice { x: &[1, 2], y: kernel.y }, 2).unwrap();
        assert_eq!((kernel.a, &*kernel.y), (10, &[33, 66][..]), "on {device}");
        assert_error(on(&device).execute(&mut kernel, 3), ErrorKind::KernelFault, &["Axpy"]);
    }
}

#[test]
fn tuples_and_options_are_fields() {
    #[kernel(struct Shift)]
    fn shift(
        item: WorkItem,
        by: (u8, [i32; 2]),
        limit: Option<i32>,
        table: Option<[i32; 20]>,
        out: &mut [i32],
    ) {
        let i = item.global_id(0);
        let sum = i32::from(by.0) + by.1[i] + table.map_or(0, |table| table[i]);
        out[i] = limit.map_or(sum, |limit| sum.min(limit));
    }
    for device in every_device() {
        for (limit, table, expected) in
            [(None, None, [11, 21]), (Some(115), Some([100; 20]), [111, 115])]
        {
            let mut kernel = Shift { by: (1, [10, 20]), limit, table, out: &mut [0; 2] };
            on(&device).execute(&mut kernel, 2).unwrap();
            assert_eq!(kernel.out, expected, "on {device}");
        }
    }
}

#[test]
fn relaxed_math_may_fuse_but_keeps_nans_and_the_order() {
    #[kernel(relaxed_math, struct Relaxed)]
    fn relaxed(_: WorkItem, x: &mut [f32; 3]) {
        let [large, small, infinite] = *x;
        *x = [(large + small) - large, infinite * 0.0, small * small + small];
    }
    assert!(!opencl_source::<Relaxed>().unwrap().contains("FP_CONTRACT OFF"));
    for device in every_device() {
        let mut x = [1e30, 2.0, f32::INFINITY];
        on(&device).execute(&mut Relaxed { x: &mut x }, 1).unwrap();
        assert_eq!(format!("{x:?}"), "[0.0, NaN, 6.0]", "on {device}");
    }
}

#[test]
fn rng_gives_the_published_words_of_philox() {
    let mut rng = Rng::new(0, 0);
    assert_eq!([rng.next_u64(), rng.next_u64()], [0xe169_c58d_6627_e8d5, 0x9b00_dbd8_bc57_ac4c]);
}

#[test]
fn rng_gives_one_stream_everywhere() {
    agree!(|i, data| -> [u64; 3] {
        let mut rng = Rng::new(u64::from(data[i]) << 20, !(i as u64));
        let rolls = (0..i).fold(0, |all, _| all * 7 + u64::from(rng.below(0xC000_0000)));
        [rolls, rng.f32().to_bits().into(), rng.next_u64()]
    });
}

#[test]
fn rng_has_the_moments_of_its_distributions() {
    let mut rng = Rng::new(1, 2);
    let mut mean =
        |draw: fn(&mut Rng) -> f64| (0..100_000).map(|_| draw(&mut rng)).sum::<f64>() / 1e5;
    let means =
        [mean(Rng::f64), mean(|rng| rng.below(7).into()), mean(|rng| rng.normal().powi(2).into())];
    assert!(
        means.iter().zip([0.5, 3.0, 1.0]).all(|(a, b)| (a / b - 1.0).abs() < 0.02),
        "{means:?}"
    );
}
