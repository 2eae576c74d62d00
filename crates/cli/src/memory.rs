//! The allocator, which by default spends memory to make a short run quick.

/// A listing makes many small allocations on several threads, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// For a process that lives long and is mostly idle: what it frees goes back to the system at once.
pub(crate) fn keep_small() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // One byte in use would keep a whole huge page.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
