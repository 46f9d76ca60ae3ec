//! The C interface. `lfi-run/demangle.h` gives its contract.

use std::ffi::{CStr, CString, c_char};

/// # Safety
///
/// `text` is a C string.
#[unsafe(export_name = "demangle")]
pub unsafe extern "C" fn demangle_c_string(text: *const c_char) -> *const c_char {
    // SAFETY: the caller's promise.
    let mangled = unsafe { CStr::from_ptr(text) }.to_str().ok();
    let demangled = mangled.and_then(|mangled| CString::new(crate::demangle(mangled)?).ok());
    demangled.map_or(text, |demangled| demangled.into_raw())
}
