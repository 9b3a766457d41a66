//! The less usual ways to a function, a constructor, a macro or a method.

use kernite::kernel;

mod Shapes {
    pub(super) use crate::names::Pair;

    #[repr(C)]
    #[derive(Clone, Copy, kernite::Element)]
    pub struct Row<T, const N: usize>(pub [T; N]);

    #[kernite::kernel]
    pub fn scaled<const BY: u32>(x: &u32, y: impl kernite::Number) -> u32 {
        BY * *x + y.cast::<u32>()
    }

    #[kernite::kernel]
    pub fn Square(side: u32) -> Row<u32, 2> {
        Row([side; 2])
    }
}

#[test]
fn a_module_may_be_capitalised() {
    agree!(|i, data| -> [u32; 4] {
        [
            Shapes::Pair(1, data[i]).1,
            self::Shapes::Row::<u32, 1>([data[i]]).0[0],
            Shapes::scaled::<3>(&data[i], 2_u8),
            Shapes::Square(data[i]).0[1],
        ]
    });
}

#[test]
fn some_takes_its_type_in_either_place() {
    type Maybe = Option<u8>;
    agree!(|i, data| -> [u32; 4] {
        let word = data[i];
        let options = [Option::Some::<u32>(word), Option::<u32>::Some(2), Some::<u32>(3)];
        [
            options[0].unwrap(),
            options[1].unwrap(),
            options[2].unwrap(),
            (Maybe::Some(4) == Some(i as u8)).into(),
        ]
    });
}

#[test]
fn a_macro_of_std_may_be_reached_by_another_path() {
    mod checks {
        pub use std::{assert, matches};
    }
    agree!(|i, data| -> bool {
        checks::assert!(i < data.len());
        std::prelude::v1::assert_ne!(i, 99);
        checks::matches!(data[i], 0..9)
    });
}

#[test]
fn generic_code_reaches_the_methods_of_slices_through_deref() {
    #[kernel]
    fn ends(words: impl std::ops::Deref<Target = [u32]>) -> u32 {
        words.len() as u32 + words[0] + *words.last().unwrap()
    }
    agree!(|i, data| -> u32 { ends(&data[i..]) });
}
