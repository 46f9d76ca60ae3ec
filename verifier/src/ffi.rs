//! The C interface. `include/lfi_verifier.h` gives each function's contract.

use crate::{Error, Host, Layout, Mode, Policy, check_text, read_layout};
use std::ffi::c_uint;
use std::mem::MaybeUninit;
use std::slice;

const MESSAGE_SIZE: usize = 1024;
const ACCEPTED: c_uint = 0;

type Message = MaybeUninit<[u8; MESSAGE_SIZE]>;

/// # Safety
///
/// `file` points to `file_size` bytes that do not change during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lfi_verifier_read_layout(
    file: *const u8,
    file_size: usize,
    layout: &mut MaybeUninit<Layout>,
    message: &mut Message,
) -> c_uint {
    // SAFETY: the caller's promise.
    let file = unsafe { borrow(file, file_size) };
    report(read_layout(file), layout, file, message)
}

/// # Safety
///
/// `file` is as for [`lfi_verifier_read_layout`]. `text` points to `pages_size` bytes that overlap no
/// other argument, and that nothing else touches during the call. So does `map`, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lfi_verifier_check_text(
    file: *const u8,
    file_size: usize,
    text: *mut u8,
    map: *mut u8,
    pages_size: usize,
    host: Host,
    allows_stores_only: bool,
    state: &mut MaybeUninit<u32>,
    message: &mut Message,
) -> c_uint {
    // SAFETY: the caller's promise.
    let (file, text, map) = unsafe {
        (
            borrow(file, file_size),
            slice::from_raw_parts_mut(text, pages_size),
            (!map.is_null()).then(|| slice::from_raw_parts_mut(map, pages_size)),
        )
    };
    let result = read_layout(file).and_then(|layout| {
        let map = map.filter(|_| layout.map_size() != 0).unwrap_or_default();
        let mode = if allows_stores_only {
            Mode::StoresOnly
        } else {
            Mode::Full
        };
        check_text(&layout, text, map, host, Policy::default().accepting(mode))
    });
    report(result, state, file, message)
}

/// # Safety
///
/// `text` points to `pages_size` bytes that do not change during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lfi_verifier_tolerates(
    text: *const u8,
    pages_size: usize,
    address: u32,
    offset: usize,
    unguarded: u32,
) -> bool {
    // SAFETY: the caller's promise.
    crate::arm64::tolerates(
        unsafe { borrow(text, pages_size) },
        address,
        offset,
        unguarded,
    )
}

/// An empty file may come as a null pointer, which no slice may hold.
unsafe fn borrow<'a>(bytes: *const u8, size: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if size == 0 {
        &[]
    } else {
        unsafe { slice::from_raw_parts(bytes, size) }
    }
}

fn report<T>(
    result: Result<T, Error>,
    output: &mut MaybeUninit<T>,
    file: &[u8],
    message: &mut Message,
) -> c_uint {
    let message = message.write([0; MESSAGE_SIZE]);
    match result {
        Ok(value) => {
            output.write(value);
            ACCEPTED
        }
        Err(error) => {
            let mut line = error.describe(file, |_| None);
            while line.len() >= MESSAGE_SIZE {
                line.pop();
            }
            message[..line.len()].copy_from_slice(line.as_bytes());
            error.status().into()
        }
    }
}
