//! Running out of memory: the command says so and exits, where Rust would abort with a backtrace.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    io::{self, Write},
    process,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;
/// Python links this too, and its process is not the command's to end.
static IS_COMMAND: AtomicBool = AtomicBool::new(false);

/// From now on, an allocation that fails ends the process.
pub fn install() {
    IS_COMMAND.store(true, Relaxed);
}

struct Reporting;

// SAFETY: every call is the system's own, with the caller's arguments.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() && IS_COMMAND.load(Relaxed) {
        // Nothing here may allocate.
        let _ =
            io::stderr().write_all(b"error: out of memory; use fewer rows or columns, or a smaller model\n");
        process::exit(1);
    }
    block
}
