//! What a guest is given: limits, streams, directories and addresses.

use std::ffi::{CStr, OsStr, c_int, c_uint};
use std::net::SocketAddr;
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

/// What a guest may do with a granted address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NetworkAccess {
    /// Accept TCP connections there.
    Listen,
    /// Connect or send to it, by TCP or UDP.
    Connect,
}

c_enum! {
    /// Why a guest was refused a path or an address.
    Refusal {
        /// It looked for a path outside every grant.
        Lookup = LFI_REFUSED_LOOKUP,
        /// It tried to create one.
        Creation = LFI_REFUSED_CREATION,
        /// It tried to change something in a read-only grant.
        Change = LFI_REFUSED_CHANGE,
        /// It tried to run an ELF file that is not a verified program.
        Program = LFI_REFUSED_PROGRAM,
        /// It tried to listen on an address, which stands in for the path.
        Listen = LFI_REFUSED_LISTEN,
        /// It tried to connect to one.
        Connect = LFI_REFUSED_CONNECT,
    }
}

impl<T> Guest<T> {
    /// Limits all its processes' accessible bytes, with programs, stacks and pipes. The default is
    /// 4 GiB.
    pub fn set_memory_limit(&mut self, bytes: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_MEMORY, bytes)
    }

    /// Limits the wall-clock time of each run or outermost call. The default is `None`.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) -> Result<()> {
        // To liblfi zero means no limit, but a budget that has run out must not become endless.
        let nanoseconds = limit.map_or(0, |time| time.as_nanos().clamp(1, u64::MAX.into()));
        self.set_limit(sys::LFI_LIMIT_NANOSECONDS, nanoseconds as u64)
    }

    /// Limits the open descriptors in each process, and the host's in all. The default is 256.
    pub fn set_descriptor_limit(&mut self, count: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_DESCRIPTORS, count)
    }

    /// Limits its separate ranges of memory. The default is 1024.
    pub fn set_mapping_limit(&mut self, count: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_MAPPINGS, count)
    }

    /// Limits its processes, with the first, and with those not yet waited for. The default is 64.
    pub fn set_process_limit(&mut self, count: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_PROCESSES, count)
    }

    /// Limits the threads of all its processes, with each one's first. The default is 256.
    pub fn set_thread_limit(&mut self, count: u64) -> Result<()> {
        self.set_limit(sys::LFI_LIMIT_THREADS, count)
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

    /// Lets it listen on, or connect to, exactly this address.
    pub fn allow(&mut self, access: NetworkAccess, address: impl Into<SocketAddr>) -> Result<()> {
        let address = to_c(address.into().to_string())?;
        let access = match access {
            NetworkAccess::Listen => sys::LFI_LISTEN,
            NetworkAccess::Connect => sys::LFI_CONNECT,
        };
        // SAFETY: the string is live.
        unsafe { check(sys::lfi_sandbox_allow(self.raw(), access, address.as_ptr())) }
    }

    /// Gives a program the terminal among its streams, if there is one, as a shell gives it to a
    /// job. The program can change its modes, and the end of the run restores them. If the first
    /// process stops after you have sent it `SIGTSTP`, the host process stops too.
    pub fn give_terminal(&mut self) -> Result<()> {
        // SAFETY: the state keeps the streams open until the run ends.
        unsafe { check(sys::lfi_sandbox_give_terminal(self.raw())) }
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

    /// The last few paths and addresses that it was refused, the latest first. The guest chose their bytes.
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
