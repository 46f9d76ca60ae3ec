//! Callbacks, and how long each closure lives: for as long as any guest could call it.

use std::ffi::c_void;
use std::sync::Arc;

use crate::error::{check, obtain};
use crate::host_function::{CALLBACK, Closure, Erased};
use crate::strings::to_c;
use crate::{Guest, GuestPtr, HostFunction, HostResult, Parameters, Result, Value, sys};

/// Not a map: a hostile library can give two callbacks one address. Freeing it frees both.
type List = Vec<(GuestPtr, Closure)>;

/// The closures that a sandbox gets from its module or snapshot, and has again after a reset.
#[derive(Default)]
pub(crate) struct Inherited {
    pub(crate) imports: Arc<[Closure]>,
    pub(crate) callbacks: List,
}

/// All the closures of one sandbox.
pub(crate) struct Callbacks {
    inherited: Arc<Inherited>,
    /// Those in use, once they differ from the inherited ones.
    changed: Option<List>,
    /// The host addresses of those in progress. A panic leaves too many, until a reset.
    running: Vec<usize>,
    /// Those that were freed while they were in progress.
    freed: Vec<Closure>,
}

impl Callbacks {
    #[inline]
    pub(crate) fn new(inherited: Arc<Inherited>) -> Self {
        Self {
            inherited,
            changed: None,
            running: Vec::new(),
            freed: Vec::new(),
        }
    }

    fn in_use(&mut self) -> &mut List {
        let inherited = || self.inherited.callbacks.clone();
        self.changed.get_or_insert_with(inherited)
    }

    pub(crate) fn for_snapshot(&mut self) -> Arc<Inherited> {
        Arc::new(Inherited {
            imports: self.inherited.imports.clone(),
            callbacks: self.in_use().clone(),
        })
    }

    /// Gives back the closures that are no longer needed, for the caller to drop.
    #[inline]
    pub(crate) fn reset(&mut self) -> (Option<List>, Vec<Closure>) {
        self.running.clear();
        (self.changed.take(), std::mem::take(&mut self.freed))
    }

    #[inline]
    pub(crate) fn enter(&mut self, closure: *mut c_void) {
        self.running.push(closure.addr());
    }

    #[inline]
    pub(crate) fn leave(&mut self) {
        self.running.pop();
        if !self.freed.is_empty() {
            self.drop_finished();
        }
    }

    fn free(&mut self, callback: GuestPtr) {
        let list = self.in_use();
        let freed = Vec::from_iter(list.extract_if(.., |(address, _)| *address == callback));
        self.freed.extend(freed.into_iter().map(|(_, it)| it));
        self.drop_finished();
    }

    #[cold]
    fn drop_finished(&mut self) {
        let is_running = |closure: &Closure| self.running.contains(&closure.as_data().addr());
        self.freed.retain(is_running);
    }
}

impl<T: 'static> Guest<T> {
    /// Makes a function pointer for the guest. It lasts until it is freed or the sandbox is reset.
    /// A snapshot records it, and sandboxes from that snapshot share the closure.
    pub fn new_callback<P: Parameters, R: HostResult>(
        &mut self,
        function: impl HostFunction<T, P, R>,
    ) -> Result<GuestPtr> {
        self.add_callback(Erased::typed::<CALLBACK, P, R>(function))
    }

    /// The same, with a signature as for a [`DynamicFunction`](crate::DynamicFunction).
    pub fn new_dynamic_callback(
        &mut self,
        signature: &str,
        function: impl Fn(&mut Guest<T>, &[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Result<GuestPtr> {
        self.add_callback(Erased::dynamic::<CALLBACK>(signature, function))
    }

    fn add_callback(&mut self, function: Erased<T>) -> Result<GuestPtr> {
        let signature = to_c(&function.signature)?;
        let (entry, data) = (function.entry, function.closure.as_data());
        // SAFETY: the entry matches the closure and this `T`, and the state keeps the closure.
        let callback = unsafe {
            obtain(|result| {
                sys::lfi_sandbox_new_callback(self.raw(), signature.as_ptr(), entry, data, result)
            })
        }?;
        let callbacks = &mut self.state().callbacks;
        callbacks.in_use().push((callback, function.closure));
        Ok(callback)
    }

    /// From now on, calling it is a trap, until a new callback takes its address. A callback may
    /// free itself.
    pub fn free_callback(&mut self, callback: GuestPtr) -> Result<()> {
        // SAFETY: liblfi checks the address.
        unsafe { check(sys::lfi_sandbox_free_callback(self.raw(), callback)) }?;
        self.state().callbacks.free(callback);
        Ok(())
    }
}
