//! The parts into which the time of a call is divided.

use crate::run::{Run, Timeline};
use crate::totals::nanos;
use serde::{Deserialize, Serialize};
use std::ops::{Index, IndexMut};

/// A part of a call.
///
/// `Conversion = Translate + Compile + Prepare` and `Total = Conversion + Execution` hold exactly,
/// by the host's clock. `Upload`, `Kernel` and `Download` lie within `Execution`, come from the
/// device's own counters where it has them, and may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Turning the Rust body into a program; once for each kernel type.
    Translate,
    /// Turning that program into a device's code.
    Compile,
    /// The rest of getting ready: opening the device, checking the call, allocating.
    Prepare,
    /// All of getting ready, devices passed over included.
    Conversion,
    /// Moving data to the device.
    Upload,
    /// Running the work-items, in all passes.
    Kernel,
    /// Moving data back to the host.
    Download,
    /// Everything after `Conversion`.
    Execution,
    /// The whole call, without observers.
    Total,
}

impl Stage {
    pub(crate) const ALL: [Self; 9] = [
        Self::Translate,
        Self::Compile,
        Self::Prepare,
        Self::Conversion,
        Self::Upload,
        Self::Kernel,
        Self::Download,
        Self::Execution,
        Self::Total,
    ];
}

/// One `T` for each stage. The fields' names are keys of the snapshot format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PerStage<T> {
    translate: T,
    compile: T,
    prepare: T,
    conversion: T,
    upload: T,
    kernel: T,
    download: T,
    execution: T,
    total: T,
}

impl<T> PerStage<T> {
    /// Changes each stage's value by its time. Written out, as every run pays for it.
    #[inline]
    pub fn add(&mut self, nanos: &PerStage<u64>, add: impl Fn(&mut T, u64)) {
        macro_rules! each {
            ($($stage:ident)*) => { $(add(&mut self.$stage, nanos.$stage);)* };
        }
        each!(translate compile prepare conversion upload kernel download execution total);
    }
}

impl PerStage<u64> {
    /// The nanoseconds of each stage of `run`.
    #[inline]
    pub fn of(run: &Run) -> Self {
        let Timeline { upload, kernel, download, .. } = run.timeline;
        let [translate, compile, prepare, upload, kernel, download, execution] =
            [run.translate, run.compile, run.prepare, upload, kernel, download, run.execution]
                .map(nanos);
        let conversion = translate.saturating_add(compile).saturating_add(prepare);
        let total = conversion.saturating_add(execution);
        Self { translate, compile, prepare, conversion, upload, kernel, download, execution, total }
    }
}

macro_rules! select {
    ($stages:ident[$stage:ident] by $($borrow:tt)+) => {
        match $stage {
            Stage::Translate => $($borrow)+ $stages.translate,
            Stage::Compile => $($borrow)+ $stages.compile,
            Stage::Prepare => $($borrow)+ $stages.prepare,
            Stage::Conversion => $($borrow)+ $stages.conversion,
            Stage::Upload => $($borrow)+ $stages.upload,
            Stage::Kernel => $($borrow)+ $stages.kernel,
            Stage::Download => $($borrow)+ $stages.download,
            Stage::Execution => $($borrow)+ $stages.execution,
            Stage::Total => $($borrow)+ $stages.total,
        }
    };
}

impl<T> Index<Stage> for PerStage<T> {
    type Output = T;

    fn index(&self, stage: Stage) -> &T {
        select!(self[stage] by &)
    }
}

impl<T> IndexMut<Stage> for PerStage<T> {
    fn index_mut(&mut self, stage: Stage) -> &mut T {
        select!(self[stage] by &mut)
    }
}
