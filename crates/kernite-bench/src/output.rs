//! Standard output, which may be a pipe that closes early.

use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::process;

/// As `print!`, but ends the process quietly once the reader has seen enough, as `head` does.
macro_rules! out {
    ($($text:tt)*) => { $crate::output::write(format_args!($($text)*)) };
}

/// As [`out!`], with a line break.
macro_rules! outln {
    () => { $crate::output::write(format_args!("\n")) };
    ($($text:tt)*) => { $crate::output::write(format_args!("{}\n", format_args!($($text)*))) };
}

pub(crate) use {out, outln};

pub fn write(text: fmt::Arguments<'_>) {
    match io::stdout().write_fmt(text) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => process::exit(0),
        Err(error) => {
            eprintln!("the results cannot be written: {error}");
            process::exit(1);
        }
    }
}
