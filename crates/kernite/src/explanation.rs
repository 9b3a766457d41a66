//! What the compiler made of one launch, in the user's terms.

use crate::{DeviceInfo, Fallback};
use kernite_ir::Launch;
use kernite_ir::explain::{self, Cause, Description};
use kernite_profile::Bytes;
use kernite_profile::recording::{Diagnosis, Finding, printable};
use std::fmt;

/// A profile keeps this many remarks on a launch.
const MAX_FINDINGS: usize = 8;
/// A line that costs less than this share of its kernel is not worth advice.
const NOTICEABLE: f64 = 0.08;
/// Less mending than this share hides behind the waits for memory.
const COMPUTE_BOUND: f64 = 0.2;
/// A check is in a hot loop if an item makes it this often.
const HOT: f64 = 8.0;

/// How a device would run one launch, and which lines of the kernel would cost more than they need
/// to. [`Executor::explain`](crate::Executor::explain) makes it.
///
/// `Display` gives the form of the code, and then the remarks.
#[derive(Clone, Debug)]
pub struct Explanation {
    kernel: String,
    device: DeviceInfo,
    fallbacks: Vec<Fallback>,
    form: String,
    code: String,
    remarks: Vec<Remark>,
}

/// A line of a kernel that costs time. `Display` says what to do about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remark {
    /// What costs there.
    pub kind: RemarkKind,
    /// The file of the access, as `file!()` gives it.
    pub file: &'static str,
    /// Its line, from 1.
    pub line: u32,
    found: explain::Remark,
}

/// What a [`Remark`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RemarkKind {
    /// A check that is not proved away.
    Check,
    /// Neighbouring items touch memory far apart, by a stride and not by data.
    Strided,
    /// The CPU leaves its vectors here, and takes one item after the other.
    PerLane,
    /// All items update one address, and kernite could not combine the updates.
    Contended,
}

impl Explanation {
    pub(crate) fn new(
        kernel: &str,
        device: DeviceInfo,
        fallbacks: Vec<Fallback>,
        Description { mut form, code, remarks }: Description,
    ) -> Self {
        if let Some(mended) = remarks.iter().find(|found| found.cause == Cause::Mended) {
            form += &format!("\n  {:>3}%  {}", percent(mended), text(mended));
        }
        let remarks = remarks.into_iter().filter_map(Remark::new).collect();
        Self { kernel: kernel.into(), device, fallbacks, form, code, remarks }
    }

    /// The remarks, those that are estimated to cost most first.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// Exactly what a driver would be given, or for the CPU a listing of the program that becomes
    /// machine code. It is empty for Rust that runs as written.
    pub fn code(&self) -> &str {
        &self.code
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}: {}", self.kernel, printable(self.device.name()), self.form)?;
        self.fallbacks.iter().try_for_each(|fallback| write!(f, "\n  passed over {fallback}"))?;
        self.remarks
            .iter()
            .try_for_each(|remark| write!(f, "\n  {:>3}%  {remark}", percent(&remark.found)))
    }
}

impl Remark {
    /// Mending is of the whole kernel, and no remark on a line.
    fn new(found: explain::Remark) -> Option<Self> {
        let kind = match found.cause {
            Cause::Check => RemarkKind::Check,
            Cause::Strided(..) => RemarkKind::Strided,
            Cause::PerLane => RemarkKind::PerLane,
            Cause::Contended(_) => RemarkKind::Contended,
            Cause::Mended => return None,
        };
        Some(Self { kind, file: found.location.file, line: found.location.line, found })
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, text(&self.found))
    }
}

/// What a profile keeps about `launch`, on a device that `ample_items` would fill.
pub(crate) fn diagnosis(
    launch: &Launch,
    ample_items: usize,
    bytes: Option<u64>,
    remarks: Vec<explain::Remark>,
) -> Diagnosis {
    let remarks = remarks.iter().take(MAX_FINDINGS).map(finding);
    let items = launch.size.iter().product::<usize>() as u64;
    Diagnosis { bytes, items, ample_items: ample_items as u64, remarks: remarks.collect() }
}

fn percent(found: &explain::Remark) -> u8 {
    (found.share * 100.0).round() as u8
}

fn text(found: &explain::Remark) -> String {
    match &found.cause {
        Cause::Check => format!(
            "a check is not proved away{}. An index such as `k.min(data.len() - 1)` needs none, \
             nor does a divisor such as `d.max(1)`.",
            if found.times >= HOT { ", and is made in each iteration of a loop" } else { "" }
        ),
        Cause::Strided(field, bytes) => format!(
            "a strided access: neighbouring items touch `{field}` {} apart. Let the last index \
             follow `global_id(0)`, or transpose through a tile of group memory.",
            bytes.map_or_else(|| "far".to_owned(), |bytes| Bytes(bytes).to_string())
        ),
        Cause::PerLane => "the CPU takes one item after the other here. Accesses stay in its \
                           vectors where neighbouring items have neighbouring indices."
            .into(),
        Cause::Contended(field) => format!(
            "a contended atomic: all items update one place of `{field}`. Updates are combined if \
             no item uses the old value; or let one item of each group add a `group_sum`."
        ),
        Cause::Mended => "this device's own `f32` arithmetic is not Rust's, and mending it costs \
                          time. `#[kernel(relaxed_math)]` avoids that."
            .into(),
    }
}

fn finding(found: &explain::Remark) -> Finding {
    let is_avoidable = match found.cause {
        // An index that comes from data has to be followed, and checking it once costs little.
        Cause::Check => found.times >= HOT,
        Cause::PerLane => false,
        Cause::Strided(..) | Cause::Contended(_) => true,
        Cause::Mended => found.share >= COMPUTE_BOUND,
    };
    Finding {
        file: found.location.file.into(),
        line: found.location.line,
        text: text(found),
        percent: percent(found),
        is_avoidable: is_avoidable && found.share >= NOTICEABLE,
    }
}
