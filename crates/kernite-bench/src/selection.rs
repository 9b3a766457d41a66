//! What the command line asks for.

/// Whether the command line names `name`, or none of its `kind`.
pub fn is_chosen(name: &str, mut kind: impl Iterator<Item = &'static str>) -> bool {
    is_named(name) || !kind.any(is_named)
}

/// Whether the command line has this word.
pub fn is_named(name: &str) -> bool {
    std::env::args().skip(1).any(|word| word == name)
}
