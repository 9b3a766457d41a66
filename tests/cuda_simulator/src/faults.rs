//! The variables through which tests steer the driver. Those that `shim.c` has too mean the same.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

pub type Status = u32;

macro_rules! variables {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        pub static $name: AtomicI64 = AtomicI64::new(0);
    )*};
}

variables!(countdown, persists, status, fails_commands, fired);
variables!(handles, bytes, budget, pins, dangling, watched_start, watched_end);
variables!(launches, builds, losses, graph_launches);
variables!(driver_version, has_no_card, capability, has_watchdog);

pub fn get(variable: &AtomicI64) -> i64 {
    variable.load(SeqCst)
}

pub fn add(variable: &AtomicI64, amount: i64) {
    variable.fetch_add(amount, SeqCst);
}

/// Counts a call, or else a command, and fails if its turn has come.
pub fn count(is_command: bool) -> Result<(), Status> {
    if (get(&fails_commands) != 0) != is_command {
        return Ok(());
    }
    let left = countdown.try_update(SeqCst, SeqCst, |left| (left > 0).then(|| left - 1));
    if left == Ok(1) || get(&persists) != 0 && get(&fired) > 0 {
        add(&fired, 1);
        return Err(get(&status) as Status);
    }
    Ok(())
}
