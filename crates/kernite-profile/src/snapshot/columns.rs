//! Lays out text for a terminal of 100 columns.

use std::fmt;
use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 100;
const GAP: &str = "  ";
const NO_BREAK: &str = "\u{a0}";

/// Writes lines of two names, some numbers and a last cell, with no newline at the end.
pub(super) fn write_lines<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; N],
    body: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let lines: Vec<_> = [headings.map(String::from)].into_iter().chain(body).collect();
    let widths = widths(&lines);
    for (index, line) in lines.iter().enumerate() {
        let mut cells = Vec::new();
        for (column, (cell, width)) in line.iter().zip(widths).enumerate() {
            let cell = clip(cell, width);
            let padding = " ".repeat(width - cell.width());
            let is_number = (2..N - 1).contains(&column);
            cells.push(if is_number { padding + &cell } else { cell + &padding });
        }
        write!(f, "{}{}", if index == 0 { "" } else { "\n" }, cells.join(GAP).trim_end())?;
    }
    Ok(())
}

/// Writes a sentence under what is there, after `lead` and folded to the width.
pub(super) fn write_note(f: &mut fmt::Formatter<'_>, lead: &str, note: &str) -> fmt::Result {
    let options = textwrap::Options::new(WIDTH)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .initial_indent(lead)
        .subsequent_indent(GAP);
    // A number stays on one line with its unit.
    let glue =
        |word: &str| if word.ends_with(|c: char| c.is_ascii_digit()) { NO_BREAK } else { " " };
    let glued: String = note.split(' ').flat_map(|word| [word, glue(word)]).collect();
    write!(f, "\n{}", textwrap::fill(glued.trim_end(), options).replace(NO_BREAK, " "))
}

/// Numbers get the room that they need; the two names share the rest.
fn widths<const N: usize>(lines: &[[String; N]]) -> [usize; N] {
    let widest = |column: usize| lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
    let mut widths: [usize; N] = std::array::from_fn(widest);
    let room = WIDTH.saturating_sub(widths[2..].iter().sum::<usize>() + GAP.len() * (N - 1));
    widths[0] = widths[0].min(room - widths[1].min(room / 2));
    widths[1] = widths[1].min(room - widths[0]);
    widths
}

/// Cuts the middle out of a name that is too wide: models and type arguments differ at the end.
fn clip(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let chars: Vec<char> = name.chars().collect();
    let keeping = |kept: usize| -> String {
        let (head, tail) = (&chars[..kept.div_ceil(2)], &chars[chars.len() - kept / 2..]);
        head.iter().chain(&['…']).chain(tail).collect()
    };
    let mut shorter = (0..width.min(chars.len())).rev().map(keeping);
    shorter.find(|clipped| clipped.width() <= width).unwrap_or_default()
}
