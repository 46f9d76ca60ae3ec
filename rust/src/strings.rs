//! Strings on their way to C and back.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use crate::{Error, ErrorKind, Result};

pub(crate) fn to_c(text: impl AsRef<OsStr>) -> Result<CString> {
    let text = text.as_ref();
    CString::new(text.as_bytes())
        .map_err(|_| Error::of_kind(ErrorKind::Usage, format!("{text:?} contains a zero byte")))
}

/// Copies a string, and frees it.
///
/// # Safety
/// It came from `malloc`, and nothing else owns it.
pub(crate) unsafe fn take(text: *mut c_char) -> CString {
    unsafe extern "C" {
        fn free(block: *mut c_void);
    }
    // SAFETY: the caller's promise.
    unsafe {
        let copy = CStr::from_ptr(text).to_owned();
        free(text.cast());
        copy
    }
}

/// A list as `execve` takes it.
pub(crate) struct CList {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl CList {
    pub(crate) fn new(items: &[impl AsRef<OsStr>]) -> Result<Self> {
        let strings = items.iter().map(to_c).collect::<Result<Vec<_>>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr());
        Ok(Self {
            pointers: pointers.chain([ptr::null()]).collect(),
            _strings: strings,
        })
    }

    pub(crate) fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}
