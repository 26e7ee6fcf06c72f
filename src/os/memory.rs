//! Hands freed memory back to the system, which glibc does not do by itself after a burst.

use rayon::ThreadPool;

/// Releases what the pool's threads and the calling one have freed.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn release(pool: &ThreadPool) {
    /// `malloc_trim` releases the gaps in a thread's arena, but not its free end, which can be tens of MiB.
    /// A block beyond that end makes it a gap. The alternative, `mallopt`, would change the host's allocator too.
    fn block_beyond_the_end() -> Option<Vec<u8>> {
        /// Larger blocks may not come from the arena.
        const BLOCK: usize = 120 << 10;
        const REACH: usize = 48 << 20;
        let untouched = |_| {
            let mut block = Vec::new();
            block.try_reserve_exact(BLOCK).ok().map(|()| block)
        };
        std::hint::black_box((0..REACH / BLOCK).map_while(untouched).collect::<Vec<_>>()).pop()
    }
    let _blocks = (pool.broadcast(|_| block_beyond_the_end()), block_beyond_the_end());
    // SAFETY: takes no pointer, and may be called from any thread.
    unsafe { libc::malloc_trim(0) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release(_pool: &ThreadPool) {}
