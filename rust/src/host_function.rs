//! Closures that a guest can call.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{fmt, ptr, slice};

use crate::error::Failure;
use crate::value::sealed::Bits;
use crate::value::{for_each_tuple, signature};
use crate::{Guest, MAX_ARGUMENTS, Parameters, Result, Return, Scalar, Value, sys};

/// What a host function can return: a [`Return`], or a [`Result`] of one. An error stops the
/// guest, and the call into the guest then returns that error.
pub trait HostResult {
    /// What the guest gets.
    type Output: Return;

    /// Itself, as a `Result`.
    fn into_result(self) -> Result<Self::Output>;
}

impl<R: Return> HostResult for R {
    type Output = R;

    #[inline]
    fn into_result(self) -> Result<R> {
        Ok(self)
    }
}

impl<R: Return> HostResult for Result<R> {
    type Output = R;

    #[inline]
    fn into_result(self) -> Self {
        self
    }
}

/// A closure that takes `&mut Guest<T>` and then up to 16 [`Scalar`]s, which the guest chose.
///
/// Sandboxes on many threads may share it, and a nested call may enter it again, so it is `Fn`,
/// `Send` and `Sync`. What changes belongs in [`Guest::data_mut`]. If it panics, the guest is
/// stopped, and the panic goes on from the call into the guest.
#[diagnostic::on_unimplemented(
    message = "this is not a host function for a sandbox that holds `{T}`",
    note = "it takes `&mut Guest<{T}>` and then up to 16 scalars, each with its type written out"
)]
pub trait HostFunction<T, P, R>: Send + Sync + 'static {
    /// Calls it with its arguments in a tuple.
    fn call(&self, guest: &mut Guest<T>, arguments: P) -> R;
}

macro_rules! closure {
    ($($type:ident $index:tt)*) => {
        impl<T, R, Body, $($type: Scalar),*> HostFunction<T, ($($type,)*), R> for Body
        where
            Body: Fn(&mut Guest<T>, $($type),*) -> R + Send + Sync + 'static,
        {
            #[inline]
            #[allow(unused_variables, reason = "for the empty tuple")]
            fn call(&self, guest: &mut Guest<T>, arguments: ($($type,)*)) -> R {
                self(guest, $(arguments.$index),*)
            }
        }
    };
}

for_each_tuple!(closure);

/// Keeps a closure alive, whatever its type.
#[derive(Clone)]
pub(crate) struct Closure(Arc<dyn Send + Sync>);

impl Closure {
    pub(crate) fn as_data(&self) -> *mut c_void {
        Arc::as_ptr(&self.0).cast_mut().cast()
    }
}

/// A host function as liblfi takes it. It may be given only to sandboxes that hold a `T`.
pub(crate) struct Erased<T> {
    pub(crate) signature: String,
    pub(crate) entry: sys::lfi_host_function,
    pub(crate) closure: Closure,
    data: PhantomData<fn(T) -> T>,
}

// The values of `IS_CALLBACK`. A callback can be freed while it runs, so it must say when it does.
const IMPORT: bool = false;
pub(crate) const CALLBACK: bool = true;

impl<T: 'static> Erased<T> {
    pub(crate) fn typed<const IS_CALLBACK: bool, P: Parameters, R: HostResult>(
        function: impl HostFunction<T, P, R>,
    ) -> Self {
        Self::new::<IS_CALLBACK, _>(signature::<P, R::Output>(), move |guest, arguments| {
            // SAFETY: there is a value for each letter of the signature.
            let arguments = P::from_values(unsafe { values(arguments, P::LETTERS.len()) });
            let bits = function.call(guest, arguments).into_result()?.into_bits();
            Ok(Value { bits })
        })
    }

    pub(crate) fn dynamic<const IS_CALLBACK: bool>(
        signature: &str,
        function: impl Fn(&mut Guest<T>, &[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let count = signature.len().saturating_sub("v()".len());
        Self::new::<IS_CALLBACK, _>(signature.into(), move |guest, arguments| {
            // A copy, since nothing promises that a nested call leaves liblfi's array alone.
            let copy = &mut [Value::default(); MAX_ARGUMENTS][..count];
            // SAFETY: liblfi accepted the signature, so the rest of it is a letter for each value.
            copy.copy_from_slice(unsafe { values(arguments, count) });
            function(guest, copy)
        })
    }

    fn new<const IS_CALLBACK: bool, F>(signature: String, body: F) -> Self
    where
        F: Fn(&mut Guest<T>, *const Value) -> Result<Value> + Send + Sync + 'static,
    {
        Self {
            signature,
            entry: enter::<IS_CALLBACK, T, F>,
            closure: Closure(Arc::new(body)),
            data: PhantomData,
        }
    }
}

/// # Safety
/// There are `count` values at `start`, which may be anything if there are none.
#[inline]
unsafe fn values<'a>(start: *const Value, count: usize) -> &'a [Value] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start, count) }
}

/// What liblfi calls. No panic leaves it.
unsafe extern "C" fn enter<const IS_CALLBACK: bool, T, F>(
    sandbox: *mut sys::lfi_sandbox,
    arguments: *const Value,
    result: *mut Value,
    closure: *mut c_void,
) -> sys::Status
where
    F: Fn(&mut Guest<T>, *const Value) -> Result<Value>,
{
    // SAFETY: the call in progress has given up its `&mut Guest<T>` until it returns.
    let guest = unsafe { &mut *Guest::<T>::from_raw(sandbox) };
    // The caller sees the panic before it can see anything that the panic left half done.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if IS_CALLBACK {
            guest.state().callbacks.enter(closure);
        }
        // SAFETY: it is the `F` that came with this entry, and the sandbox's state keeps it alive.
        let outcome = unsafe { &*closure.cast::<F>() }(guest, arguments);
        if IS_CALLBACK {
            guest.state().callbacks.leave();
        }
        outcome
    }));
    match outcome {
        Ok(Ok(value)) => {
            // SAFETY: liblfi gives a place for the result.
            unsafe { result.write(value) };
            ptr::null_mut()
        }
        Ok(Err(error)) => Failure::Error(error).into_c(),
        Err(payload) => Failure::Panic(payload).into_c(),
    }
}

/// Host functions by name, for [`Module::link`](crate::Module::link). Many modules can share them.
pub struct Imports<T = ()> {
    pub(crate) functions: BTreeMap<String, Erased<T>>,
}

impl<T: 'static> Imports<T> {
    /// An empty set.
    pub fn new() -> Self {
        Self {
            functions: BTreeMap::new(),
        }
    }

    /// Adds a function, or replaces the one of that name. Its types are its signature.
    pub fn define<P: Parameters, R: HostResult>(
        &mut self,
        name: &str,
        function: impl HostFunction<T, P, R>,
    ) -> &mut Self {
        let function = Erased::typed::<IMPORT, P, R>(function);
        self.functions.insert(name.into(), function);
        self
    }

    /// The same, with a signature as for a [`DynamicFunction`](crate::DynamicFunction).
    pub fn define_dynamic(
        &mut self,
        name: &str,
        signature: &str,
        function: impl Fn(&mut Guest<T>, &[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> &mut Self {
        let function = Erased::dynamic::<IMPORT>(signature, function);
        self.functions.insert(name.into(), function);
        self
    }
}

impl<T: 'static> Default for Imports<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Imports<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let entries = self.functions.iter();
        let signatures = entries.map(|(name, function)| (name, &function.signature));
        f.debug_map().entries(signatures).finish()
    }
}
