//! The one interface through which backends see every kernel.

use crate::arguments::Arguments;
use crate::blueprint::Blueprint;
use crate::{Kernel, NdRange, WorkItem};

/// A kernel's value without its type, so that a user's crate compiles no backend of its own.
pub(crate) trait AnyKernel {
    /// # Panics
    /// If `blueprint` is that of another type.
    fn arguments(&mut self, blueprint: &'static Blueprint) -> Arguments<'_>;

    /// Calls `run` for each item of one pass. `current` follows along, to tell which one panicked.
    fn run_as_written(&mut self, range: &NdRange, pass: usize, current: &mut [usize; 3]);

    /// The kernel's host algorithm, bound to its value.
    fn host_algorithm(&mut self) -> Option<HostAlgorithm<'_>>;
}

pub(crate) type HostAlgorithm<'a> = Box<dyn FnOnce(&NdRange) + 'a>;

impl<K: Kernel> AnyKernel for K {
    fn arguments(&mut self, blueprint: &'static Blueprint) -> Arguments<'_> {
        Arguments::of(blueprint, self)
    }

    fn run_as_written(&mut self, range: &NdRange, pass: usize, current: &mut [usize; 3]) {
        let (size, group) = (range.size, range.group_size());
        for z in 0..size[2] {
            for y in 0..size[1] {
                for x in 0..size[0] {
                    *current = [x, y, z];
                    self.run(WorkItem::__new(*current, size, group, pass).__shifted(range.origin));
                }
            }
        }
    }

    fn host_algorithm(&mut self) -> Option<HostAlgorithm<'_>> {
        let algorithm = <K as Kernel>::host_algorithm()?;
        Some(Box::new(move |range| algorithm(self, range)))
    }
}
