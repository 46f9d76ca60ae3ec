//! What a guest is given: limits, streams and directories.

use std::ffi::{CStr, OsStr, c_int, c_uint};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;
use std::time::Duration;

use crate::error::{c_enum, check};
use crate::strings::to_c;
use crate::{Guest, Result, sys};

/// A guest's standard stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    /// Descriptor 0.
    Stdin,
    /// Descriptor 1.
    Stdout,
    /// Descriptor 2.
    Stderr,
}

/// What a guest may do in a granted directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Look and read.
    ReadOnly,
    /// Create, change and remove as well.
    ReadWrite,
}

impl Access {
    pub(crate) fn to_c(self) -> c_uint {
        match self {
            Self::ReadOnly => sys::LFI_READ_ONLY,
            Self::ReadWrite => sys::LFI_READ_WRITE,
        }
    }
}

c_enum! {
    /// Why a guest was refused a path.
    Refusal {
        /// It looked for a path outside every grant.
        Lookup = LFI_REFUSED_LOOKUP,
        /// It tried to create one.
        Creation = LFI_REFUSED_CREATION,
        /// It tried to change something in a read-only grant.
        Change = LFI_REFUSED_CHANGE,
    }
}

impl<T> Guest<T> {
    /// Limits its accessible bytes, with the program and its stack. The default is all 4 GiB.
    pub fn set_memory_limit(&mut self, bytes: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_MEMORY, bytes)
    }

    /// Limits the wall-clock time of each run or outermost call. The default is `None`.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) -> Result<()> {
        // To liblfi zero means no limit, but a budget that has run out must not become endless.
        let nanoseconds = limit.map_or(0, |time| time.as_nanos().clamp(1, u64::MAX.into()));
        self.set_limit(sys::LFI_LIMIT_NANOSECONDS, nanoseconds as u64)
    }

    /// Limits its open descriptors. The default is 256.
    pub fn set_descriptor_limit(&mut self, count: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_DESCRIPTORS, count)
    }

    /// Limits its separate ranges of memory. The default is 1024.
    pub fn set_mapping_limit(&mut self, count: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_MAPPINGS, count)
    }

    fn set_limit(&mut self, limit: c_uint, value: u64) -> Result<()> {
        // SAFETY: liblfi checks the value.
        unsafe { check(sys::lfi_sandbox_set_limit(self.raw(), limit, value)) }
    }

    /// Makes `file` a standard stream, and keeps it until the run ends, or the sandbox is reset or
    /// dropped. To go on using a file, pass it in an `Arc`.
    pub fn set_stream(&mut self, stream: Stream, file: impl AsFd + Send + 'static) -> Result<()> {
        let sandbox = self.raw();
        // Once `as_fd` has borrowed it, it is neither moved nor used until it is dropped.
        let file = Box::new(file);
        let descriptor = file.as_fd().as_raw_fd();
        // SAFETY: the state keeps the descriptor open for as long as the guest could use it.
        unsafe {
            check(sys::lfi_sandbox_set_stream(
                sandbox,
                stream as c_int,
                descriptor,
            ))
        }?;
        self.state().lent.push(file);
        Ok(())
    }

    /// Makes standard input a copy of these bytes.
    pub fn set_input(&mut self, bytes: &[u8]) -> Result<()> {
        let (start, size) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the bytes are live.
        unsafe { check(sys::lfi_sandbox_set_input(self.raw(), start, size)) }
    }

    /// Makes an output stream an empty buffer. Past `max_size` the guest's writes fail with `ENOSPC`.
    pub fn capture(&mut self, stream: Stream, max_size: usize) -> Result<()> {
        let (sandbox, stream) = (self.raw(), stream as c_int);
        // SAFETY: the old buffer is not borrowed.
        unsafe { check(sys::lfi_sandbox_capture(sandbox, stream, max_size)) }
    }

    /// What that buffer holds. It is empty if there is none.
    pub fn output(&self, stream: Stream) -> &[u8] {
        let mut size = 0;
        // SAFETY: the pointer is never null, and only `&mut self` can change or free the buffer.
        unsafe {
            let start = sys::lfi_sandbox_output(self.raw(), stream as c_int, &mut size);
            slice::from_raw_parts(start.cast(), size)
        }
    }

    /// Opens the directory `host_path` now, and shows it to the guest at `guest_path`, which may be
    /// relative to the guest's working directory.
    pub fn grant(
        &mut self,
        host_path: impl AsRef<Path>,
        guest_path: impl AsRef<Path>,
        access: Access,
    ) -> Result<()> {
        let (host, guest) = (to_c(host_path.as_ref())?, to_c(guest_path.as_ref())?);
        let (host, guest, access) = (host.as_ptr(), guest.as_ptr(), access.to_c());
        // SAFETY: the strings are live.
        unsafe { check(sys::lfi_sandbox_grant(self.raw(), host, guest, access)) }
    }

    /// Sets its working directory, `/` by default. Outside every grant it is an empty directory.
    pub fn set_directory(&mut self, guest_path: impl AsRef<Path>) -> Result<()> {
        let path = to_c(guest_path.as_ref())?;
        // SAFETY: the string is live.
        unsafe { check(sys::lfi_sandbox_set_directory(self.raw(), path.as_ptr())) }
    }

    /// Sets its first umask, `0o022` by default. The guest can change it. The host's applies as well.
    pub fn set_umask(&mut self, mask: u32) -> Result<()> {
        // SAFETY: liblfi checks the value.
        unsafe { check(sys::lfi_sandbox_set_umask(self.raw(), mask)) }
    }

    /// The last few paths that it was refused, the latest first. The guest chose their bytes.
    pub fn refused_paths(&self) -> impl Iterator<Item = (&Path, Refusal)> {
        (0..).map_while(|index| {
            let mut why = 0;
            // SAFETY: only `&mut self` can change or free the string.
            let path = unsafe {
                let path = sys::lfi_sandbox_refused_path(self.raw(), index, &mut why);
                (!path.is_null()).then(|| CStr::from_ptr(path))?
            };
            let path = Path::new(OsStr::from_bytes(path.to_bytes()));
            Some((path, Refusal::from_c(why)))
        })
    }
}
