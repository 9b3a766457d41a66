//! What the command line asks for.

/// Whether the command line names `name`, or none of its `kind`.
pub fn is_chosen(name: &str, mut kind: impl Iterator<Item = &'static str>) -> bool {
    let is_named = |name: &str| std::env::args().skip(1).any(|word| word == name);
    is_named(name) || !kind.any(is_named)
}
