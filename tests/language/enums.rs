//! Marked structs and enums, their derives, and enums with fields as elements.

use crate::every_device;
use crate::support::{assert_error, on};
use kernite::ErrorKind::{KernelFault, Unsupported};
use kernite::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, Mul};

#[kernel]
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Element)]
enum Shape {
    #[default]
    Point,
    Circle(f32),
    Grid {
        columns: u8,
        cells: [u16; 2],
    } = 7,
    Wide(bool, u64),
}

#[kernel]
fn shape(word: u32) -> Shape {
    match word % 4 {
        0 => Shape::default(),
        1 => Shape::Circle((word % 3) as f32),
        2 => Shape::Grid { cells: [word as u16 % 3, 2], columns: 3 },
        _ => Shape::Wide(word % 8 > 4, u64::from(word) << 9),
    }
}

#[test]
fn enums_with_fields_are_elements() {
    #[kernel(struct Grow)]
    fn grow(item: WorkItem, extra: Shape, shapes: &mut Buffer<Shape>) {
        let own = &mut shapes[item.global_id(0)];
        match own {
            Shape::Point => *own = extra,
            Shape::Circle(radius) if *radius > 1.0 => *own = Shape::Wide(true, *radius as u64),
            Shape::Circle(radius) => *radius += 0.5,
            Shape::Grid { columns, cells } => cells[1] += u16::from(*columns),
            &mut Shape::Wide(_, size) => *own = shape(size as u32 >> 10),
        }
    }

    let run = |device: &Device| {
        let mut shapes = Buffer::from_iter(crate::words().into_iter().map(shape));
        on(device)
            .execute(&mut Grow { extra: shape(6), shapes: &mut shapes }, NdRange::new(40).passes(3))
            .unwrap();
        shapes.read().unwrap().to_vec()
    };
    every_device()
        .iter()
        .for_each(|device| assert_eq!(run(device), run(&Device::sequential()), "on {device}"));
}

#[test]
fn derives_compare_variants_and_then_fields() {
    const SHAPES: [Shape; 3] = [Shape::Circle(f32::NAN), Shape::Circle(1.0), Shape::Wide(true, 9)];
    agree!(|i, data| -> [bool; 5] {
        let (a, b) = (shape(data[i]), if i < 20 { shape(data[i + 1]) } else { SHAPES[i % 3] });
        [a == b, a < b, a >= b, a.partial_cmp(&b).is_none(), Some((a, 1)) != Some((b, 1))]
    });
}

#[test]
fn a_variant_means_what_its_import_says() {
    #[kernel]
    enum Step<T> {
        Up(T),
        Down(T),
        Jump { to: T },
        Stay,
    }
    use Step::{Down as Up, Jump as Leap, Stay as Rest, Up as Down};

    agree!(|i, data| -> u32 {
        let steps = [Up(&data[i]), Step::Up(&data[1]), Leap { to: &data[2] }, Rest];
        match steps[i % 4] {
            Up(word) => word + 1,
            Down(word) | Leap { to: word } => word + 2,
            Rest => 3,
        }
    });
}

#[test]
fn variables_learn_their_variants_in_loops() {
    #[kernel]
    enum State<'a> {
        Start,
        Seen(&'a u32),
        Pair(&'a [u32], [u32; 2]),
    }

    agree!(|i, data| -> u32 {
        let (mut state, mut stack, mut hash) = (State::Start, [None; 70], 0);
        for (k, word) in data[..i].iter().enumerate() {
            state = match state {
                State::Start => State::Seen(word),
                State::Seen(first) => State::Pair(&data[k..], [*first, *word]),
                State::Pair(rest, pair) => {
                    hash = hash * 31 + rest[1] + pair[k % 2];
                    State::Start
                }
            };
            if let Some((earlier, count)) = stack[*word as usize % 7 * 9] {
                hash += count + u32::count_ones(*(earlier as &u32));
            }
            stack[k % 7 * 9] = Some((word, hash));
        }
        hash
    });
}

#[test]
fn a_reference_may_choose_between_structs_that_hold_references() {
    #[kernel]
    struct Words<'a>(&'a [u32]);

    agree!(|i, data| -> [u32; 2] {
        let own = [4, 5, 6, 7];
        let (mut a, mut b) = (Words(&data[i..]), Words(&own));
        for round in 0..3 {
            let chosen = if data[i] >> round & 1 == 0 { &mut a } else { &mut b };
            chosen.0 = &chosen.0[1..];
        }
        [a.0[0], b.0[0]]
    });
}

#[kernel]
#[derive(Clone, Copy)]
struct Dual<T>(T, T);

#[kernel]
impl<T: Add<Output = T>> Add for Dual<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

#[kernel]
impl<T: Copy + Add<Output = T> + Mul<Output = T>> Mul for Dual<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.0 * other.1 + self.1 * other.0)
    }
}

#[test]
fn a_generic_operator_may_use_itself_on_another_type() {
    agree!(|i, data| -> [f32; 3] {
        let x = Dual(Dual(i as f32, 1.0), Dual(1.0, 0.0));
        let Dual(Dual(value, slope), Dual(_, curvature)) = x * x * x + x;
        [value, slope, curvature]
    });
}

#[test]
fn marked_impls_of_std_traits_are_used() {
    #[kernel]
    #[derive(PartialEq, Eq)]
    struct Backwards(u32);

    #[kernel]
    impl Ord for Backwards {
        fn cmp(&self, other: &Self) -> Ordering {
            other.0.cmp(&self.0)
        }
    }

    #[kernel]
    impl PartialOrd for Backwards {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    #[kernel]
    impl Clone for Backwards {
        fn clone(&self) -> Self {
            Self(self.0 / 2)
        }
    }

    #[kernel]
    impl std::iter::Sum<u32> for Backwards {
        fn sum<I: Iterator<Item = u32>>(words: I) -> Self {
            Self(words.fold(0, |all, word| all ^ word))
        }
    }

    agree!(|i, data| -> [u32; 4] {
        let (own, all): (_, Backwards) = (Backwards(data[i]), data[..i].iter().copied().sum());
        let least = data[i..].iter().map(|&word| Backwards(word)).min().unwrap();
        [u32::from((1, &own) < (1, &all)), least.0, (own.clone(), 1).clone().0.0, own.max(all).0]
    });
}

#[test]
fn constants_may_hold_references() {
    #[kernel]
    struct Rule {
        name: &'static str,
        weights: &'static [u32],
        limit: Option<std::ops::Range<u32>>,
    }
    const RULES: [Rule; 2] = [
        Rule { name: "first", weights: &[1, 2, 3], limit: None },
        Rule { name: "", weights: &[9], limit: Some(3..900) },
    ];
    agree!(|i, data| -> [u32; 3] {
        let Rule { name, weights, limit } = &RULES[i % 2];
        let fits = limit.as_ref().is_some_and(|limit| limit.contains(&data[i]));
        [name.bytes().map(u32::from).sum(), weights.iter().sum(), fits.into()]
    });
}

#[test]
fn enums_are_shown_in_faults() {
    #[kernel(struct Check)]
    fn check(_: WorkItem, word: u32) {
        assert_eq!(Ok::<_, char>(shape(word)), Err('é'));
    }
    for device in every_device() {
        let result = on(&device).execute(&mut Check { word: 2 }, 1);
        assert_error(result, KernelFault, &["Ok(Grid { columns: 3, cells: [2, 2] })", "Err('é')"]);
    }
}

#[test]
fn imported_variants_in_braces_mean_what_rustc_says() {
    #[kernel]
    enum Term<T> {
        Plus { by: T },
        Minus { by: T },
    }

    agree!(|i, data| -> u32 {
        use Term::{Minus as Plus, Plus as Minus};
        match if i.is_multiple_of(3) {
            Term::Minus { by: 1 }
        } else if i % 3 == 1 {
            Plus { by: 2 }
        } else {
            Minus { by: 3 }
        } {
            Plus { by: 2 } => 0,
            Plus { by } => data[i] + by,
            Minus { by } => data[i] - by,
        }
    });
}

#[test]
fn a_variant_in_braces_that_the_host_cannot_make_needs_its_type() {
    #[kernel]
    enum Term<'a> {
        Plus { by: &'a u32 },
        Minus { by: &'a u32 },
    }
    use Term::{Minus, Plus};

    #[kernel(struct Apply)]
    fn apply(_: WorkItem, word: &mut u32) {
        match if *word > 0 { Term::Minus { by: &1 } } else { Term::Plus { by: &2 } } {
            Plus { by } => *word += by,
            Minus { by } => *word -= by,
        }
    }
    let result = on(&Device::cpu()).execute(&mut Apply { word: &mut 0 }, 1);
    assert_error(result, Unsupported, &["write `Term::Plus`"]);
}
