//! Structs, enums, operators, traits and generics.

use kernite::{Element, Float, Integer, Number, kernel};
use std::ops::{Add, AddAssign, Index, IndexMut, Mul};

#[repr(C)]
#[derive(Clone, Copy, Debug, Element)]
struct Pair<T: Number> {
    low: T,
    high: T,
}

#[kernel]
impl<T: Number> Pair<T> {
    const UNIT: Self = Self { low: T::ZERO, high: T::ONE };

    fn scaled<U: Number>(&self, factor: U) -> Pair<U> {
        Pair { low: self.low.cast::<U>() * factor, high: self.high.cast::<U>() * factor }
    }

    fn widen(&mut self, by: T) -> &mut Self {
        self.high += by;
        self
    }
}

#[kernel]
impl<T: Number> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self { low: self.low + other.low, high: self.high + other.high }
    }
}

#[kernel]
impl<T: Number> AddAssign<T> for Pair<T> {
    fn add_assign(&mut self, shift: T) {
        *self = *self + Self { low: shift, high: shift };
    }
}

#[kernel]
impl Mul<&Pair<u32>> for u32 {
    type Output = u32;

    fn mul(self, pair: &Pair<u32>) -> u32 {
        self * (pair.high - pair.low)
    }
}

#[kernel]
impl<T: Number> Index<bool> for Pair<T> {
    type Output = T;

    fn index(&self, upper: bool) -> &T {
        if upper { &self.high } else { &self.low }
    }
}

#[kernel]
impl<T: Number> IndexMut<bool> for Pair<T> {
    fn index_mut(&mut self, upper: bool) -> &mut Self::Output {
        if upper { &mut self.high } else { &mut self.low }
    }
}

/// Pairs are equal if they are as wide.
#[kernel]
impl<T: Number> PartialEq for Pair<T> {
    fn eq(&self, other: &Self) -> bool {
        self.high - self.low == other.high - other.low
    }
}

#[kernel]
impl From<u32> for Pair<u32> {
    fn from(high: u32) -> Self {
        Self { high, ..Self::UNIT }
    }
}

#[kernel]
impl<T: Number> Default for Pair<T> {
    fn default() -> Self {
        Self::UNIT
    }
}

/// Its bound names only std's trait, so the operator is found from the values' type.
#[kernel]
fn thrice<T: Copy + Add<Output = T>>(x: T) -> T {
    x + x + x
}

#[test]
#[allow(clippy::op_ref, reason = "references are compared too")]
fn generic_structs_have_methods_and_operators() {
    agree!(|i, data| -> [Pair<u32>; 3] {
        let mut pair: Pair<u32> = (data[i] % 3).into();
        pair += 5;
        pair.widen(1).widen(thrice(2))[i.is_multiple_of(2)] -= 1;
        let same = (pair == Pair::from(8)) as u32 + 2 * (&pair != &Pair::default()) as u32;
        [thrice(pair), pair.scaled(0.5).scaled(3), Pair { low: 2 * &pair + pair[true], high: same }]
    });
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Element)]
enum Level {
    #[default]
    Low = 0,
    Middle = 7,
    High = 0x8000_0000,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Element)]
struct Padded(u8, Level, [i16; 3], f64, bool);

#[test]
fn enums_compare_and_padded_structs_travel() {
    const LEVELS: [Level; 3] = [Level::High, Level::Low, Level::Middle];
    const STEPS: [(i16, Option<f64>); 2] = [(-3, None), (4, Some(0.25))];
    agree!(|i, data| -> Padded {
        let (level, (step, extra)) = (LEVELS[i % 3], STEPS[i % 2]);
        let mut padded = Padded(i as u8, level, [step; 3], level as u32 as f64, level > Level::Low);
        if (level, step) != (Level::Middle, 4) {
            padded.2[i % 3] = 1;
        }
        let Padded(.., sum, _) = &mut padded;
        *sum += extra.unwrap_or(1.0);
        padded
    });
}

#[kernel]
trait Shape<const SIDES: usize> {
    const SCALE: f32 = 1.0;

    fn side(&self) -> f32;

    fn perimeter(&self) -> f32 {
        Self::SCALE * SIDES as f32 * self.side()
    }
}

#[kernel]
impl Shape<4> for f32 {
    fn side(&self) -> f32 {
        self.abs()
    }
}

#[kernel]
impl<T: Float> Shape<2> for Pair<T> {
    const SCALE: f32 = 0.5;

    fn side(&self) -> f32 {
        (self.high - self.low).cast()
    }

    fn perimeter(&self) -> f32 {
        Self::SCALE + self.side()
    }
}

#[kernel]
fn around<const SIDES: usize>(shape: &impl Shape<SIDES>) -> f32 {
    shape.perimeter()
}

#[kernel]
fn low_bits<T: Integer, const BITS: u32>(x: T) -> T {
    std::cmp::max(x & ((T::ONE << BITS) - T::ONE), T::ONE).rotate_left(T::BITS).min(T::MAX)
}

#[test]
fn traits_dispatch_to_defaults_and_overrides() {
    agree!(|i, data| -> [f32; 4] {
        let pair = Pair { low: 1.0, high: i as f64 };
        [
            around(&(2.0 - i as f32)),
            around(&pair),
            Shape::side(&pair),
            low_bits::<_, 3>(i as i16).into(),
        ]
    });
}

#[test]
fn boxed_and_counted_slices_are_fields() {
    use kernite::prelude::*;
    #[derive(KernelArgs)]
    struct Double {
        from: std::sync::Arc<[u32]>,
        to: Box<[u32]>,
    }
    #[kernel]
    impl Kernel for Double {
        fn run(&mut self, item: WorkItem) {
            let i = item.global_id(0);
            self.to[i] = atomic::load(&self.from[i]) + self.from[i];
        }
    }
    for device in crate::every_device() {
        let mut kernel = Double { from: [1, 2, 3].into(), to: [0; 3].into() };
        crate::support::on(&device).execute(&mut kernel, 3).unwrap();
        assert_eq!(*kernel.to, [2, 4, 6], "on {device}");
    }
}

#[test]
fn generic_code_converts_by_the_bounds_of_std() {
    #[kernel]
    fn mean<T: From<u8> + Default + std::ops::Add<Output = T> + Into<f64>>(bytes: [u8; 4]) -> f64 {
        bytes.into_iter().map(T::from).fold(T::default(), std::ops::Add::add).into()
            / size_of::<T>() as f64
    }

    agree!(|i, data| -> [f64; 3] {
        let bytes = data[i].to_le_bytes();
        [mean::<u8>(bytes), mean::<i16>(bytes), mean::<f64>(bytes)]
    });
}
