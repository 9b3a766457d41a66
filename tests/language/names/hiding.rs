//! An inherent method comes before a trait's. One that is not marked is refused.
#![allow(clippy::should_implement_trait)]

use crate::support::{assert_error, on};
use kernite::ErrorKind::Unsupported;
use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Parcel(u32);

impl Parcel {
    fn weight(&self) -> u32 {
        self.0 + 100
    }

    fn into(self) -> u32 {
        self.0 + 200
    }
}

#[kernel]
impl Parcel {
    fn scaled(&self, by: impl kernite::Number) -> u32 {
        self.0 * by.cast::<u32>()
    }
}

#[kernel]
impl From<Parcel> for u32 {
    fn from(parcel: Parcel) -> Self {
        parcel.0
    }
}

#[kernel]
trait Weigh {
    fn weight(&self) -> u32;
    fn scaled(&self, by: impl kernite::Number) -> u32;
}

#[kernel]
impl Weigh for Parcel {
    fn weight(&self) -> u32 {
        self.0
    }

    fn scaled(&self, by: impl kernite::Number) -> u32 {
        self.scaled(by) + 1
    }
}

#[kernel]
fn by_bound(thing: &impl Weigh) -> [u32; 2] {
    [thing.weight(), thing.scaled(2_u8)]
}

#[kernel]
fn beside_a_parameter<T>(parcel: &Parcel, _: T) -> u32 {
    parcel.weight()
}

#[test]
fn a_hidden_method_is_reached_by_a_bound_or_a_path() {
    agree!(|i, data| -> [u32; 6] {
        let parcel = Parcel(data[i]);
        let [weight, scaled] = by_bound(&parcel);
        let converted = [u32::from(parcel), Into::into(parcel)];
        [weight, scaled, Weigh::weight(&parcel), parcel.scaled(3), converted[0], converted[1]]
    });
}

#[test]
fn an_unmarked_method_that_hides_another_is_refused() {
    #[derive(KernelArgs)]
    struct Mislead<const CASE: u8>(Parcel, Vec<u32>);

    #[kernel]
    impl<const CASE: u8> Kernel for Mislead<CASE> {
        fn run(&mut self, _: WorkItem) {
            self.1[0] = match CASE {
                0 => beside_a_parameter(&self.0, ()),
                _ => self.0.into(),
            };
        }
    }

    fn check<const CASE: u8>(name: &str) {
        let result = on(&Device::cpu()).execute(&mut Mislead::<CASE>(Parcel(1), vec![0]), 1);
        assert_error(result, Unsupported, &[name, "not marked", "hiding.rs:"]);
    }
    check::<0>("`weight`");
    check::<1>("`into`");
}

/// Each inherent method that is not marked gives 100.
mod generic {
    use super::*;
    use kernite::Number;

    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Crate<T>(T);

    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Row<const N: usize>([u32; N]);

    impl<T: Copy> Crate<T> {
        fn any(&self) -> u32 {
            100
        }
    }

    impl<T: Number> Crate<T> {
        fn number(&self) -> u32 {
            100
        }
    }

    impl Crate<f32> {
        fn float(&self) -> u32 {
            100
        }
    }

    #[kernel]
    impl<T: Number> Crate<T> {
        fn marked<U: Number>(&self, by: U) -> u32 {
            by.cast::<u32>()
        }
    }

    impl<const N: usize> Row<N> {
        fn any(&self) -> u32 {
            100
        }
    }

    #[kernel]
    trait Label {
        fn any(&self) -> u32;
        fn float(&self) -> u32;
        fn marked(&self) -> u32;
    }

    #[kernel]
    trait Count {
        fn number(&self) -> u32;
    }

    macro_rules! label {
        ($($header:tt)*) => {
            #[kernel]
            $($header)* {
                fn any(&self) -> u32 {
                    1
                }

                fn float(&self) -> u32 {
                    2
                }

                fn marked(&self) -> u32 {
                    3
                }
            }
        };
    }
    label!(impl<T: Copy> Label for Crate<T>);
    label!(impl<const N: usize> Label for Row<N>);
    label!(impl<T> Label for Option<T>);

    #[kernel]
    impl<T> Count for Crate<T>
    where
        T: Number,
    {
        fn number(&self) -> u32 {
            4
        }
    }

    #[kernel]
    fn in_generic_code<T: Number, const CASE: u8>(load: Crate<T>) -> u32 {
        match CASE {
            0 => load.any(),
            1 => load.number(),
            _ => load.float(),
        }
    }

    #[test]
    fn a_method_that_only_other_instances_hide_is_reached() {
        agree!(|i, data| -> [u32; 5] {
            let (whole, float) = (Crate(data[i]), Crate(0.5_f32));
            let unseen = in_generic_code::<f32, 2>(float);
            [whole.float(), unseen, whole.marked(7_u8), Label::any(&whole), Row([1, 2]).float()]
        });
    }

    #[test]
    fn an_unmarked_method_that_hides_one_of_a_generic_impl_is_refused() {
        #[derive(KernelArgs)]
        struct Mislead<const CASE: u8>(Vec<u32>);

        #[kernel]
        impl<const CASE: u8> Kernel for Mislead<CASE> {
            fn run(&mut self, _: WorkItem) {
                self.0[0] = match CASE {
                    0 => Crate(Parcel(1)).any(),
                    1 => Crate(1_i16).number(),
                    2 => Crate(1.0_f32).float(),
                    3 => Row([1, 2, 3]).any(),
                    4 => in_generic_code::<u8, 0>(Crate(1)),
                    _ => in_generic_code::<u8, 1>(Crate(1)),
                };
            }
        }

        fn check<const CASE: u8>(name: &str) {
            let result = on(&Device::cpu()).execute(&mut Mislead::<CASE>(vec![0]), 1);
            assert_error(result, Unsupported, &[name, "not marked", "hiding.rs:"]);
        }
        check::<0>("`any`");
        check::<1>("`number`");
        check::<2>("`float`");
        check::<3>("`any`");
        check::<4>("`any`");
        check::<5>("`number`");
    }

    /// The lookup must not refuse any of these.
    #[test]
    #[allow(dead_code)]
    fn impls_of_every_form_compile() {
        trait Local<U = ()> {
            type Part;
        }
        struct Bounded<T: Local>(T::Part);
        struct View<'a, T: ?Sized>(&'a T);
        struct Mixed<const N: usize, T, U>(T, U);
        struct Tied<T: Local<[u8; N]>, const N: usize>(T);
        struct Flag<const ON: bool>;
        struct Outlives<'a, T>(&'a T);
        struct Own<T>(T);

        label!(impl<T: Local> Label for Bounded<T> where T::Part: Copy);
        label!(impl<'a, T: ?Sized> Label for View<'a, T>);
        label!(impl<const N: usize, T: Into<U>, U> Label for Mixed<N, T, U> where for<'x> &'x T: Copy);
        label!(impl<T: Local<[u8; N]>, const N: usize> Label for Tied<T, N>);
        label!(impl<const ON: bool> Label for Flag<ON>);
        label!(impl<'a, T: 'a> Label for Outlives<'a, T>);
        label!(impl<T> Label for Own<T> where Self: Copy);
    }
}

/// Each unmarked method here gives 100.
mod of_std {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Countdown<T>(T);

    #[kernel]
    impl<T: kernite::Integer> Iterator for Countdown<T> {
        type Item = T;

        fn next(&mut self) -> Option<T> {
            self.0 = self.0.checked_sub(T::ONE)?;
            Some(self.0)
        }
    }

    impl<T> Countdown<T> {
        fn sum(self) -> u32 {
            100
        }

        fn clone(&self) -> u32 {
            100
        }
    }

    #[kernel]
    impl Countdown<u32> {
        fn map(self, f: impl Fn(u32) -> u32) -> u32 {
            f(self.0)
        }
    }

    #[kernel]
    fn total(items: impl Iterator<Item = u32> + Clone) -> u32 {
        items.clone().map(|item| item + 1).sum::<u32>() + items.sum::<u32>()
    }

    #[test]
    fn a_method_of_std_is_reached_by_a_bound_and_a_marked_one_hides_it() {
        agree!(|i, data| -> [u32; 3] {
            let items = Countdown(i as u32);
            [total(items), items.map(|item| item * 2), items.count() as u32]
        });
    }

    #[test]
    fn an_unmarked_method_that_hides_one_of_std_is_refused() {
        #[kernel(struct Mislead)]
        fn mislead<const CASE: u8>(_: WorkItem, word: &mut u32) {
            match CASE {
                0 => *word = Countdown(*word).sum(),
                _ => _ = Countdown(*word).clone(),
            }
        }

        let cpu = on(&Device::cpu());
        assert_error(
            cpu.execute(&mut Mislead::<0> { word: &mut 3 }, 1),
            Unsupported,
            &["`sum`", "not marked"],
        );
        assert_error(cpu.execute(&mut Mislead::<1> { word: &mut 3 }, 1), Unsupported, &["`clone`"]);
    }
}
