//! Modules, and their exports.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use crate::callbacks::Inherited;
use crate::error::{check, obtain};
use crate::strings::to_c;
use crate::value::signature;
use crate::{
    DynamicFunction, Engine, Function, GuestPtr, Imports, Parameters, Result, Return, sys,
};

/// A program or a library, verified once. Each of its sandboxes holds a `T` for the host.
pub struct Module<T = ()> {
    pub(crate) raw: *mut sys::lfi_module,
    pub(crate) closures: Arc<Inherited>,
    data: PhantomData<fn(T) -> T>,
}

// SAFETY: any number of threads may use a module at once, and it holds no `T`.
unsafe impl<T> Send for Module<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Module<T> {}

impl<T> Module<T> {
    /// Copies a file and verifies the copy.
    pub fn from_file(engine: &Engine, path: impl AsRef<Path>) -> Result<Self> {
        let path = to_c(path.as_ref())?;
        // SAFETY: the engine and the string are live.
        unsafe { obtain(|result| sys::lfi_module_from_file(engine.raw, path.as_ptr(), result)) }
            .map(Self::own)
    }

    /// Copies the bytes of a file and verifies the copy.
    pub fn from_bytes(engine: &Engine, bytes: &[u8]) -> Result<Self> {
        let (start, size) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the engine and the bytes are live.
        unsafe { obtain(|result| sys::lfi_module_from_bytes(engine.raw, start, size, result)) }
            .map(Self::own)
    }

    fn own(raw: *mut sys::lfi_module) -> Self {
        Self {
            raw,
            closures: Arc::default(),
            data: PhantomData,
        }
    }

    /// Gives a library its imports: once, before its first sandbox. The error names those that are
    /// missing. Functions that it does not import are ignored.
    pub fn link(mut self, imports: &Imports<T>) -> Result<Self> {
        let mut strings = Vec::new();
        let mut table = Vec::new();
        for (name, function) in &imports.functions {
            let (name, signature) = (to_c(name)?, to_c(&function.signature)?);
            table.push(sys::lfi_import {
                name: name.as_ptr(),
                signature: signature.as_ptr(),
                function: function.entry,
                data: function.closure.as_data(),
            });
            strings.push((name, signature));
        }
        // SAFETY: it succeeds only once, and each sandbox that can call the closures keeps them.
        unsafe { check(sys::lfi_module_link(self.raw, table.as_ptr(), table.len())) }?;
        let functions = imports.functions.values();
        self.closures = Arc::new(Inherited {
            imports: functions.map(|function| function.closure.clone()).collect(),
            callbacks: Vec::new(),
        });
        Ok(self)
    }

    /// Looks up an exported function. Wrong types give wrong values, but cannot harm the host.
    pub fn function<P: Parameters, R: Return>(&self, name: &str) -> Result<Function<P, R>> {
        self.dynamic_function(name, &signature::<P, R>())
            .map(Function::typed)
    }

    /// The same, with a signature such as `"i(pl)"`.
    pub fn dynamic_function(&self, name: &str, signature: &str) -> Result<DynamicFunction> {
        let (name, signature) = (to_c(name)?, to_c(signature)?);
        let (name, signature) = (name.as_ptr(), signature.as_ptr());
        // SAFETY: the module and the strings are live.
        unsafe { obtain(|result| sys::lfi_module_function(self.raw, name, signature, result)) }
            .map(DynamicFunction)
    }

    /// The address of an export, which is the same in every sandbox. A stores-only guest itself
    /// needs it as [`Guest::pointer`](crate::Guest::pointer) gives it.
    pub fn address(&self, name: &str) -> Result<GuestPtr> {
        let name = to_c(name)?;
        // SAFETY: the module and the string are live.
        unsafe { obtain(|result| sys::lfi_module_address(self.raw, name.as_ptr(), result)) }
    }
}

impl<T> Drop for Module<T> {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { sys::lfi_module_free(self.raw) }
    }
}

impl<T> fmt::Debug for Module<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Module").field(&self.raw).finish()
    }
}
