//! Calls into a guest.

use std::marker::PhantomData;
use std::{array, fmt};

use crate::error::{check, obtain};
use crate::strings::to_c;
use crate::value::signature;
use crate::{Guest, GuestPtr, Parameters, Result, Return, Value, sys};

/// A guest's function that takes `P` and returns `R`. It serves for every sandbox of its module.
pub struct Function<P, R> {
    function: DynamicFunction,
    types: PhantomData<fn(P) -> R>,
}

impl<P: Parameters, R: Return> Function<P, R> {
    pub(crate) fn typed(function: DynamicFunction) -> Self {
        Self {
            function,
            types: PhantomData,
        }
    }

    /// For a function pointer that the guest gave. Calling a bad one is a trap.
    pub fn at(address: GuestPtr) -> Result<Self> {
        DynamicFunction::at(address, &signature::<P, R>()).map(Self::typed)
    }

    /// The guest's pointer to it.
    pub fn address(self) -> GuestPtr {
        self.function.address()
    }

    /// Calls it in a `&mut Sandbox`, or from a host function. If the guest is stopped part-way,
    /// later calls fail with [`Stopped`](crate::ErrorKind::Stopped) until a reset.
    ///
    /// # Panics
    /// If a host function that the guest calls does.
    #[inline]
    pub fn call<T>(self, guest: &mut Guest<T>, arguments: P) -> Result<R> {
        let result = self.function.call(guest, arguments.into_values().as_ref());
        result.map(|value| R::from_bits(value.bits))
    }
}

impl<P, R> Copy for Function<P, R> {}

impl<P, R> Clone for Function<P, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, R> fmt::Debug for Function<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let address = self.function.address();
        f.debug_tuple("Function").field(&address).finish()
    }
}

/// A guest's function whose signature is known only at run time.
///
/// A signature is a letter for the result, then one for each argument in parentheses: `"i(pl)"`.
/// `i` is an integer of up to 32 bits, `l` one of 64, `p` a pointer, `f` a float, `d` a double,
/// and `v` no result.
#[derive(Clone, Copy, Debug)]
pub struct DynamicFunction(pub(crate) sys::lfi_function);

impl DynamicFunction {
    /// As [`Function::at`].
    pub fn at(address: GuestPtr, signature: &str) -> Result<Self> {
        let signature = to_c(signature)?;
        // SAFETY: the string is live.
        unsafe { obtain(|result| sys::lfi_function_at(address, signature.as_ptr(), result)) }
            .map(Self)
    }

    /// The guest's pointer to it.
    pub fn address(self) -> GuestPtr {
        self.0.address
    }

    /// As [`Function::call`]. The wrong number of arguments is an error.
    #[inline]
    pub fn call<T>(self, guest: &mut Guest<T>, arguments: &[Value]) -> Result<Value> {
        let (sandbox, start, count) = (guest.raw(), arguments.as_ptr(), arguments.len());
        if count <= 4 && self.0.signature == count as u64 {
            let [a, b, c, d] = array::from_fn(|i| arguments.get(i).copied().unwrap_or_default());
            // SAFETY: `&mut` shows that no guest memory is borrowed.
            return unsafe {
                let outcome = sys::lfi_sandbox_call_short(a, b, c, d, sandbox, self.0.address);
                check(outcome.error).map(|()| outcome.result)
            };
        }
        let mut result = Value::default();
        // SAFETY: liblfi made the signature, and `&mut` shows that no guest memory is borrowed.
        unsafe {
            check(sys::lfi_sandbox_call_any(
                sandbox,
                self.0,
                start,
                count,
                &mut result,
            ))
        }?;
        Ok(result)
    }
}
