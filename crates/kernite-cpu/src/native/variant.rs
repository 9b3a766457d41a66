//! One specialised program, and its code for each gang that has been wanted.

use super::code::{Code, Codes};
use super::contest::Contest;
use super::cost::Cost;
use super::gangs::{Gangs, Stretch};
use super::strips::Main;
use crate::limits::memory_size;
use crate::lower::Gang;
use crate::machine::Target;
use kernite_ir::{Launch, MemoryId, NARROW, Pipeline, Program};
use parking_lot::Mutex;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The estimated cycles of a launch that pay for compiling every form at once.
const WORTH_A_CONTEST: f64 = 2e7;
/// The number of kinds of stretch whose contest is remembered.
const MAX_CONTESTS: usize = 8;

pub(super) struct Variant {
    source: Program,
    /// As SIMD lanes run it, and as one lane does.
    in_lanes: Program,
    alone: OnceLock<Program>,
    is_tailored: bool,
    pub cost: Cost,
    codes: Mutex<Vec<Arc<Code>>>,
    /// The length of `codes`, to be read before waiting for its lock.
    count: AtomicUsize,
    contests: Mutex<Vec<(Stretch, Arc<Contest>)>>,
}

impl Variant {
    pub fn new(source: &Program, is_tailored: bool) -> Self {
        let in_lanes = Pipeline::default().for_cpu(source, true);
        let (alone, codes, count, contests) = Default::default();
        let (source, cost) = (source.clone(), Cost::of(&in_lanes));
        Self { source, in_lanes, alone, is_tailored, cost, codes, count, contests }
    }

    /// The code for most items of `launch`. Sets `compiled` as [`Self::codes`] does.
    pub fn main(
        &self,
        launch: &Launch,
        stretch: Stretch,
        widest: &'static Target,
        compiled: &mut bool,
    ) -> io::Result<Main> {
        let items = launch.size.iter().map(|&size| size as f64).product::<f64>();
        let is_worthwhile = self.is_tailored || items * self.cost.cycles() >= WORTH_A_CONTEST;
        if !is_worthwhile || !self.has_narrow_indices(launch) {
            return self.codes(self.gangs(launch, stretch, widest), compiled).map(Main::Settled);
        }
        let (kind, known) = (stretch.kind(), self.contests.lock());
        if let Some((_, contest)) = known.iter().find(|(other, _)| *other == kind) {
            return Ok(Main::Contested(contest.clone()));
        }
        drop(known);
        let forms =
            kind.plausible(&self.cost, widest).into_iter().map(|gangs| self.codes(gangs, compiled));
        let (contest, mut known) =
            (Arc::new(Contest::new(forms.collect::<io::Result<_>>()?)), self.contests.lock());
        known.truncate(MAX_CONTESTS - 1);
        known.insert(0, (kind, contest.clone()));
        Ok(Main::Contested(contest))
    }

    /// The gangs that are likeliest to be fastest for a stretch of `launch`.
    pub fn gangs(&self, launch: &Launch, stretch: Stretch, widest: &'static Target) -> Gangs {
        match self.has_narrow_indices(launch) {
            true => stretch.best(&self.cost, widest),
            false => stretch.one_lane(),
        }
    }

    /// All the gangs that can run a stretch of `launch`.
    pub fn possible_gangs(&self, launch: &Launch, stretch: Stretch) -> Vec<Gangs> {
        if self.has_narrow_indices(launch) { stretch.all() } else { vec![stretch.one_lane()] }
    }

    /// Whether each index that varies between lanes fits the 32 bits that vectors give it.
    fn has_narrow_indices(&self, launch: &Launch) -> bool {
        let is_narrow = |&memory: &MemoryId| {
            let unit = self.in_lanes[memory].element.unit().size();
            (memory_size(&self.in_lanes, memory, launch) / unit) as i128 <= NARROW
        };
        self.cost.scattered.iter().all(is_narrow)
    }

    /// What the code for `gang` is made of.
    pub fn program(&self, gang: Gang) -> &Program {
        match gang.lanes {
            1 => self.alone.get_or_init(|| Pipeline::default().for_cpu(&self.source, false)),
            _ => &self.in_lanes,
        }
    }

    /// Sets `compiled` if some of the code is new, or another thread was compiling.
    pub fn codes(&self, Gangs { bulk, any }: Gangs, compiled: &mut bool) -> io::Result<Codes> {
        let count = self.count.load(Relaxed);
        let mut known = self.codes.lock();
        *compiled |= known.len() != count;
        let mut code = |gang: Gang| -> io::Result<_> {
            if let Some(code) = known.iter().find(|code| code.gang == gang) {
                return Ok(code.clone());
            }
            let code = Arc::new(Code::compile(self.program(gang), gang)?);
            known.push(code.clone());
            self.count.store(known.len(), Relaxed);
            *compiled = true;
            Ok(code)
        };
        Ok(Codes { bulk: bulk.map(&mut code).transpose()?, any: code(any)? })
    }
}
