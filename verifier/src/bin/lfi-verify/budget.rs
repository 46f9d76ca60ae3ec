//! The memory that all jobs share.

use std::sync::{Condvar, Mutex};

pub struct Budget {
    pub total: usize,
    free: Mutex<usize>,
    returned: Condvar,
}

/// Goes back to the budget when it is dropped.
pub struct Share<'a> {
    budget: &'a Budget,
    size: usize,
}

impl Budget {
    pub fn new(total: usize) -> Self {
        return_freed_blocks();
        Self {
            total,
            free: Mutex::new(total),
            returned: Condvar::new(),
        }
    }

    /// Waits until `size` bytes are free, unless they never can be. The caller must hold no other
    /// share, or two jobs could wait for each other.
    pub fn take(&self, size: usize) -> Option<Share<'_>> {
        if size > self.total {
            return None;
        }
        let free = self.free.lock().unwrap();
        *self.returned.wait_while(free, |free| *free < size).unwrap() -= size;
        Some(Share { budget: self, size })
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.budget.free.lock().unwrap() += self.size;
        self.budget.returned.notify_all();
    }
}

/// glibc would otherwise keep freed blocks of up to 32 MiB for each thread, outside any budget.
#[allow(unsafe_code)]
fn return_freed_blocks() {
    const LARGEST_KEPT: libc::c_int = 256 << 10;
    // SAFETY: this takes no pointer, and changes only where later blocks come from.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_KEPT) };
}
