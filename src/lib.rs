//! The package that owns `examples/` and `tests/`.
