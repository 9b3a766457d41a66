//! One OpenCL device: its context, and the pools that calls share.

use super::discovery::Properties;
use super::driver::Handle;
use super::shape::Shape;
use super::{memory, pin, staging};
use crate::Result;
use ocl::core::{self, CommandQueue, Context, ContextProperties, DeviceId, PlatformId};
use once_cell::sync::OnceCell;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// For each [`Clock`].
const MAX_IDLE_QUEUES: usize = 16;

/// Lives as long as the process: drivers do not survive being torn down at exit.
pub(crate) struct Device {
    /// Its position in [`super::devices`].
    pub index: usize,
    pub properties: Properties,
    pub(super) id: DeviceId,
    pub(super) memory: memory::Pool,
    pub(super) pins: pin::Pins,
    pub(super) rings: staging::Rings,
    platform: PlatformId,
    context: OnceCell<Handle<Context>>,
    idle_queues: [Mutex<Vec<Handle<CommandQueue>>>; 2],
    /// That of the launches under way, on PoCL.
    shape: RwLock<Option<Shape>>,
}

/// What times the commands of a queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clock {
    Device,
    Host,
}

impl Device {
    pub(super) fn new(
        index: usize,
        platform: PlatformId,
        id: DeviceId,
        properties: Properties,
    ) -> Self {
        Self {
            index,
            properties,
            id,
            memory: Default::default(),
            pins: Default::default(),
            rings: Default::default(),
            platform,
            context: OnceCell::new(),
            idle_queues: Default::default(),
            shape: Default::default(),
        }
    }

    /// Made on first use, as it takes a GPU a tenth of a second. A failure is not remembered.
    pub(super) fn context(&self) -> Result<&Context> {
        let context = self.context.get_or_try_init(|| {
            let properties = ContextProperties::new().platform(self.platform);
            Handle::create("clCreateContext", || {
                core::create_context(Some(&properties), &[self.id], None, None)
            })
        });
        context.map(|handle| &**handle)
    }

    /// An empty in-order queue that nobody else uses, so that calls overlap and time themselves.
    pub(super) fn take_queue(&self, clock: Clock) -> Result<Handle<CommandQueue>> {
        if let Some(queue) = self.idle_queues[clock as usize].lock().pop() {
            return Ok(queue);
        }
        let context = self.context()?;
        let profiling = (clock == Clock::Device).then_some(core::QUEUE_PROFILING_ENABLE);
        Handle::create("clCreateCommandQueue", || {
            core::create_command_queue(context, self.id, profiling)
        })
    }

    /// Keeps an empty, healthy queue for a later call.
    pub(super) fn return_queue(&self, clock: Clock, queue: Handle<CommandQueue>) {
        let mut idle = self.idle_queues[clock as usize].lock();
        if idle.len() < MAX_IDLE_QUEUES {
            idle.push(queue);
        }
    }

    /// Waits until `shape` may be launched, as it may for as long as the result is held. PoCL 5
    /// aborts if a running kernel gets a wider range than ever before, so there shapes take turns.
    pub(super) fn admit(&self, shape: Shape) -> Option<RwLockReadGuard<'_, Option<Shape>>> {
        if !self.properties.is_pocl {
            return None;
        }
        let joined = Some(self.shape.read()).filter(|current| **current == Some(shape));
        joined.or_else(|| {
            let mut alone = self.shape.write();
            *alone = Some(shape);
            Some(RwLockWriteGuard::downgrade(alone))
        })
    }

    /// Gives the driver all the memory that is kept only for speed, and tells whether there was any.
    pub(super) fn release_pools(&self) -> bool {
        self.memory.release() | self.rings.release() | self.pins.release()
    }
}
