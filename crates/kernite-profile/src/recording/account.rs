//! An executor's handle to the figures of one kernel, for all that is not a successful run.

use super::Experience;
use crate::statistics::Statistics;
use crate::totals::Asides;
use crate::{DeviceInfo, ProfileRegistry, Totals, environment, experience};
use std::sync::Arc;
use std::time::Duration;

/// Where the work of one kernel is booked. It keeps no observer alive, so a `Buffer` may hold one.
#[derive(Clone)]
pub struct Account {
    statistics: Arc<Statistics>,
    /// Its twin in the registry that the environment asked for.
    twin: Option<Arc<Statistics>>,
}

impl Account {
    /// The account of `K` in `registry`.
    pub fn of<K: ?Sized>(registry: &ProfileRegistry) -> Self {
        let (kernel, name) = (typeid::of::<K>(), std::any::type_name::<K>());
        let statistics = |registry: &ProfileRegistry| registry.statistics(kernel, name);
        Self { statistics: statistics(registry), twin: environment::registry().map(statistics) }
    }

    /// Counts a call that returned an error, from `device` if it reached one.
    pub fn failed(&self, device: Option<&DeviceInfo>) {
        self.each().for_each(Statistics::record_failure);
        if let Some(device) = device {
            self.add(device, Asides { failures: 1, ..Asides::default() });
        }
    }

    /// Counts a call of `compile`.
    pub fn compiled(&self, device: &DeviceInfo, time: Duration) {
        self.add(device, Asides { compiles: Totals::once(time, 0), ..Asides::default() });
    }

    /// Counts the download, outside any call, of a `Buffer` that the kernel wrote on `device`.
    pub fn buffer_read(&self, device: &DeviceInfo, time: Duration, bytes: u64) {
        let buffer_reads = Totals::once(time, bytes);
        self.add(device, Asides { buffer_reads, ..Asides::default() });
    }

    fn add(&self, device: &DeviceInfo, asides: Asides) {
        self.each().for_each(|statistics| statistics.record_aside(device, &asides));
    }

    fn each(&self) -> impl Iterator<Item = &Statistics> {
        [&self.statistics].into_iter().chain(&self.twin).map(Arc::as_ref)
    }

    /// What is known of a call of `items` work-items on `device`.
    pub fn experience(&self, device: &DeviceInfo, items: u64) -> Experience {
        let Asides { compiles, buffer_reads, .. } = self.statistics.asides_on(device);
        self.statistics.read(|devices| {
            let rows = devices.iter().flatten().filter(|row| row.device == *device);
            let classes = rows.clone().flat_map(|row| &row.tallies.classes);
            let (below, above) = experience::nearest(classes.clone(), items);
            let items = classes.map(|class| class.items as f64).sum();
            let transfers = rows.map(|row| row.tallies.transfers());
            let transfers = transfers.fold(Totals::default(), Totals::plus);
            let is_compiled = compiles.count() > 0 || below.or(above).is_some();
            Experience { below, above, items, is_compiled, transfers, buffer_reads }
        })
    }

    /// Lets a policy change the credit, in seconds, that it keeps for `device`. That starts at zero,
    /// and again after a reset.
    pub fn with_credit<T>(&self, device: &DeviceInfo, change: impl FnOnce(&mut f64) -> T) -> T {
        self.statistics.with_credit(device, change)
    }
}
