//! lfi.h, in Rust. `agreement` has a C compiler hold each declaration to the header.

#![allow(non_camel_case_types)]

#[cfg(test)]
mod agreement;

use std::ffi::{c_char, c_int, c_uint, c_void};

pub use crate::value::{GuestPtr as lfi_ptr, Value as lfi_value};

// Only pointers to these exist.
pub enum lfi_error {}
pub enum lfi_engine {}
pub enum lfi_module {}
pub enum lfi_sandbox {}
pub enum lfi_snapshot {}

/// NULL, or an error that the receiver frees.
pub type Status = *mut lfi_error;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct lfi_function {
    pub address: lfi_ptr,
    pub signature: u64,
}

#[repr(C)]
pub struct lfi_outcome {
    pub result: lfi_value,
    pub error: Status,
}

pub type lfi_host_function =
    unsafe extern "C" fn(*mut lfi_sandbox, *const lfi_value, *mut lfi_value, *mut c_void) -> Status;

#[repr(C)]
pub struct lfi_import {
    pub name: *const c_char,
    pub signature: *const c_char,
    pub function: lfi_host_function,
    pub data: *mut c_void,
}

#[repr(C)]
pub struct lfi_event {
    pub kind: c_uint,
    pub process: c_int,
    pub thread: c_int,
    pub number: u64,
    pub name: *const c_char,
    pub arguments: [u64; 6],
    pub result: i64,
}

pub type lfi_tracer = unsafe extern "C" fn(*const lfi_event, *mut c_void);

macro_rules! constants {
    ($($name:ident = $value:literal;)*) => {
        $(pub const $name: c_uint = $value;)*

        #[cfg(test)]
        const CONSTANTS: &[(&str, c_uint)] = &[$((stringify!($name), $name)),*];
    };
}

macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {
            $(pub fn $name($($parameter: $type),*) $(-> $result)?;)*
        }

        /// Each one's name, and the type in C of a pointer to it.
        #[cfg(test)]
        fn functions() -> Vec<(&'static str, String)> {
            use agreement::CType;
            vec![$((stringify!($name), <unsafe extern "C" fn($($type),*) $(-> $result)?>::in_c())),*]
        }
    };
}

constants! {
    LFI_ERROR_USAGE = 1;
    LFI_ERROR_HOST = 2;
    LFI_ERROR_NOT_FOUND = 3;
    LFI_ERROR_REJECTED = 4;
    LFI_ERROR_TRAP = 5;
    LFI_ERROR_TIMEOUT = 6;
    LFI_ERROR_INTERRUPTED = 7;
    LFI_ERROR_EXITED = 8;
    LFI_ERROR_CUSTOM = 9;
    LFI_ERROR_STOPPED = 10;
    LFI_ERROR_BUSY = 11;
    LFI_ERROR_POINTER = 12;
    LFI_ERROR_FULL = 13;

    LFI_TRAP_NONE = 0;
    LFI_TRAP_MEMORY = 1;
    LFI_TRAP_STACK_OVERFLOW = 2;
    LFI_TRAP_JUMP = 3;
    LFI_TRAP_INSTRUCTION = 4;
    LFI_TRAP_ARITHMETIC = 5;
    LFI_TRAP_ABORT = 6;
    LFI_TRAP_SIGNAL = 7;

    LFI_LIMIT_MEMORY = 1;
    LFI_LIMIT_NANOSECONDS = 2;
    LFI_LIMIT_DESCRIPTORS = 3;
    LFI_LIMIT_MAPPINGS = 4;
    LFI_LIMIT_PROCESSES = 5;
    LFI_LIMIT_THREADS = 6;

    LFI_READ_ONLY = 1;
    LFI_READ_WRITE = 2;

    LFI_LISTEN = 1;
    LFI_CONNECT = 2;

    LFI_FIRST_PROCESS = 1;
    LFI_FOREGROUND = 2;

    LFI_REFUSED_LOOKUP = 1;
    LFI_REFUSED_CREATION = 2;
    LFI_REFUSED_CHANGE = 3;
    LFI_REFUSED_PROGRAM = 4;
    LFI_REFUSED_LISTEN = 5;
    LFI_REFUSED_CONNECT = 6;

    LFI_EVENT_CALL = 1;
    LFI_EVENT_RETURN = 2;
    LFI_EVENT_SIGNAL = 3;
    LFI_EVENT_EXIT = 4;

    LFI_MAX_ARGUMENTS = 48;
}

functions! {
    fn lfi_error_new(message: *const c_char) -> *mut lfi_error;
    fn lfi_error_get_kind(error: *const lfi_error) -> c_uint;
    fn lfi_error_message(error: *const lfi_error) -> *const c_char;
    fn lfi_error_trap(error: *const lfi_error) -> c_uint;
    fn lfi_error_exit_status(error: *const lfi_error) -> c_int;
    fn lfi_error_signal(error: *const lfi_error) -> c_int;
    fn lfi_error_address(error: *const lfi_error) -> u32;
    fn lfi_error_backtrace(error: *const lfi_error) -> *const c_char;
    fn lfi_error_free(error: *mut lfi_error);

    fn lfi_engine_new(result: *mut *mut lfi_engine) -> Status;
    fn lfi_engine_free(engine: *mut lfi_engine);
    fn lfi_engine_allow_stores_only(engine: *mut lfi_engine);
    fn lfi_engine_defer_sharing(engine: *mut lfi_engine);
    fn lfi_engine_reserve_slot_zero(engine: *mut lfi_engine) -> Status;

    fn lfi_module_from_file(engine: *mut lfi_engine, path: *const c_char,
        result: *mut *mut lfi_module) -> Status;
    fn lfi_module_from_bytes(engine: *mut lfi_engine, bytes: *const c_void, size: usize,
        result: *mut *mut lfi_module) -> Status;
    fn lfi_module_free(module: *mut lfi_module);
    fn lfi_module_function(module: *const lfi_module, name: *const c_char,
        signature: *const c_char, result: *mut lfi_function) -> Status;
    fn lfi_module_address(module: *const lfi_module, name: *const c_char,
        result: *mut lfi_ptr) -> Status;
    fn lfi_sandbox_pointer(sandbox: *const lfi_sandbox, address: lfi_ptr) -> lfi_ptr;
    fn lfi_module_link(module: *mut lfi_module, imports: *const lfi_import, count: usize) -> Status;
    fn lfi_function_at(address: lfi_ptr, signature: *const c_char,
        result: *mut lfi_function) -> Status;

    fn lfi_sandbox_new(module: *mut lfi_module, result: *mut *mut lfi_sandbox) -> Status;
    fn lfi_sandbox_free(sandbox: *mut lfi_sandbox);
    fn lfi_sandbox_set_data(sandbox: *mut lfi_sandbox, data: *mut c_void);
    fn lfi_sandbox_data(sandbox: *const lfi_sandbox) -> *mut c_void;
    fn lfi_sandbox_interrupt(sandbox: *mut lfi_sandbox);
    fn lfi_sandbox_set_limit(sandbox: *mut lfi_sandbox, limit: c_uint, value: u64) -> Status;
    fn lfi_sandbox_set_stream(sandbox: *mut lfi_sandbox, stream: c_int,
        host_descriptor: c_int) -> Status;
    fn lfi_sandbox_set_input(sandbox: *mut lfi_sandbox, bytes: *const c_void,
        size: usize) -> Status;
    fn lfi_sandbox_capture(sandbox: *mut lfi_sandbox, stream: c_int, max_size: usize) -> Status;
    fn lfi_sandbox_output(sandbox: *const lfi_sandbox, stream: c_int,
        size: *mut usize) -> *const c_char;
    fn lfi_sandbox_set_directory(sandbox: *mut lfi_sandbox, guest_path: *const c_char) -> Status;
    fn lfi_sandbox_set_umask(sandbox: *mut lfi_sandbox, mask: c_uint) -> Status;
    fn lfi_sandbox_grant(sandbox: *mut lfi_sandbox, host_path: *const c_char,
        guest_path: *const c_char, access: c_uint) -> Status;
    fn lfi_sandbox_allow(sandbox: *mut lfi_sandbox, access: c_uint,
        address: *const c_char) -> Status;
    fn lfi_sandbox_give_terminal(sandbox: *mut lfi_sandbox) -> Status;
    fn lfi_sandbox_signal(sandbox: *mut lfi_sandbox, recipient: c_uint, number: c_int);
    fn lfi_sandbox_refused_path(sandbox: *const lfi_sandbox, index: usize,
        why: *mut c_uint) -> *const c_char;
    fn lfi_sandbox_run(sandbox: *mut lfi_sandbox, arguments: *const *const c_char,
        environment: *const *const c_char, status: *mut c_int) -> Status;
    fn lfi_sandbox_start(sandbox: *mut lfi_sandbox, arguments: *const *const c_char,
        environment: *const *const c_char) -> Status;
    fn lfi_sandbox_call_short(a: lfi_value, b: lfi_value, c: lfi_value, d: lfi_value,
        sandbox: *mut lfi_sandbox, function: lfi_ptr) -> lfi_outcome;
    fn lfi_sandbox_call_any(sandbox: *mut lfi_sandbox, function: lfi_function,
        arguments: *const lfi_value, count: usize, result: *mut lfi_value) -> Status;
    fn lfi_sandbox_new_callback(sandbox: *mut lfi_sandbox, signature: *const c_char,
        function: lfi_host_function, data: *mut c_void, result: *mut lfi_ptr) -> Status;
    fn lfi_sandbox_free_callback(sandbox: *mut lfi_sandbox, callback: lfi_ptr) -> Status;
    fn lfi_sandbox_allocate(sandbox: *mut lfi_sandbox, bytes: *const c_void, size: usize,
        result: *mut lfi_ptr) -> Status;
    fn lfi_sandbox_deallocate(sandbox: *mut lfi_sandbox, block: lfi_ptr) -> Status;
    fn lfi_sandbox_read(sandbox: *mut lfi_sandbox, destination: *mut c_void, source: lfi_ptr,
        size: usize) -> Status;
    fn lfi_sandbox_write(sandbox: *mut lfi_sandbox, destination: lfi_ptr, source: *const c_void,
        size: usize) -> Status;
    fn lfi_sandbox_read_string(sandbox: *mut lfi_sandbox, source: lfi_ptr, max_length: usize,
        result: *mut *mut c_char) -> Status;
    fn lfi_sandbox_borrow(sandbox: *mut lfi_sandbox, address: lfi_ptr, size: usize,
        access: c_uint, result: *mut *mut c_void) -> Status;
    fn lfi_sandbox_from_snapshot(snapshot: *mut lfi_snapshot,
        result: *mut *mut lfi_sandbox) -> Status;
    fn lfi_sandbox_reset(sandbox: *mut lfi_sandbox) -> Status;
    fn lfi_sandbox_perf_map(sandbox: *mut lfi_sandbox, result: *mut *mut c_char) -> Status;
    fn lfi_sandbox_trace(sandbox: *mut lfi_sandbox, tracer: Option<lfi_tracer>,
        data: *mut c_void) -> Status;
    fn lfi_event_read(event: *const lfi_event, destination: *mut c_void, source: lfi_ptr,
        size: usize) -> c_int;

    fn lfi_snapshot_new(sandbox: *mut lfi_sandbox, result: *mut *mut lfi_snapshot) -> Status;
    fn lfi_snapshot_free(snapshot: *mut lfi_snapshot);
}
