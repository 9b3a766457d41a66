//! Makes new code visible to instruction fetch, which Arm processors do not keep coherent with
//! stores. x86 processors do.
#![allow(unsafe_code)]

/// Called by the thread that has written `code`, before any thread runs it.
#[cfg(all(target_arch = "aarch64", target_os = "linux"))]
pub(super) fn publish(code: &[u8]) {
    use std::arch::asm;
    const DATA: u32 = 16;
    const INSTRUCTIONS: u32 = 0;
    let range = code.as_ptr_range();
    let cache_type: usize;
    // SAFETY: Linux lets processes read this register and maintain the lines of memory that they
    // can read. Neither changes any value in memory.
    unsafe {
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags));
        let lines = |field: u32| {
            let size = 4 << (cache_type >> field & 15);
            (range.start.expose_provenance() / size * size..range.end.addr()).step_by(size)
        };
        lines(DATA).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", options(nostack));
        lines(INSTRUCTIONS).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", options(nostack));
    }
}

/// Called by the thread that has written `code`, before any thread runs it.
#[cfg(all(target_arch = "aarch64", target_os = "macos"))]
pub(super) fn publish(code: &[u8]) {
    unsafe extern "C" {
        fn sys_icache_invalidate(start: *const u8, len: usize);
    }
    // SAFETY: The range is mapped, and the call changes no value in it.
    unsafe { sys_icache_invalidate(code.as_ptr(), code.len()) }
}

#[cfg(not(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"))))]
pub(super) fn publish(_code: &[u8]) {}

/// Called by each thread before it runs published code, to drop what it has fetched ahead.
pub(super) fn acquire() {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: A barrier changes no register and no memory.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags));
    }
}
