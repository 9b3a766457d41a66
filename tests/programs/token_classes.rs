//! A lexer's state machine, one word per work-item, and a sort of each word's bytes by their class.

use crate::support::devices;
use kernite::prelude::*;

#[repr(u32)]
#[derive(Clone, Copy, Element)]
enum Class {
    Digit,
    Letter,
    Sign,
    Other,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Element)]
enum Kind {
    Empty,
    Operator,
    Integer,
    /// An integer beyond `i32`; its value is the nearest that fits.
    Overflow,
    Identifier,
    Invalid,
}

const KINDS: usize = Kind::Invalid as usize + 1;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Token {
    kind: Kind,
    value: i32,
    /// In bytes, up to 255.
    len: u8,
}

#[kernel]
impl Class {
    fn of(byte: u8) -> Self {
        match byte {
            b'0'..=b'9' => Self::Digit,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Self::Letter,
            b'+' | b'-' => Self::Sign,
            _ => Self::Other,
        }
    }
}

#[kernel]
fn append_digit(value: i32, digit: i32) -> Option<i32> {
    let Some(shifted) = value.checked_mul(10) else {
        return None;
    };
    shifted.checked_add(digit)
}

#[kernel]
fn scan(word: &[u8]) -> Token {
    let (mut kind, mut value, mut sign, mut len) = (Kind::Empty, 0i32, 1, 0u8);
    for &byte in word {
        len = len.saturating_add(1);
        (kind, value) = match (kind, Class::of(byte)) {
            (Kind::Empty, Class::Sign) if byte == b'-' => {
                sign = -1;
                (Kind::Operator, 0)
            }
            (Kind::Empty, Class::Sign) => (Kind::Operator, 0),
            (Kind::Empty | Kind::Operator | Kind::Integer | Kind::Overflow, Class::Digit) => {
                let digit = sign * i32::from(byte - b'0');
                match append_digit(value, digit) {
                    Some(value) => (Kind::Integer, value),
                    None => (Kind::Overflow, value.saturating_mul(10).saturating_add(digit)),
                }
            }
            (Kind::Empty, Class::Letter) | (Kind::Identifier, Class::Letter | Class::Digit) => {
                (Kind::Identifier, 0)
            }
            _ => (Kind::Invalid, 0),
        };
    }
    Token { kind, value, len }
}

#[derive(KernelArgs)]
struct Lex<'a> {
    text: &'a [u8],
    /// Word `i` is `text[starts[i]..starts[i + 1]]`.
    starts: &'a [usize],
    tokens: &'a mut [Token],
    census: &'a mut [u32; KINDS],
}

#[kernel]
impl Kernel for Lex<'_> {
    fn run(&mut self, item: WorkItem) {
        assert_eq!(self.starts.len(), self.tokens.len() + 1);
        let i = item.global_id(0);
        let token = scan(&self.text[self.starts[i]..self.starts[i + 1]]);
        atomic::add(&mut self.census[token.kind as usize], 1);
        self.tokens[i] = token;
    }
}

/// A stable insertion sort of each word, in place.
#[derive(KernelArgs)]
struct SortByClass<'a> {
    text: &'a mut [u8],
    starts: &'a [usize],
}

#[kernel]
impl Kernel for SortByClass<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let word = &mut self.text[self.starts[i]..self.starts[i + 1]];
        for mut at in 1..word.len() {
            while at > 0 && Class::of(word[at - 1]) as u32 > Class::of(word[at]) as u32 {
                word.swap(at - 1, at);
                at -= 1;
            }
        }
    }
}

/// Every word of up to four symbols, then numbers on both sides of the limits of `i32`.
fn words() -> Vec<String> {
    let symbols = ['0', '9', 'a', 'Z', '_', '+', '-', ':', 'é'];
    let mut words = Vec::new();
    for len in 0..=4 {
        let word = |n: usize| (0..len).map(|k| symbols[n / 9usize.pow(k) % 9]).collect();
        words.extend((0..9usize.pow(len)).map(word));
    }
    for limit in [i32::MIN, i32::MAX] {
        for near in i64::from(limit) - 12..=i64::from(limit) + 12 {
            words.extend([
                format!("{near}"),
                format!("{near:+020}"),
                format!("{near}0"),
                format!("{near}x"),
            ]);
        }
    }
    words.extend(["7".repeat(300), "x".repeat(255), "x".repeat(256)]);
    words
}

fn pack(words: &[String]) -> (Vec<u8>, Vec<usize>) {
    let (mut text, mut starts) = (Vec::new(), vec![0]);
    for word in words {
        text.extend(word.bytes());
        starts.push(text.len());
    }
    (text, starts)
}

fn token_by_std(word: &str) -> Token {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    let (kind, value) = if let Ok(value) = word.parse() {
        (Kind::Integer, value)
    } else if unsigned.is_empty() {
        (if word.is_empty() { Kind::Empty } else { Kind::Operator }, 0)
    } else if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        (Kind::Overflow, if word.starts_with('-') { i32::MIN } else { i32::MAX })
    } else if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !word.as_bytes()[0].is_ascii_digit()
    {
        (Kind::Identifier, 0)
    } else {
        (Kind::Invalid, 0)
    };
    Token { kind, value, len: word.len().try_into().unwrap_or(u8::MAX) }
}

const BLANK: Token = Token { kind: Kind::Invalid, value: -1, len: 0 };

#[test]
fn tokens_agree_with_std() -> kernite::Result<()> {
    let words = words();
    let (text, starts) = pack(&words);
    let expected: Vec<_> = words.iter().map(|word| token_by_std(word)).collect();
    let counts: [u32; KINDS] = std::array::from_fn(|kind| {
        expected.iter().filter(|token| token.kind as usize == kind).count() as u32
    });
    assert!(!counts.contains(&0), "every kind occurs");
    for device in devices() {
        let (mut tokens, mut census) = (vec![BLANK; words.len()], [0; KINDS]);
        let mut kernel =
            Lex { text: &text, starts: &starts, tokens: &mut tokens, census: &mut census };
        Executor::on(device.clone()).execute(&mut kernel, words.len())?;
        for (i, word) in words.iter().enumerate() {
            assert_eq!(tokens[i], expected[i], "{word:?} on {device}");
        }
        assert_eq!(census, counts, "on {device}");
    }
    Ok(())
}

#[test]
fn sorting_agrees_with_std() -> kernite::Result<()> {
    let (text, starts) = pack(&words());
    let mut expected = text.clone();
    for word in starts.windows(2) {
        expected[word[0]..word[1]].sort_by_key(|&byte| Class::of(byte) as u32);
    }
    for device in devices() {
        let mut sorted = text.clone();
        let mut kernel = SortByClass { text: &mut sorted, starts: &starts };
        Executor::on(device.clone()).execute(&mut kernel, starts.len() - 1)?;
        assert!(sorted == expected, "on {device}");
    }
    Ok(())
}

#[test]
fn a_spare_token_fails_the_assertion() {
    for device in devices() {
        let mut kernel =
            Lex { text: b"x", starts: &[0, 1], tokens: &mut [BLANK; 2], census: &mut [0; KINDS] };
        let error = Executor::on(device.clone()).execute(&mut kernel, 1).unwrap_err();
        assert_eq!(error.kind(), kernite::ErrorKind::KernelFault, "on {device}");
    }
}
