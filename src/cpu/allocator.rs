//! Counts the memory that each thread holds, and gives back what none does.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::convert::Infallible;
use std::time::Duration;

use mimalloc::MiMalloc;

/// From this size on, blocks come from the system, which grows them in place and takes them back at
/// once.
const LARGE: usize = 1 << 20;

/// How often freed memory goes back to the system.
const RELEASE_INTERVAL: Duration = Duration::from_secs(5);

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// An allocator with a count per thread.
///
/// Install it as the global allocator: without it, the memory of parsing, validation and inference
/// has no bound.
#[derive(Debug)]
pub struct MeteredAllocator;

/// Bytes allocated minus bytes freed on this thread. Only differences mean anything.
#[inline]
pub fn held() -> isize {
    HELD.get()
}

/// Takes bytes off this thread's count, because they are reserved in another way.
pub fn discount(bytes: usize) {
    count(0, bytes);
}

/// Runs `work`, and gives the bytes that it left allocated, which are those of its result.
pub fn measured<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = held();
    let result = work();
    (result, usize::try_from(held() - before).unwrap_or(0))
}

/// Gives freed memory back to the system, for as long as it is polled. mimalloc does so by itself
/// only while it is allocating, so an idle server would stay at its peak.
pub async fn keep_releasing_memory() -> Infallible {
    unmap_large_blocks();
    loop {
        tokio::time::sleep(RELEASE_INTERVAL).await;
        mimalloc::collect(true);
    }
}

/// By default glibc comes to keep freed blocks of up to 32 MB, in each of its many arenas.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "it is a C function")]
fn unmap_large_blocks() {
    // SAFETY: it only sets a number, which glibc allows at any time.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE as libc::c_int) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn unmap_large_blocks() {}

#[inline]
fn count(allocated: usize, freed: usize) {
    HELD.with(|held| {
        held.set(held.get().wrapping_add_unsigned(allocated).wrapping_sub_unsigned(freed))
    });
}

// SAFETY: a block's size decides which allocator has it, and each block is passed only to that one,
// with its own layout. The counter is const-initialised and has no destructor, so using it neither
// allocates nor panics.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for MeteredAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { if layout.size() < LARGE { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe {
            if layout.size() < LARGE {
                MiMalloc.alloc_zeroed(layout)
            } else {
                System.alloc_zeroed(layout)
            }
        }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let was_small = layout.size() < LARGE;
        unsafe {
            if was_small == (new_size < LARGE) {
                count(new_size, layout.size());
                let owner: &dyn GlobalAlloc = if was_small { &MiMalloc } else { &System };
                return owner.realloc(pointer, layout, new_size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(pointer, layout.size().min(new_size));
                self.dealloc(pointer, layout);
            }
            moved
        }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(0, layout.size());
        unsafe {
            if layout.size() < LARGE {
                MiMalloc.dealloc(pointer, layout)
            } else {
                System.dealloc(pointer, layout)
            }
        }
    }
}
