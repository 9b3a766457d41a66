//! Arrays and slices indexed by an enum, through an `impl` of the user's.

use crate::support::{assert_error, on};
use kernite::ErrorKind::Unsupported;
use kernite::prelude::*;
use std::ops::{Index, IndexMut};

#[repr(u32)]
#[derive(Clone, Copy, Element)]
enum Side {
    Left,
    Right,
    Neither,
}

#[repr(u32)]
#[derive(Clone, Copy, Element)]
enum Rank {
    First,
    Third = 2,
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}

impl Index<Rank> for [u32] {
    type Output = u32;

    fn index(&self, rank: Rank) -> &u32 {
        &self[rank as usize]
    }
}

#[test]
fn an_enum_that_stands_for_its_discriminant_is_an_index() {
    agree!(|i, data| -> [[u32; 2]; 2] {
        let side = [Side::Left, Side::Right, Side::Neither][i % 2];
        let mut table = [[1, 2], [3, 4]];
        table[side][Side::Right] += data[Rank::First];
        table[Side::Left][side] = data[i..][Rank::Third];
        table
    });
}

/// From the end.
impl Index<Rank> for [u8] {
    type Output = u8;

    fn index(&self, rank: Rank) -> &u8 {
        &self[self.len() - 1 - rank as usize]
    }
}

/// The smaller of each two first.
impl Index<Rank> for [u16] {
    type Output = u16;

    fn index(&self, rank: Rank) -> &u16 {
        &self[rank as usize ^ usize::from(self[0] > self[1])]
    }
}

#[test]
fn an_enum_that_stands_for_another_element_is_refused() {
    #[derive(KernelArgs)]
    struct Pick<'a, const BYTES: bool>(&'a [u8], &'a [u16], Vec<u16>);

    #[kernel]
    impl<const BYTES: bool> Kernel for Pick<'_, BYTES> {
        fn run(&mut self, _: WorkItem) {
            self.2[0] = if BYTES { self.0[Rank::First].into() } else { self.1[Rank::First] };
        }
    }

    fn check<const BYTES: bool>() {
        let result = on(&Device::cpu()).execute(&mut Pick::<BYTES>(&[1, 2], &[4, 3], vec![0]), 1);
        assert_error(result, Unsupported, &["at its discriminant", "indices.rs:"]);
    }
    check::<true>();
    check::<false>();
}
