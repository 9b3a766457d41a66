//! The words of the text form.

use crate::{Atomic, Binary, Collective, Extra, FieldKind, Id, InWarp, Input};
use std::collections::HashMap;
use std::fmt::Debug;

/// The word for a type or an operation: its name in lower case.
pub(super) fn word(of: impl Debug) -> String {
    let name = format!("{of:?}").to_lowercase();
    name.trim_end_matches(')').rsplit('(').next().unwrap_or(&name).into()
}

/// The one of `all` whose word is `text`.
pub(super) fn find<T: Debug>(all: impl IntoIterator<Item = T>, text: &str) -> Option<T> {
    all.into_iter().find(|candidate| word(candidate) == text)
}

pub(super) const KINDS: [FieldKind; 3] =
    [FieldKind::Value, FieldKind::Shared, FieldKind::Exclusive];
pub(super) const EXTRAS: [Extra; 5] =
    [Extra::Padded, Extra::Factor, Extra::Launch, Extra::Fault, Extra::Prints];

/// Something that there is one of for each dimension, and its word.
pub(super) type PerDimension<T> = (&'static str, fn(u8) -> T);

pub(super) const IDS: [PerDimension<Id>; 3] =
    [("global_id", Id::Global), ("local_id", Id::Local), ("group_id", Id::Group)];
pub(super) const SIZES: [PerDimension<Input>; 4] = [
    ("global_size", Input::GlobalSize),
    ("group_size", Input::GroupSize),
    ("group_count", Input::GroupCount),
    ("origin", Input::Origin),
];

/// The text of `wanted`, if it is in `table`.
pub(super) fn with_dimension<T: PartialEq>(table: &[PerDimension<T>], wanted: T) -> Option<String> {
    let mut all = table.iter().flat_map(|entry| (0..3).map(move |dim| (entry, dim)));
    all.find(|((_, make), dim)| make(*dim) == wanted)
        .map(|((word, _), dim)| format!("{word}({dim})"))
}

pub(super) fn atomic(op: Atomic) -> String {
    if let Atomic::CompareExchange(_) = op { "compare_exchange".into() } else { word(op) }
}

pub(super) fn collective(op: Collective) -> String {
    match op {
        Collective::Warp(InWarp::Shuffle(_)) => "warp shuffle".into(),
        Collective::Warp(op) => format!("warp {}", word(op)),
        _ => format!("group {}", word(op)),
    }
}

/// Those that take one operand.
pub(super) fn collectives() -> impl Iterator<Item = Collective> {
    let in_warps = Binary::ALL.map(InWarp::Reduce).into_iter();
    let in_warps = in_warps.chain([InWarp::PrefixSum, InWarp::Ballot]).map(Collective::Warp);
    Binary::ALL.map(Collective::Reduce).into_iter().chain([Collective::PrefixSum]).chain(in_warps)
}

/// Gives out distinct names: a stem, then `stem.2` and so on, or a number where there is no stem.
#[derive(Default)]
pub(super) struct Names(HashMap<String, usize>);

impl Names {
    pub fn fresh(&mut self, hint: &str) -> String {
        let mut stem = hint.replace(|c: char| !c.is_alphanumeric(), "_");
        if stem.starts_with(|c: char| c.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let count = self.0.entry(stem.clone()).or_default();
        *count += 1;
        match *count {
            count if stem.is_empty() => (count - 1).to_string(),
            1 => stem,
            count => format!("{stem}.{count}"),
        }
    }

    /// The hint of which `name` was made.
    pub fn stem(name: &str) -> &str {
        let stem = name.split('.').next().unwrap_or(name);
        if stem.starts_with(|c: char| c.is_ascii_digit()) { "" } else { stem }
    }
}
