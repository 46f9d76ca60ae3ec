//! Errors, and how a host function's error or panic gets past the guest to its caller.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_uint};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::{error, fmt, panic};

use crate::{GuestPtr, sys};

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Declares an enum whose variants stand for constants of lfi.h.
macro_rules! c_enum {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $constant:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            fn from_c(value: c_uint) -> Self {
                match value {
                    $(sys::$constant => Self::$variant,)*
                    _ => unreachable!("lfi.h has no {} {value}", stringify!($name)),
                }
            }
        }
    };
}
pub(crate) use c_enum;

c_enum! {
    /// What went wrong.
    ErrorKind {
        /// A bad argument, or a call out of order.
        Usage = LFI_ERROR_USAGE,
        /// The host ran out of something, or lacks a feature.
        Host = LFI_ERROR_HOST,
        /// No such program, directory, export or import.
        NotFound = LFI_ERROR_NOT_FOUND,
        /// The program cannot be read, or failed verification.
        Rejected = LFI_ERROR_REJECTED,
        /// The guest faulted, or a signal ended it.
        Trap = LFI_ERROR_TRAP,
        /// The guest passed its time limit.
        Timeout = LFI_ERROR_TIMEOUT,
        /// An [`InterruptHandle`](crate::InterruptHandle) stopped the guest.
        Interrupted = LFI_ERROR_INTERRUPTED,
        /// A library called `exit`.
        Exited = LFI_ERROR_EXITED,
        /// Made by [`Error::new`].
        Custom = LFI_ERROR_CUSTOM,
        /// An earlier call failed, and the sandbox needs a reset.
        Stopped = LFI_ERROR_STOPPED,
        /// Another thread is using the sandbox, which the borrow rules prevent.
        Busy = LFI_ERROR_BUSY,
        /// The range is not accessible guest memory, or the string is too long.
        Pointer = LFI_ERROR_POINTER,
        /// The guest has no memory, or no callback, left.
        Full = LFI_ERROR_FULL,
    }
}

c_enum! {
    /// How a guest trapped.
    Trap {
        /// A bad load or store.
        Memory = LFI_TRAP_MEMORY,
        /// Of the guest's stack, or of nested calls.
        StackOverflow = LFI_TRAP_STACK_OVERFLOW,
        /// To what is not code, or to a callback that is not in use.
        Jump = LFI_TRAP_JUMP,
        /// An illegal instruction, or one that is meant to trap.
        Instruction = LFI_TRAP_INSTRUCTION,
        /// Such as a division by zero on x86-64.
        Arithmetic = LFI_TRAP_ARITHMETIC,
        /// The guest called `abort`.
        Abort = LFI_TRAP_ABORT,
        /// Any other signal that the guest raised.
        Signal = LFI_TRAP_SIGNAL,
    }
}

/// Why something failed. It displays as the cause, without the backtrace.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    trap: Option<Trap>,
    exit_status: i32,
    signal: i32,
    address: u32,
    backtrace: String,
    custom: Option<Box<dyn error::Error + Send + Sync>>,
}

impl Error {
    /// For a host function to return, from a string or any error.
    pub fn new(cause: impl Into<Box<dyn error::Error + Send + Sync>>) -> Self {
        let cause = cause.into();
        let mut error = Self::of_kind(ErrorKind::Custom, cause.to_string());
        error.0.custom = Some(cause);
        error
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            trap: None,
            exit_status: 0,
            signal: 0,
            address: 0,
            backtrace: String::new(),
            custom: None,
        }))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// For [`ErrorKind::Trap`], which trap.
    pub fn trap(&self) -> Option<Trap> {
        self.0.trap
    }

    /// For [`ErrorKind::Exited`], the status.
    pub fn exit_status(&self) -> Option<i32> {
        (self.0.kind == ErrorKind::Exited).then_some(self.0.exit_status)
    }

    /// For a trap, the signal that would have ended a Linux process.
    pub fn signal(&self) -> Option<i32> {
        self.0.trap.map(|_| self.0.signal)
    }

    /// For a trap, the address that faulted. It is null for a trap that has none.
    pub fn address(&self) -> Option<GuestPtr> {
        let address = GuestPtr::from_bits(self.0.address.into());
        self.0.trap.map(|_| address)
    }

    /// If a guest was stopped, one line for each of its frames. Otherwise empty.
    pub fn backtrace(&self) -> &str {
        &self.0.backtrace
    }

    /// What was given to [`Error::new`], if it has this type.
    pub fn downcast_ref<E: error::Error + 'static>(&self) -> Option<&E> {
        self.0.custom.as_ref()?.downcast_ref()
    }

    /// Takes over an error of liblfi's. If a host function caused it, gives that function's own
    /// error instead, or resumes its panic.
    #[cold]
    unsafe fn from_c(raw: *mut sys::lfi_error) -> Self {
        // SAFETY: the caller owns the error, and its strings are copied before it is freed.
        let details = unsafe {
            let copy = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
            let trap = sys::lfi_error_trap(raw);
            let details = Details {
                kind: ErrorKind::from_c(sys::lfi_error_get_kind(raw)),
                message: copy(sys::lfi_error_message(raw)),
                trap: (trap != sys::LFI_TRAP_NONE).then(|| Trap::from_c(trap)),
                exit_status: sys::lfi_error_exit_status(raw),
                signal: sys::lfi_error_signal(raw),
                address: sys::lfi_error_address(raw),
                backtrace: copy(sys::lfi_error_backtrace(raw)),
                custom: None,
            };
            sys::lfi_error_free(raw);
            details
        };
        match IN_FLIGHT.with(|failure| failure.take()) {
            Some(Failure::Panic(payload)) => panic::resume_unwind(payload),
            Some(Failure::Error(mut error)) if details.kind == ErrorKind::Custom => {
                if error.0.backtrace.is_empty() {
                    error.0.backtrace = details.backtrace;
                }
                error
            }
            _ => Self(Box::new(details)),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.message.fmt(f)
    }
}

/// What `unwrap` and `main` print, so it is for people to read.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())?;
        let mut frames = self.backtrace().lines();
        frames.try_for_each(|frame| write!(f, "\n{frame}"))
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        self.0.custom.as_ref()?.source()
    }
}

/// How a host function failed.
pub(crate) enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

thread_local! {
    /// Set only while liblfi returns from a failed host function to the call that led to it. It
    /// has no destructor, so that calls work in other thread-local destructors.
    static IN_FLIGHT: ManuallyDrop<Cell<Option<Failure>>> =
        const { ManuallyDrop::new(Cell::new(None)) };
}

impl Failure {
    /// The error with which to stop the guest.
    #[cold]
    pub(crate) fn into_c(self) -> sys::Status {
        let message = match &self {
            Self::Error(error) => CString::new(&*error.0.message).unwrap_or_default(),
            Self::Panic(_) => c"a host function panicked".into(),
        };
        IN_FLIGHT.with(|failure| failure.set(Some(self)));
        // SAFETY: it copies the string.
        unsafe { sys::lfi_error_new(message.as_ptr()) }
    }
}

/// # Safety
/// `status` is what a function of liblfi has just returned.
#[inline]
pub(crate) unsafe fn check(status: sys::Status) -> Result<()> {
    if status.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    Err(unsafe { Error::from_c(status) })
}

/// Calls a function of liblfi that has an output argument.
///
/// # Safety
/// `call` returns that function's status, and the function sets the argument if it succeeds.
#[inline]
pub(crate) unsafe fn obtain<T>(call: impl FnOnce(*mut T) -> sys::Status) -> Result<T> {
    let mut result = MaybeUninit::uninit();
    // SAFETY: the caller's promise.
    unsafe {
        check(call(result.as_mut_ptr()))?;
        Ok(result.assume_init())
    }
}
