//! Guest memory. A bad address is an error of the kind `Pointer`, and nothing is half copied.

use std::ffi::{CString, c_void};
use std::{ptr, slice};

use crate::error::{check, obtain};
use crate::{Access, Guest, GuestPtr, Result, Scalar, strings, sys};

impl<T> Guest<T> {
    /// An address from [`Module::address`](crate::Module::address) as this guest's own pointer to it.
    /// Only a stores-only guest's is another number.
    pub fn pointer(&self, address: GuestPtr) -> GuestPtr {
        // SAFETY: the sandbox is live.
        unsafe { sys::lfi_sandbox_pointer(self.raw(), address) }
    }

    /// Calls the library's `malloc`, and checks the block.
    pub fn allocate(&mut self, size: usize) -> Result<GuestPtr> {
        // SAFETY: there is nothing to copy, and nothing is borrowed.
        unsafe { obtain(|result| sys::lfi_sandbox_allocate(self.raw(), ptr::null(), size, result)) }
    }

    /// Allocates a block, and copies the bytes into it. It adds no terminator.
    pub fn allocate_copy(&mut self, bytes: &[u8]) -> Result<GuestPtr> {
        let (start, size) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the bytes are live, and nothing is borrowed.
        unsafe { obtain(|result| sys::lfi_sandbox_allocate(self.raw(), start, size, result)) }
    }

    /// Calls the library's `free`.
    pub fn deallocate(&mut self, block: GuestPtr) -> Result<()> {
        // SAFETY: nothing is borrowed. A bad block can harm only the guest.
        unsafe { check(sys::lfi_sandbox_deallocate(self.raw(), block)) }
    }

    /// Fills `destination` from the guest.
    pub fn read(&self, source: GuestPtr, destination: &mut [u8]) -> Result<()> {
        let (start, size) = (destination.as_mut_ptr().cast(), destination.len());
        // SAFETY: liblfi checks the guest's range, and the host's is a slice.
        unsafe { check(sys::lfi_sandbox_read(self.raw(), start, source, size)) }
    }

    /// Copies `source` to the guest.
    pub fn write(&mut self, destination: GuestPtr, source: &[u8]) -> Result<()> {
        let (start, size) = (source.as_ptr().cast(), source.len());
        // SAFETY: as for `read`, and nothing is borrowed.
        unsafe { check(sys::lfi_sandbox_write(self.raw(), destination, start, size)) }
    }

    /// Reads one value, which need not be aligned.
    pub fn load<S: Scalar>(&self, source: GuestPtr) -> Result<S> {
        let mut bytes = [0; 8];
        self.read(source, &mut bytes[..size_of::<S>()])?;
        Ok(S::from_bits(u64::from_le_bytes(bytes)))
    }

    /// Writes one value, which need not be aligned.
    pub fn store<S: Scalar>(&mut self, destination: GuestPtr, value: S) -> Result<()> {
        let bytes = value.into_bits().to_le_bytes();
        self.write(destination, &bytes[..size_of::<S>()])
    }

    /// Copies a string of at most `max_length` bytes, not counting its terminator.
    pub fn read_string(&self, source: GuestPtr, max_length: usize) -> Result<CString> {
        // SAFETY: liblfi checks the range, and the copy is the caller's to free.
        unsafe {
            obtain(|result| sys::lfi_sandbox_read_string(self.raw(), source, max_length, result))
                .map(|copy| strings::take(copy))
        }
    }

    /// The guest's own bytes, with no copy. The guest cannot run while they are borrowed. Nothing
    /// else can change them: a library has no shared mappings, and a program's end with its run.
    pub fn bytes(&self, address: GuestPtr, size: usize) -> Result<&[u8]> {
        let start = self.locate(address, size, Access::ReadOnly)?;
        // SAFETY: the range is readable, and only `&mut self` can change or unmap it.
        Ok(unsafe { slice::from_raw_parts(start, size) })
    }

    /// The same, to change.
    pub fn bytes_mut(&mut self, address: GuestPtr, size: usize) -> Result<&mut [u8]> {
        let start = self.locate(address, size, Access::ReadWrite)?;
        // SAFETY: the range is writable and private to this guest, which cannot run meanwhile.
        Ok(unsafe { slice::from_raw_parts_mut(start, size) })
    }

    fn locate(&self, address: GuestPtr, size: usize, access: Access) -> Result<*mut u8> {
        let access = access.to_c();
        // SAFETY: liblfi checks the range.
        let start: *mut c_void = unsafe {
            obtain(|result| sys::lfi_sandbox_borrow(self.raw(), address, size, access, result))
        }?;
        // An empty range may start at null, which a slice may not.
        Ok(match size {
            0 => ptr::dangling_mut(),
            _ => start.cast(),
        })
    }
}
