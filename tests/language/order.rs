//! Where effects meet, they happen in Rust's order.

use kernite::{Element, Number, kernel};
use std::ops::{Add, AddAssign, Index, IndexMut};

/// Gives 0, 1, 2 and so on.
#[kernel]
fn next(clock: &mut usize) -> usize {
    *clock += 1;
    *clock - 1
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Element)]
struct Two {
    a: usize,
    b: usize,
}

#[kernel]
impl Two {
    fn weigh(self, x: usize, y: usize) -> usize {
        1000 * self.a + 100 * self.b + 10 * x + y
    }
}

#[kernel]
impl Add for Two {
    type Output = usize;

    fn add(self, other: Self) -> usize {
        self.weigh(other.a, other.b)
    }
}

#[kernel]
impl AddAssign for Two {
    fn add_assign(&mut self, other: Self) {
        self.a += other.b;
    }
}

#[kernel]
impl Index<usize> for Two {
    type Output = usize;

    fn index(&self, index: usize) -> &usize {
        if index.is_multiple_of(2) { &self.a } else { &self.b }
    }
}

#[kernel]
impl IndexMut<usize> for Two {
    fn index_mut(&mut self, index: usize) -> &mut usize {
        if index.is_multiple_of(2) { &mut self.a } else { &mut self.b }
    }
}

#[kernel]
fn numbers<T: Number>(mut into: [T; 2], from: [T; 2]) -> [T; 2] {
    let mut clock = 0;
    into[next(&mut clock)] += from[next(&mut clock)];
    into
}

#[kernel]
fn anything<T: AddAssign + Copy>(mut into: [T; 2], from: [T; 2]) -> [T; 2] {
    let mut at = 0;
    into[at] += {
        at += 1;
        from[at]
    };
    into
}

#[kernel]
fn primitives_in_generic_code<T>(_: T, mut into: [usize; 2], from: [usize; 2]) -> [usize; 2] {
    let mut clock = 0;
    into[next(&mut clock)] += from[next(&mut clock)];
    into
}

#[test]
fn a_compound_assignment_takes_its_value_first_only_on_plain_primitives() {
    agree!(|i, data| -> [[usize; 2]; 9] {
        let (from, two) = ([10, 20 + i], Two { a: 3, b: 5 });
        let (mut rows, mut twos, mut indexed, mut clock) = ([[1, 2]; 3], [two; 2], two, 0);
        rows[0][next(&mut clock) % 2] += from[next(&mut clock) % 2];
        rows[1][next(&mut clock) % 2] += &from[next(&mut clock) % 2];
        rows[2][next(&mut clock) % 2] <<= next(&mut clock) as u8;
        twos[next(&mut clock) % 2] += Two { a: 0, b: next(&mut clock) };
        indexed[next(&mut clock)] -= next(&mut clock) % 3;
        [
            rows[0],
            rows[1],
            rows[2],
            [twos[0].a, twos[1].a],
            [indexed.a, indexed.b],
            numbers([1, 2], from),
            anything([1, 2], from),
            primitives_in_generic_code(i, [1, 2], from),
            [anything(twos, [two, indexed])[0].a, 0],
        ]
    });
}

#[test]
fn operands_arguments_and_fields_go_from_left_to_right() {
    agree!(|i, data| -> [usize; 8] {
        let (mut c, grid) = (i, [[1, 2], [3, 4]]);
        let two = Two { b: next(&mut c), a: next(&mut c) };
        let (tuple, array) = ((next(&mut c), next(&mut c)), [next(&mut c), next(&mut c)]);
        let mut hash = 0;
        for (x, y) in (next(&mut c)..next(&mut c) + 3).skip(next(&mut c) % 2).zip(next(&mut c)..) {
            hash = 31 * hash + 7 * x + y;
        }
        [
            two.weigh(tuple.1 - tuple.0, array[1] - array[0]),
            Two { a: next(&mut c), ..Two { a: 0, b: next(&mut c) } }
                .weigh(next(&mut c), next(&mut c)),
            Two::weigh(two, next(&mut c), next(&mut c)),
            Two { a: next(&mut c), b: 0 } + Two { a: next(&mut c), b: 0 },
            next(&mut c) * 100 - next(&mut c),
            grid[next(&mut c) % 2][next(&mut c) % 2],
            data[next(&mut c) % 2..2 + next(&mut c) % 2].len(),
            hash,
        ]
    });
}

#[test]
#[allow(unused_assignments, reason = "that the old value was read is what is tested")]
fn a_value_is_read_before_a_later_operand_changes_its_variable() {
    agree!(|i, data| -> [usize; 8] {
        let (mut x, mut two, mut array) = (i, Two { a: i, b: 1 }, [i, 2]);
        let pair = (array, {
            array[0] = 9;
            array
        });
        [
            x + next(&mut x) * 100 + x,
            x.max({
                x = 0;
                1
            }),
            (x < {
                x = 5;
                x
            }) as usize,
            two.weigh(
                {
                    two.a = 7;
                    1
                },
                two.a,
            ),
            two + {
                two.b = 4;
                two
            },
            Two {
                a: {
                    two.b = 8;
                    0
                },
                ..two
            }
            .b,
            pair.0[0] * 100 + pair.1[0],
            array[{
                array = [5, 6];
                1
            }],
        ]
    });
}

#[test]
fn an_assignment_takes_its_value_and_then_each_place() {
    agree!(|i, data| -> [usize; 8] {
        let (mut out, mut c, mut at) = ([0; 8], i, 0);
        out[next(&mut c) % 8] = next(&mut c);
        (out[next(&mut c) % 8], out[next(&mut c) % 8]) = (next(&mut c), next(&mut c));
        Two { b: out[next(&mut c) % 8], a: out[next(&mut c) % 8] } = Two { a: 100, b: 200 };
        [at, out[at]] = [at + 3, out[at] + 1];
        out
    });
}

#[kernel]
fn advance(words: &mut &[u32]) -> usize {
    *words = &words[1..];
    1
}

#[test]
fn an_index_comes_before_the_reference_that_it_indexes_is_followed() {
    agree!(|i, data| -> [u32; 2] {
        let mut words = &data[i..];
        [words[advance(&mut words)], words[advance(&mut words)..][0]]
    });
}

#[test]
fn a_guard_is_tried_with_each_alternative() {
    agree!(|i, data| -> [usize; 2] {
        let mut tries = 0;
        let found = match ((i % 3, i % 5), Some((i % 2, 1))) {
            ((x, _) | (_, x), Some((y, _) | (_, y))) if next(&mut tries) < 9 && x > 1 && y > 0 => x,
            _ => 0,
        };
        [found, tries]
    });
}
