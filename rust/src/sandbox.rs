//! The life of a sandbox: making, running, recording, resetting and freeing it.

use std::ffi::OsStr;
use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, take};
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::Arc;

use crate::callbacks::{Callbacks, Inherited};
use crate::error::{check, obtain};
use crate::guest::State;
use crate::strings::{self, CList};
use crate::{ErrorKind, Guest, Module, Result, sys};

/// One instance of a module, with its own memory, descriptors and grants, and a `T` of the host's.
/// Most of its methods are those of [`Guest`].
pub struct Sandbox<T = ()> {
    raw: *mut sys::lfi_sandbox,
    state: PhantomData<(State<T>, *mut T)>,
}

// SAFETY: any thread may use a sandbox, and all of its state but the `T` is `Send`.
unsafe impl<T: Send> Send for Sandbox<T> {}

impl<T> Sandbox<T> {
    /// It has no streams and no files. Set it up. Then run it if it is a program, or call it if it
    /// is a library.
    pub fn new(module: &Module<T>, data: T) -> Result<Self> {
        // SAFETY: the module is live.
        let raw = unsafe { obtain(|result| sys::lfi_sandbox_new(module.raw, result)) }?;
        Ok(Self::own(raw, &module.closures, data))
    }

    /// It shares the snapshot's pages until it writes to them.
    pub fn from_snapshot(snapshot: &Snapshot<T>, data: T) -> Result<Self> {
        // SAFETY: the snapshot is live.
        let raw = unsafe { obtain(|result| sys::lfi_sandbox_from_snapshot(snapshot.raw, result)) }?;
        Ok(Self::own(raw, &snapshot.closures, data))
    }

    fn own(raw: *mut sys::lfi_sandbox, closures: &Arc<Inherited>, data: T) -> Self {
        let state = Box::new(State {
            data,
            callbacks: Callbacks::new(closures.clone()),
            lent: Vec::new(),
            interrupt: None,
            has_stale_tracer: false,
        });
        // SAFETY: the sandbox is new. `free` takes the box back.
        unsafe { sys::lfi_sandbox_set_data(raw, Box::into_raw(state).cast()) };
        Self {
            raw,
            state: PhantomData,
        }
    }

    /// Runs a program until its first process exits, and gives that one's exit status. Then lets go
    /// of the streams. `environment` holds `NAME=VALUE` strings. The program runs on this thread,
    /// and on more if it needs them. All its threads and processes have ended when this returns.
    pub fn run<S: AsRef<OsStr>>(&mut self, arguments: &[S], environment: &[S]) -> Result<i32> {
        if self.state().has_stale_tracer {
            // SAFETY: no run is in progress.
            unsafe { check(sys::lfi_sandbox_trace(self.raw, None, ptr::null_mut())) }?;
            self.state().has_stale_tracer = false;
        }
        self.run_as_set(arguments, environment)
    }

    pub(crate) fn run_as_set<S: AsRef<OsStr>>(
        &mut self,
        arguments: &[S],
        environment: &[S],
    ) -> Result<i32> {
        let (arguments, environment) = (CList::new(arguments)?, CList::new(environment)?);
        let (arguments, environment) = (arguments.as_ptr(), environment.as_ptr());
        // SAFETY: the lists are live, and nothing is borrowed.
        let outcome = unsafe {
            obtain(|status| sys::lfi_sandbox_run(self.raw, arguments, environment, status))
        };
        // After other errors the guest may yet run.
        if let Ok(_) | Err(ErrorKind::Trap | ErrorKind::Timeout | ErrorKind::Interrupted) =
            outcome.as_ref().map_err(|error| error.kind())
        {
            self.state().lent.clear();
        }
        outcome
    }

    /// Runs a library's constructors, with lists as for [`run`](Self::run). The first call or
    /// allocation does this, with empty lists, if you have not.
    pub fn start<S: AsRef<OsStr>>(&mut self, arguments: &[S], environment: &[S]) -> Result<()> {
        let (arguments, environment) = (CList::new(arguments)?, CList::new(environment)?);
        let (arguments, environment) = (arguments.as_ptr(), environment.as_ptr());
        // SAFETY: the lists are live, and nothing is borrowed.
        unsafe { check(sys::lfi_sandbox_start(self.raw, arguments, environment)) }
    }

    /// Records the memory, callbacks, limits, grants, addresses and working directory, but not the
    /// streams or the data. It starts a library first, if need be. The sandbox must not be stopped
    /// or have a file open, and a program must not have run.
    pub fn snapshot(&mut self) -> Result<Snapshot<T>> {
        // SAFETY: nothing is borrowed, and the snapshot keeps the closures that it records.
        let raw = unsafe { obtain(|result| sys::lfi_snapshot_new(self.raw, result)) }?;
        Ok(Snapshot {
            raw,
            closures: self.state().callbacks.for_snapshot(),
            data: PhantomData,
        })
    }

    /// Makes the guest as it was when the sandbox was made, and drops the streams and callbacks
    /// that it has been given since. Limits, grants and the host's data stay.
    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: nothing is borrowed, and no call is in progress.
        unsafe { check(sys::lfi_sandbox_reset(self.raw)) }?;
        let state = self.state();
        // A destructor may panic, so none runs until the state agrees with liblfi's.
        drop((take(&mut state.lent), state.callbacks.reset()));
        Ok(())
    }

    /// Before a run, gives the sandbox a copy of its text that perf will look up in
    /// `/tmp/perf-PID.map`, and makes the lines for that file.
    pub fn perf_map(&mut self) -> Result<String> {
        // SAFETY: nothing is borrowed, and the string is the caller's to free.
        let lines = unsafe {
            strings::take(obtain(|result| {
                sys::lfi_sandbox_perf_map(self.raw, result)
            })?)
        };
        Ok(lines.to_string_lossy().into_owned())
    }

    /// Frees the sandbox, and gives back the host's data.
    pub fn into_data(self) -> T {
        // SAFETY: it is neither used nor dropped afterwards.
        unsafe { ManuallyDrop::new(self).free() }.data
    }

    /// The state outlives the sandbox, which points into it.
    ///
    /// # Safety
    /// This is the last use of `self`.
    unsafe fn free(&mut self) -> Box<State<T>> {
        // SAFETY: `own` made the box. No call is in progress, and no handle can reach the sandbox.
        unsafe {
            let state = Box::from_raw(sys::lfi_sandbox_data(self.raw).cast::<State<T>>());
            if let Some(handle) = &state.interrupt {
                handle.detach();
            }
            sys::lfi_sandbox_free(self.raw);
            state
        }
    }
}

impl<T> Drop for Sandbox<T> {
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        drop(unsafe { self.free() });
    }
}

impl<T> Deref for Sandbox<T> {
    type Target = Guest<T>;

    #[inline]
    fn deref(&self) -> &Guest<T> {
        // SAFETY: the sandbox is live, and the `Guest` is borrowed just as its owner is.
        unsafe { &*Guest::from_raw(self.raw) }
    }
}

impl<T> DerefMut for Sandbox<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Guest<T> {
        // SAFETY: as for `deref`.
        unsafe { &mut *Guest::from_raw(self.raw) }
    }
}

impl<T> fmt::Debug for Sandbox<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Sandbox").field(&self.raw).finish()
    }
}

/// A sandbox's state, from which others start. [`Sandbox::snapshot`] makes one.
pub struct Snapshot<T = ()> {
    raw: *mut sys::lfi_snapshot,
    closures: Arc<Inherited>,
    data: PhantomData<fn(T) -> T>,
}

// SAFETY: any number of threads may use a snapshot at once, and it holds no `T`.
unsafe impl<T> Send for Snapshot<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Snapshot<T> {}

impl<T> Drop for Snapshot<T> {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { sys::lfi_snapshot_free(self.raw) }
    }
}

impl<T> fmt::Debug for Snapshot<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.raw).finish()
    }
}
