//! What generated code and its driver tell each other.

/// The memory of one gang: a header of [`Word`]s, and then its spilled registers.
pub(crate) struct Frame;

impl Frame {
    /// The bytes before the first spilled register.
    pub const HEADER: usize = 128;
}

/// A 64-bit word in the header of a [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    /// The address of the code at which the gang goes on.
    Resume,
    /// The address of the frame of the group's next gang, or zero.
    Next,
    /// The same, except that the first gang follows the last.
    Ring,
    /// One more than the number of the site at which the gang stopped, or zero if it is done.
    Site,
    /// The lanes that were active at that site.
    Active,
    /// In a group, the lanes that have items.
    Lanes,
    /// The id of the first item: its local id in a group, else its global id. A gang
    /// that faults leaves its own here.
    X,
    Y,
    Z,
    /// Outside groups, where in dimension 0 the run of gangs ends.
    End,
    /// The address of the launch's numbers, which all gangs of a worker share.
    Table,
    /// The address at which operands are left for Rust code.
    Operands,
    /// The address of the gang's private arrays.
    Private,
    /// The address of the gang's values in a collective of 32-bit lanes.
    Exchange,
    /// The same for 64-bit lanes, apart so that no gang overwrites what another has yet to read.
    WideExchange,
    /// The address of the function behind callouts.
    Callout,
}

impl Word {
    pub const POSITION: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub const fn offset(self) -> i32 {
        self as i32 * 8
    }
}
