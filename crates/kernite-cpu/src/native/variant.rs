//! One specialised program, the gangs that suit it, and its code for each.

use super::code::{Code, TARGETS};
use super::profile::Profile;
use crate::limits::memory_size;
use crate::lower::Gang;
use crate::machine::Target;
use kernite_ir::{Launch, MemoryId, NARROW, Program};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct Variant {
    program: Program,
    profile: Profile,
    codes: Mutex<Vec<Arc<Code>>>,
    /// The length of `codes`, to be read before waiting for its lock.
    count: AtomicUsize,
}

/// What code is wanted for.
#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    pub widest: &'static Target,
    pub launch: &'a Launch,
    pub grouped: bool,
    /// The most items that run side by side in dimension 0.
    pub run: usize,
}

/// The code for one demand.
pub(super) struct Codes {
    /// For as many full gangs as fit, if that is faster than `any`.
    pub bulk: Option<Arc<Code>>,
    /// For any number of items, or for a group.
    pub any: Arc<Code>,
}

impl Variant {
    pub fn new(program: &Program) -> Self {
        let program = kernite_ir::Pipeline::default().for_cpu(program);
        Self { profile: Profile::of(&program), program, codes: Mutex::default(), count: 0.into() }
    }

    /// Sets `compiled` if some of the code is new, or another thread was compiling.
    pub fn codes(&self, demand: Demand, compiled: &mut bool) -> io::Result<Codes> {
        let count = self.count.load(Relaxed);
        let mut known = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        *compiled |= known.len() != count;
        let mut code = |gang| -> io::Result<_> {
            if let Some(code) = known.iter().find(|code| code.gang == gang) {
                return Ok(code.clone());
            }
            let code = Arc::new(Code::compile(&self.program, gang)?);
            known.push(code.clone());
            self.count.store(known.len(), Relaxed);
            *compiled = true;
            Ok(code)
        };
        let (bulk, any) = self.gangs(demand);
        Ok(Codes { bulk: bulk.map(&mut code).transpose()?, any: code(any)? })
    }

    fn gangs(&self, Demand { widest, launch, grouped, run }: Demand) -> (Option<Gang>, Gang) {
        let narrowest = TARGETS[TARGETS.len() - 1];
        let too_large = |&memory: &MemoryId| {
            let unit = self.program[memory].element.only_scalar().map_or(1, |ty| ty.size());
            (memory_size(&self.program, memory, launch) / unit) as i128 > NARROW
        };
        if run <= 2
            || !grouped && self.profile.prefers_one_lane()
            || self.profile.scattered.iter().any(too_large)
        {
            return (None, Gang { target: narrowest, lanes: 1, full: true, grouped });
        }
        let target = if run <= narrowest.vector_bytes / 4 { narrowest } else { widest };
        let vector = target.vector_bytes / 4;
        let mut lanes = vector * self.profile.vectors(target);
        while lanes > vector && (run < lanes || grouped && !run.is_multiple_of(lanes)) {
            lanes /= 2;
        }
        if grouped {
            return (None, Gang { target, lanes, full: run.is_multiple_of(lanes), grouped });
        }
        let bulk = Gang { target, lanes, full: true, grouped };
        let pays = run >= lanes && !self.profile.is_large();
        (pays.then_some(bulk), Gang { lanes: vector, full: false, ..bulk })
    }
}
