//! How names and quantities are written for people.

use std::any::Any;
use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

/// A duration to three digits, in the unit that suits it.
pub struct Time(pub Duration);

/// A size to three digits, in the binary unit that suits it.
pub struct Bytes(pub u64);

/// A number of runs: whole below a million, else to three digits.
pub struct Count(pub u64);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (" ns", 1.0),
            (" µs", 1e3),
            (" ms", 1e6),
            (" s", 1e9),
            (" min", 60e9),
            (" h", 3600e9),
            (" d", 86400e9),
        ];
        scaled(f, self.0.as_nanos() as f64, &units)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = |name, power: u32| (name, 1024_u64.pow(power) as f64);
        let units = [unit(" B", 0), unit(" KiB", 1), unit(" MiB", 2), unit(" GiB", 3)];
        scaled(f, self.0 as f64, &units)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 1_000_000 {
            return self.0.fmt(f);
        }
        let units = [("", 1.0), ("M", 1e6), ("G", 1e9), ("T", 1e12), ("P", 1e15), ("E", 1e18)];
        scaled(f, self.0 as f64, &units)
    }
}

/// Writes `value` in the first unit that needs at most three digits, or else the last.
fn scaled(f: &mut fmt::Formatter<'_>, value: f64, units: &[(&str, f64)]) -> fmt::Result {
    let fitting = units.iter().position(|(_, size)| value / size < 999.5);
    let index = fitting.unwrap_or(units.len() - 1);
    let (name, size) = units[index];
    let value = value / size;
    let decimals = match value {
        _ if index == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    f.pad(&format!("{value:.decimals$}{name}"))
}

/// A type's name without paths and lifetimes: `app::Scale<'_, core::num::Wrapping<u8>>` becomes
/// `Scale<Wrapping<u8>>`.
pub fn short_name(name: &str) -> String {
    let name = name.replace("<'_>", "").replace("'_, ", "");
    let in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let pieces = name.split_inclusive(|c| !in_path(c));
    pieces.map(|piece| piece.rsplit_once("::").map_or(piece, |(_, last)| last)).collect()
}

/// Escapes what a terminal would obey rather than show. Names come from drivers and from files.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if nobody listens.
pub(crate) fn to_stderr(line: impl fmt::Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The text that a caught panic carries.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_three_digits() {
        let time = |nanos| Time(Duration::from_nanos(nanos)).to_string();
        assert_eq!(
            [0, 999, 1000, 99_960, 999_600, 1_200_000_000_000].map(time),
            ["0 ns", "999 ns", "1.00 µs", "100 µs", "1.00 ms", "20.0 min"]
        );
        assert_eq!(Bytes(4 << 20).to_string(), "4.00 MiB");
        assert_eq!([999_999, 12_345_678].map(|n| Count(n).to_string()), ["999999", "12.3M"]);
    }

    #[test]
    fn short_names_keep_type_and_const_arguments() {
        assert_eq!(short_name("app::main::{{closure}}::Scale<'_>"), "Scale");
        assert_eq!(short_name("a::Sum<'_, '_, [b::Größe; 3], 4>"), "Sum<[Größe; 3], 4>");
    }
}
