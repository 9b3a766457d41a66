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

/// What lookup finds in the type that a sample makes of an `impl`.
pub struct Finding {
    /// Stands for the sample's type arguments.
    pub arguments: TypeId,
    /// Whether it stands for all that the `impl` allows.
    pub is_general: bool,
    /// Whether they meet the bounds of the `impl`.
    pub fits: bool,
    /// Whether the type has an unmarked inherent method of the name.
    pub is_hidden: bool,
}

impl Function {
    /// Notes whether the instance with these type `arguments` is hidden. More general `findings`
    /// come first.
    #[must_use]
    pub fn hidden_as(self, arguments: TypeId, findings: &[Finding]) -> Self {
        let fitting = || findings.iter().filter(|finding| finding.fits);
        let in_general = fitting().find(|it| it.is_general).map(|it| it.is_hidden);
        let is_hidden = fitting().any(|it| it.arguments == arguments && it.is_hidden);
        let hidden = match in_general {
            Some(true) => Hidden::Always,
            None if is_hidden && fitting().all(|it| it.is_hidden) => Hidden::Always,
            _ if is_hidden => Hidden::OutsideGenericCode,
            _ => Hidden::Never,
        };
        Self { hidden, ..self }
    }
}
