//! Runs untrusted programs and libraries, built by `lfi-clang`, in sandboxes inside this process.
//! docs/rust.md is the guide.
//!
//! ```no_run
//! use lfi::{Engine, Module, Sandbox};
//!
//! let module = Module::from_file(&Engine::new()?, "add.lfi")?;
//! let add = module.function::<(i32, i32), i32>("add")?;
//! let mut sandbox = Sandbox::new(&module, ())?;
//! assert_eq!(add.call(&mut sandbox, (2, 3))?, 5);
//! # Ok::<(), lfi::Error>(())
//! ```

mod callbacks;
#[cfg(doctest)]
mod doctests;
mod engine;
mod error;
mod function;
mod guest;
mod host_function;
mod interrupt;
mod memory;
mod module;
mod sandbox;
mod settings;
mod strings;
mod sys;
mod trace;
mod value;

pub use engine::Engine;
pub use error::{Error, ErrorKind, Result, Trap};
pub use function::{DynamicFunction, Function};
pub use guest::Guest;
pub use host_function::{HostFunction, HostResult, Imports};
pub use interrupt::{InterruptHandle, Recipient};
pub use module::Module;
pub use sandbox::{Sandbox, Snapshot};
pub use settings::{Access, NetworkAccess, Refusal, Stream};
pub use trace::{Call, Event, EventKind};
pub use value::{GuestPtr, MAX_ARGUMENTS, Parameters, Return, Scalar, Value};
