//! Counts the memory that each thread holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// The system allocator, with a count per thread.
///
/// Install it as the global allocator: without it, the memory of a query on an embedded dataset
/// has no bound.
#[derive(Debug)]
pub struct MeteredAllocator;

/// Bytes allocated minus bytes freed on this thread. Only differences mean anything.
#[inline]
pub fn held() -> isize {
    HELD.get()
}

#[inline]
fn count(allocated: usize, freed: usize) {
    HELD.set(HELD.get().wrapping_add_unsigned(allocated).wrapping_sub_unsigned(freed));
}

// SAFETY: every method passes its arguments to `System` unchanged. The counter is const-initialised
// and has no destructor, so using it neither allocates nor panics.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for MeteredAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size, layout.size());
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(0, layout.size());
        unsafe { System.dealloc(pointer, layout) }
    }
}
