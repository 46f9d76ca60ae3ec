//! The rows of the report.

use anyhow::Result;

use crate::measure::Batch;
use crate::on_lfi::Lfi;
use crate::on_wasmtime::Wasmtime;
use crate::runtime::Snapshot;
use crate::tenant::Job::{Handle, Work};
use crate::{c_host, calls, http, requests};

/// How a row is measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Wasmtime's allocator plays no part.
    Call,
    /// The same, with epochs in Wasmtime's code.
    Deadline,
    Request,
    /// A request that needs slow preparation each time.
    First,
    /// Requests on all cores.
    Rate,
}

type Prepare<S> = fn(&<S as Snapshot>::Engine) -> Result<Batch>;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    pub lfi: Prepare<Lfi>,
    pub wasmtime: Prepare<Wasmtime>,
}

macro_rules! row {
    ($name:literal, $title:literal, $kind:ident, $module:ident::$workload:ident($argument:expr)) => {
        Row {
            name: $name,
            title: $title,
            kind: Kind::$kind,
            lfi: |engine| $module::$workload::<Lfi>(engine, $argument),
            wasmtime: |engine| $module::$workload::<Wasmtime>(engine, $argument),
        }
    };
}

#[rustfmt::skip]
pub const MAIN: &[Row] = &[
    row!("call", "Call with two integers, from Rust", Call, calls::integers("calls")),
    Row {
        lfi: |_| c_host::call(),
        ..row!("call-c", "The same, LFI from C", Call, calls::integers("calls"))
    },
    row!("host", "Guest calls the host", Call, calls::to_host("calls")),
    row!("fresh", "Fresh instance, call, teardown: tiny", Request, requests::fresh(Work("tiny"))),
    row!("fresh-lua", "Fresh instance, call, teardown: Lua", Request, requests::fresh(Work("lua"))),
    row!("request-lua", "The same, and the call serves a request", Request, requests::fresh(Handle("lua"))),
    row!("rate", "Requests on all cores: tiny", Rate, requests::on_all_cores(Handle("tiny"))),
    row!("rate-lua", "Requests on all cores: Lua", Rate, requests::on_all_cores(Handle("lua"))),
    row!("http", "The same over HTTP: tiny", Rate, http::over_loopback(Handle("tiny"))),
    row!("http-lua", "The same over HTTP: Lua", Rate, http::over_loopback(Handle("lua"))),
];

#[rustfmt::skip]
pub const OTHER: &[Row] = &[
    row!("doubles", "Call with two doubles", Call, calls::doubles("calls")),
    row!("ten", "Call with ten integers", Call, calls::ten_arguments("calls")),
    row!("two", "Call two instances in turn", Call, calls::alternating("calls")),
    row!("printf", "Call a module with `printf` and libm", Call, calls::integers("calls-printf")),
    row!("printf-host", "That module calls the host", Call, calls::to_host("calls-printf")),
    row!("deadline", "Call with a deadline", Deadline, calls::with_deadline("calls")),
    row!("copy", "Copy 1 MiB in and out", Call, calls::copy_mebibyte("pages-1")),
    row!("reset", "Call and reset: tiny", Request, requests::reset(Work("tiny"))),
    row!("reset-lua", "Call and reset: Lua", Request, requests::reset(Handle("lua"))),
    row!("dirty-1", "Fresh instance that dirties 1 MiB", Request, requests::fresh(Work("pages-1"))),
    row!("dirty-32", "Fresh instance that dirties 32 MiB", Request, requests::fresh(Work("pages-32"))),
    row!("grow", "Fresh instance that allocates 1 MiB", Request, requests::fresh(Work("heap"))),
    row!("first", "A snapshot's first instance: tiny", First, requests::first(Work("tiny"))),
    row!("first-lua", "A snapshot's first instance: Lua", First, requests::first(Handle("lua"))),
    row!("many", "1,000 snapshots in turn: tiny", Request, requests::in_turn(Work("tiny"))),
    row!("many-lua", "1,000 snapshots in turn: Lua", Request, requests::in_turn(Handle("lua"))),
];
