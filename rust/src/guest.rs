//! A sandbox as its owner and its host functions both see it, and what Rust keeps beside it.
//!
//! The crate's safety rests on one rule: whatever can run the guest, or free what liblfi has lent,
//! takes `&mut Guest`. What liblfi lends borrows the `Guest`. During a call that `&mut` is with
//! liblfi, which passes it on to one host function at a time.
//!
//! A program's run may use more threads, but they end before it returns, and none of them reaches
//! the `State`: only a library has host functions, and a library has one thread.

use std::cell::UnsafeCell;
use std::marker::{PhantomData, PhantomPinned};
use std::os::fd::AsFd;
use std::{fmt, ptr};

use crate::callbacks::Callbacks;
use crate::{InterruptHandle, sys};

/// What can be done with a sandbox even while it is in a call. A [`Sandbox`](crate::Sandbox)
/// dereferences to this, and a host function is given one.
// A reference to it is the `lfi_sandbox` pointer. It has no size, so that it cannot be swapped or
// moved, and its markers tell the compiler that others may write there.
pub struct Guest<T = ()> {
    marker: PhantomData<(*mut T, PhantomPinned)>,
    opaque: UnsafeCell<[()]>,
}

/// What `lfi_sandbox_data` points to.
pub(crate) struct State<T> {
    pub(crate) data: T,
    pub(crate) callbacks: Callbacks,
    /// A guest can duplicate a descriptor, so one stays open even after its stream is set again.
    pub(crate) lent: Vec<Box<dyn AsFd + Send>>,
    pub(crate) interrupt: Option<InterruptHandle>,
    /// liblfi keeps a tracer after its run, and through a reset, when its data is gone.
    pub(crate) has_stale_tracer: bool,
}

impl<T> Guest<T> {
    #[inline]
    pub(crate) fn from_raw(sandbox: *mut sys::lfi_sandbox) -> *mut Self {
        ptr::slice_from_raw_parts_mut(sandbox.cast::<()>(), 0) as *mut Self
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut sys::lfi_sandbox {
        self.opaque.get().cast()
    }

    #[inline]
    fn state_pointer(&self) -> *mut State<T> {
        // SAFETY: the sandbox is live, and only this thread can reach it.
        let state = unsafe { sys::lfi_sandbox_data(self.raw()) };
        assert!(!state.is_null(), "the guest ran before it was set up");
        state.cast()
    }

    #[inline]
    pub(crate) fn state(&mut self) -> &mut State<T> {
        // SAFETY: the state lives as long as the sandbox, and is reached only through its `Guest`.
        unsafe { &mut *self.state_pointer() }
    }

    /// The host's own data for this sandbox.
    #[inline]
    pub fn data(&self) -> &T {
        // SAFETY: as for `state`.
        unsafe { &(*self.state_pointer()).data }
    }

    /// The same, to change.
    #[inline]
    pub fn data_mut(&mut self) -> &mut T {
        &mut self.state().data
    }
}

impl<T> fmt::Debug for Guest<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Guest").field(&self.raw()).finish()
    }
}
