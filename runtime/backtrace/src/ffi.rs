//! The C interface. `lfi_backtrace.h` gives its contract.

use crate::unwind::Guest;
use std::ffi::c_void;
use std::{ptr, slice};

#[repr(C)]
pub struct RawGuest {
    file: *const u8,
    file_size: usize,
    registers: *const u64,
    register_count: usize,
    pc: u32,
    read_word: unsafe extern "C" fn(*const c_void, u32, &mut u64) -> bool,
    context: *const c_void,
}

/// # Safety
///
/// The pointers in `raw` are valid for their sizes, `read_word` accepts `context` and any address,
/// and `text` has room for `capacity` bytes, which is at least 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lfi_backtrace_write(raw: &RawGuest, text: *mut u8, capacity: usize) {
    // SAFETY: the caller's promise.
    let (file, registers) = unsafe {
        (
            slice::from_raw_parts(raw.file, raw.file_size),
            slice::from_raw_parts(raw.registers, raw.register_count),
        )
    };
    let read_word = |address| {
        let mut word = 0;
        // SAFETY: the caller's promise.
        unsafe { (raw.read_word)(raw.context, address, &mut word) }.then_some(word)
    };
    let guest = Guest {
        pc: raw.pc,
        registers,
        read_word: &read_word,
    };

    let mut all = String::new();
    for line in crate::describe(file, &guest) {
        if all.len() + line.len() >= capacity {
            break;
        }
        all.push_str(&line);
    }
    all.push('\0');
    // SAFETY: the caller's promise, and `all` is no longer than `capacity`.
    unsafe { ptr::copy_nonoverlapping(all.as_ptr(), text, all.len()) };
}

/// # Safety
///
/// `file` points to `file_size` bytes, and `visit` accepts `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lfi_backtrace_each_function(
    file: *const u8,
    file_size: usize,
    address: u32,
    visit: unsafe extern "C" fn(*mut c_void, u64, u64, *const u8) -> bool,
    context: *mut c_void,
) {
    // SAFETY: the caller's promise.
    let file = unsafe { slice::from_raw_parts(file, file_size) };
    let functions = lfi_verifier::functions_around(file, address.into());
    for (address, size, name) in functions.into_iter().flatten() {
        let name = lfi_verifier::printable(&name) + "\0";
        // SAFETY: the caller's promise.
        if !unsafe { visit(context, address, size, name.as_ptr()) } {
            break;
        }
    }
}
