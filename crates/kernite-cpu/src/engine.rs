//! The ways to run a program.

/// How a kernel is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    /// On the threads of the current rayon pool, in SIMD lanes.
    Lanes,
    /// Interpreted, on the calling thread.
    OneThread,
    /// As `OneThread`, and two items that race are a [`Fault`](kernite_ir::Fault).
    RaceChecker,
}
