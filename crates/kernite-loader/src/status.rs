//! Keeps from `ocl` the statuses that it does not know, on which it panics. Drivers do give them:
//! NVIDIA's -9999 is one.

use std::cell::Cell;

/// `CL_OUT_OF_RESOURCES`, which any function may give.
const STAND_IN: i32 = -5;

thread_local! {
    /// `None` outside [`screened`]. Inside, the first status that was replaced, or zero.
    static REPLACED: Cell<Option<i32>> = const { Cell::new(None) };
}

/// Runs `calls`, whose OpenCL functions on this thread give only the statuses of OpenCL 1.1. Also
/// gives the first other status that a driver gave, if there was one.
pub fn screened<T>(calls: impl FnOnce() -> T) -> (T, Option<i32>) {
    struct Restore(Option<i32>);
    impl Drop for Restore {
        fn drop(&mut self) {
            REPLACED.set(self.0);
        }
    }
    let _outer = Restore(REPLACED.replace(Some(0)));
    (calls(), REPLACED.get().filter(|&status| status != 0))
}

/// What the caller of a function gets for the driver's `status`.
#[cfg_attr(target_os = "macos", expect(dead_code))]
pub(crate) fn screen(status: i32) -> i32 {
    if matches!(status, -14..=0 | -64..=-30) {
        return status;
    }
    match REPLACED.get() {
        None => return status,
        Some(0) => REPLACED.set(Some(status)),
        Some(_) => {}
    }
    STAND_IN
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unknown_statuses_inside_the_scope_are_replaced() {
        let statuses = || [0, -11, -9999, 7].map(screen);
        assert_eq!(screened(statuses), ([0, -11, STAND_IN, STAND_IN], Some(-9999)));
        assert_eq!(statuses(), [0, -11, -9999, 7]);
    }
}
