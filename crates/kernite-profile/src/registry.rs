//! The profiles of all kernels, keyed by type.

use crate::observer::{self, Observers};
use crate::per_thread::{PerThread, SlotId};
use crate::statistics::{Shard, Statistics};
use crate::{KernelProfile, ObserverId, ProfileReport, ReportObserver, Snapshot, WithAdvice};
use dashmap::DashMap;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

/// Holds a [`KernelProfile`] for each kernel type. Clones share their figures; `Display` gives the
/// table, then any advice.
#[derive(Clone, Default)]
pub struct ProfileRegistry(Arc<Shared>);

#[derive(Default)]
struct Shared {
    kernels: DashMap<TypeId, KernelProfile>,
    /// Each thread's way to its shards. Even a read of `kernels` writes to a shared lock.
    shards: PerThread<Shards>,
    observers: Observers,
}

/// The runs of a kernel after which a thread gets a shard of its own, and the most that it gets.
const HOT_RUNS: u32 = 32;
const MAX_OWN_SHARDS: usize = 64;

#[derive(Default)]
struct Shards {
    kernels: BTreeMap<TypeId, Access>,
    owned: usize,
}

/// Where one thread records one kernel.
struct Access {
    profile: KernelProfile,
    shard: Arc<Shard>,
    runs: u32,
}

impl ProfileRegistry {
    /// An empty registry that shares nothing with any other.
    pub fn new() -> Self {
        Self::default()
    }

    /// The registry of every executor that was not given another.
    pub fn global() -> Self {
        static GLOBAL: LazyLock<ProfileRegistry> = LazyLock::new(ProfileRegistry::new);
        GLOBAL.clone()
    }

    /// The profile of the type `K`, whatever its lifetimes. It is empty before the first run.
    pub fn profile<K: ?Sized>(&self) -> KernelProfile {
        self.profile_of(typeid::of::<K>(), std::any::type_name::<K>())
    }

    fn profile_of(&self, kernel: TypeId, name: &'static str) -> KernelProfile {
        self.0.kernels.entry(kernel).or_insert_with(|| KernelProfile::new(name)).clone()
    }

    /// The profile of each kernel that was called or asked about, in order of name.
    pub fn profiles(&self) -> Vec<KernelProfile> {
        let mut profiles: Vec<_> = self.0.kernels.iter().map(|entry| entry.clone()).collect();
        profiles.sort_by(|a, b| a.kernel_name().cmp(b.kernel_name()));
        profiles
    }

    /// Shows `observer` each later run of every kernel.
    pub fn add_observer(&self, observer: impl ReportObserver) -> ObserverId {
        self.0.observers.add(Arc::new(observer))
    }

    /// Removes an observer of this registry, and tells whether it was there. It may still hear a
    /// run that is being announced at that moment.
    pub fn remove_observer(&self, id: ObserverId) -> bool {
        self.0.observers.remove(id)
    }

    /// Clears the figures, and ids start over. Observers and handles stay.
    pub fn reset(&self) {
        self.profiles().iter().for_each(|profile| profile.statistics().reset());
    }

    /// A copy of all figures, to print, save or merge.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.profiles())
    }

    /// The figures of a kernel.
    pub(crate) fn statistics(&self, kernel: TypeId, name: &'static str) -> Arc<Statistics> {
        self.with_access(kernel, name, |_, access, _| access.profile.statistics().clone())
    }

    /// Shows `visit` this thread's slot, its access to a kernel, and the count of its own shards.
    fn with_access<T>(
        &self,
        kernel: TypeId,
        name: &'static str,
        visit: impl FnOnce(SlotId, &mut Access, &mut usize) -> T,
    ) -> T {
        self.0.shards.with(|slot, Shards { kernels, owned }| {
            let access = kernels.entry(kernel).or_insert_with(|| {
                let profile = self.profile_of(kernel, name);
                Access { shard: profile.statistics().common_shard(), profile, runs: 0 }
            });
            visit(slot, access, owned)
        })
    }

    pub(crate) fn record(&self, kernel: TypeId, report: &ProfileReport) {
        let mut observers =
            self.with_access(kernel, report.kernel_name(), |slot, access, owned| {
                let Access { profile, shard, runs } = access;
                *runs = runs.saturating_add(1);
                if *runs == HOT_RUNS && *owned < MAX_OWN_SHARDS {
                    (*shard, *owned) = (profile.statistics().open_shard(), *owned + 1);
                }
                profile.statistics().record(shard, slot, report);
                profile.observers()
            });
        observers.append(&mut self.0.observers.list());
        observer::announce(report, observers);
    }
}

impl fmt::Display for ProfileRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        WithAdvice(&self.snapshot()).fmt(f)
    }
}

impl fmt::Debug for ProfileRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ProfileRegistry").field(&self.profiles()).finish()
    }
}
