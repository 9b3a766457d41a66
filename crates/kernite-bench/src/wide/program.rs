//! What every program provides.

use super::data::Size;
use super::peer::Peer;
use anyhow::Result;
use kernite::Stage;
use kernite::prelude::*;
use std::fmt::Debug;
use std::time::Duration;

/// Data, and three ways to compute one result from it. Each gives the same however often it runs.
pub trait Program {
    type Output: Element + Default + PartialEq + Debug;

    /// With the same random data each time.
    fn new(size: Size) -> Self;
    fn output(&mut self) -> &mut Buffer<Self::Output>;
    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()>;
    fn by_rayon(&self, output: &mut [Self::Output]);
    /// Plans the launches of the OpenCL C in the file beside the program's own.
    fn by_hand(&self, peer: &mut Peer) -> Result<()>;

    /// Only float functions and atomic float sums are reasons to accept less than equality.
    fn agree(ours: Self::Output, theirs: Self::Output) -> bool {
        ours == theirs
    }
}

/// Runs kernels and sums their times.
pub struct Launcher<'a> {
    pub executor: &'a Executor,
    pub kernel_time: Duration,
    pub compile_time: Duration,
}

impl Launcher<'_> {
    pub fn launch(&mut self, kernel: &mut impl Kernel, range: impl Into<NdRange>) -> Result<()> {
        let report = self.executor.execute(kernel, range)?;
        self.kernel_time += report.time(Stage::Kernel);
        self.compile_time += report.time(Stage::Compile);
        Ok(())
    }
}

/// The tolerance is relative above 1 and absolute below it.
pub fn is_near<T: Into<f64>>(ours: T, theirs: T, tolerance: f64) -> bool {
    let (ours, theirs) = (ours.into(), theirs.into());
    (ours - theirs).abs() <= tolerance * theirs.abs().max(1.0)
}
