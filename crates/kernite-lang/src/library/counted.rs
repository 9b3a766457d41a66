//! The adapters of counted iterators.
//!
//! Plain, reversed and stepped ranges count in the user's own values, which is what lets interval
//! analysis bound them. The others count positions in the iterator beneath.

use super::native::{
    Any, Counted, count_at, counted, disguise, is_stepped, remaining, stepped, turned,
};
use kernite_macros::library;

/// The item at this position.
#[library]
fn at(Counted(counts, rule, ..): Counted, position: usize) -> Any {
    rule(count_at(counts, position))
}

/// The items from one position up to another.
#[library]
fn between(inner: Counted, start: usize, end: usize) -> Counted {
    counted(start..end, move |position| at(inner, position))
}

#[library]
fn without_step(inner: Counted) -> Counted {
    let Counted(counts, ..) = inner;
    if is_stepped(counts) { between(inner, 0, remaining(inner)) } else { inner }
}

#[library]
pub fn rev(inner: Counted) -> Counted {
    let Counted(counts, rule, ..) = without_step(inner);
    counted(turned(counts), rule)
}

#[library]
pub fn step_by(inner: Counted, step: usize) -> Counted {
    let Counted(counts, rule, ..) = without_step(inner);
    counted(stepped(counts, step), rule)
}

#[library]
pub fn enumerate(inner: Counted) -> Counted {
    counted(0..remaining(inner), move |position| (position, at(inner, position)))
}

#[library]
pub fn take(inner: Counted, count: usize) -> Counted {
    between(inner, 0, remaining(inner).min(count))
}

#[library]
pub fn skip(inner: Counted, count: usize) -> Counted {
    between(inner, count, remaining(inner))
}

#[library]
pub fn zip(left: Counted, right: Counted) -> Counted {
    let len = remaining(left).min(remaining(right));
    counted(0..len, move |position| (at(left, position), at(right, position)))
}

/// `inner.map(f)`, for an `f` without effects.
#[library]
pub fn map(Counted(counts, rule, ..): Counted, f: Any) -> Counted {
    let f: fn(Any) -> Any = disguise(f);
    counted(counts, move |count| f(rule(count)))
}
