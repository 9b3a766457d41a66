//! One device, and the pools that calls share.

use super::allocation::{Allocation, MemoryPool};
use super::pins::PinPool;
use super::probe::{self, Tick};
use super::rings::RingPool;
use crate::drivers::{Clock, Driver, Grid, Properties, Stream, Timer};
use crate::process::fork::Generation;
use crate::{Error, ErrorKind, Result};
use once_cell::sync::OnceCell;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// For each [`Clock`].
const MAX_IDLE_STREAMS: usize = 16;

/// A device that is reached through a driver and works in memory of its own, as a GPU does.
///
/// It lives as long as the process: drivers do not survive being torn down at exit. If its context
/// is lost, a successor with a new one takes its calls.
pub(crate) struct Gpu {
    pub driver: &'static dyn Driver,
    pub properties: &'static Properties,
    pub(super) pins: PinPool,
    pub(super) rings: RingPool,
    /// Of the process that loaded the driver.
    generation: Generation,
    /// What its counters count in, if they keep time.
    tick: OnceCell<Option<Tick>>,
    /// Whether the driver has failed since it was last seen to work.
    is_suspect: AtomicBool,
    successor: OnceCell<&'static Self>,
    memory: MemoryPool,
    idle_streams: [Mutex<Vec<Box<dyn Stream>>>; 2],
    /// That of the launches under way, where grids do not mix.
    grid: RwLock<Option<Grid>>,
    /// What may still be running in that grid, with no admission held.
    unwatched: Mutex<Vec<Weak<dyn Unwatched>>>,
}

/// Launches that no call waits for.
pub(super) trait Unwatched: Send + Sync {
    /// Waits until they have ended.
    fn settle(&self);
}

impl Gpu {
    pub fn new(driver: Box<dyn Driver>) -> &'static Self {
        let driver = &*Box::leak(driver);
        Box::leak(Box::new(Self {
            driver,
            properties: driver.properties(),
            pins: PinPool::default(),
            rings: RingPool::default(),
            generation: Generation::current(),
            tick: OnceCell::new(),
            is_suspect: false.into(),
            successor: OnceCell::new(),
            memory: MemoryPool::default(),
            idle_streams: Default::default(),
            grid: RwLock::default(),
            unwatched: Mutex::default(),
        }))
    }

    /// Does the slow start-up that would otherwise be part of a first build or command.
    pub fn open(&self) -> Result<()> {
        self.driver.open()?;
        self.tick().map(drop)
    }

    pub(super) fn tick(&self) -> Result<Option<Tick>> {
        let measure = || match self.properties.timer {
            Timer::None => Ok(None),
            Timer::Derived => Ok(Some(Tick::NANOSECOND)),
            Timer::Claimed => probe::tick(self.driver),
        };
        self.tick.get_or_try_init(measure).copied()
    }

    /// Itself, or the latest of its successors.
    #[inline]
    pub fn current(&'static self) -> &'static Self {
        self.successor.get().map_or(self, |successor| successor.current())
    }

    /// Whether its context, and all that was in its memory, is known to be gone.
    pub fn is_lost(&self) -> bool {
        self.successor.get().is_some()
    }

    /// Notes that the driver has failed.
    pub fn suspect(&self) {
        self.is_suspect.store(true, Relaxed);
    }

    /// As [`Self::current`]. After a failure it first sees whether the context still works, and
    /// makes a successor if it does not and a new one does.
    #[inline]
    pub fn revive(&'static self) -> &'static Self {
        let gpu = self.current();
        if gpu.is_suspect.load(Relaxed) && gpu.check_process().is_ok() {
            gpu.examine();
        }
        gpu.current()
    }

    #[cold]
    fn examine(&self) {
        // A device that is merely full fails too, until it has the pools back.
        let probe_again = |_| {
            self.release_pools();
            probe::works(self.driver)
        };
        let Err(reason) = probe::works(self.driver).or_else(probe_again) else {
            return self.is_suspect.store(false, Relaxed);
        };
        let replace = || {
            let driver = self.driver.anew(self.properties.clone());
            probe::works(&*driver)?;
            let device = &self.properties.info;
            tracing::warn!(target: "kernite", %device, %reason, "making a lost context anew");
            Result::<_>::Ok(Self::new(driver))
        };
        // The call goes on to fail with the driver's own error, and the next one looks again.
        _ = self.successor.get_or_try_init(replace);
    }

    /// Fails if this process may not call the driver.
    #[inline]
    pub fn check_process(&self) -> Result<()> {
        let cause = "its driver was loaded before a `fork`, and works only in the parent process";
        if self.generation.is_past() {
            Err(Error::new(ErrorKind::Unsupported, cause))
        } else {
            Ok(())
        }
    }

    /// At least `bytes` of memory, and at most an eighth more unless that is very little.
    pub fn allocate(&self, bytes: usize) -> Result<Allocation> {
        self.memory.take(self.driver, bytes)
    }

    /// Memory that starts with these bytes.
    pub fn allocate_with(&self, contents: &[u8]) -> Result<Allocation> {
        Allocation::with_contents(self.driver, contents)
    }

    /// Keeps memory that no command writes to any more for a later call.
    pub fn recycle(&self, allocation: Allocation) {
        match self.check_process() {
            Ok(()) if self.is_lost() => {}
            Ok(()) => self.memory.keep(self.properties, allocation),
            Err(_) => std::mem::forget(allocation),
        }
    }

    /// Recycles memory that no command uses, if this is the last share in it.
    pub fn release(&self, allocation: Arc<Allocation>) {
        Arc::into_inner(allocation).into_iter().for_each(|memory| self.recycle(memory));
    }

    /// Gives the driver all the memory that is kept only for speed, and tells whether there was any.
    pub fn release_pools(&self) -> bool {
        self.memory.release() | self.rings.release() | self.pins.release()
    }

    /// Waits until `grid` may be launched, as it may for as long as the result is held.
    pub fn admit(&self, grid: Grid) -> Option<RwLockReadGuard<'_, Option<Grid>>> {
        if self.properties.mixes_grids {
            return None;
        }
        let joined = Some(self.grid.read()).filter(|current| **current == Some(grid));
        joined.or_else(|| {
            let mut alone = self.grid.write();
            if alone.replace(grid) != Some(grid) {
                let unwatched = std::mem::take(&mut *self.unwatched.lock());
                unwatched.iter().filter_map(Weak::upgrade).for_each(|work| work.settle());
            }
            Some(RwLockWriteGuard::downgrade(alone))
        })
    }

    /// Lets launches that have been admitted go on after their admission ends.
    pub(super) fn admit_unwatched(&self, work: Weak<dyn Unwatched>) {
        if !self.properties.mixes_grids {
            let mut unwatched = self.unwatched.lock();
            unwatched.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&work));
            unwatched.push(work);
        }
    }

    /// An empty stream that nobody else uses, so that calls overlap and time themselves.
    pub(super) fn take_stream(&self, clock: Clock) -> Result<Box<dyn Stream>> {
        self.check_process()?;
        let idle = self.idle_streams[clock as usize].lock().pop();
        idle.map_or_else(|| self.driver.stream(clock), Ok)
    }

    /// Keeps an empty, healthy stream for a later call.
    pub(super) fn return_stream(&self, clock: Clock, stream: Box<dyn Stream>) {
        let mut idle = self.idle_streams[clock as usize].lock();
        if idle.len() < MAX_IDLE_STREAMS {
            idle.push(stream);
        }
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
