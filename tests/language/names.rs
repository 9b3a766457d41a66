//! Calls and patterns whose spelling misleads. Each means what it means to rustc.
#![allow(non_snake_case, non_upper_case_globals, non_camel_case_types)]
#![allow(clippy::manual_unwrap_or, clippy::redundant_pattern_matching, clippy::into_iter_on_ref)]

mod hiding;
mod indices;
mod paths;

use crate::support::{assert_error, on};
use kernite::ErrorKind::Unsupported;
use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Element)]
struct Pair(u32, u32);

mod cmp {
    #[kernite::kernel]
    pub fn min(a: u32, b: u32) -> u32 {
        100 * a + b
    }
}

mod mem {
    #[kernite::kernel]
    pub fn swap(a: &mut u32, b: &mut u32) {
        *a += *b;
    }
}

#[test]
fn modules_may_be_named_like_those_of_std() {
    agree!(|i, data| -> [u32; 6] {
        let (mut a, mut b, mut c, mut d) = (data[i], 2, data[i], 2);
        mem::swap(&mut a, &mut b);
        core::mem::swap::<u32>(&mut c, &mut d);
        [cmp::min(a, b), std::cmp::min(a, b), a, b, c, d]
    });
}

#[test]
fn imports_may_be_renamed() {
    use Option::{None as Nothing, Some as just};
    use std::cmp::{max as min, min as max};
    use std::mem::replace as swap;
    agree!(|i, data| -> [u32; 5] {
        let mut a = data[i];
        let kept = match if i < 9 { just(a) } else { Nothing } {
            Nothing => 1,
            just(word) => word,
        };
        [min(a, 99), max(a, 99), swap(&mut a, 7), a, kept]
    });
}

#[kernel]
impl Pair {
    fn Flipped(x: u32, y: u32) -> Self {
        Self(!y, !x)
    }
}

#[test]
fn functions_and_tuple_structs_may_have_any_case() {
    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct span<T>(T, T);

    #[kernel]
    fn Mirror<const BIAS: u32>(x: u32, y: impl kernite::Number) -> Pair {
        Pair(y.cast(), x + BIAS)
    }

    #[kernel]
    impl span<u32> {
        fn up_to(end: u32) -> Self {
            Self(1, end)
        }
    }

    agree!(|i, data| -> [Pair; 3] {
        let span(a, b) = span::<u32>(data[i], <span<u32>>::up_to(5).1);
        [Pair(a, b), Mirror::<3>(a, b as u8), Pair::Flipped(a, b)]
    });
}

#[test]
fn a_constructor_may_shadow_another() {
    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Pair(u8);
    agree!(|i, data| -> u8 { Pair(data[i] as u8).0 });
}

#[test]
fn types_and_variants_may_be_named_like_those_of_std() {
    #[repr(u32)]
    #[derive(Clone, Copy, Element)]
    enum Filter {
        Blur,
        None,
    }
    use Filter::None;

    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Some(u32, u32);

    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Box(u32);

    #[kernel]
    impl Box {
        fn new(side: u32) -> Self {
            Self(side + 1)
        }
    }

    #[kernel]
    fn Ok(x: u32) -> u32 {
        x / 2
    }

    agree!(|i, data| -> [u32; 4] {
        let filter = if i < 5 { None } else { Filter::Blur };
        let Some(_, second) = Some(1, data[i]);
        let option = if i < 9 { Option::Some(second) } else { Option::None };
        let unwrapped = if let Option::None = option { 3 } else { option.unwrap() };
        [
            matches!(filter, None) as u32,
            matches!(filter, Filter::None) as u32,
            unwrapped,
            Ok(Box::new(second).0),
        ]
    });
}

#[test]
fn a_constant_in_a_pattern_may_have_any_case_in_a_path_or_a_range() {
    mod limits {
        pub const low: u32 = 1;
        pub const Nothing: Option<u32> = Some(0);
    }
    use limits::{Nothing, low};
    agree!(|i, data| -> u32 {
        match data[i].checked_sub(1) {
            Nothing => 1,
            Some(limits::low) => 2,
            Some(low..=999) => 3,
            Some(_) => 4,
            None => 5,
        }
    });
}

#[kernel]
#[allow(clippy::should_implement_trait, clippy::wrong_self_convention)]
impl Pair {
    fn iter(&self) -> [u32; 3] {
        [self.0, 7, self.1]
    }

    fn rev(self) -> [u32; 2] {
        [self.0 / 2, self.1]
    }

    fn take(&mut self, count: u32) -> u32 {
        self.0 -= count;
        self.0
    }

    fn clone(&self) -> Self {
        Self(self.1, self.0)
    }

    fn local<const N: u32>(self) -> u32 {
        N * self.0
    }

    fn to_vec(self) -> u32 {
        self.0 ^ self.1
    }
}

#[test]
fn own_methods_may_be_named_like_listed_ones() {
    agree!(|i, data| -> [u32; 3] {
        let (mut pair, mut hash) = (Pair(data[i], 3), 0);
        for word in pair.iter() {
            hash = hash * 31 + word + pair.local::<2>();
        }
        for (a, b) in pair.rev().iter().rev().zip(pair.iter()) {
            hash = hash * 31 + a - b;
        }
        [hash, pair.take(2), pair.clone().to_vec()]
    });
}

#[test]
fn an_inherent_method_of_std_comes_before_that_of_a_marked_trait() {
    #[kernel]
    trait Field: Copy {
        fn sqrt(self) -> Self;
        fn abs(self) -> Self;
    }

    #[kernel]
    impl Field for f32 {
        fn sqrt(self) -> Self {
            f32::sqrt(self) + 1.0
        }

        fn abs(self) -> Self {
            Self::abs(self) + self.abs()
        }
    }

    #[kernel]
    impl Field for u32 {
        fn sqrt(self) -> Self {
            self.isqrt()
        }

        fn abs(self) -> Self {
            self + 1
        }
    }

    #[kernel]
    fn both<T: Field>(x: T) -> T {
        T::sqrt(x.abs())
    }

    agree!(|i, data| -> [f32; 5] {
        let (x, n) = (i as f32, data[i]);
        [x.sqrt(), Field::sqrt(x), both(-x), both(n) as f32, u32::sqrt(n.abs()) as f32]
    });
}

#[test]
fn a_marked_trait_on_an_array_comes_before_the_methods_of_slices() {
    #[kernel]
    trait Sparse {
        fn len(&self) -> usize;
    }

    #[kernel]
    impl Sparse for [u32; 2] {
        fn len(&self) -> usize {
            usize::from(self[0] != 0) + usize::from(self[1] != 0)
        }
    }

    agree!(|i, data| -> [usize; 3] {
        let pair = [data[i], 0];
        [pair.len(), pair[..].len(), [0_u32; 3].len()]
    });
}

#[test]
fn traits_may_be_named_like_those_of_std_and_kernite() {
    #[kernel]
    trait Kernel {
        fn weight(x: u32) -> u32;
    }

    #[kernel]
    trait Add {
        fn plus(self) -> u32;
    }

    #[kernel]
    trait Float {
        fn zero() -> Self;
    }

    #[kernel]
    impl Kernel for u32 {
        fn weight(x: u32) -> u32 {
            x >> 3
        }
    }

    #[kernel]
    impl Add for u32 {
        fn plus(self) -> u32 {
            self + 1
        }
    }

    #[kernel]
    impl Float for u32 {
        fn zero() -> Self {
            9
        }
    }

    agree!(|i, data| -> [u32; 4] {
        let zero = <u32 as Default>::default();
        [
            u32::weight(data[i]),
            Add::plus(data[i]),
            Float::zero(),
            Ord::max(zero, Into::into(i as u8)),
        ]
    });
}

mod marked {
    #[kernite::kernel]
    pub fn half(x: u32) -> u32 {
        x / 2
    }
}
#[allow(unused_imports, reason = "only the expansion uses it")]
use marked::*;

fn half(x: u32) -> u32 {
    x.div_ceil(2)
}

#[test]
fn an_unmarked_function_is_never_taken_for_a_marked_one_or_for_that_of_std() {
    fn min<T: Ord>(_: T, second: T) -> T {
        second
    }

    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Size {
        side: u32,
    }

    fn Size(area: u32) -> Size {
        Size { side: area.isqrt() }
    }

    impl Size {
        fn from(area: u32) -> Self {
            Size(area)
        }
    }

    #[kernel]
    impl From<u32> for Size {
        fn from(side: u32) -> Self {
            Self { side }
        }
    }

    #[derive(KernelArgs)]
    struct Mislead<const CASE: u8>(Vec<u32>);

    #[kernel]
    impl<const CASE: u8> Kernel for Mislead<CASE> {
        fn run(&mut self, _: WorkItem) {
            let x = self.0[0];
            self.0[0] = match CASE {
                0 => half(x),
                1 => min(x, 1),
                2 => Size(x).side,
                _ => Size::from(x).side,
            };
        }
    }

    fn check<const CASE: u8>(name: &str) {
        let result = on(&Device::cpu()).execute(&mut Mislead::<CASE>(vec![9]), 1);
        assert_error(result, Unsupported, &[name, "not marked", "names.rs:"]);
    }
    check::<0>("`half`");
    check::<1>("`min`");
    check::<2>("`Size`");
    check::<3>("`from`");
}

#[test]
fn what_rustc_reaches_through_an_unmarked_impl_is_refused() {
    #[repr(C)]
    #[derive(Clone, Copy, Element)]
    struct Tagged(u32, Pair);

    impl std::ops::Deref for Tagged {
        type Target = Pair;

        fn deref(&self) -> &Pair {
            &self.1
        }
    }

    #[kernel]
    fn first(pair: &Pair) -> u32 {
        pair.0
    }

    #[kernel]
    impl std::ops::Index<usize> for Tagged {
        type Output = u32;

        fn index(&self, _: usize) -> &u32 {
            &self.0
        }
    }

    impl std::ops::Index<u8> for Tagged {
        type Output = u32;

        fn index(&self, _: u8) -> &u32 {
            &self.1.1
        }
    }

    impl std::ops::Index<Tagged> for [u32; 2] {
        type Output = u32;

        fn index(&self, _: Tagged) -> &u32 {
            &self[1]
        }
    }

    #[kernel]
    trait Weigh {
        fn weight(&self) -> u32;
    }

    #[kernel]
    impl Weigh for Tagged {
        fn weight(&self) -> u32 {
            self.0
        }
    }

    impl Tagged {
        fn weight(&self) -> u32 {
            self.1.0
        }
    }

    #[kernel]
    fn by_trait(thing: &impl Weigh) -> u32 {
        thing.weight()
    }

    #[derive(KernelArgs)]
    struct Mislead<const CASE: u8>(Tagged, Vec<u32>);

    #[kernel]
    impl<const CASE: u8> Kernel for Mislead<CASE> {
        fn run(&mut self, _: WorkItem) {
            self.1[0] = match CASE {
                0 => first(&self.0),
                1 => self.0[1_u8],
                2 => [1, 2][self.0],
                3 => self.0.weight(),
                _ => by_trait(&self.0) + Weigh::weight(&self.0),
            };
        }
    }

    fn run<const CASE: u8>() -> (kernite::Result<kernite::ProfileReport>, u32) {
        let mut kernel = Mislead::<CASE>(Tagged(1, Pair(20, 300)), vec![0]);
        (on(&Device::cpu()).execute(&mut kernel, 1), kernel.1[0])
    }
    assert_error(run::<0>().0, Unsupported, &["`Deref`"]);
    assert_error(run::<1>().0, Unsupported, &["`Index`"]);
    assert_error(run::<2>().0, Unsupported, &["only by a `usize`"]);
    assert_error(run::<3>().0, Unsupported, &["`weight`", "not marked"]);
    assert_eq!(run::<4>().1, 2);
}

#[test]
fn ranges_and_iterators_may_have_names() {
    agree!(|i, data| -> [u32; 2] {
        let near = i.saturating_sub(2)..i + 2;
        let (inside, mut hash) = (near.contains(&3), near.start as u32);
        let backwards = data[near].iter().rev();
        for word in backwards {
            hash = hash * 31 + word;
        }
        let mut copy = [1, 2, 3];
        for word in (&mut copy).into_iter().skip(1) {
            *word *= hash;
        }
        [inside as u32, copy[0] + copy[2]]
    });
}

#[test]
fn a_function_may_be_named_like_a_crate() {
    #[kernel]
    fn rayon(word: u32) -> u32 {
        word / 3
    }

    agree!(|i, data| -> u32 {
        rayon(data[i]) + data[..i].iter().copied().map(rayon).count() as u32
    });
}
