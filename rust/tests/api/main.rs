//! The crate as a host uses it. One executable, since linking costs more than the tests do.

#![forbid(unsafe_code)]

mod calls;
#[path = "../common/mod.rs"]
mod common;
mod host_functions;
mod lifetimes;
mod memory;
mod processes;
mod settings;

use std::fmt::Debug;

use lfi::{ErrorKind, Guest, Module, Parameters, Result, Return};

fn call<T, P: Parameters, R: Return>(
    module: &Module<T>,
    guest: &mut Guest<T>,
    name: &str,
    arguments: P,
) -> Result<R> {
    module.function(name).unwrap().call(guest, arguments)
}

#[track_caller]
fn kind(result: Result<impl Debug>) -> ErrorKind {
    result.unwrap_err().kind()
}
