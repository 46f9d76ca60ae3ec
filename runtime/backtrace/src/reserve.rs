//! The allocator of all the Rust in liblfi.
//!
//! Rust ends the process when an allocation fails. So when the host's heap has run out, a block comes
//! from a reserve, which has room for all that one call into the verifier or the unwinder must have.
//! What can grow without bound uses `try_reserve`, and stops at the largest block.
//!
//! One thread has the reserve at a time, until it has freed its last block. No block outlasts its
//! call, so that is soon.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

const SIZE: usize = 2 << 20;
const ALIGNMENT: usize = 16;
/// Blocks have the sizes 16 << class, up to 512 KiB.
const CLASSES: usize = 16;

unsafe extern "C" {
    safe fn pthread_self() -> usize;
}

/// All zeros at first, so that it takes no room in the file.
pub struct Reserve {
    owner: AtomicUsize,
    state: UnsafeCell<State>,
    bytes: UnsafeCell<[u128; SIZE / ALIGNMENT]>,
}

struct State {
    carved: usize,
    live_blocks: usize,
    /// Each free block starts with the address of the next.
    free: [*mut u8; CLASSES],
}

const UNUSED: State = State {
    carved: 0,
    live_blocks: 0,
    free: [null_mut(); CLASSES],
};

// SAFETY: only the owner touches the cells.
unsafe impl Sync for Reserve {}

fn class_of(layout: Layout) -> usize {
    let units = layout.size().div_ceil(ALIGNMENT);
    units.next_power_of_two().trailing_zeros() as usize
}

impl Reserve {
    pub const fn new() -> Self {
        Self {
            owner: AtomicUsize::new(0),
            state: UnsafeCell::new(UNUSED),
            bytes: UnsafeCell::new([0; SIZE / ALIGNMENT]),
        }
    }

    fn with_state<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let (owner, thread) = (&self.owner, pthread_self());
        while owner
            .compare_exchange(0, thread, Ordering::Acquire, Ordering::Relaxed)
            .is_err_and(|found| found != thread)
        {
            std::thread::yield_now();
        }
        // SAFETY: this thread is the owner, and `change` does not allocate.
        let state = unsafe { &mut *self.state.get() };
        let result = change(state);
        if state.live_blocks == 0 {
            *state = UNUSED;
            owner.store(0, Ordering::Release);
        }
        result
    }

    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let class = Some(class_of(layout)).filter(|_| layout.align() <= ALIGNMENT)?;
        self.with_state(|state| {
            let free = state.free.get_mut(class)?;
            let mut block = *free;
            if block.is_null() {
                block = self.bytes.get().cast::<u8>().wrapping_add(state.carved);
                state.carved = Some(state.carved + (ALIGNMENT << class)).filter(|&n| n <= SIZE)?;
            } else {
                // SAFETY: `give_back` wrote this.
                *free = unsafe { block.cast::<*mut u8>().read() };
            }
            state.live_blocks += 1;
            Some(block)
        })
    }

    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.bytes.get().addr()) < SIZE
    }

    /// # Safety
    ///
    /// `take` gave this thread `block` for `layout`.
    unsafe fn give_back(&self, block: *mut u8, layout: Layout) {
        self.with_state(|state| {
            if let Some(free) = state.free.get_mut(class_of(layout)) {
                // SAFETY: the block is ours again, and is large and aligned enough.
                unsafe { block.cast::<*mut u8>().write(*free) };
                *free = block;
            }
            state.live_blocks -= 1;
        });
    }
}

// SAFETY: each block is the system's, or else a part of the reserve that no other block overlaps.
unsafe impl GlobalAlloc for Reserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() {
            self.take(layout).unwrap_or(block)
        } else {
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise, and the block goes back to where it came from.
        unsafe {
            if self.holds(block) {
                self.give_back(block, layout);
            } else {
                System.dealloc(block, layout);
            }
        }
    }
}
