//! Tells whether something was made before a `fork`. The child has none of its parent's threads,
//! ours or a driver's, and would wait for them for ever.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// This process, or one of its ancestors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Generation(usize);

impl Generation {
    pub fn current() -> Self {
        extern "C" fn count() {
            FORKS.fetch_add(1, Relaxed);
        }
        static COUNTING: Once = Once::new();
        COUNTING.call_once(|| in_each_child(count));
        Self(FORKS.load(Relaxed))
    }

    /// Whether it is an ancestor.
    #[inline]
    pub fn is_past(self) -> bool {
        self.0 != FORKS.load(Relaxed)
    }

    /// The forks between it and the first process that asked.
    pub fn number(self) -> usize {
        self.0
    }
}

/// Has `handler`, which must take no lock, called at the start of each forked child.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(super) fn in_each_child(handler: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: the handler takes nothing, and cannot unwind.
    unsafe {
        libc::pthread_atfork(None, None, Some(handler));
    }
}
