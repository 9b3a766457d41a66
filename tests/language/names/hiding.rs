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
