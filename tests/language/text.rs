//! `char`, bytes as text, and `#[cfg]`.

use kernite::kernel;

macro_rules! classes {
    ($name:ident: $ty:ty) => {
        #[kernel]
        fn $name(c: $ty) -> u32 {
            let classes = [
                c.is_ascii(),
                c.is_ascii_alphabetic(),
                c.is_ascii_alphanumeric(),
                c.is_ascii_control(),
                c.is_ascii_digit(),
                c.is_ascii_graphic(),
                c.is_ascii_hexdigit(),
                c.is_ascii_lowercase(),
                c.is_ascii_punctuation(),
                c.is_ascii_uppercase(),
                c.is_ascii_whitespace(),
            ];
            let cases = c.to_ascii_lowercase() as u32 * 256 + c.to_ascii_uppercase() as u32;
            classes.iter().fold(cases, |all, &class| 2 * all + u32::from(class))
        }
    };
}

classes!(of_byte: u8);
classes!(of_char: char);

#[test]
fn every_byte_has_the_classes_of_std() {
    agree!(|i, data| -> [[u32; 3]; 7] {
        std::array::from_fn(|k| {
            let byte = (7 * i + k) as u8;
            [of_byte(byte), of_char(byte.into()), (byte as char).to_digit(17).unwrap_or(99)]
        })
    });
}

#[test]
fn characters_and_strings_are_matched() {
    const WORDS: [&[u8]; 4] = [b"let", b"loop", b"", b"l"];
    agree!(|i, data| -> [u32; 3] {
        let c = ['a', 'z', '∞', '\u{10FFFF}', char::from_digit(i as u32 % 16, 16).unwrap()][i % 5];
        [
            match c {
                '0'..='9' | 'a' => c as u32,
                '∞' => 1,
                _ => u32::from(c > 'z'),
            },
            match WORDS[i % 4] {
                b"let" => 1,
                [b'l', rest @ ..] => 2 + rest.len() as u32,
                _ => 0,
            },
            u32::from(if i < 9 { "one" } else { "three" } == "one")
                + u32::from(WORDS[i % 4] == b"loop"),
        ]
    });
}

#[test]
fn cfg_removes_what_it_does_from_the_body_as_written() {
    #[kernel]
    struct Pair {
        #[cfg(not(test))]
        gone: String,
        #[cfg(test)]
        kept: u32,
    }

    #[kernel]
    fn pick(#[cfg(not(test))] gone: String, word: u32) -> u32 {
        #[cfg(not(test))]
        let word = gone.parse().unwrap();
        #[cfg(all(test, target_endian = "little"))]
        let word = word % 3;
        let pair = Pair {
            #[cfg(not(test))]
            gone,
            #[cfg(test)]
            kept: 7,
        };
        match word {
            #[cfg(any())]
            0 => 1,
            #[cfg(test)]
            1 => pair.kept,
            _ => word,
        }
    }
    agree!(|i, data| -> u32 { pick(data[i]) });
}
