//! The engine, and the check that liblfi has the process's signals in hand.

use std::ffi::{c_char, c_void};
use std::ptr;

use crate::error::{check, obtain};
use crate::{Error, ErrorKind, Result, sys};

/// Owns the address space that sandboxes live in. What is made from it may outlive it.
#[derive(Debug)]
pub struct Engine {
    pub(crate) raw: *mut sys::lfi_engine,
}

// SAFETY: any number of threads may use an engine at once.
unsafe impl Send for Engine {}
// SAFETY: as above.
unsafe impl Sync for Engine {}

/// A Rust shared library keeps liblfi's `sigaction` to itself. The rest of the process could then
/// install a handler that runs on a guest's stack.
fn replaces_sigaction() -> bool {
    unsafe extern "C" {
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
        fn sigaction(number: i32, action: *const c_void, previous: *mut c_void) -> i32;
    }
    // SAFETY: a null library is RTLD_DEFAULT, and the name is a string.
    let global = unsafe { dlsym(ptr::null_mut(), c"sigaction".as_ptr()) };
    // A static executable has no other.
    global.is_null() || global == sigaction as *mut c_void
}

impl Engine {
    /// Fails in a shared library, and on an ARM64 machine with Cortex-A53 erratum 843419. Either
    /// could let a guest out.
    pub fn new() -> Result<Self> {
        if !replaces_sigaction() {
            let message = "liblfi does not replace this process's sigaction: \
                           link the lfi crate into the executable, not into a shared library";
            return Err(Error::of_kind(ErrorKind::Host, message.into()));
        }
        // SAFETY: it has no other argument.
        let raw = unsafe { obtain(|result| sys::lfi_engine_new(result)) }?;
        Ok(Self { raw })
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
