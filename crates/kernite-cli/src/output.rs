//! Standard output, which may be a pipe that closes early.

use std::io::{self, ErrorKind, Write};

/// Prints a line. A reader that has seen enough, such as `head`, must not change the exit status.
pub fn print(text: impl std::fmt::Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
