//! Concludes, from lookups in sample types, whether an unmarked inherent method hides a trait's.

use crate::facts::{Function, Hidden};
use std::any::TypeId;

/// A type argument that meets no bound, so that what holds for it holds for all.
pub struct Anything;

/// The same among the types that are `Copy`.
#[derive(Clone, Copy)]
pub struct AnythingCopied;

/// The identity of a type, whatever its lifetimes.
pub fn id_of<T>() -> TypeId {
    typeid::of::<T>()
}

/// What lookup finds of `N` names in the type that a sample makes of an `impl`.
pub struct Finding<const N: usize> {
    /// Stands for the sample's type arguments.
    pub arguments: TypeId,
    /// Whether it stands for all that the `impl` allows.
    pub is_general: bool,
    /// Whether they meet the bounds of the `impl`.
    pub fits: bool,
    /// Whether the type has an unmarked inherent method of each name.
    pub are_hidden: [bool; N],
}

/// How far each of `names` is hidden in the instance with these type `arguments`. More general
/// `findings` come first.
pub fn conclude<const N: usize>(
    names: [&'static str; N],
    arguments: TypeId,
    findings: &[Finding<N>],
) -> [(&'static str, Hidden); N] {
    let fitting = || findings.iter().filter(|finding| finding.fits);
    std::array::from_fn(|name| {
        let in_general = fitting().find(|it| it.is_general).map(|it| it.are_hidden[name]);
        let is_hidden = fitting().any(|it| it.arguments == arguments && it.are_hidden[name]);
        let hidden = match in_general {
            Some(true) => Hidden::Always,
            None if is_hidden && fitting().all(|it| it.are_hidden[name]) => Hidden::Always,
            _ if is_hidden => Hidden::OutsideGenericCode,
            _ => Hidden::Never,
        };
        (names[name], hidden)
    })
}

impl Function {
    /// Notes how far it is hidden itself.
    #[must_use]
    pub fn hidden_as(self, hidden: Hidden) -> Self {
        Self { hidden, ..self }
    }

    /// Notes how far the methods are hidden that std's trait, which it implements, provides.
    #[must_use]
    pub fn providing(self, provided: &[(&'static str, Hidden)]) -> Self {
        Self { provided: provided.into(), ..self }
    }
}
