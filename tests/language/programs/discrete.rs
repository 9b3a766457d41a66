//! Programs on text, bits and graphs, as they would be written for the host.

use kernite::kernel;

mod genomics {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    enum Base {
        A,
        C,
        G,
        T,
    }

    #[kernel]
    impl TryFrom<u8> for Base {
        type Error = char;

        fn try_from(letter: u8) -> Result<Self, Self::Error> {
            match letter.to_ascii_uppercase() {
                b'A' => Ok(Base::A),
                b'C' => Ok(Base::C),
                b'G' => Ok(Base::G),
                b'T' => Ok(Base::T),
                other => Err(other.into()),
            }
        }
    }

    #[kernel]
    fn encode(letters: &[u8]) -> Result<u32, char> {
        letters.iter().try_fold(0, |code, &letter| Ok(code << 2 | Base::try_from(letter)? as u32))
    }

    #[test]
    fn minimisers_and_content() {
        const READ: &str = "ACGTTGCAtgcaNGGGCCCATATCGCGATTACAGGCATTAGCCGATNACGT";
        agree!(|i, data| -> [u32; 4] {
            let read = &READ.as_bytes()[i..][..12];
            let least = read.windows(3).map(encode).filter_map(Result::ok).min();
            let strong = read
                .iter()
                .filter(|&&letter| matches!(letter.try_into(), Ok(Base::C | Base::G)))
                .count();
            let longest = read.split(|&letter| letter == b'N').map(<[u8]>::len).max().unwrap_or(0);
            [
                least.unwrap_or(u32::MAX),
                strong as u32,
                longest as u32,
                encode(read).unwrap_or_else(u32::from),
            ]
        });
    }
}

mod parsing {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, PartialEq)]
    enum Token {
        Number(i64),
        Operator(char),
    }

    #[kernel]
    fn tokens(text: &[u8]) -> impl Iterator<Item = Token> {
        let mut bytes = text.iter().copied().peekable();
        std::iter::from_fn(move || {
            while bytes.next_if_eq(&b' ').is_some() {}
            let first = bytes.next()? as char;
            let Some(digit) = first.to_digit(10) else { return Some(Token::Operator(first)) };
            let mut number = i64::from(digit);
            while let Some(byte @ b'0'..=b'9') = bytes.peek() {
                number = 10 * number + i64::from(byte - b'0');
                bytes.next();
            }
            Some(Token::Number(number))
        })
    }

    #[kernel]
    struct Stack {
        items: [i64; 4],
        len: usize,
    }

    #[kernel]
    impl Stack {
        fn push(&mut self, item: i64) -> Result<(), &'static str> {
            *self.items.get_mut(self.len).ok_or("overflow")? = item;
            self.len += 1;
            Ok(())
        }

        fn pop(&mut self) -> Result<i64, &'static str> {
            self.len = self.len.checked_sub(1).ok_or("too few operands")?;
            Ok(self.items[self.len])
        }
    }

    #[kernel]
    fn evaluate(text: &[u8]) -> Result<i64, &'static str> {
        let mut stack = Stack { items: [0; _], len: 0 };
        tokens(text).try_for_each(|token| match token {
            Token::Number(number) => stack.push(number),
            Token::Operator(sign) => {
                let (b, a) = (stack.pop()?, stack.pop()?);
                stack.push(match sign {
                    '+' => a + b,
                    '*' => a * b,
                    '/' => a.checked_div(b).ok_or("division by 0")?,
                    _ => return Err("?"),
                })
            }
        })?;
        stack.pop()
    }

    #[test]
    fn reverse_polish() {
        agree!(|i, data| -> i64 {
            let text = b"12 7 + 30 * 4 / 1 2 3 + + 0 / 5 6 7 8 9 - ";
            evaluate(text[i % 3 * 8..].get(..i).unwrap_or_default().trim_ascii())
                .unwrap_or_else(|error| -(error.len() as i64))
        });
    }
}

mod hashing {
    use super::*;

    #[kernel]
    fn murmur(bytes: &[u8], seed: u32) -> u32 {
        let scramble =
            |word: u32| word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        let mut blocks = bytes.chunks_exact(4);
        let mut hash = seed;
        for block in &mut blocks {
            hash ^= scramble(u32::from_le_bytes(block.try_into().unwrap()));
            hash = hash.rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
        }
        let tail =
            blocks.remainder().iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        hash ^ scramble(tail) ^ u32::try_from(bytes.len()).unwrap()
    }

    #[test]
    fn murmur_of_serialised_words() {
        agree!(|i, data| -> u32 {
            let mut bytes = [0; 16];
            for (slot, byte) in
                bytes.iter_mut().zip(data[i..].iter().flat_map(|word| word.to_be_bytes()))
            {
                *slot = byte;
            }
            bytes.copy_within(..3, 5);
            murmur(&bytes[..i % 17], 7)
        });
    }
}

mod games {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, PartialEq, Eq)]
    enum Player {
        Cross,
        Nought,
    }

    #[kernel]
    #[derive(Clone, Default)]
    struct Board([[Option<Player>; 3]; 3]);

    #[kernel]
    impl Board {
        const DIRECTIONS: [(isize, isize); 4] = [(0, 1), (1, 0), (1, 1), (1, -1)];

        fn get(&self, row: usize, column: usize) -> Option<Player> {
            *self.0.get(row)?.get(column)?
        }

        fn cells() -> impl Iterator<Item = (usize, usize)> + Clone {
            (0..3).flat_map(|row| (0..3).map(move |column| (row, column)))
        }

        fn winner(&self) -> Option<Player> {
            Self::cells().find_map(|(row, column)| {
                let player = self.get(row, column)?;
                let is_line = |&(dy, dx): &(isize, isize)| {
                    (1..3).all(|k| {
                        self.get(
                            row.wrapping_add_signed(k * dy),
                            column.wrapping_add_signed(k * dx),
                        ) == Some(player)
                    })
                };
                Self::DIRECTIONS.iter().any(is_line).then_some(player)
            })
        }
    }

    #[test]
    fn noughts_and_crosses() {
        agree!(|i, data| -> [usize; 2] {
            let mut board = Board::default();
            let turns = [Player::Cross, Player::Nought].into_iter().cycle();
            for (player, word) in turns.zip(&data[i..]).take(9) {
                let free = Board::cells().filter(|&(row, column)| board.0[row][column].is_none());
                let (row, column) = free.clone().nth(*word as usize % free.count()).unwrap();
                board.0[row][column] = Some(player);
                if board.winner().is_some() {
                    break;
                }
            }
            [
                board.0.iter().flatten().flatten().count(),
                board.winner().map_or(2, |player| player as usize),
            ]
        });
    }
}

mod graphs {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Edge {
        weight: u32,
        ends: (u8, u8),
    }

    #[kernel]
    struct Forest<'a> {
        parents: &'a mut [usize],
    }

    #[kernel]
    impl Forest<'_> {
        fn root(&mut self, mut node: usize) -> usize {
            while self.parents[node] != node {
                let grandparent = self.parents[self.parents[node]];
                node = std::mem::replace(&mut self.parents[node], grandparent);
            }
            node
        }

        fn join(&mut self, a: impl Into<usize>, b: impl Into<usize>) -> bool {
            let (a, b) = (self.root(a.into()), self.root(b.into()));
            self.parents[a.max(b)] = a.min(b);
            a != b
        }
    }

    #[test]
    fn least_spanning_forest() {
        agree!(|i, data| -> [u32; 2] {
            let mut edges: [Edge; 20] = std::array::from_fn(|k| {
                let [a, b, weight, _] = data[(i + k) % 40].wrapping_mul(0x9E37_79B9).to_le_bytes();
                Edge { weight: weight.into(), ends: (a % 8, b % 8) }
            });
            edges.sort_unstable();
            let mut parents: [usize; 8] = std::array::from_fn(std::convert::identity);
            let mut forest = Forest { parents: &mut parents };
            let kept = edges.iter().filter(|Edge { ends: (a, b), .. }| forest.join(*a, *b));
            let total = kept.map(|edge| edge.weight).sum();
            [
                total,
                parents.iter().enumerate().filter(|(node, parent)| node == *parent).count() as u32,
            ]
        });
    }
}
