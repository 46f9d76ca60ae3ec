//! Calls through lfi.h, from c_host.c.

use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;

use crate::measure::{Batch, check, timed};
use crate::runtime::guest_path;

unsafe extern "C" {
    fn c_host_load(path: *const c_char);
    fn c_host_call(count: u32) -> u32;
}

pub fn call() -> Result<Batch> {
    let path = CString::new(guest_path("calls", "lfi")?.as_os_str().as_bytes())?;
    // SAFETY: the path is a C string, and only the main thread uses the C file's sandbox.
    unsafe { c_host_load(path.as_ptr()) };
    // SAFETY: the sandbox has been loaded.
    Ok(timed(|count| check(unsafe { c_host_call(count) }, 0)))
}
