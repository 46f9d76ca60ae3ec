//! Stopping or signalling a guest from another thread.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Error, ErrorKind, Guest, Result, sys};

/// Which of a program's processes get a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recipient {
    /// The one that the run began with.
    FirstProcess,
    /// The process group that a terminal would signal: at first, every process.
    Foreground,
}

/// Stops or signals a guest from any thread. It does not keep the sandbox alive. It takes a lock,
/// so it is not for signal handlers.
#[derive(Clone, Debug)]
pub struct InterruptHandle(Arc<Mutex<Option<Target>>>);

#[derive(Debug)]
struct Target(*mut sys::lfi_sandbox);

// SAFETY: it is used only to interrupt and to signal, which any thread may do at any time.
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

    /// Sends a program a signal from 1 to 64, and does not wait. One that is sent before the run
    /// arrives as it starts. A library gets none, and nor does a sandbox that has been dropped.
    pub fn signal(&self, recipient: Recipient, number: i32) -> Result<()> {
        if !(1..=64).contains(&number) {
            let message = format!("there is no signal {number}");
            return Err(Error::of_kind(ErrorKind::Usage, message));
        }
        let recipient = match recipient {
            Recipient::FirstProcess => sys::LFI_FIRST_PROCESS,
            Recipient::Foreground => sys::LFI_FOREGROUND,
        };
        if let Some(Target(sandbox)) = *self.lock() {
            // SAFETY: as for `interrupt`.
            unsafe { sys::lfi_sandbox_signal(sandbox, recipient, number) }
        }
        Ok(())
    }

    pub(crate) fn detach(&self) {
        *self.lock() = None;
    }

    fn lock(&self) -> MutexGuard<'_, Option<Target>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Guest<T> {
    /// A handle with which another thread can stop or signal this guest.
    pub fn interrupt_handle(&mut self) -> InterruptHandle {
        let target = Target(self.raw());
        let new = || InterruptHandle(Arc::new(Mutex::new(Some(target))));
        self.state().interrupt.get_or_insert_with(new).clone()
    }
}
