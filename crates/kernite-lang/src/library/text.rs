//! The methods of bytes as text, of `char` and of `str`, which is its bytes to the translator.

use super::native::{disguise, fail, part};
use kernite_macros::library;
use std::str::Bytes;

/// Whether `code` is one of the `len` from `first` on.
#[library]
fn is_among(code: u32, first: char, len: u32) -> bool {
    code.wrapping_sub(first as u32) < len
}

/// The bit in which the cases of a letter differ.
const CASE: u32 = 0x20;

macro_rules! ascii {
    ($methods:ident for $ty:ty) => {
        #[library($methods)]
        impl $ty {
            fn is_ascii(&self) -> bool {
                (*self as u32) < 128
            }

            fn is_ascii_digit(&self) -> bool {
                is_among(*self as u32, '0', 10)
            }

            fn is_ascii_lowercase(&self) -> bool {
                is_among(*self as u32, 'a', 26)
            }

            fn is_ascii_uppercase(&self) -> bool {
                is_among(*self as u32, 'A', 26)
            }

            fn is_ascii_alphabetic(&self) -> bool {
                is_among(*self as u32 | CASE, 'a', 26)
            }

            fn is_ascii_alphanumeric(&self) -> bool {
                self.is_ascii_alphabetic() | self.is_ascii_digit()
            }

            fn is_ascii_hexdigit(&self) -> bool {
                is_among(*self as u32 | CASE, 'a', 6) | self.is_ascii_digit()
            }

            fn is_ascii_graphic(&self) -> bool {
                is_among(*self as u32, '!', 94)
            }

            fn is_ascii_punctuation(&self) -> bool {
                self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
            }

            fn is_ascii_whitespace(&self) -> bool {
                matches!(*self as char, ' ' | '\t' | '\n' | '\x0C' | '\r')
            }

            fn is_ascii_control(&self) -> bool {
                matches!(*self as u32, ..32 | 127)
            }

            fn to_ascii_lowercase(&self) -> $ty {
                if self.is_ascii_uppercase() { (*self as u32 ^ CASE) as u8 as $ty } else { *self }
            }

            fn to_ascii_uppercase(&self) -> $ty {
                if self.is_ascii_lowercase() { (*self as u32 ^ CASE) as u8 as $ty } else { *self }
            }

            fn eq_ignore_ascii_case(&self, other: &$ty) -> bool {
                self.to_ascii_lowercase() == other.to_ascii_lowercase()
            }
        }
    };
}

ascii!(AsciiBytes for u8);
ascii!(AsciiChars for char);

#[library(AsciiSlices)]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }

    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    fn trim_ascii_start(&self) -> &[u8] {
        let blanks = self.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        part(self, blanks, self.len() - blanks)
    }

    fn trim_ascii_end(&self) -> &[u8] {
        let blanks = self.iter().rev().take_while(|byte| byte.is_ascii_whitespace()).count();
        part(self, 0, self.len() - blanks)
    }

    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}

#[library(CharMethods)]
impl char {
    fn to_digit(self, radix: u32) -> Option<u32> {
        if !(2..=36).contains(&radix) {
            fail::<()>("to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
        }
        let digit = match self as u32 {
            code if self.is_ascii_alphabetic() => (code | CASE) - 'a' as u32 + 10,
            code if self.is_ascii_digit() => code - '0' as u32,
            _ => radix,
        };
        (digit < radix).then_some(digit)
    }

    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        if radix > 36 {
            fail::<()>("from_digit: radix is too high (maximum 36)");
        }
        let zero = if digit < 10 { b'0' } else { b'a' - 10 };
        (digit < radix).then_some((zero + digit as u8) as char)
    }
}

#[library(StrMethods)]
impl str {
    fn as_bytes(&self) -> &[u8] {
        disguise(self)
    }

    fn bytes(&self) -> Bytes<'_> {
        disguise(self.as_bytes().iter().copied())
    }

    fn len(&self) -> usize {
        self.as_bytes().len()
    }

    fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }
}
