//! One specialised program, and its code for each gang that has been wanted.

use super::code::{Code, Codes};
use super::cost::Cost;
use super::gangs::{Gangs, Stretch};
use crate::limits::memory_size;
use crate::machine::Target;
use kernite_ir::{Launch, MemoryId, NARROW, Pipeline, Program};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct Variant {
    program: Program,
    cost: Cost,
    codes: Mutex<Vec<Arc<Code>>>,
    /// The length of `codes`, to be read before waiting for its lock.
    count: AtomicUsize,
}

impl Variant {
    pub fn new(program: &Program) -> Self {
        let program = Pipeline::default().for_cpu(program);
        Self { cost: Cost::of(&program), program, codes: Mutex::default(), count: 0.into() }
    }

    /// The fastest gangs for a stretch of `launch`.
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
            let unit = self.program[memory].element.only_scalar().map_or(1, |ty| ty.size());
            (memory_size(&self.program, memory, launch) / unit) as i128 <= NARROW
        };
        self.cost.scattered.iter().all(is_narrow)
    }

    /// Sets `compiled` if some of the code is new, or another thread was compiling.
    pub fn codes(&self, Gangs { bulk, any }: Gangs, compiled: &mut bool) -> io::Result<Codes> {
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
        Ok(Codes { bulk: bulk.map(&mut code).transpose()?, any: code(any)? })
    }
}
