//! The engine.

use crate::error::{check, obtain};
use crate::{Result, sys};

/// Owns the address space that sandboxes live in. What is made from it may outlive it.
#[derive(Debug)]
pub struct Engine {
    pub(crate) raw: *mut sys::lfi_engine,
}

// SAFETY: any number of threads may use an engine at once.
unsafe impl Send for Engine {}
// SAFETY: as above.
unsafe impl Sync for Engine {}

impl Engine {
    /// Fails on an ARM64 machine with Cortex-A53 erratum 843419, which could let a guest out.
    pub fn new() -> Result<Self> {
        // SAFETY: it has no other argument.
        let raw = unsafe { obtain(|result| sys::lfi_engine_new(result)) }?;
        Ok(Self { raw })
    }

    /// From now on the engine also loads, and its guests can `execve`, programs that were built with
    /// `-flfi-sandbox=stores`. Such a guest can read all of this process, other sandboxes included.
    pub fn allow_stores_only(&self) {
        // SAFETY: the engine is live.
        unsafe { sys::lfi_engine_allow_stores_only(self.raw) }
    }

    /// For a host that runs each program once. Programs that it loads from now on start sooner in their
    /// first sandbox. A second may have to verify the program again, and needs a new descriptor.
    pub fn defer_sharing(&self) {
        // SAFETY: the engine is live.
        unsafe { sys::lfi_engine_defer_sharing(self.raw) }
    }

    /// Gives the next sandbox the slot at address zero, for a debugger or a profiler. Attach a
    /// debugger only for a guest that you would run natively.
    pub fn reserve_slot_zero(&self) -> Result<()> {
        // SAFETY: the engine is live.
        unsafe { check(sys::lfi_engine_reserve_slot_zero(self.raw)) }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { sys::lfi_engine_free(self.raw) }
    }
}
