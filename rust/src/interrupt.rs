//! Stopping a guest from another thread.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Guest, sys};

/// Stops a guest from any thread. It does not keep the sandbox alive.
#[derive(Clone, Debug)]
pub struct InterruptHandle(Arc<Mutex<Option<Target>>>);

#[derive(Debug)]
struct Target(*mut sys::lfi_sandbox);

// SAFETY: it is used only to interrupt, which any thread may do at any time.
unsafe impl Send for Target {}

impl InterruptHandle {
    /// Does not wait for the guest. The call or run in progress, or else the next, fails with
    /// [`Interrupted`](crate::ErrorKind::Interrupted), and only a reset undoes that. Does nothing
    /// once the sandbox has been dropped.
    pub fn interrupt(&self) {
        if let Some(Target(sandbox)) = *self.lock() {
            // SAFETY: the sandbox is not freed before `detach`, which waits for the lock.
            unsafe { sys::lfi_sandbox_interrupt(sandbox) }
        }
    }

    pub(crate) fn detach(&self) {
        *self.lock() = None;
    }

    fn lock(&self) -> MutexGuard<'_, Option<Target>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Guest<T> {
    /// A handle with which another thread can stop this guest.
    pub fn interrupt_handle(&mut self) -> InterruptHandle {
        let target = Target(self.raw());
        let new = || InterruptHandle(Arc::new(Mutex::new(Some(target))));
        self.state().interrupt.get_or_insert_with(new).clone()
    }
}
