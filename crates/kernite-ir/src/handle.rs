//! Positions in the tables of a program.

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The position in its table. Handles are dense, so side tables can be vectors.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// An entry of [`crate::Program::values`].
    Value,
    /// An entry of [`crate::Program::memories`].
    MemoryId,
    /// An entry of [`crate::Program::messages`].
    MessageId,
    /// Names a block or a routine; below [`crate::Program::labels`].
    Label,
}
